"""One y's part of a brief on one group. It reads that group's records and nothing else."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import partial

import numpy as np
import polars as pl

from fitsheet.language import lost_zeros
from fitsheet.language.brief import effects_told, prospects, standing
from fitsheet.language.brief.everyday import effect, estimated
from fitsheet.language.brief.passage import Passage, paragraph
from fitsheet.language.brief.trust import Trust, basis, no_answer, trust_in_one
from fitsheet.language.report.phrases import Phrases, Record
from fitsheet.language.wording import level_name
from fitsheet.render.brief import pictures
from fitsheet.render.charts.group_charts import GroupCharts
from fitsheet.render.gallery import Maker
from fitsheet.render.group_data import Group, by_group, gather, periods_shown
from fitsheet.render.views.table import Table, TableColumn
from fitsheet.tables.analysis import among
from fitsheet.tables.dataset import OF_EVERY_GROUP, Note
from fitsheet.tables.report_input import Period, ReportInput

_MOST_PERIODS_LISTED = 6
_RECENT_PERIODS = 12


@dataclass(frozen=True)
class BriefAnswer:
    passage: Passage
    trust: Trust | None = None
    chart: Maker | None = None
    tables: tuple[Table, ...] = ()
    """Shown where the brief has one y."""
    basis: str = ""
    doubts: tuple[str, ...] = ()
    """The `gist` of each warning on the input that concerns its reader."""
    losses: tuple[str, ...] = ()
    """Sentences on records whose loss tilts the answer."""


def answers_by_group(report: ReportInput, words: Phrases, ids: Sequence[int]) -> dict[int, BriefAnswer]:
    """Many at once, as reading the tables costs the same for one group as for fifty."""
    analysis = report.analysis
    labels = analysis.dataset.labels.select("group_id", "label", usable="n")
    facts = analysis.results.groups.filter(among(ids)).join(labels, on="group_id").to_dicts()
    totals = by_group(analysis.results.totals, ids)
    latest = by_group(pl.DataFrame(schema=labels.schema) if report.latest is None else report.latest, ids)
    unusable = by_group(analysis.dataset.ledger.dropped.filter(~pl.col("deliberate")), ids)
    figures = by_group(analysis.dataset.ledger.unusable_figures, ids)
    fitted = {}
    for group in gather(analysis, [group for group in facts if group["verdict"]]):
        key = group.facts["group_id"]
        fitted[key] = _answer(words, group, totals[key], next(iter(latest[key]), None), report.period, figures[key])
    answers = {}
    for own in facts:
        key = own["group_id"]
        reasons = {loss["reason"]: loss["rows"] for loss in unusable[key]}
        answers[key] = replace(
            fitted.get(key) or BriefAnswer(paragraph([no_answer(words, [own])])),
            basis=basis(words, own["usable"], sum(reasons.values())),
            doubts=tuple(note.gist for note in analysis.dataset.ledger.notes if _concerns(note, key)),
            losses=lost_zeros.for_brief(words, reasons, own["usable"] + sum(reasons.values())),
        )
    return answers


def _concerns(note: Note, group_id: int) -> bool:
    """A warning on the input as a whole may be about other groups alone."""
    return note.needs_attention and (note.group_ids == OF_EVERY_GROUP or group_id in (note.group_ids or ()))


def _answer(
    words: Phrases,
    group: Group,
    totals: list[Record],
    latest: Record | None,
    period: Period | None,
    unusable: list[Record],
) -> BriefAnswer:
    model, facts, step = words.model, group.facts, group.facts["time_step"]
    charts = GroupCharts(group, words)
    points = [point for point in group.predictions if point["reported_estimate"] is not None]
    ahead = sorted((point for point in points if _is_later(point, facts)), key=lambda point: point["time_value"])
    given = [point for point in points if not _is_later(point, facts)]
    if not ahead and latest and (following := latest.get("next")) and following["reported_estimate"] is not None:
        ahead = [following]
    if facts["stopped_reporting"]:
        ahead = []
    if latest:  # A period whose row was unusable is known all the same, and needs no forecast.
        ahead = [point for point in ahead if point["time_value"] > latest["time_value"]]

    if model.degree > 1:
        effects = effects_told.curve_of_one(words, group.coefficients, charts.own_range_curve)
    else:
        effects = effects_told.effects_of_one(words, group.coefficients, step)
    effects += paragraph(effects_told.borrowing(words, group.coefficients))
    if raw := group.raw_gap(model):
        level, _, gap = raw
        effects += paragraph([f"Without allowing for that, {effect(words, level, gap, None)}."])
    now = standing.latest_of_one(words, latest, facts) if latest else Passage()
    plans = prospects.planned(words, totals, step)
    if not any(total["kind"] == "plan" for total in totals):
        plans += prospects.predicted(words, given)
    outlook = standing.outlook_of_one(words, ahead, totals, step, period)
    passage = arranged_answer(words, effects, now + outlook, plans)

    recent = group.recent["y_value"][-_RECENT_PERIODS:] if ahead and model.is_all_time else None
    trust = trust_in_one(
        words, facts, group.findings, recent, was_surprised=latest is not None and standing.is_surprise(latest)
    )
    return BriefAnswer(passage, trust, _chart(charts, latest, ahead, unusable), _periods_ahead(words, ahead, step))


def arranged_answer(words: Phrases, effects: Passage, series: Passage, plans: Passage) -> Passage:
    """The effect of x is the answer, unless x is only time. A series' own figures are the ones to show."""
    if words.model.is_forecast and series.paragraphs and not effects.figures:
        return series + plans  # A trend that is not claimed would only distract from the forecast.
    if words.model.is_all_time:
        return Passage(series.paragraphs + effects.paragraphs, series.figures or effects.figures) + plans
    return effects + plans + series


def _is_later(point: Record, facts: Record) -> bool:
    return point["time_value"] is not None and point["time_value"] > facts["time_max"]


def _chart(charts: GroupCharts, latest: Record | None, ahead: list[Record], unusable: list[Record]) -> Maker:
    words, group = charts.words, charts.group
    terms = effects_told.leading_terms(words, group.coefficients)
    index = words.model.x.index(words.slope(terms[0]["term"]).variable) if terms else 0
    x = words.model.x[index]
    if latest and (ahead or x.is_time or not (terms and terms[0]["significant"])):
        time, y = (np.append(group.recent[name], [row[name] for row in unusable]) for name in ("time_value", "y_value"))
        shown = np.unique(time, return_index=True)[1][-periods_shown(len(ahead)) :]
        return partial(pictures.course, words, (time[shown], y[shown]), latest, ahead)
    if not x.is_category:
        is_missed_curve = bool(terms) and terms[0]["claim"] == "curved" and words.model.degree == 1
        return partial(pictures.pattern, charts, index, with_line=not is_missed_curve)
    curve, present = group.curves[index], set(group.distinct[x.column])
    levels = [
        pictures.Bar(level_name(x, words.value(x, code)), y, words.y_amount(float(f"{y:.3g}")))
        for code, y in zip(curve["x_value"], curve["fitted"], strict=True)
        if code in present and np.isfinite(y)
    ]
    title = f"Typical {words.y} by {x.label}" + (", like for like" if words.model.has_other_terms else "")
    return partial(pictures.bars, words, sorted(levels, key=lambda bar: bar.value), title)


def _periods_ahead(words: Phrases, ahead: list[Record], step: str | None) -> tuple[Table, ...]:
    if len(shown := ahead[:_MOST_PERIODS_LISTED]) < 2:
        return ()
    amounts, spans = zip(*(estimated(words, point, shown[0]) for point in shown), strict=True)
    columns = [
        TableColumn("What comes next", [words.moment(point["time_value"], step) for point in shown]),
        TableColumn("Forecast", amounts, "number"),
        TableColumn("Likely range", spans, "number"),
    ]
    note = f"The first {len(shown)} of {words.numbers.fixed(len(ahead))}." if len(shown) < len(ahead) else ""
    return (Table("What comes next", columns, note),)

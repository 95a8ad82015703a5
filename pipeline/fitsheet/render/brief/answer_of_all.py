"""One y's part of a brief that has the whole of its analysis to draw on."""

from dataclasses import replace
from functools import partial

import polars as pl

from fitsheet.language import lost_zeros
from fitsheet.language.brief import effects_told, everyday, prospects, standing, trust
from fitsheet.language.brief.passage import Passage, paragraph
from fitsheet.language.brief.since_the_change import since_the_change
from fitsheet.language.change_told import ToldChange
from fitsheet.language.grammar import capitalised
from fitsheet.language.report.forecast_story import other_periods
from fitsheet.language.report.intervention_story import among_groups, since, whole
from fitsheet.language.report.phrases import Record, signed
from fitsheet.language.report.sum_notes import IN_CURRENCIES, intervention_by_group
from fitsheet.render.brief import pictures
from fitsheet.render.brief.answer_of_one import BriefAnswer, answers_by_group, arranged_answer
from fitsheet.render.charts import overviews
from fitsheet.render.charts.group_charts import GroupCharts
from fitsheet.render.gallery import Maker
from fitsheet.render.views import forecast_summary, listings
from fitsheet.render.views.context import ReportContext
from fitsheet.render.views.extremes_view import in_percent
from fitsheet.render.views.intervention_view import InterventionView
from fitsheet.render.views.table import Table, TableColumn, shortened
from fitsheet.tables.analysis import among
from fitsheet.tables.differences import latest_period
from fitsheet.tables.extremes import furthest_rows

_MOST_LISTED, _MOST_EXTREMES = 8, 15  # More would not keep to two pages.
_NAME_ROOM = 160


def answer_of_report(context: ReportContext) -> BriefAnswer:
    ledger, groups = context.dataset.ledger, context.fitted if context.fitted_count else context.groups
    used = groups.select(pl.sum("n") + pl.sum("rows_set_aside")).item()
    basis = trust.basis(context.words, used, int(ledger.dropped.filter(~pl.col("deliberate"))["rows"].sum()))
    doubts = tuple(note.gist for note in ledger.notes if note.needs_attention)
    losses = lost_zeros.for_brief(context.words, ledger.reasons, context.dataset.rows_wanted)
    return replace(_answer(context), basis=basis, doubts=doubts, losses=losses)


def _answer(context: ReportContext) -> BriefAnswer:
    words = context.words
    if not context.fitted_count:
        return BriefAnswer(paragraph([trust.no_answer(words, context.groups.to_dicts())]))
    others = trust.left_out(words, context.groups.filter(status="skipped")["label"])
    if context.is_single:
        key, label = context.fitted.select("group_id", "label").row(0)
        answer = answers_by_group(context.input, words, [key])[key]
        others = [f"This is for {label} alone.", *others] if others else []
    else:
        answer = _of_groups(context)
    if context.model.intervention is not None:
        answer = _of_intervention(context, answer)
    if context.settings.extremes:
        answer = _with_extremes(context, answer)
    return replace(answer, passage=answer.passage + paragraph(others))


def _with_extremes(context: ReportContext, answer: BriefAnswer) -> BriefAnswer:
    """In tables, or with several y in a sentence each."""
    words, passage, tables = context.words, answer.passage, []
    for side, furthest in zip(("above", "below"), furthest_rows(context.analysis), strict=True):
        rows = context.labelled(furthest.head(_MOST_EXTREMES))
        if len(context.study.config.all_responses) > 1:
            passage += paragraph(prospects.furthest_named(words, side, rows))
        elif rows:
            heading = f"{context.study.id_label or 'Record'}, most {side} expected"
            columns = listings.row_columns(heading, rows, words, with_x=context.model.x[0].is_category)
            if not context.is_single:
                columns.append(_names(context, rows))
            columns += [*listings.expectation_columns(rows, words, "Difference"), in_percent(words, rows)]
            note = f"The first {len(rows)} of {furthest.height}." if len(rows) < furthest.height else ""
            tables.append(Table(f"Most {side} expected", columns, note))
    return replace(answer, passage=passage, tables=tuple(tables) or answer.tables)


def _names(context: ReportContext, rows: list[Record]) -> TableColumn:
    return TableColumn(", ".join(context.study.by_labels), shortened([row["label"] for row in rows], _NAME_ROOM))


def _of_groups(context: ReportContext) -> BriefAnswer:
    words, results, step = context.words, context.results, context.time_step
    if context.model.degree > 1:
        drawn = context.featured.values() if len(context.featured) == context.fitted_count else ()
        effects = effects_told.curves_of_all(
            words, [(one.coefficients, GroupCharts(one, words).own_range_curve) for one in drawn]
        )
    else:
        terms = _with_labels(results.coefficients, context)
        effects = effects_told.effects_of_all(words, context.analysis.overview.slopes, terms, step)
    current = _current(context)
    series = Passage() if current is None else standing.latest_of_all(words, current, context.groups.height, step)
    plans = prospects.planned(words, results.totals.filter(pl.col("group_id").is_null()).to_dicts(), step)
    if results.totals.height and not context.study.groups_add_up:
        plans += paragraph([IN_CURRENCIES])
    given = results.predictions.filter(point_source="at").drop_nulls("reported_estimate")
    given = given.join(context.fitted.filter(verdict="unreliable"), on="group_id", how="anti", maintain_order="left")
    plans += prospects.predicted_in_all(words, _with_labels(given, context))
    passage = arranged_answer(words, effects, series + _outlook(context), plans)
    tables = () if current is None else (_furthest_from_expected(context, current),)
    return BriefAnswer(
        passage,
        trust.trust_in_all(words, _with_labels(results.groups, context), results.findings, results.totals),
        _chart(context, current),
        tables,
    )


def _with_labels(frame: pl.DataFrame, context: ReportContext) -> pl.DataFrame:
    return frame.join(context.groups.select("group_id", "label"), on="group_id", maintain_order="left")


def _current(context: ReportContext) -> pl.DataFrame | None:
    """The figures of the groups that are up to date."""
    if context.input.latest is None:
        return None
    series = context.fitted.filter(time_step=context.time_step).select("group_id", "label", "unfinished_time")
    latest = context.input.latest.join(series, on="group_id", maintain_order="left")
    if latest.is_empty():
        return None
    time = pl.col("time_value")
    return latest.filter(time == latest_period(time))


def _outlook(context: ReportContext) -> Passage:
    words, periods, step = context.words, context.periods_ahead, context.time_step
    if not periods:
        return Passage()
    if not context.grand_totals:
        points = context.ahead.filter(time_value=periods[0]).sort("reported_estimate", "group_id")
        ends = prospects.lowest_to_highest(words, _with_labels(points, context))
        when, reached = words.moment(periods[0], step), context.input.period
        is_over = reached is not None and periods[0] <= reached.time
        return paragraph([f"{when} was probably {ends}." if is_over else f"For {when}, expect {ends}."])
    total = standing.forecast_total(words, context.grand_totals[0], periods[0], periods[-1], step)
    if not (late := context.totals_out_of_step):
        return total
    # Its tile would stand beside sums of fewer groups.
    return paragraph([*total.paragraphs[0], other_periods(words, late, step).strip()])


def _of_intervention(context: ReportContext, answer: BriefAnswer) -> BriefAnswer:
    words, step = context.words, context.time_step
    own = context.results.totals.filter(kind="intervention").drop_nulls(["group_id", "reported_estimate"])
    if not (view := InterventionView.of_report(context)):
        text = f"There are no figures {since(words, step)} to compare with the earlier ones."
        if own.height:
            text = intervention_by_group(words, since(words, step), context.labelled(own))
        return replace(answer, passage=paragraph([text]), tables=())
    passage = since_the_change(words, view.total, view.early, step)
    if not context.is_single:
        scope = f"That is the {whole(words)} of {words.group_count(own.height)}."
        passage += paragraph([f"{scope} {among_groups(words, view.members)}".strip()])
    verdict = answer.trust and trust.trust_in_change(ToldChange(words, view.total), answer.trust)
    return replace(answer, passage=passage, trust=verdict, chart=view.baseline_chart(), tables=())


def _chart(context: ReportContext, current: pl.DataFrame | None) -> Maker:
    words, summaries = context.words, effects_told.in_order(context.analysis.overview.slopes)
    if context.periods_ahead and context.grand_totals:
        return forecast_summary.chart(context)
    if current is not None and context.model.is_all_time:
        return _changes_chart(context, current)
    if not summaries:
        return partial(overviews.all_lines, [GroupCharts(one, words) for one in context.featured.values()], None, words)
    slope = summaries[0].slope
    terms = _with_labels(context.estimates(slope.name), context).sort("reported_estimate", "group_id")
    # The furthest estimates are those of the groups with the least to go on.
    doubted = context.fitted.filter(verdict="unreliable")
    is_sifted = 0 < 2 * doubted.height < terms.height
    if is_sifted:
        terms = terms.join(doubted, on="group_id", how="anti", maintain_order="left")
    ranked = [
        pictures.Bar(label, slope.effect(estimate), everyday.signed_size(words, slope, estimate), is_clear)
        for label, estimate, is_clear in terms.select("label", "reported_estimate", "significant").iter_rows()
    ]
    where = effects_told.side_of_bend(words, slope, terms.select(pl.median("parameter")).item())
    title = capitalised(f"{where}{words.y} {everyday.caption(words, slope)}")
    return partial(pictures.bars, words, ranked, f"{title}, where usable" if is_sifted else title)


def _changes_chart(context: ReportContext, current: pl.DataFrame) -> Maker:
    words = context.words
    alike = current.filter(pl.col("earlier_time") == pl.col("earlier_time").mode().min())
    is_relative = standing.is_told_in_percent(words, alike)
    ranked = []
    for label, change in (
        alike.select("label", change=standing.change_in_latest(words, alike)).sort("change", "label").rows()
    ):
        text = f"{words.numbers.fixed(change, 1)}%" if is_relative else words.y_gap(change)
        ranked.append(pictures.Bar(label, change, signed(text, change)))
    earlier = standing.earlier_period(words, alike.row(0, named=True), context.time_step)
    return partial(pictures.bars, words, ranked, f"Change on {earlier}")


def _furthest_from_expected(context: ReportContext, current: pl.DataFrame) -> Table:
    words, step = context.words, context.time_step
    reach = (pl.col("y_value") - pl.col("reported_estimate")).abs() / (pl.col("reported_high") - pl.col("reported_low"))
    rows = (
        current.sort(reach.fill_nan(0).fill_null(0), descending=True, maintain_order=True).head(_MOST_LISTED).to_dicts()
    )
    columns = [
        _names(context, rows),
        TableColumn(
            capitalised(words.moment(rows[0]["time_value"], step)),
            [words.y_amount(row["y_value"]) for row in rows],
            "number",
        ),
        TableColumn(
            "Expected",
            ["" if row["reported_estimate"] is None else everyday.estimated(words, row)[0] for row in rows],
            "number",
        ),
        TableColumn(
            "Change",
            [
                everyday.against(words, row["y_value"], row["earlier_value"], standing.earlier_period(words, row, step))
                for row in rows
            ],
            "number",
        ),
    ]
    columns += _next_forecasts(context, rows)
    note = f"The {len(rows)} of {words.group_count(current.height)} with the biggest surprises."
    return Table("Latest figures", columns, note if len(rows) < current.height else "")


def _next_forecasts(context: ReportContext, rows: list[Record]) -> list[TableColumn]:
    """A column of these groups' forecasts for the horizon's first period. A plan may have several for one date."""
    if not (context.periods_ahead and context.study.config.predict.horizon):
        return []
    words, period = context.words, context.periods_ahead[0]
    points = context.ahead.filter(among([row["group_id"] for row in rows]), time_value=period)
    told = {point["group_id"]: everyday.estimated(words, point)[0] for point in points.iter_rows(named=True)}
    heading = f"Next: {words.moment(period, context.time_step)}"
    return [TableColumn(heading, [told.get(row["group_id"], "") for row in rows], "number")]

"""What a plan, a scenario or a given x would bring."""

from collections.abc import Sequence

import polars as pl

from fitsheet.language.brief.everyday import estimated, likely
from fitsheet.language.brief.passage import Passage, paragraph
from fitsheet.language.differences_told import ToldWhatIf, changes_told
from fitsheet.language.grammar import listed
from fitsheet.language.report.answers import KeyFigure
from fitsheet.language.report.phrases import Phrases, Record
from fitsheet.language.report.sum_notes import periods_told, reaches_beyond, stretch_of_all

MOST_TOLD = 3
BEYOND = "Part of that lies beyond past experience, so it is less sure."


def planned(words: Phrases, totals: Sequence[Record], step: str | None) -> Passage:
    """`totals` are those of one group, or of all."""
    known = {(total["kind"], total["name"]): total for total in totals if total["reported_estimate"] is not None}
    sentences, figures = [], []
    if plan := known.get(("plan", "plan")):
        amount, span = estimated(words, plan)
        sentences.append(
            f"On the plan, expect {words.y} to total about {amount}{_over(words, plan, step)}{likely(span)}."
        )
        sentences += [BEYOND] if reaches_beyond(plan) else []
        figures.append(KeyFigure(amount, "Total on the plan"))
    for scenario in words.study.scenarios[:MOST_TOLD]:
        opening = f"With {changes_told(words, scenario)}"
        if total := known.get(("scenario", scenario.name)):
            sentences.append(f"{opening}, {_what_if(words, total, step)}.")
            sentences += [] if words.study.config.predict.totals else [ToldWhatIf.of(words, total).other_way]
            sentences += [BEYOND] if reaches_beyond(total) else []
        elif any(total["kind"] == "scenario" for total in totals):
            sentences.append(f"{opening}, the figures cannot tell what would follow.")
    return paragraph(list(dict.fromkeys(filter(None, sentences))), figures)


def _over(words: Phrases, total: Record, step: str | None) -> str:
    if stretch := stretch_of_all(words, total, step):
        return f", {stretch}"
    return f" over {periods_told(words, total['periods'], step)}" if total["periods"] else ""


def _what_if(words: Phrases, total: Record, step: str | None) -> str:
    told = ToldWhatIf.of(words, total)
    if told.ends == (0, 0):
        return f"{words.y} would be the same"
    if not told.is_clear:
        return f"{words.y} could move either way {told.how}{_over(words, total, step)}: from {told.directed_span}"
    share = f", or {told.share}" if told.share else ""
    size = f"about {told.directed(told.estimate)} {told.how}{_over(words, total, step)}"
    return f"{words.y} would be {size}{likely(told.directed_span)}{share}"


def furthest_named(words: Phrases, side: str, rows: Sequence[Record]) -> list[str]:
    """`rows` are `ROWS` with their group's `label`, the furthest from expected first."""

    def named(row: Record) -> str:
        where = f" in {row['label']}" if words.study.by else ""
        amounts = f"{words.y_amount(row['y_value'])}, expected {words.y_amount(row['y_expected'])}"
        return f"{words.row(row, row['time_step'], bare=False)}{where} ({amounts})"

    return [f"Furthest {side} expected: {listed(map(named, rows[:MOST_TOLD]))}."] if rows else []


def _at(words: Phrases, point: Record) -> str:
    shown = [x for x in words.model.x[:MOST_TOLD] if point[x.column] is not None]
    values = [
        words.moment(point[x.column], None) if x.is_time else f"{x.label} at {words.value(x, point[x.column])}"
        for x in shown
    ]
    return f"With {listed(values)}" if values else "As asked"


def predicted(words: Phrases, points: Sequence[Record]) -> Passage:
    """One group's `PREDICTIONS` at given values."""
    sentences = []
    for point in points[:MOST_TOLD]:
        amount, span = estimated(words, point)
        if point["impossible"]:
            sentences.append(f"{_at(words, point)}, the pattern gives no sensible figure.")
        elif point["extrapolation"] == "none":
            sentences.append(f"{_at(words, point)}, expect about {amount}{likely(span)}.")
        else:
            sentences.append(f"{_at(words, point)}, which is beyond past experience, {amount} is only a guess.")
    if (weights := words.model.weights) and any(point["extrapolation"] == "none" for point in points[:MOST_TOLD]):
        sentences.append(f"The range is for a case of average {weights.label}; with less, it may be wider.")
    if len(points) > MOST_TOLD:
        sentences.append(f"Those are the first {MOST_TOLD} of {words.numbers.count(len(points), 'case')}.")
    return paragraph(sentences)


def predicted_in_all(words: Phrases, points: pl.DataFrame) -> Passage:
    """The `PREDICTIONS` of `predict.at`, with each group's `label`. Only groups that have seen such values count."""
    sentences = []
    for _, alike in (
        points.filter(pl.col("point_number") <= MOST_TOLD)
        .sort("point_number")
        .group_by("point_number", maintain_order=True)
    ):
        safe = alike.filter(~pl.col("impossible"), extrapolation="none").sort("reported_estimate", "group_id")
        opening = _at(words, alike.row(0, named=True))
        if safe.is_empty():
            sentences.append(f"{opening}, past experience is no guide.")
            continue
        scope = (
            ""
            if safe.height in (1, alike.height)
            else f", among the {words.group_count(safe.height)} with such records"
        )
        sentences.append(f"{opening}, expect {lowest_to_highest(words, safe)}{scope}.")
    return sum((paragraph([one]) for one in sentences), Passage())


def lowest_to_highest(words: Phrases, points: pl.DataFrame) -> str:
    """`points` are ascending predictions, each with its group's `label`."""
    ends = points.gather_every(max(points.height - 1, 1)).to_dicts()
    named = [f"{estimated(words, point)[0]} in {point['label']}" for point in ends]
    return f"from {named[0]} to {named[1]}" if len(named) > 1 else f"about {named[0]}"

"""What is said around plans' totals, scenarios and contributions."""

from collections.abc import Sequence

import polars as pl

from fitsheet.language.differences_told import ToldSum, ToldWhatIf
from fitsheet.language.grammar import listed, plural, sentence
from fitsheet.language.report.forecast_story import growth
from fitsheet.language.report.phrases import Phrases, Record
from fitsheet.model import Variable
from fitsheet.model.scenario import counts_from_zero

UNTOLD = "the data cannot tell what would follow, as no rows show such a change by itself"
IN_CURRENCIES = "The groups are in different currencies, so each has only a total of its own."
UNSUMMED = "The plan has no total, as it has a level or a season that the data lack."
_NAMED_STEPS = ("hour", "day", "working day", "week", "month", "quarter", "year")
_MANY_OUTSIDE = 0.1  # Of the rows. Any rise takes the few highest rows out of the range.


def periods_told(words: Phrases, count: int, step: str | None) -> str:
    if step == "1" and words.model.time and words.model.time.is_year:
        step = "year"
    return words.numbers.count(count, step if step in _NAMED_STEPS else "period")


def extent(words: Phrases, total: Record, step: str | None) -> str:
    """What a scenario or a contribution is summed over."""
    size = words.numbers.count(total["rows"], "row")
    if total["periods"]:
        size = periods_told(words, total["periods"], step)
    whose = "plan" if words.study.config.predict.path else "data"
    if stretch := stretch_of_all(words, total, step):
        return f"{stretch}, in all {words.groups}"
    return f"over the {size} of the {whose}" + (f", in all {words.groups}" if total["group_id"] is None else "")


def stretch_of_all(words: Phrases, total: Record, step: str | None) -> str:
    """Of a sum over all groups' rows, else empty. Each group has gaps of its own, so no one count of periods holds."""
    if total["group_id"] is not None or not total["periods"] or words.study.config.predict.path:
        return ""
    return f"between {words.moment(total['time_min'], step)} and {words.moment(total['time_max'], step)}"


def reaches_beyond(total: Record) -> bool:
    return bool((total["rows_outside"] or 0) > _MANY_OUTSIDE * total["rows"])


def remarks(words: Phrases, total: Record) -> str:
    notes = []
    if reaches_beyond(total):
        share = words.numbers.percent(total["rows_outside"] / total["rows"])
        notes.append(f"In {share} of the rows, it rests on values beyond those fitted.")
    if left_out := total["rows_left_out"]:
        rows = words.numbers.count(left_out, "row")
        notes.append(f"It leaves out {rows} of a level or a season that the fit has not seen.")
    return " ".join(notes)


def shared_trend(words: Phrases, labels: Sequence[str], groups: int) -> str:
    where = f" in {words.group_count(groups)}" if words.study.by else ""
    return f"Do not act on it: the link with {listed(labels)}{where} may only be that both move with time."


def _is_a_share(x: Variable) -> bool:
    """A percentage, or a bare number from 0 to 1, as a switch is too."""
    return x.unit == "%" or (not x.unit and x.high <= 1)


def outlay(words: Phrases, changed: Sequence[tuple[Variable, float]]) -> str:
    """What a scenario takes of the inputs that add up, as a spend does and a price does not."""
    parts = [
        f"{words.amount(x, float(f'{abs(size):.3g}'))} {'more' if size > 0 else 'less'} {x.label}"
        for x, size in changed
        if size and counts_from_zero(x) and not _is_a_share(x)
    ]
    return f"That is {listed(parts)} in all." if parts else ""


def range_of_groups(words: Phrases, lowest: Record, highest: Record) -> str:
    return f"By {words.group} it runs from {_shares(words, lowest, highest)}."


def scenario_by_group(words: Phrases, changes: str, totals: Sequence[Record]) -> str:
    return _shares_of_groups(words, f"With {changes}, {words.y} would change by", totals)


def intervention_by_group(words: Phrases, since: str, totals: Sequence[Record]) -> str:
    return _shares_of_groups(words, f"Against its baseline, {words.y} {since} differs by", totals)


def _shares_of_groups(words: Phrases, opening: str, totals: Sequence[Record]) -> str:
    """For groups that have no sum: the `opening`, then the range of their differences."""
    known = sorted((total for total in totals if total["growth"] is not None), key=lambda total: total["growth"])
    if not known:
        return IN_CURRENCIES
    clear = [total for total in known if (total["reported_low"] or 0) > 0 or (total["reported_high"] or 0) < 0]
    count = f"{words.numbers.fixed(len(clear))} of {words.group_count(len(known))}"
    return f"{opening} {_shares(words, known[0], known[-1])}. That is clear of zero in {count}. {IN_CURRENCIES}"


def _shares(words: Phrases, *ends: Record) -> str:
    return " to ".join(f"{growth(words, total['growth'])} ({total['label']})" for total in ends)


def part_of_sum(totals: pl.DataFrame, size: pl.Expr, group_ids: pl.Series) -> float:
    """What these groups make up of one kind of `TOTALS`, by `size`. Zero if there is no sum of all groups."""
    sums = totals.select("group_id", size=size).drop_nulls("size")
    if not sums["group_id"].has_nulls() or (sums["size"] < 0).any():
        return 0
    own = sums.drop_nulls("group_id")
    theirs = own.filter(pl.col("group_id").is_in(group_ids.implode()))
    return float(theirs["size"].sum()) / (float(own["size"].sum()) or 1)


def members(words: Phrases, missing: int, unreliable: int) -> str:
    """Of a total of all groups."""
    count, notes = words.numbers.count, []
    if missing:
        notes.append(f"It leaves out {words.group_count(missing)} that {plural(missing, 'has', 'have')} no such sum.")
    if unreliable:
        notes.append(f"It includes {count(unreliable, 'unreliable fit')}.")
    return " ".join(notes)


def of_plan(words: Phrases, total: Record, step: str | None) -> str:
    told = ToldSum(words, total)
    return f"{words.y} would total {told.amount(told.estimate)} ({told.span}) {extent(words, total, step)}."


def reference(x: Variable) -> str:
    return "zero" if counts_from_zero(x) else "its lowest"


def contributions_heading(words: Phrases, total: Record, step: str | None) -> str:
    how = "on average" if words.study.is_averaged else "summed"
    return f"What each x adds to {words.y}, {how} {extent(words, total, step)}."


def contributions_note(words: Phrases) -> str:
    note = "Each is estimated with the others as they are, and is uncertain, so the shares may add up to over 100%."
    if words.study.by:
        note += " The figure per unit weighs the groups by their amounts of x, and the common slope by their precision."
    return note


def of_contributions(words: Phrases, totals: Sequence[tuple[Variable, Record]], step: str | None) -> str:
    """`totals` are those that are clear of zero."""
    parts = []
    for x, total in totals:
        told, against = ToldWhatIf.of(words, total), "with no {}" if counts_from_zero(x) else "with {} at its lowest"
        parts.append(f"{told.size} than {against.format(x.label)}")
    return sentence(f"{extent(words, totals[0][1], step)}, {words.y} is {listed(parts)}")


def adding_up(words: Phrases) -> str:
    """To end a paragraph with, where it is only a guess from its name that y adds up."""
    if words.study.config.predict.totals or words.study.is_averaged:
        return ""
    return " The sums add the rows up. For a rate or a price, set `predict.totals: false` to get their averages."


def sums_introduction(words: Phrases) -> str:
    text = (
        f"Each {'average' if words.study.is_averaged else 'sum'} of {words.y} is given with its {words.level} interval."
    )
    text += adding_up(words)
    if words.study.scenarios or words.study.contributors:
        text += " A change is made in every row, with all else as it is, and is taken to be the cause of what follows."
        if words.model.has_memory:
            text += " What would carry over beyond the last period is not counted."
    if words.model.response.is_logged and words.study.config.predict.path:
        text += " Under a logarithm a plan’s total may exceed the sum of its predictions, which are medians."
    return text

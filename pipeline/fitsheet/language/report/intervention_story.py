"""What has happened since an intervention, against its baseline."""

import polars as pl

from fitsheet.language.differences_told import ToldSum, direction
from fitsheet.language.grammar import capitalised, listed
from fitsheet.language.report.answers import KeyFigure
from fitsheet.language.report.phrases import Phrases, Record
from fitsheet.language.report.sum_notes import periods_told, remarks

NOTHING_SINCE = "No group that could be fitted has a row since the intervention that its baseline can predict."
_CAUSE = "Whatever else changed then counts too."
_TRUST = {
    "caution": "Use the baseline with caution, for the reasons below.",
    "unreliable": "The baseline is unreliable, so do not act on this as it stands.",
}


def since(words: Phrases, step: str | None) -> str:
    return f"since {words.moment(words.model.intervention, step)}"


def finding(words: Phrases, total: Record, early: Record | None, step: str | None, whose: str = "") -> str:
    """`early` is the same sum over the first part of the time."""
    told, when = ToldSum(words, total), since(words, step)
    if told.ends == (0, 0):
        return f"{capitalised(when)}, {words.y}{whose} came out exactly as the earlier data predict."
    size = f"{told.share} {direction(told.estimate)}" if told.share else direction(told.estimate)
    sums = f"{told.amount(abs(told.estimate))} in {periods_told(words, total['periods'], step)}"
    if total["periods"] > 1:
        sums += f", or {told.amount(abs(told.estimate), total['periods'])} {_each(words, step)}"
    if told.is_clear:
        return (
            f"{capitalised(when)}, {words.y}{whose} came out {size} than the earlier data predict: by {sums}. "
            f"The {words.level} interval for the total is {told.directed_span}. {_CAUSE}"
        )
    text = (
        f"The data cannot tell whether {words.y}{whose} changed {when}. The total is {size} than the earlier data "
        f"predict, by {sums}, but the {words.level} interval is {told.directed_span}."
    )
    if early and (start := ToldSum(words, early)).is_clear:
        text += (
            f" The first {periods_told(words, early['periods'], step)} were clearly {direction(start.estimate)}, "
            f"by {start.amount(abs(start.estimate))} ({start.directed_span}); later the baseline is less certain."
        )
    return text


def trust(verdict: str) -> str:
    return _TRUST.get(verdict, "")


def among_groups(words: Phrases, totals: pl.DataFrame) -> str:
    fixed = words.numbers.fixed
    lower, higher = int((totals["reported_high"] < 0).sum()), int((totals["reported_low"] > 0).sum())
    groups = words.numbers.count(totals.height, "group")
    if totals.height == 1:
        return ""
    if not (lower or higher):
        return f"None of the {groups} shows a clear change by itself."
    counts = [f"{side} in {fixed(count)}" for side, count in (("lower", lower), ("higher", higher)) if count]
    return f"Of {groups}, it is clearly {listed(counts)}."


def figures(words: Phrases, total: Record, step: str | None) -> list[KeyFigure]:
    told, periods = ToldSum(words, total), total["periods"]

    def interval(parts: int) -> str:
        return f" The {words.level} interval is {told.signed_span(parts)}."

    found = [
        KeyFigure(told.signed(told.estimate), f"{words.y} {since(words, step)}, against the baseline.{interval(1)}")
    ]
    if periods > 1:
        meaning = f"On average, over {periods_told(words, periods, step)}.{interval(periods)}"
        found.append(KeyFigure(f"{told.signed(told.estimate, periods)} {_each(words, step)}", meaning))
    if told.share and told.estimate:
        meaning = f"{told.amount(total['actual'])} in all, where the baseline has {told.amount(total['base'])}."
        found.append(
            KeyFigure(f"{told.share} {direction(told.estimate)}", f"{meaning} {remarks(words, total)}".strip())
        )
    return found


def introduction(words: Phrases, step: str | None) -> str:
    return (
        f"The baseline is what {words.y} would have been {since(words, step)}, had the earlier pattern gone on. "
        "It is fitted on the earlier rows alone. Where their errors carry over, it starts from their latest level."
    )


def _each(words: Phrases, step: str | None) -> str:
    period = periods_told(words, 1, step).partition(" ")[2]
    return f"an {period}" if period == "hour" else f"a {period}"

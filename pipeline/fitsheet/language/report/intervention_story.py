"""What has happened since an intervention, against its baseline."""

from collections.abc import Mapping
from typing import Any

import polars as pl

from fitsheet.language.change_told import TOO_WIDE, ToldChange
from fitsheet.language.differences_told import direction
from fitsheet.language.grammar import capitalised, plural
from fitsheet.language.news import named_or_counted
from fitsheet.language.report.answers import KeyFigure
from fitsheet.language.report.phrases import Phrases, Record
from fitsheet.language.report.sum_notes import periods_told, remarks

NOTHING_SINCE = "No group that could be fitted has a row since the intervention that its baseline can predict."
_CAUSE = "That is the joint effect of all that changed then."
_TRUST = {
    "caution": "Use the baseline with caution, for the reasons below.",
    "unreliable": "The baseline is unreliable, so do not act on this as it stands.",
}


def since(words: Phrases, step: str | None) -> str:
    return f"since {words.moment(words.model.intervention, step)}"


def whole(words: Phrases) -> str:
    return "average" if words.study.is_averaged else "total"


def of_all_groups(words: Phrases) -> str:
    """To follow the name of y."""
    return f" in the average {words.group}" if words.study.is_averaged else f" in all {words.groups}"


def finding(words: Phrases, total: Record, early: Record | None, step: str | None, whose: str = "") -> str:
    """`early` is the same sum over the first part of the time."""
    return f"{_difference(words, total, early, step, whose)} {unfinished_period(words, total, step)}".strip()


def rests_on_unfinished(total: Mapping[str, Any]) -> bool:
    return bool(total["periods"] == 1 and total["unfinished_time"] == total["time_max"])


def unfinished_period(words: Phrases, total: Record, step: str | None) -> str:
    if (time := total["unfinished_time"]) is None:
        return ""
    when = words.moment(time, step)
    if rests_on_unfinished(total):
        return f"This rests on {when} alone, so check that its figures are complete."
    if time > total["time_max"]:
        return f"{when} looks incomplete, so it is left out."
    return f"{when} is left out for any {words.group} in which it looks incomplete."


def _difference(words: Phrases, total: Record, early: Record | None, step: str | None, whose: str) -> str:
    told, when, subject = ToldChange(words, total), since(words, step), words.y + whose
    if told.ends == (0, 0):
        return f"{capitalised(when)}, {subject} came out exactly as the earlier data predict."
    way, stretch = direction(told.estimate), periods_told(words, total["periods"], step)
    if told.is_vague:
        return (
            f"{unmeasured(words, told, step, 'data', whose)} The baseline over {stretch} is so uncertain that the "
            f"{words.level} interval is {TOO_WIDE}. {early_change(words, told, early, step)}"
        ).strip()
    size, sums = f"{told.share} {way}".strip(), told.amount(abs(told.estimate))
    if words.study.is_averaged:
        sums += f" on average over {stretch}"
    else:
        sums += f" in {stretch}"
        if total["periods"] > 1:
            sums += f", or {told.amount(abs(told.estimate), total['periods'])} {_each(words, step)}"
    if told.is_clear:
        return (
            f"{capitalised(when)}, {subject} came out {size} than the earlier data predict: by {sums}. "
            f"The {words.level} interval for the {whole(words)} is {told.directed_span}. {_CAUSE}"
        )
    return (
        f"The data cannot tell whether {subject} changed {when}. The {whole(words)} is {size} than the earlier data "
        f"predict, by {sums}, but the {words.level} interval is {told.directed_span}. "
        f"{early_change(words, told, early, step)}"
    ).strip()


def unmeasured(words: Phrases, told: ToldChange, step: str | None, source: str, whose: str = "") -> str:
    """All that can be said where the interval is too wide."""
    when = since(words, step)
    if not told.is_clear:
        return f"The {source} cannot tell whether {words.y}{whose} changed {when}."
    outcome = f"{words.y}{whose} came out {direction(told.estimate)} than expected"
    return f"{capitalised(when)}, {outcome}, but the {source} cannot tell by how much."


def early_change(words: Phrases, told: ToldChange, early: Record | None, step: str | None) -> str:
    """Where the first periods show what the whole cannot."""
    if early is None or told.is_clear:
        return ""
    start = ToldChange(words, early)
    if start.is_vague or not start.is_clear:
        return ""
    return (
        f"The first {periods_told(words, early['periods'], step)} were clearly {direction(start.estimate)}, "
        f"by {start.amount(abs(start.estimate))} ({start.directed_span}); later ones are harder to judge."
    )


def trust(verdict: str) -> str:
    return _TRUST.get(verdict, "")


def among_groups(words: Phrases, totals: pl.DataFrame) -> str:
    """`totals` are the groups' own, each with its `label` and `verdict`. Nothing is clear in an unreliable one."""
    if totals.height == 1:
        return ""
    ways = {"lower": pl.col("reported_high") < 0, "higher": pl.col("reported_low") > 0}
    is_doubted = pl.col("verdict") == "unreliable"
    clear = {way: totals.filter(is_so, ~is_doubted)["label"] for way, is_so in ways.items()}
    if not (count := sum(labels.len() for labels in clear.values())):
        text = f"No single {words.group} is enough to confirm a change."
    else:
        named = [f"{way} in {named_or_counted(words, labels)}" for way, labels in clear.items() if labels.len()]
        text = f"Taken one by one, it is clearly {', and '.join(named)}."
        if count <= words.model.rate * totals.height:
            text += " Among so many, chance alone could give that."
    for way, is_so in ways.items():
        if (labels := totals.filter(is_so, is_doubted)["label"]).len():
            whose = plural(labels.len(), "that result is", "those results are")
            text += f" It looks {way} in {named_or_counted(words, labels)}, but {whose} unreliable."
    return text


def figures(words: Phrases, total: Record, step: str | None) -> list[KeyFigure]:
    told, periods, when = ToldChange(words, total), total["periods"], since(words, step)
    if told.is_vague:
        meaning = f"Actual {whole(words)} {when}. The baseline is too uncertain to compare it with."
        return [KeyFigure(words.y_amount(total["actual"]), meaning)]

    def interval(parts: int) -> str:
        return f" The {words.level} interval is {told.signed_span(parts)}."

    is_averaged = words.study.is_averaged
    subject = f"Average {words.y}" if is_averaged else words.y
    found = [KeyFigure(told.signed(told.estimate), f"{subject} {when}, against the baseline.{interval(1)}")]
    if periods > 1 and not is_averaged:
        meaning = f"On average, over {periods_told(words, periods, step)}.{interval(periods)}"
        found.append(KeyFigure(f"{told.signed(told.estimate, periods)} {_each(words, step)}", meaning))
    if told.share and told.estimate:
        actual, base = told.levels
        meaning = f"{actual} {'on average' if is_averaged else 'in all'}, where the baseline has {base}."
        found.append(KeyFigure(told.size, f"{meaning} {remarks(words, total)}".strip()))
    return found


def introduction(words: Phrases, step: str | None) -> str:
    return (
        f"The baseline is what {words.y} would have been {since(words, step)}, had the earlier pattern gone on. "
        "It is fitted on the earlier rows alone, and starts from any lasting swing in the last of them."
    )


def _each(words: Phrases, step: str | None) -> str:
    period = periods_told(words, 1, step).partition(" ")[2]
    return f"an {period}" if period == "hour" else f"a {period}"

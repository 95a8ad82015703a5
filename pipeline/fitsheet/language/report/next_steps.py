"""What page one tells its reader to do with a fit. What to do about a warning stands with the warning."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass

import polars as pl

from fitsheet.language.column_findings import hold_fixed
from fitsheet.language.grammar import capitalised, listed, plural, sentence
from fitsheet.language.news import MOST_GROUPS_NAMED, named_or_counted
from fitsheet.language.report.answers import digits_shown
from fitsheet.language.report.many_fits import SlopeAcrossGroups
from fitsheet.language.report.phrases import Phrases, Record
from fitsheet.model import Level, Variable

NOT_NO_EFFECT = "Do not read this as “no effect”."
_MORE_DATA = "It would take about four times the data to halve that range."


@dataclass(frozen=True)
class Step:
    action: str
    detail: str
    """Config lines stand between backticks."""
    section: str = ""
    """Where the report has more on it."""


CHECK_THE_DATA = Step("Check the data before you use this.", "Real figures seldom leave a fit with no error at all.")
HIDDEN_LINK = Step("Change the config, and run it again.", "The lines given below show a link that this model misses.")
OTHER_FORM = Step("Try the better form before you use this.", "It is given below, and it changes the answer.")
UNLIKE_ROWS = Step(
    "Compare like with like before you use this.", "The result changes once the column named below is held fixed."
)


def use(figure: str, *, is_rough: bool) -> str:
    return f"Take {figure} as a rough guide." if is_rough else f"Work with {figure}."


def hold_back(why: str | None) -> Step:
    return Step("Do not use these figures yet.", why or "Deal with the warnings below, and run the report again.")


def of_warning(fault: str) -> Step:
    return Step(f"Read the warning “{fault}”.", "It is given below, and is the main reason for caution.")


def of_one_slope(words: Phrases, term: Record, *, is_rough: bool) -> Step:
    """`term` is the only slope's row of `COEFFICIENTS`."""
    slope, claim = words.slope(term["term"]), term["claim"]
    if claim not in ("clear", "unclear") or term["reported_low"] is None:
        return of_claim(words, claim, [slope.variable])
    digits = digits_shown(slope, term)
    interval = words.interval(slope, term["reported_low"], term["reported_high"], digits)
    if claim == "unclear" and isinstance(slope, Level):
        room = f"{words.y} for {words.level_name(slope)} could be anywhere from {interval}."
        action = f"{'like for like, ' if words.model.controls else ''}claim neither a gap nor the lack of one"
        return Step(sentence(action), capitalised(room))
    if claim == "unclear":
        return Step(NOT_NO_EFFECT, f"The data leave room for {interval} {words.step(slope)}. {_MORE_DATA}")
    if isinstance(slope, Level) or words.is_switch(slope):
        action = f"Treat the gap as {'likely' if is_rough else 'real'}, and look for its cause."
        return Step(action, f"The data put it at {interval}, but do not show why it is there.")
    size = words.effect_per_step(slope, term["reported_estimate"], digits)
    if slope.kind == "total":
        size = f"a total effect of {size}"
    return Step(use(size, is_rough=is_rough), f"Allow for {interval}. {_limits(words, [slope.variable])}")


def of_claims(words: Phrases, claims: Mapping[Variable, str], *, is_rough: bool) -> list[Step]:
    """A step for each claim that some x have, the clear ones first."""
    alike: dict[str, list[Variable]] = {}
    for x, claim in claims.items():
        alike.setdefault(claim, []).append(x)
    steps = []
    if clear := alike.pop("clear", []):
        figures = f"the figures for {listed((x.label for x in clear), MOST_GROUPS_NAMED)}"
        steps.append(Step(use(figures, is_rough=is_rough), f"Allow for their intervals. {_limits(words, clear)}"))
    return steps + [of_claim(words, claim, variables) for claim, variables in alike.items()]


def of_claim(words: Phrases, claim: str, variables: Sequence[Variable]) -> Step:
    """For x whose effect is not clear. Beside those of `CLAIMS`, it may be clear `in_few` groups."""
    labels = [x.label for x in variables]
    names, either = listed(labels, MOST_GROUPS_NAMED), listed(labels, MOST_GROUPS_NAMED, "or")
    if claim == "in_few":
        action = f"Act on {names} only in the {words.groups} where the effect is clear."
        return Step(action, "They are a minority, and may not all run the same way.", "slopes")
    if claim == "curved":
        return Step(f"For {names}, go by the chart.", "No one slope sums up a curve. Do not extend it beyond the data.")
    if claim == "uneven":
        return Step("Do not extend the trend.", "The change was too uneven to count on more of it.")
    if claim == "shared_trend":
        return Step(f"Do not act on {either}.", "Two things that both drift over time look linked even if unrelated.")
    subject = "a trend" if all(x.is_time for x in variables) else either
    if claim == "negligible":
        return Step(f"Do not count on {subject} to move {words.y}.", "Within the data’s range, any effect is small.")
    them = plural(len(variables), "it", "them")
    return Step(f"Neither rely on {subject} nor rule {them} out.", "It would take more data to settle that.")


def _limits(words: Phrases, variables: Sequence[Variable]) -> str:
    """Of a clear effect."""
    if all(x.is_time for x in variables):
        config = words.study.config
        may_forecast = words.model.is_all_time and not (config.looks_ahead or config.model.pool)
        return "It describes the past." + (" To forecast, set `predict.horizon`." if may_forecast else "")
    if all(x.is_category for x in variables):
        return "A gap does not show its cause."
    return "Stay within the data’s range. A link is no proof of cause."


def of_raw_gap(words: Phrases, level: Level, raw: float) -> Step:
    """Where holding the controls fixed takes much of a gap away. It is on the model's scale."""
    controls = listed((control.label for control in words.model.controls), MOST_GROUPS_NAMED, "or")
    gap = f"{words.y} is {words.difference(level, raw)} for {words.level_name(level)}"
    return Step(
        f"Look into the raw gap too: {gap}.",
        f"Much of it goes with {controls}. If {level.variable.label} affects "
        f"{plural(len(words.model.controls), 'that', 'those')}, the adjusted figure misses that part.",
    )


def of_clear_groups(words: Phrases, together: SlopeAcrossGroups, *, is_rough: bool, has_unreliable: bool) -> Step:
    """For the only slope, which the groups bear out."""
    summary, slope = together.summary, together.slope
    limits, own = _limits(words, [slope.variable]), f"Use each {words.group}’s own {words.noun(slope)}."
    are_apart = summary.slopes_differ or not summary.common_is_typical
    if summary.common_interval is None or (together.is_mostly_clear and are_apart):
        return Step(own, f"No one figure suits all. {limits}", "ranking")
    if together.is_mostly_clear and has_unreliable:
        return Step(own, f"The common one rests in part on an unreliable fit. {limits}", "ranking")
    interval = words.interval(slope, *summary.common_interval, together.digits)
    size = f"{'a total effect of ' if slope.kind == 'total' else ''}{together.common} for a typical {words.group}"
    return Step(use(size, is_rough=is_rough), f"Allow for {interval}. {limits}", "slopes")


def of_hidden_difference(words: Phrases, together: SlopeAcrossGroups) -> Step:
    action = f"Hold {together.parting_label} fixed before you compare the {words.groups}."
    return Step(action, hold_fixed(together.slope, words), "slopes")


def of_few_clear_groups(words: Phrases, noun: str, positive: pl.Series, negative: pl.Series) -> Step:
    """Where the only slope is clear in just the groups with these labels."""
    signs = {"positive": positive, "negative": negative}
    where = ", and ".join(f"{sign} in {named_or_counted(words, own)}" for sign, own in signs.items() if own.len())
    detail = f"The {noun} is {where}. The other {words.groups} do not bear it out."
    return Step("Act on it only where it is clear.", detail, "slopes")


def of_verdicts(words: Phrases, unreliable: pl.Series, rough: pl.Series, fitted: int) -> Step | None:
    """The labels are of the groups with each verdict, the worst first."""
    if unreliable.is_empty() and rough.is_empty():
        return None
    guide, reasons = "", "The reasons are below."
    if rough.len():
        who = f"every {words.group}" if rough.len() == fitted else named_or_counted(words, rough)
        guide = f"Use those for {who} with caution." if unreliable.len() else f"Use the figures for {who} with caution."
    if unreliable.is_empty():
        return Step(guide, reasons, "ranking")
    action = f"Do not use the figures for {named_or_counted(words, unreliable)} yet."
    return Step(action, f"{guide} {reasons}".strip(), "ranking")


def of_risky_predictions(words: Phrases, risky: pl.DataFrame, total: int) -> Step:
    """`risky` are rows of `PREDICTIONS`."""
    action = f"Leave out {words.numbers.fixed(risky.height)} of the {words.numbers.count(total, 'prediction')}."
    detail = f"{plural(risky.height, 'It goes', 'They go')} beyond what the data support"
    inputs = [x.column for x in words.model.x]
    commonest = risky.group_by(inputs, maintain_order=True).len().sort("len", descending=True, maintain_order=True)
    if commonest["len"][0] > 1:
        detail += f", most often at {words.point(commonest.row(0, named=True), None)}"
    if impossible := int(risky["impossible"].sum()):
        detail += f"; {words.numbers.count(impossible, 'is', 'are')} impossible for {words.y}"
    return Step(action, f"{detail}.", "predictions")


def of_extremes(words: Phrases, count: int) -> Step:
    most = words.numbers.fixed(count)
    detail = f"Check the {most} most above and the {most} most below for an error, or a reason that the model lacks."
    return Step(f"Review the rows whose {words.y} is furthest from expected.", detail, "extremes")

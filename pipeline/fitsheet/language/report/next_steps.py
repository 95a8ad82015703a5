"""What page one tells its reader to do with the result. What to do about a warning stands with the warning."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass

import polars as pl

from fitsheet.language.change_told import ToldChange
from fitsheet.language.column_findings import hold_fixed
from fitsheet.language.grammar import capitalised, listed, plural
from fitsheet.language.news import MOST_GROUPS_NAMED, named_or_counted
from fitsheet.language.report.answers import digits_shown
from fitsheet.language.report.forecast_story import range_of
from fitsheet.language.report.many_fits import SlopeAcrossGroups
from fitsheet.language.report.phrases import Phrases, Record
from fitsheet.model import Level, Variable

_NOT_NO_EFFECT = "Do not read this as “no effect”."
_MORE_DATA = "It would take about four times the data to halve that range."
_WORST_NAMED = 3
_MOSTLY_EXPLAINED = 0.75  # Of the raw gap. With less of it left, what is held fixed matters to the answer.


@dataclass(frozen=True)
class Step:
    action: str
    detail: str
    """Config lines stand between backticks."""
    section: str = ""
    """Where the report has more on it."""


HOLD_BACK = Step("Do not use these figures yet.", "Deal with the warnings below first, and run the report again.")
REFIT = Step("Change the config, and run it again.", "The lines given below show a link that this model misses.")


def of_one_slope(words: Phrases, term: Record, *, is_rough: bool) -> Step:
    """`term` is the only slope's row of `COEFFICIENTS`."""
    slope, claim = words.slope(term["term"]), term["claim"]
    if claim not in ("clear", "unclear") or term["reported_low"] is None:
        return of_claim(words, claim, [slope.variable])
    digits = digits_shown(slope, term)
    interval = words.interval(slope, term["reported_low"], term["reported_high"], digits)
    if claim == "unclear":
        if isinstance(slope, Level):
            room = f"{capitalised(words.level_name(slope))} could be anywhere from {interval}."
            return Step("Treat a gap as neither shown nor ruled out.", f"{room} {_MORE_DATA}")
        return Step(_NOT_NO_EFFECT, f"The data leave room for {interval} {words.step(slope)}. {_MORE_DATA}")
    if isinstance(slope, Level) or words.is_switch(slope):
        action = f"Treat the gap as {'likely' if is_rough else 'real'}, and look for its cause."
        return Step(action, f"The data put it at {interval}, but do not show why it is there.")
    size = words.effect_per_step(slope, term["reported_estimate"], digits)
    return Step(_use(size, is_rough=is_rough), f"Allow for {interval}. {_limits(words, [slope.variable])}")


def of_claims(words: Phrases, claims: Mapping[Variable, str], *, is_rough: bool) -> list[Step]:
    """A step for each claim that some x have, the clear ones first."""
    kinds = sorted(dict.fromkeys(claims.values()), key=lambda claim: claim != "clear")
    alike = {kind: [x for x, claim in claims.items() if claim == kind] for kind in kinds}
    return [
        _of_clear(words, variables, is_rough=is_rough) if kind == "clear" else of_claim(words, kind, variables)
        for kind, variables in alike.items()
    ]


def _of_clear(words: Phrases, variables: Sequence[Variable], *, is_rough: bool) -> Step:
    figures = f"the figures for {listed((x.label for x in variables), MOST_GROUPS_NAMED)}"
    return Step(_use(figures, is_rough=is_rough), f"Allow for their intervals. {_limits(words, variables)}")


def _use(figure: str, *, is_rough: bool) -> str:
    return f"Take {figure} as a rough guide." if is_rough else f"Work with {figure}."


def of_claim(words: Phrases, claim: str, variables: Sequence[Variable]) -> Step:
    """For x whose effect is not clear."""
    labels = [x.label for x in variables]
    names, either = listed(labels, MOST_GROUPS_NAMED), listed(labels, MOST_GROUPS_NAMED, "or")
    if claim == "curved":
        return Step(f"For {names}, go by the chart.", "No one slope sums up a curve. Do not extend it beyond the data.")
    if claim == "uneven":
        return Step("Do not extend the trend.", "The change was too uneven to count on more of it.")
    if claim == "shared_trend":
        return Step(f"Do not act on {either}.", "Two things that both drift over time look linked even if unrelated.")
    subject = "a trend" if all(x.is_time for x in variables) else either
    if claim == "negligible":
        return Step(
            f"Do not count on {subject} to move {words.y}.", "Within the range of the data, any effect is small."
        )
    return Step(f"Neither rely on {subject} nor rule it out.", "It would take more data to show whether it matters.")


def _limits(words: Phrases, variables: Sequence[Variable]) -> str:
    """Of a clear effect."""
    if all(x.is_time for x in variables):
        return "It describes the past." + (
            "" if words.study.config.looks_ahead else " To forecast, set `predict.horizon`."
        )
    if all(x.is_category for x in variables):
        return "A gap does not show its cause."
    return "Stay within the data’s range. A link is no proof of cause."


def of_raw_gap(words: Phrases, level: Level, raw: float, adjusted: float) -> Step | None:
    """Where holding the controls fixed takes much of a gap away. Both are on the model's scale."""
    if not raw or adjusted / raw > _MOSTLY_EXPLAINED:
        return None
    name, controls = words.level_name(level), [control.label for control in words.model.controls]
    return Step(
        f"Ask why {name} and {words.baseline_name(level.variable)} differ in what is held fixed.",
        f"With nothing held fixed, {name} is {words.difference(level, raw)}. If {level.variable.label} itself affects "
        f"{listed(controls, MOST_GROUPS_NAMED, 'or')}, the adjusted figure misses that part of the gap.",
    )


def of_clear_groups(words: Phrases, together: SlopeAcrossGroups, *, is_rough: bool, has_unreliable: bool) -> Step:
    """For the only slope, which the groups bear out."""
    summary, slope = together.summary, together.slope
    limits, own = _limits(words, [slope.variable]), f"Use each {words.group}’s own {words.noun(slope)}."
    if together.is_mostly_clear and has_unreliable:
        return Step(own, f"The common one rests in part on an unreliable fit. {limits}", "ranking")
    is_shared = summary.slopes_differ is False and summary.common_is_typical
    if summary.common_interval is None or (together.is_mostly_clear and not is_shared):
        return Step(own, f"No one figure suits all. {limits}", "ranking")
    interval = words.interval(slope, *summary.common_interval, together.digits)
    where = f"in every {words.group}" if is_shared and not has_unreliable else f"for a typical {words.group}"
    return Step(_use(f"{together.common} {where}", is_rough=is_rough), f"Allow for {interval}. {limits}", "slopes")


def of_hidden_difference(words: Phrases, together: SlopeAcrossGroups) -> Step:
    action = f"Hold {together.parting_label} fixed before you compare the {words.groups}."
    return Step(action, hold_fixed(together.slope, words), "slopes")


def of_few_clear_groups(words: Phrases, clear: pl.Series) -> Step:
    """Where the only slope is clear in these groups, and they are a minority."""
    action = f"Act on it only in {named_or_counted(words, clear)}."
    return Step(action, f"The other {words.groups} do not bear it out.", "slopes")


def of_verdicts(words: Phrases, unreliable: pl.Series, rough: pl.Series) -> Step | None:
    """The labels are of the groups with each verdict, the worst first."""
    if unreliable.is_empty() and rough.is_empty():
        return None
    guide = f"the figures for {named_or_counted(words, rough)} as a rough guide" if rough.len() else ""
    if unreliable.is_empty():
        return Step(f"Take {guide}.", "The reasons are below.", "ranking")
    action = f"Do not use the figures for {named_or_counted(words, unreliable)} yet."
    return Step(action, f"Take {guide}. The reasons are below." if guide else "The reasons are below.", "ranking")


def of_forecast(words: Phrases, forecast: Record, when: str, *, is_rough: bool) -> Step:
    """`forecast` is a row of `TOTALS` or of `PREDICTIONS`, and `when` says which periods it is for."""
    amount = f"{words.y_amount(forecast['reported_estimate'])} {when}"
    action = f"Take {amount} as a rough guide." if is_rough else f"Plan on {amount}."
    low, high, growth = forecast["reported_low"], forecast["reported_high"], forecast.get("growth")
    if low is None or high is None:
        return Step(action, "Leave a wide margin, as the data give no interval.")
    detail = f"Be ready for anything from {range_of(words, forecast)}."
    # Not the total's `previous`, which lacks any group that is too new to have one.
    if growth and growth > -1 and low < forecast["reported_estimate"] / (1 + growth) < high:
        detail += f" So a {'fall' if growth > 0 else 'rise'} on a year earlier is possible too."
    return Step(action, detail)


def of_own_forecasts(words: Phrases) -> Step:
    return Step(f"Plan on each {words.group}’s own forecast.", "Be ready for anything in its interval.", "forecasts")


def of_beaten(words: Phrases, labels: pl.Series, guess: str) -> Step:
    """For the groups in which the naive `guess` did as well as the forecast, the worst first."""
    action = f"In {named_or_counted(words, labels)}, look at {guess} too."
    worst = f", above all in {listed(labels.head(_WORST_NAMED))}" if labels.len() > MOST_GROUPS_NAMED else ""
    return Step(action, f"There it did as well or better on earlier periods{worst}.", "series")


def of_missing_data(words: Phrases, groups: int) -> Step:
    whose = f"{plural(groups, 'Its', 'Their')} figures here rest on older data."
    return Step(f"Get the latest data for {words.group_count(groups)}, and run this again.", whose, "changes")


def of_intervention(words: Phrases, told: ToldChange, step: str | None, *, is_rough: bool) -> list[Step]:
    if told.is_vague:
        return [Step("Do not judge the change by this.", "Compare fewer periods, or give the baseline more history.")]
    if told.ends == (0, 0):
        return []
    if not told.is_clear:
        return [Step(_NOT_NO_EFFECT, f"A real change of anything from {told.directed_span} could go unseen.")]
    way, when = "rise" if told.estimate > 0 else "fall", words.moment(words.model.intervention, step)
    action = f"Take the {way} as likely, and its size as rough." if is_rough else f"Take the {way} as real."
    how = "on average" if words.study.is_averaged else "in all"
    return [
        Step(action, f"Quote it with its range: {told.directed_span} {how}."),
        Step(f"Check what else changed around {when}.", f"The figures cannot split the {way} among several causes."),
    ]


def of_extremes(words: Phrases, count: int) -> Step:
    action = f"Review the rows whose {words.y} is furthest from expected."
    return Step(action, f"Up to {words.numbers.fixed(count)} on each side are listed.", "extremes")

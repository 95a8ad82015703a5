"""What page one tells its reader to do with a forecast, with a change since an intervention, and about late data."""

import math

import polars as pl

from fitsheet.language.change_told import ToldChange
from fitsheet.language.grammar import listed, plural
from fitsheet.language.news import MOST_GROUPS_NAMED, named_or_counted
from fitsheet.language.report.forecast_story import range_of
from fitsheet.language.report.intervention_story import rests_on_unfinished
from fitsheet.language.report.next_steps import NOT_NO_EFFECT, Step, use
from fitsheet.language.report.phrases import Phrases, Record

_WORST_NAMED = 3


def hold_back_total(words: Phrases, unreliable: pl.Series) -> Step:
    whose = plural(unreliable.len(), "whose fit is", "whose fits are")
    detail = f"Most of it comes from {named_or_counted(words, unreliable)}, {whose} unreliable."
    return Step(f"Do not use the figure for all {words.groups} yet.", detail)


def of_forecast(words: Phrases, forecast: Record, when: str, *, is_rough: bool, has_later: bool = False) -> Step:
    """`forecast` is a row of `TOTALS` or of `PREDICTIONS`, and `when` says which periods it is for."""
    amount = f"{words.y_amount(forecast['reported_estimate'])} {when}"
    action = use(amount, is_rough=True) if is_rough else f"Plan on {amount}."
    if forecast["reported_low"] is None or forecast["reported_high"] is None:
        return Step(action, "Leave a wide margin, as the data give no interval.")
    detail = f"Be ready for anything from {range_of(words, forecast)}."
    if _could_turn(forecast):
        detail += f" So it could also come in {'below' if forecast['growth'] > 0 else 'above'} the year before."
    return Step(action, f"{detail} Each later period has its own range." if has_later else detail)


def _could_turn(total: Record) -> bool:
    """Its interval holds the sum of a year earlier. That sum must be of the same groups, so none of them is new."""
    growth, previous = total.get("growth"), total.get("previous")
    if not growth or previous is None or not math.isclose(previous * (1 + growth), total["reported_estimate"]):
        return False
    return bool(total["reported_low"] < previous < total["reported_high"])


def of_own_forecasts(words: Phrases) -> Step:
    return Step(f"Plan on each {words.group}’s own forecast.", "Be ready for anything in its interval.", "forecasts")


def of_beaten(words: Phrases, labels: pl.Series, guess: str) -> Step:
    """For the groups in which the naive `guess` did as well as the forecast, the worst first."""
    action = f"In local plans for {named_or_counted(words, labels)}, aim between the forecast and {guess}."
    worst = f", above all in {listed(labels.head(_WORST_NAMED))}" if labels.len() > MOST_GROUPS_NAMED else ""
    return Step(action, f"That simple guess did as well or better there{worst}.", "series")


def of_missing_data(words: Phrases, groups: int, part: float) -> Step:
    """They make up this `part` of the total that page one gives, or zero if it gives none."""
    detail = f"{plural(groups, 'Its', 'Their')} figures here rest on older data"
    if part:
        detail += f", and make up {words.numbers.percent(part, 1)} of the total"
    return Step(f"Get the latest data for {words.group_count(groups)}, and run this again.", f"{detail}.", "changes")


def of_change(words: Phrases, told: ToldChange, step: str | None, *, is_rough: bool) -> list[Step]:
    """Where the change since the intervention is clear."""
    way, when = _rise_or_fall(told), words.moment(words.model.intervention, step)
    if rests_on_unfinished(told.total):
        period = words.moment(told.total["unfinished_time"], step)
        return [Step(f"First check that {period} is complete.", f"The {way} may only be missing data.")]
    action = f"Take the {way} as likely, and its size as rough." if is_rough else f"Take the {way} as real."
    how = "on average" if words.study.is_averaged else "in all"
    return [
        Step(action, f"Quote it with its range: {told.directed_span} {how}."),
        Step(f"Check what else changed around {when}.", f"The figures cannot split the {way} among several causes."),
    ]


def of_doubtful_change(words: Phrases, told: ToldChange, early: ToldChange | None, clear_groups: int) -> Step:
    """Where it is not, as a whole. It may be over the `early` periods, or in some groups."""
    if clear_groups:
        detail = f"It is clear in {words.group_count(clear_groups)}, though not in all together."
        return Step(f"Judge the change {words.group} by {words.group}.", detail, "totals")
    if early and early.is_clear and not early.is_vague:
        return Step(f"Count only the early {_rise_or_fall(early)} as shown.", "The data cannot tell whether it lasted.")
    if told.is_vague:
        return Step("Do not judge the change by this.", "Compare fewer periods, or give the baseline more history.")
    return Step(NOT_NO_EFFECT, f"A real change of anything from {told.directed_span} could go unseen.")


def _rise_or_fall(told: ToldChange) -> str:
    return "rise" if told.estimate > 0 else "fall"

"""Are the latest periods fit to forecast from?"""

import numpy as np

from fitsheet.batch.fitted import Fitted
from fitsheet.checks.finding import Check, Findings, Grade
from fitsheet.config.model import CheckSettings
from fitsheet.forecast.spikes import FEWEST_STEPS
from fitsheet.tables.evidence import AbsentPeriods, LastLeap, SharedPeriods
from fitsheet.tables.report_input import CheckTitle

_MANY_ABSENT = 0.1  # Public holidays are under half of this.
_FORTNIGHT = 14  # Days. Rows further apart than this are not a daily series with gaps.
_URGENCY = 0.6


def run(fitted: Fitted, settings: CheckSettings, findings: Findings) -> None:
    assert fitted.series
    calendar, recent = fitted.series.calendar, fitted.series.recent
    if recent is None:
        findings.skip(True, "no_forecast")
        return
    findings.skip(~recent.is_forecast, "no_forecast")
    # Days that fall at random leave no regular step, so the share is taken from the span.
    days = calendar.time[:, -1] - calendar.time[:, 0] + 1
    has_whole_days = calendar.dated & (calendar.time % 1 == 0).all(axis=1)
    on_odd_days = ~calendar.regular & has_whole_days & (calendar.step < _FORTNIGHT)
    is_amount = (fitted.batch.range_of(fitted.model.response)[0] > 0) & (fitted.model.response.low > 0)
    absent = np.where(on_odd_days, 1 - calendar.periods / days, recent.absent_share)
    absent = np.where(is_amount, absent, 0)
    findings.measure(absent, _MANY_ABSENT, np.where(recent.is_unfinished, _URGENCY, _URGENCY * absent))
    # One gap, or a series that used to be sparser, is no sign of zeros left out.
    is_sparse = (absent >= _MANY_ABSENT) & (on_odd_days | (recent.recurring_absence >= _MANY_ABSENT))

    def leap(g: int) -> LastLeap:
        time, step = calendar.time[g, -1], calendar.names[g]
        return LastLeap(time, step, recent.latest[g], recent.usual[g], bool(recent.is_unfinished[g]))

    findings.add(Grade.WARNING, is_sparse, lambda g: AbsentPeriods(absent[g]))
    findings.add(Grade.ALLOWED_FOR, recent.is_unfinished & (not fitted.lessons.has_whole_periods), leap)
    findings.add(Grade.WARNING, np.abs(recent.latest - recent.usual) > 0, leap)
    findings.add(Grade.NOTE, recent.is_crowded, lambda _: SharedPeriods(), alike=[recent.is_crowded])
    findings.skip(calendar.periods <= FEWEST_STEPS, "few_periods")


def _method(_: CheckSettings) -> str:
    return (
        f"Warns if y is always positive and {_MANY_ABSENT:.0%} of the periods have no row (the measure), as zeros may "
        "have been left out. It also warns if the latest value leaps. One that falls far short is taken to be an "
        "unfinished period, and is left out of the forecast."
    )


_TITLE = CheckTitle(
    "Recent past", "Are the latest periods fit to forecast from?", "Odd or absent periods", is_particular=True
)
CHECK = Check(
    "recent_past",
    _TITLE,
    run,
    _method,
    needs_time=True,
    is_extra=True,
    bears_on_forecast=True,
    applies=lambda model: model.looks_ahead,
)

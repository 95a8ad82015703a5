"""Would the model have predicted the latest periods?

The line is judged by its own, symmetric interval, and its misses count only against predictions. A mean absolute error
clearly worse than the better naive forecast's leaves a note. A forecast's counts only if it holds from every origin.
"""

import numpy as np
from scipy import special

from fitsheet.batch.fitted import FEWEST_HELD_OUT, MOST_HELD_OUT, ORIGINS, Fitted
from fitsheet.checks.finding import Check, Findings, Grade
from fitsheet.checks.stakes import all_of, any_of, of_predictions
from fitsheet.config.model import CheckSettings
from fitsheet.tables.evidence import BeatenByNaive, MissedHoldout, Replayed
from fitsheet.tables.report_input import CheckTitle

_MOST_MISSED = 0.5
_CLEARLY_WORSE, _FAR_WORSE = 1.1, 1.5
_URGENCY = 0.35


def run(fitted: Fitted, settings: CheckSettings, findings: Findings) -> None:
    assert fitted.series
    test = fitted.series.backtest
    missed = 1 - test.coverage
    findings.measure(missed, _MOST_MISSED, _URGENCY * missed)
    misses = np.rint(missed * test.periods)
    by_chance = special.betainc(misses, test.periods - misses + 1, fitted.model.rate)

    def beaten(g: int) -> BeatenByNaive:
        return BeatenByNaive(int(test.periods[g]), test.error[g], test.naive_error[g], bool(test.seasonal[g]))

    findings.skip(np.isnan(missed), "no_holdout")
    # One more miss makes the p-value leap, so only the share says how near to its limit this is.
    is_telling = (by_chance < settings.significance) | (missed < _MOST_MISSED)
    off = all_of(missed / _MOST_MISSED, is_telling)
    is_off = off >= 1
    is_beaten = (test.error > _CLEARLY_WORSE * test.naive_error) & ~fitted.solution.exact
    if recent := fitted.series.recent:
        steps = fitted.series.calendar.names

        def replayed(g: int) -> Replayed:
            return Replayed(int(test.periods[g]), int(misses[g]) if is_off[g] else 0, *beaten(g)[1:], steps[g])

        poor = all_of(recent.is_forecast, any_of(off, test.error / (_FAR_WORSE * test.naive_error)))
        # The errors from one origin move together, so one unlucky start can make the whole mean.
        findings.weigh(poor, any_of(off, test.least_ratio / _FAR_WORSE), replayed)
        findings.add(Grade.NOTE, recent.is_forecast & is_beaten, replayed)
    findings.weigh(off, of_predictions(fitted, off), lambda g: MissedHoldout(int(test.periods[g]), int(misses[g])))
    findings.add(Grade.NOTE, is_beaten, beaten)


def _method(settings: CheckSettings) -> str:
    return (
        f"Refits without the latest quarter of the periods, {FEWEST_HELD_OUT} to {MOST_HELD_OUT} of them, and "
        f"predicts those. It warns if the interval misses {_MOST_MISSED:.0%} of them (the measure) and p < "
        f"{settings.significance:g}. A forecast is instead made again from {ORIGINS} earlier origins, and also warns "
        f"at {_FAR_WORSE:g} times the error of repeating the value a cycle earlier."
    )


_TITLE = CheckTitle("Backtest", "Would it have predicted the latest periods?", "Poor forecasts")
CHECK = Check("backtest", _TITLE, run, _method, needs_time=True, bears_on_forecast=True)

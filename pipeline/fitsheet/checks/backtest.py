"""Would the model have predicted the latest periods?"""

import numpy as np
from scipy import special

from fitsheet.batch.fitted import FEWEST_HELD_OUT, MOST_HELD_OUT, Fitted
from fitsheet.checks.finding import Check, Findings, Grade
from fitsheet.config.model import CheckSettings
from fitsheet.tables.evidence import BeatenByNaive, MissedHoldout
from fitsheet.tables.report_input import CheckTitle

_MOST_MISSED = 0.5
_CLEARLY_WORSE = 1.1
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
    is_off = (missed >= _MOST_MISSED) & (by_chance < settings.significance)
    findings.add(Grade.WARNING, is_off, lambda g: MissedHoldout(int(test.periods[g]), int(misses[g])))
    findings.add(Grade.NOTE, (test.error > _CLEARLY_WORSE * test.naive_error) & ~fitted.solution.exact, beaten)


def _method(settings: CheckSettings) -> str:
    return (
        f"Refits without the latest quarter of the periods, at least {FEWEST_HELD_OUT} and at most {MOST_HELD_OUT}, "
        "and predicts them from their "
        f"actual x. It warns if the reported interval misses {_MOST_MISSED:.0%} of them (the measure) and "
        f"p < {settings.significance:g}. It leaves a note if the mean absolute error is {_CLEARLY_WORSE:g} times that "
        "of the better naive forecast: the last known value, or the value a seasonal cycle earlier."
    )


_TITLE = CheckTitle("Backtest", "Would it have predicted the latest periods?", "Poor forecasts")
CHECK = Check("backtest", _TITLE, run, _method, needs_time=True)

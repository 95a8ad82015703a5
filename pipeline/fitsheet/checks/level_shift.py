"""Did the series step to a new level and stay there?

The p-value allows for autocorrelation and for the number of dates tried. Rows are judged as outliers against their own
stretch. A plain step always counts, and the group is unreliable if it also changes a claimed slope decisively.
"""

import numpy as np

from fitsheet.batch.fitted import FEWEST_PERIODS_FOR_SHIFT, Fitted
from fitsheet.checks import stakes
from fitsheet.checks.finding import Check, Findings
from fitsheet.checks.stakes import all_of, any_of
from fitsheet.config.model import CheckSettings
from fitsheet.stats.algebra import any_along
from fitsheet.tables.evidence import LevelShift
from fitsheet.tables.report_input import CheckTitle

_PLAIN_STEP = 3  # Typical errors.
_DECISIVE = 0.5  # Of the slope.


def run(fitted: Fitted, settings: CheckSettings, findings: Findings) -> None:
    assert fitted.series
    findings.skip_unjudged()
    shift, calendar, slopes = fitted.series.shift, fitted.series.calendar, fitted.solution.slopes
    size = np.where(shift.found, shift.in_errors, np.nan)
    findings.measure(size, settings.shift_size, size / (size + _PLAIN_STEP))
    evidence = stakes.evident(shift.p_value, settings.significance)
    fault = all_of(evidence, shift.over_drift, shift.in_errors / settings.shift_size)
    plainness = shift.in_errors / _PLAIN_STEP
    # To a refit in what is new each period, a step is only one odd period.
    after = np.where(fitted.is_refit[:, None], fitted.slopes, shift.slopes_after)
    moved = stakes.moved(fitted, after)
    harm = any_of(moved.max(axis=1), plainness, stakes.of_predictions(fitted, fault))
    ruins = all_of(stakes.clearness(fitted), stakes.share_moved(fitted, after) / _DECISIVE, plainness[:, None])
    told = np.where(any_along(ruins >= 1)[:, None], ruins, moved)

    def seen(g: int) -> LevelShift:
        time, j = calendar.time[g, shift.first_row[g]], told[g].argmax()
        overturned = fitted.model.slopes[j] if told[g, j] >= 1 else None
        return LevelShift(time, calendar.names[g], shift.size[g], overturned, slopes[g, j], shift.slopes_after[g, j])

    findings.skip(~shift.tested, "few_periods")
    findings.weigh(fault, harm, seen, ruins.max(axis=1))


def _method(settings: CheckSettings) -> str:
    return (
        f"With {FEWEST_PERIODS_FOR_SHIFT} periods or more, finds the date at which a step most improves the fit (Bai, "
        f"1997). It warns if the step fits better than a smooth drift, has p < {settings.significance:g}, and its "
        f"size in typical errors (the measure) is {settings.shift_size:g} or more."
    )


_TITLE = CheckTitle("Level shift", "Does one level hold for the whole period?", "Level shift", is_particular=True)
CHECK = Check("level_shift", _TITLE, run, _method, needs_time=True)

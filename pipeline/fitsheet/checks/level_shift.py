"""Did the series step to a new level and stay there?"""

import numpy as np

from fitsheet.batch.fitted import FEWEST_PERIODS_FOR_SHIFT, SHORTEST_STRETCH, Fitted
from fitsheet.checks.finding import Check, Findings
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
    is_moved = np.abs(shift.slopes_after - slopes) >= _DECISIVE * np.maximum(np.abs(slopes), np.abs(shift.slopes_after))
    # To a refit in what is new each period, a step is only one odd period.
    is_exposed = (size >= _PLAIN_STEP) & ~fitted.is_refit
    is_overturned = (np.abs(slopes) > fitted.slope_margin) & is_moved & is_exposed[:, None]

    def seen(g: int) -> LevelShift:
        time, j = calendar.time[g, shift.first_row[g]], is_overturned[g].argmax()
        overturned = fitted.model.slopes[j] if is_overturned[g, j] else None
        return LevelShift(time, calendar.names[g], shift.size[g], overturned, slopes[g, j], shift.slopes_after[g, j])

    findings.skip(~shift.tested, "few_periods")
    findings.warn(shift.found, any_along(is_overturned), seen)


def _method(settings: CheckSettings) -> str:
    return (
        f"With {FEWEST_PERIODS_FOR_SHIFT} periods or more, finds the date, at least {SHORTEST_STRETCH} periods from "
        "either end, at which a step most improves the fit (Bai, 1997). It warns if the step fits better than a "
        "smooth drift, holds for most rows of its shorter stretch, "
        f"has p < {settings.significance:g} after allowing for autocorrelation and for the number of "
        f"dates tried, and its size in typical errors (the measure) is {settings.shift_size:g} or more. Rows are then "
        f"judged as outliers against their own stretch. The group is unreliable if a step of {_PLAIN_STEP} typical "
        f"errors changes a claimed slope by {_DECISIVE:.0%}."
    )


_TITLE = CheckTitle("Level shift", "Does one level hold for the whole period?", "Level shift")
CHECK = Check("level_shift", _TITLE, run, _method, needs_time=True)

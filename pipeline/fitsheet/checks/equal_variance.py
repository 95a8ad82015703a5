"""Are the errors about as large everywhere?"""

import numpy as np

from fitsheet.batch.fitted import Fitted
from fitsheet.checks.finding import Check, Findings, Grade, interval_grade
from fitsheet.config.model import CheckSettings
from fitsheet.stats.algebra import dot
from fitsheet.tables.evidence import UnequalSpread
from fitsheet.tables.report_input import CheckTitle

_ENDS = 1.28  # Standard deviations of the driver: about its 10th and 90th percentiles.
_SLIGHT = 1.25
_NARROWEST = 0.1  # Of the mean error: a straight line would reach zero.
_URGENCY = 0.4


def run(fitted: Fitted, settings: CheckSettings, findings: Findings) -> None:
    if findings.skip_unjudged():
        return
    model, spread, kept = fitted.model, fitted.screening.spread, fitted.screening.kept
    offset = (spread.values - spread.centre[:, None]) * kept
    reach = _ENDS * np.sqrt(dot(offset, offset) / kept.sum(axis=1))
    ends = np.stack([np.maximum(offset.min(axis=1), -reach), np.minimum(offset.max(axis=1), reach)])
    low, high = np.maximum(1 + spread.full_slope * ends, _NARROWEST)
    ratio = np.maximum(high / low, low / high)
    findings.measure(ratio, settings.spread_ratio, _URGENCY * (1 - 1 / ratio))
    unit = fitted.screening.sigma / np.sqrt(1 + (spread.full_slope * reach / _ENDS) ** 2)
    found = (spread.p_value < settings.significance) & (ratio >= _SLIGHT)
    matters = found & (ratio >= settings.spread_ratio)

    def seen(g: int) -> UnequalSpread:
        driver = model.spread_drivers[spread.driver[g]]
        return UnequalSpread(driver, unit[g] * low[g], unit[g] * high[g])

    findings.add(interval_grade(model), matters, seen)
    findings.add(Grade.NOTE, found, seen)


def _method(settings: CheckSettings) -> str:
    return (
        "Fits a line to the absolute residuals, without the outliers, against whichever of the predictors, the fitted "
        f"value and time explains them best (Glejser, 1969). It warns if p < {settings.significance:g} and the typical "
        f"error at one end of the data is {settings.spread_ratio:g} times that at the other (the measure)."
    )


_TITLE = CheckTitle("Equal spread", "Are the errors about the same size throughout?", "Unequal spread")
CHECK = Check("equal_variance", _TITLE, run, _method)

"""Are the errors bell-shaped enough for prediction intervals to hold?

The residuals are without the outliers, each over the typical error at its place. A group too long for the test is
judged by the size alone. A warning counts only against a prediction whose interval assumes a bell curve.
"""

import numpy as np

from fitsheet.batch.fitted import FEWEST_ROWS_FOR_QUANTILES, Fitted
from fitsheet.checks.finding import Check, Findings, Grade
from fitsheet.checks.stakes import all_of, of_predictions
from fitsheet.config.model import CheckSettings
from fitsheet.stats.algebra import ascending, dot
from fitsheet.stats.distributions import SHAPIRO_MOST_ROWS, shapiro_p
from fitsheet.tables.evidence import OddErrors
from fitsheet.tables.report_input import CheckTitle

_KURTOSIS_PER_SKEWNESS = 3
_NOTED = 0.5  # Of `checks.skewness`.
_URGENCY = 0.4


def run(fitted: Fitted, settings: CheckSettings, findings: Findings) -> None:
    if findings.skip_unjudged():
        return
    findings.skip(fitted.is_two_valued, "two_values")
    screening = fitted.screening
    kept, rows = screening.kept, screening.kept.sum(axis=1)
    errors = screening.residual / screening.relative_spread / screening.sigma[:, None]
    errors -= (dot(errors, kept) / rows)[:, None]
    errors *= kept
    squares = errors * errors
    variance = squares.sum(axis=1) / rows
    skewness = dot(squares, errors) / rows / variance**1.5
    kurtosis = dot(squares, squares) / rows / variance**2 - 3
    size = np.maximum(np.abs(skewness), np.abs(kurtosis) / _KURTOSIS_PER_SKEWNESS)
    findings.measure(size, settings.skewness, _URGENCY * size / (size + settings.skewness))

    found = (size >= _NOTED * settings.skewness) & fitted.solution.judged
    if (g := np.flatnonzero(found & (rows <= SHAPIRO_MOST_ROWS))).size:
        found[g] = shapiro_p(ascending(errors[g], kept[g] > 0), rows[g].astype(np.int64)) < settings.significance
    matters = found & (size >= settings.skewness)
    is_skewed = np.abs(skewness) * _KURTOSIS_PER_SKEWNESS >= np.abs(kurtosis) / 2
    shape = np.select([is_skewed, kurtosis > 0], ["skewed", "heavy_tailed"], "two_banded")
    has_own_intervals = (fitted.model.intervals == "auto") & (fitted.batch.n >= FEWEST_ROWS_FOR_QUANTILES)

    def seen(g: int) -> OddErrors:
        return OddErrors(shape[g], skewness[g], kurtosis[g], matters[g], has_own_intervals[g])

    findings.add(Grade.ALLOWED_FOR, matters & has_own_intervals, seen)
    fault = all_of(found, size / settings.skewness)
    findings.weigh(fault, of_predictions(fitted, all_of(fault, ~has_own_intervals)), seen)
    findings.add(Grade.NOTE, found, seen)


def _method(settings: CheckSettings) -> str:
    return (
        "The measure is the larger of the residuals' skewness and a third of their excess kurtosis. It warns from "
        f"{settings.skewness:g} if the Shapiro-Wilk test (Royston, 1995) gives p < {settings.significance:g}."
    )


_TITLE = CheckTitle("Normality", "Are the errors roughly bell-shaped?", "Errors not normal")
CHECK = Check("normality", _TITLE, run, _method)

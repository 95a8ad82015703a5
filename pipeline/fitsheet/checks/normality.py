"""Are the errors bell-shaped enough for prediction intervals to hold?"""

import numpy as np

from fitsheet.batch.fitted import Fitted
from fitsheet.checks.advice import log_line
from fitsheet.checks.finding import NOTE, WARNING, Check, Findings
from fitsheet.config.model import CheckSettings
from fitsheet.language import Vocabulary
from fitsheet.stats.algebra import ascending, dot
from fitsheet.stats.distributions import SHAPIRO_MOST_ROWS, shapiro_p

_KURTOSIS_PER_SKEWNESS = 3


def run(fitted: Fitted, words: Vocabulary) -> Findings:
    findings, model, settings = Findings(fitted), words.settings, words.study.config.checks
    if findings.skip_unjudged():
        return findings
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
    findings.measure(size, settings.skewness, weight=0.4 * size / (size + settings.skewness))

    found = (size >= settings.skewness / 2) & fitted.solution.judged
    if (g := np.flatnonzero(found & (rows <= SHAPIRO_MOST_ROWS))).size:
        found[g] = shapiro_p(ascending(errors[g], kept[g] > 0), rows[g].astype(np.int64)) < settings.significance
    skewed = np.abs(skewness) * _KURTOSIS_PER_SKEWNESS >= np.abs(kurtosis) / 2
    loggable = skewed & (skewness > 0) & (fitted.batch.y_range[0] > 0) & (model.y not in model.log)

    def seen(g: int) -> str:
        if skewed[g]:
            side, measure = "above" if skewness[g] > 0 else "below", words.numbers.fixed(skewness[g], 1)
            return f"The errors are lopsided: the large ones lie {side} the line (skewness {measure})."
        measure = f"(excess kurtosis {words.numbers.fixed(kurtosis[g], 1)})"
        if kurtosis[g] > 0:
            return f"Large errors are more common than in a bell curve {measure}."
        return f"The errors fall into two bands {measure}."

    def advice(g: int) -> str:
        return "Read prediction intervals as rough." + (f" Try {log_line(model, model.y)}." if loggable[g] else "")

    findings.say(WARNING, found & (size >= settings.skewness), seen, advice)
    findings.say(NOTE, found, lambda g: f"{seen(g)} That is too little to matter for the slope.")
    return findings


def _method(settings: CheckSettings) -> str:
    return (
        "Takes the residuals without the outliers, each over the typical error at its place. The measure is the larger "
        f"of their skewness and a third of their excess kurtosis. It warns from {settings.skewness:g} if the "
        f"Shapiro-Wilk test (Royston, 1995) gives p < {settings.significance:g}; above {SHAPIRO_MOST_ROWS:,} rows the "
        "size alone decides. The shape of the errors matters for prediction intervals, and hardly for slopes."
    )


CHECK = Check("normality", "Normality", "Are the errors roughly bell-shaped?", _method, run)

"""Are the errors about as large everywhere?"""

import numpy as np

from fitsheet.batch.fitted import Fitted
from fitsheet.checks.advice import allowed_for, interval_grade, log_line
from fitsheet.checks.finding import NOTE, Check, Findings
from fitsheet.config.model import CheckSettings
from fitsheet.language import Vocabulary
from fitsheet.stats.algebra import dot

_ENDS = 1.28  # Standard deviations of the driver: about its 10th and 90th percentiles.
_SLIGHT = 1.25


def run(fitted: Fitted, words: Vocabulary) -> Findings:
    findings, model, settings = Findings(fitted), words.settings, words.study.config.checks
    if findings.skip_unjudged():
        return findings
    spread, kept, sigma = fitted.screening.spread, fitted.screening.kept, fitted.screening.sigma
    offset = (spread.values - spread.centre[:, None]) * kept
    reach = _ENDS * np.sqrt(dot(offset, offset) / kept.sum(axis=1))
    ends = np.stack([np.maximum(offset.min(axis=1), -reach), np.minimum(offset.max(axis=1), reach)])
    low, high = np.maximum(1 + spread.full_slope * ends, 0.1)
    ratio = np.maximum(high / low, low / high)
    findings.measure(ratio, settings.spread_ratio, weight=0.4 * (1 - 1 / ratio))
    unit = sigma / np.sqrt(1 + (spread.full_slope * reach / _ENDS) ** 2)
    drivers = [*(words.label(x) for x in model.x), "the fitted value"]
    grows_with_y = (high > low) & (fitted.batch.y_range[0] > 0) & (model.y not in model.log)

    def seen(g: int) -> str:
        verb, driver = "grows" if high[g] > low[g] else "shrinks", spread.driver[g]
        timed = driver >= len(drivers) or (driver < len(model.x) and model.x[driver] == model.time)
        along = "over time" if timed else f"as {drivers[driver]} rises"
        start, end = words.error(unit[g] * low[g], rough=True), words.error(unit[g] * high[g], rough=True)
        return f"The typical error {verb} {along}, from about {start} to {end}."

    def advice(g: int) -> str:
        return allowed_for(model) + (f" {log_line(model, model.y)} may even it out." if grows_with_y[g] else "")

    found = (spread.p_value < settings.significance) & (ratio >= _SLIGHT)
    findings.say(interval_grade(model), found & (ratio >= settings.spread_ratio), seen, advice)
    findings.say(NOTE, found, seen, allowed_for(model))
    return findings


def _method(settings: CheckSettings) -> str:
    return (
        "Fits a line to the absolute residuals, without the outliers, against whichever of the predictors, the fitted "
        f"value and time explains them best (Glejser, 1969). It warns if p < {settings.significance:g} and the typical "
        f"error at one end of the data is {settings.spread_ratio:g} times that at the other (the measure)."
    )


CHECK = Check("equal_variance", "Equal spread", "Are the errors about the same size throughout?", _method, run)

"""Can the predictors' slopes be told apart?"""

import numpy as np

from fitsheet.batch.fitted import Fitted
from fitsheet.checks.finding import NOTE, SKIPPED, Check, Findings
from fitsheet.config.model import CheckSettings
from fitsheet.language import Vocabulary
from fitsheet.stats.algebra import any_along


def run(fitted: Fitted, words: Vocabulary) -> Findings:
    findings, model, settings = Findings(fitted), words.settings, words.study.config.checks
    if model.degree > 1 or not (len(model.x) > 1 or model.trend or model.season):
        findings.say(SKIPPED, True, "There is only one predictor.")
        return findings
    vifs = fitted.solution.vif
    worst, vif = vifs.argmax(axis=1), vifs.max(axis=1)
    findings.measure(vif, settings.vif, weight=0.6 * vif / (vif + 5 * settings.vif))
    blurred = (vifs >= settings.vif) & (np.abs(fitted.solution.slopes) <= fitted.slope_margin)

    def seen(g: int) -> str:
        return (
            f"{words.label(model.x[worst[g]])} moves with the other terms, which makes its interval "
            f"{words.numbers.number(np.sqrt(vif[g]), 2)} times as wide (VIF {words.numbers.number(vif[g], 2)})."
        )

    advice = "Predictions near the data are not harmed. To read the slopes, drop one of the overlapping terms."
    findings.warn(vif >= settings.vif, any_along(blurred & (vifs >= 10 * settings.vif)), seen, advice)
    findings.say(NOTE, vif >= settings.vif / 2, seen)
    return findings


def _method(settings: CheckSettings) -> str:
    return (
        f"Warns if a predictor's variance inflation factor (the measure) is {settings.vif:g} or more, the usual limit "
        f"(Marquardt, 1970). The group is unreliable from {10 * settings.vif:g} if that slope's interval includes zero."
    )


CHECK = Check("collinearity", "Collinearity", "Can the predictors be told apart?", _method, run)

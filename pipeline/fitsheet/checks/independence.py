"""Do errors carry over from one period to the next?"""

import numpy as np

from fitsheet.batch.fitted import Fitted
from fitsheet.checks.advice import allowed_for, interval_grade
from fitsheet.checks.finding import NOTE, SKIPPED, WARNING, Check, Findings
from fitsheet.config.model import CheckSettings
from fitsheet.language import Vocabulary

_WANDERING = 0.8


def run(fitted: Fitted, words: Vocabulary) -> Findings:
    findings, model, settings = Findings(fitted), words.settings, words.study.config.checks
    if fitted.series is None:
        return findings.skip_untimed()
    findings.skip_unjudged()
    persistence, periods = fitted.series.persistence, fitted.series.calendar.periods
    rho = persistence.rho
    findings.measure(rho, settings.autocorrelation, weight=0.3 * np.maximum(rho, 0) ** 2)
    worth = np.maximum(periods * (1 - rho) / (1 + rho), 1)
    has_trend = model.trend or model.time in model.x

    def seen(g: int) -> str:
        correlation = f"(correlation {words.numbers.fixed(rho[g], 2)})"
        if rho[g] < 0:
            return f"Each error tends to reverse the last {correlation}, so the intervals may be wider than need be."
        have, like = words.numbers.count(periods[g], "period"), words.numbers.count(round(worth[g]), "independent one")
        return f"Each error tends to follow the last {correlation}, so {have} tell about as much as {like}."

    def wanders(g: int) -> str:
        correlation = f"(correlation {words.numbers.fixed(rho[g], 2)})"
        return f"Errors stay on one side for long stretches {correlation}, so the fit is less sure than it looks."

    findings.say(SKIPPED, ~persistence.tested, "Too few periods to judge.")
    found = (persistence.p_value < settings.significance) & (np.abs(rho) >= settings.autocorrelation / 3)
    advice = allowed_for(model) + ("" if has_trend else " `trend: true` may explain some of it.")
    findings.say(WARNING, found & (rho >= max(_WANDERING, settings.autocorrelation)), wanders, advice)
    findings.say(interval_grade(model), found & (rho >= settings.autocorrelation), seen, advice)
    findings.say(NOTE, found & (rho > 0), seen, allowed_for(model))
    findings.say(NOTE, found, seen)
    return findings


def _method(settings: CheckSettings) -> str:
    return (
        "Estimates the correlation between successive periods' errors (the measure) by restricted likelihood, which "
        "avoids the downward bias of residuals (Cheang and Reinsel, 2000). It warns from "
        f"{settings.autocorrelation:g} if p < {settings.significance:g}. From {_WANDERING:g} the errors wander, which "
        "calls for caution whatever the intervals. Without `model.time` it is skipped, because the order of a file "
        "need not mean anything."
    )


CHECK = Check("independence", "Independence", "Is each period's error unrelated to the last?", _method, run, True)

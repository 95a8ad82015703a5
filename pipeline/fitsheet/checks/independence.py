"""Do errors carry over from one period to the next?"""

import numpy as np

from fitsheet.batch.fitted import Fitted
from fitsheet.checks.finding import Check, Findings, Grade, interval_grade
from fitsheet.config.model import CheckSettings
from fitsheet.stats.algebra import any_along
from fitsheet.tables.evidence import RefitDiffers, SerialErrors
from fitsheet.tables.report_input import CheckTitle

_WANDERING = 0.8
_NOTED = 1 / 3  # Of `checks.autocorrelation`.
_URGENCY = 0.3
_LARGE_GAP = 1 / 3  # Of the larger slope.


def run(fitted: Fitted, settings: CheckSettings, findings: Findings) -> None:
    assert fitted.series
    findings.skip_unjudged()
    persistence, periods = fitted.series.persistence, fitted.series.calendar.periods
    rho = persistence.rho
    findings.measure(rho, settings.autocorrelation, _URGENCY * np.maximum(rho, 0) ** 2)
    worth = np.maximum(periods * (1 - rho) / (1 + rho), 1)
    found = (persistence.p_value < settings.significance) & (np.abs(rho) >= _NOTED * settings.autocorrelation)
    matters = found & (rho >= settings.autocorrelation)

    def seen(g: int) -> SerialErrors:
        return SerialErrors(rho[g], periods[g], worth[g], "harmful" if matters[g] else "harmless")

    plain, refitted = fitted.solution.slopes, fitted.slopes
    gap = np.abs(plain - refitted)
    differs = (gap > fitted.plain_margin) & (gap > _LARGE_GAP * np.maximum(np.abs(plain), np.abs(refitted)))

    def contrast(g: int) -> RefitDiffers:
        j = differs[g].argmax()
        return RefitDiffers(fitted.model.slopes[j], refitted[g, j], plain[g, j])

    findings.skip(~persistence.tested, "few_periods")
    findings.add(Grade.WARNING, any_along(differs), contrast)
    findings.add(Grade.ALLOWED_FOR, fitted.is_refit, lambda g: seen(g)._replace(standing="refit"))
    findings.add(Grade.WARNING, matters & (rho >= _WANDERING), lambda g: seen(g)._replace(standing="wandering"))
    findings.add(interval_grade(fitted.model), matters, seen)
    findings.add(Grade.NOTE, found, seen)


def _method(settings: CheckSettings) -> str:
    return (
        "Estimates the correlation between successive periods' errors (the measure) by restricted likelihood, which "
        "avoids the downward bias of residuals (Cheang and Reinsel, 2000). It warns from "
        f"{settings.autocorrelation:g} if p < {settings.significance:g}. From {_WANDERING:g} the errors wander, which "
        "calls for caution unless the slopes are refitted. So does a refit that lies outside the plain slope's "
        f"interval, and {_LARGE_GAP:.0%} or more away. Without `model.time` the check is skipped, because the "
        "order of a file need not mean anything."
    )


_TITLE = CheckTitle("Independence", "Is each period's error unrelated to the last?", "Errors carry over")
CHECK = Check("independence", _TITLE, run, _method, needs_time=True)

"""Do errors carry over from one period to the next?

Without a time the check is skipped, as the order of a file need not mean anything. Wandering errors count if there is
no refit and a claim would not survive a wider interval. So does a refit that lies far from the plain slope.
"""

import numpy as np

from fitsheet.batch.fitted import Fitted
from fitsheet.checks import stakes
from fitsheet.checks.finding import Check, Findings, Grade, interval_grade
from fitsheet.checks.stakes import all_of
from fitsheet.config.model import CheckSettings
from fitsheet.stats.algebra import Floats, any_along
from fitsheet.tables.evidence import RefitDiffers, SerialErrors
from fitsheet.tables.report_input import CheckTitle

_WANDERING = 0.8
_NOTED = 1 / 3  # Of `checks.autocorrelation`.
_URGENCY = 0.3
_WIDER_STILL = 1.5  # About what a correlation of 0.9 needs, over one of 0.8.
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
    gaps = all_of(np.abs(plain - refitted) / fitted.plain_margin, stakes.share_moved(fitted, plain) / _LARGE_GAP)
    staked_gaps = all_of(gaps, stakes.at_stake(fitted))
    widest = np.where(any_along(staked_gaps >= 1), staked_gaps.argmax(axis=1), gaps.argmax(axis=1))
    wandering = all_of(matters, ~fitted.is_refit, (1 - _WANDERING) / (1 - rho))

    def contrast(g: int) -> RefitDiffers:
        j = widest[g]
        return RefitDiffers(fitted.model.slopes[j], refitted[g, j], plain[g, j])

    findings.skip(~persistence.tested, "few_periods")
    findings.weigh(gaps.max(axis=1), staked_gaps.max(axis=1), contrast)
    findings.add(Grade.ALLOWED_FOR, fitted.is_refit, lambda g: seen(g)._replace(standing="refit"))
    findings.weigh(wandering, _harm_of_wandering(fitted), lambda g: seen(g)._replace(standing="wandering"))
    findings.add(interval_grade(fitted.model), matters, seen)
    findings.add(Grade.NOTE, found, seen)


def _harm_of_wandering(fitted: Fitted) -> Floats:
    """The correlation is then hard to pin down, so a claim must hold with an interval that is wider still."""
    if fitted.model.intervals != "auto":
        return np.full(len(fitted.batch), np.inf)
    clearness = stakes.clearness(fitted)
    return np.asarray(all_of(clearness >= 1, _WIDER_STILL / clearness).max(axis=1))


def _method(settings: CheckSettings) -> str:
    return (
        "Estimates the correlation between successive periods' errors (the measure) by restricted likelihood (Cheang "
        f"and Reinsel, 2000). It warns from {settings.autocorrelation:g} if p < {settings.significance:g}. It needs "
        "`model.time`."
    )


_TITLE = CheckTitle("Independence", "Is each period's error unrelated to the last?", "Errors carry over")
CHECK = Check("independence", _TITLE, run, _method, needs_time=True)

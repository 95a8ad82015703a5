"""Under `intercept: false`, do the data agree that the line passes through zero?"""

import numpy as np

from fitsheet.batch.fitted import Fitted
from fitsheet.checks.finding import Check, Findings
from fitsheet.checks.stakes import MATERIAL, all_of, any_of, at_stake, evident
from fitsheet.config.model import CheckSettings
from fitsheet.stats.algebra import dot, pick, project, remainder
from fitsheet.stats.distributions import t_cutoff, t_tail
from fitsheet.tables.evidence import ForcedOrigin
from fitsheet.tables.report_input import CheckTitle

_ONLY_ROUNDING = 1e-20  # Of a column's squared length. The terms then make a constant of their own.
_URGENCY = 1.0  # It is the cause of the curve that `linearity` sees.


def run(fitted: Fitted, settings: CheckSettings, findings: Findings) -> None:
    if findings.skip_unjudged():
        return
    solution, slopes = fitted.solution, fitted.solution.slopes
    constant, inside = remainder(solution.basis, solution.scale)
    length = dot(constant, constant)
    intercept = np.where(length > _ONLY_ROUNDING * fitted.batch.n, dot(constant, solution.residual) / length, 0)
    df = solution.df - 1
    variance = np.maximum(solution.rss - intercept**2 * length, 0) / df
    refuted = evident(t_tail(np.abs(intercept) * np.sqrt(length / variance), df), settings.significance)

    borrowed = project(solution.to_slopes, inside)
    free = slopes - intercept[:, None] * borrowed
    error = np.sqrt(variance[:, None] * (dot(solution.to_slopes, solution.to_slopes) + borrowed**2 / length[:, None]))
    is_clear = np.abs(free) > error * t_cutoff(df, fitted.model.rate)[:, None]
    sizes = np.nan_to_num(np.abs(free - slopes) / np.maximum(np.abs(free), np.abs(slopes)))
    sizes[at_stake(fitted) < 1] = 0
    j = sizes.argmax(axis=1)
    size = pick(sizes, j)
    is_claimed = np.abs(fitted.slopes) > fitted.slope_margin
    is_overturned = pick(is_claimed & (~is_clear | (free * slopes < 0)), j)
    findings.measure(size, MATERIAL, np.full(len(size), _URGENCY))

    def seen(g: int) -> ForcedOrigin:
        slope = fitted.model.slopes[j[g]]
        return ForcedOrigin(slope, slopes[g, j[g]], free[g, j[g]], is_clear[g, j[g]], refuted[g] >= 1)

    # Far from zero, a few rows cannot refute the origin, and yet it may be all that the claim rests on.
    fault = any_of(refuted, all_of(is_overturned, size / MATERIAL))
    findings.weigh(fault, size / MATERIAL, seen, all_of(is_overturned, refuted))


def _method(settings: CheckSettings) -> str:
    return (
        f"Under `intercept: false`, fits the intercept too. It warns if that has p < {settings.significance:g} or "
        "undoes a claim; with both, the group is unreliable. It stays sound if no slope moves by "
        f"{MATERIAL:.0%} (the measure)."
    )


_TITLE = CheckTitle("Origin", "Do the data agree that the line passes through zero?", "Forced through zero")
CHECK = Check("forced_origin", _TITLE, run, _method, applies=lambda model: not model.has_intercept, is_extra=True)

"""Is the relationship more than two series drifting, or following the seasons, together?

A polynomial must fail as a whole too. The group is unreliable if the reported interval alone would have excluded zero.
"""

from dataclasses import dataclass

import numpy as np

from fitsheet.batch.fitted import CLEAR_OF_NOISE, FEWEST_SPARE_ROWS, Fitted
from fitsheet.checks.finding import Check, Findings
from fitsheet.checks.stakes import all_of, any_of, at_stake, clearness, evident
from fitsheet.config.model import CheckSettings
from fitsheet.stats.algebra import (
    Flags,
    Floats,
    Ints,
    any_along,
    combine,
    dot,
    gram,
    inverse,
    pick,
    project,
    quadratic,
    solve_normal,
)
from fitsheet.stats.autoregression import LagProducts, NormalFit, added_rank, gain, regress
from fitsheet.stats.calendar import Calendar, season_columns
from fitsheet.stats.distributions import t_tail
from fitsheet.tables.evidence import SharedTrend
from fitsheet.tables.report_input import CheckTitle

_WANDERING = 0.7
_SURVIVES, _SURVIVES_IN_CHANGES = 0.05, 0.01
_REMAINING = 0.5
_WITHDRAWN = 0.5  # The least p-value of a slope that is not to be claimed.
_SMOOTH_TERMS = 3  # A line and a trend soak up autocorrelation.
_IS_TIME = 0.9999  # Squared correlation.
_URGENCY = 0.7


@dataclass(frozen=True)
class _Slopes:
    """(G, k) each."""

    value: Floats
    p_value: Floats
    """One where the sign is not that of the model's slope."""
    undercut: Floats
    """From 1 it is far below the model's slope, and by more than its own noise."""


def _slopes(fitted: Fitted, fit: NormalFit, df: Ints) -> _Slopes:
    solution = fitted.solution
    p = solution.basis.shape[1]
    value = solution.slopes + project(solution.to_slopes, fit.coefficients[:, :p])
    error = np.sqrt(quadratic(inverse(fit.products)[:, :p, :p], solution.to_slopes.mT) * (fit.rss / df)[:, None])
    p_value = np.where(value * fitted.slopes > 0, t_tail(value / error, df[:, None]), 1)
    beyond_noise = np.abs(value - fitted.slopes) / (CLEAR_OF_NOISE * error)
    return _Slopes(value, p_value, all_of(_loss(fitted, value), beyond_noise))


def _loss(fitted: Fitted, remaining: Floats) -> Floats:
    return (1 - remaining / fitted.slopes) / (1 - _REMAINING)


def _vanishes(slopes: _Slopes, significance: float) -> Floats:
    return all_of(slopes.undercut, 1 / np.abs(evident(slopes.p_value, significance)))


def _curve_remains(fitted: Fitted, fit: NormalFit, df: Ints, significance: float) -> Flags:
    """(G, 1). A curve may be flat in the middle of its range, so it is judged as a whole too."""
    solution = fitted.solution
    if fitted.model.degree == 1:
        return np.zeros((len(df), 1), dtype=np.bool_)
    # The part of the fit that the powers of x add to the other terms.
    to_powers, p = fitted.to_terms[:, fitted.model.places[0]], solution.basis.shape[1]
    curve = combine(solve_normal(gram(to_powers, to_powers), project(to_powers, solution.coordinates)), to_powers)
    size = dot(curve, solution.coordinates + fit.coefficients[:, :p])
    error = np.sqrt(quadratic(inverse(fit.products)[:, :p, :p], curve[:, :, None])[:, 0] * fit.rss / df)
    return np.asarray((size >= _REMAINING * dot(curve, curve)) & (t_tail(size / error, df) < significance))[:, None]


def _time_terms(fitted: Fitted, calendar: Calendar) -> list[Floats]:
    """A trend, and for each group the longest seasonal cycle that its dates can show."""
    time = calendar.time
    terms = [((time - time[:, :1]) / (time[:, -1:] - time[:, :1]))[:, None]]
    free = np.full(len(time), fitted.model.season is None)
    for season, possible in calendar.cycles().items():
        if (g := possible & free).any():
            terms.append(season_columns(time, season) * g[:, None, None])
            free &= ~g
    return [fitted.solution.trial_columns(term) for term in terms]


def _timeless(fitted: Fitted, calendar: Calendar) -> Flags:
    """(G, k): the predictors that are not time itself, under its own name or as a counter of periods."""
    weight, n = fitted.batch.mask, fitted.batch.n
    both = np.concatenate([fitted.x, calendar.time[:, None]], axis=1)
    both = (both - (project(both, weight) / n[:, None])[:, :, None]) * weight[:, None]
    lengths = dot(both, both)
    return ~(project(both[:, :-1], both[:, -1]) ** 2 > _IS_TIME * lengths[:, :-1] * lengths[:, -1:])


def run(fitted: Fitted, settings: CheckSettings, findings: Findings) -> None:
    assert fitted.series
    model, solution, calendar, n = fitted.model, fitted.solution, fitted.series.calendar, fitted.batch.n
    timeless = _timeless(fitted, calendar) & np.array([not slope.variable.is_time for slope in model.slopes])
    findings.skip(~any_along(timeless), "only_time")
    if findings.skip_unjudged() or not timeless.any():
        return
    columns = np.concatenate([solution.basis, *_time_terms(fitted, calendar), solution.residual[:, None]], axis=1)
    products = LagProducts.of(np.nan_to_num(columns) * fitted.batch.mask[:, None], n)
    base, everything = solution.basis.shape[1], columns.shape[1] - 1
    added = added_rank(products, base)
    df = n - solution.rank - added
    # Where periods repeat, rows within them hold most of the evidence, and their order means nothing.
    is_single = calendar.repeats == 0
    time_test = gain(products, base, added, df, np.where(is_single, products.correlation(_SMOOTH_TERMS), 0))
    adjusted = _slopes(fitted, time_test.fit, df)
    # The reader who adds these terms gets the plain fit, so that is the slope to quote.
    plain = _slopes(fitted, regress(products.plain, everything), df).value
    plain = np.where(fitted.is_refit[:, None], adjusted.value, plain)
    of_changes = regress(products.whitened(np.ones(len(n))), everything)
    differenced = _slopes(fitted, of_changes, df)

    ran = solution.judged & (df >= FEWEST_SPARE_ROWS) & (calendar.periods >= FEWEST_SPARE_ROWS)
    classical_p = t_tail(fitted.slopes / fitted.slope_error, solution.df[:, None])
    apparent = all_of(timeless, ran[:, None], evident(classical_p, _SURVIVES))
    time_matters = evident(time_test.p_value, _SURVIVES)[:, None]
    by_time = all_of(apparent, time_matters, _vanishes(adjusted, _SURVIVES), _loss(fitted, plain))
    by_time = all_of(by_time, ~_curve_remains(fitted, time_test.fit, df, _SURVIVES))
    wandering = all_of(is_single, (1 - _WANDERING) / (1 - fitted.series.persistence.rho))[:, None]
    by_wandering = all_of(apparent, wandering, _vanishes(differenced, _SURVIVES_IN_CHANGES))
    fault = any_of(by_time, all_of(by_wandering, ~_curve_remains(fitted, of_changes, df, _SURVIVES_IN_CHANGES)))
    explained, spurious = by_time >= 1, fault >= 1
    worst = np.where(spurious, at_stake(fitted), -1).argmax(axis=1)
    remaining = np.where(spurious & ~explained, differenced.value, plain)
    share = np.where(ran, pick(remaining / fitted.slopes, worst), np.nan)
    findings.measure(share, _REMAINING, np.clip(_URGENCY - share / 4, 0, 1))
    if model.intervals == "auto":
        p_value = np.where(explained, adjusted.p_value, differenced.p_value)
        findings.doubted = np.where(spurious, np.maximum(p_value, _WITHDRAWN), 0)

    set_aside = np.select([~pick(explained, worst), added > 1], ["levels", "trend_and_season"], "trend")

    def seen(g: int) -> SharedTrend:
        j = worst[g]
        return SharedTrend(model.slopes[j], fitted.slopes[g, j], remaining[g, j], set_aside[g])

    findings.skip(~ran, "few_periods")
    harm, ruin = (all_of(fault, each).max(axis=1) for each in (at_stake(fitted), clearness(fitted)))
    findings.weigh(fault.max(axis=1), harm, seen, ruin)


def _method(_: CheckSettings) -> str:
    return (
        "Two series that drift or follow the seasons look related even when they are not (Granger and Newbold, "
        "1974). So a significant slope is estimated again with trend and season added and, if the errors wander, "
        "from period-to-period changes. The check warns if less than half of it remains (the measure) and it is no "
        "longer significant. Under `intervals: auto` it is then never called clear."
    )


_TITLE = CheckTitle("Shared trend", "Does the link hold once trend and season are set aside?", "Shared trend")
CHECK = Check("spurious_trend", _TITLE, run, _method, needs_time=True, applies=lambda model: not model.is_all_time)

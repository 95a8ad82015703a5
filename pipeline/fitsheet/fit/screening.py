"""Flags the rows that lie too far from the pattern of the others.

A high-breakdown line picks a core. Rows then rejoin it, round by round, while the core predicts them well enough
(Hadi and Simonoff, 1993). Those that never rejoin are outliers.
"""

from collections.abc import Callable
from typing import NamedTuple

import numpy as np

from fitsheet.batch.fitted import FEWEST_SPARE_ROWS, Screening
from fitsheet.config.model import CheckSettings
from fitsheet.fit.least_squares import ROUNDING, LeastSquares
from fitsheet.fit.outlier_scores import past_cutoff, score_rows, shape_allowance, size_cutoff, tail_allowance
from fitsheet.fit.robust_start import SAMPLE_ROWS, SAMPLE_ROWS_PER_TERM, even_sample, least_absolute_fit, trimmed_fit
from fitsheet.fit.spread import driver_values, fit_spread, relative
from fitsheet.stats.algebra import Flags, Floats, Ints, ascending, combine, dot, far_fences, index_of, pick
from fitsheet.stats.distributions import t_cutoff
from fitsheet.tables.lessons import Tails

# benchmarks/calibration.py measures the false flags and the finds that these give.
LARGEST_CLUSTER = 0.2  # Of a group's rows.
_CORE = 3.0  # Typical errors from the high-breakdown line.
# The start, the trimming and the fitted spread add false alarms of their own, so the cut-off spends only this share.
_CUTOFF_SHARE_OF_ALARMS = 0.6
_MOST_ROUNDS = 25
_MANY_ROWS, _FEW_JOINERS, _WELL_CLEAR = 300, 0.03, 1.15
_FEWEST_ROWS_FOR_SHAPE = 40
_MANY_TIES, _LEAST_ERROR_IN_STEPS = 0.25, 0.75
_MASSED_SIGMA, _MASSED_CORE, _MOSTLY_LEVELS = 1e-6, 0.8, 0.25
_ROUNDING_OF_SPREAD, _ROUNDING_OF_LEVEL = 1e-11, 1e-13

Remaining = Callable[[Flags], Flags]
"""Takes the rows that lie too far off, and gives those that nothing else explains."""


def resolution(y: Floats, count: Ints) -> Floats:
    """The step between values of a y with many ties, such as a count; else zero."""
    gaps = np.diff(ascending(y, np.arange(y.shape[1]) < count[:, None]), axis=1)
    steps = (gaps > 0) & np.isfinite(gaps)
    smallest = np.where(steps, gaps, np.inf).min(axis=1)
    is_whole = (y == np.rint(y)).all(axis=1)
    step = np.where(steps.sum(axis=1) >= 2, smallest, is_whole)
    return np.where((gaps == 0).sum(axis=1) >= _MANY_TIES * count, step, 0)


def _rounding(fit: LeastSquares, of_level: float = _ROUNDING_OF_LEVEL) -> Floats:
    """(G,): the largest error that arithmetic alone might leave."""
    return _ROUNDING_OF_SPREAD * np.sqrt(fit.solution.tss / fit.batch.n) + of_level * np.abs(fit.level)


def _far_in_x(fit: LeastSquares, sample: Ints, count: Ints) -> Flags:
    """Rows far out in some x. A line can pass through them at little cost, so they must earn their place."""
    batch = fit.batch
    far = np.zeros_like(batch.real)
    for x in np.moveaxis(fit.x, 1, 0):
        low, high = far_fences(np.take_along_axis(x, sample, 1), count)
        far |= ((x < low) | (x > high)) & (high > low)
    far &= batch.real
    spare = np.minimum(LARGEST_CLUSTER * batch.n, fit.solution.df - FEWEST_SPARE_ROWS)
    far[far.sum(axis=1) > spare] = False
    return far


class _Core(NamedTuple):
    kept: Flags
    """The rows near the high-breakdown line. Those that rejoin are added in place, so a second pass starts there."""
    far: Flags
    """The rows far out in x."""
    least: Floats
    """(G, 1) or (G, N): the least error worth the name."""


def _middle_of_lost_side(switch: Floats, residual: Floats, core: Flags, eligible: Flags) -> Flags:
    """Where the core has no row on one side of a switch, the row there with the median residual (of two, the less).

    Else the switch's effect would be unknown, and every outlier on that side could rejoin.
    """
    middle = np.zeros_like(core)
    for side in (switch == 0, switch == 1):
        own = side & eligible
        if (g := np.flatnonzero(own.any(axis=1) & ~(side & core).any(axis=1))).size:
            order = np.where(own[g], residual[g], np.inf).argsort(axis=1, kind="stable")
            count = own[g].sum(axis=1)
            lower, upper = pick(order, (count - 1) // 2), pick(order, count // 2)
            middle[g, np.where(np.abs(residual[g, lower]) <= np.abs(residual[g, upper]), lower, upper)] = True
    return middle


def _core(fit: LeastSquares, target: Floats) -> _Core:
    batch, model, basis = fit.batch, fit.model, fit.solution.basis
    smooth, has_constant = model.smooth_columns, fit.solution.has_constant
    if smooth < basis.shape[1]:
        target = target - combine(least_absolute_fit(basis, target, batch.real, batch.n, has_constant), basis)
    rows, count = even_sample(batch, model, SAMPLE_ROWS + SAMPLE_ROWS_PER_TERM * smooth)
    columns = np.take_along_axis(basis[:, :smooth], rows[:, None], 2)
    far = _far_in_x(fit, rows, count)
    sampled_target, sampled_far = np.take_along_axis(target, rows, 1), np.take_along_axis(far, rows, 1)
    line, sigma = trimmed_fit(columns, sampled_target, count, sampled_far, has_constant)
    # Ties put most rows exactly on one line, which would make every other row look infinitely far away.
    least = resolution(np.take_along_axis(batch.y, rows, 1), count)[:, None] * _LEAST_ERROR_IN_STEPS
    if model.response.is_logged and least.any():
        least = least / batch.y
    if model.weights:
        least = least * fit.solution.scale
    least = np.maximum(least, _rounding(fit)[:, None])
    sigma = sigma * np.sqrt(np.maximum(batch.n - smooth, 1) / np.maximum(fit.solution.df, 1))
    residual, reach = target - combine(line, basis[:, :smooth]), _CORE * np.maximum(sigma[:, None], least)
    core = batch.real & ~far & (np.abs(residual) <= reach)
    for switch in (variable for variable in (*model.x, *model.controls) if variable.is_switch):
        core |= _middle_of_lost_side(batch.values[switch.column], residual, core, batch.real & ~far)
    # Where a mass of rows, such as zero sales, fits exactly and many do not, the mass is not the pattern.
    massed = (sigma <= _MASSED_SIGMA * fit.sigma) & (core.sum(axis=1) < _MASSED_CORE * batch.n)
    # A row that is alone in its level is fitted exactly, so it would pass for a mass too.
    massed |= fit.solution.level_rank > _MOSTLY_LEVELS * batch.n
    return _Core(np.where((massed | ~fit.solution.judged)[:, None], batch.real, core), far, least)


def _robust_scores(
    fit: LeastSquares, target: Floats, core: _Core, drivers: list[Floats], false_alarms: float, tails: Tails | None
) -> tuple[Floats, Flags]:
    batch, solution = fit.batch, fit.solution
    kept, far, least = core
    score, strict = np.zeros_like(target), np.zeros_like(target)
    cutoff, beyond = np.zeros(len(batch)), np.zeros_like(kept)
    open_groups = np.arange(len(batch))
    for _ in range(_MOST_ROUNDS):
        g = index_of(open_groups, len(batch))
        weight, rank = kept[g].astype(np.float64), solution.rank[g]
        line = fit.on_rows(open_groups, target[g], weight)
        score[g], strict[g] = score_rows(line, [one[g] for one in drivers], weight, far[g], least[g], rank)
        cutoff[g] = size_cutoff(batch.n[g], weight.sum(axis=1), rank, false_alarms)
        beyond[g] = past_cutoff(score[g], strict[g], cutoff[g], far[g]) & batch.real[g]
        joining = batch.real[g] & ~beyond[g] & ~kept[g]
        kept[g] |= joining
        # Another round changes nothing if every row is back, or a few rejoined many and the rest are well clear.
        close = beyond[g] & (np.abs(score[g]) < _WELL_CLEAR * cutoff[g, None])
        few = (joining.sum(axis=1) <= _FEW_JOINERS * batch.n[g]) & (batch.n[g] >= _MANY_ROWS)
        settled = ~beyond[g].any(axis=1) | (few & ~close.any(axis=1))
        open_groups = open_groups[joining.any(axis=1) & ~settled]
        if not open_groups.size:
            break
    if (g := np.flatnonzero(beyond.any(axis=1))).size:
        n = batch.n[g]
        below, above = np.where(n >= _FEWEST_ROWS_FOR_SHAPE, shape_allowance(score[g], kept[g], n, false_alarms), 1)
        if tails:
            below, above = np.maximum((below, above), [tail_allowance(tail, n, false_alarms) for tail in tails])
        is_raised = (below != 1) | (above != 1)
        g = g[is_raised]
        allowance = np.where(score[g] < 0, below[is_raised, None], above[is_raised, None])
        beyond[g] &= past_cutoff(score[g] / allowance, strict[g] / allowance, cutoff[g], far[g])
    return np.where(beyond, strict, score), beyond


def _textbook_scores(fit: LeastSquares, settings: CheckSettings) -> tuple[Floats, Flags]:
    solution = fit.solution
    standardised = solution.residual / (fit.sigma[:, None] * np.sqrt(1 - solution.leverage))
    if settings.outlier_rule == "residual":
        return standardised, np.abs(standardised) > settings.residual_limit
    df = solution.df[:, None]
    studentised = standardised * np.sqrt((df - 1) / np.maximum(df - standardised**2, 1e-12))
    return studentised, np.abs(studentised) > t_cutoff(df - 1, settings.false_alarm_rate / fit.batch.n[:, None])


def screen(
    fit: LeastSquares,
    target: Floats,
    settings: CheckSettings,
    tails: Tails | None = None,
    remaining: Remaining = np.asarray,
) -> Screening:
    """Judge each row. `target` is the OLS residual, less any level shift that would otherwise flag a whole stretch."""
    residual = fit.solution.residual
    core = _core(fit, target) if settings.outlier_rule == "robust" and fit.solution.judged.any() else None
    screening = _screened(fit, target, core, residual, settings, tails, remaining)
    if fit.design.absorption and core and screening.outlier.any():
        # An outlier has pulled the mean of its absorbed level, so its fellows are judged again by their median.
        pull = np.zeros_like(residual)
        for cells in fit.design.absorption.categories:
            rows = fit.batch.real & (cells.sums(screening.outlier * fit.batch.mask) > 0)[cells.of_rows]
            pull += cells.medians((screening.residual - pull) / fit.solution.scale, rows) * fit.solution.scale
        screening = _screened(fit, target - pull, core, residual - pull, settings, tails, remaining)
    return screening


def _screened(
    fit: LeastSquares,
    target: Floats,
    core: _Core | None,
    residual: Floats,
    settings: CheckSettings,
    tails: Tails | None,
    remaining: Remaining,
) -> Screening:
    batch, solution, model = fit.batch, fit.solution, fit.model
    drivers = driver_values(model, batch.values, solution.fitted)
    judged = solution.judged
    if settings.outlier_rule != "robust":
        score, beyond = _textbook_scores(fit, settings)
        judged = ~solution.exact & (solution.df > 1)
    elif core:
        false_alarms = settings.false_alarm_rate * _CUTOFF_SHARE_OF_ALARMS
        score, beyond = _robust_scores(fit, target, core, drivers, false_alarms, tails)
    else:
        score, beyond = np.zeros_like(target), np.zeros_like(batch.real)
    outlier = remaining(beyond & batch.real & judged[:, None] & np.isfinite(score))
    kept = batch.mask - outlier
    if (flagged := np.flatnonzero(outlier.any(axis=1))).size:
        residual = residual.copy()
        line = fit.on_rows(flagged, residual[flagged], kept[flagged])
        # Where the other rows fit exactly, the checks must not find patterns in the rounding.
        is_exact = dot(line.residual**2, kept[flagged]) <= (batch.n * _rounding(fit, ROUNDING) ** 2)[flagged]
        residual[flagged] = line.residual * np.where(is_exact[:, None], outlier[flagged], batch.real[flagged])
    spread = fit_spread(drivers, residual, kept)
    slope = np.where(solution.judged, spread.slope, 0)
    return Screening(
        outlier=outlier,
        kept=kept,
        residual=residual,
        score=score,
        sigma=np.sqrt(dot(residual * residual, kept) / (kept.sum(axis=1) - solution.rank)),
        spread=spread,
        relative_spread=relative(spread.values, spread.centre, slope),
    )

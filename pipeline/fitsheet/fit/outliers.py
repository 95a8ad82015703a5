"""Flags the rows that lie too far from the pattern of the others.

A high-breakdown line picks a core. Rows then rejoin it, round by round, while the core predicts them well enough
(Hadi and Simonoff, 1993). Those that never rejoin are outliers.
"""

import numpy as np
from scipy import special

from fitsheet.batch.algebra import Flags, Floats, Ints, ascending, combine, dot, quantile, refit
from fitsheet.batch.distributions import t_cutoff
from fitsheet.batch.fitted import Screening, Spread
from fitsheet.config.model import Checks, Model
from fitsheet.fit.least_squares import LeastSquares
from fitsheet.fit.robust_start import even_sample, least_absolute_fit, trimmed_fit
from fitsheet.fit.spread import candidate_drivers, driver_values, fit_spread, relative

_CORE = 3.0
_MOST_ROUNDS = 25
_FAINT_FAN, _CLEAR_FAN, _MOST_DOUBT = 0.2, 0.001, 1.35
# A row at the narrow end of a fan is not worth a flag for an error that is small everywhere else.
_NARROWEST_FOR_FLAGS = 0.6
_FEWEST_ROWS_FOR_SHAPE = 40
_MOST_ALLOWANCE = 2.5
_NORMAL_SHOULDER = float(special.ndtri(0.95) / special.ndtri(0.75))


def _resolution(y: Floats, count: Ints) -> Floats:
    """The step between values of a y with many ties, such as a count; else zero."""
    gaps = np.diff(ascending(y, np.arange(y.shape[1]) < count[:, None]), axis=1)
    steps = (gaps > 0) & np.isfinite(gaps)
    smallest = np.where(steps, gaps, np.inf).min(axis=1)
    is_whole = (y == np.rint(y)).all(axis=1)
    step = np.where(steps.sum(axis=1) >= 2, smallest, is_whole)
    return np.where((gaps == 0).sum(axis=1) >= count / 4, step, 0)


def _core(fit: LeastSquares, target: Floats) -> tuple[Flags, Floats]:
    """The rows near the high-breakdown line, and the least typical error, (G, 1) or (G, N), that makes sense."""
    batch, model, basis = fit.batch, fit.design.model, fit.solution.basis
    smooth = sum(term.kind != "season" for term in fit.design.terms)
    if model.season:  # Exact fits through a few rows cannot estimate a term for each season.
        seasonal = least_absolute_fit(basis, target, batch.real, batch.n, model.intercept)
        target = target - combine(seasonal, basis)
    rows, count = even_sample(batch, smooth)
    columns = np.take_along_axis(basis[:, :smooth], rows[:, None], 2)
    line, sigma = trimmed_fit(columns, np.take_along_axis(target, rows, 1), count, model.intercept)
    # Ties put most rows exactly on one line, which would make every other row look infinitely far away.
    least = _resolution(np.take_along_axis(batch.y, rows, 1), count)[:, None] * 0.75
    if model.y in model.log and least.any():
        least = least / batch.y
    rounding = 1e-11 * (np.sqrt(fit.solution.tss / batch.n) + 1e-2 * np.abs(fit.level))
    least = np.maximum(least, rounding[:, None])
    sigma = sigma * np.sqrt(np.maximum(batch.n - smooth, 1) / np.maximum(fit.solution.df, 1))
    core = batch.real & (np.abs(target - combine(line, basis[:, :smooth])) <= _CORE * np.maximum(sigma[:, None], least))
    # Where a mass of rows, such as zero sales, fits exactly and many do not, the mass is not the pattern.
    massed = (sigma <= 1e-6 * fit.sigma) & (core.sum(axis=1) < 0.8 * batch.n)
    return np.where((massed | ~fit.solution.judged)[:, None], batch.real, core), least


def _cutoff(n: Ints, kept: Floats, rank: Ints, false_alarms: float) -> Floats:
    """Bonferroni's limit for the group's size, raised where trimming may have left a core that is tight by chance."""
    df = np.maximum(kept - rank, 1)
    edge = special.ndtri(0.5 + np.minimum(kept + 1, n) / (2 * n + 1e-9))
    trimmed_variance = 1 - 2 * edge * np.exp(-(edge**2) / 2) / np.sqrt(2 * np.pi) * n / np.minimum(kept + 1, n)
    by_chance = np.minimum(1, (4 * rank + 8) / df)
    return np.asarray(t_cutoff(df, false_alarms / n) / trimmed_variance ** (by_chance / 2))


def _widths(spread: Spread, g: Ints, kept: Floats) -> tuple[Floats, Floats]:
    """For the groups `g`: the typical error at each row as fitted, and as a flag must allow for it."""
    values, centre, kept = spread.values[g], spread.centre[g], kept[g] > 0
    low = np.where(kept, values, np.inf).min(axis=1, keepdims=True)
    high = np.where(kept, values, -np.inf).max(axis=1, keepdims=True)
    margin = (high - low) / 2
    near = np.clip(values, low - margin, high + margin)
    # A spread carried far beyond the kept rows would excuse anything out there; a doubtful one is not carried at all.
    doubtful = (spread.p_value[g] > _CLEAR_FAN)[:, None] & (np.abs(values - np.clip(values, low, high)) > margin / 2)
    near = np.where(doubtful, centre[:, None], near)
    fitted = relative(near, centre, spread.slope[g])
    # A fan too faint to fit in full may still be there, so rows at its wide end get the benefit of the doubt.
    hinted = np.minimum(relative(near, centre, spread.full_slope[g]), _MOST_DOUBT * fitted)
    return fitted, np.maximum(np.maximum(fitted, hinted), _NARROWEST_FOR_FLAGS)


def _judge(
    columns: Floats, target: Floats, drivers: Floats, kept: Floats, least: Floats, rank: Ints, model: Model
) -> Floats:
    """Each row's t score against the fit to the kept rows, as if it had been left out."""
    line = refit(columns, target, kept, model.intercept)
    spread = fit_spread(drivers, candidate_drivers(model), line.residual, kept)
    squares = line.residual * line.residual
    factor = np.maximum(1 + line.leverage * (1 - 2 * kept), 1e-9)
    allowed = factor
    if (g := np.flatnonzero(spread.p_value < _FAINT_FAN)).size:
        fitted, widened = _widths(spread, g, kept)
        squares[g] /= fitted * fitted
        allowed = factor.copy()
        allowed[g] += (widened * widened - 1) * np.minimum(factor[g], 1)
    rss, df = dot(squares, kept)[:, None], (kept.sum(axis=1) - rank)[:, None]
    variance = np.maximum((rss - kept * squares / factor) / np.maximum(df - kept, 1), 0)
    return np.asarray(line.residual / np.sqrt(np.maximum(variance * allowed, least * least * factor)))


def _shape_allowance(score: Floats, kept: Flags, n: Ints, false_alarms: float) -> tuple[Floats, Floats]:
    """How far to raise the cut-off below and above the line, where the kept rows are skewed or heavy-tailed.

    The shape is read from quantiles, which the outliers in question cannot move, less what chance would give.
    """
    ordered, count = ascending(score, kept), kept.sum(axis=1)
    low, lower, middle, upper, high = (quantile(ordered, count, share) for share in (0.05, 0.25, 0.5, 0.75, 0.95))
    z, chance = -special.ndtri(false_alarms / n / 2), 1 / np.sqrt(count)
    # For t with v degrees of freedom the log shoulder is close to 0.62 / v.
    shoulder = np.nan_to_num(np.log((high - low) / (upper - lower) / _NORMAL_SHOULDER) - 2.4 * chance, posinf=0)
    df = np.rint(0.62 / np.clip(shoulder, 1e-4, 0.2))
    tails = np.where(shoulder > 0.02, t_cutoff(df, false_alarms / n) / z * np.sqrt(1 - 2 / df), 1)
    # Cornish-Fisher: skewness g moves quantile z by g (z^2 - 1) / 6, which makes this lean 0.274 g.
    lean = np.nan_to_num((high + low - 2 * middle) / (high - low))
    skewness = np.maximum(np.abs(lean) - 1.6 * chance, 0) / 0.274
    long_side = np.clip(np.maximum(tails, 1 + skewness * (z * z - 1) / (6 * z)), 1, _MOST_ALLOWANCE)
    short_side = np.where(skewness > 0.3, 1, np.clip(tails, 1, _MOST_ALLOWANCE))
    return np.where(lean < 0, long_side, short_side), np.where(lean < 0, short_side, long_side)


def _robust_scores(fit: LeastSquares, target: Floats, drivers: Floats, false_alarms: float) -> tuple[Floats, Flags]:
    batch, solution = fit.batch, fit.solution
    kept, least = _core(fit, target)
    score, cutoff = np.zeros_like(target), np.zeros(len(batch))
    open_groups: slice | Ints = slice(None)
    for _ in range(_MOST_ROUNDS):
        g = open_groups
        weight, rank = kept[g].astype(np.float64), solution.rank[g]
        score[g] = _judge(solution.basis[g], target[g], drivers[g], weight, least[g], rank, fit.design.model)
        cutoff[g] = _cutoff(batch.n[g], weight.sum(axis=1), rank, false_alarms)
        joining = (np.abs(score[g]) <= cutoff[g, None]) & batch.real[g] & ~kept[g]
        kept[g] |= joining
        # With every row back and none near the limit, another round could flag nothing.
        settled = (kept[g].sum(axis=1) == batch.n[g]) & (np.abs(score[g] * batch.weight[g]).max(axis=1) <= cutoff[g])
        open_groups = np.arange(len(batch))[g][joining.any(axis=1) & ~settled]
        if not open_groups.size:
            break
    beyond = np.abs(score) * batch.weight > cutoff[:, None]
    if (g := np.flatnonzero((batch.n >= _FEWEST_ROWS_FOR_SHAPE) & beyond.any(axis=1))).size:
        below, above = _shape_allowance(score[g], kept[g], batch.n[g], false_alarms)
        beyond[g] &= (score[g] < -(below * cutoff[g])[:, None]) | (score[g] > (above * cutoff[g])[:, None])
    return score, beyond


def _textbook_scores(fit: LeastSquares, settings: Checks) -> tuple[Floats, Flags]:
    solution = fit.solution
    standardised = solution.residual / (fit.sigma[:, None] * np.sqrt(1 - solution.leverage))
    if settings.outlier_rule == "residual":
        return standardised, np.abs(standardised) > settings.residual_limit
    df = solution.df[:, None]
    studentised = standardised * np.sqrt((df - 1) / np.maximum(df - standardised**2, 1e-12))
    return studentised, np.abs(studentised) > t_cutoff(df - 1, settings.false_alarm_rate / fit.batch.n[:, None])


def screen(fit: LeastSquares, target: Floats) -> Screening:
    """Judge each row. `target` is the OLS residual, less any level shift that would otherwise flag a whole stretch."""
    batch, solution, config = fit.batch, fit.solution, fit.batch.study.config
    drivers = driver_values(config.model, batch.x, solution.response - solution.residual, batch.time)
    judged = solution.judged
    if config.checks.outlier_rule != "robust":
        score, beyond = _textbook_scores(fit, config.checks)
        judged = ~solution.exact & (solution.df > 1)
    elif judged.any():
        # The start, the trimming and the fitted spread add false alarms of their own.
        score, beyond = _robust_scores(fit, target, drivers, config.checks.false_alarm_rate * 0.6)
    else:
        score, beyond = np.zeros_like(target), np.zeros_like(batch.real)
    outlier = beyond & batch.real & judged[:, None] & np.isfinite(score)
    kept, residual = batch.weight - outlier, solution.residual
    if (flagged := np.flatnonzero(outlier.any(axis=1))).size:
        residual = residual.copy()
        line = refit(solution.basis[flagged], residual[flagged], kept[flagged], config.model.intercept)
        residual[flagged] = line.residual * batch.weight[flagged]
    spread = fit_spread(drivers, candidate_drivers(config.model), residual, kept)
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

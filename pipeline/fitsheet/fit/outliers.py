"""Flags the rows that lie too far from the pattern of the others.

A high-breakdown line picks a core. Rows then rejoin it, round by round, while the core predicts them well enough
(Hadi and Simonoff, 1993). Those that never rejoin are outliers.
"""

import numpy as np
from scipy import special

from fitsheet.batch.algebra import Flags, Floats, Ints, ascending, combine, dot, quantile, refit
from fitsheet.batch.distributions import t_cutoff
from fitsheet.batch.fitted import Screening
from fitsheet.config.model import Checks
from fitsheet.fit.least_squares import LeastSquares
from fitsheet.fit.robust_start import even_sample, least_absolute_fit, trimmed_fit
from fitsheet.fit.spread import candidate_drivers, driver_values, fit_spread, relative

_CORE = 3.0
_MOST_ROUNDS = 25
# A row at the narrow end of a fan is not worth a flag for an error that is small everywhere else.
_NARROWEST_FOR_FLAGS = 0.6
_FEWEST_ROWS_FOR_TAILS = 150
_MOST_TAIL_ALLOWANCE = 2.5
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
    least = _resolution(np.take_along_axis(batch.y, rows, 1), count)[:, None] / 2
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


def _judge(
    columns: Floats, target: Floats, drivers: Floats, kept: Floats, least: Floats, rank: Ints, fit: LeastSquares
) -> tuple[Floats, Floats]:
    """Each row's residual from the fit to the kept rows, and its t score as if it had been left out."""
    model = fit.design.model
    line = refit(columns, target, kept, model.intercept)
    spread = fit_spread(drivers, candidate_drivers(model), line.residual, kept)
    scaled, width = line.residual, None
    if (uneven := np.flatnonzero(spread.slope)).size:
        width = relative(spread.values[uneven], spread.centre[uneven], spread.slope[uneven])
        # A spread carried far beyond the kept rows would excuse anything out there.
        widest = (width * kept[uneven]).max(axis=1, keepdims=True)
        np.minimum(width, 1.5 * widest, out=width)
        scaled = scaled.copy()
        scaled[uneven] /= width
    squares = scaled * scaled
    rss, df = dot(squares, kept)[:, None], (kept.sum(axis=1) - rank)[:, None]
    factor = np.maximum(1 + line.leverage * (1 - 2 * kept), 1e-9)
    variance = (rss - kept * squares / factor) / np.maximum(df - kept, 1)
    if width is not None:
        variance[uneven] *= np.maximum(width, _NARROWEST_FOR_FLAGS) ** 2
    np.maximum(variance, least * least, out=variance)
    return line.residual, line.residual / np.sqrt(variance * factor)


def _tail_allowance(size: Floats, kept: Flags, n: Ints, false_alarms: float) -> Floats:
    """How far to raise the cut-off where the kept rows themselves have the shoulders of a heavy-tailed t."""
    ordered, count = ascending(size, kept), kept.sum(axis=1)
    shoulder = np.log(quantile(ordered, count, 0.9) / quantile(ordered, count, 0.5) / _NORMAL_SHOULDER)
    beyond_chance = np.nan_to_num(shoulder - 1.5 * 1.1 / np.sqrt(count), posinf=0)
    # For t with v degrees of freedom the log shoulder is close to 0.62 / v.
    df = np.rint(0.62 / np.clip(beyond_chance, 1e-4, 0.2))
    allowance = t_cutoff(df, false_alarms / n) / -special.ndtri(false_alarms / n / 2) * np.sqrt(1 - 2 / df)
    return np.where(beyond_chance > 0.02, np.clip(allowance, 1, _MOST_TAIL_ALLOWANCE), 1)


def _robust_scores(fit: LeastSquares, target: Floats, drivers: Floats, false_alarms: float) -> tuple[Floats, ...]:
    batch, solution = fit.batch, fit.solution
    kept, least = _core(fit, target)
    score, cutoff = np.zeros_like(target), np.zeros(len(batch))
    open_groups: slice | Ints = slice(None)
    for _ in range(_MOST_ROUNDS):
        g = open_groups
        weight, rank = kept[g].astype(np.float64), solution.rank[g]
        _, score[g] = _judge(solution.basis[g], target[g], drivers[g], weight, least[g], rank, fit)
        cutoff[g] = _cutoff(batch.n[g], weight.sum(axis=1), rank, false_alarms)
        joining = (np.abs(score[g]) <= cutoff[g, None]) & batch.real[g] & ~kept[g]
        kept[g] |= joining
        # With every row back and none near the limit, another round could flag nothing.
        settled = (kept[g].sum(axis=1) == batch.n[g]) & (np.abs(score[g] * batch.weight[g]).max(axis=1) <= cutoff[g])
        open_groups = np.arange(len(batch))[g][joining.any(axis=1) & ~settled]
        if not open_groups.size:
            break
    allowance, size = np.ones(len(batch)), np.abs(score) * batch.weight
    if (large := np.flatnonzero((batch.n >= _FEWEST_ROWS_FOR_TAILS) & (size.max(axis=1) > cutoff))).size:
        allowance[large] = _tail_allowance(size[large], kept[large], batch.n[large], false_alarms)
    return score, cutoff * allowance, allowance


def _textbook_scores(fit: LeastSquares, settings: Checks) -> tuple[Floats, ...]:
    solution, ones = fit.solution, np.ones(len(fit.batch))
    standardised = solution.residual / (fit.sigma[:, None] * np.sqrt(1 - solution.leverage))
    if settings.outlier_rule == "residual":
        return standardised, settings.residual_limit * ones, ones
    df = solution.df[:, None]
    studentised = standardised * np.sqrt((df - 1) / np.maximum(df - standardised**2, 1e-12))
    return studentised, t_cutoff(solution.df - 1, settings.false_alarm_rate / fit.batch.n), ones


def screen(fit: LeastSquares, target: Floats) -> Screening:
    """Judge each row. `target` is the OLS residual, less any level shift that would otherwise flag a whole stretch."""
    batch, solution, config = fit.batch, fit.solution, fit.batch.study.config
    drivers = driver_values(config.model, batch.x, solution.response - solution.residual, batch.time)
    judged = solution.judged
    if config.checks.outlier_rule != "robust":
        score, cutoff, allowance = _textbook_scores(fit, config.checks)
        judged = ~solution.exact & (solution.df > 1)
    elif judged.any():
        # The start, the trimming and the fitted spread add false alarms of their own, about as many again.
        score, cutoff, allowance = _robust_scores(fit, target, drivers, config.checks.false_alarm_rate / 2)
    else:
        score, cutoff, allowance = np.zeros_like(target), np.full(len(batch), np.inf), np.ones(len(batch))
    outlier = (np.abs(score) > cutoff[:, None]) & batch.real & judged[:, None] & np.isfinite(score)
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
        cutoff=cutoff,
        heavy_tails=allowance > 1,
        spread=spread,
        relative_spread=relative(spread.values, spread.centre, slope),
    )

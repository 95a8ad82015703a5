"""A line that up to half the rows cannot pull: least trimmed squares (Rousseeuw and Van Driessen, 2006).

It works on an evenly spaced sample of each group, taken in an order that depends on the values alone, and its
starts are not random. So it is deterministic, independent of row order, and costs the same for any size of group.
"""

from functools import lru_cache

import numpy as np
from scipy import special

from fitsheet.batch.padding import Batch
from fitsheet.model import Model
from fitsheet.stats.algebra import (
    RIDGE,
    Flags,
    Floats,
    Ints,
    ascending,
    combine,
    pick,
    project,
    quantile,
    refit,
    ridged,
    solve_normal,
    weighted_gram,
)

# benchmarks/calibration.py shows that these find masked outliers.
SAMPLE_ROWS, SAMPLE_ROWS_PER_TERM = 56, 4
_STARTS_PER_SQUARED_TERM, _MOST_STARTS = 6, 150
# Among so many terms few random sets of rows are clean, and an exact fit through one is too noisy to stand out.
_MANY_TERMS = 12
_ROWS_PER_TERM_FOR_HALVES = 3  # With fewer, a half may not determine the terms.
_COMPONENTS, _SHARE_TRIED_AGAIN = 2, 0.8
_LEAST_ROOM = 0.01  # One minus a row's leverage.
_TIE_BREAK = 1e-6  # Of the first predictor's range.
_REWEIGHTINGS = 5
_CELLS_AT_ONCE = 200_000
_COPIES_HELD = 5  # Of a group, as its ten halves.


def even_sample(batch: Batch, model: Model, most: int) -> tuple[Ints, Ints]:
    """Row places (G, m), spread evenly over the first predictor, and how many of them each group has."""
    first, *others = model.x
    low, high = batch.range_of(first)
    key, span = batch.values[first.column] - low[:, None], np.where(high > low, high - low, 1)
    for place, variable in enumerate(filter(None, [*others, model.response, model.time])):
        low, high = batch.range_of(variable)
        # Irrational weights keep different rows from sharing a key.
        scale = np.where(high > low, _TIE_BREAK * np.exp(-place / 7) / (high - low), 0)
        key += (batch.values[variable.column] - low[:, None]) * (scale * span)[:, None]
    key[~batch.real] = np.finfo(np.float64).max  # NumPy's quick argsort steps aside for NaN, and pads with infinity.
    count = np.minimum(batch.n, most)
    ranks = (np.minimum(np.arange(count.max()), count[:, None] - 1) + 0.5) * (batch.n / count)[:, None]
    return np.take_along_axis(key.argsort(axis=1), ranks.astype(np.int64), 1), count


@lru_cache(maxsize=256)
def _starts(rows: int, terms: int) -> Ints:
    """(starts, terms) rows to put an exact fit through. NumPy keeps this generator's stream fixed for ever."""
    starts = min(_STARTS_PER_SQUARED_TERM * terms**2, _MOST_STARTS)
    draws = np.random.RandomState(rows).random_sample((starts, max(rows, terms)))
    return np.minimum(draws.argsort(axis=1)[:, :terms], rows - 1)


def _exact_fits(columns: Floats, target: Floats, chosen: Ints) -> Floats:
    """Coefficients (G, starts, p) of the fits through the `chosen` (G, starts, p) rows."""
    groups, p, width = columns.shape
    places = chosen + width * np.arange(groups)[:, None, None]
    heights = target.take(places)
    # The nudge keeps a start through tied rows solvable; it then fits badly and loses.
    nudge = RIDGE * np.diag(np.pi ** -np.linspace(0, 1, p))
    if p == 2:  # Cramer's rule is quicker than LAPACK on so small a system.
        at_first, at_second = np.moveaxis(places, -1, 0)
        a, b = columns[:, 0].take(at_first) + nudge[0, 0], columns[:, 1].take(at_first)
        c, d = columns[:, 0].take(at_second), columns[:, 1].take(at_second) + nudge[1, 1]
        lines = [d * heights[..., 0] - b * heights[..., 1], a * heights[..., 1] - c * heights[..., 0]]
        with np.errstate(divide="ignore", invalid="ignore"):  # A line that is not finite loses too.
            return np.asarray(np.stack(lines, axis=-1) / (a * d - b * c)[..., None])
    through = columns.mT.reshape(-1, p).take(places, axis=0) + nudge
    try:
        return np.linalg.solve(through, heights[..., None])[..., 0]
    except np.linalg.LinAlgError:
        through[np.linalg.slogdet(through).sign == 0] = np.eye(p)
        return np.linalg.solve(through, heights[..., None])[..., 0]


def _suspicions(columns: Floats, target: Floats, used: Flags) -> Floats:
    """(G, ways, m): several ways to rank the `used` rows, in each of which a cluster of outliers may come last.

    They are the errors, the leading principal sensitivity components, which mark the rows that pull the fit hardest
    together (Peña and Yohai, 1999), and how far out a row lies in any column.
    """
    products, lengths = ridged(weighted_gram([columns], used.astype(np.float64)))
    to_basis = np.linalg.inv(np.linalg.cholesky(products)) / lengths[:, None]
    basis = to_basis @ columns * used[:, None]
    residual = (target - combine(project(basis, target), basis)) * used
    leverage = np.einsum("gpn,gpn->gn", basis, basis)
    left_out = residual / np.maximum(1 - leverage, _LEAST_ROOM)

    sensitivity = np.nan_to_num(weighted_gram([basis], left_out), posinf=0, neginf=0)
    directions = np.linalg.eigh(sensitivity).eigenvectors[:, :, -_COMPONENTS:]
    signed = np.concatenate([left_out[:, None], directions.mT @ basis], axis=1)
    remoteness = np.abs(basis).max(axis=1, keepdims=True)
    return np.concatenate([signed, -signed, np.abs(signed), remoteness], axis=1)


def _fits_to_halves(columns: Floats, target: Floats, used: Flags) -> Floats:
    """Coefficients (G, starts, p) of fits to the least suspect halves of the `used` rows. The first is left at zero."""
    sizes = used.sum(axis=1) // 2 + 1
    suspicions = np.where(used[:, None], _suspicions(columns, target, used), np.inf)
    chosen = suspicions.argsort(axis=2, kind="stable")[:, :, : sizes.max()]

    rows = np.concatenate([columns, target[:, None]], axis=1).mT
    halves = rows[np.arange(len(rows))[:, None, None], chosen]
    is_in_half = np.arange(sizes.max()) < sizes[:, None]
    halves *= is_in_half[:, None, :, None]
    products = halves.mT @ halves
    lines = solve_normal(products[..., :-1, :-1], products[..., :-1, -1])
    return np.concatenate([np.zeros_like(lines[:, :1]), lines], axis=1)


def _tightest(lines: Floats, columns: Floats, target: Floats, real: Flags, half: Ints) -> Floats:
    """The residuals (G, m) of the line whose closest half of the rows is tightest."""
    groups = np.arange(len(lines))
    errors = lines @ columns
    errors -= np.where(real, target, np.inf)[:, None]
    np.abs(errors, out=errors)
    errors.sort(axis=2)
    best = np.fmin(errors[groups, :, half - 1], np.inf).argmin(axis=1)  # NaN becomes infinity.
    return target - combine(lines[groups, best], columns)


def _start_from_exact_fits(columns: Floats, target: Floats, count: Ints, half: Ints) -> Floats:
    _, p, width = columns.shape
    sizes, place = np.unique(count, return_inverse=True)
    lines = _exact_fits(columns, target, np.stack([_starts(size, p) for size in sizes.tolist()])[place])
    lines[:, 0] = 0  # Least squares itself is a start too.
    return _tightest(lines, columns, target, np.arange(width) < count[:, None], half)


def _start_from_halves(columns: Floats, target: Floats, count: Ints, half: Ints, far: Flags) -> Floats:
    real = np.arange(columns.shape[2]) < count[:, None]
    residual = _tightest(_fits_to_halves(columns, target, real & ~far), columns, target, real, half)
    size = np.abs(residual)
    closer = real & ~far & (size <= quantile(ascending(size, real), count, _SHARE_TRIED_AGAIN)[:, None])
    return _tightest(_fits_to_halves(columns, residual, closer), columns, residual, real, half)


def _start(columns: Floats, target: Floats, count: Ints, half: Ints, far: Flags) -> Floats:
    """The residuals (G, m) of each group's best first line."""
    groups, p, width = columns.shape
    takes_halves = (p >= _MANY_TERMS) & (count >= _ROWS_PER_TERM_FOR_HALVES * p)
    residual = np.empty((groups, width))
    for g in _in_parts(takes_halves, width * p * _COPIES_HELD):
        residual[g] = _start_from_halves(columns[g], target[g], count[g], half[g], far[g])
    for g in _in_parts(~takes_halves, width * len(_starts(width, p))):
        residual[g] = _start_from_exact_fits(columns[g], target[g], count[g], half[g])
    return residual


def _in_parts(is_chosen: Flags, cells_each: int) -> list[Ints]:
    """The chosen groups, as many at a time as the processor's cache holds."""
    chosen, step = np.flatnonzero(is_chosen), max(1, _CELLS_AT_ONCE // cells_each)
    return [chosen[first : first + step] for first in range(0, len(chosen), step)]


def trimmed_fit(columns: Floats, target: Floats, count: Ints, far: Flags, intercept: bool) -> tuple[Floats, Floats]:
    """Coefficients (G, p) for the sampled columns, and the standard deviation that its closest rows imply.

    The rows that are `far` out in some x are kept out of a wide model's starts.
    """
    _, p, width = columns.shape
    half = np.minimum((count + p + 1) // 2, count)
    real = np.arange(width) < count[:, None]
    residual = _start(columns, target, count, half, far)
    for _ in range(2):
        size = np.abs(residual)
        closest = real & (size <= pick(ascending(size, real), half - 1)[:, None])
        fit = refit(columns, target, closest.astype(np.float64), intercept)
        residual = fit.residual
    edge = pick(ascending(np.abs(residual), real), half - 1) / special.ndtri(0.5 + half / (2 * count + 2))
    # The small-sample factor of Rousseeuw and Leroy (1987), p. 202.
    return fit.coefficients, edge * (1 + 5 / np.maximum(count - p, 1))


def least_absolute_fit(columns: Floats, target: Floats, real: Flags, n: Ints, intercept: bool) -> Floats:
    """Coefficients near those of least absolute deviations, which one wild y cannot pull far."""
    residual = target
    for _ in range(_REWEIGHTINGS):
        size = np.abs(residual)
        bend = quantile(ascending(size, real), n, 0.5)[:, None]
        fit = refit(columns, target, np.where(size > bend, bend / size, 1) * real, intercept)
        residual = fit.residual
    return fit.coefficients

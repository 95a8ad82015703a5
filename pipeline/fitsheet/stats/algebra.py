"""Least squares and order statistics along the last axis of padded arrays."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import reduce
from typing import TypeVar

import numpy as np
from numpy.typing import NDArray

Floats = NDArray[np.float64]
Ints = NDArray[np.int64]
Flags = NDArray[np.bool_]
Scalar = TypeVar("Scalar", bound=np.generic)

# Keeps a singular cross-product invertible. Directions that it props up get huge variances, which callers read as
# "unknown". The reported OLS fit never passes through it.
RIDGE = 1e-12
_COFACTOR_SIGNS = np.array([[1.0, -1.0], [-1.0, 1.0]])
_MOST_INFLATION = 8  # Of a variance. Up to it, `downdate` loses at most one digit.
_CELLS_UNCUT = 1_500_000  # Only a group too large for a batch has more.
_CELLS_IN_A_BLOCK, _FEWEST_ROWS_IN_A_BLOCK = 100_000, 1000
GOLDEN_RATIO = (5**0.5 - 1) / 2  # Its multiples spread evenly, and fall in step with no cycle in a file.


def pick(values: NDArray[Scalar], index: Ints) -> NDArray[Scalar]:
    """values[g, index[g]] for each group."""
    return values[np.arange(len(values)), index]


def places(flags: Flags) -> tuple[Ints, Ints]:
    """The group and row of each true value; several times quicker than `np.nonzero` in two dimensions."""
    return np.divmod(np.flatnonzero(flags), flags.shape[1])


def index_of(groups: Ints, count: int) -> Ints | slice:
    """An index for these ascending ones of `count` groups. It copies nothing if they are all."""
    return slice(None) if len(groups) == count else groups


def find_in_rows(ordered: Floats, wanted: Floats) -> tuple[Ints, Flags]:
    """The first place of each (G, M) wanted whole number in its ascending row, and whether it is there at all."""
    # Lifting each row above the one before lets one search serve them all.
    groups = np.arange(len(ordered))[:, None]
    lift = groups * (ordered.max() - ordered.min() + 1)
    found = np.searchsorted((ordered + lift).ravel(), wanted + lift) - groups * ordered.shape[1]
    found = np.clip(found, 0, ordered.shape[1] - 1)
    return found, ordered[groups, found] == wanted


def any_along(flags: Flags) -> Flags:
    """Whether each group has a true value."""
    return np.asarray(flags.any(axis=1))


def row_blocks(columns: Floats) -> list[slice]:
    """Cuts the rows of (G, p, N) so that a step's temporaries stay small. Fresh memory costs more than arithmetic."""
    groups, p, rows = columns.shape
    if columns.size <= _CELLS_UNCUT:
        return [slice(None)]
    step = max(_CELLS_IN_A_BLOCK // (groups * p), _FEWEST_ROWS_IN_A_BLOCK)
    return [slice(start, start + step) for start in range(0, rows, step)]


def weighted_gram(blocks: Sequence[Floats], weight: Floats) -> Floats:
    """The cross-products of all these (G, _, N) columns, each times the (G, N) `weight`."""
    products = []
    for rows in row_blocks(blocks[0]):
        columns = np.concatenate([block[:, :, rows] for block in blocks], axis=1)
        columns *= weight[:, None, rows]
        products.append(gram(columns, columns))
    return reduce(np.add, products)


def gram(left: Floats, right: Floats) -> Floats:
    """(G, a, N) and (G, b, N) to the cross-products (G, a, b)."""
    if left.shape[1] * right.shape[1] <= 16:  # Dot products beat a matrix product this thin.
        return np.asarray(np.vecdot(left[:, :, None], right[:, None]))
    return left @ right.mT


def combine(weights: Floats, columns: Floats) -> Floats:
    """(G, p) and (G, p, N) to the weighted sum of the columns (G, N)."""
    return np.asarray((weights[:, None] @ columns)[:, 0])


def project(columns: Floats, values: Floats) -> Floats:
    """(G, p, N) and (G, N) to the dot products (G, p)."""
    return np.asarray(np.vecdot(columns, values[:, None]))


def dot(left: Floats, right: Floats) -> Floats:
    return np.asarray(np.vecdot(left, right))


def quadratic(matrix: Floats, vectors: Floats) -> Floats:
    """v' A v for (G, p, p) and (G, p, M): (G, M)."""
    forms = np.empty((len(vectors), vectors.shape[2]))
    for rows in row_blocks(vectors):
        np.einsum("gpm,gpm->gm", matrix @ vectors[:, :, rows], vectors[:, :, rows], out=forms[:, rows])
    return forms


def centred_products(columns: Floats, kept: Floats, values: Floats) -> tuple[Floats, Floats, Floats]:
    """Over the `kept` rows, (G, p) each: the columns' means, and their centred products with `values` and selves."""
    means = project(columns, kept) / kept.sum(axis=1)[:, None]
    with_values, squares = np.zeros_like(means), np.zeros_like(means)
    for rows in row_blocks(columns):
        offsets = columns[:, :, rows] - means[:, :, None]
        offsets *= kept[:, None, rows]
        with_values += project(offsets, values[:, rows])
        squares += dot(offsets, offsets)
    return means, with_values, squares


def diagonal(matrices: Floats) -> Floats:
    return np.diagonal(matrices, axis1=-2, axis2=-1)


def ridged(products: Floats) -> tuple[Floats, Floats]:
    """Cross-products scaled to a unit diagonal and made positive definite, and the scale of each column."""
    size = np.sqrt(np.abs(diagonal(products)))
    size = np.where(size > 0, size, 1.0)
    scaled = products / (size[..., :, None] * size[..., None, :])
    scaled[~np.isfinite(scaled)] = 0
    scaled += RIDGE * np.eye(products.shape[-1])
    return scaled, size


def inverse(products: Floats) -> Floats:
    scaled, size = ridged(products)
    if products.shape[-1] == 2:  # A straight line, for which a call to LAPACK costs far more than the arithmetic.
        determinant = scaled[..., 0, 0] * scaled[..., 1, 1] - scaled[..., 0, 1] * scaled[..., 1, 0]
        inverted = scaled[..., ::-1, ::-1].mT * _COFACTOR_SIGNS / determinant[..., None, None]
    else:
        inverted = np.linalg.inv(scaled)
    return np.asarray(inverted / (size[..., :, None] * size[..., None, :]))


def solve_normal(products: Floats, right: Floats) -> Floats:
    """Solve normal equations (..., p, p) for (..., p). Unlike `inverse`, it stays exact beside a redundant term."""
    scaled, size = ridged(products)
    return np.asarray(np.linalg.solve(scaled, (right / size)[..., None])[..., 0] / size)


def remainder(basis: Floats, column: Floats) -> tuple[Floats, Floats]:
    """The part of `column` outside the orthonormal `basis`, and its coordinates inside.

    Projecting twice keeps full accuracy however collinear the columns are (Giraud, Langou and Rozloznik, 2005).
    """
    inside = project(basis, column)
    column = column - combine(inside, basis)
    again = project(basis, column)
    column -= combine(again, basis)
    return column, inside + again


def ascending(values: Floats, used: Flags) -> Floats:
    """Each group's used values in order, then infinity."""
    ordered = np.where(used, values, np.inf)
    ordered.sort(axis=-1)
    return ordered


def quantile(ordered: Floats, count: Ints, share: Floats | float) -> Floats:
    """A quantile of the first `count` values of each ascending row, interpolated as R does."""
    place = np.maximum(count - 1, 0) * share
    below, above = pick(ordered, np.floor(place).astype(np.int64)), pick(ordered, np.ceil(place).astype(np.int64))
    return below + (above - below) * (place % 1)


def far_fences(values: Floats, count: Ints) -> tuple[Floats, Floats]:
    """Tukey's "far out" limits, three interquartile ranges beyond the quartiles, of each row's first values. (G, 1)."""
    ordered = ascending(values, np.arange(values.shape[1]) < count[:, None])
    low, high = quantile(ordered, count, 0.25)[:, None], quantile(ordered, count, 0.75)[:, None]
    return low - 3 * (high - low), high + 3 * (high - low)


@dataclass(frozen=True)
class SubsetFit:
    """Least squares on some of the rows."""

    coefficients: Floats
    """(G, p), for the columns as given."""
    residual: Floats
    """(G, N), also for the rows left out. Padding is not zeroed."""
    columns: Floats
    """`refit` centres them on the rows used."""
    inverse: Floats
    """(G, p, p), the inverse cross-product; right for every term but the intercept."""

    def leverage(self) -> Floats:
        """(G, N), against the rows used."""
        return quadratic(self.inverse, self.columns)


def refit(columns: Floats, target: Floats, weight: Floats, intercept: bool) -> SubsetFit:
    """Fit `target` with these row weights. With `intercept`, column 0 is constant."""
    means = np.zeros(columns.shape[:2])
    if intercept:
        # A wild x, once left out, leaves the other rows almost constant; centring on them keeps their digits.
        means[:, 1:] = project(columns[:, 1:], weight) / weight.sum(axis=1)[:, None]
        columns = columns - means[:, :, None]
    weighted = columns * weight[:, None]
    inverted = inverse(gram(weighted, columns))
    coefficients = project(inverted, project(weighted, target))
    residual = target - combine(coefficients, columns)
    if intercept:
        coefficients[:, 0] -= dot(coefficients, means) / columns[:, 0, 0]
    return SubsetFit(coefficients, residual, columns, inverted)


def downdate(basis: Floats, is_used: Flags, target: Floats, left_out: Flags) -> SubsetFit | None:
    """`refit` to all but a few rows, for an orthonormal basis. Only those rows' cross-products are needed.

    `is_used` is false for its zero columns. None if the rows hold so much of some column that digits would be lost.
    """
    group, row = places(left_out)
    count = np.bincount(group, minlength=len(basis))
    rows = np.zeros((*basis.shape[:2], count.max()))
    rows[group, :, np.arange(len(group)) - (np.cumsum(count) - count)[group]] = basis[group, :, row]
    inverted = inverse(np.eye(basis.shape[1]) * is_used[:, None] - gram(rows, rows))
    variances = diagonal(inverted)[is_used]
    if not ((variances > 0) & (variances <= _MOST_INFLATION)).all():
        return None
    coefficients = project(inverted, project(basis, np.where(left_out, 0, target)))
    return SubsetFit(coefficients, target - combine(coefficients, basis), basis, inverted)

"""How far each point lies from the rows that the model was fitted to."""

from dataclasses import dataclass

import numpy as np

from fitsheet.fit.least_squares import LeastSquares
from fitsheet.model import Points, Variable
from fitsheet.stats.algebra import Flags, Floats, Ints

KINDS = ("none", "gap", "hidden", "outside")
NONE, GAP, HIDDEN, OUTSIDE = range(len(KINDS))
UNSEEN_LEVEL = -1

_ROUNDING = 1e-9
_NEIGHBOURS = 5  # A gap is a ball that would hold this many rows, were they spread evenly.
_MOST_DISTANCES, _FEWEST_POINTS_FOR_A_TREE = 200_000, 30  # Beyond both, a tree for each group is quicker.


@dataclass(frozen=True)
class Reach:
    """The arrays are (G, M)."""

    variables: tuple[Variable, ...]
    kind: Ints
    """A place in `KINDS`."""
    furthest: Ints
    """The place in `variables` of the one furthest out, or `UNSEEN_LEVEL`."""
    beyond: Floats
    """How far outside, negative below the range."""
    low: Floats
    high: Floats
    """That variable's range."""


def measure_reach(fit: LeastSquares, located: Floats, at: Points, is_dated: Flags, gap_size: float) -> Reach:
    """`is_dated` marks the points whose time was asked for; the others are simply for the next period."""
    batch, model = fit.batch, fit.model
    variables, columns = list(model.x), [at[x.column] for x in model.x]
    if model.trend:
        time = model.trend.variable
        variables.append(time)
        columns.append(np.where(is_dated, at[time.column], batch.values[time.column][:, -1:]))
    values = np.stack(columns, axis=1)
    low, high = (np.column_stack(ends) for ends in zip(*map(batch.range_of, variables), strict=True))
    beyond = values - np.clip(values, low[:, :, None], high[:, :, None])
    furthest = np.nan_to_num(np.abs(beyond) / (high - low)[:, :, None]).argmax(axis=1)
    distance = np.take_along_axis(beyond, furthest[:, None], 1)[:, 0]
    ranges = np.take_along_axis(low, furthest, 1), np.take_along_axis(high, furthest, 1)

    # The first columns of the basis are the predictors, whitened: lengths there are Mahalanobis distances.
    rows, points = fit.solution.basis[:, model.slope_places], located[:, model.slope_places]
    k = rows.shape[1]
    outermost = np.einsum("gpn,gpn->gn", rows, rows).max(axis=1, keepdims=True)
    hidden = (k > 1) & ((points**2).sum(axis=1) > outermost * (1 + _ROUNDING))
    radius = np.maximum(np.sqrt(k + 2) * (_NEIGHBOURS / batch.n) ** (1 / k), gap_size * np.sqrt(k))
    gap = _nearest(rows, batch.real, points) > (radius / np.sqrt(batch.n))[:, None]
    kind = np.select([distance != 0, hidden, gap], [OUTSIDE, HIDDEN, GAP], NONE)

    if not fit.design.present.all():
        unseen = ((fit.design.shifted(at) != 0) & ~fit.design.present[:, :, None]).any(axis=1)
        kind, furthest = np.where(unseen, OUTSIDE, kind), np.where(unseen, UNSEEN_LEVEL, furthest)
    return Reach(tuple(variables), kind, furthest, distance, *ranges)


def impossible_values(fit: LeastSquares, predicted: Floats) -> Flags:
    """Below zero for a y that never is, or above 100 for a percentage that never is."""
    response = fit.model.response
    lowest, highest = (bound[:, None] for bound in fit.batch.range_of(response))
    rounding = _ROUNDING * np.abs(highest)
    over_a_whole = (response.unit == "%") & (highest <= 100) & (predicted > 100 + rounding)
    return np.asarray((lowest >= 0) & ((predicted < -rounding) | over_a_whole))


def _nearest(rows: Floats, real: Flags, points: Floats) -> Floats:
    """(G, M): the distance from each point to its nearest row."""
    if rows.shape[2] * points.shape[2] > _MOST_DISTANCES and points.shape[2] > _FEWEST_POINTS_FOR_A_TREE:
        from scipy.spatial import KDTree

        trees = (KDTree(group[:, used].T, balanced_tree=False) for group, used in zip(rows, real, strict=True))
        return np.stack([tree.query(np.nan_to_num(at.T))[0] for tree, at in zip(trees, points, strict=True)])
    lengths = np.where(real, np.einsum("gpn,gpn->gn", rows, rows), np.inf)
    closest = [(lengths - 2 * np.einsum("gp,gpn->gn", point, rows)).min(axis=1) for point in np.moveaxis(points, 2, 0)]
    return np.asarray(np.sqrt(np.maximum(np.stack(closest, axis=1) + (points**2).sum(axis=1), 0)))

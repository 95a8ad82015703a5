"""How far each point lies from the rows that the model was fitted to."""

from dataclasses import dataclass

import numpy as np

from fitsheet.fit.absorption import Cells
from fitsheet.fit.least_squares import LeastSquares
from fitsheet.model import Points, Variable
from fitsheet.stats.algebra import Flags, Floats, Ints, dot, project
from fitsheet.stats.factoring import invert_upper, orthonormalise

KINDS = ("none", "gap", "hidden", "outside")
NONE, GAP, HIDDEN, OUTSIDE = range(len(KINDS))
UNSEEN_SEASON = -1

_ROUNDING = 1e-9
_NEIGHBOURS = 5  # A gap is a ball that would hold this many rows, were they spread evenly.
_MOST_DISTANCES, _FEWEST_POINTS_FOR_A_TREE = 200_000, 30  # Beyond both, a tree for each group is quicker.


@dataclass(frozen=True)
class Reach:
    """The arrays are (G, M)."""

    variables: tuple[Variable, ...]
    kind: Ints
    """A place in `KINDS`."""
    is_unseen: Flags
    """The group has no row of the point's season or level, so nothing can be predicted."""
    furthest: Ints
    """The place in `variables` of the one furthest out, or `UNSEEN_SEASON`."""
    beyond: Floats
    """How far outside, negative below the range; or the code of the unseen level."""
    low: Floats
    high: Floats
    """That variable's range."""


def measure_reach(
    fit: LeastSquares, at: Points, is_dated: Flags, gap_size: float, is_planned: Flags | bool = False
) -> Reach:
    """`is_dated` marks the points whose time was asked for; the others are simply for the next period."""
    batch, model = fit.batch, fit.model
    variables: list[Variable] = []
    columns = []
    for variable in (*model.x, *model.controls):
        if not (variable.is_category or (variable.is_time and variable not in model.x)):
            variables.append(variable)
            columns.append(at[variable.column])
    if model.trend:
        time = model.trend.variable
        variables.append(time)
        columns.append(np.where(is_dated, at[time.column], batch.values[time.column][:, -1:]))
    if not variables:  # Only categories are left, which have no range.
        variables, columns = [model.x[0]], [np.full(is_dated.shape, np.nan)]
    values = np.stack(columns, axis=1)
    low, high = (np.column_stack(ends) for ends in zip(*map(batch.range_of, variables), strict=True))
    beyond = np.nan_to_num(values - np.clip(values, low[:, :, None], high[:, :, None]))
    # A plan lies ahead by its nature. That is a risk only if it is further ahead than the data are long.
    is_time = np.array([variable.is_time for variable in variables])[:, None]
    is_ahead = is_time & (beyond > 0) & (beyond <= (high - low)[:, :, None])
    if model.is_all_time:
        is_ahead &= np.broadcast_to(is_planned, is_dated.shape)[:, None]
    beyond = np.where(is_ahead, 0, beyond)
    furthest = np.nan_to_num(np.abs(beyond) / (high - low)[:, :, None]).argmax(axis=1)
    distance = np.take_along_axis(beyond, furthest[:, None], 1)[:, 0]
    ranges = np.take_along_axis(low, furthest, 1), np.take_along_axis(high, furthest, 1)

    hidden, gap = _inside_the_ranges(fit, at, gap_size)
    if model.is_all_time:
        gap &= ~is_ahead[:, 0]
    kind = np.select([distance != 0, hidden, gap], [OUTSIDE, HIDDEN, GAP], NONE)

    is_unseen = np.zeros(kind.shape, dtype=np.bool_)
    if not fit.design.present.all():
        is_unseen = ((fit.design.shifted(at) != 0) & ~fit.design.present[:, :, None]).any(axis=1)
        furthest = np.where(is_unseen, UNSEEN_SEASON, furthest)
    for category in (variable for variable in (*model.x, *model.controls) if variable.is_category):
        is_new = ~Cells.of(category, batch).find(at)[1] & ~np.isnan(at[category.column])
        is_unseen, furthest = is_unseen | is_new, np.where(is_new, len(variables), furthest)
        distance = np.where(is_new, at[category.column], distance)
        variables.append(category)
    return Reach(tuple(variables), np.where(is_unseen, OUTSIDE, kind), is_unseen, furthest, distance, *ranges)


def _inside_the_ranges(fit: LeastSquares, at: Points, gap_size: float) -> tuple[Flags, Flags]:
    """(G, M) each: further from the middle of the x than any row, and far from every row, by Mahalanobis distance."""
    batch, amounts = fit.batch, [x for x in fit.model.x if not x.is_category]
    if not fit.model.is_all_time:
        amounts = [x for x in amounts if not x.is_time]
    if not amounts:
        nowhere = np.zeros(at[fit.model.x[0].column].shape, dtype=np.bool_)
        return nowhere, nowhere
    rows, points = (np.stack([x.on_scale(some[x.column]) for x in amounts], axis=1) for some in (batch.values, at))
    if fit.model.has_intercept:
        rows, points = rows - rows[:, :, :1], points - rows[:, :, :1]
        means = (project(rows, batch.mask) / batch.n[:, None])[:, :, None]
        rows, points = rows - means, points - means
    rows *= batch.mask[:, None]
    lengths = np.sqrt(dot(rows, rows))
    factor, is_new = orthonormalise(rows, lengths > 0, _ROUNDING * lengths)
    points = (invert_upper(factor) * is_new[:, None]).mT @ points
    k = rows.shape[1]
    outermost = np.einsum("gpn,gpn->gn", rows, rows).max(axis=1, keepdims=True)
    hidden = (k > 1) & ((points**2).sum(axis=1) > outermost * (1 + _ROUNDING))
    radius = np.maximum(np.sqrt(k + 2) * (_NEIGHBOURS / batch.n) ** (1 / k), gap_size * np.sqrt(k))
    return hidden, _nearest(rows, batch.real, points) > (radius / np.sqrt(batch.n))[:, None]


def impossible_values(fit: LeastSquares, predicted: Floats, ceiling: float) -> Flags:
    """Below zero for a y that never is, or above the whole for a share."""
    response = fit.model.response
    lowest, highest = (bound[:, None] for bound in fit.batch.range_of(response))
    rounding = _ROUNDING * np.abs(highest)
    over_a_whole = (response.unit == "%") & (highest <= 100) & (predicted > 100 + rounding)
    over_a_whole |= predicted > ceiling + rounding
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

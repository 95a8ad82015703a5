"""Finds the rows, alone or in clusters, that a slope rests on, and what the slope is without them."""

import numpy as np

from fitsheet.batch.fitted import CLEAR_OF_NOISE, Influence, Screening
from fitsheet.config.model import CheckSettings
from fitsheet.fit.classical import FULL_LEVERAGE
from fitsheet.fit.least_squares import LeastSquares
from fitsheet.fit.screening import LARGEST_CLUSTER
from fitsheet.stats.algebra import (
    Flags,
    Floats,
    Ints,
    any_along,
    dot,
    far_fences,
    index_of,
    pick,
    places,
    project,
    quadratic,
)

# A candidate counts among the influential rows if it pulls at least this share as hard as the strongest.
_SHARE_OF_STRONGEST = 0.25
_MOST_OF_THE_CHANGE = 0.8  # Fewer rows are blamed if they bring this much of it.
_UNKNOWN = 1e8  # A slope whose variance grows by this factor cannot be estimated.
_MOST_OF_THE_INFORMATION, _MANY_MEAN_SHARES = 0.5, 4


def _remote(fit: LeastSquares, pulls: Floats) -> Flags:
    """A few rows far out in one x that together hold most of what is known of its slope."""
    batch = fit.batch
    remote = np.zeros_like(batch.real)
    for index in range(pulls.shape[1]):
        information = pulls[:, index] ** 2
        information /= information.sum(axis=1, keepdims=True)
        # Only rows with several times the mean share can be so far out; most groups stop here.
        is_heavy = information > _MANY_MEAN_SHARES / batch.n[:, None]
        suspects = np.flatnonzero(dot(information, is_heavy.astype(np.float64)) > _MOST_OF_THE_INFORMATION)
        if not suspects.size:
            continue
        values, real, n = fit.x[suspects, index], batch.real[suspects], batch.n[suspects]
        low, high = far_fences(values, n)
        far = real & ((values < low) | (values > high))
        # With no spread in the middle half, x is a switch, and a handful of rows on one side is ordinary.
        few = far.sum(axis=1) <= np.where((high > low)[:, 0], LARGEST_CLUSTER * n, 2)
        holds_most = (information[suspects] * far).sum(axis=1) > _MOST_OF_THE_INFORMATION
        remote[suspects] |= far & (few & holds_most)[:, None]
    return remote


def _without(fit: LeastSquares, groups: Ints, rows: Flags) -> tuple[Floats, Floats, Floats, Flags]:
    """For these groups without these rows: the change in coordinates, residuals, slope errors, and what is lost."""
    solution = fit.solution
    kept, to_slopes = fit.batch.mask[groups] - rows, solution.to_slopes[groups]
    line = fit.on_rows(groups, solution.residual[groups], kept)
    variance = dot(line.residual**2, kept) / (kept.sum(axis=1) - solution.rank[groups])
    unscaled = quadratic(line.inverse, to_slopes.mT)
    x, used = fit.x[index_of(groups, len(fit.batch))], kept > 0
    a_used_row = x[np.arange(len(x)), :, used.argmax(axis=1), None]
    constant = ~((x != a_used_row) & used[:, None]).any(axis=2)
    collinear = (x.shape[1] > 1 or bool(fit.model.controls)) & (unscaled > _UNKNOWN * dot(to_slopes, to_slopes))
    lost = ((constant & fit.model.has_intercept) | collinear) & (dot(to_slopes, to_slopes) > 0)
    return line.coefficients, line.residual, np.sqrt(variance[:, None] * unscaled), lost


def _could_matter(fit: LeastSquares, pulls: Floats, candidates: Flags, least_change: float) -> Flags:
    """Spares most groups a refit: rows move a slope by at most |pull| |residual| / (1 - their total leverage)."""
    solution, (group, row) = fit.solution, places(candidates)

    def total(values: Floats) -> Floats:
        return np.asarray(np.bincount(group, values, len(candidates)), np.float64)

    room = np.maximum(1 - total(solution.leverage[group, row]) - FULL_LEVERAGE, 0)
    pull = np.column_stack([total(values**2) for values in pulls[group, :, row].T])
    most = np.sqrt(pull * total(solution.residual[group, row] ** 2)[:, None]) / room[:, None]
    small = most < least_change * np.abs(solution.slopes)
    return any_along(candidates) & any_along(~small)


def _drivers(
    fit: LeastSquares,
    screening: Screening,
    pulls: Floats,
    left_out: Floats,
    errors: Floats,
    margins: Floats,
    settings: CheckSettings,
) -> Flags:
    """(G, N): the rows that drive a slope."""
    batch, solution = fit.batch, fit.solution
    if settings.influence_rule == "cooks":
        cooks = left_out**2 * solution.leverage / (solution.rank * fit.sigma**2)[:, None]
        return np.asarray(cooks > (settings.cooks_limit or 4 / batch.n[:, None]))
    matters = np.maximum(errors, settings.slope_change * np.abs(solution.slopes))
    alone = np.zeros_like(batch.real)
    for pull, least in zip(pulls.swapaxes(0, 1), matters.T, strict=True):
        alone |= np.abs(pull * left_out) > least[:, None]
    # The only row of a season also has leverage 1, but it does not hold up any slope.
    pivots = solution.leverage > 1 - FULL_LEVERAGE
    if pivots.any():
        pivots &= (pulls**2 > _MOST_OF_THE_INFORMATION * dot(pulls, pulls)[:, :, None]).any(axis=1)
    candidates = ((screening.outlier | alone | _remote(fit, pulls)) & solution.judged[:, None]) | pivots
    rows, lost = _blamed(fit, screening, pulls, candidates, errors, settings)
    # The few rows of a rare switch hold up its slope. If nothing rests on that, they must not hide those of another.
    is_asked = np.array([slope.variable == fit.model.x[0] for slope in fit.model.slopes])
    matters_if_lost = is_asked | (np.abs(solution.slopes) >= margins)
    latest = rows
    while (may_hide := any_along(lost) & ~any_along(lost & matters_if_lost)).any():
        candidates = candidates & ~latest & may_hide[:, None]
        latest, lost = _blamed(fit, screening, pulls, candidates, errors, settings)
        is_graver = any_along(latest) & ~any_along(lost & ~matters_if_lost)
        rows = np.where(is_graver[:, None], latest, rows)
    return rows


def _blamed(
    fit: LeastSquares, screening: Screening, pulls: Floats, candidates: Flags, errors: Floats, settings: CheckSettings
) -> tuple[Flags, Flags]:
    """The fewest of the candidates that move a slope materially, (G, N); and the slopes lost without all, (G, k)."""
    solution = fit.solution
    rows, lost_slopes = np.zeros_like(candidates), np.zeros(errors.shape, dtype=np.bool_)
    if not (g := np.flatnonzero(_could_matter(fit, pulls, candidates, settings.slope_change))).size:
        return rows, lost_slopes
    change, residual, errors_without, lost = _without(fit, g, candidates[g])
    moved = project(solution.to_slopes[g], change)
    # Outliers swell the error of the full fit, so the smaller error is the yardstick.
    needed = np.maximum(np.fmin(errors[g], errors_without), settings.slope_change * np.abs(solution.slopes[g]))
    is_clear = np.abs(solution.slopes[g]) > CLEAR_OF_NOISE * errors[g]
    is_clear_without = np.abs(solution.slopes[g] + moved) > CLEAR_OF_NOISE * errors_without
    size = np.select([lost, is_clear | is_clear_without], [np.inf, np.nan_to_num(np.abs(moved) / needed)], 0)
    material = size.max(axis=1) > 1
    if not material.any():
        return rows, lost_slopes
    g, moved, residual, lost = g[material], moved[material], residual[material], lost[material]
    worst = size[material].argmax(axis=1)
    # The change in a slope is exactly the sum of these shares over the rows left out.
    shares = pulls[g, worst] * residual * -np.sign(pick(moved, worst))[:, None]
    shares = np.where(any_along(lost)[:, None], np.abs(pulls[g, worst]), shares) * candidates[g]
    strong = shares >= _SHARE_OF_STRONGEST * shares.max(axis=1, keepdims=True)
    # Rows that mask one another move the slope only together, however unequal their shares look.
    chosen = candidates[g]
    for fewer in (chosen & screening.outlier[g], chosen & strong):
        part, _, _, also_lost = _without(fit, g, fewer)
        most = pick(project(solution.to_slopes[g], part) / moved, worst) >= _MOST_OF_THE_CHANGE
        chosen = np.where(np.where(any_along(lost), any_along(also_lost), most)[:, None], fewer, chosen)
    rows[g], lost_slopes[g] = chosen, lost
    return rows, lost_slopes


def _decider(fit: LeastSquares, pull: Floats, left_out: Floats, slope: Floats, margin: Floats) -> tuple[Ints, Floats]:
    """The row whose removal moves the slope furthest towards the other side of its margin, if it gets there."""
    solution = fit.solution
    clear = np.abs(slope) > margin
    moves = pull * left_out
    row = np.nan_to_num(moves * np.where(clear, np.sign(slope), -np.sign(slope))[:, None]).argmax(axis=1)
    rss = solution.rss - pick(solution.residual, row) * pick(left_out, row)
    unscaled = 1 + pick(pull, row) ** 2 / (1 - pick(solution.leverage, row)) / dot(pull, pull)
    margin_without = margin * np.sqrt(unscaled * rss / solution.rss * solution.df / (solution.df - 1))
    without = slope - pick(moves, row)
    decides = solution.judged & np.isfinite(margin_without) & (clear != (np.abs(without) > margin_without))
    return np.where(decides, row, -1), without


def find_influence(
    fit: LeastSquares, screening: Screening, left_out: Floats, errors: Floats, margins: Floats, settings: CheckSettings
) -> Influence:
    """`errors` are the slopes' classical standard errors and `margins` their reported half-widths, both (G, k)."""
    solution, groups = fit.solution, len(fit.batch)
    pulls = solution.to_slopes @ solution.basis  # (G, k, N): each slope is the dot product of these with y.
    rows = _drivers(fit, screening, pulls, left_out, errors, margins, settings)
    predictor = np.nan_to_num(np.abs(solution.slopes) / errors).argmax(axis=1)
    change = np.full(solution.coordinates.shape, np.nan)
    errors_without = np.full(errors.shape, np.nan)
    if (g := np.flatnonzero(rows.any(axis=1))).size:
        moved, _, errors_without[g], lost = _without(fit, g, rows[g])
        size = np.nan_to_num(np.abs(project(solution.to_slopes[g], moved)) / errors[g])
        predictor[g] = np.where(lost, np.inf, size).argmax(axis=1)
        change[g] = np.where(any_along(lost)[:, None], np.nan, moved)
    slope, pull = pick(solution.slopes, predictor), pulls[np.arange(groups), predictor]
    decider = _decider(fit, pull, left_out, slope, pick(margins, predictor))
    return Influence(rows, predictor, change, errors_without, *decider)

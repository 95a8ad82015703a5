"""How far each point lies from the rows that the model was fitted to, and what to tell the reader."""

from dataclasses import dataclass

import numpy as np

from fitsheet.days import DAYS_PER_YEAR
from fitsheet.fit.least_squares import LeastSquares
from fitsheet.language import Vocabulary
from fitsheet.language.vocabulary import longest_unit
from fitsheet.stats.algebra import Flags, Floats, Ints

KINDS = ("none", "gap", "hidden", "outside")
_MOST_DISTANCES = 200_000


@dataclass(frozen=True)
class Reach:
    """(G, M) each."""

    kind: Ints
    """A place in `KINDS`."""
    column: Ints
    """The predictor furthest out; `k` for the time behind a trend; -1 for a season that the data lack."""
    beyond: Floats
    """How far outside, negative below the range."""
    low: Floats
    high: Floats
    """That column's range."""


def _nearest(rows: Floats, real: Flags, points: Floats) -> Floats:
    """(G, M): the distance from each point to its nearest row."""
    if rows.shape[2] * points.shape[2] > _MOST_DISTANCES and points.shape[2] > 30:
        from scipy.spatial import KDTree

        trees = (KDTree(group[:, used].T, balanced_tree=False) for group, used in zip(rows, real, strict=True))
        return np.stack([tree.query(np.nan_to_num(at.T))[0] for tree, at in zip(trees, points, strict=True)])
    lengths = np.where(real, np.einsum("gpn,gpn->gn", rows, rows), np.inf)
    closest = [(lengths - 2 * np.einsum("gp,gpn->gn", point, rows)).min(axis=1) for point in np.moveaxis(points, 2, 0)]
    return np.asarray(np.sqrt(np.maximum(np.stack(closest, axis=1) + (points**2).sum(axis=1), 0)))


def measure_reach(fit: LeastSquares, located: Floats, x: Floats, time: Floats | None, dated: Flags) -> Reach:
    """`dated` marks the points whose time was asked for; the others are simply for the next period."""
    batch, model = fit.batch, fit.design.model
    values, (low, high) = x, batch.x_range
    if model.trend and time is not None and batch.time is not None:
        values = np.concatenate([x, np.where(dated, time, batch.time[:, -1:])[:, None]], axis=1)
        low, high = np.column_stack([low, batch.time[:, 0]]), np.column_stack([high, batch.time[:, -1]])
    beyond = values - np.clip(values, low[:, :, None], high[:, :, None])
    column = np.nan_to_num(np.abs(beyond) / (high - low)[:, :, None]).argmax(axis=1)
    furthest = np.take_along_axis(beyond, column[:, None], 1)[:, 0]

    # The first columns of the basis are the predictors, whitened: lengths there are Mahalanobis distances.
    k, first = len(model.x), int(model.intercept)
    rows, points = fit.solution.basis[:, first : first + k], located[:, first : first + k]
    outermost = np.einsum("gpn,gpn->gn", rows, rows).max(axis=1, keepdims=True)
    hidden = (k > 1) & ((points**2).sum(axis=1) > outermost * (1 + 1e-9))
    # The radius, in standard deviations, that would hold five rows if they were spread evenly.
    radius = np.maximum(np.sqrt(k + 2) * (5 / batch.n) ** (1 / k), batch.study.config.checks.gap_size * np.sqrt(k))
    gap = _nearest(rows, batch.real, points) > (radius / np.sqrt(batch.n))[:, None]
    kind = np.select([furthest != 0, hidden, gap], [3, 2, 1], 0)
    ranges = np.take_along_axis(low, column, 1), np.take_along_axis(high, column, 1)
    if not fit.design.present.all():
        unseen = ((fit.design.shifted(x, time) != 0) & ~fit.design.present[:, :, None]).any(axis=1)
        kind, column = np.where(unseen, 3, kind), np.where(unseen, -1, column)
    return Reach(kind, column, furthest, *ranges)


def impossible_values(fit: LeastSquares, predicted: Floats) -> Flags:
    """Below zero for a y that never is, or above 100 for a percentage that never is."""
    config = fit.batch.study.config
    lowest, highest = (bound[:, None] for bound in fit.batch.y_range)
    described = config.columns.get(config.model.y)
    is_share = described is not None and described.unit == "%"
    rounding = 1e-9 * np.abs(highest)
    return (lowest >= 0) & ((predicted < -rounding) | (is_share & (highest <= 100) & (predicted > 100 + rounding)))


def _stretch(words: Vocabulary, column: str, size: float) -> str:
    if words.study.kinds[column] == "number":
        is_year = "year" in column.lower() and not words.unit(column) and size == int(size)
        return words.numbers.count(int(size), "year") if is_year else words.amount(column, size)
    # 28 days read as a month, and under two years as months.
    unit, days = longest_unit(size if size >= 2 * DAYS_PER_YEAR else min(size * 1.1, DAYS_PER_YEAR - 1))
    return words.numbers.count(max(round(size / days), 1), unit)


def risk_message(words: Vocabulary, kind: int, index: int, beyond: float, low: float, high: float) -> str:
    model = words.settings
    if index < 0:
        return f"The data hold no row from this {model.season}."
    if KINDS[kind] == "hidden":
        return "Each value is within its own range, but the data hold no combination like this one."
    if KINDS[kind] == "gap" and len(model.x) > 1:
        return "The values are within range, but no row lies near this combination."
    column = (*model.x, model.time or "")[index]
    span = f"{words.value(column, low)} to {words.value(column, high)}"
    if KINDS[kind] == "gap":
        return f"{words.label(column)} is within the data ({span}), but no row lies near it."
    is_time = column == model.time or words.study.kinds[column] != "number"
    side = ("after" if beyond > 0 else "before") if is_time else "above" if beyond > 0 else "below"
    return f"{words.label(column)} is {_stretch(words, column, abs(beyond))} {side} the data ({span})."


def impossible_message(words: Vocabulary, predicted: float) -> str:
    side = "negative" if predicted < 0 else "above 100%"
    return f"The prediction is {side}, which {words.label(words.settings.y)} never is in the data."

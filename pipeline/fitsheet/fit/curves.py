"""The model along one x at a time, with the other terms at their means: what charts draw."""

from collections.abc import Iterator

import numpy as np
import polars as pl

from fitsheet.batch.fitted import Influence
from fitsheet.fit.absorption import Cells
from fitsheet.fit.intervals import Uncertainty
from fitsheet.fit.least_squares import LeastSquares
from fitsheet.fit.prediction_interval import PredictionInterval
from fitsheet.fit.predictions import with_times
from fitsheet.model import Variable
from fitsheet.model.terms.bend import Bend
from fitsheet.stats.algebra import Floats, combine, dot
from fitsheet.tables.arrays import frame

_CURVE_POINTS = 32


def partial_responses(uncertainty: Uncertainty, influence: Influence) -> pl.DataFrame:
    """For each row and x: y as it would be with the other terms at their means, and the x to draw it at.

    `tips_result` marks the row that the influence check names in a group that has no influential rows.
    """
    fit, columns = uncertainty.fit, {}
    real, residual = fit.batch.real, fit.solution.response - uncertainty.at_rows
    for index, term in enumerate(fit.model.questions):
        along = term.settled(fit.batch.values)
        line = uncertainty.line(_held_at_means(fit, term.variable, along))
        columns[f"partial_{index}"] = fit.model.response.in_units(line + residual)[real]
        columns[f"along_{index}"] = along[real]
    decider = np.where(influence.rows.any(axis=1), -1, influence.decider)
    columns["tips_result"] = (np.arange(real.shape[1]) == decider[:, None])[real]
    return frame(columns)


def curves(uncertainty: Uncertainty, influence: Influence, points: pl.DataFrame) -> Iterator[pl.DataFrame]:
    """`CURVES`, one piece per predictor, over the data and the `wanted_points`."""
    fit = uncertainty.fit
    batch, model = fit.batch, fit.model
    for index, x in enumerate(model.x):
        grid = _grid(fit, x, points)
        at = {variable.column: np.full(grid.shape, np.nan) for variable in model.inputs}
        for other in (other for other in model.x if not other.is_category):
            at[other.column][:] = (dot(batch.values[other.column], batch.mask) / batch.n)[:, None]
        located = _held_at_means(fit, x, grid)
        line = uncertainty.line(located)
        if x.is_category:
            line = np.where(Cells.of(x, batch).find({x.column: grid})[1], line, np.nan)
        interval = PredictionInterval(uncertainty, located, with_times(uncertainty, at | {x.column: grid}))
        _, low, high = interval.span(line, line - combine(uncertainty.change, located))
        band = np.minimum(uncertainty.band(located), interval.reach.min(axis=0))
        band_low, band_high = np.clip(model.response.in_units(np.stack([line - band, line + band])), low, high)
        heights = {
            "fitted": line,
            "fitted_plain": np.where(uncertainty.is_refit[:, None], fit.line(located), np.nan),
            "fitted_without_influential": line + combine(influence.change, located),
        }
        yield frame(
            {
                "group_id": np.repeat(batch.group_ids, grid.shape[1]),
                "x_index": np.full(grid.size, index),
                "x_value": grid.ravel(),
                "band_low": band_low.ravel(),
                "band_high": band_high.ravel(),
                "reported_low": low.ravel(),
                "reported_high": high.ravel(),
                **{name: model.response.in_units(values).ravel() for name, values in heights.items()},
            }
        )


def _grid(fit: LeastSquares, x: Variable, points: pl.DataFrame) -> Floats:
    """(G, M): every level's code, or values spread over the range that include any bend."""
    if x.is_category:
        return np.tile(np.array(x.levels.order, dtype=np.float64), (len(fit.batch), 1))
    low, high = (bound.copy() for bound in fit.batch.range_of(x))
    np.minimum.at(low, points["owner"].to_numpy(), points[x.column].to_numpy())
    np.maximum.at(high, points["owner"].to_numpy(), points[x.column].to_numpy())
    grid = (np.geomspace if x.is_logged else np.linspace)(low, high, _CURVE_POINTS, axis=1)
    bends = [
        fit.design.parameters[term.parameter_key]
        for term in fit.model.shaped
        if isinstance(term, Bend) and term.variable == x
    ]
    return np.sort(np.concatenate([grid, *bends], axis=1), axis=1)


def _held_at_means(fit: LeastSquares, x: Variable, values: Floats) -> Floats:
    """Points in the basis where this x takes these (G, M) values and every other term its mean."""
    design, model = fit.design, fit.model
    columns = np.repeat(design.averages[:, :, None], values.shape[1], axis=2)
    for term, place, origin in zip(model.terms, model.places, design.origins, strict=True):
        if term.variable == x:
            columns[:, place] = term.columns(design.parameters | {x.column: values}, origin)
    return fit.locate(columns - design.means[:, :, None])

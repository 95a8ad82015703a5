"""The model along one x at a time, with the other terms at their means: what charts draw."""

from collections.abc import Iterator

import numpy as np
import polars as pl

from fitsheet.batch.fitted import Influence
from fitsheet.fit.intervals import Uncertainty
from fitsheet.fit.least_squares import LeastSquares
from fitsheet.fit.predictions import with_times
from fitsheet.model import Variable
from fitsheet.stats.algebra import Floats, combine, dot, project
from fitsheet.tables.arrays import frame

_CURVE_POINTS = 32


def partial_responses(fit: LeastSquares) -> pl.DataFrame:
    """For each row and predictor: y as it would be with the other terms at their means."""
    partials = {}
    for index, x in enumerate(fit.model.x):
        line = fit.line(_held_at_means(fit, x, fit.batch.values[x.column]))
        partials[f"partial_{index}"] = fit.model.response.in_units(line + fit.solution.residual)[fit.batch.real]
    return frame(partials)


def curves(uncertainty: Uncertainty, influence: Influence, points: pl.DataFrame) -> Iterator[pl.DataFrame]:
    """`CURVES`, one piece per predictor, over the data and the `wanted_points`."""
    fit = uncertainty.fit
    batch, model = fit.batch, fit.model
    means = {
        x.column: np.repeat((dot(batch.values[x.column], batch.mask) / batch.n)[:, None], _CURVE_POINTS, axis=1)
        for x in model.x
    }
    for index, x in enumerate(model.x):
        low, high = (bound.copy() for bound in batch.range_of(x))
        np.minimum.at(low, points["owner"].to_numpy(), points[x.column].to_numpy())
        np.maximum.at(high, points["owner"].to_numpy(), points[x.column].to_numpy())
        spaced = np.geomspace if x.is_logged else np.linspace
        grid = spaced(low, high, _CURVE_POINTS, axis=1)

        located = _held_at_means(fit, x, grid)
        line = fit.line(located)
        below, above = uncertainty.new_row(located, with_times(uncertainty, means | {x.column: grid}))
        band = np.minimum(uncertainty.band(located), np.minimum(below, above))
        heights = {
            "fitted": line,
            "band_low": line - band,
            "band_high": line + band,
            "reported_low": line - below,
            "reported_high": line + above,
            "fitted_without_influential": line + combine(influence.change, located),
        }
        yield frame(
            {
                "group_id": np.repeat(batch.group_ids, _CURVE_POINTS),
                "x_index": np.full(grid.size, index),
                "x_value": grid.ravel(),
                **{name: model.response.in_units(values).ravel() for name, values in heights.items()},
            }
        )


def _held_at_means(fit: LeastSquares, x: Variable, values: Floats) -> Floats:
    """Points in the basis where this predictor takes these (G, M) values and every other term its mean."""
    batch, design, model = fit.batch, fit.design, fit.model
    means = combine(project(fit.solution.basis, batch.mask) / batch.n[:, None], fit.centred_design)
    columns = np.repeat(means[:, :, None], values.shape[1], axis=2)
    if model.has_intercept:
        columns[:, 0] = 1
    for term, place, origin in zip(model.terms, model.places, design.origins, strict=True):
        if term.inputs == (x,):
            columns[:, place] = term.columns({x.column: values}, origin) - design.means[:, place, None]
    return fit.locate(columns)

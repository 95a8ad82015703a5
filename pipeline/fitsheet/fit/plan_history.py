"""The lags and stocks along a plan that follows on from the data."""

import numpy as np
import polars as pl

from fitsheet.fit.least_squares import LeastSquares
from fitsheet.fit.point_grid import PointGrid
from fitsheet.fit.sample import history
from fitsheet.fit.timeline import MOST_PERIODS
from fitsheet.model import Model, Points
from fitsheet.model.term import POSITION
from fitsheet.model.terms.carryover import Carryover
from fitsheet.stats.algebra import Flags, Floats, Ints
from fitsheet.stats.calendar import Calendar


def remembered(fit: LeastSquares, at: Points, steps: Ints, in_plan: Flags) -> Points:
    """`steps` count from the last fitted row. NaN outside the plan, and where it has several rows for a period."""
    model, whole = fit.model, fit.batch.whole
    assert whole is not None
    planned = fit.batch.values[POSITION][:, -1:] + steps
    first = np.where(in_plan, planned, np.inf).min(axis=1, keepdims=True)
    position = np.concatenate([whole.values[POSITION], planned], axis=1)
    used = np.concatenate([whole.real & (whole.values[POSITION] < first), in_plan], axis=1)
    order = np.argsort(np.where(used, position, np.inf), axis=1, kind="stable")
    mask = np.take_along_axis(used, order, 1)
    places = np.take_along_axis(order, np.minimum(np.arange(order.shape[1]), mask.sum(axis=1, keepdims=True) - 1), 1)
    joined = {x.column: np.concatenate([whole.values[x.column], at[x.column]], axis=1) for x in model.inputs}
    sequence = {name: np.take_along_axis(values, places, 1) for name, values in (joined | {POSITION: position}).items()}
    openings = (term.opening_key for term in model.shaped if isinstance(term, Carryover))
    sequence |= {key: whole.values[key] for key in openings if key in whole.values}
    is_one_path = ~((np.diff(sequence[POSITION], axis=1) == 0) & mask[:, 1:]).any(axis=1, keepdims=True)
    back = np.argsort(order, axis=1)[:, -steps.shape[1] :]
    return {
        name: np.where(in_plan & is_one_path, np.take_along_axis(values, back, 1), np.nan)
        for name, values in history(model, sequence | fit.design.parameters, mask.astype(np.float64)).items()
    }


def history_of_points(fit: LeastSquares, calendar: Calendar, points: pl.DataFrame) -> Points:
    """`remembered` for the plan among the wanted points, by their `owner` and `place`."""
    spread_out = PointGrid.of(points, len(fit.batch)).spread_out
    at = {x.column: spread_out(points[x.column]) for x in fit.model.inputs}
    steps = steps_ahead(fit.model, calendar, spread_out(points[time_column(fit.model)]))
    return remembered(fit, at, steps, (spread_out(points["point_source"] == "path") > 0) & (steps > 0))


def time_column(model: Model) -> str:
    """The one that dates a point."""
    return model.time_as_x.column if model.time_as_x else "time_value"


def steps_ahead(model: Model, calendar: Calendar, time: Floats) -> Ints:
    """Periods after the last fitted one, or zero. A point with no date is for the next, if the model needs one."""
    steps = calendar.steps_to(np.where(np.isnan(time), calendar.time[:, -1:], time), MOST_PERIODS)
    return np.where(np.isnan(time), int(bool(model.follows_time or model.season)), steps)


def centred_with_history(fit: LeastSquares, at: Points, earlier: Points) -> Floats:
    """(G, p, M). Where the history is unknown, a point has always been as it is."""
    design = fit.design
    if not earlier:
        return design.centred(at)
    return np.where(np.isnan(design.shifted(at | earlier)), design.centred(at), design.centred(at | earlier))

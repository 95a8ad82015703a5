"""The forecast at the points that lie after a series' last period."""

from dataclasses import dataclass, replace

import numpy as np
import polars as pl

from fitsheet.fit.least_squares import LeastSquares
from fitsheet.fit.plan_history import steps_ahead, time_column
from fitsheet.fit.point_grid import PointGrid
from fitsheet.fit.timeline import (
    MOST_PERIODS,
    PeriodGrid,
    is_crowded,
    lay_out,
    regressor_places,
    regressors_at,
)
from fitsheet.forecast.outlook import Outlook
from fitsheet.forecast.past import FEWEST_PERIODS
from fitsheet.model import Points
from fitsheet.stats.algebra import Flags, Floats, Ints
from fitsheet.stats.calendar import Calendar
from fitsheet.tables.dataset import Study


@dataclass(frozen=True)
class Forecasts:
    """For K of the batch's groups. The points are those of `wanted_points`, by their `place`."""

    groups: Ints
    timeline: PeriodGrid
    outlook: Outlook
    is_forecast: Flags
    """(K, M): false for padding, and for a point that lies on the line."""


def silent_periods(calendar: Calendar, study: Study, latest: float) -> Ints:
    """Where absent periods are zeros, each series runs on to the `latest` time of any."""
    if study.config.predict.absent != "zero":
        return np.zeros(len(calendar.time), dtype=np.int64)
    return calendar.steps_to(np.full((len(calendar.time), 1), latest), MOST_PERIODS)[:, 0]


def look_ahead(
    fit: LeastSquares, calendar: Calendar, wanted: pl.DataFrame, history: Points, silent: Ints, study: Study
) -> Forecasts | None:
    """None if every point is left to the line. `history` has the plan's lags and stocks."""
    model = fit.model
    if wanted.is_empty() or model.intervals != "auto" or model.absorbed or study.config.model.pool:
        return None
    spread_out = PointGrid.of(wanted, len(fit.batch)).spread_out
    at = {x.column: spread_out(wanted[x.column]) for x in model.inputs}
    time = spread_out(wanted[time_column(model)])
    steps = spread_out(wanted["step"].fill_null(0), 0).astype(np.int64)
    if (is_given := spread_out(wanted["step"].is_null(), 0) > 0).any():
        since_silence = steps_ahead(model, calendar, time) - np.where(np.isnan(time), 0, silent[:, None])
        steps = np.where(is_given, since_silence, steps)
    at["time_value"] = np.where(np.isnan(time), calendar.time[:, -1:], time)
    is_forecast = (steps > 0) & (steps < MOST_PERIODS - silent[:, None]) & _suits(fit, calendar, study)[:, None]
    if not is_forecast.any():
        return None

    planned = regressors_at(fit, at)
    if history:
        with_history = regressors_at(fit, at | history)
        planned = np.where(np.isnan(with_history), planned, with_history)
    timeline = lay_out(fit, calendar, silent, study)
    is_forecast &= ((~np.isnan(timeline.past.values)).sum(axis=1) >= FEWEST_PERIODS)[:, None]
    if not (groups := np.flatnonzero(is_forecast.any(axis=1))).size:
        return None
    is_forecast = is_forecast[groups]
    timeline, planned = _only_the_planned(timeline.take(groups), planned[groups], is_forecast)
    outlook = timeline.outlook(np.where(is_forecast, steps[groups], 1), planned)
    return Forecasts(groups, timeline, outlook, is_forecast)


def _suits(fit: LeastSquares, calendar: Calendar, study: Study) -> Flags:
    """Not an exact fit, effects that show between the rows of a period, or a season over irregular dates."""
    suits = ~fit.solution.exact | (study.config.predict.absent == "zero")
    if regressor_places(fit.model):
        suits &= ~is_crowded(calendar)
    return suits & calendar.regular if fit.model.season else suits


def _only_the_planned(timeline: PeriodGrid, planned: Floats, is_forecast: Flags) -> tuple[PeriodGrid, Floats]:
    """A control that is never planned is part of the noise. One that only some points leave out is at its mean."""
    past, is_given = timeline.past, ~np.isnan(planned) & is_forecast[:, None]
    is_planned = is_given.any(axis=2, keepdims=True)
    regressors = np.where(is_planned, past.regressors, 0)
    seen = ~np.isnan(past.values)[:, None]
    means = (regressors * seen).sum(axis=2, keepdims=True) / seen.sum(axis=2, keepdims=True)
    kept = is_given.any(axis=(0, 2))
    return replace(timeline, past=replace(past, regressors=regressors[:, kept])), np.where(is_given, planned, means)[
        :, kept
    ]

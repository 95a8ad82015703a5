"""Refits each series without its latest periods and predicts them, beside the forecast that needs no model."""

import numpy as np

from fitsheet.batch.fitted import FEWEST_HELD_OUT, MOST_HELD_OUT, Backtest, Screening
from fitsheet.fit.ahead import Forecasts
from fitsheet.fit.classical import left_out_errors
from fitsheet.fit.intervals import Uncertainty
from fitsheet.fit.least_squares import LeastSquares, solve
from fitsheet.fit.prediction_interval import PredictionInterval
from fitsheet.fit.replay import replay
from fitsheet.fit.spread import driver_values, fit_spread
from fitsheet.stats.algebra import Floats, Ints, find_in_rows
from fitsheet.stats.autoregression import by_period
from fitsheet.stats.calendar import Calendar, infer_calendar

_FEWEST_SPARE_ROWS = 3
_ROUNDING = 1e-9


def _naive_forecasts(fit: LeastSquares, calendar: Calendar, known: Ints, rows: Ints) -> tuple[Floats, Floats]:
    """For the held-out rows: the last known period's y, and y whole cycles earlier (NaN if that period is missing)."""
    batch, groups = fit.batch, np.arange(len(known))[:, None]
    sums = by_period(np.stack([batch.y * batch.mask, batch.mask], axis=1), batch.mask, calendar.period)
    means = sums[:, 0] / sums[:, 1]
    last = known[:, None] - 1
    position, cycle = calendar.position, calendar.shortest_cycle[:, None]
    ahead = position[groups, rows] - position[groups, last]
    wanted = np.nan_to_num(position[groups, rows] - np.ceil(ahead / cycle) * cycle, nan=-1, neginf=-1)
    found, is_found = find_in_rows(position, wanted)
    seasonal = np.where(is_found & (found <= last), means[groups, calendar.period[groups, found]], np.nan)
    return means[groups, calendar.period[groups, last]], seasonal


def backtest(fit: LeastSquares, screening: Screening, calendar: Calendar, forecasts: Forecasts | None) -> Backtest:
    """Of the forecast, where a group has one, and otherwise of the line."""
    if forecasts is None:
        return _of_the_line(fit, screening, calendar)
    if len(forecasts.groups) == len(fit.batch):
        return replay(forecasts)
    merged = np.array(_of_the_line(fit, screening, calendar))
    merged[:, forecasts.groups] = replay(forecasts)
    return Backtest(*merged)


def _of_the_line(fit: LeastSquares, screening: Screening, calendar: Calendar) -> Backtest:
    batch, model = fit.batch, fit.model
    held = np.minimum(calendar.periods // 4, MOST_HELD_OUT)
    held[held < FEWEST_HELD_OUT] = 0
    if not held.any():
        return Backtest(*np.full((len(Backtest._fields), len(batch)), np.nan))
    known = ((calendar.period < (calendar.periods - held)[:, None]) & batch.real).sum(axis=1)
    earlier = solve(batch.head(known), model)
    past, solution = earlier.batch, earlier.solution
    assert past.time is not None
    drivers = driver_values(model, past.values, solution.fitted)
    spread = fit_spread(drivers, solution.residual, past.mask * screening.kept)
    past_calendar = infer_calendar(past.time, past.real, calendar.dated)
    # No lessons are given, since they were learnt from the held-out periods too.
    uncertainty = Uncertainty(earlier, left_out_errors(solution), spread, past_calendar, may_refit=False)

    places = known[:, None] + np.arange((batch.n - known).max())
    used, rows = places < batch.n[:, None], np.minimum(places, batch.n[:, None] - 1)
    held_out = batch.at(rows)
    actual = held_out[model.response.column]
    located = earlier.locate(earlier.design.centred(held_out))
    line = earlier.line(located, held_out)
    below, above = PredictionInterval(uncertainty, located, held_out).reach
    error = np.take_along_axis(fit.solution.response, rows, 1) - line
    rounding = _ROUNDING * np.abs(line)

    def mean(values: Floats) -> Floats:
        return np.asarray(np.where(used, values, 0).sum(axis=1) / used.sum(axis=1))

    naive, seasonal = (mean(np.abs(actual - forecast)) for forecast in _naive_forecasts(fit, calendar, known, rows))
    coverage = mean(((error >= -below - rounding) & (error <= above + rounding)).astype(np.float64))
    mean_error = mean(np.abs(actual - model.response.in_units(line)))
    yardstick = np.fmin(naive, seasonal)
    results = held, mean_error, yardstick, seasonal < naive, coverage, mean_error / yardstick
    ran = (
        (held > 0)
        & earlier.usable
        & (earlier.design.present == fit.design.present).all(axis=1)
        & (solution.df >= _FEWEST_SPARE_ROWS)
    )
    return Backtest(*(np.where(ran, values, np.nan) for values in results))

"""Refits each series without its latest periods and predicts them, beside the forecast that needs no model."""

import numpy as np

from fitsheet.batch.fitted import Backtest, Screening
from fitsheet.days import DAYS_PER_YEAR
from fitsheet.fit.classical import left_out_errors
from fitsheet.fit.design import in_y_units
from fitsheet.fit.intervals import Uncertainty
from fitsheet.fit.least_squares import LeastSquares, solve
from fitsheet.fit.spread import candidate_drivers, driver_values, fit_spread
from fitsheet.stats.algebra import Floats, Ints
from fitsheet.stats.autoregression import by_period
from fitsheet.stats.calendar import Calendar, infer_calendar

MOST_PERIODS = 12
FEWEST_PERIODS = 3


def _cycle(calendar: Calendar) -> Floats:
    """Steps in the shortest seasonal cycle; zero if there is none."""
    step = calendar.step
    days = np.select([step < 0.9, step < 1.5, step < 200], [1, np.where(calendar.workdays, 5, 7), DAYS_PER_YEAR], 0)
    return np.where(calendar.dated & calendar.regular, np.rint(days / step), 0)


def _naive_forecasts(fit: LeastSquares, calendar: Calendar, known: Ints, rows: Ints) -> tuple[Floats, Floats]:
    """For the held-out rows: the last known period's y, and y whole cycles earlier (NaN if that period is missing)."""
    batch, groups = fit.batch, np.arange(len(known))[:, None]
    sums = by_period(np.stack([batch.y * batch.weight, batch.weight], axis=1), batch.weight, calendar.period)
    means = sums[:, 0] / sums[:, 1]
    last = known[:, None] - 1
    position, cycle = calendar.position, _cycle(calendar)[:, None]
    ahead = position[groups, rows] - position[groups, last]
    wanted = np.nan_to_num(position[groups, rows] - np.ceil(ahead / cycle) * cycle, nan=-1, neginf=-1)
    # Lifting each group above the one before lets one search serve them all.
    lift = groups * (position.max() + 1)
    found = np.searchsorted((position + lift).ravel(), wanted + lift) - groups * position.shape[1]
    found = np.clip(found, 0, last)
    seasonal = np.where(position[groups, found] == wanted, means[groups, calendar.period[groups, found]], np.nan)
    return means[groups, calendar.period[groups, last]], seasonal


def backtest(fit: LeastSquares, screening: Screening, calendar: Calendar) -> Backtest:
    batch, model = fit.batch, fit.design.model
    held = np.minimum(calendar.periods // 4, MOST_PERIODS)
    held[held < FEWEST_PERIODS] = 0
    if not held.any():
        return Backtest(*np.full((5, len(batch)), np.nan))
    known = ((calendar.period < (calendar.periods - held)[:, None]) & batch.real).sum(axis=1)
    earlier = solve(batch.head(known))
    past, solution = earlier.batch, earlier.solution
    assert past.time is not None
    drivers = driver_values(model, past.x, solution.response - solution.residual, past.time)
    spread = fit_spread(drivers, candidate_drivers(model), solution.residual, past.weight * screening.kept)
    past_calendar = infer_calendar(past.time, past.real, calendar.dated)
    uncertainty = Uncertainty(earlier, left_out_errors(solution), spread, past_calendar)

    places = known[:, None] + np.arange((batch.n - known).max())
    used, rows = places < batch.n[:, None], np.minimum(places, batch.n[:, None] - 1)
    x, time = np.take_along_axis(batch.x, rows[:, None], 2), np.take_along_axis(calendar.time, rows, 1)
    actual = np.take_along_axis(batch.y, rows, 1)
    located = earlier.locate(earlier.design.centred(x, time))
    line = earlier.line(located)
    below, above = uncertainty.new_row(located, x, time)
    error = np.take_along_axis(fit.solution.response, rows, 1) - line
    rounding = 1e-9 * np.abs(line)

    def mean(values: Floats) -> Floats:
        return np.asarray(np.where(used, values, 0).sum(axis=1) / used.sum(axis=1))

    naive, seasonal = (mean(np.abs(actual - forecast)) for forecast in _naive_forecasts(fit, calendar, known, rows))
    coverage = mean(((error >= -below - rounding) & (error <= above + rounding)).astype(np.float64))
    results = held, mean(np.abs(actual - in_y_units(line, model))), np.fmin(naive, seasonal), seasonal < naive, coverage
    ran = (held > 0) & earlier.usable & (solution.rank == fit.solution.rank) & (solution.df >= 3)
    return Backtest(*(np.where(ran, values, np.nan) for values in results))

"""Fits OLS to a batch of groups, screens its rows, and predicts."""

import numpy as np

from fitsheet.batch.fitted import Fitted, Series
from fitsheet.fit.breakpoint import find_shift
from fitsheet.fit.classical import left_out_errors
from fitsheet.fit.deletion import find_influence
from fitsheet.fit.design import on_model_scale
from fitsheet.fit.holdout import backtest
from fitsheet.fit.intervals import Uncertainty
from fitsheet.fit.least_squares import LeastSquares
from fitsheet.fit.screening import screen
from fitsheet.stats.calendar import infer_calendar


def diagnose(fit: LeastSquares) -> tuple[Fitted, Uncertainty]:
    """What the checks need, and what intervals need, for a batch whose groups are all usable."""
    batch, solution, model = fit.batch, fit.solution, fit.design.model
    calendar, shift, target = None, None, solution.residual
    if batch.time is not None and model.time is not None:
        calendar = infer_calendar(batch.time, batch.real, batch.study.kinds[model.time] != "number")
        shift, target = find_shift(fit, calendar)
    screening = screen(fit, target)
    uncertainty = Uncertainty(fit, left_out_errors(solution), screening.spread, calendar)
    errors = np.sqrt(uncertainty.classical_variance(solution.to_slopes.mT))
    margins = uncertainty.margin(solution.to_slopes.mT).half_width
    influence = find_influence(fit, screening, uncertainty.left_out, errors, margins)
    series = None
    if calendar is not None and shift is not None and uncertainty.carryover is not None:
        series = Series(calendar, shift, uncertainty.carryover.summary, backtest(fit, screening, calendar))
    return Fitted(
        batch, solution, screening, influence, on_model_scale(batch.x, model), errors, margins, series
    ), uncertainty

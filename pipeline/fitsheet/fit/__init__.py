"""Fits a model by OLS to batches of groups, screens their rows, and predicts."""

from collections.abc import Iterator
from dataclasses import replace
from functools import partial

import numpy as np
import polars as pl

from fitsheet.batch.fitted import Fitted, Screening, Series, Shift
from fitsheet.batch.padding import batches
from fitsheet.fit.ahead import Forecasts
from fitsheet.fit.breakpoint import find_shift, is_mostly_flagged
from fitsheet.fit.classical import left_out_errors
from fitsheet.fit.deletion import find_influence
from fitsheet.fit.forms.excusing import Excuses
from fitsheet.fit.holdout import backtest
from fitsheet.fit.intervals import Uncertainty
from fitsheet.fit.least_squares import LeastSquares, solve
from fitsheet.fit.replay import recent_past
from fitsheet.fit.sample import prepared
from fitsheet.fit.screening import screen
from fitsheet.model import Model
from fitsheet.stats.algebra import Flags
from fitsheet.stats.calendar import Calendar, infer_calendar
from fitsheet.tables.dataset import Study


def attempts(rows: pl.DataFrame, model: Model) -> Iterator[LeastSquares]:
    """A first fit of each batch of these `OBSERVATIONS`. Some of its groups may not be `usable`."""
    measures = [variable.column for variable in model.measures]
    for batch in batches(rows.rechunk(), measures, len(model.coefficients)):
        yield solve(prepared(batch, model), model)


def usable_part(attempt: LeastSquares) -> LeastSquares | None:
    return part_of(attempt, attempt.usable)


def part_of(attempt: LeastSquares, chosen: Flags) -> LeastSquares | None:
    if chosen.all():
        return attempt
    return solve(attempt.batch.take(chosen), attempt.model) if chosen.any() else None


def calendar_of(fit: LeastSquares, study: Study) -> Calendar | None:
    time, is_sparse = fit.model.time, study.config.predict.absent == "zero"
    return (
        infer_calendar(fit.batch.values[time.column], fit.batch.real, time.is_date, is_sparse=is_sparse)
        if time
        else None
    )


def _shift_and_outliers(
    fit: LeastSquares, study: Study, calendar: Calendar | None, excuses: Excuses
) -> tuple[Shift | None, Screening]:
    """Rows are judged against their own stretch of a series, unless they then show that there was no step."""
    settings, residual = study.config.checks, fit.solution.residual
    screened = partial(screen, fit, settings=settings, tails=study.lessons.tails, remaining=excuses.outliers)
    if calendar is None:
        return None, screened(residual)
    shift, target = find_shift(fit, calendar, settings)
    screening = screened(target)
    # An odd spell can fake a step. The stretch after it then lies off its new level, and on the line without one.
    if (is_false := shift.found & is_mostly_flagged(shift, fit.batch, screening.outlier)).any():
        is_false &= ~is_mostly_flagged(shift, fit.batch, screened(residual).outlier)
    if not is_false.any():
        return shift, screening
    shift = replace(shift, found=shift.found & ~is_false, p_value=np.where(is_false, 1, shift.p_value))
    return shift, screened(np.where(is_false[:, None], residual, target))


def diagnose(
    fit: LeastSquares, study: Study, calendar: Calendar | None, forecasts: Forecasts | None = None
) -> tuple[Fitted, Uncertainty]:
    """What the checks need, and what intervals need, for a batch whose groups are all usable."""
    batch, solution, model, settings = fit.batch, fit.solution, fit.model, study.config.checks
    excuses = Excuses.of(fit, study)
    shift, screening = _shift_and_outliers(fit, study, calendar, excuses)
    may_refit = not study.config.model.pool
    uncertainty = Uncertainty(fit, left_out_errors(solution), screening.spread, calendar, may_refit, study.lessons)
    refit = uncertainty.refit
    lead = refit.uncertainty if refit else uncertainty
    errors = np.sqrt(lead.classical_variance(lead.fit.solution.to_slopes.mT))
    margins = uncertainty.margin(solution.to_slopes.mT).half_width
    left_out, plain_margins = lead.left_out, margins
    if refit:
        plain_margins = uncertainty.plain_margin(solution.to_slopes.mT, serial=True).half_width
        # The first row alone is not whitened, so it stands for the whole series' level and is no row to leave out.
        left_out = left_out.copy()
        left_out[uncertainty.is_refit, 0] = 0
    influence = find_influence(lead.fit, screening, left_out, errors, margins, settings)
    influence = excuses.influence(influence, lead.fit.solution.to_slopes)
    if refit:
        influence = replace(influence, change=refit.whitened.in_plain_basis(influence.change))
    series = None
    if calendar and shift and uncertainty.carryover:
        tested = backtest(fit, screening, calendar, forecasts)
        recent = recent_past(forecasts, calendar) if forecasts else None
        series = Series(calendar, shift, uncertainty.carryover.summary, tested, recent)
    slopes, is_refit = lead.fit.solution.slopes, uncertainty.is_refit
    fitted = Fitted(
        batch, model, solution, screening, influence, fit.x, fit.active, fit.factor_inverse, is_refit, slopes, errors,
        margins, plain_margins, series, study.lessons,
    )  # fmt: skip
    return fitted, uncertainty

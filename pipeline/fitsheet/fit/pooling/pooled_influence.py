"""Which rows a pooled slope rests on. One that would turn the group's own slope may hardly move it."""

from dataclasses import replace

import numpy as np

from fitsheet.batch.fitted import Fitted, Influence
from fitsheet.config.model import CheckSettings
from fitsheet.fit.least_squares import LeastSquares
from fitsheet.fit.pooling.pooled_line import PooledLine
from fitsheet.stats.algebra import any_along, pick, project

_HARDLY_BORROWED = 0.1  # Up to this share, a row that decides the own slope decides the pooled one.


def no_influence(fit: LeastSquares) -> Influence:
    """For groups whose rows are too few to be judged."""
    return Influence(
        rows=np.zeros_like(fit.batch.real),
        predictor=np.zeros(len(fit.batch), dtype=np.int64),
        change=np.full(fit.solution.coordinates.shape, np.nan),
        errors_without=np.full(fit.solution.slopes.shape, np.nan),
        decider=np.full(len(fit.batch), -1),
        slope_without_decider=np.full(len(fit.batch), np.nan),
    )


def with_pooled_slopes(fitted: Fitted, line: PooledLine, settings: CheckSettings) -> Fitted:
    """So that the checks weigh, and quote, the slopes that the report leads with."""
    solution, own = line.fit.solution, fitted.influence
    margin = line.margin(solution.to_slopes.mT)
    change = line.change_without(own.rows)
    moves = project(solution.to_slopes, change)
    size = np.nan_to_num(np.abs(moves) / np.maximum(margin.error, settings.slope_change * np.abs(solution.slopes)))
    matters = any_along(own.rows)
    if settings.influence_rule == "slope":
        matters &= size.max(axis=1) > 1
    predictor = np.where(matters, size.argmax(axis=1), own.predictor)
    is_own = pick(line.shares_borrowed[:, fitted.model.slope_places], predictor) < _HARDLY_BORROWED
    influence = Influence(
        rows=own.rows & matters[:, None],
        predictor=predictor,
        change=np.where(matters[:, None], change, np.nan),
        errors_without=np.where(matters[:, None], np.fmin(own.errors_without, margin.error), np.nan),
        decider=np.where(is_own & (predictor == own.predictor), own.decider, -1),
        slope_without_decider=own.slope_without_decider + pick(solution.slopes - fitted.slopes, predictor),
    )
    return replace(
        fitted, influence=influence, slopes=solution.slopes, slope_error=margin.error, slope_margin=margin.half_width
    )

"""Would `model.pool` predict held-out rows better than each group's own line does?"""

import numpy as np
import polars as pl

from fitsheet.batch.fitted import Solution
from fitsheet.config.conflicts import pooling_conflicts
from fitsheet.fit import part_of
from fitsheet.fit.forms.held_out import HeldOut, Scored
from fitsheet.fit.forms.search import CLEAR
from fitsheet.fit.least_squares import LeastSquares, solve
from fitsheet.fit.pooling.pooled_line import borrow
from fitsheet.fit.pooling.prior import learn_prior, obstacle
from fitsheet.fit.trial import Trial
from fitsheet.stats.algebra import Flags, Floats
from fitsheet.tables.line_prior import LinePrior, PoolingScore

_LEAST_GAIN = 0.05  # Of the held-out error. Less is not worth lines that depend on one another.
_FEWEST_SPARE_ROWS = 3  # With fewer, a line through all rows but one is wild, and anything would beat it.
_FOLDS = 5
_MANY_GROUPS = 50  # Among so many, one row has no say in what they have in common.


def score_pooling(trial: Trial, labels: pl.DataFrame) -> PoolingScore | None:
    """None where it is set already, is not possible or could not gain enough, and for series."""
    settings = trial.study.config.model
    if settings.pool or settings.time or any(pooling_conflicts(settings)) or _most_gain(trial) < _LEAST_GAIN:
        return None
    if obstacle(trial.attempts, trial.study, labels) or not (prior := learn_prior(trial.attempts, trial.study)):
        return None
    held_out = HeldOut(trial, _is_scored)
    if not held_out.is_scored.any():
        return None
    score = _score(held_out, _errors(held_out, prior))
    if score.is_recommended and sum(len(fit.batch) for fit in trial.fits) < _MANY_GROUPS:
        return _score(held_out, _errors_of_folds(trial, held_out))
    return score


def _is_scored(solution: Solution) -> Flags:
    return (solution.df >= _FEWEST_SPARE_ROWS) & ~solution.exact


def _most_gain(trial: Trial) -> float:
    """Were every line known exactly. A row that is left out errs by sigma over the root of one less its leverage."""
    spare = sum(int(fit.solution.df.sum()) for fit in trial.fits)
    rows = sum(int(fit.batch.n.sum()) for fit in trial.fits)
    return float(1 - np.sqrt(spare / rows)) if rows else 0.0


def _errors(held_out: HeldOut, prior: LinePrior) -> Floats:
    """Each row's, when its own group's line is pooled without it."""
    return held_out.errors(tuple(borrow(fit, prior).fit for fit in held_out.configured.fits))


def _errors_of_folds(trial: Trial, held_out: HeldOut) -> Floats:
    """The same, when what the groups have in common is learnt without it too."""
    errors = held_out.configured.errors.copy()
    folds = np.asarray(trial.rows.select(pl.col("y_value").rank("ordinal").over("group_id") % _FOLDS).to_series())
    folds = (folds + trial.rows["group_id"].to_numpy()) % _FOLDS
    for fold in range(_FOLDS):
        known = (_without(attempt, folds == fold) for attempt in trial.attempts)
        if prior := learn_prior([fit for fit in known if fit], trial.study):
            errors = np.where(folds == fold, _errors(held_out, prior), errors)
    return errors


def _without(attempt: LeastSquares, is_left_out: Flags) -> LeastSquares | None:
    batch = attempt.batch.where(attempt.batch.real & ~is_left_out[attempt.batch.source])
    return part_of(solve(batch, attempt.model), batch.n > 0)


def _score(held_out: HeldOut, errors: Floats) -> PoolingScore:
    ratio = held_out.error_ratio(Scored(held_out.configured.fits, errors))
    evidence = held_out.evidence(errors, held_out.configured.errors)
    return PoolingScore(ratio, ratio <= 1 - _LEAST_GAIN and evidence >= CLEAR)

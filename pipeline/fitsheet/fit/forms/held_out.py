"""Each row's error, in y's own units, under a fit that has not seen it."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import cached_property
from operator import attrgetter

import numpy as np

from fitsheet.batch.fitted import Solution
from fitsheet.fit import calendar_of
from fitsheet.fit.breakpoint import find_shift
from fitsheet.fit.classical import FULL_LEVERAGE, left_out_errors
from fitsheet.fit.least_squares import LeastSquares, solve
from fitsheet.fit.sample import prepared
from fitsheet.fit.trial import Trial
from fitsheet.model import Model
from fitsheet.stats.algebra import Flags, Floats, Ints, ascending, quantile, refit

_ORIGINS = (0.55, 0.7, 0.85)  # Shares of a series. From each, the periods up to the next are predicted.
_CLUSTER_FOLDS, _FEWEST_UNITS = 5, 4
_UNSEEN = 1e6  # A leverage that only a season or a side of a bend which the fit has not met can have.
_FENCE, _WIDE_GAP = 1.5, 1.0  # Interquartile ranges. The first is that of Tukey's box plot.
_WILD = 8.0  # Median errors: 5.4 standard deviations, which normal errors pass once in ten million.
_MOST_CORRELATION = 0.7  # Gains that hardly vary look like a random walk, and would never be believed.
_ROUNDING = 1e-4  # Beside a wild x, two fits that are the same can differ by this share, and always one way.
_MOST_UNPREDICTED = 1 / 3  # The first origin of two years of months has not yet seen every month.


@dataclass(frozen=True)
class Scored:
    """Arrays here and in `HeldOut` have one value for each of the trial's rows."""

    fits: tuple[LeastSquares, ...]
    errors: Floats
    """NaN for a row that is not held out, or that the others cannot predict."""


class HeldOut:
    """A series is scored on its later periods, and clustered rows on other clusters. Else each row is left out."""

    def __init__(self, trial: Trial, is_judged: Callable[[Solution], Flags] = attrgetter("judged")) -> None:
        """`is_judged` picks the groups to score."""
        self._rows, self._study, self._model = trial.rows, trial.study, trial.study.model
        self._fits = tuple(fit for fit in trial.fits if is_judged(fit.solution).any())
        self._is_judged = self._flat([is_judged(fit.solution)[:, None] & fit.batch.real for fit in self._fits]) == 1
        self.configured = Scored(self._fits, self.errors(self._fits))
        self.is_scored = np.isfinite(self.configured.errors)

    def score(self, model: Model) -> Scored | None:
        """None if it cannot predict enough of the rows. The others keep the configured model's error."""
        fits = tuple(solve(prepared(fit.batch.whole or fit.batch, model), model) for fit in self._fits)
        errors = self.errors(fits)
        if np.isnan(errors[self.is_scored]).mean() > _MOST_UNPREDICTED:
            return None
        return Scored(fits, np.where(np.isnan(errors), self.configured.errors, errors))

    def error_ratio(self, scored: Scored) -> float:
        """Its root mean square error over the configured model's."""
        ours, theirs = scored.errors[self.is_scored], self.configured.errors[self.is_scored]
        return float(np.linalg.norm(ours) / np.linalg.norm(theirs))

    def in_bulk(self, new: Scored, old: Scored) -> tuple[Floats, Floats]:
        """Their errors without the rows far out in x, to which a bend could simply reach out."""
        if self._is_in_bulk[self._is_judged].all():
            return new.errors, old.errors
        return self.errors(new.fits, self._is_in_bulk), self.errors(old.fits, self._is_in_bulk)

    def wild_rows(self, scored: Scored) -> Flags:
        """Those that even this form leaves far out, as it would a typing error."""
        each = []
        for fit in scored.fits:
            size, batch = np.nan_to_num(np.abs(left_out_errors(fit.solution))), fit.batch
            usual = quantile(ascending(size, batch.real), batch.n, 0.5)[:, None]
            each.append((size > _WILD * usual) & (usual > 0))
        return np.asarray((self._flat(each, scored.fits) == 1) & self._is_judged)

    def without_wild_rows(self, new: Scored, old: Scored) -> tuple[Floats, Floats]:
        """A logarithm softens such a row's pull, but the cure for that is to mend the row."""
        is_used = ~self.wild_rows(new)
        return self.errors(new.fits, is_used), self.errors(old.fits, is_used)

    def beside_steps(self, new: Scored, old: Scored) -> tuple[Floats, Floats]:
        """Their errors once both allow for the lasting steps that the old form leaves, which a trend would mimic.

        Both are fitted to the new form's rows, or a lag would gain by setting a wild first row aside.
        """
        is_shared = self._flat([fit.batch.real for fit in new.fits], new.fits) == 1
        is_after = self._flat([self._is_after_step(fit) for fit in old.fits], old.fits) == 1
        if not is_after.any() and is_shared[self._is_judged].all():
            return new.errors, old.errors
        step = is_after if is_after.any() else None
        return self.errors(new.fits, is_shared, step), self.errors(old.fits, is_shared, step)

    def evidence(self, new: Floats, old: Floats, *, is_periodic: bool = False) -> float:
        """By how many standard errors the new errors are smaller: in y's units or, if that is clearer, row for row.

        `is_periodic` says that they differ by a season, whose gain comes in runs by design and not by a lucky drift.
        """
        ours, theirs = np.abs(new), np.abs(old)
        ours = np.where(np.isclose(ours, theirs, rtol=_ROUNDING, atol=0), theirs, ours)
        scores = []
        for all_gains in (theirs - ours, (theirs - ours) / (theirs + ours)):
            is_known = self.is_scored & np.isfinite(all_gains)
            gains, is_serial = all_gains[is_known], self._model.time is not None and not is_periodic
            scores.append(_z_score(gains, self._units[is_known], is_serial=is_serial))
            # Series may share a shock, so their number is evidence only of a gain that lasts from origin to origin.
            if self._model.time and (np.bincount(self._folds[is_known], gains, len(_ORIGINS)) > 0).all():
                scores.append(_z_score(gains, self._rows["group_id"].to_numpy()[is_known], is_serial=False))
        return max(scores)

    def errors(self, fits: tuple[LeastSquares, ...], is_used: Flags | None = None, step: Flags | None = None) -> Floats:
        """Of the rows that are used. A `step` in a series is one more column."""
        each = []
        for fit in fits:
            solution, batch = fit.solution, fit.batch
            used = batch.real & fit.usable[:, None]
            if is_used is not None:
                used &= is_used[batch.source]
            if self._model.time or self._model.cluster:
                missed = self._fold_errors(fit, used, step)
            elif is_used is None:
                missed = left_out_errors(solution)
            else:
                line = refit(solution.basis, solution.residual, used.astype(np.float64), solution.has_constant)
                room = 1 - line.leverage()
                missed = np.where(room > FULL_LEVERAGE, line.residual / room, np.nan)
            predicted = fit.model.response.in_units(solution.response - missed / solution.scale)
            each.append(np.where(used, (batch.y - predicted) * solution.scale, np.nan))
        return np.where(self._is_judged, self._flat(each, fits), np.nan)

    def _fold_errors(self, fit: LeastSquares, used: Flags, step: Flags | None) -> Floats:
        solution, folds, columns = fit.solution, self._folds[fit.batch.source], fit.solution.basis
        if step is not None:
            after = solution.trial_columns(step[fit.batch.source][:, None].astype(np.float64))
            columns = np.concatenate([columns, after], axis=1)
        missed = np.full(used.shape, np.nan)
        for fold in range(len(_ORIGINS) if self._model.time else _CLUSTER_FOLDS):
            is_known = used & (folds < fold if self._model.time else folds != fold)
            line = refit(columns, solution.residual, is_known.astype(np.float64), False)
            is_predicted = used & (folds == fold) & (line.leverage() < _UNSEEN)
            missed[is_predicted] = line.residual[is_predicted]
        return missed

    def _is_after_step(self, fit: LeastSquares) -> Flags:
        calendar = calendar_of(fit, self._study)
        assert calendar
        shift, _ = find_shift(fit, calendar, self._study.config.checks)
        return shift.found[:, None] & (np.arange(fit.batch.real.shape[1]) >= shift.first_row[:, None])

    @cached_property
    def _units(self) -> Ints:
        """Rows that share a period or a cluster do not err independently."""
        shared = self._model.time or self._model.cluster
        if shared is None:
            return np.arange(self._rows.height)
        return np.asarray(self._rows[shared.column].rank("dense").to_numpy(), dtype=np.int64)

    @cached_property
    def _folds(self) -> Ints:
        """A series' first rows are in fold -1, which is never held out."""
        if not self._model.time:
            return self._units % _CLUSTER_FOLDS
        each = []
        for fit in self._fits:
            time, n = fit.batch.values[self._model.time.column], fit.batch.n
            each.append(np.sum([time > quantile(time, n, share)[:, None] for share in _ORIGINS], axis=0) - 1)
        return np.nan_to_num(self._flat(each), nan=-1).astype(np.int64)

    @cached_property
    def _is_in_bulk(self) -> Flags:
        return np.asarray(self._flat([_far_rows(_amounts(fit), fit.batch.real)[0] for fit in self._fits]) == 0)

    def _flat(self, arrays: "list[Floats] | list[Flags]", fits: tuple[LeastSquares, ...] | None = None) -> Floats:
        """From a (G, N) array for each fit."""
        flat = np.full(self._rows.height, np.nan)
        for fit, values in zip(fits or self._fits, arrays, strict=True):
            flat[fit.batch.source[fit.batch.real]] = values[fit.batch.real]
        return flat


def has_clumps(scored: Scored) -> bool:
    """Most of the rows far out in x stand apart, on this form's scale, so nothing shows what lies in between.

    A small group has such gaps by chance, and the other groups' rows then fill them.
    """
    amounts = [_amounts(fit) for fit in scored.fits]
    masks = [fit.batch.real for fit in scored.fits]
    far, parted = np.sum([np.sum(_far_rows(*pair), axis=(1, 2)) for pair in zip(amounts, masks, strict=True)], axis=0)
    if 2 * parted <= far:
        return False
    together = np.hstack([values[:, real] for values, real in zip(amounts, masks, strict=True)])[:, None]
    return bool(_far_rows(together, np.ones(together.shape[1:], dtype=np.bool_))[1].any())


def _z_score(gains: Floats, units: Ints, *, is_serial: bool) -> float:
    """Of their mean, where only different units err independently."""
    is_present = np.bincount(units) > 0
    if is_present.sum() < _FEWEST_UNITS:
        return 0.0
    sums = np.bincount(units, gains - gains.mean())[is_present]
    df = len(sums) - 1.0
    variance = sums @ sums * len(sums) / df
    if is_serial:
        correlation = np.clip(sums[1:] @ sums[:-1] / (sums @ sums), 0, _MOST_CORRELATION)
        inflation = (1 + correlation) / (1 - correlation)
        variance, df = variance * inflation, df / inflation
    t = gains.sum() / np.sqrt(variance)
    return float(np.nan_to_num(np.sign(t) * np.sqrt(df * np.log1p(t * t / df))))  # Student's t as z (Wallace, 1959).


def _amounts(fit: LeastSquares) -> Floats:
    """(k, G, N): each x and control that is an amount, on the model's scale."""
    amounts = (x for x in (*fit.model.x, *fit.model.controls) if x.is_amount)
    return np.array([x.on_scale(fit.batch.values[x.column]) for x in amounts]).reshape(-1, *fit.batch.real.shape)


def _far_rows(amounts: Floats, real: Flags) -> tuple[Flags, Flags]:
    """Those beyond the fences of some x; and of these, those that a wide gap parts from all the nearer rows."""
    is_far, is_parted = np.zeros_like(real), np.zeros_like(real)
    for values in amounts:
        ordered = ascending(values, real)
        low, high = (quantile(ordered, real.sum(axis=1), share)[:, None] for share in (0.25, 0.75))
        beyond_box = np.where(high > low, np.maximum(low - values, values - high) / (high - low), 0)
        far = real & (beyond_box > _FENCE)
        gap = np.where(far, beyond_box, np.inf).min(axis=1) - np.where(real & ~far, beyond_box, 0).max(axis=1)
        is_far |= far
        is_parted |= far & (gap > _WIDE_GAP)[:, None]
    return is_far, is_parted

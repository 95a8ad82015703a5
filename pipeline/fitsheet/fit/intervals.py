"""The intervals that the report leads with, for coefficients and for the line."""

from dataclasses import dataclass, field
from functools import cached_property

import numpy as np

from fitsheet.batch.fitted import Solution, Spread
from fitsheet.fit.classical import hc3_covariance, left_out_errors, newey_west_covariance
from fitsheet.fit.clusters import Clustering, cluster_covariance
from fitsheet.fit.error_shape import ErrorSample, ErrorShape
from fitsheet.fit.least_squares import LeastSquares
from fitsheet.fit.persistence import Autocorrelation, estimate_carryover, estimate_drift
from fitsheet.fit.spread import relative
from fitsheet.fit.whitening import Whitened, whitened
from fitsheet.model import Points
from fitsheet.stats.algebra import Flags, Floats, Ints, combine, dot, quadratic
from fitsheet.stats.calendar import Calendar
from fitsheet.stats.distributions import t_cutoff
from fitsheet.tables.lessons import Lessons

METHODS = ("classical", "hc3", "ar1", "ar1+hc3", "hac", "cluster", "prais-winsten", "pooled")
CLASSICAL, HC3, AR1, AR1_HC3, HAC, CLUSTER, PRAIS_WINSTEN, POOLED = range(len(METHODS))
CARRIES_OVER = (AR1, AR1_HC3, PRAIS_WINSTEN)

# benchmarks/calibration.py measures the coverage that these give.
# `auto` leaves the classical interval unless another is wider by this factor, so that like groups read alike.
_WORTH_WIDENING = 1.05
# Blocks give a noisy variance, so they are believed only where they show a drift that the periods do not.
_DRIFT_EVIDENCE, _DRIFT_EXCESS = 0.2, 1.6
_SPREAD_EVIDENCE = 0.05
_DEPENDENT = 1e-10  # A total effect is a sum of other slopes, but for rounding.
_NEARLY_NORMAL = 30  # Degrees of freedom.


@dataclass(frozen=True)
class Margin:
    """(G, M) each."""

    error: Floats
    df: Floats
    half_width: Floats
    method: Ints
    """A place in `METHODS`."""


@dataclass(frozen=True)
class Refit:
    whitened: Whitened
    uncertainty: "Uncertainty"
    """Of the whitened rows, so that it allows for whatever the whitening has left."""


def _leverage_of_slopes(solution: Solution) -> Floats:
    """(G, N): what the x add to each row's leverage, beyond the intercept and the controls."""
    lengths = np.linalg.norm(solution.to_slopes, axis=2, keepdims=True)
    directions = np.nan_to_num(solution.to_slopes / lengths)  # (G, k, p)
    projection = np.linalg.pinv(directions, rcond=_DEPENDENT) @ directions  # (G, p, p)
    return quadratic(projection, solution.basis)


@dataclass(frozen=True)
class Uncertainty:
    fit: LeastSquares
    left_out: Floats
    spread: Spread
    calendar: Calendar | None
    may_refit: bool = True
    lessons: Lessons = field(default_factory=Lessons)
    """Without them, a new row's interval is symmetric and has no bounds."""

    @cached_property
    def refit(self) -> Refit | None:
        if not (self.may_refit and self.calendar and self.carryover):
            return None
        if not (found := whitened(self.fit, self.calendar, self.carryover)):
            return None
        left_out = left_out_errors(found.fit.solution)
        return Refit(found, Uncertainty(found.fit, left_out, self.spread, self.calendar, may_refit=False))

    @property
    def is_refit(self) -> Flags:
        return self.refit.whitened.applies if self.refit else np.zeros(len(self.fit.batch), dtype=np.bool_)

    @property
    def change(self) -> Floats:
        """(G, p): what the reported fit adds to the plain coordinates."""
        return self.refit.whitened.change if self.refit else np.zeros_like(self.fit.solution.coordinates)

    @property
    def at_rows(self) -> Floats:
        """(G, N): the reported line at each row, on the model's scale."""
        solution = self.fit.solution
        if not self.change.any():
            return solution.fitted
        return solution.fitted + combine(self.change, solution.basis) / solution.scale

    def line(self, located: Floats, at: Points | None = None) -> Floats:
        """(G, M): the reported fit, on the model's scale."""
        return self.fit.line(located, at) + combine(self.change, located)

    @cached_property
    def _clustering(self) -> Clustering | None:
        return cluster_covariance(self.fit, self.fit.model.cluster) if self.fit.model.cluster else None

    @cached_property
    def hc3(self) -> Floats:
        # The only row of a level has no error to show, and must not cost the others their interval.
        has_levels = any(variable.is_category for variable in self.fit.model.x) or self.fit.model.controls
        return hc3_covariance(self.fit.solution, np.nan_to_num(self.left_out) if has_levels else self.left_out)

    @cached_property
    def _hc3_for_auto(self) -> Floats:
        """HC3 doubles the variance of a balanced set of pairs, as it counts the leverage of each pair's level twice.

        That count is eased towards HC2's as far as the rows pull evenly on the slopes. Where a few rows decide them,
        the excess is needed.
        """
        solution = self.fit.solution
        if not any(control.is_category for control in self.fit.model.controls):
            return self.hc3
        of_slopes = _leverage_of_slopes(solution)
        evenness = of_slopes.sum(axis=1) ** 2 / dot(of_slopes, of_slopes) / self.fit.batch.n
        excused = (solution.leverage - of_slopes) * evenness[:, None]
        return hc3_covariance(solution, np.nan_to_num(self.left_out * np.sqrt(np.maximum(1 - excused, 0))))

    @cached_property
    def _hc3_df(self) -> Floats:
        """Where a few wide, far-out rows make up most of HC3, it has few degrees of freedom (Satterthwaite)."""
        spread = self.spread
        shares = self.fit.solution.leverage
        if self.fit.model.controls:
            pulls = (self.fit.solution.to_slopes @ self.fit.solution.basis) ** 2
            shares = np.nan_to_num(pulls / pulls.sum(axis=2, keepdims=True)).sum(axis=1)
        elif self.fit.model.has_intercept:
            shares = shares - self.fit.solution.basis[:, 0] ** 2
        shares = shares * relative(spread.values, spread.centre, spread.slope) ** 2
        return np.asarray(2 * shares.sum(axis=1) ** 2 / dot(shares, shares))

    @cached_property
    def hac(self) -> Floats:
        return np.full_like(self.hc3, np.nan) if self.calendar is None else newey_west_covariance(self.fit)

    @cached_property
    def carryover(self) -> Autocorrelation | None:
        return None if self.calendar is None else estimate_carryover(self.fit, self.calendar.period)

    @cached_property
    def _drift(self) -> Autocorrelation | None:
        return None if self.calendar is None else estimate_drift(self.fit, self.calendar.period)

    def cutoff(self, df: Floats | Ints) -> Floats:
        # Coarse degrees of freedom repeat, and each distinct quantile is slow.
        rounded = np.where(df < _NEARLY_NORMAL, np.round(df, 1), np.rint(df))
        return t_cutoff(np.maximum(rounded, 1), self.fit.model.rate)

    def classical_variance(self, vectors: Floats) -> Floats:
        return np.asarray(self.fit.sigma[:, None] ** 2 * (vectors**2).sum(axis=1))

    def _serial(self, vectors: Floats, variance: Floats, df: Floats) -> tuple[Floats, Floats]:
        """The variance and degrees of freedom of the widest interval: as given, or under autocorrelation."""
        for model in (self.carryover, self._drift):
            if model is None:
                continue
            other, other_df = model.variance(vectors)
            wider = other * self.cutoff(other_df) ** 2 > _WORTH_WIDENING**2 * variance * self.cutoff(df) ** 2
            if model is self._drift:
                wider &= other > _DRIFT_EXCESS * variance
                wider &= ((model.summary.p_value < _DRIFT_EVIDENCE) & (model.summary.rho > 0))[:, None]
            variance, df = np.where(wider, other, variance), np.where(wider, other_df, df)
        return variance, df

    def margin(self, vectors: Floats, *, serial: bool = True) -> Margin:
        """For linear functions of the coordinates, given as (G, p, M). `serial` lets `auto` allow for carry-over."""
        plain = self.plain_margin(vectors, serial)
        if not (serial and self.refit):
            return plain
        other = self.refit.uncertainty.margin(self.refit.whitened.to_plain.mT @ vectors)
        applies = self.is_refit[:, None]
        error = np.where(applies, other.error, plain.error)
        # The carry-over is estimated too, which leaves the refit as sure as if it had half the rows.
        df = np.where(applies, np.minimum(other.df, self.fit.solution.df[:, None] / 2), plain.df)
        return Margin(error, df, error * self.cutoff(df), np.where(applies, PRAIS_WINSTEN, plain.method))

    def plain_margin(self, vectors: Floats, serial: bool) -> Margin:
        solution, choice = self.fit.solution, self.fit.model.intervals
        variance = classical = self.classical_variance(vectors)
        df = np.broadcast_to(solution.df[:, None].astype(np.float64), variance.shape)
        method = np.full(variance.shape, CLASSICAL)
        if choice in ("hc3", "hac"):
            chosen = quadratic(self.hc3 if choice == "hc3" else self.hac, vectors)
            defined = np.isfinite(chosen)
            variance = np.where(defined, chosen, classical)
            method = np.where(defined, METHODS.index(choice), CLASSICAL)
        elif choice == "auto":
            if serial:
                variance, df = self._serial(vectors, classical, df)
            unequal = quadratic(self._hc3_for_auto, vectors) / classical
            widen = solution.judged[:, None] & (unequal > _WORTH_WIDENING**2)
            carries, uneven = variance != classical, (self.spread.p_value < _SPREAD_EVIDENCE)[:, None]
            widen &= uneven | ~carries  # Under autocorrelation the HC3 ratio is mostly noise.
            method = np.select([carries & widen, carries, widen], [AR1_HC3, AR1, HC3], CLASSICAL)
            df = np.where(widen & uneven, np.minimum(df, self._hc3_df[:, None]), df)
            variance = np.where(widen, variance * unequal, variance)
        if clustering := self._clustering:
            clustered, cluster_df = quadratic(clustering.covariance, vectors), clustering.df[:, None]
            # The noisy jackknife may not undercut the classical variance. Shocks in time may cut across clusters.
            clustered = np.maximum(clustered, classical)
            is_serial = np.isin(method, CARRIES_OVER) & (variance > clustered)
            variance = np.where(is_serial, variance, clustered)
            df = np.where(is_serial, np.minimum(df, cluster_df), cluster_df)
            method = np.where(is_serial, method, CLUSTER)
        error = np.sqrt(variance)
        return Margin(error, df, error * self.cutoff(df), method)

    def band(self, located: Floats) -> Floats:
        """Half the width of the band about the line, (G, M).

        A wandering series has no long-run level to speak of, so its band allows for carry-over in the line's tilt
        only, about the mean of the period observed.
        """
        plain = self.margin(located, serial=False).half_width
        if self.calendar is None:
            return plain
        tilt = located.copy()
        if self.fit.model.has_intercept:
            tilt[:, 0] = 0
        with_carryover, without = (self.margin(tilt, serial=serial).half_width for serial in (True, False))
        return np.sqrt(plain**2 + np.maximum(with_carryover**2 - without**2, 0))

    @cached_property
    def shape(self) -> ErrorShape | None:
        lesson = self.lessons.errors
        return ErrorShape(ErrorSample(self.fit), lesson) if lesson and self.fit.solution.judged.any() else None

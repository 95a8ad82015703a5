"""A batch's pooled lines, in the shape of any other fit, so that predictions, charts and totals follow them."""

from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np

from fitsheet.batch.fitted import Spread
from fitsheet.fit import calendar_of
from fitsheet.fit.classical import left_out_errors
from fitsheet.fit.error_shape import ErrorShape
from fitsheet.fit.intervals import POOLED, Margin, Uncertainty
from fitsheet.fit.least_squares import LeastSquares, combinations
from fitsheet.fit.persistence import Autocorrelation
from fitsheet.fit.pooling.prior import in_common_units, is_finite, to_own_units
from fitsheet.model import Level
from fitsheet.stats.algebra import Flags, Floats, any_along, combine, dot, gram, project, quadratic, solve_normal
from fitsheet.stats.factoring import invert_upper
from fitsheet.stats.shrinkage import posterior
from fitsheet.tables.dataset import Study
from fitsheet.tables.lessons import Lessons
from fitsheet.tables.line_prior import LinePrior


@dataclass(frozen=True)
class Borrowing:
    fit: LeastSquares
    """The pooled line, with the typical error and the degrees of freedom that it borrowed. Its coordinates extend the
    plain ones: a column that the group's rows cannot tell has one too."""
    gain: Floats
    """(G, p, p): what they gain for each unit of the plain ones."""
    covariance: Floats
    """(G, p, p): of the part of their error that is not the noise in the group's own rows."""
    df: float
    """Of that part."""
    shared: Floats
    """(G, p, q): what they take from q independent errors that all the groups share."""
    shared_in_time: Floats
    """(p,): the share of the noise in the group's own coordinates that other series have too."""


@dataclass(frozen=True, kw_only=True)
class PooledLine(Uncertainty):
    borrowing: Borrowing
    own: Uncertainty | None
    """Of the plain fit. None where the groups have too little for one."""

    def plain_margin(self, vectors: Floats, serial: bool) -> Margin:
        noise, in_common, noise_df = self._noise(vectors, serial)
        borrowed = np.maximum(quadratic(self.borrowing.covariance, vectors), 0)
        # A shock that all series share is both in the group's own rows and in the mean that it borrows.
        borrowed += 2 * np.sqrt(in_common) * np.linalg.norm(self.borrowing.shared.mT @ vectors, axis=1)
        variance = noise + borrowed
        # Satterthwaite (1946).
        df = 1 / ((noise / variance) ** 2 / noise_df + (borrowed / variance) ** 2 / self.borrowing.df)
        df, error = np.where(variance > 0, df, noise_df), np.sqrt(variance)
        return Margin(error, df, error * self.cutoff(df), np.full(variance.shape, POOLED))

    def _noise(self, vectors: Floats, serial: bool) -> tuple[Floats, Floats, Floats]:
        """The variance from the own rows, the part of it that other series have too, and its degrees of freedom.

        It is widened as it would be without pooling, so a large group keeps its interval.
        """
        through_rows = self.borrowing.gain.mT @ vectors
        noise = self.classical_variance(through_rows)
        in_common = self.classical_variance(np.sqrt(self.borrowing.shared_in_time)[:, None] * through_rows)
        noise_df = self.fit.solution.df[:, None].astype(np.float64)
        if self.own:
            plain = self.own.plain_margin(through_rows, serial)
            widening = plain.error**2 / self.own.classical_variance(through_rows)
            noise, in_common = np.where(np.isfinite(widening), widening, 1) * [noise, in_common]
            noise_df = np.where(plain.df < self.own.fit.solution.df[:, None], plain.df, noise_df)
        return noise, in_common, noise_df

    @cached_property
    def carryover(self) -> Autocorrelation | None:
        return self.own.carryover if self.own else None

    @cached_property
    def shape(self) -> ErrorShape | None:
        """The plain fit's, which leaves the size of the errors to the pooled one."""
        return self.own.shape if self.own else None

    @cached_property
    def shares_borrowed(self) -> Floats:
        """(G, r): the weight that each coefficient takes off the group's own estimate, and gives to the others."""
        if not self.own:
            return np.ones(self.fit.estimates.shape)
        vectors = self.own.fit.to_estimates.mT
        kept = quadratic(self.borrowing.gain, vectors) / (vectors**2).sum(axis=1)
        return np.where(self.own.fit.active, np.clip(1 - kept, 0, 1), 1)

    @property
    def smearing(self) -> Floats:
        """(G,): the mean of an error's exponential. The rows that were borrowed are taken to be normal."""
        batch, solution = self.fit.batch, self.fit.solution
        spare = self.own.fit.solution.df if self.own else 0
        centred = solution.residual - (solution.residual.sum(axis=1) / batch.n)[:, None]
        own, normal = dot(np.exp(centred), batch.mask) / batch.n, np.exp(self.fit.sigma**2 / 2)
        return np.asarray(normal + (own - normal) * spare / solution.df)

    def shared_shocks(self, vector: Floats, reach: Floats) -> Floats:
        """(G, q): the part of a sum's error that all groups share, as they borrow from one mean.

        `vector` (G, p) gives the sum from the coordinates, and `reach` is half its interval.
        """
        cutoff = self.cutoff(self.margin(vector[:, :, None]).df)
        shared, (_, in_common, _) = combine(vector, self.borrowing.shared), self._noise(vector[:, :, None], True)
        shared *= 1 + np.sqrt(in_common) / np.linalg.norm(shared, axis=1, keepdims=True)
        return np.nan_to_num(shared * cutoff / reach[:, None])

    def change_without(self, rows: Flags) -> Floats:
        """(G, p): what leaving out these (G, N) rows would add to the coordinates."""
        solution, gain = self.fit.solution, self.borrowing.gain
        theirs = solution.basis * rows[:, None]
        pull = project(gain, project(theirs, solution.residual))
        remaining = np.eye(gain.shape[1]) - gain @ gram(theirs, theirs)
        return -solve_normal(remaining.mT @ remaining, project(remaining.mT, pull))


def borrowers(attempt: LeastSquares, lessons: Lessons) -> Flags:
    """(G,): the groups that have no line of their own, and are lent one."""
    if lessons.prior is None:
        return np.zeros(len(attempt.batch), dtype=np.bool_)
    return ~attempt.usable & is_finite(attempt)


def pooled_line(fit: LeastSquares, own: Uncertainty | None, study: Study) -> PooledLine | None:
    """None without `model.pool`."""
    lessons = study.lessons
    if lessons.prior is None:
        return None
    borrowing = borrow(fit, lessons.prior)
    spread, calendar = (own.spread, own.calendar) if own else (_even_spread(fit), calendar_of(fit, study))
    left_out = left_out_errors(borrowing.fit.solution)
    return PooledLine(
        borrowing.fit, left_out, spread, calendar, may_refit=False, lessons=lessons, borrowing=borrowing, own=own
    )


def borrow(fit: LeastSquares, prior: LinePrior) -> Borrowing:
    model, solution, design = fit.model, fit.solution, fit.design
    prior = prior.under(model)
    units, p = prior.units, solution.coordinates.shape[1]
    regressions = in_common_units(fit, units, prior.linked)
    found = posterior(regressions, prior.population)

    factor = fit.centred_design + np.eye(p) * ~fit.active[:, :p, None]
    factor_inverse = invert_upper(factor)
    to_coordinates = units.y_scale * factor @ to_own_units(design, units)
    coordinates = project(to_coordinates, found.estimate) + (units.y_centre - fit.level)[:, None] * factor[:, :, 0]
    error_scale = units.y_scale / np.sqrt(design.mean_weight / units.weight)
    gain = to_coordinates @ found.gain / error_scale[:, None, None]

    active = _reported(fit)
    to_combinations, _ = combinations(design, factor_inverse, active[:, :p])
    to_estimates = np.concatenate([design.to_raw @ factor_inverse, to_combinations], axis=1)
    estimates = project(to_estimates, coordinates)
    estimates[:, 0] += fit.level
    to_slopes = np.concatenate([factor_inverse, to_combinations], axis=1)[:, model.slope_places]
    to_slopes *= solution.to_slopes.any(axis=2, keepdims=True)
    moved = combine(coordinates - solution.coordinates, solution.basis)
    df = regressions.df + round(prior.population.scatter.df)
    pooled = replace(
        solution,
        coordinates=coordinates,
        fitted=solution.fitted + np.nan_to_num(moved / solution.scale),
        residual=solution.residual - moved,
        leverage=np.clip(quadratic(gain, solution.basis), 0, 1),
        df=df,
        rss=found.variance * error_scale**2 * df,
        exact=np.zeros_like(solution.exact),
        to_slopes=to_slopes,
        slopes=project(to_slopes, coordinates),
    )
    line = replace(
        fit,
        solution=pooled,
        active=active,
        factor_inverse=factor_inverse,
        to_estimates=to_estimates,
        estimates=estimates,
    )
    covariance = to_coordinates @ found.borrowed_covariance @ to_coordinates.mT
    return Borrowing(line, gain, covariance, prior.population.df, to_coordinates @ found.shared, prior.shared_in_time)


def _reported(fit: LeastSquares) -> Flags:
    """(G, r): all but the levels that a group lacks. They are other groups' affair."""
    active = np.ones_like(fit.active)
    for place, coefficient in enumerate(fit.model.coefficients):
        if isinstance(coefficient, Level):
            active[:, place] = any_along(coefficient.values(fit.batch.values) > 0)
    return active


def _even_spread(fit: LeastSquares) -> Spread:
    zeros = np.zeros(len(fit.batch))
    return Spread(zeros.astype(np.int64), np.zeros_like(fit.batch.mask), zeros, zeros, zeros, np.ones_like(zeros))

"""The covariance of the OLS coefficients when errors carry over from one period to the next.

Errors are taken to be AR(1). The correlation of OLS residuals is biased towards zero, badly so for short or
trending series, so rho comes from the restricted likelihood (Cheang and Reinsel, 2000). The doubt that remains about
rho lowers the degrees of freedom.
"""

from dataclasses import dataclass

import numpy as np
from scipy import special

from fitsheet.batch.fitted import FEWEST_SPARE_ROWS, Persistence
from fitsheet.fit.least_squares import LeastSquares
from fitsheet.stats.algebra import Flags, Floats, Ints, dot, gram, quadratic
from fitsheet.stats.autoregression import LagProducts, by_period, carried

# benchmarks/calibration.py measures the coverage that these give.
_GRID_POINTS = 13
_GRID_BELOW, _GRID_ABOVE = 3.5, 6.5  # Standard errors about the residuals' own correlation, which is biased low.
_LOWEST_ANGLE = -1.4  # arcsin(-0.985)
_WALK_MARGIN = 0.25  # Over the number of periods: nearer to 1 than this, a series is a random walk.
_DOUBT_PER_DF = 5  # Satterthwaite's own 2 overcovers, as the estimate of rho already leans high.
_BLOCKS = 20


@dataclass(frozen=True)
class Case:
    """The errors under one value of rho."""

    rho: Floats
    variance: Floats
    """Of the part of one error that is shared within its period."""
    covariance: Floats
    """(G, p, p), in the basis."""
    with_last: Floats
    """(G, p): the covariance of the coordinates with the last period's error."""


@dataclass(frozen=True)
class Autocorrelation:
    """Two cases, a standard deviation either side of the estimate of rho."""

    summary: Persistence
    cases: tuple[Case, Case]
    df: Ints
    within: Floats
    """The variance of rows about their period's mean; zero where periods do not repeat."""
    last_error: Floats
    """The mean residual of the last period."""

    def blend(self, low: Floats, high: Floats) -> tuple[Floats, Floats]:
        """A variance from its (G, M) values in the two cases, and the degrees of freedom for it."""
        doubt = np.nan_to_num(np.log(high / low) / 2) ** 2
        return np.sqrt(low) * np.sqrt(high), 1 / (doubt / _DOUBT_PER_DF + 1 / self.df[:, None])

    def variance(self, vectors: Floats) -> tuple[Floats, Floats]:
        variance, df = self.blend(*(quadratic(case.covariance, vectors) for case in self.cases))
        return np.where(self.summary.tested[:, None], variance, 0), df


def _weigh_rho(products: LagProducts, df: Ints) -> tuple[Floats, Floats]:
    """The mean and standard deviation of arcsin(rho), on which scale its error is about 1 / sqrt(periods)."""
    periods = products.length
    plain = np.nan_to_num(products.lagged[:, -1, -1] / (2 * products.plain[:, -1, -1]))
    centre, error = np.arcsin(np.clip(plain, -1, 1)), 1 / np.sqrt(df)
    high = np.minimum(centre + _GRID_ABOVE * error, _highest_angle(periods))
    low = np.minimum(np.maximum(centre - _GRID_BELOW * error, _LOWEST_ANGLE), high - error)
    angles = np.stack([low + (high - low) * share for share in np.linspace(0, 1, _GRID_POINTS)], axis=1)
    likelihood = np.stack([products.restricted_likelihood(np.sin(angle), df)[0] for angle in angles.T], axis=1)
    # Midway between a prior that is flat in rho, which undercovers random walks, and Jeffreys', which overcovers.
    weights = special.softmax(np.nan_to_num(likelihood) + np.log(np.cos(angles)) / 2, axis=1)
    mean = dot(weights, angles)
    return mean, np.sqrt(dot(weights, (angles - mean[:, None]) ** 2))


def _highest_angle(periods: Ints) -> Floats:
    return np.asarray(np.arcsin(1 - _WALK_MARGIN / periods))


def estimate_carryover(fit: LeastSquares, period: Ints, wanted: Flags | bool = True) -> Autocorrelation:
    """`period` numbers each row's period from 0. Rows of one period may be alike in any way."""
    batch, solution = fit.batch, fit.solution
    groups, periods = np.arange(len(batch)), period[:, -1] + 1
    scale = np.where(solution.exact, 1, fit.sigma)
    columns = np.concatenate([solution.basis, (solution.residual / scale[:, None])[:, None]], axis=1)
    columns = by_period(columns, batch.mask, period)
    basis, products = columns[:, :-1], LagProducts.of(columns, periods)
    # Terms that vary within periods use up less than a whole period each.
    between = products.plain[:, :-1, :-1]
    used = np.rint(np.trace(between, axis1=1, axis2=2)).astype(np.int64)
    used = np.maximum(used, np.minimum(solution.rank, periods - FEWEST_SPARE_ROWS))
    tested = wanted & solution.judged & (periods - used >= FEWEST_SPARE_ROWS)
    df = np.maximum(periods - used, 1)
    spare = batch.n - periods
    within = np.where(spare > 0, np.maximum(solution.rss - products.plain[:, -1, -1] * scale**2, 0) / spare, 0)
    inside = within[:, None, None] * (np.eye(basis.shape[1]) - between)
    last_count = ((period == period[:, -1:]) * batch.mask).sum(axis=1)

    def case(angle: Floats) -> Case:
        rho = np.sin(np.clip(angle, _LOWEST_ANGLE, _highest_angle(periods)))
        variance = products.restricted_likelihood(rho, df)[1] * scale**2 / (1 - rho**2)
        sums = carried(basis, rho)
        one_way = gram(basis, sums)
        covariance = variance[:, None, None] * (one_way + one_way.mT - between) + inside
        with_last = (variance / np.sqrt(last_count))[:, None] * sums[groups, :, periods - 1]
        return Case(rho, variance / last_count, covariance, with_last)

    angle, doubt = _weigh_rho(products, df)
    p_value = 2 * special.ndtr(-np.abs(angle) / np.maximum(doubt, 1 / np.sqrt(periods)))
    summary = Persistence(tested, np.where(tested, np.sin(angle), np.nan), p_value)
    last_error = columns[groups, -1, periods - 1] * scale / np.sqrt(last_count)
    cases = case(angle - doubt), case(angle + doubt)
    return Autocorrelation(summary, cases, df, within * (1 - 1 / last_count), last_error)


def estimate_drift(fit: LeastSquares, period: Ints) -> Autocorrelation | None:
    """The same model on blocks of periods. Noise on top of a slow drift hides it at lag one, but averages out here."""
    periods = period[:, -1:] + 1
    blocks = _BLOCKS + fit.solution.rank[:, None]
    long_enough = (periods >= 2 * blocks)[:, 0]
    if not long_enough.any():
        return None
    return estimate_carryover(fit, period * np.minimum(blocks, periods) // periods, long_enough)

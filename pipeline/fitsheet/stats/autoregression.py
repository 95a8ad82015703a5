"""Regression under first-order autocorrelation, from cross-products that are taken once."""

from dataclasses import dataclass

import numpy as np

from fitsheet.stats.algebra import Floats, Ints, diagonal, dot, gram, project, ridged, solve_normal
from fitsheet.stats.distributions import f_tail

HIGHEST_CORRELATION = 0.999


def by_period(columns: Floats, weight: Floats, period: Ints) -> Floats:
    """(G, c, N) columns with zero padding, summed within each period and divided by the root of its row count.

    This scaling leaves independent errors independent, with the same variance, however the counts vary.
    """
    if (period[:, -1] + 1 == weight.sum(axis=1)).all():
        return columns
    groups, width = len(period), int(period.max()) + 1
    cell = (period + width * np.arange(groups)[:, None]).ravel()

    def summed(values: Floats) -> Floats:
        return np.bincount(cell, values.ravel(), groups * width).reshape(groups, width).astype(np.float64, copy=False)

    sums = np.stack([summed(columns[:, index]) for index in range(columns.shape[1])], axis=1)
    return np.asarray(sums / np.sqrt(np.maximum(summed(weight), 1))[:, None])


def carried(columns: Floats, rho: Floats) -> Floats:
    """f[t] = column[t] + rho f[t - 1] along the last axis, by doubling, so that each group has its own rho."""
    result, factor, reach = columns.copy(), rho[:, None, None], 1
    while reach < columns.shape[2] and np.abs(factor).max() > 1e-17:
        result[:, :, reach:] += factor * result[:, :, :-reach]
        factor, reach = factor * factor, 2 * reach
    return result


def accumulated(added: Floats, kept: Floats) -> Floats:
    """s[t] = added[t] + kept[t] s[t - 1] along the last axis, by doubling the reach in each pass."""
    total, kept, reach = added.copy(), kept.copy(), 1
    while reach < total.shape[-1]:
        total[..., reach:] += kept[..., reach:] * total[..., :-reach]
        kept[..., reach:] = kept[..., reach:] * kept[..., :-reach]
        reach *= 2
    return total


def pivots(products: Floats) -> tuple[Floats, Floats]:
    """The share of each column's length that the columns before it leave unexplained, and that length."""
    scaled, size = ridged(products)
    # Rounding in the whitening can leave the usual ridge just short of making the matrix positive definite.
    factor = np.linalg.cholesky(scaled + 1e-8 * np.eye(scaled.shape[1]))
    return diagonal(np.asarray(factor, np.float64)), size


@dataclass(frozen=True)
class NormalFit:
    """The last column regressed on the others."""

    coefficients: Floats
    products: Floats
    """Of the other columns."""
    rss: Floats


def regress(products: Floats, used: int) -> NormalFit:
    """Regress the last column on the first `used`."""
    coefficients = solve_normal(products[:, :used, :used], products[:, :used, -1])
    total = products[:, -1, -1]
    return NormalFit(
        coefficients,
        products[:, :used, :used],
        np.maximum(total - dot(coefficients, products[:, :used, -1]), 1e-11 * total),
    )


@dataclass(frozen=True)
class LagProducts:
    """Cross-products (G, c, c) of some columns, the last of which is the response."""

    plain: Floats
    lagged: Floats
    """Each period with the one before, both ways round."""
    ends: Floats
    """The first and last period alone."""
    length: Ints

    @classmethod
    def of(cls, columns: Floats, length: Ints) -> "LagProducts":
        lagged = gram(columns[:, :, 1:], columns[:, :, :-1])
        ends = np.stack([columns[:, :, 0], columns[np.arange(len(length)), :, length - 1]], axis=2)
        return cls(gram(columns, columns), lagged + lagged.mT, ends @ ends.mT, length)

    def whitened(self, rho: Floats) -> Floats:
        """The cross-products after the Prais-Winsten transform. rho = 1 gives those of the differences."""
        r = rho[:, None, None]
        return self.plain * (1 + r * r) - r * self.lagged - r * r * self.ends

    def correlation(self, absorbed: float) -> Floats:
        """The lag-one correlation of the residuals, raised by the bias that `absorbed` smooth terms cause."""
        fit = regress(self.plain, self.plain.shape[1] - 1)
        residual = np.concatenate([-fit.coefficients, np.ones((len(self.length), 1))], axis=1)
        rho = np.nan_to_num(dot(residual, project(self.lagged, residual)) / (2 * fit.rss))
        return np.clip(rho + (absorbed * (1 + rho) + 3 * rho) / self.length, 0, HIGHEST_CORRELATION)

    def restricted_likelihood(self, rho: Floats, df: Ints) -> tuple[Floats, Floats]:
        """The log of the REML likelihood of rho, and the innovation variance that goes with it."""
        shares, size = pivots(self.whitened(rho))
        diagonals = shares * size
        logs = np.log(diagonals)
        return np.log1p(-rho * rho) / 2 - logs[:, :-1].sum(axis=1) - df * logs[:, -1], diagonals[:, -1] ** 2 / df


@dataclass(frozen=True)
class Gain:
    """What extra terms add to a model."""

    p_value: Floats
    share: Floats
    """The share of the residual variance that they explain, beyond what chance would."""
    fit: NormalFit
    """With the extra terms, after whitening."""


def gain(products: LagProducts, base: int, added: Ints, df: Ints, rho: Floats) -> Gain:
    """F test of the columns after the first `base`. `added` is their rank; `df` is what they leave."""
    everything = products.plain.shape[1] - 1
    before, after = regress(products.plain, base), regress(products.plain, everything)
    share = 1 - (after.rss / df) / (before.rss / (df + added))
    if rho.any():
        whitened = products.whitened(rho)
        before, after = regress(whitened, base), regress(whitened, everything)
    return Gain(f_tail((before.rss - after.rss) / added / (after.rss / df), added, df), share, after)


def added_rank(products: LagProducts, base: int) -> Ints:
    """How many of the columns between the first `base` and the response are new directions."""
    shares, _ = pivots(products.plain[:, :-1, :-1])
    return np.asarray((shares[:, base:] > 1e-3).sum(axis=1))

"""Tail areas and quantiles for one value per group."""

from functools import lru_cache

import numpy as np
from scipy import special

from fitsheet.stats.algebra import Floats, Ints, dot

SHAPIRO_MOST_ROWS = 5000


def t_cutoff(df: Floats | Ints, two_sided: Floats | float) -> Floats:
    """The |t| that is passed with this probability. Quantiles are slow, so each distinct one is found once."""
    pairs = np.asarray(df + 1j * np.asarray(two_sided))  # One complex number sorts as a pair.
    distinct, place = np.unique(pairs.ravel(), return_inverse=True)
    return np.asarray(-special.stdtrit(distinct.real, distinct.imag / 2)[place].reshape(pairs.shape))


def t_tail(t: Floats, df: Floats | Ints) -> Floats:
    """Two-sided."""
    return np.asarray(2 * special.stdtr(df, -np.abs(t)))


def t_to_normal(t: Floats, df: Floats) -> Floats:
    """The normal deviate with the same tail area. Wallace's (1959) approximation is quick, and good from 4 df."""
    return np.asarray(np.copysign(np.sqrt(df * np.log1p(t**2 / df)), t) * (8 * df + 1) / (8 * df + 3))


def normal_to_t(deviate: Floats, df: Floats) -> Floats:
    """Its inverse, for positive deviates."""
    return np.asarray(np.sqrt(df * np.expm1((deviate * (8 * df + 3) / (8 * df + 1)) ** 2 / df)))


def f_tail(f: Floats, numerator: Ints | int, denominator: Ints | Floats) -> Floats:
    return np.asarray(special.fdtrc(numerator, denominator, np.maximum(f, 0)))


def chi_squared_tail(statistic: Floats, df: Ints | int) -> Floats:
    if np.all(df == 1):  # The usual case, and many times quicker.
        return np.asarray(special.erfc(np.sqrt(np.maximum(statistic, 0) / 2)))
    return np.asarray(special.chdtrc(df, np.maximum(statistic, 0)))


@lru_cache(maxsize=2048)
def _shapiro_weights(n: int) -> Floats:
    if n < 4:
        return np.array([-(0.5**0.5), 0, 0.5**0.5])
    scores = special.ndtri((np.arange(1, n + 1) - 0.375) / (n + 0.25))
    total, u = float(scores @ scores), n**-0.5
    corrections = (
        u * (0.221157 + u * (-0.147981 + u * (-2.07119 + u * (4.434685 - u * 2.706056)))),
        u * (0.042981 + u * (-0.293762 + u * (-1.752461 + u * (5.682633 - u * 3.582633)))),
    )
    ends = 2 if n > 5 else 1
    largest = scores[: -ends - 1 : -1]
    outer = largest / total**0.5 + corrections[:ends]
    weights: Floats = scores / np.sqrt((total - 2 * largest @ largest) / (1 - 2 * outer @ outer))
    weights[:ends], weights[: -ends - 1 : -1] = -outer, outer
    return weights


def shapiro_p(ordered: Floats, n: Ints) -> Floats:
    """Shapiro-Wilk p-values for rows from `ascending`, by Royston's (1995) approximation, as in R."""
    testable = (n >= 3) & (n <= SHAPIRO_MOST_ROWS)
    if not testable.any():
        return np.full(len(n), np.nan)
    width = int(n[testable].max())
    sizes, place = np.unique(np.where(testable, n, 3), return_inverse=True)
    weights = np.zeros((len(sizes), width))
    for row, size in zip(weights, sizes.tolist(), strict=True):
        row[:size] = _shapiro_weights(size)
    values = np.where(np.arange(width) < n[:, None], ordered[:, :width], 0)
    w = np.minimum(dot(weights[place], values) ** 2 / (dot(values, values) - values.sum(axis=1) ** 2 / n), 1)
    shortfall, log_n = np.log1p(-w), np.log(n)
    large = (shortfall - np.polyval([0.0038915, -0.083751, -0.31082, -1.5861], log_n)) / np.exp(
        np.polyval([0.0030302, -0.082676, -0.4803], log_n)
    )
    few = np.minimum(n, 11)
    small = (
        -np.log(0.459 * few - 2.273 - shortfall) - np.polyval([-6.714e-4, 0.025054, -0.39978, 0.544], few)
    ) / np.exp(np.polyval([-0.0020322, 0.062767, -0.77857, 1.3822], few))
    exact_for_three = np.maximum(6 / np.pi * (np.arcsin(np.sqrt(w)) - np.pi / 3), 0)
    p = np.where(n == 3, exact_for_three, special.ndtr(-np.where(n > 11, large, small)))
    return np.where(testable, p, np.nan)

"""Weighs models of a regression's errors: a level that fades at some rate, under some amount of noise.

A slow drift hardly shows from one period to the next, yet it is most of the error of a long sum. Short series cannot
rule one out, so every model counts by its restricted likelihood.
"""

from dataclasses import dataclass

import numpy as np
from scipy import special

from fitsheet.stats.algebra import Floats, Ints, gram
from fitsheet.stats.autoregression import pivots

# benchmarks/sums.py measures the coverage that these give.
_RATES = np.linspace(0, 1, 16) ** 1.5  # Dense where little carries over, as long series tell those rates apart.
_WALK_MARGIN = 0.1  # Over the number of periods: nearer to 1 than this, a level is a random walk.
NOISE = np.array([0, 0.5, 2, 8, 32, 128, 512])
"""The noise's variance over that of the level's steps."""
_TURNS = (2, 6, 20)  # How far a walk's drift strays over the whole series, in standard errors of its mean drift.
_NOISE_PRIOR, _WALK_PRIOR, _TURN_PRIOR = 10, 5, 0.5  # Against one for each other rate.
_HALVINGS, _WIDEST = 20, 16.0


@dataclass(frozen=True)
class Wandering:
    """R rates of fading, by K amounts of `NOISE`."""

    rho: Floats
    """(G, R): the share of the level that lasts into the next period."""
    turning: Floats
    """(G, R): the variance of the steps of the level's drift, over that of its own."""
    step_variance: Floats
    chance: Floats
    """(G, R, K) each."""
    df: Ints

    def smoothing(self) -> tuple[Floats, Floats]:
        """(G,) each, averaged over the models: the steady Kalman filter's gain, and the level's `rho`."""
        rho = self.rho[:, :, None]
        linear = NOISE * (1 - rho**2) - 1
        doubt = (np.sqrt(linear**2 + 4 * NOISE) - linear) / 2  # The level's variance before a period is seen.
        gain = self.chance * doubt / (doubt + NOISE)
        return gain.sum(axis=(1, 2)), (self.chance * rho).sum(axis=(1, 2))

    def reach(self, variance: Floats, rate: float) -> Floats:
        """(G,): half the interval of an error that has this (G, R, K) variance under each model."""
        error = np.sqrt(variance)
        low, high = np.zeros(len(error)), _WIDEST * (self.chance * error).sum(axis=(1, 2))
        for _ in range(_HALVINGS):
            middle = (low + high) / 2
            tails = 2 * special.stdtr(self.df[:, None, None], -middle[:, None, None] / error)
            is_short = (self.chance * tails).sum(axis=(1, 2)) > rate
            low, high = np.where(is_short, middle, low), np.where(is_short, high, middle)
        return np.asarray(high)


def weigh_models(columns: Floats, periods: Ints, df: Ints, has_trend: bool) -> Wandering:
    """`columns` (G, c, P) are the terms and then the residuals, by period. A trend among the terms may also turn.

    Under each of the models, the cosine transform leaves errors nearly independent (Ahmed, Natarajan and Rao, 1974).
    """
    from scipy.fft import dct

    waves = np.zeros_like(columns)
    for count in np.unique(periods):
        waves[periods == count, :, :count] = dct(columns[periods == count, :, :count], norm="ortho")
    frequencies = np.arange(columns.shape[2])
    cosine, exists = np.cos(np.pi * frequencies / periods[:, None]), frequencies < periods[:, None]

    rhos = 1 - (_WALK_MARGIN / periods[:, None]) ** _RATES
    turning, prior = np.zeros_like(rhos), np.select([_RATES == 0, _RATES == 1], [_NOISE_PRIOR, _WALK_PRIOR], 1.0)
    if has_trend:
        rhos = np.pad(rhos, ((0, 0), (0, len(_TURNS))), mode="edge")
        turning = np.hstack([turning, np.square(_TURNS / periods[:, None])])
        prior = np.pad(prior, (0, len(_TURNS)), constant_values=_TURN_PRIOR)
    # A level without noise is as likely beforehand as all the others together.
    likelihood = np.tile(np.log(np.outer(prior, np.where(NOISE == 0, len(NOISE) - 1, 1))), (len(periods), 1, 1))
    step_variance = np.zeros_like(likelihood)
    of_drift = np.where(frequencies > 0, 1 / (2 - 2 * cosine) ** 2, 0)
    for rate, rho in enumerate(rhos.T[:, :, None]):
        of_level = 1 / (1 + rho**2 - 2 * rho * cosine) + turning[:, rate, None] * of_drift
        for place, noise in enumerate(NOISE):
            spectrum = np.where(exists, of_level + noise, 1)
            shares, size = pivots(gram(waves / spectrum[:, None], waves))
            logs = np.log(shares * size)
            likelihood[:, rate, place] -= np.log(spectrum).sum(axis=1) / 2 + logs[:, :-1].sum(axis=1) + df * logs[:, -1]
            step_variance[:, rate, place] = np.exp(2 * logs[:, -1]) / df
    return Wandering(rhos, turning, step_variance, special.softmax(likelihood, axis=(1, 2)), df)

"""How far a predicted sum may be off, where errors carry over.

Its error is a weighted sum of the new rows' errors, less one of the fitted rows'. Carry-over makes both parts grow,
and lets them partly cancel.
"""

from dataclasses import dataclass

import numpy as np

from fitsheet.fit.least_squares import LeastSquares
from fitsheet.stats.algebra import Floats, combine, dot, gram, quadratic
from fitsheet.stats.autoregression import accumulated, by_period
from fitsheet.stats.calendar import Calendar
from fitsheet.stats.wandering import NOISE, Wandering


@dataclass(frozen=True)
class SumError:
    """Of the sums of the first 1, 2, ... M new rows."""

    fit: LeastSquares
    calendar: Calendar
    own: Floats
    """(G, M): the weight of each new row's error."""
    steps: Floats
    weights: Floats
    """(G, q, N): some sums of the fitted rows' errors."""
    vectors: Floats
    """(G, q, M): each predicted sum as a function of those."""

    def reach(self, models: Wandering) -> Floats:
        """(G, M): half the interval. A period's rows share a level and some noise, and each has a part of its own."""
        batch, solution, model, calendar = self.fit.batch, self.fit.solution, self.fit.model, self.calendar
        between = by_period(solution.residual[:, None], batch.mask, calendar.period)[:, 0]
        within = np.where(calendar.repeats > 0, (solution.rss - dot(between, between)) / calendar.repeats, 0)
        within = within[:, None, None]
        rows_per_period = (batch.n / calendar.periods)[:, None, None]
        level = models.step_variance / rows_per_period
        noise = np.maximum(models.step_variance * NOISE - within, 0) / rows_per_period

        of_level = np.stack([self._under_fading(rho[:, None]) for rho in models.rho.T], axis=1)
        of_level += models.turning[:, :, None] * self._under_turning()[:, None]
        of_noise = of_level[:, 0]  # At the first rate nothing lasts.
        of_rows = np.cumsum(self.own**2, axis=1) + quadratic(gram(self.weights, self.weights), self.vectors)
        running = combine((models.chance * level).sum(axis=2), of_level)
        running += (models.chance * noise).sum(axis=(1, 2))[:, None] * of_noise + within[:, 0] * of_rows
        whole = level * of_level[:, :, -1:] + noise * of_noise[:, -1, None, None] + within * of_rows[:, -1, None, None]
        # The whole sum gets the exact quantile of the mixture, and the sums before it the same multiple of their error.
        return np.asarray(models.reach(whole, model.rate)[:, None] * np.sqrt(running / running[:, -1:]))

    def _under_fading(self, rho: Floats) -> Floats:
        """(G, M) variances, were the errors a level that keeps `rho` of itself and takes a step of variance one."""
        own, weights = self.own, self.weights
        faded = accumulated(weights, (rho ** np.diff(self.calendar.period, axis=1, prepend=0))[:, None])
        one_way = gram(weights, faded)
        past = quadratic(one_way + one_way.mT - gram(weights, weights), self.vectors)
        new = np.cumsum(own * (2 * accumulated(own, rho ** np.diff(self.steps, axis=1, prepend=0)) - own), axis=1)
        common = np.cumsum(own * rho**self.steps, axis=1) * combine(faded[:, :, -1], self.vectors)
        return np.asarray((past + new - 2 * common) / (1 - rho**2))

    def _under_turning(self) -> Floats:
        """The same, were it the errors' slope that takes the steps. Each step tilts all the periods after it."""
        own, steps, period = self.own, self.steps, self.calendar.period
        age = (period[:, -1:] - period)[:, None]
        tilts = age * _from_the_end(self.weights) - _from_the_end(self.weights * age)
        is_step = np.diff(period, axis=1, prepend=0)[:, None]
        loads = np.concatenate([tilts, age, np.ones_like(age)], axis=1) * is_step
        so_far = np.cumsum(np.stack([own, own * steps], axis=1), axis=2)
        past = quadratic(gram(loads, loads), np.concatenate([-self.vectors, so_far], axis=1))
        # Two such errors, s and then t periods ahead, have the covariance s^2 (3 t - s) / 6.
        earlier = steps * np.cumsum(own * steps**2, axis=1) - np.cumsum(own * steps**3, axis=1) / 3
        return np.asarray(past + np.cumsum(own * (earlier - own * steps**3 / 3), axis=1))


def _from_the_end(values: Floats) -> Floats:
    return np.cumsum(values[..., ::-1], axis=-1)[..., ::-1]

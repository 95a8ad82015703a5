"""The effects of regressors beside a level that drifts.

The smoother is linear, so least squares on the smoother's errors of y and of each regressor is generalised least
squares (de Jong, 1991).
"""

from dataclasses import dataclass

import numpy as np
from scipy import special

from fitsheet.forecast.candidates import FOR_EFFECTS
from fitsheet.forecast.cycles import seasonal_shape, slots
from fitsheet.forecast.past import standardised
from fitsheet.forecast.smoothing import smooth
from fitsheet.stats.algebra import Floats, Ints, combine, quadratic

# The rest of the season lets a regressor that has only ever moved with the season keep its effect.
_SEASON_SET_ASIDE = 0.9
_RIDGE = 1e-7  # For each period. It gives no effect to what the level or the drift already explains.
_ROUNDING = 1e-12


@dataclass(frozen=True)
class Effects:
    slopes: Floats
    """(G, k)."""
    covariance: Floats
    """(G, k, k)."""
    centre: Floats
    """(G, k, 1): each regressor's mean."""
    level: Floats
    drift: Floats
    season: Floats
    """(G, k, 1), (G, k, 1) and (G, k, slots): the course of each regressor that the forecast's level takes as given."""
    cycle: float

    def of(self, regressors: Floats) -> Floats:
        """(G, M): what these (G, k, M) values add to y, beside their means."""
        return combine(self.slopes, regressors - self.centre)

    def variance(self, planned: Floats, steps: Ints) -> Floats:
        """(G, M). An error in a slope matters only as far as the plan leaves the regressor's course."""
        slot = slots(self.cycle, steps)[:, None]
        course = self.level + self.drift * steps[:, None] + np.take_along_axis(self.season, slot, 2)
        return np.maximum(quadratic(self.covariance, planned - course), 0)


def estimate_effects(values: Floats, regressors: Floats, cycles: tuple[float, ...]) -> Effects:
    groups, count, periods = regressors.shape
    cycle = cycles[0] if cycles else 1
    seen = np.repeat(~np.isnan(values)[:, None], count + 1, axis=1)
    columns, centre, spread = standardised(np.concatenate([regressors, values[:, None]], axis=1), seen)
    columns, seen = columns.reshape(-1, periods), seen.reshape(-1, periods)
    shape, free = seasonal_shape(columns, seen, cycle, shrink=False)
    shape *= _SEASON_SET_ASIDE
    smoothed = smooth(columns - shape[:, slots(cycle, np.arange(1 - periods, 1))], seen, 1, FOR_EFFECTS)

    errors = smoothed.errors.reshape(periods, -1, groups, count + 1).transpose(1, 2, 3, 0).astype(np.float64)
    products = errors @ errors.mT
    n, free = seen[:: count + 1].sum(axis=1), free[:: count + 1]
    normal = products[..., :-1, :-1] + _RIDGE * np.maximum(n, 1)[:, None, None] * np.eye(count)
    inverted = np.linalg.inv(normal)
    slopes = np.matvec(inverted, products[..., :-1, -1])
    left = np.maximum(products[..., -1, -1] - np.vecdot(slopes, products[..., :-1, -1]), _ROUNDING)
    df = np.maximum(n - free - count - 2, 1)
    weights = special.softmax(-df / 2 * (np.log(left) + smoothed.gap_penalty[:, :: count + 1]), axis=0)

    def blended(per_setting: Floats) -> Floats:
        return np.asarray(np.einsum("sg,sg...->g...", weights, per_setting))

    mean = blended(slopes)
    apart = slopes - mean
    covariance = blended(inverted * (left / df)[..., None, None] + apart[..., :, None] * apart[..., None, :])
    size = spread[:, :-1]
    to_units = np.where(size > 0, spread[:, -1:] / np.where(size > 0, size, 1), 0)
    level, drift = (
        blended(state.reshape(-1, groups, count + 1).astype(np.float64))[:, :-1, None] * size
        for state in (smoothed.level, smoothed.drift)
    )
    season = shape.reshape(groups, count + 1, -1)[:, :-1] * size
    covariance *= to_units * to_units.mT
    return Effects(mean * to_units[..., 0], covariance, centre[:, :-1], level + centre[:, :-1], drift, season, cycle)

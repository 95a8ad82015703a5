"""How the typical error changes across a group: a straight line through the absolute residuals (Glejser, 1969)."""

import numpy as np

from fitsheet.batch.fitted import Spread
from fitsheet.model import Model, Points
from fitsheet.stats.algebra import Floats, Ints, centred_products, dot, pick
from fitsheet.stats.distributions import t_tail

_NARROWEST = 0.25  # Of the mean: a straight line would reach zero.
# The squared t below which a slope is taken for noise. Above it, the slope is shrunk less and less.
_NOISE = 3.0


def driver_values(model: Model, at: Points, fitted: Floats) -> list[Floats]:
    """(G, M) each, in the order of `Model.spread_drivers`. Stacking them would copy a whole wide design."""
    return [fitted if driver is None else driver.on_scale(at[driver.column]) for driver in model.spread_drivers]


def chosen_values(drivers: list[Floats], chosen: Ints) -> Floats:
    """(G, M): each group's values of its own driver."""
    if len(drivers) == 1:
        return drivers[0]
    values = np.empty(drivers[0].shape)
    for place in np.unique(chosen):
        values[chosen == place] = drivers[place][chosen == place]
    return values


def relative(values: Floats, centre: Floats, slope: Floats) -> Floats:
    """(G, M): the typical error at these values of the driver, over its mean."""
    line = values - centre[:, None]
    line *= slope[:, None]
    line += 1
    return np.maximum(line, _NARROWEST, out=line)


def _reweighted(offset: Floats, size: Floats, kept: Floats, slope: Floats) -> Floats:
    """Wide rows are noisy, so a second pass that trusts them less is much steadier on skewed x.

    It leans on the narrow end, whose own pattern may run the other way, so it has no say in the direction.
    """
    weight = kept / relative(offset, np.zeros(len(slope)), slope) ** 2
    total = weight.sum(axis=1)
    mean_offset, mean_size = dot(weight, offset) / total, dot(weight, size) / total
    weighted = weight * (offset - mean_offset[:, None])
    rise = dot(weighted, size) / dot(weighted, offset)
    at_centre = mean_size - rise * mean_offset
    return np.where((at_centre > 0) & (rise * slope > 0), rise / at_centre, slope)


def fit_spread(drivers: list[Floats], residual: Floats, kept: Floats) -> Spread:
    """The driver that best explains the kept rows' absolute residuals."""
    count = kept.sum(axis=1)
    size = np.abs(residual) * kept
    mean = size.sum(axis=1) / count
    products = (centred_products(driver[:, None], kept, size) for driver in drivers)
    centres, covariance, variance = map(np.hstack, zip(*products, strict=True))
    explained = np.nan_to_num(covariance**2 / variance, posinf=0)
    best, candidates = explained.argmax(axis=1), len(drivers)
    unexplained = np.maximum(dot(size, size) - count * mean**2 - pick(explained, best), 1e-12 * count * mean**2)
    t_squared = np.nan_to_num((count - 2) * pick(explained, best) / unexplained)
    slope = np.nan_to_num(pick(covariance / variance, best) / mean, posinf=0, neginf=0)
    trust = np.maximum(1 - (_NOISE + 2 * np.log(candidates)) / t_squared, 0)
    values, centre = chosen_values(drivers, best), pick(centres, best)
    if (g := np.flatnonzero(trust > 0)).size:
        slope[g] = _reweighted((values[g] - centre[g, None]) * kept[g], size[g], kept[g], slope[g])
    p_value = np.minimum(candidates * t_tail(np.sqrt(t_squared), count - 2), 1)
    return Spread(best, values, centre, slope * trust, slope, p_value)

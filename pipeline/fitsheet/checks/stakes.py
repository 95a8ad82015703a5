"""How far a fault could change what the report claims: the effect of an x, or a prediction that was asked for.

Each harm is a ratio to its limit, so it counts against the verdict from 1. It is zero where it is undefined.
"""

from functools import reduce

import numpy as np

from fitsheet.batch.fitted import Fitted
from fitsheet.stats.algebra import Flags, Floats, Ints, dot, pick

MATERIAL = 0.2  # Of a slope. A reader who is told "about 5" has not been misled by less.
BLURRING = 1.5  # Times the typical error: less turns a plain slope (t of 3) into one that is still claimed.
# A bend over the effect of x, both as standard deviations. At the first, a parabola is four times as steep at one end
# as at the other. A trend is a claim about the whole period, so it holds until the second, where one end is flat.
UNEVEN, STALLED = 0.15, 0.26
# In typical errors. A line that is this far off makes one end of a 95% interval miss twice as often as it should.
OFF_TARGET = 1 / 3


def all_of(*ratios: Floats | Flags | float) -> Floats:
    """The weakest of several conditions. A flag is met in full or not at all."""
    sizes = (np.where(one, np.inf, 0) if np.asarray(one).dtype == np.bool_ else one for one in ratios)
    return np.asarray(np.fmax(reduce(np.minimum, sizes), 0))


def any_of(*ratios: Floats) -> Floats:
    return np.asarray(reduce(np.fmax, ratios))


def evident(p_value: Floats, significance: float) -> Floats:
    """A test as such a ratio."""
    return np.asarray(np.log(p_value) / np.log(significance))


def clearness(fitted: Fitted) -> Floats:
    """(G, k): from 1 the slope's interval excludes zero."""
    return all_of(np.abs(fitted.slopes) / fitted.slope_margin)


def at_stake(fitted: Fitted) -> Floats:
    """(G, k): the first x is the question, whatever the answer. Another is at stake only if it is claimed."""
    model = fitted.model
    return np.where([slope.variable == model.x[0] for slope in model.slopes], np.inf, clearness(fitted))


def share_moved(fitted: Fitted, other: Floats) -> Floats:
    """(G, k): how far these other slopes lie from the reported ones, as a share of the larger."""
    return np.asarray(np.abs(other - fitted.slopes) / np.maximum(np.abs(other), np.abs(fitted.slopes)))


def moved(fitted: Fitted, other: Floats, noise: Floats | None = None) -> Floats:
    """(G, k): allowing for the fault gives these `other` slopes. The `noise` is the reported margin unless given."""
    beyond_noise = np.abs(other - fitted.slopes) / (fitted.slope_margin if noise is None else noise)
    return all_of(at_stake(fitted), share_moved(fitted, other) / MATERIAL, beyond_noise)


def blurred(fitted: Fitted, swelling: Floats) -> Floats:
    """(G, k): the fault makes the typical error so many times as large, and that widens an interval materially."""
    needless = fitted.slope_margin * (1 - 1 / swelling[:, None]) / np.abs(fitted.slopes)
    return all_of(at_stake(fitted), needless / MATERIAL, (swelling[:, None] - 1) / (BLURRING - 1))


def bent(fitted: Fitted, bend: Floats, culprit: Ints) -> Floats:
    """(G,): the line is typically `bend` off a curve in the slope `culprit`, so no one slope holds throughout."""
    x, kept = fitted.x[np.arange(len(bend)), culprit], fitted.screening.kept
    count = kept.sum(axis=1)
    x_spread = np.sqrt(dot((x - (dot(x, kept) / count)[:, None]) ** 2, kept) / count)
    of_effect = bend / (np.abs(pick(fitted.solution.slopes, culprit)) * x_spread)
    variables = [slope.variable for slope in fitted.model.slopes]
    limit = np.where([one.is_time or one.is_date or one.is_year for one in variables], STALLED, UNEVEN)[culprit]
    return all_of(of_effect / limit)


def of_predictions(fitted: Fitted, harm: Floats) -> Floats:
    """(G,): that harm, if any prediction was asked for."""
    return all_of(harm, fitted.model.predicts)


def off_target(fitted: Fitted, change: Floats) -> Floats:
    """(G,): the harm to predictions, where allowing for the fault adds `change` (G, p) to the line's coordinates."""
    in_errors = np.sqrt(dot(change, change) / fitted.batch.n) / fitted.screening.sigma
    return of_predictions(fitted, in_errors / OFF_TARGET)

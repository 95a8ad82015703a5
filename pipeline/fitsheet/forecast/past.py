"""What a forecast is made from."""

from dataclasses import dataclass, replace

import numpy as np

from fitsheet.stats.algebra import Flags, Floats, Ints

FEWEST_PERIODS = 3
_SPARSE = 0.2  # The share of zeros from which they are the rule.


@dataclass(frozen=True)
class Past:
    """Series of T periods that share their cycles. The last column is each one's latest period."""

    values: Floats
    """(G, T), in y's units; NaN for a period without a value."""
    cycles: tuple[float, ...]
    """The periods in each seasonal cycle, shortest first. A year has 52.18 weeks."""
    regressors: Floats
    """(G, k, T). A period without a value repeats another period's."""
    is_logged: bool = False
    """The regressors act on the logarithm of y."""
    floor: float = -np.inf
    ceiling: float = np.inf
    arrived: Floats | None = None
    """(G,): the share of the latest period that other series have, where they show it unfinished; else one."""

    def take(self, groups: Ints | Flags | slice) -> "Past":
        arrived = None if self.arrived is None else self.arrived[groups]
        return replace(self, values=self.values[groups], regressors=self.regressors[groups], arrived=arrived)


def mean_where(values: Floats, used: Flags | Floats) -> Floats:
    """Along the last axis, with flags or weights; zero where nothing is used."""
    total = np.vecdot(np.where(used, values, 0), used)
    return np.asarray(total / np.maximum(used.sum(axis=-1), np.finfo(np.float64).tiny))


def latest_seen(seen: Flags) -> Ints:
    """(G, T): the latest period up to each that has a value, or -1."""
    return np.maximum.accumulate(np.where(seen, np.arange(seen.shape[1]), -1), axis=1)


def line_through(values: Floats, used: Flags | Floats) -> tuple[Floats, Floats]:
    """Each series' least-squares line: its height at period 0, and its slope."""
    time = np.broadcast_to(np.arange(values.shape[1], dtype=np.float64), values.shape)
    middle, mean = mean_where(time, used), mean_where(values, used)
    offset = time - middle[:, None]
    spread = mean_where(offset * offset, used)
    slope = mean_where(offset * (values - mean[:, None]), used) / np.where(spread > 0, spread, 1)
    return mean - slope * middle, slope


def standardised(values: Floats, seen: Flags) -> tuple[Floats, Floats, Floats]:
    """The values with a mean of 0 and a spread of 1, and the mean and spread that they had. Zero where unseen."""
    centre = mean_where(values, seen)[..., None]
    centred = np.where(seen, values - centre, 0)
    spread = mean_where(np.abs(centred), seen)[..., None]
    return centred / np.where(spread > 0, spread, 1), centre, spread


def has_many_zeros(values: Floats) -> Flags:
    return np.asarray((values == 0).sum(axis=1) > _SPARSE * (~np.isnan(values)).sum(axis=1))

"""The usual shape of each seasonal cycle, believed as far as it stands out from the noise."""

import numpy as np

from fitsheet.forecast.past import line_through, mean_where
from fitsheet.stats.algebra import Flags, Floats, Ints

_FEWEST_REPEATS, _SHARE_REPEATED = 3, 0.25  # Of a cycle's slots, seen twice: noise cannot be judged from fewer.
_CAUTION = 1.5  # Times the noise that is taken off. At 1, over a third of the bands of pure noise would get through.


def slots(cycle: float, steps: Ints) -> Ints:
    """The place in the cycle of the periods so many steps after the latest, or before it."""
    count = round(cycle)
    return np.asarray(np.rint(steps * (count / cycle)), dtype=np.int64) % count


def _trend(values: Floats, seen: Flags, width: int) -> Floats:
    """The centred mean of a whole cycle, carried to the ends along the series' line."""
    periods = np.arange(values.shape[1])
    slope = _slope_between_cycles(values, seen, width)[:, None]
    level = np.where(seen, values - slope * periods, 0)
    total, count = _window_sums(level, width), _window_sums(seen.astype(np.float64), width)
    first_window = np.maximum(periods - width // 2, seen.argmax(axis=1)[:, None])
    means = np.take_along_axis(total / np.maximum(count, 1), np.minimum(first_window, total.shape[1] - 1), 1)
    return np.asarray(means + slope * periods)


def _window_sums(values: Floats, width: int) -> Floats:
    """Of each run of so many periods. An even run has no middle, so it is paired with the next, if there is one."""
    running = np.cumsum(values, axis=1)
    sums = running[:, width - 1 :].copy()
    sums[:, 1:] -= running[:, :-width]
    if width % 2 == 0:
        sums[:, :-1] += sums[:, 1:]
    return sums


def _slope_between_cycles(values: Floats, seen: Flags, width: int) -> Floats:
    paired = seen[:, width:] & seen[:, :-width]
    slope = mean_where(values[:, width:] - values[:, :-width], paired) / width
    return np.where(paired.any(axis=1), slope, line_through(values, seen)[1])


def _sum_by_slot(values: Floats, slot: Ints, count: int) -> Floats:
    cells = np.arange(len(values))[:, None] * count + slot
    return np.asarray(np.bincount(cells.ravel(), values.ravel(), len(values) * count), np.float64).reshape(-1, count)


def _shrunk(means: Floats, noise: Floats) -> tuple[Floats, Floats]:
    """James-Stein shrinkage in bands of frequency (Cai, 1999), and how many free numbers remain.

    A smooth season keeps its few slow waves and loses the rest, while a sharp one keeps them all.
    """
    count = means.shape[1]
    waves = np.fft.rfft(means, axis=1)
    waves[:, 0] = 0
    free, start = np.zeros(len(means)), 1
    while start < waves.shape[1]:
        stop = 2 * start + 1
        band = waves[:, start:stop]
        power = (np.abs(band) ** 2).mean(axis=1) / count
        kept = np.clip(1 - _CAUTION * noise / np.where(power > 0, power, 1), 0, 1)
        band *= kept[:, None]
        free += 2 * band.shape[1] * kept
        start = stop
    return np.fft.irfft(waves, count, axis=1), np.minimum(free, count - 1)


def seasonal_shape(values: Floats, seen: Flags, cycle: float, *, shrink: bool = True) -> tuple[Floats, Floats]:
    """(G, slots), and the degrees of freedom that it took. It is flat where the cycle has not been seen to repeat."""
    count, periods = round(cycle), np.arange(values.shape[1])
    if len(periods) <= count:
        return np.zeros((len(values), count)), np.zeros(len(values))
    slot = slots(cycle, periods - periods[-1])
    swing = np.where(seen, values - _trend(values, seen, count), 0)
    times = _sum_by_slot(seen.astype(np.float64), slot, count)
    means = _sum_by_slot(swing, slot, count) / np.maximum(times, 1)
    repeats = seen.sum(axis=1) - (times > 0).sum(axis=1)
    scatter = np.where(seen, swing - means[:, slot], 0)
    noise = np.vecdot(scatter, scatter) / np.maximum(repeats - 1, 1) * mean_where(1 / np.maximum(times, 1), times > 0)
    shape, free = _shrunk(means, noise if shrink else np.zeros_like(noise))
    is_known = repeats >= max(_FEWEST_REPEATS, _SHARE_REPEATED * count)
    return np.where(is_known[:, None], shape, 0), np.where(is_known, free, 0)


def seasons(values: Floats, seen: Flags, cycles: tuple[float, ...], periods: int) -> tuple[Floats, Floats]:
    """The cycles' sum over this many periods, which may run past the values, and its degrees of freedom."""
    total, free = np.zeros((len(values), periods)), np.zeros(len(values))
    for cycle in cycles:
        shape, taken = seasonal_shape(values - total[:, : values.shape[1]], seen, cycle)
        total += shape[:, slots(cycle, np.arange(periods) + 1 - values.shape[1])]
        free += taken
    return total, free

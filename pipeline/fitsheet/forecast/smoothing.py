"""Exponential smoothing (Hyndman, Koehler, Ord and Snyder, 2008) under many settings at once, with no optimiser.

Each period's error corrects a level, a slope that fades, and the season's departure from its usual shape.
"""

from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from fitsheet.forecast.cycles import slots
from fitsheet.forecast.past import latest_seen, line_through
from fitsheet.stats.algebra import Flags, Floats, any_along

Singles = NDArray[np.float32]
_OPENING = 0.7  # The weight of each value beside the one before, in the mean that the level starts from.
_LIVELY = 0.1  # A level with this gain forgets the line within some ten periods.


class Setting(NamedTuple):
    level_gain: float
    slope_gain: float = 0
    """Negative where a part of each error passes, rather than lasts."""
    fading: float = 0
    """The share of the slope that is left a period later."""
    season_gain: float = 0
    drift: float = 0
    """The share of the whole history's slope that goes on for good."""
    opening_slope: float = 0
    """The share of that slope with which the fading one starts."""
    prior: float = 1


@dataclass(frozen=True)
class Settings:
    each: tuple[Setting, ...]

    def column(self, name: str) -> Floats:
        """(S, 1)."""
        return np.asarray(self._columns[Setting._fields.index(name)])

    @cached_property
    def _columns(self) -> Floats:
        return np.array(self.each).T[:, :, None]

    def slope_reach(self, horizon: int) -> Floats:
        """(S, H): how much of the present slope has built up by each period ahead."""
        return np.cumsum(self.column("fading") ** np.arange(horizon), axis=1)

    def responses(self, horizon: int, cycle: int) -> Floats:
        """(S, H): how much of an error is still there 0, 1, ... periods later."""
        responses = np.ones((len(self.each), horizon))
        responses[:, 1:] = self.column("level_gain") + self.column("slope_gain") * self.slope_reach(horizon - 1)
        responses[:, cycle::cycle] += self.column("season_gain")
        return responses


@dataclass(frozen=True)
class Smoothed:
    """The states after the last period, (S, G) each."""

    level: Singles
    slope: Singles
    drift: Singles
    season: Singles
    """(slots, S, G)."""
    errors: Singles
    """(T, S, G): of each forecast one period ahead; zero without a value, and scaled down after a gap."""
    gap_penalty: Singles
    """The mean, over all values, of the logarithm of the variance by which each was scaled."""


def smooth(values: Floats, seen: Flags, cycle: float, settings: Settings) -> Smoothed:
    """`values` (G, T) are of about unit size, so that single precision serves, which is twice as quick."""
    periods, shape = np.arange(values.shape[1]), (len(settings.each), len(values))
    level_gain, slope_gain, fading, season_gain = (
        np.broadcast_to(settings.column(name), shape).astype(np.float32)
        for name in ("level_gain", "slope_gain", "fading", "season_gain")
    )
    first = seen.argmax(axis=1)
    height, rise = line_through(values, seen)
    # A level that moves much starts from the first few values, and one that hardly moves from the whole line.
    opening = np.where(seen, _OPENING ** np.maximum(periods - first[:, None], 0), 0)
    departure = np.vecdot(opening, np.where(seen, values - height[:, None] - rise[:, None] * periods, 0))
    departure /= np.maximum(opening.sum(axis=1), 1)
    first_level = height + rise * first + departure * np.minimum(settings.column("level_gain") / _LIVELY, 1)
    first_slope = settings.column("opening_slope") * rise
    drift = (settings.column("drift") * rise).astype(np.float32)

    latest = latest_seen(seen)
    skipped = np.zeros(values.shape, dtype=np.float32)
    skipped[:, 1:] = np.where(seen[:, 1:] & (latest[:, :-1] >= 0), periods[:-1] - latest[:, :-1], 0)
    ends_gap, has_start, has_gap = any_along(skipped.T > 0), np.isin(periods, first), any_along(~seen.T)
    by_period = np.ascontiguousarray(np.where(seen, values, 0).T, dtype=np.float32)
    present = np.ascontiguousarray(seen.T, dtype=np.float32)

    level, slope, gap_penalty, scratch = np.zeros((4, *shape), dtype=np.float32)
    season = np.zeros((round(cycle), *shape), dtype=np.float32)
    errors = np.empty((len(periods), *shape), dtype=np.float32)
    for period, slot in enumerate(slots(cycle, periods - periods[-1]).tolist()):
        level += slope
        level += drift
        if has_start[period]:
            starting = np.flatnonzero(first == period)
            level[:, starting], slope[:, starting] = first_level[:, starting], first_slope[:, starting]
        error = np.subtract(by_period[period], level, out=errors[period])
        error -= season[slot]
        if has_gap[period]:
            error *= present[period]
        if ends_gap[period]:
            # The level went on wandering unseen, so the Kalman filter gives it more of this error.
            variance = 1 + skipped[:, period] * level_gain**2
            expected = error / variance
            level += error - expected
            gap_penalty += np.log(variance)
            np.divide(error, np.sqrt(variance), out=error)
            error = expected
        level += np.multiply(level_gain, error, out=scratch)
        slope *= fading
        slope += np.multiply(slope_gain, error, out=scratch)
        season[slot] += np.multiply(season_gain, error, out=scratch)
    gap_penalty /= np.maximum(seen.sum(axis=1), 1)
    return Smoothed(level, slope, drift, season, errors, gap_penalty)

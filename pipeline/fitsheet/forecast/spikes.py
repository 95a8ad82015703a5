"""Finds the lone odd values that a forecast should not follow."""

from dataclasses import dataclass

import numpy as np

from fitsheet.forecast.cycles import seasons
from fitsheet.forecast.past import has_many_zeros, latest_seen, mean_where
from fitsheet.stats.algebra import Flags, Floats, ascending, pick, quantile

FEWEST_STEPS = 7
_ODD = 3.5  # Typical steps. Normal errors pass it once in 2,000 periods.
_DOUBT_OF_FEW = 10  # A step judged from few others may be too small, so the limit rises as Student's t does.
_QUANTILE, _ITS_NORMAL_SCORE = 0.8, 1.2816
_RECENT = 12  # Steps that tell whether a series has grown more restless.
_RECENT_QUANTILE = 0.7  # Two spikes among them, of two steps each, leave it alone.
_ECHO = 0.3  # A spike that was this large a cycle earlier or later belongs to the season.
_ROUNDING = 1e-9
_NEXT_TO_NOTHING = 0.01  # Of the usual size: stands in for a zero under the logarithm.
_JUST_BEFORE = 3  # Periods. One or two of them may be odd themselves.
PART_OF_A_PERIOD = 0.7  # A latest value under this share of the usual is taken to be unfinished.


@dataclass(frozen=True)
class Cleaned:
    values: Floats
    """(G, T), with the spikes pulled in and an unfinished period left out."""
    doubt: Floats
    """(G,): what was taken off the latest value, which may yet prove to be a new level."""
    unfinished: Flags
    usual: Floats
    """(G,): what the latest value would have been without its leap."""


def _spikes(values: Floats, seen: Flags, cycles: tuple[float, ...]) -> tuple[Floats, Floats]:
    """How far each spike lies from its neighbours, zero elsewhere; and each series' typical step, (G, 1).

    A spike has bent the season that it is measured from, so it is measured again from a season without it.
    """
    periods = values.shape[1]
    excess, typical = _leaps(values - seasons(values, seen, cycles, periods)[0], seen, cycles)
    if cycles and (again := excess.any(axis=1)).any():
        values, seen = values[again], seen[again]
        season = seasons(values, seen & (excess[again] == 0), cycles, periods)[0]
        excess[again], typical[again] = _leaps(values - season, seen, cycles)
    return excess, typical


def _leaps(values: Floats, seen: Flags, cycles: tuple[float, ...]) -> tuple[Floats, Floats]:
    """A spike is a leap that the next value takes back, or a leap to the latest value."""
    periods = np.arange(values.shape[1])
    latest = latest_seen(seen)
    before = np.pad(latest[:, :-1], ((0, 0), (1, 0)), constant_values=-1)
    after = np.pad(periods[-1] - latest_seen(seen[:, ::-1])[:, -2::-1], ((0, 0), (0, 1)), constant_values=len(periods))
    stepped, is_last = seen & (before >= 0), periods == latest[:, -1:]
    count, apart = stepped.sum(axis=1), periods - before

    step = values - np.take_along_axis(values, np.maximum(before, 0), 1)
    drift = np.nan_to_num(quantile(ascending(step / apart, stepped), count, 0.5), posinf=0)
    step = np.where(stepped, (step - drift[:, None] * apart) / np.sqrt(apart), 0)
    typical = np.nan_to_num(quantile(ascending(np.abs(step), stepped), count, _QUANTILE), posinf=0)
    recent = stepped[:, -_RECENT - 2 :]
    lately = quantile(ascending(np.abs(step[:, -_RECENT - 2 :]), recent), recent.sum(axis=1), _RECENT_QUANTILE)
    typical = np.maximum(typical, np.nan_to_num(lately, posinf=0)) / _ITS_NORMAL_SCORE
    # A series that mostly stands still has no such quantile.
    rounding = _ROUNDING * mean_where(np.abs(values), seen)
    typical = np.where(typical > rounding, typical, mean_where(np.abs(step), stepped & ~is_last) + rounding)
    typical *= 1 + _DOUBT_OF_FEW / np.maximum(count, 1)

    back = -np.take_along_axis(step, np.minimum(after, periods[-1]), 1)
    excess = np.where(step * back > 0, np.sign(step) * np.minimum(np.abs(step), np.abs(back)), 0)
    excess = np.where(is_last, step, excess)
    limit = np.where(count >= FEWEST_STEPS, _ODD * typical, np.inf)[:, None]
    found = np.abs(excess) > limit
    # The way back from a spike is no leap.
    found &= ~(is_last & pick(found, np.maximum(pick(before, np.maximum(latest[:, -1], 0)), 0))[:, None])
    for cycle in cycles:
        lag = round(cycle)
        if lag < len(periods):
            agreement = excess[:, lag:] * excess[:, :-lag]
            found[:, lag:] &= agreement < _ECHO * excess[:, lag:] ** 2
            found[:, :-lag] &= agreement < _ECHO * excess[:, :-lag] ** 2
    return np.where(found, excess, 0), typical[:, None]


def just_before(values: Floats) -> Floats:
    """(G, a few): the last values before the latest, in rising order. A series with fewer repeats its first."""
    seen = ~np.isnan(values)
    count = seen[:, :-1].sum(axis=1, keepdims=True)
    places = np.take_along_axis(np.argsort(~seen, kind="stable"), np.maximum(count - 1 - np.arange(_JUST_BEFORE), 0), 1)
    return np.sort(np.take_along_axis(values, places, 1))


def is_short(values: Floats) -> Flags:
    """An amount that ends well under its recent top. That alone may be noise or the season."""
    return np.asarray(~(values < 0).any(axis=1) & (values[:, -1] < PART_OF_A_PERIOD * just_before(values)[:, -1]))


def clean(values: Floats, cycles: tuple[float, ...], rest: Floats, factor: Floats | float = 1.0) -> Cleaned:
    """Spikes are sought in `rest`, which is the values without what regressors have added, or this `factor`."""
    seen = ~np.isnan(values)
    excess, typical = _spikes(rest, seen, cycles)
    is_amount = ~(values < 0).any(axis=1)
    size = mean_where(values[:, :-1], values[:, :-1] > 0)[:, None]
    is_sparse = is_amount & has_many_zeros(values)
    # Among many zeros, any sale is a leap.
    excess[is_sparse[:, None] & (excess < _ODD * size)] = 0
    # A growing series takes growing steps, so an amount must also leap in percent.
    if (again := is_amount & ~is_sparse & excess.any(axis=1)).any():
        logs = np.log(np.maximum(rest[again], _NEXT_TO_NOTHING * size[again]))
        excess[again] = np.where(_spikes(logs, seen[again], cycles)[0] != 0, excess[again], 0)

    excess, typical = excess * factor, typical * factor
    leap, usual = excess[:, -1], values[:, -1] - excess[:, -1]
    unfinished = is_amount & (leap < 0) & (values[:, -1] < PART_OF_A_PERIOD * usual)
    kept = np.zeros(values.shape)
    # Only the next value can tell a last leap from a new level. Belief in it falls with its size, as in Hampel's rule.
    kept[:, -1] = np.sign(leap) * np.maximum(2 * _ODD * typical[:, -1] - np.abs(leap), 0)
    cleaned = values - excess + kept
    cleaned[is_amount] = np.maximum(cleaned[is_amount], 0)
    cleaned[unfinished, -1] = np.nan
    return Cleaned(cleaned, np.where(unfinished, 0, leap - kept[:, -1]), unfinished, usual)

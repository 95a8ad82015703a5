"""Learns the times that a series keeps: its working days and opening hours, its days of the month, or 4-4-5."""

from collections.abc import Iterator
from dataclasses import dataclass
from typing import Literal

import numpy as np

from fitsheet.days import DAYS_PER_MONTH, DAYS_PER_YEAR, SECONDS_PER_DAY
from fitsheet.stats.algebra import Flags, Floats, Ints

_MONDAY = -3  # The last one before 1970, in days.
_SATURDAY = 5
_FINEST_SLOT = 60  # Seconds.
_SELDOM = 0.1  # A slot that is used this seldom, such as the Sundays before Christmas, is closed.
_BY_CHANCE = 0.01  # That so many rows would be missing from a slot that is open.
_WELL_KEPT = 0.5  # The share of its open slots that a series must fill for the empty ones to mean anything.
_MOST_SLOTS_AT_ONCE = 2_000_000
_LAST_DAY = 30  # From 0: stands for the last day of any month.
_FEWEST_MONTHS = 3
_RETAIL_QUARTER, _RETAIL_MONTH = 91, 91 / 3
_MOSTLY = 0.8  # Of the retail months must repeat the quarter before. A 53-week year breaks that for two.


def months_of(days: Floats) -> Ints:
    return np.floor(days).astype("datetime64[D]").astype("datetime64[M]").astype(np.int64)


def first_day(months: Ints) -> Floats:
    return months.astype("datetime64[M]").astype("datetime64[D]").astype(np.float64)


@dataclass(frozen=True)
class Timetable:
    """Some of a batch's groups, K of them, whose times repeat every week, month or retail quarter."""

    repeat: Literal["week", "month", "quarter"]
    groups: Ints
    offsets: Floats
    """(K, slots): the days from the start of a repeat to each time that is kept, ascending, and then padding."""
    count: Ints
    """Of the times kept in each repeat."""
    start: Floats
    """Of the repeat from which places are counted: a day, or a month's number."""
    place: Ints
    """(K, N): each row's count of kept times since then. A row at a closed time shares the one before."""
    cycles: Floats
    """(K, 2): the periods in a short and a long seasonal cycle, or 0."""

    def ahead(self, steps: Ints) -> Floats:
        repeats, slot = np.divmod(self.place[:, -1:] + steps, self.count[:, None])
        offset, start = np.take_along_axis(self.offsets, slot, 1), self.start[:, None]
        if self.repeat == "month":
            month = start.astype(np.int64) + repeats
            return np.asarray(np.minimum(first_day(month) + offset, first_day(month + 1) - 1 + offset % 1))
        return np.asarray(start + repeats * (7 if self.repeat == "week" else _RETAIL_QUARTER) + offset)


def learn_timetables(time: Floats, moves: Flags, step: Floats) -> Iterator[Timetable]:
    """For dated series. `moves` marks the rows that open a period, but for the first; `step` is the usual gap."""
    gaps = np.diff(time, axis=1, prepend=time[:, :1])
    is_uneven = (moves & (np.abs(gaps / step[:, None] - 1) > 1e-3)).any(axis=1)
    opens = moves | (np.arange(time.shape[1]) == 0)
    if (groups := np.flatnonzero(is_uneven & (step < 7))).size:
        seconds = np.rint(gaps[groups] * SECONDS_PER_DAY).astype(np.int64)
        units = np.gcd(np.gcd.reduce(seconds, axis=1), SECONDS_PER_DAY)
        for unit in np.unique(units[units >= _FINEST_SLOT]).tolist():
            alike, at_once = groups[units == unit], max(1, _MOST_SLOTS_AT_ONCE * unit // (7 * SECONDS_PER_DAY))
            for some in np.split(alike, range(at_once, len(alike), at_once)):
                yield _weekly(some, time[some], opens[some], SECONDS_PER_DAY // unit)
    if (groups := np.flatnonzero(is_uneven & (step >= 7) & (step < 20))).size:
        yield _monthly(groups, time[groups], opens[groups])
    if (groups := np.flatnonzero(is_uneven & (step == 28))).size:
        yield _retail(groups, time[groups], gaps[groups], opens[groups])


def _tally(slot: Ints, opens: Flags, slots: int) -> Ints:
    cells = np.arange(len(slot))[:, None] * slots + slot
    return np.bincount(cells[opens], minlength=len(slot) * slots).reshape(-1, slots)


def _chances(index: Ints, slots: int) -> Ints:
    """How often each slot came round between the first row and the last."""
    return (index[:, -1:] - np.arange(slots)) // slots - (index[:, :1] - 1 - np.arange(slots)) // slots


def _places(index: Ints, is_open: Flags) -> Ints:
    repeats, slot = np.divmod(index, is_open.shape[1])
    counted = np.cumsum(is_open, axis=1)
    return np.asarray(repeats * counted[:, -1:] + np.take_along_axis(counted, slot, 1) - 1)


def _open_slots(is_open: Flags) -> Ints:
    return np.argsort(~is_open, axis=1, kind="stable")


def _weekly(groups: Ints, time: Floats, opens: Flags, per_day: int) -> Timetable:
    first = (time[:, 0] - _MONDAY) * per_day
    phase = first - np.floor(first + 1e-6)
    index = np.rint((time - _MONDAY) * per_day - phase[:, None]).astype(np.int64)
    used = _tally(index % (7 * per_day), opens, 7 * per_day).reshape(-1, 7, per_day)
    chances = _chances(index, 7 * per_day).reshape(used.shape)

    def totals(counts: Ints) -> list[Ints]:
        """Of each slot, of its time of day over the whole week, and of its whole day."""
        return [counts, counts.sum(axis=1, keepdims=True), counts.sum(axis=2, keepdims=True)]

    in_use = used > _SELDOM * chances
    kept = ((used * in_use).sum(axis=(1, 2)) + 1) / ((chances * in_use).sum(axis=(1, 2)) + 2)
    enough = np.maximum(np.log(_BY_CHANCE) / np.log1p(-kept), 2)[:, None, None]
    is_closed = np.zeros(used.shape, dtype=np.bool_)
    for times, tries in zip(totals(used), totals(chances), strict=True):
        is_closed |= ~in_use & (times <= _SELDOM * tries) & (tries - times >= enough)
    # One empty weekend is enough, as it is what anyone would expect.
    weekend = slice(_SATURDAY, None)
    is_off = (used[:, weekend].sum(axis=(1, 2)) == 0) & (
        chances[:, weekend].sum(axis=(1, 2)) >= np.floor(enough[:, 0, 0])
    )
    is_closed[is_off, weekend] = True

    is_respected = (used * is_closed).sum(axis=(1, 2)) <= _SELDOM * used.sum(axis=(1, 2))
    found = is_closed.any(axis=(1, 2)) & (kept > _WELL_KEPT) & is_respected
    by_day = (~is_closed[found]).sum(axis=2)
    is_open, count = ~is_closed[found].reshape(-1, 7 * per_day), by_day.sum(axis=1)
    longest = by_day.max(axis=1)
    days_are_alike = ((by_day == longest[:, None]) | (by_day == 0)).all(axis=1)
    cycles = [count, count * DAYS_PER_YEAR / 7] if per_day == 1 else [np.where(days_are_alike, longest, 0), count]
    offsets = (_open_slots(is_open) + phase[found, None]) / per_day
    start, place = np.full(len(count), float(_MONDAY)), _places(index[found], is_open)
    return Timetable("week", groups[found], offsets, count, start, place, np.column_stack(cycles))


def _monthly(groups: Ints, time: Floats, opens: Flags) -> Timetable:
    """The same few days of every month, such as the 15th and the last."""
    month = months_of(time)
    day = np.where(months_of(time + 1) > month, _LAST_DAY, np.floor(time) - first_day(month)).astype(np.int64)
    index = month * (_LAST_DAY + 1) + day
    used, chances = _tally(day, opens, _LAST_DAY + 1), _chances(index, _LAST_DAY + 1)
    is_open = used > _WELL_KEPT * chances
    count = is_open.sum(axis=1)
    found = (count > 1) & ((used * is_open).sum(axis=1) >= (1 - _SELDOM) * used.sum(axis=1))
    found &= month[:, -1] - month[:, 0] + 1 >= _FEWEST_MONTHS
    is_open, count = is_open[found], count[found]
    cycles = np.column_stack([count, 12 * count]).astype(np.float64)
    offsets, place = _open_slots(is_open) + time[found, :1] % 1, _places(index[found], is_open)
    return Timetable("month", groups[found], offsets, count, np.zeros(len(count)), place, cycles)


def _retail(groups: Ints, time: Floats, gaps: Floats, opens: Flags) -> Timetable:
    """Months of four, four and five weeks, in any order."""
    apart = np.rint(gaps / _RETAIL_MONTH).astype(np.int64)
    place = np.cumsum(apart, axis=1)
    place -= place[:, -1:]
    single = opens & (apart == 1)
    months, long_ones = _tally(place % 3, single, 3), _tally(place % 3, single & (gaps == 35), 3)
    is_long = np.arange(3) == long_ones.argmax(axis=1)[:, None]
    as_expected = np.where(is_long, long_ones, months - long_ones).sum(axis=1)
    found = (gaps % 7 == 0).all(axis=1) & (months > 0).all(axis=1) & (as_expected >= _MOSTLY * months.sum(axis=1))
    found &= (long_ones > _WELL_KEPT * months).any(axis=1)
    lengths = np.where(is_long[found], 35.0, 28.0)
    offsets = np.cumsum(lengths, axis=1) - lengths[:, :1]
    count = np.full(len(offsets), 3)
    cycles = np.tile([0.0, 12.0], (len(offsets), 1))
    return Timetable("quarter", groups[found], offsets, count, time[found, -1], place[found], cycles)


def to_mid_month(time: Floats, real: Flags) -> Floats:
    """(G,): the days that take a retail month's first or last day into the month that it mostly covers, or else 0."""
    gaps = np.diff(time, axis=1)
    is_retail = (gaps % 7 == 0).all(axis=1) & ((gaps == 0) | (gaps >= 28)).all(axis=1) & (gaps == 35).any(axis=1)
    if not is_retail.any():
        return np.zeros(len(time))
    day = time - first_day(months_of(time))
    middle = np.angle((np.exp(2j * np.pi * day / DAYS_PER_MONTH) * real).sum(axis=1)) * DAYS_PER_MONTH / (2 * np.pi)
    # Retail weeks start on a Sunday or a Monday, so another day is the month's last.
    is_first = np.isin((np.floor(time[:, 0]) - _MONDAY) % 7, (0, 6))
    half = np.where(is_first, DAYS_PER_MONTH / 2, -DAYS_PER_MONTH / 2)
    return np.where(is_retail & (np.abs(middle) < DAYS_PER_MONTH / 4), np.rint(half - middle), 0)

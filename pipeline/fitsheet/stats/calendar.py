"""Each series' frequency, its periods, and where a date falls in a seasonal cycle."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from fitsheet.config.model import Season
from fitsheet.days import DAYS_PER_MONTH, DAYS_PER_YEAR, MILLISECONDS_PER_DAY, SECONDS_PER_DAY
from fitsheet.stats.algebra import Flags, Floats, Ints, ascending, pick
from fitsheet.stats.timetable import Timetable, first_day, learn_timetables, months_of

_UNITS = {
    "year": DAYS_PER_YEAR,
    "quarter": 3 * DAYS_PER_MONTH,
    "month": DAYS_PER_MONTH,
    "week": 7.0,
    "day": 1.0,
    "hour": 1 / 24,
    "minute": 1 / 1440,
    "second": 1 / SECONDS_PER_DAY,
}
_WHOLE = 1e-4
_MOST_OFF_GRID = 0.1  # The share of a regular series' steps that may be odd.
_MONTH_SLACK = 2.6  # Days: February's distance from the mean month.
_ON_GRID = 0.12  # Months differ from the mean month by up to 8%.
_SHORTEST_CYCLE = 1.9  # Periods.
YEARLY_WAVES = 4  # Enough for a peak as narrow as six weeks.
CYCLES: dict[Season, str] = {"quarter": "year", "month": "year", "week": "year", "weekday": "week", "hour": "day"}
SEASON_LEVELS: dict[Season, int] = {"quarter": 4, "month": 12, "weekday": 7, "hour": 24}


def season_level(days: Floats, season: Season) -> Ints:
    """From 0: the quarter, month, weekday (Monday first) or hour."""
    if season == "hour":
        return np.floor(days * 24 + 1e-6).astype(np.int64) % 24
    if season == "weekday":
        return (np.floor(days).astype(np.int64) + 3) % 7
    return months_of(days) % 12 // (3 if season == "quarter" else 1)


def season_columns(days: Floats, season: Season) -> Floats:
    """(G, columns, N): a dummy for each level, or for `week` four pairs of yearly waves."""
    if season == "week":
        angle = (2 * np.pi / DAYS_PER_YEAR) * days[:, None] * np.arange(1, YEARLY_WAVES + 1)[:, None]
        return np.stack([np.sin(angle), np.cos(angle)], axis=2).reshape(len(days), 2 * YEARLY_WAVES, days.shape[1])
    return np.asarray(season_level(days, season)[:, None] == np.arange(SEASON_LEVELS[season])[:, None], np.float64)


def _step_name(step: float, dated: bool) -> str:
    if not dated:
        return f"{step:.6g}"
    for unit, days in _UNITS.items():
        count = round(step / days)
        is_whole = count > 0 and abs(step / days - count) < _WHOLE
        if is_whole and not (unit == "quarter" and count > 1):
            return unit if count == 1 else f"{count} {unit}s"
    return "irregular"


@dataclass(frozen=True)
class Calendar:
    """Rows that share a time form one period. P is the most periods in any group."""

    time: Floats
    real: Flags
    dated: bool
    step: Floats
    """The usual distance between periods, in days for dates."""
    months: Ints
    """The step in calendar months, or 0."""
    timetables: tuple[Timetable, ...]
    """For the groups whose periods are uneven by design. Closed times are no periods."""
    regular: Flags
    position: Floats
    """(G, N): steps since the first row."""
    period: Ints
    """(G, N): each row's period, from 0."""

    @cached_property
    def periods(self) -> Ints:
        return self.period[:, -1] + 1

    @cached_property
    def repeats(self) -> Ints:
        return np.asarray(self.real.sum(axis=1) - self.periods)

    @property
    def missing(self) -> Floats:
        skipped = np.maximum(np.diff(self.position, axis=1) - 1, 0).sum(axis=1)
        return np.where(self.regular, skipped, np.nan)

    @cached_property
    def names(self) -> list[str]:
        steps, place = np.unique(self.step, return_inverse=True)
        named = np.array([_step_name(step, self.dated) for step in steps.tolist()], dtype=object)[place]
        for table in self.timetables:
            if table.repeat == "week":
                named[table.groups[self.step[table.groups] >= 1]] = "working day"
            elif table.repeat == "month":
                named[table.groups] = np.where(table.count == 2, "half month", "part month").tolist()
            else:
                named[table.groups] = "retail month"
        named[~self.regular] = "irregular"
        return list(named)

    @cached_property
    def cycle_lengths(self) -> Floats:
        """(G, 2): the periods in the two shortest of a day, a week and a year that hold several. Zero for none."""
        days = np.where(self.step[:, None] < 1, [1, 7], [7, DAYS_PER_YEAR])
        lengths = np.round(days / self.step[:, None], 2)
        for table in self.timetables:
            lengths[table.groups] = np.round(table.cycles, 2)
        is_cycle = (self.dated & self.regular)[:, None] & (lengths >= _SHORTEST_CYCLE)
        is_cycle[:, 0] &= lengths[:, 0] < lengths[:, 1]
        return np.where(is_cycle, lengths, 0)

    @property
    def shortest_cycle(self) -> Floats:
        """The steps in a day, a week or a year, whichever is the first to hold several; zero if none does."""
        short, long = np.rint(self.cycle_lengths).T
        return np.asarray(np.where(short > 0, short, long))

    def cycles(self) -> dict[Season, Flags]:
        """For each season, the groups whose dates are fine enough to show it and span it twice."""
        span, step = self.time[:, -1] - self.time[:, 0] + 1.1 * self.step, np.where(self.dated, self.step, np.inf)
        years = span >= 2 * 365
        in_months = self.months == 1
        for table in self.timetables:
            in_months[table.groups] = table.repeat != "week"
        return {
            "quarter": years & (self.months == 3),
            "month": years & (in_months | (step < 6)),
            "week": years & (step >= 6) & (step < 16) & ~in_months,
            "weekday": (span >= 21) & (step < 1.5),
            "hour": (span >= 3) & (step < 0.3),
        }

    def ahead(self, steps: Ints) -> Floats:
        """(G, M): the times this many steps, (M,) or (G, M), after each series' last."""
        last = self.time[:, -1:]
        steps = np.broadcast_to(steps, (len(last), steps.shape[-1]))
        times = last + steps * self.step[:, None]
        if self.months.any():
            month = months_of(last)
            later = month + steps * self.months[:, None]
            month_end = first_day(later + 1) - 1 + last % 1
            same_day = np.minimum(first_day(later) + last - first_day(month), month_end)
            times = np.where(self.months[:, None] > 0, np.where(self._at_month_end, month_end, same_day), times)
        for table in self.timetables:
            times[table.groups] = table.ahead(steps[table.groups])
        if not self.dated:
            return times
        return np.where(self._in_whole_days, np.rint(times), _to_the_millisecond(times))

    @property
    def closed_next(self) -> Floats:
        """The days for which each series is closed during its next two periods."""
        closed = np.zeros(len(self.time))
        for table in self.timetables:
            wait = table.ahead(np.full((len(table.groups), 1), 2))[:, 0] - self.time[table.groups, -1]
            closed[table.groups] = np.maximum(wait - 2 * self.step[table.groups], 0)
        return closed

    def steps_to(self, times: Floats, most: int) -> Ints:
        """(G, M): how many steps after the last period each time is, to the nearest; from 0 to `most`."""
        low, high = np.zeros(times.shape, dtype=np.int64), np.full(times.shape, most)
        for _ in range(most.bit_length()):
            middle = (low + high) // 2
            is_before = self.ahead(middle) <= times
            low, high = np.where(is_before, middle, low), np.where(is_before, high, middle)
        return np.where(self.ahead(high) - times < times - self.ahead(low), high, low)

    @cached_property
    def _in_whole_days(self) -> Flags:
        return np.asarray((self.time % 1 == 0).all(axis=1, keepdims=True))

    @cached_property
    def _at_month_end(self) -> Flags:
        return np.asarray((months_of(self.time + 1) != months_of(self.time)).all(axis=1, keepdims=True))


def _to_the_millisecond(days: Floats) -> Floats:
    """An hour is no exact float of days, and its error would grow with every step."""
    return np.rint(days * MILLISECONDS_PER_DAY) / MILLISECONDS_PER_DAY


def infer_calendar(time: Floats, real: Flags, dated: bool, *, is_sparse: bool = False) -> Calendar:
    """`is_sparse` says that most periods may be absent, so that even the shortest gap may be several steps."""
    gaps = np.diff(time, axis=1, prepend=time[:, :1])
    moves = gaps > 0
    count = moves.sum(axis=1)
    ordered = ascending(gaps, moves)
    # The lower quartile still finds the step when most periods are missing.
    step = np.where(count > 0, pick(ordered, np.maximum(count - 1, 0) // 4), 1.0)
    if is_sparse:
        step = _common_step(time, gaps, step, dated)
    if dated:
        step = np.where(step * SECONDS_PER_DAY > 0.5, _to_the_millisecond(step), step)
    timetables = tuple(one for one in learn_timetables(time, moves, step) if one.groups.size) if dated else ()
    months = np.rint(step / DAYS_PER_MONTH)
    # Four-weekly data are told from monthly data by never having another gap.
    by_month = (
        dated & (np.abs(step - months * DAYS_PER_MONTH) < _MONTH_SLACK) & ((months > 1) | (gaps % 28 > 0).any(axis=1))
    )
    months = np.where(by_month, months, 0).astype(np.int64)
    step = np.where(months > 0, months * DAYS_PER_MONTH, step)
    steps = gaps / step[:, None]
    for table in timetables:
        steps[table.groups] = np.diff(table.place, axis=1, prepend=table.place[:, :1])
        months[table.groups] = 0
        if table.repeat != "week":
            step[table.groups] = DAYS_PER_YEAR / table.cycles[:, 1]
    whole = np.rint(steps)
    off_grid = moves & ((np.abs(steps - whole) > _ON_GRID) | (whole == 0))
    regular = (count > 0) & (off_grid.sum(axis=1) <= _MOST_OFF_GRID * count)
    step = np.where(regular | (count == 0), step, (time[:, -1] - time[:, 0]) / count)
    position = np.where(regular[:, None], np.cumsum(whole, axis=1), np.rint((time - time[:, :1]) / step[:, None]))
    return Calendar(time, real, dated, step, months * regular, timetables, regular, position, np.cumsum(moves, axis=1))


def _common_step(time: Floats, gaps: Floats, usual: Floats, dated: bool) -> Floats:
    """The longest step of which every gap is a whole number; in months, if the day of the month never changes."""
    per_unit = SECONDS_PER_DAY if dated else 1 / _WHOLE
    step = np.gcd.reduce(np.rint(gaps * per_unit).astype(np.int64), axis=1) / per_unit
    if dated:
        month = months_of(time)
        same_day = np.ptp(time - first_day(month), axis=1) == 0
        in_months = same_day | (months_of(time + 1) > month).all(axis=1)
        step = np.where(in_months, np.gcd.reduce(np.diff(month, axis=1), axis=1) * DAYS_PER_MONTH, step)
    return np.where(step > 0, step, usual)

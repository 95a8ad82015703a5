"""Each series' frequency, its periods, and where a date falls in a seasonal cycle."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from fitsheet.config.model import Season
from fitsheet.days import DAYS_PER_MONTH, DAYS_PER_YEAR, SECONDS_PER_DAY
from fitsheet.stats.algebra import Flags, Floats, Ints, ascending, pick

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
YEARLY_WAVES = 4  # Enough for a peak as narrow as six weeks.
CYCLES: dict[Season, str] = {"quarter": "year", "month": "year", "week": "year", "weekday": "week", "hour": "day"}
SEASON_LEVELS: dict[Season, int] = {"quarter": 4, "month": 12, "weekday": 7, "hour": 24}


def _months(days: Floats) -> Ints:
    return np.floor(days).astype("datetime64[D]").astype("datetime64[M]").astype(np.int64)


def _first_day(months: Ints) -> Floats:
    return months.astype("datetime64[M]").astype("datetime64[D]").astype(np.float64)


def season_level(days: Floats, season: Season) -> Ints:
    """From 0: the quarter, month, weekday (Monday first) or hour."""
    if season == "hour":
        return np.floor(days * 24 + 1e-6).astype(np.int64) % 24
    if season == "weekday":
        return (np.floor(days).astype(np.int64) + 3) % 7
    return _months(days) % 12 // (3 if season == "quarter" else 1)


def season_columns(days: Floats, season: Season) -> Floats:
    """(G, columns, N): a dummy for each level, or for `week` four pairs of yearly waves."""
    if season == "week":
        angle = (2 * np.pi / DAYS_PER_YEAR) * days[:, None] * np.arange(1, YEARLY_WAVES + 1)[:, None]
        return np.stack([np.sin(angle), np.cos(angle)], axis=2).reshape(len(days), 2 * YEARLY_WAVES, days.shape[1])
    return np.asarray(season_level(days, season)[:, None] == np.arange(SEASON_LEVELS[season])[:, None], np.float64)


def _working_days(days: Floats) -> Floats:
    weeks, weekday = np.divmod(days + 3, 7)
    return np.asarray(5 * weeks + weekday)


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
    workdays: Flags
    """Daily, without weekends."""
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
        return np.where(self.regular, np.maximum(self.position[:, -1] + 1 - self.periods, 0), np.nan)

    @cached_property
    def names(self) -> list[str]:
        steps, place = np.unique(self.step, return_inverse=True)
        named = np.array([_step_name(step, self.dated) for step in steps.tolist()], dtype=object)[place]
        named[self.workdays] = "working day"
        named[~self.regular] = "irregular"
        return list(named)

    @property
    def shortest_cycle(self) -> Floats:
        """The steps in a day, a week or a year, whichever is the first to hold several; zero if none does."""
        week = np.where(self.workdays, 5, 7)
        days = np.select([self.step < 0.9, self.step < 1.5, self.step < 200], [1, week, DAYS_PER_YEAR], 0)
        return np.where(self.dated & self.regular, np.rint(days / self.step), 0)

    def cycles(self) -> dict[Season, Flags]:
        """For each season, the groups whose dates are fine enough to show it and span it twice."""
        span, step = self.time[:, -1] - self.time[:, 0] + 1.1 * self.step, np.where(self.dated, self.step, np.inf)
        years = span >= 2 * 365
        return {
            "quarter": years & (self.months == 3),
            "month": years & ((self.months == 1) | (step < 6)),
            "week": years & (step >= 6) & (step < 16),
            "weekday": (span >= 21) & (step < 1.5),
            "hour": (span >= 3) & (step < 0.3),
        }

    def ahead(self, steps: Ints) -> Floats:
        """(G, M): the times this many steps after each series' last."""
        last = self.time[:, -1:]
        weeks, weekday = np.divmod(_working_days(last) + steps, 5)
        times = np.where(self.workdays[:, None], 7 * weeks + weekday - 3, last + steps * self.step[:, None])
        if not self.months.any():
            return times
        month = _months(last)
        later = month + steps * self.months[:, None]
        month_end = _first_day(later + 1) - 1 + last % 1
        at_month_end = (_months(self.time + 1) != _months(self.time)).all(axis=1, keepdims=True)
        same_day = np.minimum(_first_day(later) + last - _first_day(month), month_end)
        return np.where(self.months[:, None] > 0, np.where(at_month_end, month_end, same_day), times)


def infer_calendar(time: Floats, real: Flags, dated: bool) -> Calendar:
    gaps = np.diff(time, axis=1, prepend=time[:, :1])
    moves = gaps > 0
    count = moves.sum(axis=1)
    ordered = ascending(gaps, moves)
    # The lower quartile still finds the step when most periods are missing.
    step = np.where(count > 0, pick(ordered, np.maximum(count - 1, 0) // 4), 1.0)
    months = np.rint(step / DAYS_PER_MONTH)
    # Four-weekly data are told from monthly data by never having another gap.
    by_month = (
        dated & (np.abs(step - months * DAYS_PER_MONTH) < _MONTH_SLACK) & ((months > 1) | (gaps % 28 > 0).any(axis=1))
    )
    months = np.where(by_month, months, 0).astype(np.int64)
    step = np.where(months > 0, months * DAYS_PER_MONTH, step)
    workdays = dated & (step == 1) & (count >= 9)
    if workdays.any():
        workdays &= (season_level(time, "weekday") < 5).all(axis=1)
        working = _working_days(time)
        gaps = np.where(workdays[:, None], np.diff(working, axis=1, prepend=working[:, :1]), gaps)
    steps = gaps / step[:, None]
    whole = np.rint(steps)
    off_grid = moves & ((np.abs(steps - whole) > _ON_GRID) | (whole == 0))
    regular = (count > 0) & (off_grid.sum(axis=1) <= _MOST_OFF_GRID * count)
    step = np.where(regular | (count == 0), step, (time[:, -1] - time[:, 0]) / count)
    position = np.cumsum(whole, axis=1)
    return Calendar(time, real, dated, step, months * regular, workdays, regular, position, np.cumsum(moves, axis=1))

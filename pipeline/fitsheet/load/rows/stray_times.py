"""Finds a time that lies far from all the others, as a mistyped year or a placeholder does."""

import time
from datetime import date

import numpy as np
import polars as pl
from numpy.typing import NDArray

from fitsheet.days import DAYS_PER_YEAR, SECONDS_PER_DAY

_FEWEST_TIMES = 4
_MOST_STRAYS = 3  # At each end, or one in a hundred if that is more.
_MOST_NUMBERS = 10_000  # More than there are years; a counter needs only its last values.
_FAR = 5  # Times the longest step among the others.
_SLIP_OF_A_YEAR = 0.8  # Years. The last date's slip to the next year, less a few periods.
_USUAL_YEARS = (1800, 2100)
_OLDEST_BASELINE = 50  # Years before the series. Further back lie wrong centuries and the epochs of spreadsheets.
_BENCHMARK_STEP = 5  # Years. Publishers give 1990 and 2000 before the latest run of years.
_SHORTEST_SERIES = 3


class Timeline:
    """One column's distinct hours, or whole numbers if it holds no dates, each with its first row and count."""

    def __init__(self, is_date: bool, only_late: bool) -> None:
        self.is_date, self._only_late = is_date, only_late
        self._times = pl.DataFrame(schema={"time": pl.Float64, "row": pl.Int64, "rows": pl.UInt32})

    def add(self, times: pl.Series, rows: pl.Series) -> None:
        if not (self.is_date or self._only_late or times.is_between(*_USUAL_YEARS).sum() > len(times) / 2):
            return  # A counter has no calendar to be judged by, but its last value sets a window.
        coarse = (times * 24).floor() / 24 if self.is_date else times.floor()
        new = pl.DataFrame({"time": coarse, "row": rows}).group_by("time").agg(pl.min("row"), rows=pl.len())
        self._times = pl.concat([self._times, new]).group_by("time").agg(pl.min("row"), pl.sum("rows"))
        if not self.is_date:
            self._times = self._times.top_k(_MOST_NUMBERS, by="time")

    def strays(self) -> tuple[pl.DataFrame, float, float]:
        """`time` and `row` of the far-off times, and the first and last of the others."""
        ordered = self._times.sort("time")
        times = ordered["time"].to_numpy()
        if len(times) < _FEWEST_TIMES:
            return ordered.clear(), 0, 0
        margin = min(max(_MOST_STRAYS, len(times) // 100), (len(times) - 1) // 3)
        first, last = margin, len(times) - 1 - margin
        steps = np.diff(times)
        longest = steps[first:last].max()
        year, today = (DAYS_PER_YEAR, time.time() / SECONDS_PER_DAY + 1) if self.is_date else (1, date.today().year)

        def is_far(step: float, reaches_the_future: bool) -> bool:
            is_long = step > max((times[last] - times[first]) / 2, _SLIP_OF_A_YEAR * year)
            return bool(step > _FAR * longest and (is_long or (reaches_the_future and step > year / 12)))

        for _ in range(margin):
            if not is_far(steps[first - 1], False):
                first, longest = first - 1, max(longest, steps[first - 1])
            if not is_far(steps[last], times[last] <= today < times[last + 1]):
                last, longest = last + 1, max(longest, steps[last])
        strays = ordered[last + 1 :]
        if first and not self._only_late:
            is_recent = times[first] - times[:first] <= _OLDEST_BASELINE * year
            is_meant = is_recent & self._are_baselines(ordered, first, longest)
            strays = pl.concat([strays, ordered[:first].filter(~is_meant)])
        return strays.select("time", "row"), times[first], times[last]

    def _are_baselines(self, ordered: pl.DataFrame, count: int, longest_step: float) -> NDArray[np.bool_]:
        """Which of the first times are no slip: a round year, a whole wave of a panel, or a series of their own."""
        times, rows = ordered["time"].to_numpy()[:count], ordered["rows"].to_numpy()
        usual_rows = np.median(rows[count:])
        is_wave = (rows[:count] > 1) & (rows[:count] == usual_rows)
        is_round = (times % _BENCHMARK_STEP == 0) & (not self.is_date)
        is_series = count >= _SHORTEST_SERIES and np.diff(times).max() <= _FAR * longest_step
        is_epoch = times == 0  # What 1970-01-01 is in days.
        return np.asarray((is_wave | is_round | is_series) & ~is_epoch)

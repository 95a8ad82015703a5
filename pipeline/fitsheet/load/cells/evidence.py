"""What all the files of a source show of one column."""

from dataclasses import dataclass

import polars as pl

from fitsheet.load.cells.clock import Clock
from fitsheet.load.cells.dates import to_moments
from fitsheet.load.cells.periods import first_year, in_century, periods

_MOST_CELLS = 3_000  # Eight years of days: enough to show whether a series is regular.


@dataclass(frozen=True)
class Cell:
    line: int
    text: str


class Evidence:
    def __init__(self, clock: Clock, is_history: bool) -> None:
        self.clock, self._is_history = clock, is_history
        self.cells = pl.Series(dtype=pl.String)
        """The first distinct dates that are not plain ISO."""
        self.periods: dict[str, str] = {}
        """For each length of period, where it first stands."""
        self._first_year: int | None = None
        self._years_given: set[int] = set()

    def add_cells(self, tidied: pl.Series) -> None:
        if len(self.cells) < _MOST_CELLS:
            self.cells = pl.concat([self.cells, tidied]).unique(maintain_order=True).head(_MOST_CELLS)

    def new_periods(self, tidied: pl.Series) -> list[tuple[str, int]]:
        """The lengths of period not seen before, each with its first index."""
        # A spreadsheet may have turned some months into their first days.
        lengths = periods(tidied).set(tidied.str.contains(r"^\d{4}-\d\d-01\b"), None)
        firsts = (lengths.is_first_distinct() & lengths.is_not_null()).arg_true()
        return [(lengths[at], at) for at in firsts if lengths[at] not in self.periods]

    def with_centuries(self, days: pl.Series, is_short: pl.Series) -> pl.Series:
        """`is_short` marks the cells whose year has two digits."""
        if not is_short.any():
            return days
        if self._first_year is not None:
            return in_century(days, self._first_year).zip_with(is_short, days)
        self._years_given.update(to_moments(days.filter(is_short)).dt.year().unique().drop_nulls())
        return days

    def settle_century(self) -> bool:
        """Whether the years given out stand."""
        if self._first_year is not None or not self._years_given:
            return True
        start = self._first_year = first_year({year % 100 for year in self._years_given}, self._is_history)
        return all(start <= year < start + 100 for year in self._years_given)

    def forget_years(self) -> None:
        """They were read in a style that has been ruled out."""
        self._years_given.clear()

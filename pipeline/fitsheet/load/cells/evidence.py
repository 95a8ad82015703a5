"""What all the files of a source show of one column."""

import re

import polars as pl

from fitsheet.load.cells.clock import Clock
from fitsheet.load.cells.dates import OPEN_ENDS, ORDERS, to_moments
from fitsheet.load.cells.misfits import MisfitError
from fitsheet.load.cells.periods import PERIOD_NAMES, first_year, in_century, periods
from fitsheet.load.sources.source_table import SourceTable

_MOST_CELLS = 3_000  # Eight years of days: enough to show whether a series is regular.


class Evidence:
    def __init__(self, name: str, clock: Clock, is_history: bool) -> None:
        self._name, self.clock, self._is_history = name, clock, is_history
        self.cells = pl.Series(dtype=pl.String)
        """The first distinct dates that are not plain ISO."""
        self._periods: dict[str, str] = {}
        """For each length of period, where it first stands."""
        self._first_year: int | None = None
        self._years_given: set[int] = set()

    def add_cells(self, tidied: pl.Series) -> None:
        if len(self.cells) < _MOST_CELLS:
            self.cells = pl.concat([self.cells, tidied]).unique(maintain_order=True).head(_MOST_CELLS)

    def check_periods(self, labels: pl.Series, lines: pl.Series, table: SourceTable) -> None:
        """Refuse labels that last longer or shorter than the column's others."""
        # A spreadsheet may have turned some months into their first days.
        lengths = periods(labels).set(labels.str.contains(r"^\d{4}-\d\d-01\b"), None)
        for at in (lengths.is_first_distinct() & lengths.is_not_null()).arg_true():
            example = f"{PERIOD_NAMES[lengths[at]]} ({labels[at]!r}, at {table.place(lines[at])})"
            self._periods.setdefault(lengths[at], example)
        if len(self._periods) > 1:
            raise MisfitError(
                f"{self._name} mixes periods of different length: {' and '.join(self._periods.values())}. "
                "Keep one kind, with data.where or by leaving the others out of the input."
            )

    def placed(self, days: pl.Series, tidied: pl.Series, style: str) -> pl.Series:
        """The parsed dates, in the century and on the clock that the whole column calls for."""
        if style in ORDERS:
            has_short_year = ~tidied.str.contains("^[^:]*[0-9]{4}") & ~days.is_in(OPEN_ENDS)
            days = self._with_centuries(days, has_short_year)
        elif re.search("%[ygD]", style):
            days = self._with_centuries(days, ~tidied.str.contains(r"^\d{4}-"))  # ISO dates fit any pattern.
        return self.clock.from_text(days, tidied, style)

    def _with_centuries(self, days: pl.Series, is_short: pl.Series) -> pl.Series:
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

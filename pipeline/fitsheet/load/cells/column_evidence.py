"""What all the files of a source show of one column."""

import re

import polars as pl

from fitsheet.load.cells.clock import Clock
from fitsheet.load.cells.dates import OPEN_ENDS, ORDERS, to_days, to_moments
from fitsheet.load.cells.misfits import MisfitError
from fitsheet.load.cells.periods import PERIOD_NAMES, YEAR_STYLES, first_year, periods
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

    @property
    def has_days(self) -> bool:
        """Then more ISO dates can show no other length of period."""
        return "1d" in self._periods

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

    def placed(self, values: pl.Series, tidied: pl.Series, style: str) -> pl.Series:
        """The parsed dates or fiscal years, in the century and on the clock that the whole column calls for."""
        if style in YEAR_STYLES:
            return values + self._years_to_move(values.set(tidied.str.contains("[0-9]{4}"), None))
        if style in ORDERS:
            values = self._in_century(values, ~tidied.str.contains("^[^:]*[0-9]{4}") & ~values.is_in(OPEN_ENDS))
        elif re.search("%[ygD]", style):
            values = self._in_century(values, ~tidied.str.contains(r"^\d{4}-"))  # ISO dates fit any pattern.
        return self.clock.from_text(values, tidied, style)

    def _in_century(self, days: pl.Series, is_short: pl.Series) -> pl.Series:
        if not is_short.any():
            return days
        moments = to_moments(days)
        years = self._years_to_move(moments.dt.year().set(~is_short, None))
        return to_days(moments.dt.offset_by(years.cast(pl.String) + "y"))

    def _years_to_move(self, years: pl.Series) -> pl.Series:
        """`years` are null where they were written in full. Until the century is settled, they are only noted."""
        years = years.cast(pl.Int32)
        if self._first_year is None:
            self._years_given.update(years.unique().drop_nulls())
            return pl.zeros(len(years), pl.Int32, eager=True)
        return (-100 * ((years - self._first_year) // 100)).fill_null(0)

    def settle_century(self) -> bool:
        """Whether the years given out stand."""
        if self._first_year is not None or not self._years_given:
            return True
        start = self._first_year = first_year({year % 100 for year in self._years_given}, self._is_history)
        return all(start <= year < start + 100 for year in self._years_given)

    def forget_years(self) -> None:
        """They were read in a style that has been ruled out."""
        self._years_given.clear()

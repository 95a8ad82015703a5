"""Keeps one of the tables that stand below one another in a file or sheet."""

from dataclasses import dataclass

import numpy as np
import polars as pl
from numpy.typing import NDArray

from fitsheet.errors import DataError
from fitsheet.load.remarks import Remarks
from fitsheet.load.sources.source_table import LINE, SourceTable


@dataclass
class _Section:
    row_above: int
    first_line: int
    has_our_header: bool
    number: int | None = None
    """Its place among the tables with our header, once it has shown a row."""


class StackedTables:
    """A table begins at a header that a blank line or a title parts from the rows above."""

    def __init__(self, table: SourceTable, remarks: Remarks) -> None:
        self.table, self.remarks = table, remarks
        self._section = _Section(0, 0, True)
        self._tables_seen = self._rows_kept = self._other_rows = 0
        self._last_row = 0
        self._row_above_header = 0

    def kept(self, lines: pl.Series, rows: pl.Series, headers: pl.DataFrame, is_last: bool) -> NDArray[np.bool_]:
        """Whether each of a chunk's `lines` is in the chosen table.

        `rows` are the lines that hold data, and `headers` has `LINE` and `is_ours` for those that could be a header.
        """
        sections = self._sections(rows, headers)
        is_kept: list[bool] = []
        starts = [section.first_line for section in sections]
        sizes = np.diff(rows.to_numpy().searchsorted(starts), append=len(rows)).tolist()
        for section, size in zip(sections, sizes, strict=True):
            is_footer = is_last and not size and section.first_line >= lines[0] and section is sections[-1]
            is_kept.append(is_kept[-1] if is_footer and is_kept else self._keeps(section, size))
        choice = self.table.choice
        if is_last and isinstance(choice, int) and choice > max(self._tables_seen, 1):
            raise DataError(f"{self.table.setting}.table: {self.table.name} has no table {choice} with these columns")
        if all(is_kept) and (choice != "all" or len(sections) == 1):
            return np.ones(len(lines), bool)
        section_of_line = np.searchsorted(starts, lines, side="right") - 1
        keeps = np.array(is_kept)[section_of_line]
        if choice == "all":  # The titles between them.
            keeps &= np.searchsorted([section.row_above for section in sections], lines) == section_of_line + 1
        sentence = "Left out as part of another table: {}."
        self.remarks.about(self.table.name, lines.filter(~keeps), sentence, needs_attention=choice is None)
        return np.asarray(keeps)

    def _sections(self, rows: pl.Series, headers: pl.DataFrame) -> list[_Section]:
        sections = [self._section]
        counts_above = rows.to_numpy().searchsorted(headers[LINE]).tolist()
        for (line, is_ours), rows_above in zip(headers.iter_rows(), counts_above, strict=True):
            row_above = rows[rows_above - 1] if rows_above else self._last_row
            if row_above == self._row_above_header:  # A further row of the same header.
                sections[-1].has_our_header |= is_ours and sections[-1].first_line > row_above
            elif line > row_above + 1:
                sections.append(_Section(row_above, line, is_ours))
            self._row_above_header = row_above
        self._section = sections[-1]
        self._last_row = rows[-1] if len(rows) else self._last_row
        return sections

    def _keeps(self, section: _Section, size: int) -> bool:
        choice = self.table.choice
        if section.has_our_header and section.number is None and size:
            self._tables_seen += 1
            section.number = self._tables_seen
        if not section.has_our_header:
            self._other_rows += size
            if choice is None and self._other_rows > self._rows_kept:
                raise self._undecided(section, "a longer table with other columns", "1 to use only the first")
            return False
        self._rows_kept += size
        if choice is None and self._tables_seen > 1:
            raise self._undecided(
                section, "a second table with the same columns", "1 or 2 to use one, or all to pool them"
            )
        return choice in (None, "all", section.number)

    def _undecided(self, section: _Section, what: str, values: str) -> DataError:
        return DataError(
            f"{self.table.place(section.first_line)} begins {what}. Set {self.table.setting}.table to {values}."
        )

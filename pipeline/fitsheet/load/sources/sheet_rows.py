"""A sheet's rows as a person sees them."""

import re
from collections.abc import Iterator
from decimal import Decimal
from typing import Any

import polars as pl
from python_calamine import CalamineSheet

from fitsheet.errors import DataError
from fitsheet.load.remarks import Remarks
from fitsheet.load.request import Request, located
from fitsheet.load.sources.header import Header
from fitsheet.load.sources.sheet_marks import Marks, Place, column_index
from fitsheet.load.sources.source_table import named

_SUMS_A_COLUMN = r"(?i)(?:^|=)(?:SUM|SUBTOTAL|AVERAGE)\((?:\d+[,;])?\W*([A-Z]+)\$?\d+:\W*\1\$?\d+\W*\)$"
_NAMES_YEARS = r"(?i)^\W*(?:(?:fiscal|financial)[ _])?(?:year|yr|fy|jahr|jaar|année|año|anno|ano)\W*$"


def merged_rows(cells: CalamineSheet, merged: list[tuple[Place, Place]]) -> Iterator[tuple[list[Any], list[int]]]:
    """From the sheet's first row: each row, and its positions that were filled from a cell merged down over it."""
    if not cells.start:
        return
    left = cells.start[1]
    tall: dict[int, list[tuple[int, int]]] = {}
    for (top, column), (bottom, _) in merged:
        if bottom > top and 0 <= column - left < cells.width:
            tall.setdefault(top, []).append((column - left, bottom))
    running: dict[int, tuple[int, Any]] = {}
    for index, row in enumerate(cells.iter_rows(empty_as_none=True)):
        running = {position: run for position, run in running.items() if index <= run[0]}
        for position, (_, value) in running.items():
            row[position] = value
        yield row, list(running)
        running |= {position: (bottom, row[position]) for position, bottom in tall.get(index, ())}


class SheetRows:
    """The rows below the header."""

    def __init__(self, file: str, cells: CalamineSheet, marks: Marks, header: Header, wanted: Request) -> None:
        self.file, self.cells, self.marks, self.header = file, cells, marks, header
        self.names = named(header.names)
        self.left = (cells.start or (0, 0))[1]
        columns = located(wanted, self.names, file)
        self.used = {position for want, position in columns.items() if not want.is_optional}
        roles = ("number", "measure", "any") if wanted.takes_all else ("number", "measure")
        self.amounts = {position for want, position in columns.items() if want.role in roles} & self.used

    def rows(self, remarks: Remarks) -> Iterator[list[Any]]:
        formulas = self._formulas()
        hidden, hidden_in_use = set(self.marks.hidden_rows), []
        for index, (row, filled) in enumerate(merged_rows(self.cells, self.marks.merged)):
            if index <= self.header.index:
                continue
            if filled:
                self._check_merged(row, filled, index)
            for column in self.marks.percents.get(index, ()):
                if 0 <= (position := column - self.left) < len(row) and type(row[position]) in (int, float):
                    row[position] = _percent(row[position])
            for position, text in formulas.get(index, {}).items():
                row[position] = text
            if index in hidden and any(row[position] is not None for position in self.used):
                hidden_in_use.append(index + 1)
            yield row
        sentence = "Hidden in the workbook, but read like any other: {}. To leave them out, use `data.where`."
        remarks.about(self.file, pl.Series(hidden_in_use), sentence, needs_attention=True)

    def _formulas(self) -> dict[int, dict[int, str | None]]:
        """What stands for each formula that has no result and can do no harm: it is a total, or is not used."""
        stand_ins: dict[int, dict[int, str | None]] = {}
        for (index, column), formula in self.marks.uncalculated.items():
            position = column - self.left
            if index <= self.header.index or not 0 <= position < len(self.names):
                continue
            summed = re.search(_SUMS_A_COLUMN, formula)
            is_total = summed and column_index(summed[1].upper()) == column
            if position in self.used and not is_total:
                raise DataError(
                    f"{self.file}, line {index + 1}: {self.names[position]} is a formula that was never calculated. "
                    "Open the workbook in a spreadsheet program, recalculate and save it, or export the values."
                )
            stand_ins.setdefault(index, {})[position] = "Total" if is_total else None
        return stand_ins

    def _check_merged(self, row: list[Any], filled: list[int], index: int) -> None:
        """A label holds for each row that it spans, but an amount may as well be their sum."""
        if all(cell is None or position in filled for position, cell in enumerate(row)):  # It only makes a row taller.
            row[:] = [None] * len(row)
        for position in self.amounts.intersection(filled):
            if type(row[position]) in (int, float) and not re.search(_NAMES_YEARS, self.names[position]):
                raise DataError(
                    f"{self.file}, line {index + 1}: {self.names[position]} is a number merged over several rows, "
                    "which could hold for each or for all together. Unmerge it, and give each row its value."
                )


def _percent(fraction: float) -> str:
    digits = f"{Decimal(repr(fraction)).scaleb(2):f}"
    return f"{digits}0%" if re.search(r"\.\d{3}$", digits) else f"{digits}%"  # In 1.234, the point may mark thousands.

"""What to say of a cell that fits no style of its column."""

from dataclasses import dataclass

import polars as pl

from fitsheet.config.data import Source
from fitsheet.errors import DataError
from fitsheet.load.cells.styles import parse
from fitsheet.load.request import ColumnRequest
from fitsheet.load.sources.source_table import SourceTable

LONGEST_CELL = 10_000


@dataclass(frozen=True)
class Cell:
    line: int
    text: str


class MisfitError(DataError):
    """A cell does not fit its column."""


def unfitting(ruled_out: dict[str, Cell], is_date: bool, source: Source, setting: str) -> tuple[Cell, str]:
    """The cell to blame, from the one that ruled out each style, and what is wrong with it."""
    key, kind = ("date_format", "date") if is_date else ("decimal", "number")
    failures = sorted(ruled_out.values(), key=lambda failure: failure.line)
    rivals = {
        cell: [ruled_out[style] for style in ruled_out if parse(pl.Series([cell.text]), style).count()]
        for cell in failures
    }
    cell = next((failure for failure in failures if not rivals[failure]), failures[-1])
    for other in rivals[cell][:1]:
        clash = f"but line {other.line} has {other.text!r}, and no one {key.replace('_', ' ')} fits both"
        return cell, f"{clash}. Write all the {kind}s alike."
    if chosen := getattr(source, key):
        return cell, f"which is not a {kind} under {setting}.{key}: {chosen}"
    fix = f"set {setting}.date_format" if is_date else f"filter it out with {setting}.where"
    return cell, f"which is not a {kind}. Correct the cell, list it under {setting}.missing, or {fix}."


def only_words(want: ColumnRequest) -> str:
    if want.role == "time":
        return "which is not a date. If the year is in another column, join the two in data.query."
    return "which is not a number, and the column holds only words. Name a column of numbers here."


def check_cell_lengths(cells: pl.Series, lines: pl.Series, table: SourceTable, column: str) -> None:
    if (is_long := cells.str.len_bytes() > LONGEST_CELL).any():
        place = table.place(lines.filter(is_long)[0])
        raise DataError(f"{place}: the cell in {column} is over the limit of {LONGEST_CELL:,} bytes; shorten it")

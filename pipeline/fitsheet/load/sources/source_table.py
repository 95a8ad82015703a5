"""What every kind of source hands on."""

import re
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass
from datetime import date, timedelta
from functools import partial
from typing import Any, Literal

import polars as pl

from fitsheet.errors import DataError
from fitsheet.load.cells.labels import as_text
from fitsheet.load.sources.arrow_types import with_plain_types
from fitsheet.load.sources.label_columns import label_places

LINE = "line"
_CELLS_PER_CHUNK = 3_000_000
_MOST_ROWS_PER_CHUNK = 500_000


def native(position: int | str) -> str:
    """Names the column that holds, beside a column of text, those of its cells that were stored as numbers."""
    return f"{position} as stored"


@dataclass
class SourceTable:
    name: str
    names: list[str]
    chunks: Callable[[Sequence[int]], Iterable[pl.DataFrame]]
    """Gives the rows: `LINE`, and at least the columns at these positions, each named by its position."""
    form: Callable[[], str]
    """How it was read, in words. It is known once the rows have been read."""
    is_laid_out: bool = False
    """People may have put notes, blank rows and totals among the rows. Its chunks hold every column, as text."""
    usual_decimal: str | None = "point"
    """The decimal mark, where its numbers allow either and its format leaves no real doubt."""
    describe_line: Callable[[int], str] | None = None
    choice: int | Literal["all"] | None = None
    """Which to use, if it proves to be several tables."""
    setting: str = "data"
    """Its source's key in the config."""
    label_places: Callable[[list[int]], Sequence[int]] | None = None
    """Which of these positions could hold labels. None where the chunks hold every column anyway."""
    is_stream: bool = False
    """It may give each row only once."""

    def place(self, line: int) -> str:
        if self.describe_line:
            return self.describe_line(line)
        return f"{self.name}, {'line' if self.is_laid_out else 'row'} {line}"


def named(names: Sequence[str]) -> list[str]:
    """With a name for each column that has none, so that a config can use it."""
    return [name if name.strip() else f"unnamed_{position + 1}" for position, name in enumerate(names)]


def is_unnamed(name: str) -> bool:
    return bool(re.fullmatch(r"unnamed_\d+", name))


def damaged(name: str, error: BaseException) -> DataError:
    return DataError(f"{name} is cut short or damaged ({error}); copy or export it again")


def result_of(database: str) -> str:
    return f"the result of the query on {database}"


def chunk_rows(columns: int) -> int:
    return min(_MOST_ROWS_PER_CHUNK, _CELLS_PER_CHUNK // max(1, columns))


def numbered(chunks: Iterable[pl.DataFrame], first: int = 1) -> Iterator[pl.DataFrame]:
    for chunk in chunks:
        yield chunk.with_columns(pl.int_range(first, first + chunk.height, eager=True).alias(LINE))
        first += chunk.height


def frame_table(name: str, frame: pl.LazyFrame, form: str, *, may_peek: bool = True) -> SourceTable:
    names = frame.collect_schema().names()

    def chunks(wanted: Sequence[int]) -> Iterator[pl.DataFrame]:
        columns = frame.select(pl.nth(position).alias(str(position)) for position in wanted)
        return numbered(map(with_plain_types, columns.collect_batches(chunk_size=chunk_rows(len(wanted)))))

    return SourceTable(name, names, chunks, lambda: form, label_places=partial(label_places, frame, may_peek=may_peek))


def from_cells(rows: Sequence[Sequence[Any]]) -> pl.DataFrame:
    """Rows in which each cell has a type of its own, as in a workbook or SQLite, as text and `native` columns."""
    columns = []
    for position, cells in enumerate(zip(*rows, strict=True)):
        types = set(map(type, cells)) - {type(None)}
        if len(types) <= 1 and types <= {str, float, int, date}:
            typed = pl.Series(cells)
            text, numbers = as_text(typed), typed if typed.dtype.is_numeric() else None
        else:
            text = pl.Series([cell_text(cell) for cell in cells], dtype=pl.String)
            numbers = pl.Series([cell if type(cell) in (int, float) else None for cell in cells], dtype=pl.Float64)
        columns.append(text.alias(str(position)))
        if numbers is not None:
            columns.append(numbers.cast(pl.Float64).alias(native(position)))
    return pl.DataFrame(columns)


def cell_text(cell: Any) -> str | None:
    if cell is None or isinstance(cell, str):
        return cell
    if isinstance(cell, timedelta):
        hours, rest = divmod(abs(cell), timedelta(hours=1))
        return f"{'-' if cell < timedelta() else ''}{hours}{str(rest).removeprefix('0')}"
    return str(cell).lower().removesuffix(".0").removesuffix(" 00:00:00")

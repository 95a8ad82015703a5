"""Looks at data that have no config yet."""

from collections.abc import Iterator
from dataclasses import dataclass

import polars as pl

from fitsheet.config.data import Source
from fitsheet.errors import DataError
from fitsheet.load.cells.labels import column_key
from fitsheet.load.locating import source_reader
from fitsheet.load.remarks import some
from fitsheet.load.request import SQL_PREFIX, ColumnRequest, Request, locate
from fitsheet.load.sources.duck import quoted
from fitsheet.load.workplace import Workplace

ROWS_LOOKED_AT = 200_000
_LONGEST_UNIT = 12


@dataclass(frozen=True, eq=False)
class Column:
    name: str
    kind: str
    """number, date or text."""
    cells: pl.Series
    unit: str | None
    problem: str | None
    """Why a run could not read it as it stands."""


def only_table_query(work: Workplace) -> str:
    """A query for the one table of a database file. DuckDB keeps a `sqlite_master` too."""
    listing = "SELECT name FROM sqlite_master WHERE type IN ('table', 'view') AND name NOT LIKE 'sqlite_%' ORDER BY 1"
    source = Source(database=work.config.data.database, query=listing)
    reader = source_reader(source, ("data",), Request((ColumnRequest("name", "name", "label"),)), work)
    names = reader.read(lambda chunks: pl.concat(chunks))["name"].to_list()
    if len(names) > 1:
        raise DataError(f"The database has several tables: {some(names, len(names))}. Set data.query.")
    return f"SELECT * FROM {quoted(names[0])}"


def survey(named: list[ColumnRequest], work: Workplace) -> tuple[list[Column], dict[ColumnRequest, str]]:
    """The columns, from the first rows; and the name that the data give to each of those that the user named."""
    reader = source_reader(work.config.data, ("data",), Request(tuple(named), takes_all=True), work)
    rows = reader.read(_first_rows)
    units = {column_key(name): cell for row in reader.remarks.units.values() for name, cell in row.items()}
    columns = []
    table = rows.select(pl.selectors.starts_with(SQL_PREFIX))
    for cells in table.drop(_doubled(table.columns)).iter_columns():
        readings = reader.readings(cells.name)
        is_date = next((reading.is_date for reading in readings if reading.is_date is not None), None)
        kind = "date" if is_date or cells.dtype in (pl.Date, pl.Datetime) else "number"
        kind = "text" if kind == "number" and is_date is None and not cells.dtype.is_numeric() else kind
        marks = {mark for reading in readings for mark in reading.marks}
        problem = next((reading.misfit for reading in readings if reading.misfit and kind != "text"), None)
        if cells.count() and not cells.dtype.is_nested():
            name = cells.name.removeprefix(SQL_PREFIX)
            stated = _stated_unit(units.get(column_key(name), ""), cells) if kind == "number" else None
            columns.append(Column(name, kind, cells, min(marks, default=stated), problem))
    names = [column.name for column in columns]
    return columns, {want: names[position] for want, position in locate(named, names, "the data").items()}


def _doubled(names: list[str]) -> set[str]:
    """Columns that share a name, which a run refuses. SQL knows the later ones by that name and their place."""
    first_named = {name.lower(): name for name in names}
    doubled = set()
    for place, name in enumerate(names, 1):
        if (first := first_named.get(name.lower().removesuffix(f"_{place}"), name)) != name:
            doubled |= {first, name}
    return doubled


def _stated_unit(text: str, cells: pl.Series) -> str | None:
    unit = text.strip().strip("()[]")
    may_be_fraction = "%" in unit and not (cells.cast(pl.Float64, strict=False).abs() > 1).any()
    return unit if 0 < len(unit) <= _LONGEST_UNIT and not may_be_fraction else None


def _first_rows(chunks: Iterator[pl.DataFrame]) -> pl.DataFrame:
    held = []
    for chunk in chunks:
        held.append(chunk)
        if sum(map(len, held)) >= ROWS_LOOKED_AT:
            break
    return pl.concat(held, how="diagonal_relaxed").head(ROWS_LOOKED_AT)

"""Looks at data that have no config yet, and guesses a model."""

import re
from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any

import polars as pl

from fitsheet.config.data import Source
from fitsheet.errors import DataError
from fitsheet.load.cells.labels import column_key
from fitsheet.load.locating import source_reader
from fitsheet.load.remarks import some
from fitsheet.load.request import SQL_PREFIX, ColumnRequest, Request, locate
from fitsheet.load.sources.duck import quoted
from fitsheet.load.workplace import Workplace

_ROWS_LOOKED_AT = 200_000
_FEWEST_ROWS_PER_GROUP = 4
_LONGEST_UNIT = 12
_WORD = r"(?i)(?:^|[\W_])(?:{})(?:$|[\W_])"
_OUTCOMES = (
    "y|target|outcome|response",
    "sales|revenue|profit|demand",
    "units|quantity|qty|volume",
    "price|cost|score",
)
_IDENTIFIER = _WORD.format("id|index|unnamed|rownames|row|no|nr|code|zip|sku|key|rank") + "|(?-i:[a-z]I[Dd]$)"
_GROUPING = _WORD.format("group|region|store|branch|city|country|state|product|category|segment|site|market")
_PERIOD = r"(?i)^(?:year|jahr|period|week|time|t)$"


@dataclass(frozen=True)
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
        if sum(map(len, held)) >= _ROWS_LOOKED_AT:
            break
    return pl.concat(held, how="diagonal_relaxed").head(_ROWS_LOOKED_AT)


def guess_model(columns: list[Column], y: str | None, x: list[str], by: list[str], time: str | None) -> dict[str, Any]:
    """The model's keys. What the user has chosen stands."""
    named = {column.name: column for column in columns}
    free = [c for c in columns if c.name not in (y, *x, *by, time) and c.cells.n_unique() > 1]
    clock = named[time] if time else _clock([c for c in columns if c.name not in (y, *by)])
    free = [column for column in free if column is not clock]
    if not by and (group := _group(free, clock)):
        by = [group.name]
    free = [column for column in free if column.name not in by]
    if clock and not time and _is_series(clock, [named[name] for name in by]):
        time = clock.name
    numbers = [column for column in free if column.kind == "number" and not _is_identifier(column)]
    if (
        not y and not x and len(numbers) + bool(clock) < 2
    ):  # Then 1, 2, 3, ... is more likely a measure than a row number.
        numbers = [column for column in free if column.kind == "number"]
    y = y or _outcome(numbers)
    numbers = [column for column in numbers if column.name != y]
    if y and not x and (numbers or clock):
        x = (
            [max(numbers, key=lambda column: _strength(column, named[y])).name]
            if numbers or not clock
            else [clock.name]
        )
    if not y or not x:
        kinds = some((f"{column.name} ({column.kind})" for column in columns), len(columns))
        raise DataError(f"A regression needs two columns of numbers, or numbers and dates. Found {kinds}.")
    unique = (c for c in free if c.name not in (y, *x) and c.cells.n_unique() == len(c.cells))
    row_name = next((column.name for column in unique if column.kind == "text" or _is_identifier(column)), None)
    return {"y": y, "x": x, "by": by, "time": time, "id": row_name}


def _clock(columns: list[Column]) -> Column | None:
    dates = [column for column in columns if column.kind == "date"]
    periods = [column for column in columns if column.kind == "number" and re.search(_PERIOD, column.name)]
    return next((column for column in (*dates, *periods) if column.cells.n_unique() >= _FEWEST_ROWS_PER_GROUP), None)


def _group(columns: list[Column], clock: Column | None) -> Column | None:
    labels = [
        c for c in columns if c.kind == "text" or re.search(f"{_GROUPING}|{_IDENTIFIER.removeprefix('(?i)')}", c.name)
    ]
    usable = [column for column in labels if len(column.cells) >= _FEWEST_ROWS_PER_GROUP * column.cells.n_unique()]
    if clock and _is_series(clock, []):
        return None

    def merit(column: Column) -> tuple[bool, ...]:
        is_series = bool(clock and _is_series(clock, [column]))
        return is_series, bool(re.search(_GROUPING, column.name)), not re.search(_IDENTIFIER, column.name)

    return max(usable, key=merit, default=None)


def _is_series(clock: Column, groups: list[Column]) -> bool:
    """Whether nearly every group has one row for each time."""
    return pl.DataFrame([column.cells for column in (clock, *groups)]).n_unique() >= 0.95 * len(clock.cells)


def _is_identifier(column: Column) -> bool:
    is_row_number = column.cells.dtype.is_numeric() and (column.cells.diff().drop_nulls() == 1).all()
    return bool(re.search(_IDENTIFIER, column.name) or is_row_number)


def _outcome(numbers: list[Column]) -> str | None:
    likely = (c.name for words in _OUTCOMES for c in reversed(numbers) if re.search(_WORD.format(words), c.name))
    return next(likely, numbers[-1].name if numbers else None)


def _strength(x: Column, y: Column) -> float:
    """Correlation; but a column called x comes first, and a copy of y in other units last."""
    if x.name.lower() == "x":
        return 2
    pair = pl.DataFrame({"x": x.cells, "y": y.cells}).cast(pl.Float64, strict=False).drop_nulls()
    strength: float = pair.select(pl.corr("x", "y").abs().fill_nan(0).fill_null(0)).item()
    return 0 if strength > 0.99999 else strength

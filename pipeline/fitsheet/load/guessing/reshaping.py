"""Writes the query that makes a wide table long, or one date of its parts."""

import re
from dataclasses import dataclass, field, replace
from statistics import median

import polars as pl

from fitsheet.load.cells.dates import parse_dates
from fitsheet.load.cells.labels import as_text, column_key
from fitsheet.load.guessing import clues
from fitsheet.load.sources.duck import literal, quoted
from fitsheet.load.survey import ROWS_LOOKED_AT, Column

_FEWEST_WIDE_COLUMNS = 3  # Two years side by side are more often a before and an after.
_WIDEST_RATIO_OF_SERIES = 100  # Columns further apart in size are taken for different quantities.
_NUMBERED_HEADINGS = {
    "year": r"^[A-Za-z]{0,4}[ _]?(?:1[6-9]|2[01])\d\d(?: \[YR\d+\])?$",  # 1990, X1990, FY 1990, 1990 [YR1990]
    "period": r"(?i)^(?:wk|week|day|month|year|period)[ _.]?\d{1,3}$",
}
# Each way of making a date: its parts, and the text that goes before each.
_RECIPES = (
    {"year": "", "month": "-", "day": "-", "hour": " "},
    {"year": "", "month": "-", "day": "-"},
    {"year": "", "week": "-W"},
    {"year": "", "month": "-"},
    {"year": "", "quarter": "-Q"},
)


@dataclass(frozen=True)
class Shaped:
    """The columns that `query` gives, or the data's own if there is none."""

    columns: list[Column]
    query: str | None = None
    remarks: list[str] = field(default_factory=list)
    value: str | None = None
    """The column that holds a wide table's cells."""
    source: str = "data"


def made_long(columns: list[Column]) -> Shaped:
    """A table with a column for each period or for each series is wide."""
    measures = [column for column in columns if column.kind == "number" and not clues.is_identifier(column)]
    for heading, pattern in _NUMBERED_HEADINGS.items():
        numbered = [column for column in measures if re.match(pattern, column.name)]
        if _are_cells(numbered):
            return _with_numbered_periods(columns, numbered, heading)
    if _are_cells(dates := _headed_by_dates(measures, "")):
        return _unpivoted(columns, dates, "date", _pattern_of(dates, columns))
    parts_of_year = _headed_by_dates(measures, "2000-")
    if _are_cells(months := [column for column in parts_of_year if column.name.isalpha()]):
        return _unpivoted(columns, months, "month", _listed(months))
    quarters = [column for column in parts_of_year if re.fullmatch("[Qq][1-4]", column.name)]
    if _are_cells(quarters) and "year" in map(clues.calendar_part, columns):  # Without one, they may be questions.
        return _unpivoted(columns, quarters, "quarter", _listed(quarters))
    if series := _series_side_by_side(columns):
        return _unpivoted(columns, series, "series", _listed(series))
    return Shaped(columns)


def _are_cells(columns: list[Column]) -> bool:
    """Flags named for periods mark each row's period, and hold no amounts."""
    return len(columns) >= _FEWEST_WIDE_COLUMNS and not all(map(clues.is_flag, columns))


def _with_numbered_periods(columns: list[Column], wide: list[Column], heading: str) -> Shaped:
    shaped = _unpivoted(columns, wide, heading, _pattern_of(wide, columns))
    *others, names, value = shaped.columns
    periods = replace(names, kind="number", cells=names.cells.str.extract("([0-9]+)").cast(pl.Float64))
    query = shaped.query
    if not all(column.name.isdecimal() for column in wide):
        name = quoted(periods.name)
        query = f"SELECT * REPLACE (regexp_extract({name}, '[0-9]+') AS {name}) FROM {shaped.source}"
    return replace(shaped, columns=[*others, periods, value], query=query)


def _headed_by_dates(columns: list[Column], prefix: str) -> list[Column]:
    names = pl.Series([prefix + column.name for column in columns], dtype=pl.String)
    if names.is_empty():
        return []
    is_date = parse_dates(names, "dmy").is_not_null() | parse_dates(names, "mdy").is_not_null()
    return [column for column, holds in zip(columns, is_date, strict=True) if holds]


def _series_side_by_side(columns: list[Column]) -> list[Column]:
    """One row for each date, and beside it only amounts of one size and unit whose names name no quantity."""
    dates = [column for column in columns if column.kind == "date" or clues.calendar_part(column)]
    rest = [column for column in columns if column not in dates and not clues.counts_rows(column)]
    if not dates or len(rest) < _FEWEST_WIDE_COLUMNS or any(map(clues.is_label, rest)):
        return []
    if pl.DataFrame([column.cells for column in dates]).is_duplicated().any():
        return []
    quantities = "|".join((*clues.OUTCOMES, *clues.DRIVERS, clues.CONDITIONS))
    if len({column.unit for column in rest}) > 1 or any(clues.says(column, quantities) for column in rest):
        return []
    sizes = [median(clues.numbers(column).drop_nulls().head(ROWS_LOOKED_AT // len(rest))) for column in rest]
    has_one_form = len({clues.is_whole(column) for column in rest}) == 1
    return rest if has_one_form and 0 < max(sizes) <= _WIDEST_RATIO_OF_SERIES * min(sizes) else []


def _listed(wide: list[Column]) -> str:
    return ", ".join(quoted(column.name) for column in wide)


def _pattern_of(wide: list[Column], columns: list[Column]) -> str:
    """Takes in the periods that later exports add, unless that would also take a column that is none."""
    shapes = set()
    for column in wide:
        shape = re.sub(r"\d+", "[0-9]+", re.escape(column.name).replace(r"\ ", " "))
        shapes.add(re.sub("[A-Za-z]{3,}", "[A-Za-z]+", shape))
    pattern = f"^({'|'.join(sorted(shapes))})$"
    if any(re.match(pattern, column.name) for column in columns if column not in wide):
        return _listed(wide)
    return f"COLUMNS({literal(pattern)})"


def _unpivoted(columns: list[Column], wide: list[Column], heading: str, selection: str) -> Shaped:
    """Empty cells stay as rows, so that the ledger counts them."""
    value, name = _new_name("value", columns), _new_name(heading, columns)
    height = min(len(wide[0].cells), max(ROWS_LOOKED_AT // len(wide), 1))
    rows = pl.concat([pl.int_range(height, eager=True)] * len(wide))
    # Amounts and dates beside the wide columns, such as a row's total, belong to no single cell.
    others = [column for column in columns if column not in wide and _describes_row(column)]
    long = [replace(column, cells=column.cells.gather(rows)) for column in others]
    headings = pl.concat([pl.repeat(column.name, height, eager=True) for column in wide])
    long.append(Column(name, "date" if heading == "date" else "text", headings.alias(name), None, None))
    cells = pl.concat([clues.numbers(column).head(height).alias(value) for column in wide])
    problem = next((column.problem for column in wide if column.problem), None)
    long.append(Column(value, "number", cells, wide[0].unit, problem))
    source = f"data UNPIVOT INCLUDE NULLS ({quoted(value)} FOR {quoted(name)} IN ({selection}))"
    remark = (
        f"The table is wide: its {len(wide):,} columns from {wide[0].name} to {wide[-1].name} become the rows of "
        f"`{name}` and `{value}`. To use them as they are, name one with --y."
    )
    return Shaped(long, f"SELECT * FROM {source}", [remark], value, source)


def _describes_row(column: Column) -> bool:
    return (clues.is_label(column) or bool(clues.calendar_part(column))) and not clues.is_row_number(column)


def with_date(shaped: Shaped) -> Shaped:
    """Adds the date that columns such as Year and Month make together, if the data have none."""
    if any(column.kind == "date" for column in shaped.columns):
        return shaped
    parts = {clues.calendar_part(column): column for column in reversed(shaped.columns)}
    for recipe in _RECIPES:
        if not all(part in parts for part in recipe):
            continue
        pieces: list[Column | str] = []
        for part, mark in recipe.items():
            is_marked = part in ("week", "quarter") and as_text(parts[part].cells).str.contains("[A-Za-z]").any()
            pieces += ["-" if is_marked else mark, parts[part]]
        if "hour" in recipe:
            pieces.append(":00")
        if dated := _joined(shaped, [piece for piece in pieces if piece]):
            return dated
    return shaped


def _joined(shaped: Shaped, pieces: list[Column | str]) -> Shaped | None:
    """None unless every row that has all the parts makes a date."""
    texts = (pl.lit(piece if isinstance(piece, str) else as_text(piece.cells)) for piece in pieces)
    text = pl.select(pl.concat_str(texts)).to_series()
    if not text.count() or (days := parse_dates(text, "ymd")).count() < text.count():
        return None
    name = _new_name("date", shaped.columns)
    joined = " || ".join(map(_in_sql, pieces))
    names = [piece.name for piece in pieces if isinstance(piece, Column)]
    return replace(
        shaped,
        columns=[*shaped.columns, Column(name, "date", days.alias(name), None, None)],
        query=f"SELECT *, {joined} AS {quoted(name)} FROM {shaped.source}",
        remarks=[*shaped.remarks, f"{', '.join(names[:-1])} and {names[-1]} are joined into one date, `{name}`."],
    )


def _in_sql(piece: Column | str) -> str:
    if isinstance(piece, str):
        return literal(piece)
    # A year that is stored as a float would be written 2024.0.
    return f"{quoted(piece.name)}::INT" if piece.kind == "number" else quoted(piece.name)


def _new_name(name: str, columns: list[Column]) -> str:
    taken = {column_key(column.name) for column in columns}
    while column_key(name) in taken:
        name = "period" if name == "date" else f"new_{name}"
    return name

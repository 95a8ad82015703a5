"""Stops SQL from comparing dates or numbers as text, as it would where a stray word keeps a column unparsed."""

import json
import re
from collections.abc import Iterator
from typing import Any

import duckdb
import polars as pl

from fitsheet.errors import DataError
from fitsheet.load.cells.labels import is_value
from fitsheet.load.cells.numerals import tidy
from fitsheet.load.cells.styles import likely_styles, parse
from fitsheet.load.reader import Reader
from fitsheet.load.request import SQL_PREFIX, ColumnRequest
from fitsheet.load.sources.duck import quoted

Node = dict[str, Any]
_ORDERING = re.compile(r"COMPARE_(?:LESS|GREATER|(?:NOT_)?BETWEEN).*|ORDER_DEFAULT|ASCENDING|DESCENDING")
_RANKING = re.compile(r"(?:arg_?)?(?:min|max)(?:_by|_null)?|greatest|least|median|quantile\w*")
_KEEPING = re.compile(r"nullif|if(?:null)?|[lr]?trim|any_value|first|last|lag|lead|replace")
_MOST_CELLS = 100_000


def check_text_order(connection: duckdb.DuckDBPyConnection, query: str, readers: dict[str, Reader], place: str) -> None:
    """`readers` are those of the query's views, by name."""
    suspects = [
        (view, reader, reading)
        for view, reader in readers.items()
        for reading in {r.want.output: r for r in reader.readings() if r.is_text}.values()
        if reading.want.output.startswith(SQL_PREFIX) and not reading.want.is_unused
    ]
    ordered = _ordered_names(connection, query) if suspects else set()
    for view, reader, reading in suspects:
        name = reading.want.name
        if name.lower() not in ordered:
            continue
        distinct = f"SELECT DISTINCT {quoted(name)}::VARCHAR FROM {quoted(view)} ORDER BY 1 LIMIT {_MOST_CELLS}"
        cells = pl.Series([cell for (cell,) in connection.execute(distinct).fetchall()], dtype=pl.String).drop_nulls()
        if fault := _disorder(cells, reader):
            places = (f" (see {r.misfit.partition(': ')[0]})" for r in reader.readings(reading.want.output) if r.misfit)
            raise DataError(
                f"{place}: SQL sees {name} as text{next(places, '')}, and would compare it letter by letter, {fault} "
                f"If you mean to compare text, write {quoted(name)}::VARCHAR."
            )


def _disorder(cells: pl.Series, reader: Reader) -> str | None:
    """What goes wrong if the cells, which are sorted as text, are mostly numbers or dates."""
    values = cells.filter(is_value(cells))
    styles = likely_styles(values, ColumnRequest("", "", "measure"), reader.source)
    parsed = max((parse(tidy(cells), style) for style in styles or ()), key=pl.Series.count, default=None)
    if parsed is None or parsed.count() < len(cells) / 2:
        return None
    for stray in cells.filter(parsed.is_null()).head(1):
        return f"because of {stray[:60]!r}. Correct the cell, or list it under {reader.setting}.missing."
    for at in (parsed.diff() < 0).arg_true().head(1):
        return f"so that {cells[at - 1]!r} comes before {cells[at]!r}. Convert it in the SQL, with a cast or strptime."
    return None


def _ordered_names(connection: duckdb.DuckDBPyConnection, query: str) -> set[str]:
    """The columns, in lower case, whose order decides the result, under their own names or others."""
    tree = json.loads(connection.execute("SELECT json_serialize_sql(?::VARCHAR)", [query]).fetchall()[0][0])
    if tree["error"]:  # PIVOT has no tree, so any word may be such a column.
        may_order = re.search(r"(?i)[<>]|\b(?:min|max|between|order)\b", query)
        return {word.strip('"').lower() for word in re.findall(r'"[^"]+"|\w+', query)} if may_order else set()
    last_steps = tree["statements"][0]["node"].get("modifiers", [])
    if len(last_steps) == 1:  # With no LIMIT, the last ORDER BY only arranges the rows.
        last_steps.clear()
    names = {name for node in _nodes(tree) if _orders(node) for child in _children(node) for name in _columns(child)}
    aliases = [(node["alias"].lower(), set(_columns(node))) for node in _nodes(tree) if node.get("alias")]
    for _ in aliases:
        names |= {name for alias, columns in aliases if alias in names for name in columns}
    return names


def _orders(node: Node) -> bool:
    if str(node.get("type")).startswith("COMPARE_"):
        constants = (child["literal"].get("text", "") for child in _children(node) if "literal" in child)
        if any(re.match(r"\d{4}-\d\d-\d\d", constant) for constant in constants):  # It equals no date of another style.
            return True
    return bool(_ORDERING.fullmatch(str(node.get("type"))) or _RANKING.fullmatch(node.get("function_name", "")))


def _columns(node: Node) -> Iterator[str]:
    """Those whose text the expression hands on unconverted."""
    if node.get("class") == "COLUMN_REF":
        yield node["column_names"][-1].lower()
    elif "function_name" in node and not (_KEEPING.fullmatch(node["function_name"]) or _orders(node)):
        return
    elif node.get("class") not in ("CAST", "COMPARISON", "SUBQUERY"):
        for child in _children(node):
            yield from _columns(child)


def _children(node: Node) -> Iterator[Node]:
    for value in node.values():
        yield from (child for child in (value if isinstance(value, list) else [value]) if isinstance(child, dict))


def _nodes(node: Node) -> Iterator[Node]:
    yield node
    for child in _children(node):
        yield from _nodes(child)

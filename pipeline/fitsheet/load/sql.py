"""Runs `query` and `where` over parsed columns, so that SQL sees numbers and dates however a file wrote them."""

import glob
import re
from collections.abc import Callable, Iterator, Sequence
from dataclasses import replace
from datetime import timedelta

import duckdb
import polars as pl

from fitsheet.config.origin import Key
from fitsheet.errors import DataError
from fitsheet.execution.spool import Spool
from fitsheet.load.cells.dates import to_moments
from fitsheet.load.cells.labels import clean
from fitsheet.load.cells.numerals import LARGEST_EXACT
from fitsheet.load.cells.reading import Reading
from fitsheet.load.reader import Reader
from fitsheet.load.request import SQL_PREFIX, ColumnRequest, Request
from fitsheet.load.rows.sentinels import Sentinels
from fitsheet.load.sources.duck import OUR_PREFIX, connect, explained, literal, quoted, relation_table, select
from fitsheet.load.sources.source_table import LINE, SourceTable
from fitsheet.load.spare_columns import SPARE
from fitsheet.load.text_order import check_text_order
from fitsheet.load.totals import TOTAL_WORD
from fitsheet.load.workplace import Workplace

_TOKEN = re.compile(r"""'(?:[^']|'')*'|--[^\n]*|/\*.*?\*/|"((?:[^"]|"")+)"|([^\W\d]\w*)""", re.DOTALL)


def wanted_by_sql(statements: Sequence[str | None], columns: Sequence[ColumnRequest], *, takes_all: bool) -> Request:
    text = "\n".join(filter(None, statements))
    words = dict.fromkeys(name.replace('""', '"') or word for name, word in _TOKEN.findall(text) if name or word)
    lenient = tuple(replace(want, is_optional=takes_all, may_be_text=True) for want in columns)
    mentions_totals = any(re.search(TOTAL_WORD, text) for text in re.findall("'([^']*)'", text))
    return Request(lenient, tuple(words), takes_all, mentions_totals)


def query_table(query: str, readers: dict[str, Reader], key: Key, work: Workplace) -> SourceTable:
    """The result of the query over the readers' tables, by their names."""
    connection, place = connect(work, is_ordered=False), work.config.origin.place(*key, "query")
    for name, reader in readers.items():
        _make_view(connection, name, reader, work, query)
    check_text_order(connection, query, readers, place)
    if not work.config.data.timezone:
        _check_one_clock([reading for reader in readers.values() for reading in reader.readings()], place)
    return _result("the query's result", lambda: select(connection, query, place), place, list(readers.values()))


def where_table(where: str, reader: Reader, work: Workplace) -> SourceTable:
    """Every row: the wanted columns in their order, then whether it meets the condition, then the spare columns.

    A row that does not is blanked, so that a bad cell in it does no harm.
    """
    connection, place = connect(work), work.config.origin.place("data", "where")
    _make_view(connection, "data", reader, work)
    meets = quoted(OUR_PREFIX + "meets")
    columns = ", ".join(f"if({meets}, {quoted(OUR_PREFIX + want.output)}, NULL)" for want in reader.wanted.columns)
    spare = "".join(f", {quoted(OUR_PREFIX + SPARE + name)} AS {quoted(name)}" for name in reader.spare.types or ())
    query = f"SELECT {columns}, {meets}{spare} FROM (SELECT *, ((\n{where}\n) IS TRUE) AS {meets} FROM data)"
    if re.search(r"(?i)\b(select|from|over|in)\b", where):  # These may become joins, which lose the order.
        query += f" ORDER BY {quoted(OUR_PREFIX + 'row')}"
    check_text_order(connection, query, {"data": reader}, place)
    return _result("the data", lambda: select(connection, query, place), place, [reader])


def _check_one_clock(readings: Sequence[Reading], place: str) -> None:
    """A query may join on instants or sum them by day, which needs one calendar for all."""
    used = {reading.evidence.clock: reading.want.name for reading in readings if not reading.want.is_unused}
    timed = {clock: name for clock, name in used.items() if not clock.has_only_midnights}
    if any(clock.steady is not None for clock in timed) or len({min(clock.offsets) for clock in timed}) > 1:
        names = " and ".join(dict.fromkeys(timed.values()))
        raise DataError(
            f"{place}: the times in {names} have several UTC offsets, so their days and months are unclear. "
            "Set data.timezone, such as Europe/London or UTC."
        )


def _make_view(
    connection: duckdb.DuckDBPyConnection, name: str, reader: Reader, work: Workplace, query: str = ""
) -> None:
    blended: dict[str, Sentinels] = {}

    def spooled(chunks: Iterator[pl.DataFrame]) -> Spool:
        spool = Spool(work.scratch)
        blended.clear()
        for chunk in chunks:
            for column in chunk.select(pl.selectors.numeric() & pl.selectors.starts_with(SQL_PREFIX)).columns:
                if _is_blended(column.removeprefix(SQL_PREFIX), query) and reader.kind(column) == "number":
                    rows = chunk.select(pl.col(column).cast(pl.Float64), "row").filter(pl.col(column).is_finite())
                    blended.setdefault(column, Sentinels()).add(rows[column], rows["row"])
            chunk = chunk.drop(LINE, *(["row"] if reader.wanted.takes_all else []))
            spool.append(pl.DataFrame([_typed(column, reader) for column in chunk.iter_columns()]))
        return spool

    paths = ", ".join(literal(glob.escape(str(path))) for path in reader.read(spooled).files)
    files = f"read_parquet([{paths}], union_by_name = true, hive_partitioning = false)"
    for column, sentinels in blended.items():
        sentinels.check(column.removeprefix(SQL_PREFIX), work.config.data.genuine, reader.place, reader.setting)
    with explained(f"The files of {reader.setting} do not agree"):
        connection.execute(f"CREATE VIEW {quoted(name)} AS FROM {files}")


def _is_blended(name: str, query: str) -> bool:
    """Whether the query calculates with the column and never tests it, so that a code such as -999 would vanish."""
    if name.lower() not in query.lower():
        return False
    column = rf"""(?<![\w"])(?:\w+\.)?"?{re.escape(name)}"?(?![\w"])"""
    calculates = rf"(?i)(?:(?:sum|avg|mean|median|min|max)\s*\(|[-+*/])\s*{column}|{column}\s*[-+*/]"
    tests = rf"(?i){column}\s*(?:[<>=!]|(?:not|between|in)\b)|(?:[<>=]|nullif\s*\()\s*{column}"
    return bool(re.search(calculates, query)) and not re.search(tests, query)


def _typed(column: pl.Series, reader: Reader) -> pl.Series:
    """Whole numbers as integers and days as dates. DuckDB widens the type where chunks differ."""
    is_for_sql = column.name.startswith(SQL_PREFIX)
    name = column.name.removeprefix(SQL_PREFIX) if is_for_sql else OUR_PREFIX + column.name
    was_parsed = any(reading.styles for reading in reader.readings(column.name))
    if column.dtype == pl.String and is_for_sql:
        column = column.to_frame().select(clean(pl.first())).to_series()
    elif column.dtype == pl.Float64 and not column.count():
        column = pl.repeat(None, len(column), dtype=pl.Null, eager=True)
    elif column.dtype == pl.Float64 and was_parsed:
        column = column.fill_nan(None)
        is_whole = ((column == column.floor()) & (column.abs() < LARGEST_EXACT)).all()
        if reader.kind(column.name) != "number":
            column = column.cast(pl.Int32).cast(pl.Date) if is_whole else to_moments(column)
        elif is_whole:
            column = column.cast(pl.Int64)
    for clock in {reading.evidence.clock for reading in reader.readings(column.name)}:
        if clock.zone and clock.steady is not None and column.dtype.is_temporal():
            # As instants, so that SQL keeps apart the two hours that the local clock names alike.
            column = (column.cast(pl.Datetime("us")) - timedelta(minutes=clock.steady)).dt.replace_time_zone("UTC")
    return column.alias(name)


def _result(
    name: str, relation: Callable[[], duckdb.DuckDBPyRelation], place: str, readers: list[Reader]
) -> SourceTable:
    readings = [reading for reader in readers for reading in reader.readings()]
    misfits = {r.want.name: r.misfit for r in readings if r.misfit and not r.want.is_optional}
    hints = [f"SQL sees {column} as text, because of {misfit}" for column, misfit in misfits.items()]
    # Text that passes through SQL is as ambiguous as it was in its file.
    usual_decimal = "point" if all(reading.table.usual_decimal for reading in readings) else None
    return replace(relation_table(name, relation, "", place, hints), usual_decimal=usual_decimal)

"""The result of a query on a PostgreSQL server, in a read-only transaction."""

import re
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from typing import Any

import polars as pl

from fitsheet.config.addresses import escaped, parse_address
from fitsheet.errors import DataError, SystemFaultError
from fitsheet.load.sources.arrow_types import admit_all_types, with_plain_types
from fitsheet.load.sources.extras import extra
from fitsheet.load.sources.source_table import SourceTable, chunk_rows, native, numbered, result_of
from fitsheet.load.workplace import Workplace

_CONNECT_TIMEOUT = 20
_AS_STORED = ("int2", "int4", "int8", "float4", "float8", "bool", "interval")
_DECIMALS = ("numeric", "money")
_TIMES = ("date", "timestamp", "timestamptz")
_NO_LABELS = (*_DECIMALS, *_TIMES, "float4", "float8", "interval", "bytea", "json", "jsonb", "xml")
_REFUSED_LOGIN = re.compile("password|authentication|does not exist|invalid|pg_hba|permission denied|not permitted")
# SQLSTATE classes: connection, transaction rollback, resources, locks, operator intervention, system and internal.
_SERVER_FAULTS = ("08", "40", "53", "55P03", "57", "58", "XX")
_COMMENT = r"--[^\n]*+|/\*(?>.*?\*/)"
_QUOTED = r"""\b[Ee]'(?:[^'\\]|\\.|'')*+'|'[^']*+'|"[^"]*+"|\$(?P<tag>\w*)\$.*?\$(?P=tag)\$"""
_CLOSING_SEMICOLON = re.compile(rf"(?P<kept>{_QUOTED}|{_COMMENT})|;(?:[\s;]|{_COMMENT})*+\Z", re.DOTALL)


def postgres_table(address: str, query: str, place: str, work: Workplace) -> SourceTable:
    admit_all_types()
    server = _Server(address, place, work)
    statement = _CLOSING_SEMICOLON.sub(lambda match: match["kept"] or "", query)
    result = f"(\n{statement}\n) AS result"
    with server.rows_of(_names_query(result)) as rows:
        names = rows.collect().to_series().to_list()
    result += f"({', '.join(f'c{position}' for position in range(len(names)))})"
    with server.rows_of(_types_query(result, len(names))) as rows:
        types = rows.collect().row(0)

    def chunks(wanted: Sequence[int]) -> Iterator[pl.DataFrame]:
        columns = ", ".join(f'{_readable(f"c{position}", types[position])} AS "{position}"' for position in wanted)
        decimals = [str(position) for position in wanted if types[position] in _DECIMALS]
        with server.rows_of(f"SELECT {columns} FROM {result}") as rows:
            for chunk in numbered(rows.collect_batches(chunk_size=chunk_rows(len(wanted)))):
                yield _with_decimals(with_plain_types(chunk), decimals)

    def label_places(among: list[int]) -> list[int]:
        return [position for position in among if types[position] not in _NO_LABELS]

    return SourceTable(result_of(server.name), names, chunks, lambda: "a PostgreSQL table", label_places=label_places)


def _null_row(result: str) -> str:
    """A table with the result's columns and one row of nulls. The query itself is not run."""
    return f"(SELECT none.* FROM (SELECT 1) AS one LEFT JOIN (SELECT * FROM {result} LIMIT 0) AS none ON true) AS blank"


def _names_query(result: str) -> str:
    """A row for each column. Polars would merge two of one name, as a join may give, and so shift the others."""
    return f"SELECT json_object_keys(row_to_json(blank.*)) FROM {_null_row(result)}"


def _types_query(result: str, width: int) -> str:
    """One row with the name of each column's type; for a domain, the type beneath it."""
    names = ", ".join(
        "(SELECT coalesce(base.typname, own.typname)::text FROM pg_type AS own"
        f" LEFT JOIN pg_type AS base ON base.oid = own.typbasetype WHERE own.oid = pg_typeof(c{position}))"
        f" AS c{position}"
        for position in range(width)
    )
    return f"SELECT {names} FROM {_null_row(result)}"


def _readable(column: str, kind: str) -> str:
    """SQL for the column in a type that the driver hands on faithfully. It would give money as cents."""
    if kind in _DECIMALS:
        return f"{column}::numeric::text"
    if kind in _TIMES:  # The driver overflows on an infinite time, so that becomes the usual open-ended date.
        ends = "WHEN 'infinity' THEN '9999-12-31' WHEN '-infinity' THEN '0001-01-02'"
        return f"CASE {column}::{kind} {ends} ELSE {column}::{kind} END"
    return column if kind in _AS_STORED else f"{column}::text"


def _with_decimals(chunk: pl.DataFrame, names: list[str]) -> pl.DataFrame:
    """Each as a number, and with all its digits for use as a label. 7.00 and 7 are one label."""
    numbers = {native(name): pl.col(name).cast(pl.Float64) for name in names}
    return chunk.with_columns(pl.col(names).str.replace(r"(\.\d*[1-9])0+$|\.0+$", "${1}"), **numbers)


class _Server:
    def __init__(self, address: str, place: str, work: Workplace) -> None:
        self.name, self._place = work.config.origin.public_name(address), place
        self._driver = extra("adbc_driver_postgresql.dbapi", "postgres", "PostgreSQL")
        try:
            self._connection = self._driver.connect(_uri(address, place))
        except self._driver.Error as error:
            fault = DataError if _REFUSED_LOGIN.search(str(error)) else SystemFaultError
            raise fault(f"cannot connect to {self.name}: {error}") from None
        work.closing.callback(self._connection.close)
        self._zone = work.config.data.timezone

    @contextmanager
    def rows_of(self, statement: str) -> Iterator[pl.LazyFrame]:
        try:
            with self._connection.cursor() as cursor:
                cursor.execute("SET TRANSACTION READ ONLY")
                if self._zone:  # So that the query's own dates, as from date_trunc, are those of the report.
                    cursor.execute("SET TIME ZONE '{}'".format(self._zone.replace("'", "''")))
                cursor.execute(statement)
                yield pl.scan_arrow_c_stream(cursor.fetch_arrow())
        except (self._driver.Error, pl.exceptions.ComputeError) as error:
            problem = str(error).partition("LINE ")[0].strip()
            if self._is_server_fault(error):
                raise SystemFaultError(f"{self.name} broke off the query; try again. It says: {problem}") from None
            raise DataError(f"{self._place}: {self.name} says: {problem}") from None

    def _is_server_fault(self, error: Any) -> bool:
        """An error amid the rows has lost its code, so the connection is tried."""
        if (getattr(error, "sqlstate", None) or "").startswith(_SERVER_FAULTS) or "canceling statement" in str(error):
            return True
        try:
            self._connection.rollback()
        except self._driver.Error:
            return True
        return False


def _uri(text: str, place: str) -> str:
    address = parse_address(text)
    assert address
    if address.has_unclear_login or "@" in address.path:
        # The driver would take part of such a password for the host, and send it to a name server.
        raise DataError(f"{place}: percent-encode any @ or / in the database's password (%40, %2F), or set PGPASSWORD")
    login = escaped(address.user) + (f":{escaped(address.password)}" if address.password else "")
    # Of a repeated parameter, the last counts. Arrow takes all text for UTF-8, so the server must convert it.
    given = address.parameters.removeprefix("?").rstrip("&")
    parameters = filter(None, [f"connect_timeout={_CONNECT_TIMEOUT}", given, "client_encoding=UTF8"])
    return f"postgresql://{login}@{address.host}{address.path}?{'&'.join(parameters)}"

"""The result of a query on a DuckDB file, a SQLite file or a PostgreSQL server. Each is opened read-only."""

import re
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path

import polars as pl

from fitsheet.config.origin import without_secrets
from fitsheet.errors import DataError, SystemFaultError
from fitsheet.load.sources.extras import extra
from fitsheet.load.sources.files import File
from fitsheet.load.sources.source_table import SourceTable, chunk_rows, from_cells, numbered
from fitsheet.load.workplace import Workplace

_CONNECT_TIMEOUT = 20
_POSTGRES_CASTS = {"numeric": "::float8", "money": "::numeric::float8", "timestamptz": "::timestamp"}
_POSTGRES_NATIVE = ("int2", "int4", "int8", "float4", "float8", "bool", "date", "timestamp")


def database_kind(path: Path) -> str | None:
    with path.open("rb") as content:
        start = content.read(16)
    return "SQLite" if start.startswith(b"SQLite format 3") else "DuckDB" if start[8:12] == b"DUCK" else None


def file_database_table(file: File, query: str, place: str, work: Workplace) -> SourceTable:
    kind = database_kind(file.path)
    if kind == "SQLite":
        return _sqlite_table(file, query, place, work)
    if kind is None:
        raise DataError(f"{file.name} is not a DuckDB or SQLite database; name a data file under `path` instead")
    from fitsheet.load.sources.duck import connect, explained, relation_table, select

    with explained(f"cannot open {file.name}"):
        connection = connect(work, file.path, is_ordered=False)
    return relation_table(_result_of(file.name), lambda: select(connection, query, place), "a DuckDB table", place)


def _result_of(database: str) -> str:
    return f"the result of the query on {database}"


def _sqlite_table(file: File, query: str, place: str, work: Workplace) -> SourceTable:
    import sqlite3

    connection = sqlite3.connect(f"{file.path.absolute().as_uri()}?mode=ro", uri=True)
    work.closing.callback(connection.close)
    reading = (sqlite3.SQLITE_SELECT, sqlite3.SQLITE_READ, sqlite3.SQLITE_FUNCTION, sqlite3.SQLITE_RECURSIVE)
    connection.set_authorizer(lambda action, *_: sqlite3.SQLITE_OK if action in reading else sqlite3.SQLITE_DENY)

    @contextmanager
    def explained() -> Iterator[None]:
        try:
            yield
        except sqlite3.Error as error:
            raise DataError(f"{place}: {file.name} says: {error}. Expected a single SELECT.") from None

    with explained():
        names = [column[0] for column in connection.execute(query).description or ()]

    def chunks(_: Sequence[int]) -> Iterator[pl.DataFrame]:
        with explained():
            cursor = connection.execute(query)
            yield from numbered(map(from_cells, iter(lambda: cursor.fetchmany(chunk_rows(4 * len(names))), [])))

    return SourceTable(_result_of(file.name), names, chunks, lambda: "a SQLite table")


def postgres_table(address: str, query: str, place: str, work: Workplace) -> SourceTable:
    driver = extra("adbc_driver_postgresql.dbapi", "postgres", "PostgreSQL")
    name = without_secrets(address)
    uri = re.sub(r"^postgres(?:ql)?(?:\+\w+)?://", "postgresql://", address)
    if re.search(r"@.*@|/.*@", uri.partition("://")[2].partition("?")[0]) or re.search(r"\?[^=]*@", uri):
        # The driver would take part of such a password for the host, and send it to a name server.
        raise DataError(f"{name}: percent-encode any @ / or ? in the password (%40, %2F, %3F), or set PGPASSWORD")
    if "connect_timeout" not in uri:
        uri += f"{'&' if '?' in uri else '?'}connect_timeout={_CONNECT_TIMEOUT}"
    try:
        connection = driver.connect(uri)
    except driver.Error as error:
        fault = DataError if re.search("FATAL|password|invalid", str(error)) else SystemFaultError
        raise fault(f"cannot connect to {name}: {error}") from None
    work.closing.callback(connection.close)
    inner = f"(\n{query.strip().rstrip(';')}\n) AS result"

    @contextmanager
    def run(statement: str) -> Iterator[object]:
        try:
            with connection.cursor() as cursor:
                cursor.execute("SET TRANSACTION READ ONLY")
                cursor.execute(statement)
                yield cursor.fetch_arrow()
        except (driver.Error, pl.exceptions.ComputeError) as error:
            raise DataError(f"{place}: {name} says: {str(error).partition('LINE ')[0].strip()}") from None

    with run(f"SELECT * FROM {inner} LIMIT 0") as stream:
        names = pl.scan_arrow_c_stream(stream).collect_schema().names()
    inner += f"({', '.join(f'c{position}' for position in range(len(names)))})"
    # ADBC gives NUMERIC as text and money as cents, so the server converts them.
    types_of = ", ".join(
        f"(SELECT typname::text FROM pg_type WHERE oid = pg_typeof(c{i})) AS c{i}" for i in range(len(names))
    )
    with run(
        f"SELECT {types_of} FROM (SELECT 1) AS one LEFT JOIN (SELECT * FROM {inner} LIMIT 0) AS none ON true"
    ) as stream:
        types = pl.scan_arrow_c_stream(stream).collect().row(0)
    casts = [_POSTGRES_CASTS.get(kind, "" if kind in _POSTGRES_NATIVE else "::text") for kind in types]

    def chunks(wanted: Sequence[int]) -> Iterator[pl.DataFrame]:
        columns = ", ".join(f'c{position}{casts[position]} AS "{position}"' for position in wanted)
        with run(f"SELECT {columns} FROM {inner}") as stream:
            yield from numbered(pl.scan_arrow_c_stream(stream).collect_batches(chunk_size=chunk_rows(len(wanted))))

    return SourceTable(_result_of(name), names, chunks, lambda: "a PostgreSQL table")

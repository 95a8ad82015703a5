"""The result of a query on a DuckDB or SQLite file. Each is opened read-only."""

import hashlib
from collections.abc import Iterator, Sequence
from contextlib import closing, contextmanager
from dataclasses import replace
from pathlib import Path

import polars as pl

from fitsheet.errors import DataError, SystemFaultError
from fitsheet.load.sources.files import File
from fitsheet.load.sources.source_table import SourceTable, chunk_rows, from_cells, numbered, result_of
from fitsheet.load.workplace import Workplace
from fitsheet.tables.dataset import InputFile

LOCK_WAIT_SECONDS = 30
_LOG_SUFFIXES = {"SQLite": "-wal", "DuckDB": ".wal"}
_ONLY_READS = "expected a single SELECT, as fitsheet only reads"


def database_kind(path: Path) -> str | None:
    with path.open("rb") as content:
        start = content.read(16)
    if start.startswith(b"SQLite format 3"):
        return "SQLite"
    return "DuckDB" if start[8:12] == b"DUCK" else None


def described_database(file: File) -> InputFile:
    """The newest rows may lie only in the write-ahead log beside the file, so that counts as part of it."""
    main = file.described()
    path = Path(f"{file.path.resolve()}{_LOG_SUFFIXES[database_kind(file.path) or 'SQLite']}")
    try:
        log = File(path, file.name, path.stat().st_mtime).described()
    except FileNotFoundError:
        return main
    if not log.size:  # Merely reading makes an empty log.
        return main
    digest = hashlib.sha256(f"{main.fingerprint} {log.fingerprint}".encode()).hexdigest()
    modified = max(main.modified or 0, log.modified or 0)
    return replace(main, size=(main.size or 0) + log.size, modified=modified, fingerprint=f"with-log-sha256:{digest}")


def file_database_table(file: File, query: str, place: str, work: Workplace) -> SourceTable:
    kind = database_kind(file.path)
    if kind == "SQLite":
        return _sqlite_table(file, query, place, work)
    if kind is None:
        raise DataError(f"{file.name} is not a DuckDB or SQLite database; name a data file under `path` instead")
    from fitsheet.load.sources.duck import connect, explained, relation_table, select

    with explained(f"cannot open {file.name}"):
        connection = connect(work, file.path, is_ordered=False)
    return relation_table(result_of(file.name), lambda: select(connection, query, place), "a DuckDB table", place)


def _sqlite_table(file: File, query: str, place: str, work: Workplace) -> SourceTable:
    import sqlite3

    with _sqlite_explained(file, place):
        connection = sqlite3.connect(f"{file.path.absolute().as_uri()}?mode=ro", uri=True, timeout=LOCK_WAIT_SECONDS)
        work.closing.callback(connection.close)
        connection.setlimit(sqlite3.SQLITE_LIMIT_ATTACHED, 0)  # ATTACH and VACUUM INTO would write other files.
        connection.execute("PRAGMA query_only = ON")
        with closing(connection.execute(query)) as cursor:
            names = [column[0] for column in cursor.description or ()]
    if not names:
        raise DataError(f"{place}: {_ONLY_READS}")

    def chunks(_: Sequence[int]) -> Iterator[pl.DataFrame]:
        with _sqlite_explained(file, place):
            cursor = connection.execute(query)
            yield from numbered(map(from_cells, iter(lambda: cursor.fetchmany(chunk_rows(4 * len(names))), [])))

    return SourceTable(result_of(file.name), names, chunks, lambda: "a SQLite table")


@contextmanager
def _sqlite_explained(file: File, place: str) -> Iterator[None]:
    """By the result codes of sqlite.org/rescode.html."""
    import sqlite3

    try:
        yield
    except sqlite3.Error as error:
        code = getattr(error, "sqlite_errorname", "").removeprefix("SQLITE_")
        if code.startswith(("BUSY", "LOCKED")):
            raise SystemFaultError(
                f"{file.name} is locked by a program that is writing to it; try again when that has finished"
            ) from None
        if code.startswith(("CANTOPEN", "READONLY_")):
            raise SystemFaultError(
                f"{file.name} cannot be read until SQLite may write its journal files beside it ({error}); "
                "allow that, or read a copy"
            ) from None
        if code.startswith(("IOERR", "FULL")):
            raise SystemFaultError(f"{file.name} cannot be read: {error}") from None
        if code == "READONLY" or "too many attached" in str(error) or "one statement" in str(error):
            raise DataError(f"{place}: {_ONLY_READS}") from None
        raise DataError(f"{place}: {file.name} says: {error}") from None

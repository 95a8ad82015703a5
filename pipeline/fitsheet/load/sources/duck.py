"""DuckDB, set up so that it downloads nothing, and its results as tables."""

import errno
import re
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path

import duckdb
import polars as pl

from fitsheet.errors import DataError, SystemFaultError
from fitsheet.load.sources.arrow_types import admit_all_types, with_plain_types
from fitsheet.load.sources.source_table import SourceTable, chunk_rows, numbered
from fitsheet.load.workplace import Workplace

OUR_PREFIX = "fitsheet:"
"""Opens the names of the columns that fitsheet adds to a view."""
_QUOTING = (
    """SQL puts text in single quotes and a name with spaces in double ones: "Unit price" > 0 AND city = 'Waco'"""
)
_LABEL_TYPES = r"(?s)VARCHAR|UUID|BOOLEAN|ENUM\(.*\)|U?(?:TINYINT|SMALLINT|INTEGER|BIGINT)|DECIMAL\(\d+,0\)"
_QUERIES = (duckdb.StatementType.SELECT, duckdb.StatementType.MULTI)  # PIVOT is several statements inside.


def connect(work: Workplace, file: Path | None = None, *, is_ordered: bool = True) -> duckdb.DuckDBPyConnection:
    """Joins and aggregates get one thread: with more, their rows and last digits would differ from run to run."""
    settings: dict[str, str | bool | int | float | list[str]] = {
        "autoinstall_known_extensions": False,
        "autoload_known_extensions": False,
        "memory_limit": f"{max(work.memory // 2, 200_000_000)}B",
        "temp_directory": str(work.scratch / "duckdb"),
        "threads": work.threads if is_ordered else 1,
    }
    connection = duckdb.connect(file or ":memory:", read_only=bool(file), config=settings)
    connection.execute("SET enable_progress_bar = false")
    connection.execute("SET TimeZone = ?", [work.config.data.timezone or "UTC"])
    connection.execute("SET file_search_path = ?", [str(work.config.origin.folder)])
    work.closing.callback(connection.close)
    return connection


@contextmanager
def explained(subject: str, hints: Sequence[str] = ()) -> Iterator[None]:
    """Turns DuckDB's failures, also those that surface in Polars while a result streams, into ours."""
    try:
        yield
    except (duckdb.Error, pl.exceptions.ComputeError) as error:
        if "No space left" in str(error):
            raise OSError(errno.ENOSPC, "No space left on device") from None
        if isinstance(error, duckdb.OutOfMemoryException):
            raise SystemFaultError(f"{subject} ran out of memory; raise execution.memory") from None
        if "Could not set lock" in str(error):
            raise SystemFaultError(
                f"{subject}: it is locked by a program that is writing to it; try again when that has finished"
            ) from None
        problem = str(error).partition("LINE ")[0].strip()
        if isinstance(error, duckdb.ParserException) or "Referenced column" in problem:
            problem, hints = re.sub(f'\nCandidate bindings:.*"{OUR_PREFIX}.*', "", problem), [_QUOTING]
        raise DataError("\n".join([f"{subject}: {problem}", *hints])) from None


def select(connection: duckdb.DuckDBPyConnection, query: str, place: str) -> duckdb.DuckDBPyRelation:
    statements = connection.extract_statements(query)
    if len(statements) != 1 or statements[0].type not in _QUERIES:
        raise DataError(f"{place}: expected a single SELECT, as fitsheet only reads")
    return connection.sql(query)


def relation_table(
    name: str, relation: Callable[[], duckdb.DuckDBPyRelation], form: str, subject: str, hints: Sequence[str] = ()
) -> SourceTable:
    admit_all_types()
    with explained(subject, hints):
        outline = relation()
        names, types = outline.columns, [str(kind) for kind in outline.types]

    def chunks(wanted: Sequence[int]) -> Iterator[pl.DataFrame]:
        columns = ", ".join(f'{_readable(f"#{position + 1}", types[position])} AS "{position}"' for position in wanted)
        with explained(subject, hints):
            rows = pl.scan_arrow_c_stream(relation().project(columns))
            yield from numbered(map(with_plain_types, rows.collect_batches(chunk_size=chunk_rows(len(wanted)))))

    def label_places(among: list[int]) -> list[int]:
        return [position for position in among if re.fullmatch(_LABEL_TYPES, types[position])]

    return SourceTable(name, names, chunks, lambda: form, label_places=label_places)


def _readable(column: str, kind: str) -> str:
    """SQL for the column in a type that Polars can use."""
    return f"{column}::VARCHAR" if re.search(r"\b(?:UNION|BIGNUM|VARIANT|BIT)\b", kind) else column


def quoted(name: str) -> str:
    return '"' + name.replace('"', '""') + '"'


def literal(text: str) -> str:
    return "'" + text.replace("'", "''") + "'"

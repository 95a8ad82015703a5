"""Writes a run's tables, and opens those of a stored run."""

import os
import threading
from collections.abc import Callable, Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from pathlib import Path

import polars as pl

from fitsheet.errors import UnreadableRunError
from fitsheet.publish.history import StoredRun
from fitsheet.tables.analysis import Analysis
from fitsheet.tables.differences import NEW_ROWS, Differences, Snapshot
from fitsheet.tables.exports import export, exported_tables, restore
from fitsheet.tables.schemas import CHANGES, COEFFICIENTS, GROUPS, ROWS, Table

_FLUSH_SECONDS = 0.1
# All that a later run needs of a stored one, after the by and x columns. Changing these needs a new format_version.
_READ_BACK = {
    GROUPS.name: ("status", "verdict", "n", "sigma"),
    COEFFICIENTS.name: ("term", "estimate", "reported_std_error", "reported_low", "reported_high"),
    ROWS.name: ("row", "row_label", "time_value", "y_value", "residual", "studentized_residual", "outlier"),
}


def write_tables(
    folder: Path, analysis: Analysis, differences: Differences, progress: Callable[[int, int], None]
) -> None:
    tables = exported_tables(analysis)
    tables[CHANGES.name] = export(CHANGES, differences.changes, analysis.dataset).lazy()
    tables[NEW_ROWS.name] = export(NEW_ROWS, differences.new_rows, analysis.dataset)
    for done, (name, table) in enumerate(tables.items(), 1):
        # Residuals hardly compress and their ranges prune nothing, and working out either is slow.
        is_long = name == ROWS.name
        # An open file keeps the path from being parsed.
        with (folder / f"{name}.parquet").open("wb") as file, _flushed_meanwhile(file.fileno()):
            table.sink_parquet(file, compression="uncompressed" if is_long else "lz4", statistics=not is_long)
        progress(done, len(tables))


@contextmanager
def _flushed_meanwhile(descriptor: int) -> Iterator[None]:
    """Lets the disk work while we encode, rather than making us wait for all of a large file at the end."""
    finished = threading.Event()

    def flush() -> None:
        while not finished.wait(_FLUSH_SECONDS):
            os.fsync(descriptor)

    with ThreadPoolExecutor(1) as thread:
        flushing = thread.submit(flush)
        try:
            yield
        finally:
            finished.set()
        flushing.result()


def open_snapshot(run: StoredRun) -> Snapshot:
    record = run.record
    groups, coefficients = read_table(run, GROUPS), read_table(run, COEFFICIENTS)
    return Snapshot(record.created, record.config, record.column_kinds, groups, coefficients, _scan(run, ROWS))


def read_table(run: StoredRun, table: Table) -> pl.DataFrame:
    try:
        return _scan(run, table).collect()
    except (pl.exceptions.PolarsError, pl.exceptions.PanicException, OSError) as error:
        raise _damaged(table) from error


def _scan(run: StoredRun, table: Table) -> pl.LazyFrame:
    path = run.folder / f"{table.name}.parquet"
    by, x = run.record.names("by"), run.record.names("x") if table.has_x else []
    try:
        if path.stat().st_size != run.record.files.get(path.name):
            raise _damaged(table)
        stored = restore(table, pl.scan_parquet(path, glob=False, hive_partitioning=False), len(by), len(x))
        wanted = stored.select(pl.nth(range(len(by) + len(x))), *_READ_BACK[table.name])
        wanted.collect_schema()
    except (pl.exceptions.PolarsError, pl.exceptions.PanicException, OSError) as error:
        raise _damaged(table) from error
    return wanted


def _damaged(table: Table) -> UnreadableRunError:
    return UnreadableRunError(f"is damaged: its {table.name}.parquet is missing or not as fitsheet wrote it.")

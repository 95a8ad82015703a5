"""Writes a run's tables, and opens those of a stored run."""

import io
import threading
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager, suppress
from functools import partial
from importlib.metadata import version
from pathlib import Path
from queue import SimpleQueue
from typing import IO, Literal

import polars as pl
from polars import selectors
from polars.io.plugins import register_io_source

from fitsheet.errors import UnreadableRunError
from fitsheet.publish.folder import OutputFolder
from fitsheet.publish.stored_runs import StoredRun
from fitsheet.tables.analysis import Analysis
from fitsheet.tables.dataset import Dataset
from fitsheet.tables.differences import NEW_ROWS, Differences, Snapshot
from fitsheet.tables.exports import RESPONSE, converter, export, restore, stacked, tables_in_memory
from fitsheet.tables.schemas import CHANGES, COEFFICIENTS, GROUPS, PREDICTIONS, ROWS, TOTALS, TableSchema

_Converter = Callable[[pl.DataFrame], pl.DataFrame]
_ROWS_PER_PIECE = 125_000
_TABLES_AT_ONCE = 2  # One is converted while the other is encoded.
# All that a later run needs of a stored one, after the by and x columns. Changing these needs a new format_version.
_READ_BACK = {
    GROUPS.name: ("status", "verdict", "verdict_check", "n", "rows_set_aside", "sigma", "typical_error"),
    COEFFICIENTS.name: (
        "term",
        "estimate",
        "reported_std_error",
        "reported_estimate",
        "df",
        "interval_method",
        "reported_low",
        "reported_high",
        "borrowed",
        "own_std_error",
        "own_df",
    ),
    ROWS.name: ("row", "row_label", "time_value", "y_value", "residual", "studentized_residual", "outlier"),
    PREDICTIONS.name: ("point_source", "time_value", "reported_estimate"),
    TOTALS.name: ("kind", "name", "reported_estimate", "complete"),
}
_ADDED_SINCE_FIRST_RELEASE = {
    "borrowed",
    "own_std_error",
    "own_df",
    "df",
    "reported_estimate",
    "typical_error",
    "rows_set_aside",
}


def write_tables(
    folder: Path, responses: Sequence[tuple[Analysis, Differences]], progress: Callable[[int, int], None]
) -> None:
    """All but the rows, which go through `rows_writer`."""
    tables = stacked([_tables(analysis, differences) for analysis, differences in responses])

    def write(name: str) -> None:
        with (folder / f"{name}.parquet").open("wb") as file:  # An open file keeps the path from being parsed.
            _sink(tables[name], file, "lz4")

    with ThreadPoolExecutor(_TABLES_AT_ONCE) as threads:
        for done, _ in enumerate(threads.map(write, tables), 1):
            progress(done, len(tables))


def _tables(analysis: Analysis, differences: Differences) -> dict[str, pl.LazyFrame]:
    frames = [(table, frame.lazy()) for table, frame in (*tables_in_memory(analysis), (CHANGES, differences.changes))]
    frames.append((NEW_ROWS, differences.new_rows))
    return {table.name: export(table, frame, analysis.dataset, coded=True) for table, frame in frames}


def _sink(table: pl.LazyFrame, file: IO[bytes], compression: Literal["lz4", "uncompressed"]) -> None:
    """Parquet stores codes and text alike. Only the Arrow schema in its footer tells them apart, and ours says text."""
    no_rows, empty_file = pl.DataFrame(schema=table.collect_schema()), io.BytesIO()
    no_rows.with_columns(selectors.categorical().cast(pl.String)).write_parquet(empty_file)
    footer = pl.read_parquet_metadata(io.BytesIO(empty_file.getvalue()))
    # Our row groups' ranges would prune next to nothing, and working them out is slow.
    table.sink_parquet(file, compression=compression, statistics=False, metadata=footer)


@contextmanager
def rows_writer(folder: OutputFolder, datasets: Sequence[Dataset]) -> Iterator[list[Callable[[pl.LazyFrame], None]]]:
    """Gives a function for each dataset, which takes its `ROWS`. Leaving waits until they are written.

    That is done in the background, as the disk is slower than the fit.
    """
    waiting: SimpleQueue[tuple[_Converter, pl.LazyFrame] | None] = SimpleQueue()
    abandoned = threading.Event()
    converters = [converter(ROWS, dataset, coded=True) for dataset in datasets]

    def pieces(*_: object) -> Iterator[pl.DataFrame]:
        while (handed := waiting.get()) is not None and not abandoned.is_set():
            convert, piece = handed
            yield from map(convert, piece.collect().iter_slices(_ROWS_PER_PIECE))

    def write() -> None:
        no_rows = ROWS.schema(len(datasets[0].study.model.inputs)).to_frame()
        rows = register_io_source(pieces, schema=converters[0](no_rows).schema)
        with folder.stream(f"{ROWS.name}.parquet") as file:
            _sink(rows, file, "uncompressed")  # Residuals hardly compress.

    def hand_over(convert: _Converter, piece: pl.LazyFrame) -> None:
        if writing.done():
            writing.result()  # A full disk stops the run now, not after the last fit.
        waiting.put((convert, piece))

    with ThreadPoolExecutor(1) as thread:
        writing = thread.submit(write)
        try:
            yield [partial(hand_over, convert) for convert in converters]
            waiting.put(None)
            writing.result()
        finally:
            abandoned.set()
            waiting.put(None)


def open_snapshot(run: StoredRun) -> Snapshot:
    """The run must come from `of_response`."""
    record = run.record
    groups, coefficients = read_table(run, GROUPS), read_table(run, COEFFICIENTS)
    is_of_other_version, forecasts = record.versions.get("fitsheet") != version("fitsheet"), None
    # Another version's forecast would differ by its methods too, which is no news.
    if record.config.get("predict", {}).get("horizon") and not is_of_other_version:
        with suppress(UnreadableRunError):  # All else can be compared without them.
            forecasts = read_table(run, PREDICTIONS), read_table(run, TOTALS)
    return Snapshot(
        created=record.created,
        is_of_other_version=is_of_other_version,
        fingerprints=tuple(file.fingerprint for file in record.inputs),
        config=record.config,
        all_responses=record.all_responses,
        column_kinds=record.column_kinds,
        baselines=record.baselines,
        groups=groups,
        coefficients=coefficients,
        rows=_scan(run, ROWS),
        forecasts=forecasts,
    )


def read_table(run: StoredRun, table: TableSchema) -> pl.DataFrame:
    try:
        return _scan(run, table).collect()
    except (pl.exceptions.PolarsError, pl.exceptions.PanicException, OSError) as error:
        raise _damaged(table) from error


def _scan(run: StoredRun, table: TableSchema) -> pl.LazyFrame:
    path = run.folder / f"{table.name}.parquet"
    by, x = run.record.names("by"), run.record.names("x") if table.has_x else []
    try:
        if not run.is_as_written(path):
            raise _damaged(table)
        stored = pl.scan_parquet(path, glob=False, hive_partitioning=False)
        if run.record.responses:
            stored = stored.filter(pl.col(RESPONSE) == run.record.config["model"]["y"])
        stored = restore(table, stored, len(by), len(x))
        added_since = table.columns.keys() & _ADDED_SINCE_FIRST_RELEASE - set(stored.collect_schema())
        stored = stored.with_columns(pl.lit(None, table.columns[name][0]).alias(name) for name in added_since)
        wanted = stored.select(pl.nth(range(len(by) + len(x))), *_READ_BACK[table.name])
        wanted.collect_schema()
    except (pl.exceptions.PolarsError, pl.exceptions.PanicException, OSError) as error:
        raise _damaged(table) from error
    return wanted


def _damaged(table: TableSchema) -> UnreadableRunError:
    return UnreadableRunError(f"is damaged: its {table.name}.parquet is missing or not as fitsheet wrote it.")

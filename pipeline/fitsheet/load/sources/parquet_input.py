"""A Parquet file as a table."""

import glob
from collections.abc import Iterator, Sequence
from dataclasses import replace

import polars as pl

from fitsheet.load.sources.arrow_types import admit_all_types, holds_interval
from fitsheet.load.sources.files import File
from fitsheet.load.sources.source_table import SourceTable, damaged, frame_table
from fitsheet.load.workplace import Workplace


def parquet_table(file: File, work: Workplace) -> SourceTable:
    def chunks(wanted: Sequence[int]) -> Iterator[pl.DataFrame]:
        if any(holds_interval(types[position]) for position in wanted):  # Polars can list these, but not read them.
            yield from _through_duckdb(file, work).chunks(wanted)
            return
        try:
            yield from table.chunks(wanted)
        except (pl.exceptions.PolarsError, pl.exceptions.PanicException, OSError) as error:
            raise damaged(file.name, error) from None

    admit_all_types()
    try:
        frame = pl.scan_parquet(file.path, glob=False, hive_partitioning=False)
        table, types = frame_table(file.name, frame, "Parquet"), frame.collect_schema().dtypes()
    except (pl.exceptions.PolarsError, OSError) as error:
        raise damaged(file.name, error) from None
    return replace(table, chunks=chunks)


def _through_duckdb(file: File, work: Workplace) -> SourceTable:
    from fitsheet.load.sources.duck import connect, literal, relation_table

    connection = connect(work)
    query = f"FROM read_parquet({literal(glob.escape(str(file.path)))}, hive_partitioning = false)"
    return relation_table(file.name, lambda: connection.sql(query), "Parquet", file.name)

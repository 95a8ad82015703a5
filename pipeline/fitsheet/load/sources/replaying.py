"""Reads a database or a frame once, where a second reading might give other rows."""

from collections.abc import Iterator, Sequence
from dataclasses import replace

import polars as pl

from fitsheet.execution.spool import Spool, scan
from fitsheet.load.request import positions
from fitsheet.load.sources.source_table import SourceTable
from fitsheet.load.workplace import Workplace


def replayed(table: SourceTable, work: Workplace) -> SourceTable:
    """The table, whose first reading takes every response's column and is kept on disk for the others."""
    names = work.config.all_responses
    if len(names) == 1 and not table.is_stream:
        return table
    responses = {position for name in names for position in positions(name, table.names)}
    spool = Spool(work.new_path())
    kept: set[int] = set()

    def chunks(wanted: Sequence[int]) -> Iterator[pl.DataFrame]:
        if not kept.issuperset(wanted):
            columns = sorted({*wanted, *responses, *kept})
            kept.clear()
            spool.clear()
            for chunk in table.chunks(columns):  # All of it, since the reader may stop early and start again.
                spool.append(chunk)
            kept.update(columns)
        for file in spool.files:
            yield scan([file]).collect()

    return replace(table, chunks=chunks)

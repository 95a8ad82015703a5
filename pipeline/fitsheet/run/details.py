"""Fits again the groups that a report draws, where the first fit could not know that it would."""

from collections.abc import Iterator, Sequence
from dataclasses import replace

import numpy as np
import polars as pl

from fitsheet.examine import examine
from fitsheet.execution.blas import one_blas_thread
from fitsheet.execution.spool import keep, scan
from fitsheet.tables.analysis import Analysis, Piece, among
from fitsheet.tables.schemas import OBSERVATIONS

_ROWS_PER_REFIT = 200_000


def with_details(analysis: Analysis, group_ids: Sequence[int]) -> Analysis:
    """The analysis, with `detail` for these fitted groups too."""
    dataset, details = analysis.dataset, list(analysis.details)
    wanted = np.array(group_ids, dtype=np.int64)
    for piece in details:
        wanted = np.setdiff1d(wanted, piece.group_ids)
    for rows in observations_of(analysis, np.unique(wanted).tolist()):
        with one_blas_thread():
            detail = examine(rows, dataset.points, dataset.study, with_detail=True).detail
        assert detail
        kept = (scan(keep(table, analysis.spill_folder)) for table in (detail.rows, detail.curves))
        details.append(Piece(np.unique(rows["group_id"].to_numpy()), *kept))
    return replace(analysis, details=tuple(details))


def observations_of(analysis: Analysis, group_ids: list[int]) -> Iterator[pl.DataFrame]:
    """A few groups from each of many pieces make one fit, not many."""
    columns = OBSERVATIONS.schema(len(analysis.dataset.study.model.inputs)).names()
    batch: list[pl.DataFrame] = []
    for piece in analysis.pieces:
        if own := piece.own(group_ids):
            batch.append(piece.rows.filter(among(own)).select(columns).collect())
        if sum(map(len, batch)) > _ROWS_PER_REFIT:
            yield pl.concat(batch)
            batch = []
    if batch:
        yield pl.concat(batch)

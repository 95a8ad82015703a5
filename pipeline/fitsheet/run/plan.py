"""Divides the groups into tasks. The division depends on the data alone, so every machine computes the same tables."""

from dataclasses import dataclass

import numpy as np
import polars as pl

from fitsheet.errors import DataError
from fitsheet.fit.design import model_terms
from fitsheet.run.execution import PROCESS_BYTES, Execution
from fitsheet.run.partitions import Integers, balanced_ranges
from fitsheet.tables.dataset import Dataset

# Peak memory of a task, as measured: so much for each group, each row, and each cell of the design matrix.
_BYTES_PER_GROUP = 4000
_BYTES_PER_ROW = 160
_BYTES_PER_CELL = 70
_BYTES_PER_TASK = 125_000_000


@dataclass(frozen=True)
class Share:
    """The groups of one task."""

    group_ids: Integers
    """Ascending, and above those of the shares before it."""
    runs_alone: bool
    """Too large to run beside other tasks within the memory allowed."""
    is_drawn: bool
    """The report will draw these groups, so the first fit should keep what their charts need."""


def plan(dataset: Dataset, execution: Execution) -> list[Share]:
    """Covers every group that has a usable row."""
    config = dataset.study.config
    groups = dataset.labels.filter(pl.col("n") > 0).sort("group_id")
    if groups.is_empty():
        return []
    ids, sizes = (groups[name].to_numpy().astype(np.int64) for name in ("group_id", "n"))
    needs = _BYTES_PER_GROUP + sizes * (_BYTES_PER_ROW + _BYTES_PER_CELL * len(model_terms(config.model)))
    # A cluster's workers have limits of their own.
    room = np.inf if config.execution.scheduler else max(execution.memory - PROCESS_BYTES, 2 * _BYTES_PER_TASK)
    if needs.max() > room:
        label, size = groups.select("label", "n").row(int(needs.argmax()))
        raise DataError(
            f"The group {label!r} has {size:,} rows and needs about {(needs.max() + PROCESS_BYTES) / 1e9:.1f} GB to"
            f" fit, but this run may use {execution.memory / 1e9:.1f} GB. Raise `execution.memory`, or make the group"
            " smaller with `model.by` or `data.where`."
        )
    report = config.report
    draws = execution.draws and report.group_pages != 0
    draws_all = draws and (report.group_pages == "all" or bool(report.split_by) or len(ids) <= report.group_pages)
    return [
        Share(
            group_ids=ids[span],
            runs_alone=needs[span].sum() > max(room / execution.analysis_workers.count, 2 * _BYTES_PER_TASK),
            is_drawn=draws_all or (draws and span.stop - span.start == 1),
        )
        for span in balanced_ranges(needs, _BYTES_PER_TASK)
    ]

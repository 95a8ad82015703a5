"""Divides the groups into tasks. The division depends on the data alone, so every machine computes the same tables."""

from dataclasses import dataclass

import numpy as np
import polars as pl

from fitsheet.errors import DataError
from fitsheet.execution.machine import PROCESS_BYTES, Machine
from fitsheet.execution.partitions import balanced_ranges
from fitsheet.stats.algebra import Ints
from fitsheet.tables.dataset import Dataset

# Peak memory, as measured: so much for each group, row, cell of the design matrix and prediction.
BYTES_PER_GROUP = 3700
_BYTES_PER_ROW = 180
_BYTES_PER_CELL = 70
_BYTES_PER_PREDICTION = 500
# Larger tasks find more groups of like size to fit together; smaller ones keep every core busy on a small input.
_BYTES_PER_TASK, _FEWEST_TASKS = (200_000_000, 400_000_000), 8
_LEAST_ENFORCED_BYTES = 1_000_000_000  # A smaller allowance spills sooner, but refuses nothing more.
_LEAST_ROOM_FOR_PREDICTIONS = 100_000_000  # They cannot spill, so a small allowance does bind them.


@dataclass(frozen=True)
class TaskPlan:
    """The groups of one task."""

    group_ids: Ints
    """Ascending, and above those of the shares before it."""
    runs_alone: bool
    """Too large to run beside other tasks within the memory allowed."""
    is_drawn: bool
    """The report will draw these groups, so the first fit should keep what their charts need."""


def plan(dataset: Dataset, execution: Machine) -> list[TaskPlan]:
    """Covers every group that has a usable row."""
    config, design_columns = dataset.study.config, len(dataset.study.model.coefficients)
    groups = dataset.labels.filter(pl.col("n") > 0).sort("group_id")
    if groups.is_empty():
        return []
    ids, sizes = (groups[name].to_numpy().astype(np.int64) for name in ("group_id", "n"))
    given = np.bincount(dataset.points["group_id"].to_numpy(), minlength=ids[-1] + 1)[ids]
    predictions = given + config.predict.horizon
    kept = BYTES_PER_GROUP + predictions * _BYTES_PER_PREDICTION
    needs = kept + sizes * (_BYTES_PER_ROW + _BYTES_PER_CELL * design_columns)
    room = max(execution.memory, _LEAST_ENFORCED_BYTES) - PROCESS_BYTES
    if len(ids) * BYTES_PER_GROUP > room:
        fix = "make fewer groups with `model.by` or `data.where`"
        raise _too_large(f"The results of {len(ids):,} groups need", len(ids) * BYTES_PER_GROUP, execution, fix)
    room_for_predictions = max(
        execution.memory - PROCESS_BYTES - len(ids) * BYTES_PER_GROUP, _LEAST_ROOM_FOR_PREDICTIONS
    )
    if predictions.sum() * _BYTES_PER_PREDICTION > room_for_predictions:
        subject = f"The {predictions.sum():,} predictions of {len(ids):,} groups need"
        raise _too_large(subject, kept.sum(), execution, "ask for fewer with `predict.horizon`, `at` or `path`")
    if config.execution.scheduler:
        room = int(needs.sum()) * execution.analysis_workers.count  # A cluster's workers have limits of their own.
    elif needs.max() > room:
        label, size = groups.select("label", "n").row(int(needs.argmax()))
        fix = "make the group smaller with `model.by` or `data.where`"
        raise _too_large(f"The group {label!r} has {size:,} rows and needs", needs.max(), execution, fix)
    report = config.report
    draws = execution.draws and report.group_pages != 0
    draws_all = draws and (report.group_pages == "all" or bool(report.split_by) or len(ids) <= report.group_pages)
    return [
        TaskPlan(
            group_ids=ids[span],
            runs_alone=needs[span].sum() > max(room / execution.analysis_workers.count, 2 * _BYTES_PER_TASK[0]),
            is_drawn=draws_all or (draws and span.stop - span.start == 1),
        )
        for span in balanced_ranges(needs, int(np.clip(needs.sum() // _FEWEST_TASKS, *_BYTES_PER_TASK)))
    ]


def _too_large(subject: str, need: int, execution: Machine, fix: str) -> DataError:
    return DataError(
        f"{subject} about {(need + PROCESS_BYTES) / 1e9:.1f} GB of memory, but this run has"
        f" {execution.memory / 1e9:.1f} GB for that. Raise `execution.memory`, or {fix}."
    )

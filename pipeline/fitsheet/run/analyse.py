"""Reads the input and analyses it partition by partition, wherever the workers are."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass, replace
from itertools import groupby, starmap
from pathlib import Path

import polars as pl

from fitsheet.across.conclusion import conclude
from fitsheet.across.overview import overview
from fitsheet.config import Config
from fitsheet.examine import examine
from fitsheet.execution.blas import one_blas_thread
from fitsheet.execution.machine import Machine
from fitsheet.execution.partitions import Partition, partitions
from fitsheet.execution.planning import BYTES_PER_GROUP, TaskPlan, plan
from fitsheet.execution.spool import Kept, Spool, keep, scan
from fitsheet.load import load_each
from fitsheet.publish.stored_runs import StoredRun
from fitsheet.run.pilot import with_lessons
from fitsheet.tables.analysis import Analysis, Part, Piece
from fitsheet.tables.dataset import Dataset, Study

# The results are about four times as large as the rows.
_HELD_SHARE_OF_MEMORY = 0.1
_MOST_HELD_BYTES = 400_000_000
_LOAD_SHARE_OF_MEMORY, _LEAST_BYTES_TO_LOAD = 1 / 3, 200_000_000
_CROWDED = 0.25  # When the groups' results take this share of the memory, the rows go to disk.


@dataclass(frozen=True)
class _Task:
    partition: Partition
    points: pl.DataFrame
    study: Study
    with_detail: bool
    folder: Path | None


@dataclass(frozen=True)
class _Outcome:
    part: Part
    """Its `rows` are only the flagged ones, and it has no detail."""
    rows: Kept
    detail: tuple[Kept, Kept] | None
    """Rows and curves."""


def read_inputs(config: Config, machine: Machine, frame: object = None) -> list[tuple[Dataset, Spool]]:
    """For each y. All are read before any is fitted, so they share the memory."""
    names = config.model.responses
    limit = min(int(machine.memory * _HELD_SHARE_OF_MEMORY), _MOST_HELD_BYTES) // len(names)
    stores = [Spool(machine.scratch / "partitions", limit) for _ in names]
    memory = max(int(_LOAD_SHARE_OF_MEMORY * machine.memory), _LEAST_BYTES_TO_LOAD)
    datasets = load_each(config, stores, scratch=machine.scratch, memory=memory, threads=machine.threads, frame=frame)
    groups = sum(dataset.labels.height for dataset in datasets)
    is_crowded = groups * BYTES_PER_GROUP > _CROWDED * machine.memory
    if is_crowded or config.execution.scheduler:
        for store in stores:
            store.spill()
    return list(zip(datasets, stores, strict=True))


def analyse(
    dataset: Dataset,
    store: Spool,
    machine: Machine,
    progress: Callable[[int, int], None],
    on_rows: Callable[[pl.LazyFrame], None] = lambda rows: None,
    previous: StoredRun | None = None,
    *,
    keeps_rows: bool = True,
) -> Analysis:
    """`progress` gets the groups done and their total, and `on_rows` each partition's `ROWS`, in order.

    The store is left empty. A spilled result lasts as long as the scratch folder. Without `keeps_rows`, only
    `on_rows` sees the rows, and their memory serves the next partition.
    """
    plan(dataset, machine)  # Refuses an input that is too large, before any of it is fitted.
    with one_blas_thread():
        dataset = with_lessons(dataset, scan(store.kept), previous)
    plans = plan(dataset, machine)
    points = dataset.points.sort("group_id", maintain_order=True)
    folder = store.spill_folder
    divided = partitions(scan(store.kept), [planned.group_ids for planned in plans], folder)
    store.clear()

    def task(planned: TaskPlan, partition: Partition) -> _Task:
        ids = planned.group_ids
        start, stop = points["group_id"].to_numpy().searchsorted([ids[0], ids[-1] + 1]).tolist()
        return _Task(partition, points[start:stop], dataset.study.for_workers, planned.is_drawn, folder)

    def run_plans() -> Iterator[_Outcome]:
        for alone, stretch in groupby(zip(plans, divided, strict=True), key=lambda pair: pair[0].runs_alone):
            tasks = starmap(task, stretch)
            for batch in ([one] for one in tasks) if alone else [tasks]:
                yield from machine.analysis_workers.map(_run_task, batch)

    pieces, details = [], []

    def parts() -> Iterator[Part]:
        done, total = 0, sum(len(planned.group_ids) for planned in plans)
        for outcome, planned in zip(run_plans(), plans, strict=True):
            on_rows(scan(outcome.rows))
            if keeps_rows:
                pieces.append(Piece(planned.group_ids, scan(outcome.rows)))
            if outcome.detail:
                details.append(Piece(planned.group_ids, *map(scan, outcome.detail)))
            yield outcome.part
            done += len(planned.group_ids)
            progress(done, total)

    with one_blas_thread():
        results = conclude(parts(), dataset)
    kept = tuple(pieces) if keeps_rows else None
    return Analysis(dataset, results, overview(results, dataset), kept, tuple(details), folder)


def _run_task(task: _Task) -> _Outcome:
    part = examine(task.partition.read(), task.points, task.study, with_detail=task.with_detail)
    flagged = part.rows.filter(pl.col("outlier") | pl.col("influential"))
    detail = (keep(part.detail.rows, task.folder), keep(part.detail.curves, task.folder)) if part.detail else None
    return _Outcome(replace(part, rows=flagged, detail=None), keep(part.rows, task.folder), detail)

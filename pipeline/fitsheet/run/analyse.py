"""Reads the input and analyses it partition by partition, wherever the workers are."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, replace
from itertools import groupby
from pathlib import Path

import numpy as np
import polars as pl
from threadpoolctl import threadpool_limits

from fitsheet.across.conclusion import conclude
from fitsheet.across.overview import overview
from fitsheet.config import Config
from fitsheet.execution.machine import Machine
from fitsheet.execution.partitions import Integers, Kept, Partition, RowStore, among, keep, scan
from fitsheet.execution.planning import BYTES_PER_GROUP, TaskPlan, plan
from fitsheet.fit.design import model_terms
from fitsheet.load import load
from fitsheet.run.examine import examine
from fitsheet.tables.analysis import Analysis, Detail, Part, Results
from fitsheet.tables.dataset import Dataset, Study
from fitsheet.tables.disclosure import own_ledger
from fitsheet.tables.schemas import CURVES, ROWS

# The results are about four times as large as the rows, and a spill briefly holds the rows twice.
_HELD_SHARE_OF_MEMORY = 0.1
_MOST_HELD_BYTES = 400_000_000
_LEAST_BYTES_TO_LOAD = 200_000_000
_ROWS_PER_REFIT = 200_000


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


def read_input(config: Config, execution: Machine, frame: object = None) -> tuple[Dataset, RowStore]:
    limit = min(int(execution.memory * _HELD_SHARE_OF_MEMORY), _MOST_HELD_BYTES)
    store = RowStore(execution.scratch / "partitions", limit)
    memory = max(execution.memory // 3, _LEAST_BYTES_TO_LOAD)
    dataset = load(config, store, scratch=execution.scratch, memory=memory, threads=execution.threads, frame=frame)
    is_crowded = dataset.labels.height * BYTES_PER_GROUP > execution.memory / 4
    store.seal(execution.analysis_workers, spill=is_crowded or bool(config.execution.scheduler))
    return dataset, store


def analyse(
    dataset: Dataset,
    store: RowStore,
    execution: Machine,
    progress: Callable[[int, int], None],
    on_rows: Callable[[pl.LazyFrame], None] = lambda rows: None,
) -> Analysis:
    """`progress` gets the groups done and their total, and `on_rows` each partition's `ROWS`, in order.

    A spilled result lasts as long as the scratch folder.
    """
    shares = plan(dataset, execution, len(model_terms(dataset.study.config.model)))
    points = dataset.points.sort("group_id", maintain_order=True)

    def task(share: TaskPlan) -> _Task:
        ids = share.group_ids
        start, stop = points["group_id"].to_numpy().searchsorted([ids[0], ids[-1] + 1]).tolist()
        return _Task(store.partition(ids), points[start:stop], dataset.study, share.is_drawn, store.spill_folder)

    def run_shares() -> Iterator[_Outcome]:
        for alone, stretch in groupby(shares, key=lambda share: share.runs_alone):
            tasks = map(task, stretch)
            for batch in ([one] for one in tasks) if alone else [tasks]:
                yield from execution.analysis_workers.map(_run_task, batch)

    kept_rows, kept_details = [], []

    def parts() -> Iterator[Part]:
        done, total = 0, sum(len(share.group_ids) for share in shares)
        for outcome, share in zip(run_shares(), shares, strict=True):
            kept_rows.append(outcome.rows)
            on_rows(scan(outcome.rows))
            kept_details.append(outcome.detail)
            yield outcome.part
            done += len(share.group_ids)
            progress(done, total)

    # Our matrices are small and our tasks already fill the cores: BLAS's own threads would only spin.
    with threadpool_limits(1, user_api="blas"):
        results = conclude(parts(), dataset)
    no_rows = pl.LazyFrame(schema=ROWS.schema(len(dataset.study.config.model.x)))
    rows = pl.concat([scan(kept) for kept in kept_rows] or [no_rows])
    details = _Details(dataset, store, shares, kept_details)
    return Analysis(dataset, results, overview(results, dataset), rows, details)


def subset(analysis: Analysis, group_ids: Sequence[int]) -> Analysis:
    """All that is known of these groups, and nothing of the others. Ids and q-values stay; ranks start again at 1."""
    wanted, whole = among(group_ids), analysis.results
    groups = whole.groups.filter(wanted).with_columns(pl.col("attention_rank").rank("ordinal").cast(pl.Int64))
    results = Results(
        groups=groups,
        coefficients=whole.coefficients.filter(wanted),
        predictions=whole.predictions.filter(wanted),
        findings=whole.findings.filter(wanted),
        flags=whole.flags.filter(wanted),
        moments=whole.moments.filter(wanted),
    )
    rows, usable = analysis.rows.filter(wanted), int(analysis.dataset.labels["n"].sum())
    first, last = groups.select(pl.min("time_min"), pl.max("time_max")).row(0)
    dataset = replace(
        analysis.dataset,
        labels=analysis.dataset.labels.filter(wanted),
        points=analysis.dataset.points.filter(wanted),
        ledger=own_ledger(analysis.dataset.ledger, group_ids, rows, usable),
        time_range=None if first is None else (first, last),
    )
    return Analysis(dataset, results, overview(results, dataset), rows, analysis.detail)


def _run_task(task: _Task) -> _Outcome:
    part = examine(task.partition.read(), task.points, task.study, with_detail=task.with_detail)
    flagged = part.rows.filter(pl.col("outlier") | pl.col("influential"))
    detail = (keep(part.detail.rows, task.folder), keep(part.detail.curves, task.folder)) if part.detail else None
    return _Outcome(replace(part, rows=flagged, detail=None), keep(part.rows, task.folder), detail)


@dataclass(frozen=True)
class _Details:
    """Serves `Analysis.detail` from what the first fit kept, and fits the other wanted groups again."""

    dataset: Dataset
    store: RowStore
    shares: list[TaskPlan]
    kept: list[tuple[Kept, Kept] | None]

    def __call__(self, group_ids: Sequence[int]) -> Detail:
        wanted = np.unique(np.asarray(group_ids, dtype=np.int64))
        cuts = wanted.searchsorted([share.group_ids[0] for share in self.shares[1:]])
        found, to_fit = [], []
        for kept, ids in zip(self.kept, np.split(wanted, cuts), strict=False):
            if len(ids) and kept:
                found.append(Detail(*(scan(table).filter(among(ids)).collect() for table in kept)))
            elif len(ids):
                to_fit.append(ids)
        for rows in self._batches(to_fit):
            with threadpool_limits(1, user_api="blas"):
                detail = examine(rows, self.dataset.points, self.dataset.study, with_detail=True).detail
            found += [detail] if detail else []
        if not found:
            predictors = len(self.dataset.study.config.model.x)
            return Detail(pl.DataFrame(schema=ROWS.schema(predictors)), pl.DataFrame(schema=CURVES.schema()))
        return Detail(pl.concat(one.rows for one in found), pl.concat(one.curves for one in found))

    def _batches(self, wanted: list[Integers]) -> Iterator[pl.DataFrame]:
        """A few groups from each of many partitions make one fit, not many."""
        batch: list[pl.DataFrame] = []
        for place, ids in enumerate(wanted, 1):
            batch.append(self.store.partition(ids).read())
            if place == len(wanted) or sum(rows.height for rows in batch) > _ROWS_PER_REFIT:
                yield pl.concat(batch, how="diagonal", rechunk=True)
                batch = []

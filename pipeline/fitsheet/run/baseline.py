"""Chooses the stored run that a new one follows, and compares the two."""

from collections.abc import Callable
from contextlib import suppress
from dataclasses import dataclass, replace
from datetime import datetime
from pathlib import Path

import polars as pl

from fitsheet.compare import compare, last_verdicts, model_edits, moved_baselines, nothing_compared, slope_history
from fitsheet.errors import UnreadableRunError
from fitsheet.execution.allocator import release_freed_memory
from fitsheet.execution.machine import Machine
from fitsheet.publish.parquet import open_snapshot, read_table
from fitsheet.publish.record import Period
from fitsheet.publish.stored_runs import StoredRun, read_history
from fitsheet.tables.analysis import Analysis
from fitsheet.tables.dataset import Dataset
from fitsheet.tables.differences import Differences
from fitsheet.tables.lessons import LastVerdicts
from fitsheet.tables.schemas import COEFFICIENTS, GROUPS

_MOST_RUNS_DRAWN = 24
_MOST_COEFFICIENTS_READ = 4_000_000


@dataclass(frozen=True)
class Baseline:
    previous: StoredRun | None
    earlier: tuple[StoredRun, ...]
    """All the runs that this one follows, oldest first."""
    is_backfill: bool
    failure: str | None = None
    """Why there is a previous run, but no `previous`."""

    def of_response(self, name: str) -> "Baseline":
        previous = self.previous and self.previous.of_response(name)
        return replace(self, previous=previous, earlier=tuple(run.of_response(name) for run in self.earlier))


def period_of(*datasets: Dataset) -> Period:
    """Of one response or, for them all, of the one that reaches furthest."""
    end = max((dataset.time_range[1] for dataset in datasets if dataset.time_range), default=None)
    return Period(time_column=datasets[0].study.config.model.time, data_end=end, as_of=datasets[0].as_of)


def find_baseline(output: Path, period: Period) -> Baseline:
    """`latest`, or for a backfill the last run before its date."""
    history = read_history(output)
    if history.precedes_latest(period):
        earlier = history.up_to(period)
        return Baseline(earlier[-1] if earlier else None, earlier, is_backfill=True)
    if history.latest in history.unreadable:
        assert history.latest is not None
        return Baseline(None, history.runs, False, _failure(history.latest, history.unreadable[history.latest]))
    return Baseline(history.run_in(history.latest), history.runs, is_backfill=False)


def verdicts_to_keep(previous: StoredRun | None, dataset: Dataset) -> LastVerdicts | None:
    """None where verdicts start afresh."""
    if previous is None or model_edits(previous.record.config, previous.record.column_kinds, dataset.study):
        return None
    with suppress(UnreadableRunError):  # The comparison will say so.
        return last_verdicts(read_table(previous, GROUPS), previous.record.config, dataset)
    return None


def compare_with(
    baseline: Baseline, analysis: Analysis, machine: Machine, progress: Callable[[int, int], None]
) -> Differences:
    if baseline.previous is None:
        return nothing_compared(analysis, baseline.failure)
    release_freed_memory()
    try:
        return compare(open_snapshot(baseline.previous), analysis, machine, progress)
    except UnreadableRunError as error:
        return nothing_compared(analysis, _failure(baseline.previous.folder, str(error)))


def _failure(folder: Path, problem: str) -> str:
    return f"Nothing was compared. The previous run, {folder.name}, {problem} It was left as it is."


def slopes_across_runs(baseline: Baseline, analysis: Analysis, created: datetime) -> pl.DataFrame:
    """A rerun for the same period takes the place of the earlier one, and a damaged run leaves a gap."""
    study, end = analysis.dataset.study, period_of(analysis.dataset).data_end
    by_period = {
        run.record.created if end is None else run.record.period.data_end: run
        for run in baseline.earlier
        if not model_edits(run.record.config, run.record.column_kinds, study)
        and not moved_baselines(run.record.baselines, study)
        and (end is None or (run.record.period.data_end is not None and run.record.period.data_end < end))
    }
    room = max(1, min(_MOST_RUNS_DRAWN - 1, _MOST_COEFFICIENTS_READ // analysis.results.coefficients.height))
    earlier = []
    for run in list(by_period.values())[-room:]:
        with suppress(UnreadableRunError):
            earlier.append(
                (run.record.created, run.record.period.data_end, run.record.config, read_table(run, COEFFICIENTS))
            )
    return slope_history(earlier, analysis, created)

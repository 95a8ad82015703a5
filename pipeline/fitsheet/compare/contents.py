"""Compares what the groups hold, when both runs fitted the same model."""

from collections.abc import Callable
from dataclasses import dataclass, fields
from pathlib import Path
from uuid import uuid4

import polars as pl

from fitsheet.compare.batches import MatchColumns, changed_groups, cut
from fitsheet.compare.forecasts import unfinished_periods
from fitsheet.compare.membership import has_unusable, with_all_rows
from fitsheet.compare.new_rows import surprising_misses, with_former_lessons
from fitsheet.compare.rows import RowChanges, RowTask, compare_rows, lies_in, new_outliers
from fitsheet.compare.settings import with_group_ids
from fitsheet.compare.slope_moves import moved_slopes, pair_slopes, worth_testing
from fitsheet.config.schedule import ChangeKind
from fitsheet.execution.machine import Machine
from fitsheet.tables.analysis import Analysis
from fitsheet.tables.differences import FORMER_FIGURES, TALLIES, Snapshot
from fitsheet.tables.schemas import OBSERVATIONS


@dataclass(frozen=True)
class Contents:
    changes: dict[ChangeKind, pl.DataFrame]
    tallies: pl.DataFrame
    old_verdicts: pl.DataFrame
    """group_id, n and verdict of the previous run, as today's methods would judge it."""
    new_rows_files: list[Path]
    former_figures: pl.DataFrame


def compare_contents(
    previous: Snapshot,
    old_groups: pl.DataFrame,
    analysis: Analysis,
    machine: Machine,
    progress: Callable[[int, int], None],
) -> Contents:
    study, results, labels = analysis.dataset.study, analysis.results, analysis.dataset.labels
    columns = MatchColumns.of(analysis.dataset, previous.config["model"].get("id"))
    steps = results.groups.select("group_id", "time_step")

    # A run stores only the rows that it fitted, so the other groups can be compared only by their size.
    was = with_all_rows(old_groups).select("group_id", n_old="n", status_old="status")
    both = with_all_rows(results.groups).select("group_id", "n", "status").join(was, on="group_id", how="left")
    unmatched = both.filter((pl.col("status") != "fitted") | pl.col("status_old").ne_missing("fitted"))
    unmatched = unmatched.filter(pl.col("n").ne_missing(pl.col("n_old")) | (not previous.is_of_other_version))
    first_flags = results.flags.join(unmatched, on="group_id", how="semi").with_columns(fate=pl.lit("new"))
    unfinished = unfinished_periods(analysis)
    first_flags = first_flags.filter(~lies_in(unfinished))
    first_outliers, growth = new_outliers(first_flags).join(steps, on="group_id"), _tally_growth(unmatched)
    verdicts = old_groups.select("group_id", "n", "verdict")
    if previous.is_of_other_version:
        verdicts = verdicts.join(unmatched, on="group_id", how="semi")

    observed = [*OBSERVATIONS.schema(len(columns.x)), "residual", "studentized_residual", "outlier"]
    old = with_group_ids(previous.rows, previous.config, study, labels)
    old = old.select(name for name in observed if name != "acknowledged")
    if not columns.has_id:
        old = old.with_columns(row_label=pl.lit(None, pl.String))
    new = analysis.rows.select(*observed, "y_expected", "outlier_score")
    changed = changed_groups(old, new, columns)
    if changed.is_empty():
        return Contents({"new_outlier": first_outliers}, growth, verdicts, [], FORMER_FIGURES.to_frame())

    old_coefficients = with_group_ids(previous.coefficients, previous.config, study, labels)
    slopes = pair_slopes(old_coefficients, old_groups, analysis).join(changed, on="group_id", how="semi")
    large_moves = worth_testing(slopes)
    batches = cut(old, new, changed, columns, machine.memory // (2 * machine.threads), machine.scratch / "batches")
    files = [machine.scratch / f"new-rows-{uuid4().hex}.parquet" for _ in batches]
    as_then = with_former_lessons(analysis.dataset, old, old_groups).for_workers
    tasks = (
        RowTask(
            batch,
            large_moves.filter(batch.holds_group),
            unfinished.filter(batch.holds_group),
            as_then,
            columns,
            previous.is_of_other_version,
            file,
        )
        for batch, file in zip(batches, files, strict=True)
    )
    parts = []
    for part in machine.analysis_workers.map(compare_rows, tasks):
        parts.append(part)
        progress(len(parts), len(batches))
    found = RowChanges(*(pl.concat(getattr(part, field.name) for part in parts) for field in fields(RowChanges)))

    revisions = found.revisions.join(found.tallies, on="group_id").with_columns(has_unusable(analysis.dataset))
    tallies = pl.concat([growth, found.tallies])
    arrived = tallies.filter(pl.col("new") > 0)
    of_rows: dict[ChangeKind, pl.DataFrame] = {
        "unfinished_period": unfinished.join(arrived, on="group_id", how="semi").with_columns(weight=0),
        "off_forecast": surprising_misses(found.forecasts, found.tallies, analysis.dataset),
        "revised_rows": revisions,
        "cleared_outlier": found.cleared_outliers,
        "new_outlier": found.new_outliers,
    }
    changes = {kind: table.join(steps, on="group_id") for kind, table in of_rows.items()}
    changes["new_outlier"] = pl.concat([changes["new_outlier"], first_outliers], how="diagonal_relaxed")
    moved = found.slopes
    if study.model.is_forecast:  # An unfinished period tilts the trend, and its completion tilts it back.
        moved = moved.clear() if as_then.lessons.cut else moved.join(unfinished, on="group_id", how="anti")
    changes["slope_moved"] = moved_slopes(moved, slopes.height)
    return Contents(changes, tallies, pl.concat([verdicts, found.verdicts]), files, found.former_figures)


def _tally_growth(groups: pl.DataFrame) -> pl.DataFrame:
    growth = pl.col("n") - pl.col("n_old").fill_null(0)
    counts = dict.fromkeys(TALLIES.names()[1:], pl.lit(0)) | {"new": growth.clip(0), "removed": (-growth).clip(0)}
    return groups.filter(growth != 0).with_columns(**counts).select(TALLIES.names()).cast(TALLIES)

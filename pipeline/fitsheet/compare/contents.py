"""Compares what the groups hold, when both runs fitted the same model."""

from collections.abc import Callable
from dataclasses import dataclass, fields
from pathlib import Path

import polars as pl

from fitsheet.compare.batches import Batch, Layout, changed_groups, cut
from fitsheet.compare.messages import RowWords
from fitsheet.compare.new_rows import word_forecasts
from fitsheet.compare.row_messages import word_cleared_outliers, word_new_outliers, word_revisions
from fitsheet.compare.rows import Refit, RowChanges, RowTask, compare_rows, new_outliers
from fitsheet.compare.settings import with_group_ids
from fitsheet.compare.slope_moves import pair_slopes, word_slopes, worth_testing
from fitsheet.execution.workers import Workers
from fitsheet.language import Vocabulary
from fitsheet.tables.analysis import Analysis
from fitsheet.tables.dataset import Study
from fitsheet.tables.differences import TALLIES, Snapshot
from fitsheet.tables.schemas import OBSERVATIONS


@dataclass(frozen=True)
class Means:
    """What the caller lends to the comparison."""

    refit: Refit
    workers: Workers
    memory_per_task: int
    scratch: Path
    progress: Callable[[int, int], None]


@dataclass(frozen=True)
class Contents:
    changes: list[pl.DataFrame]
    tallies: pl.DataFrame
    new_rows_files: list[Path]


def compare_contents(previous: Snapshot, old_groups: pl.DataFrame, analysis: Analysis, means: Means) -> Contents:
    study, results = analysis.dataset.study, analysis.results
    layout = Layout.of(study, previous.config["model"].get("id"))
    words = RowWords(Vocabulary(study), layout.has_id, results.groups.select("group_id", "time_step"))

    # A run stores only the rows that it fitted, so the other groups can be compared only by their size.
    was = old_groups.select("group_id", n_old="n", status_old="status")
    both = results.groups.select("group_id", "n", "status").join(was, on="group_id", how="left")
    unmatched = both.filter((pl.col("status") != "fitted") | pl.col("status_old").ne_missing("fitted"))
    first_flags = results.flags.join(unmatched, on="group_id", how="semi").with_columns(fate=pl.lit("new"))
    first_outliers, growth = word_new_outliers(new_outliers(first_flags), words), _tally_growth(unmatched)

    observed = [*OBSERVATIONS.schema(len(layout.x)), "residual", "studentized_residual", "outlier"]
    old = with_group_ids(previous.rows, previous.config, study, analysis.dataset.labels)
    old = old.select(name for name in observed if name != "acknowledged")
    new = analysis.rows.select(*observed, "y_expected", "outlier_score")
    changed = changed_groups(old, new, layout)
    if changed.is_empty():
        return Contents([first_outliers], growth, [])

    old_coefficients = with_group_ids(previous.coefficients, previous.config, study, analysis.dataset.labels)
    slopes = pair_slopes(old_coefficients, old_groups, results).join(changed, on="group_id", how="semi")
    batches = cut(old, new, changed, layout, means.memory_per_task, means.scratch / "batches")
    found, files = _compare_batches(batches, worth_testing(slopes, study.config.model.confidence), study, layout, means)
    changes = [
        word_slopes(found.slopes, slopes.height, words.words),
        word_new_outliers(found.new_outliers, words),
        first_outliers,
        word_forecasts(found.forecasts, int((found.tallies["scored"] > 0).sum()), words),
        word_revisions(found.revisions.join(found.tallies, on="group_id"), words),
        word_cleared_outliers(found.cleared_outliers, words),
    ]
    return Contents(changes, pl.concat([growth, found.tallies]), files)


def _tally_growth(groups: pl.DataFrame) -> pl.DataFrame:
    growth = pl.col("n") - pl.col("n_old").fill_null(0)
    counts = dict.fromkeys(TALLIES.names()[1:], pl.lit(0)) | {"new": growth.clip(0), "removed": (-growth).clip(0)}
    return groups.filter(growth != 0).with_columns(**counts).select(TALLIES.names()).cast(TALLIES)


def _compare_batches(
    batches: list[Batch], slopes: pl.DataFrame, study: Study, layout: Layout, means: Means
) -> tuple[RowChanges, list[Path]]:
    files = [means.scratch / f"new-rows-{number}.parquet" for number in range(len(batches))]
    tasks = (
        RowTask(batch, slopes.filter(pl.col("group_id").is_between(*batch.id_range)), study, layout, means.refit, file)
        for batch, file in zip(batches, files, strict=True)
    )
    parts = []
    for part in means.workers.map(compare_rows, tasks):
        parts.append(part)
        means.progress(len(parts), len(batches))
    return RowChanges(*(pl.concat(getattr(part, field.name) for part in parts) for field in fields(RowChanges))), files

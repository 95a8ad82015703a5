"""Compares a run with the one before, from the model down to the rows."""

from collections.abc import Callable
from dataclasses import fields, replace
from pathlib import Path
from typing import get_args

import polars as pl

from fitsheet.compare.batches import Layout, changed_groups, cut
from fitsheet.compare.forecasts import word_forecasts
from fitsheet.compare.groups import changed_verdicts, missing_groups, new_groups
from fitsheet.compare.messages import RowWords
from fitsheet.compare.row_messages import word_cleared_outliers, word_new_outliers, word_revisions
from fitsheet.compare.rows import Refit, RowChanges, RowTask, compare_rows, new_outliers
from fitsheet.compare.settings import by_columns, has_same_groups, model_change, row_choice_notes, with_group_ids
from fitsheet.compare.slopes import pair_slopes, word_slopes, worth_testing
from fitsheet.config.schedule import ChangeKind
from fitsheet.tables.analysis import Analysis
from fitsheet.tables.dataset import Dataset
from fitsheet.tables.differences import NEW_ROWS, TALLIES, Differences, Snapshot
from fitsheet.tables.schemas import CHANGES, OBSERVATIONS
from fitsheet.wording import Vocabulary
from fitsheet.workers import Workers


def nothing_compared(dataset: Dataset, failure: str | None = None) -> Differences:
    new_rows = pl.LazyFrame(schema=NEW_ROWS.schema(len(dataset.study.config.model.x)))
    return Differences(_gathered([], dataset), new_rows, failure=failure)


def compare(
    previous: Snapshot,
    analysis: Analysis,
    refit: Refit,
    workers: Workers,
    scratch: Path,
    progress: Callable[[int, int], None],
) -> Differences:
    """`new_rows` lasts as long as `scratch`. Raises `UnreadableRunError` if the stored rows prove damaged."""
    dataset, groups = analysis.dataset, analysis.results.groups
    study, words = dataset.study, Vocabulary(dataset.study)
    differences = replace(
        nothing_compared(dataset), previous_time=previous.created, notes=row_choice_notes(previous.config, study)
    )
    changes = []
    if message := model_change(previous.config, previous.column_kinds, study):
        changes.append(CHANGES.conform(pl.DataFrame({"kind": "model_changed", "message": message})))
    if has_same_groups(previous.config, study):
        old_groups = with_group_ids(previous.groups, previous.config, study, dataset.labels)
        changes += [missing_groups(old_groups, by_columns(study), words), new_groups(old_groups, groups, words)]
        if not message:
            rows = _Rows(previous, analysis, old_groups)
            found, files = rows.compare(refit, workers, scratch, progress)
            tallies = pl.concat([rows.tally_unmatched(), *([found.tallies] if found else [])])
            changes += rows.word(found)
            # The order of a file can tip a verdict, and so can a new release. Neither is news of the data.
            if not tallies.is_empty() or any(not some.is_empty() for some in changes):
                changes.append(changed_verdicts(old_groups, groups))
            new_rows = pl.scan_parquet(files, glob=False, hive_partitioning=False) if files else differences.new_rows
            differences = replace(differences, tallies=tallies, new_rows=new_rows)
    return replace(differences, changes=_gathered(changes, dataset))


class _Rows:
    """The part of the comparison that needs the same model."""

    def __init__(self, previous: Snapshot, analysis: Analysis, old_groups: pl.DataFrame) -> None:
        self.previous, self.analysis, self.old_groups = previous, analysis, old_groups
        self.study, self.labels = analysis.dataset.study, analysis.dataset.labels
        self.layout = Layout.of(self.study, previous.config["model"].get("id"))
        self.slope_tests = 0

    def compare(
        self, refit: Refit, workers: Workers, scratch: Path, progress: Callable[[int, int], None]
    ) -> tuple[RowChanges | None, list[Path]]:
        observed = OBSERVATIONS.schema(len(self.layout.x)).names()
        old = with_group_ids(self.previous.rows, self.previous.config, self.study, self.labels)
        old = old.select(*(name for name in observed if name != "acknowledged"), "residual", "outlier")
        new = self.analysis.rows.select(*observed, "residual", "outlier", "y_expected", "outlier_score")
        changed = changed_groups(old, new, self.layout)
        if changed.is_empty():
            return None, []
        slopes = self._slopes().join(changed, on="group_id", how="semi")
        self.slope_tests = slopes.height
        slopes = worth_testing(slopes, self.study.config.model.confidence)
        tasks = [
            RowTask(
                batch,
                slopes.filter(pl.col("group_id").is_between(batch.group_ids[0], batch.group_ids[-1])),
                self.study,
                self.layout,
                refit,
                scratch / f"new-rows-{number}.parquet",
            )
            for number, batch in enumerate(cut(old, new, changed, self.layout, scratch / "batches"))
        ]
        parts = []
        for part in workers.map(compare_rows, tasks):
            parts.append(part)
            progress(len(parts), len(tasks))
        found = RowChanges(*(pl.concat(getattr(part, field.name) for part in parts) for field in fields(RowChanges)))
        return found, [task.new_rows_file for task in tasks]

    def _slopes(self) -> pl.DataFrame:
        results = self.analysis.results
        old = with_group_ids(self.previous.coefficients, self.previous.config, self.study, self.labels)
        return pair_slopes(
            old.join(self.old_groups.select("group_id", "sigma"), on="group_id"),
            results.coefficients.join(results.groups.select("group_id", "sigma"), on="group_id", maintain_order="left"),
        )

    def _unmatched(self) -> pl.DataFrame:
        """The groups that one run or the other did not fit, so that only their sizes can be compared."""
        old = self.old_groups.select("group_id", n_old="n", status_old="status")
        both = self.analysis.results.groups.select("group_id", "n", "status").join(old, on="group_id", how="left")
        return both.filter((pl.col("status") != "fitted") | pl.col("status_old").ne_missing("fitted"))

    def tally_unmatched(self) -> pl.DataFrame:
        growth = pl.col("n") - pl.col("n_old").fill_null(0)
        counts = dict.fromkeys(TALLIES.names()[1:], pl.lit(0)) | {"new": growth.clip(0), "removed": (-growth).clip(0)}
        return self._unmatched().filter(growth != 0).select("group_id", **counts).cast(TALLIES)

    def word(self, found: RowChanges | None) -> list[pl.DataFrame]:
        words = RowWords(Vocabulary(self.study), self.layout.has_id)
        steps = self.analysis.results.groups.select("group_id", "time_step")

        def stepped(changes: pl.DataFrame) -> pl.DataFrame:
            return changes.join(steps, on="group_id")

        first_fits = self.analysis.results.flags.join(self._unmatched(), on="group_id", how="semi")
        first_outliers = word_new_outliers(stepped(new_outliers(first_fits.with_columns(fate=pl.lit("new")))), words)
        if found is None:
            return [first_outliers]
        return [
            word_slopes(found.slopes, self.slope_tests, words.words),
            word_new_outliers(stepped(found.new_outliers), words),
            first_outliers,
            word_forecasts(stepped(found.forecasts), int((found.tallies["scored"] > 0).sum()), words),
            word_revisions(stepped(found.revisions).join(found.tallies, on="group_id"), words),
            word_cleared_outliers(stepped(found.cleared_outliers), words),
        ]


def _gathered(changes: list[pl.DataFrame], dataset: Dataset) -> pl.DataFrame:
    labels = dataset.labels.select("group_id", *by_columns(dataset.study), "label")
    labelled = [
        some if "label" in some.columns else some.join(labels, on="group_id", how="left", maintain_order="left")
        for some in [CHANGES.schema().to_frame(), *changes]
    ]
    return pl.concat(labelled).sort(pl.col("kind").cast(pl.Enum(get_args(ChangeKind))), maintain_order=True)

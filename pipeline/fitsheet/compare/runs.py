"""Compares a run with the one before, from the model down to the rows."""

from dataclasses import replace
from typing import get_args

import polars as pl

from fitsheet.compare.contents import Means, compare_contents
from fitsheet.compare.membership import changed_verdicts, missing_groups, new_groups
from fitsheet.compare.settings import by_columns, has_same_groups, model_change, row_choice_notes, with_group_ids
from fitsheet.config.schedule import ChangeKind
from fitsheet.language import Vocabulary
from fitsheet.tables.analysis import Analysis
from fitsheet.tables.dataset import Dataset
from fitsheet.tables.differences import NEW_ROWS, Differences, Snapshot
from fitsheet.tables.schemas import CHANGES


def nothing_compared(dataset: Dataset, failure: str | None = None) -> Differences:
    new_rows = pl.LazyFrame(schema=NEW_ROWS.schema(len(dataset.study.config.model.x)))
    return Differences(_gathered([], dataset), new_rows, failure=failure)


def compare(previous: Snapshot, analysis: Analysis, means: Means) -> Differences:
    """`new_rows` lasts as long as the scratch folder. Raises `UnreadableRunError` if the stored rows prove damaged."""
    dataset, groups = analysis.dataset, analysis.results.groups
    study, words = dataset.study, Vocabulary(dataset.study)
    notes = row_choice_notes(previous.config, study)
    differences = replace(nothing_compared(dataset), previous_time=previous.created, notes=notes)
    changes = []
    if message := model_change(previous.config, previous.column_kinds, study):
        changes.append(CHANGES.conform(pl.DataFrame({"kind": "model_changed", "message": message})))
    if has_same_groups(previous.config, study):
        old_groups = with_group_ids(previous.groups, previous.config, study, dataset.labels)
        changes += [missing_groups(old_groups, by_columns(study), words), new_groups(old_groups, groups, words)]
        if not message:
            contents = compare_contents(previous, old_groups, analysis, means)
            changes += contents.changes
            # The order of a file can tip a verdict, and so can a new release. Neither is news of the data.
            if not all(table.is_empty() for table in (contents.tallies, *changes)):
                changes.append(changed_verdicts(old_groups, groups))
            differences = replace(differences, tallies=contents.tallies)
            if files := contents.new_rows_files:
                differences = replace(differences, new_rows=pl.scan_parquet(files, glob=False, hive_partitioning=False))
    return replace(differences, changes=_gathered(changes, dataset))


def _gathered(changes: list[pl.DataFrame], dataset: Dataset) -> pl.DataFrame:
    labels = dataset.labels.select("group_id", *by_columns(dataset.study), "label")
    labelled = [
        some if "label" in some.columns else some.join(labels, on="group_id", how="left", maintain_order="left")
        for some in [CHANGES.schema().to_frame(), *changes]
    ]
    return pl.concat(labelled).sort(pl.col("kind").cast(pl.Enum(get_args(ChangeKind))), maintain_order=True)

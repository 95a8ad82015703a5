"""Compares a run with the one before, from the model down to the rows."""

from collections.abc import Callable, Sequence
from dataclasses import replace
from typing import get_args

import polars as pl

from fitsheet.compare.arrivals import missing_periods
from fitsheet.compare.contents import compare_contents
from fitsheet.compare.forecasts import forecast_moves
from fitsheet.compare.membership import changed_verdicts, missing_groups, new_groups, with_all_rows
from fitsheet.compare.settings import (
    edits_since,
    has_same_groups,
    has_same_input,
    moved_baselines,
    row_choices_changed,
    with_group_ids,
)
from fitsheet.config.schedule import ChangeKind
from fitsheet.execution.machine import Machine
from fitsheet.language import Wording
from fitsheet.language.brief.tidings import everyday_news
from fitsheet.language.changes import change_messages
from fitsheet.tables.analysis import Analysis
from fitsheet.tables.dataset import Dataset
from fitsheet.tables.differences import NEW_ROWS, Differences, Snapshot
from fitsheet.tables.schemas import CHANGES, ID

_NO_HEADLINES = ("verdict_changed", "cleared_outlier")


def nothing_compared(analysis: Analysis, failure: str | None = None) -> Differences:
    """All that can be told without a previous run."""
    late: dict[ChangeKind, pl.DataFrame] = {"missing_period": missing_periods(analysis)}
    return replace(_without_new_rows(analysis.dataset, late), failure=failure)


def _without_new_rows(dataset: Dataset, found: dict[ChangeKind, pl.DataFrame]) -> Differences:
    new_rows = pl.LazyFrame(schema=NEW_ROWS.schema(len(dataset.study.model.inputs)))
    return Differences(_changes_table(found, dataset), new_rows)


def compare(
    previous: Snapshot, analysis: Analysis, machine: Machine, progress: Callable[[int, int], None]
) -> Differences:
    """`new_rows` lasts as long as the scratch folder. Raises `UnreadableRunError` if the stored rows prove damaged."""
    dataset, study, groups = analysis.dataset, analysis.dataset.study, analysis.results.groups
    chosen = row_choices_changed(previous.config, study)
    differences = replace(_without_new_rows(dataset, {}), previous_time=previous.created, row_choices_changed=chosen)
    if previous.is_of_other_version and has_same_input(previous, dataset):
        return replace(differences, is_upgrade_alone=True)  # Whatever differs is of our own making.

    found: dict[ChangeKind, pl.DataFrame] = {}
    if edits := edits_since(previous, study):
        found["model_changed"] = _model_change(edits=edits)
    elif moved := moved_baselines(previous.baselines, study):
        # It is still the same fit, so only these x's own differences cannot be compared.
        found["model_changed"] = _model_change(baselines=moved)
        rebased = [slope.name for slope in study.model.slopes if slope.variable.name in moved]
        previous = replace(previous, coefficients=previous.coefficients.filter(~pl.col("term").is_in(rebased)))
    if not has_same_groups(previous.config, study):
        found["missing_period"] = missing_periods(analysis)
        return replace(differences, every_change=_changes_table(found, dataset))

    old_groups = with_group_ids(previous.groups, previous.config, study, dataset.labels)
    found["missing_group"] = missing_groups(with_all_rows(old_groups), study.by_columns)
    found["new_group"] = new_groups(with_all_rows(old_groups), with_all_rows(groups))
    if not edits:
        contents = compare_contents(previous, old_groups, analysis, machine, progress)
        found |= contents.changes
        # The order of a file can tip a verdict, which is no news of the data.
        if not all(table.is_empty() for table in (contents.tallies, *found.values())):
            found["verdict_changed"] = changed_verdicts(contents.old_verdicts, groups)
        differences = replace(differences, tallies=contents.tallies, former_figures=contents.former_figures)
        if files := contents.new_rows_files:
            differences = replace(differences, new_rows=pl.scan_parquet(files, glob=False, hive_partitioning=False))
            differences = replace(differences, forecast_moves=forecast_moves(previous, analysis, differences.new_rows))
    # Late data stay news until they come. But an upgrade alone must trip no gate.
    has_changed = not all(table.is_empty() for table in (differences.tallies, *found.values()))
    if previous.is_of_other_version and not has_changed:
        return replace(differences, is_upgrade_alone=True)
    found["missing_period"] = missing_periods(analysis)
    return replace(differences, every_change=_changes_table(found, dataset))


def _model_change(**facts: Sequence[object]) -> pl.DataFrame:
    return pl.DataFrame([facts]).with_columns(group_id=pl.lit(None, ID), weight=0)


def _changes_table(found: dict[ChangeKind, pl.DataFrame], dataset: Dataset) -> pl.DataFrame:
    """`Differences.every_change`: kind by kind, and within each by falling weight."""
    words, names = Wording(dataset.study), [*dataset.study.by_columns, "label"]
    labels = dataset.labels.select("group_id", *names)
    columns = CHANGES.schema() | {"news": pl.String(), "is_local": pl.Boolean(), "missed_rows": pl.List(pl.Int64)}
    tables = [pl.DataFrame(schema=columns).join(labels, on="group_id")]
    for kind in (kind for kind in get_args(ChangeKind) if kind in found and found[kind].height):
        changes = found[kind].sort("weight", "group_id", descending=[True, False], maintain_order=True)
        if "label" not in changes:
            changes = changes.join(labels, on="group_id", how="left", maintain_order="left")
        if "is_local" not in changes:
            changes = changes.with_columns(is_local=False)
        missed = pl.col("examples").list.eval(pl.element().struct["row"]) if kind == "off_forecast" else pl.lit(None)
        changes = changes.with_columns(missed_rows=missed.cast(columns["missed_rows"]))
        worded = changes.with_columns(change_messages(kind, changes, words), kind=pl.lit(kind))
        tables.append(worded.with_columns(news=_news(kind, changes, words)).select(*columns, *names))
    return pl.concat(tables)


def _news(kind: ChangeKind, changes: pl.DataFrame, words: Wording) -> pl.Series | pl.Expr:
    if words.study.config.report.audience == "manager":
        return everyday_news(kind, changes, words)
    if kind == "missing_group":  # Without its size, so that several can share a line.
        return pl.lit("No longer in the data.")
    return pl.lit(None, pl.String) if kind in _NO_HEADLINES else pl.col("message")

"""One report's share of the differences: the whole run's, or one `split_by` value's."""

from collections.abc import Iterable, Sequence
from datetime import datetime

import polars as pl
from scipy import special

from fitsheet.compare.membership import has_unusable
from fitsheet.compare.settings import Stored, with_group_ids
from fitsheet.compare.slope_moves import REPORTED, is_slope
from fitsheet.language import Wording
from fitsheet.language.forecast_moves import newest_told, revision_told
from fitsheet.language.row_tallies import other_rows_chosen, tally_sentences
from fitsheet.tables.analysis import Analysis, among
from fitsheet.tables.dataset import Dataset
from fitsheet.tables.differences import Differences
from fitsheet.tables.report_input import Comparison
from fitsheet.tables.schemas import CHANGES, FLOAT, ID, TEXT

_SLOPE = {"estimate": FLOAT, "reported_low": FLOAT, "reported_high": FLOAT}
_HISTORY = pl.Schema({"group_id": ID, "term": TEXT, "run_time": pl.Datetime("us", "UTC"), "data_end": FLOAT} | _SLOPE)
_UNLIKELY = 0.05


def slope_history(
    earlier: Iterable[tuple[datetime, float | None, Stored, pl.DataFrame]], analysis: Analysis, created: datetime
) -> pl.DataFrame:
    """`earlier` gives the time, data's end, config and coefficients of each run of the same model, oldest first."""
    dataset = analysis.dataset
    slopes = analysis.results.coefficients.filter(is_slope(dataset.study.model))

    def points(coefficients: pl.DataFrame, time: datetime, data_end: float | None) -> pl.DataFrame:
        wanted = coefficients.join(slopes, on=["group_id", "term"], how="semi", maintain_order="left")
        return (
            wanted.with_columns(run_time=time, data_end=data_end, estimate=REPORTED)
            .select(_HISTORY.names())
            .cast(_HISTORY)
        )

    runs = [
        points(with_group_ids(coefficients, config, dataset.study, dataset.labels), time, data_end)
        for time, data_end, config, coefficients in earlier
    ]
    return pl.concat([*runs, points(slopes, created, dataset.time_range[1] if dataset.time_range else None)])


def share_of(
    differences: Differences,
    dataset: Dataset,
    history: pl.DataFrame | None = None,
    warnings: Sequence[str] = (),
    *,
    is_split: bool = False,
) -> Comparison:
    """With `is_split`, `dataset` holds the groups of one `split_by` value, and nothing is said of the others."""
    changes, tallies, moves = differences.changes, differences.tallies, differences.forecast_moves
    history = _HISTORY.to_frame() if history is None else history
    if is_split:
        column = dataset.study.split_column
        is_own = pl.col(column).eq_missing(dataset.labels[column][0])
        changes = differences.every_change.filter(is_own | (pl.col("kind") == "model_changed"))
        own_groups = among(dataset.labels["group_id"].to_numpy())
        tallies, history, moves = (table.filter(own_groups) for table in (tallies, history, moves))
    summary = [*warnings, *filter(None, [differences.failure])]
    if differences.row_choices_changed:
        summary.append(other_rows_chosen(list(differences.row_choices_changed)))
    words, groups, revision = Wording(dataset.study), dataset.labels.height, ""
    if moves.height and tallies.height:
        of_either_run = groups + changes.filter(kind="missing_group").height
        revision = revision_told(words, moves, of_either_run)
        summary += filter(None, [newest_told(words, moves, of_either_run), revision])
    has_started_afresh = "model_changed" in changes["kind"] and tallies.is_empty()
    if differences.previous_time and not has_started_afresh:
        summary += _sentences(changes, tallies, dataset, words)
    return Comparison(
        previous_time=differences.previous_time,
        changes=changes.select(CHANGES.schema().names()),
        missing_labels=changes.filter(kind="missing_group").select(*dataset.study.by_columns, "label"),
        slope_history=history,
        summary=tuple(summary),
        news=headlines(changes),
        has_nothing_new=bool(differences.previous_time) and not has_started_afresh and _is_stale(tallies),
        missed_rows=tuple(changes["missed_rows"].explode().drop_nulls()),
        warnings=tuple(warnings),
        revision=revision,
    )


def news_alone(
    whole: Comparison, differences: Differences, is_own: pl.Expr, group_id: int, words: Wording
) -> Comparison:
    """All that a split brief on one group needs, quickly. `is_own` picks the changes of its `split_by` value."""
    own = differences.every_change.filter(is_own) if differences.every_change.height else differences.every_change
    news = headlines(own) if own.height else whole.news.clear()
    is_idle = bool(differences.tallies.height) and _is_stale(differences.tallies.filter(group_id=group_id))
    changes, labels, history = whole.changes.clear(), whole.missing_labels.clear(), whole.slope_history.clear()
    is_stale, moves = whole.has_nothing_new or is_idle, differences.forecast_moves
    revision = "" if is_stale or moves.is_empty() else revision_told(words, moves.filter(group_id=group_id), 1)
    return Comparison(whole.previous_time, changes, labels, history, (), news, is_stale, revision=revision)


def headlines(changes: pl.DataFrame) -> pl.DataFrame:
    """`Comparison.news`. A figure that is off its forecast is not told again as an outlier."""
    kind, group = pl.col("kind"), pl.col("group_id")
    is_told = (kind == "new_outlier") & group.is_in(group.filter(kind == "off_forecast").implode())
    return changes.filter(pl.col("news").is_not_null(), ~is_told).select("group_id", "label", "kind", "news")


def _is_stale(tallies: pl.DataFrame) -> bool:
    return not any(tallies[fate].sum() for fate in ("new", "revised", "removed"))


def _sentences(changes: pl.DataFrame, tallies: pl.DataFrame, dataset: Dataset, words: Wording) -> list[str]:
    scored, missed = tallies.select(pl.sum("scored"), pl.sum("above") + pl.sum("below")).row(0)
    is_chance = special.betainc(missed, scored - missed + 1, dataset.study.model.rate) > _UNLIKELY
    is_chance &= "off_forecast" not in changes["kind"]  # So few may miss by chance, but not by so far.
    labelled = dataset.labels.select("group_id", "label", has_unusable(dataset))
    labelled = labelled.join(tallies, on="group_id", maintain_order="left")
    if tallies.is_empty():  # Data can be the same as before, and still be late.
        changes = changes.filter(pl.col("kind") != "missing_period")
    has_dropped = not dataset.ledger.dropped.is_empty()
    return tally_sentences(labelled, not changes.is_empty(), bool(is_chance), words, has_dropped=has_dropped)

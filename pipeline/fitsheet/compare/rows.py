"""Compares one batch of groups row by row. Batches run side by side, and hand on only a little for each group."""

from dataclasses import dataclass
from pathlib import Path

import polars as pl

from fitsheet.compare.batches import MatchColumns, RowBatch
from fitsheet.compare.matching import match, with_examples
from fitsheet.compare.new_rows import judge_forecasts, score_new_rows
from fitsheet.compare.slope_moves import judge_slopes
from fitsheet.examine import examine, slope_weights
from fitsheet.tables.dataset import Study
from fitsheet.tables.differences import FORMER_FIGURES, NEW_ROWS, TALLIES
from fitsheet.tables.schemas import GROUPS, OBSERVATIONS, POINTS

_SAME_STANDING = 1.25  # The ratio of a row's studentised residuals in the two runs.
_SAME_GROUP = 0.9  # The share of a group's rows that are unchanged.


@dataclass(frozen=True)
class RowTask:
    batch: RowBatch
    slopes: pl.DataFrame
    """The batch's slopes that moved enough to matter."""
    unfinished: pl.DataFrame
    """group_id and time_value of the periods whose figures are not yet to be judged."""
    study: Study
    columns: MatchColumns
    judges_old_rows: bool
    """Another version judged them, and its other methods must not pass for news."""
    new_rows_file: Path


@dataclass(frozen=True)
class RowChanges:
    """All but the first four are `with_examples`, and so have a row for each group concerned."""

    tallies: pl.DataFrame
    slopes: pl.DataFrame
    verdicts: pl.DataFrame
    """Of the old rows, if they were judged again."""
    former_figures: pl.DataFrame
    revisions: pl.DataFrame
    new_outliers: pl.DataFrame
    cleared_outliers: pl.DataFrame
    forecasts: pl.DataFrame


def compare_rows(task: RowTask) -> RowChanges:
    old, new = task.batch.read()
    predictors = len(task.columns.x)
    observed = [name for name in OBSERVATIONS.schema(predictors) if name in old.columns]
    groups = GROUPS.schema().to_frame()
    if task.judges_old_rows:
        again = examine(old.select(observed), POINTS.schema(predictors).to_frame(), task.study)
        old, groups = old.update(again.rows.select("row", "outlier"), on="row"), again.groups
    rows = _mark_borderline(match(old, new, task.columns))
    fate, was_outlier = pl.col("fate"), pl.col("outlier_old").fill_null(False)

    scored = score_new_rows(old.select(observed), rows.filter(fate == "new"), task.study)
    is_whole = ~lies_in(task.unfinished)
    scored = scored.with_columns(pl.when(is_whole).then("outside_interval"))
    with task.new_rows_file.open("wb") as file:
        listed = scored.select(NEW_ROWS.schema(predictors).names()).sort("group_id", "row")
        listed.cast(NEW_ROWS.schema(predictors)).write_parquet(file, compression="lz4")

    def weights(side: pl.DataFrame) -> pl.DataFrame:
        return slope_weights(side.select(observed).join(task.slopes, on="group_id", how="semi"), task.study)

    moved = task.slopes.with_columns(p_value=pl.lit(None, pl.Float64))
    if not task.slopes.is_empty():
        moved = judge_slopes(task.slopes, rows, weights(old), weights(new))

    revision = (pl.col("y_value") - pl.col("y_value_old")).abs().fill_null(0) / pl.col("y_value_old").abs().mean()
    flagged = rows.filter(was_outlier | pl.col("outlier"), ~pl.col("borderline"))
    cleared = flagged.filter(was_outlier, fate != "aged_out", ~pl.col("outlier").fill_null(False))
    return RowChanges(
        tallies=_tally(rows, scored),
        slopes=moved,
        verdicts=groups.select("group_id", "n", "verdict"),
        former_figures=_former_figures(rows, task.study),
        revisions=with_examples(rows.filter(fate.is_in(["revised", "removed"])), revision.over("group_id")),
        new_outliers=new_outliers(flagged.filter(~was_outlier, is_whole)),
        cleared_outliers=with_examples(cleared.filter(pl.col("acknowledged").is_null()), (fate != "kept").cast(int)),
        forecasts=judge_forecasts(scored, task.study),
    )


def _former_figures(rows: pl.DataFrame, study: Study) -> pl.DataFrame:
    if study.config.report.audience != "manager" or study.model.time is None:
        return FORMER_FIGURES.to_frame()
    return rows.filter(fate="revised").select("group_id", "time_value", former_value="y_value_old").cast(FORMER_FIGURES)


def lies_in(periods: pl.DataFrame) -> pl.Expr:
    """`periods` have a time_value for some group_id."""
    if periods.is_empty():
        return pl.lit(False)
    own = pl.col("group_id").replace_strict(periods["group_id"], periods["time_value"], default=None)
    return own.eq_missing(pl.col("time_value"))


def _mark_borderline(rows: pl.DataFrame) -> pl.DataFrame:
    """An old row at the outlier threshold gains and loses its flag, though nothing has happened to it."""
    ratio = (pl.col("studentized_residual") / pl.col("studentized_residual_old")).abs()
    is_kept = pl.col("fate") == "kept"
    move = pl.when("outlier").then(ratio).otherwise(1 / ratio)
    as_before = (move < _SAME_STANDING) & (is_kept.mean().over("group_id") > _SAME_GROUP)
    flipped = (pl.col("outlier") != pl.col("outlier_old")) & pl.col("acknowledged").is_null()
    return rows.with_columns(borderline=(is_kept & flipped & as_before).fill_null(False))


def new_outliers(rows: pl.DataFrame) -> pl.DataFrame:
    flagged = rows.filter("outlier", pl.col("acknowledged").is_null())
    return with_examples(flagged, pl.col("outlier_score").abs())


def _tally(rows: pl.DataFrame, scored: pl.DataFrame) -> pl.DataFrame:
    fates = ("new", "revised", "removed", "aged_out")
    by_fate = rows.group_by("group_id").agg(
        *((pl.col("fate") == fate).sum().alias(fate) for fate in fates), pl.sum("borderline")
    )
    by_score = scored.group_by("group_id").agg(
        scored=pl.col("outside_interval").count(),
        above=(pl.col("outside_interval") & (pl.col("y_value") > pl.col("reported_estimate"))).sum(),
        below=(pl.col("outside_interval") & (pl.col("y_value") < pl.col("reported_estimate"))).sum(),
        extrapolated=pl.sum("unfamiliar"),
    )
    tallies = by_fate.filter(pl.sum_horizontal(fates) > 0).join(by_score, on="group_id", how="left")
    return tallies.fill_null(0).cast(TALLIES)

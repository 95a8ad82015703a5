"""Scores new rows against the previous run's model."""

from collections.abc import Callable

import polars as pl
from scipy import special

from fitsheet.compare.messages import Row, RowWords, with_examples
from fitsheet.tables.analysis import Part
from fitsheet.tables.dataset import Study
from fitsheet.tables.schemas import OBSERVATIONS, POINTS, PREDICTIONS, x_column

# One row in twenty misses a 95% interval by design, so of many groups some always would. A group is listed when its
# misses stand out among all groups at this false discovery rate (Benjamini and Hochberg 1995).
_FALSE_DISCOVERIES = 0.1
_ROUNDING = 1e-9
_FORECAST = ("fitted", "reported_low", "reported_high", "extrapolation")


def score_new_rows(
    old: pl.DataFrame, new: pl.DataFrame, study: Study, examine: Callable[[pl.DataFrame, pl.DataFrame, Study], Part]
) -> pl.DataFrame:
    """`NEW_ROWS`, `unfamiliar` and the residual degrees of `freedom`, by fitting the stored rows again."""
    predictors = len(study.config.model.x)
    new = new.select(OBSERVATIONS.schema(predictors).names())
    new = new.with_columns(point_number=pl.col("row").rank("ordinal").over("group_id").cast(pl.Int64))
    forecasts, freedom = PREDICTIONS.schema(predictors).to_frame(), pl.lit(None, pl.Int64)
    if not new.is_empty():
        points = new.with_columns(point_source=pl.lit("path")).select(POINTS.schema(predictors).names())
        part = examine(old.join(new, on="group_id", how="semi"), points.sort("group_id", "point_number"), study)
        terms = part.coefficients.group_by("group_id").agg(terms=pl.col("estimate").count())
        sizes = part.groups.select("group_id", "n").join(terms, on="group_id")
        forecasts = part.predictions.filter(point_source="path").join(sizes, on="group_id")
        freedom = pl.col("n") - pl.col("terms")
    forecasts = forecasts.select("group_id", "point_number", *_FORECAST, freedom.alias("freedom"))
    y, slack = pl.col("y_value"), _ROUNDING * pl.max_horizontal(pl.col("y_value", "fitted").abs())
    outside = (y < pl.col("reported_low") - slack) | (y > pl.col("reported_high") + slack)
    scored = new.join(forecasts, on=["group_id", "point_number"], how="left")
    return _mark_unfamiliar(scored.drop("point_number").with_columns(outside_interval=outside), old, study)


def _mark_unfamiliar(scored: pl.DataFrame, old: pl.DataFrame, study: Study) -> pl.DataFrame:
    """The extrapolations worth a mention. Where time is a term, every new period is one, so only the other x count."""
    model = study.config.model
    if not (model.trend or model.time in model.x):
        return scored.with_columns(unfamiliar=pl.col("extrapolation") != "none")
    others = [x_column(index) for index, name in enumerate(model.x) if name != model.time]
    ranges = old.group_by("group_id").agg(
        pl.col(others).min().name.suffix("_low"), pl.col(others).max().name.suffix("_high")
    )
    beyond = pl.any_horizontal(False, *(~pl.col(x).is_between(f"{x}_low", f"{x}_high") for x in others))
    return scored.join(ranges, on="group_id").select(*scored.columns, unfamiliar=beyond)


def judge_forecasts(scored: pl.DataFrame, study: Study) -> pl.DataFrame:
    """The groups with a miss, `with_examples`, and `p_value`: the chance of so far a miss, or of so many."""
    model = study.config.model
    scored = scored.filter(pl.col("acknowledged").is_null(), pl.col("outside_interval").is_not_null())
    misses = scored.with_columns(scored=pl.len().over("group_id")).filter("outside_interval")
    y, fitted, low, high = (
        pl.col(name).log() if model.y in model.log else pl.col(name) for name in ("y_value", *_FORECAST[:3])
    )
    half_widths = ((y - fitted) / (pl.when(y > fitted).then(high).otherwise(low) - fitted)).abs().fill_nan(1)
    groups = with_examples(misses, half_widths).join(
        misses.group_by("group_id").agg(pl.first("scored", "freedom")), on="group_id"
    )
    count, tried, freedom, worst = (
        groups[name].cast(pl.Float64).to_numpy() for name in ("count", "scored", "freedom", "weight")
    )
    so_far = 2 * special.stdtr(freedom, -worst * special.stdtrit(freedom, (1 + model.confidence) / 2)) * tried
    so_many = special.betainc(count, tried - count + 1, 1 - model.confidence)
    # With one row, the two are one question; with more, asking both doubles the chance.
    either = pl.min_horizontal(pl.Series("so_far", so_far), pl.Series("so_many", so_many))
    return groups.with_columns(p_value=either * pl.col("scored").clip(upper_bound=2))


def word_forecasts(groups: pl.DataFrame, groups_scored: int, rows: RowWords) -> pl.DataFrame:
    numbers = rows.words.numbers
    passes = pl.col("p_value") <= _FALSE_DISCOVERIES * pl.col("p_value").rank("max") / max(groups_scored, 1)
    listed = groups.filter(pl.col("p_value") <= pl.col("p_value").filter(passes).max())

    def describe(row: Row) -> str:
        beyond = ", an extrapolation" if row["unfamiliar"] else ""
        actual, low, high = (rows.y(row[name]) for name in ("y_value", "reported_low", "reported_high"))
        unit = f"\N{NO-BREAK SPACE}{rows.words.unit(rows.words.settings.y)}"
        span = high if low == high else f"{low.removesuffix(unit)} to {high}"
        return f"{actual}, forecast {span}{beyond}"

    def in_full(change: Row) -> str:
        lead = "Outside"
        if change["scored"] > 1:
            lead = f"{numbers.fixed(change['count'])} of {numbers.count(change['scored'], 'new row')} fell outside"
        return f"{lead} the previous model's forecast: {rows.listed(change, describe)}."

    brief = pl.format("New rows outside the previous model's forecast: {} of {}.", "count", "scored")
    return rows.worded("off_forecast", listed, in_full, brief)

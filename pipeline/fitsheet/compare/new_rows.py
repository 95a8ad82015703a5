"""Scores new rows against the previous run's model."""

from dataclasses import replace

import numpy as np
import polars as pl
from scipy import special

from fitsheet.compare.matching import with_examples
from fitsheet.examine import predictions_from
from fitsheet.fit.error_shape import learn_errors
from fitsheet.fit.pooling.prior import learn_prior
from fitsheet.fit.trial import draw_trial
from fitsheet.fit.unfinished import learn_cut
from fitsheet.tables.dataset import Dataset, Study
from fitsheet.tables.schemas import OBSERVATIONS, POINTS

# One row in twenty misses a 95% interval by design, so of many groups some always would. A group is listed when its
# misses stand out among all groups at this false discovery rate (Benjamini and Hochberg 1995).
_FALSE_DISCOVERIES = 0.1
_ROUNDING = 1e-9
_FORECAST = ("reported_estimate", "reported_low", "reported_high", "fitted", "extrapolation")


def with_former_lessons(dataset: Dataset, old: pl.LazyFrame, old_groups: pl.DataFrame) -> Study:
    """The study, with what the stored rows teach of errors and of pooled lines. New rows may not judge themselves."""
    study, sizes = dataset.study, old_groups.filter(status="fitted").select("group_id", "n")
    labels = dataset.labels.drop("n").join(sizes, on="group_id", maintain_order="left")
    with np.errstate(all="ignore"):
        trial = draw_trial(old.drop_nulls("group_id"), replace(dataset, labels=labels))
        errors, prior, cut = learn_errors(trial.fits), study.lessons.prior, learn_cut(trial.fits, trial.study)
        if prior:
            prior = learn_prior(trial.attempts, trial.study) or prior
    return replace(study, lessons=replace(study.lessons, errors=errors, prior=prior, cut=cut))


def score_new_rows(old: pl.DataFrame, new: pl.DataFrame, study: Study) -> pl.DataFrame:
    """`NEW_ROWS`, `unfamiliar` and `residual_df`, by fitting the stored rows again."""
    predictors = len(study.model.inputs)
    new = new.select(OBSERVATIONS.schema(predictors).names())
    new = new.with_columns(point_number=pl.col("row").rank("ordinal").over("group_id").cast(pl.Int64))
    points = new.with_columns(point_source=pl.lit("path")).select(POINTS.schema(predictors).names())
    made = predictions_from(old.join(new, on="group_id", how="semi"), points.sort("group_id", "point_number"), study)
    forecasts = made.select("group_id", "point_number", *_FORECAST, "residual_df")
    y, slack = pl.col("y_value"), _ROUNDING * pl.max_horizontal(pl.col("y_value", "reported_estimate").abs())
    outside = (y < pl.col("reported_low") - slack) | (y > pl.col("reported_high") + slack)
    scored = new.join(forecasts, on=["group_id", "point_number"], how="left")
    return _mark_unfamiliar(scored.drop("point_number").with_columns(outside_interval=outside), old, study)


def _mark_unfamiliar(scored: pl.DataFrame, old: pl.DataFrame, study: Study) -> pl.DataFrame:
    """The extrapolations worth a mention. Where time is a term, every new period is one, so only the other x count."""
    model = study.model
    if not model.follows_time:
        return scored.with_columns(unfamiliar=pl.col("extrapolation") != "none")
    others = [x.column for x in model.x if not (x.is_time or x.is_category)]
    ranges = old.group_by("group_id").agg(
        pl.col(others).min().name.suffix("_low"), pl.col(others).max().name.suffix("_high")
    )
    beyond = pl.any_horizontal(False, *(~pl.col(x).is_between(f"{x}_low", f"{x}_high") for x in others))
    return scored.join(ranges, on="group_id").select(*scored.columns, unfamiliar=beyond)


def judge_forecasts(scored: pl.DataFrame, study: Study) -> pl.DataFrame:
    """The groups with a miss, `with_examples`, and `p_value`: the chance of so far a miss, or of so many."""
    model = study.model
    scored = scored.filter(pl.col("acknowledged").is_null(), pl.col("outside_interval").is_not_null())
    misses = scored.with_columns(scored=pl.len().over("group_id")).filter("outside_interval")
    y, estimate, low, high = (
        pl.col(name).log() if model.response.is_logged else pl.col(name) for name in ("y_value", *_FORECAST[:3])
    )
    half_widths = ((y - estimate) / (pl.when(y > estimate).then(high).otherwise(low) - estimate)).abs().fill_nan(1)
    groups = with_examples(misses, half_widths).join(
        misses.group_by("group_id").agg(pl.first("scored", "residual_df")), on="group_id"
    )
    count, tried, df, worst = (
        groups[name].cast(pl.Float64).to_numpy() for name in ("count", "scored", "residual_df", "weight")
    )
    so_far = 2 * special.stdtr(df, -worst * special.stdtrit(df, (1 + model.confidence) / 2)) * tried
    so_many = special.betainc(count, tried - count + 1, model.rate)
    # With one row, the two are one question; with more, asking both doubles the chance.
    either = pl.min_horizontal(pl.Series("so_far", so_far), pl.Series("so_many", so_many))
    return groups.with_columns(p_value=either * pl.col("scored").clip(upper_bound=2))


def surprising_misses(groups: pl.DataFrame, tallies: pl.DataFrame, dataset: Dataset) -> pl.DataFrame:
    """Those of `judge_forecasts` that stand out among all groups scored or, if `is_local`, in their split report."""
    study, p = dataset.study, pl.col("p_value")
    report = pl.col(study.split_column) if study.config.report.split_by else pl.lit("")
    scored = dataset.labels.join(tallies.filter(pl.col("scored") > 0), on="group_id", how="semi")
    scored = scored.select("group_id", report=report).with_columns(in_run=pl.len(), in_report=pl.len().over("report"))

    def stands_out(rivals: str) -> pl.Expr:
        passes = p <= _FALSE_DISCOVERIES * p.rank("max") / pl.col(rivals)
        return (p <= p.filter(passes).max()).fill_null(False)

    groups = groups.join(scored, on="group_id").with_columns(is_local=~stands_out("in_run"))
    return groups.filter(~pl.col("is_local") | stands_out("in_report").over("report"))

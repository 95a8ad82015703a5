"""Groups that lack the latest period. The other groups show it, so no earlier run is needed."""

import polars as pl

from fitsheet.tables.analysis import Analysis
from fitsheet.tables.differences import latest_period

# A series that has been silent for longer than both of these has ended, which is no news any more.
_MOST_PERIODS, _MOST_DAYS = 6, 100
_NEARLY_A_STEP = 0.8  # Where no calendar says when the next period falls. Months differ in length.
_ROUNDING = 1e-6  # Of a step.


def missing_periods(analysis: Analysis) -> pl.DataFrame:
    """Each late group's `last` period, the `latest` of those with its `time_step`, and how many it has `missed`.

    If its rows for the latest period came and were dropped, `dropped_for` has the reason.
    """
    study, results = analysis.dataset.study, analysis.results
    groups = results.groups.select("group_id", "time_step", first="time_min", last="time_max")
    time, step = study.model.time, pl.col("step")
    if time is None or study.config.predict.absent == "zero" or "due" not in results.moments:
        return groups.clear().with_columns(weight=0)
    groups = groups.join(results.moments.select("group_id", "step", "due"), on="group_id", how="left")
    if study.model.intervention is not None:  # A group's own times end with its baseline.
        ends = analysis.rows.group_by("group_id").agg(end=pl.max("time_value")).collect(engine="streaming")
        groups = groups.join(ends, on="group_id").with_columns(last="end", due=pl.lit(None, pl.Float64))
    # A skipped group has no calendar, and takes that of most groups.
    groups = groups.drop_nulls("last").with_columns(
        pl.col("time_step").fill_null(pl.col("time_step").drop_nulls().mode().min())
    )
    groups = groups.filter(pl.col("time_step") != "irregular").with_columns(
        step.fill_null(step.median().over("time_step")),
        latest=latest_period(pl.col("last")).over("time_step"),
    )
    silence = pl.col("latest") - pl.col("last")
    due = pl.col("due").fill_null(pl.col("last") + _NEARLY_A_STEP * step)
    missed = ((pl.col("latest") - due) / step).round().clip(0) + 1
    is_recent = missed <= _MOST_PERIODS
    if time.is_date:
        is_recent |= silence <= _MOST_DAYS
    # Series that follow one another, as trials do, were never expected together.
    is_recent &= pl.col("last") >= pl.col("first").filter(silence <= 0).min().over("time_step")
    late = groups.filter(due <= pl.col("latest") + _ROUNDING * step, is_recent)
    return _with_dropped_rows(late.with_columns(missed=missed, weight=-silence), analysis.dataset.ledger.dropped)


def _with_dropped_rows(late: pl.DataFrame, dropped: pl.DataFrame) -> pl.DataFrame:
    """A row that was dropped did arrive, so a group's silence starts only after it."""
    ends = dropped.drop_nulls("last_time").sort("last_time", "reason").unique("group_id", keep="last")
    late = late.join(ends.select("group_id", "reason", "last_time"), on="group_id", how="left", maintain_order="left")
    arrived = pl.col("last_time")
    still_missed = ((pl.col("latest") - arrived) / pl.col("step")).round()
    is_silent_since = (arrived > pl.col("last")) & (still_missed > 0)
    return late.with_columns(
        dropped_for=pl.when(still_missed <= 0).then("reason"),
        last=pl.when(is_silent_since).then(arrived).otherwise("last"),
        missed=pl.when(is_silent_since).then(still_missed).otherwise("missed"),
    )

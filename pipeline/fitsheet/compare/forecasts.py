"""How the newest period compared with its forecast, and how the forecast has moved since."""

import polars as pl

from fitsheet.compare.settings import with_group_ids
from fitsheet.days import MILLISECONDS_PER_DAY
from fitsheet.tables.analysis import Analysis
from fitsheet.tables.differences import FORECAST_MOVES, Snapshot

_TIME, _ESTIMATE = pl.col("time_value"), pl.col("reported_estimate")
_INSTANT = (_TIME * MILLISECONDS_PER_DAY).round()  # A timestamp may come back from storage a little off.


def unfinished_periods(analysis: Analysis) -> pl.DataFrame:
    """group_id and time_value. A series that falls while most hold up may really have fallen, so it is not here."""
    results = analysis.results
    found = pl.concat(
        table.select("group_id", time_value="unfinished_time") for table in (results.groups, results.totals)
    )
    # An intervention's first period is counted as it stands.
    counted = results.totals.filter(kind="intervention").select("group_id", time_value="time_max")
    found = found.join(counted, ["group_id", "time_value"], "anti")
    return found.drop_nulls().unique().filter(not analysis.dataset.study.lessons.has_whole_periods)


def forecast_moves(previous: Snapshot, analysis: Analysis, new_rows: pl.LazyFrame) -> pl.DataFrame:
    """`FORECAST_MOVES`, where the report's job is a forecast."""
    study, labels, groups = analysis.dataset.study, analysis.dataset.labels, analysis.results.groups
    if not study.model.is_forecast:
        return FORECAST_MOVES.to_frame()
    # The few groups that look whole do not speak for a period that most lack a part of.
    cut = study.lessons.cut
    moves = [_newest(new_rows.filter(_TIME.ne(cut.time)) if cut else new_rows, groups)]
    if previous.forecasts:
        points, totals = (with_group_ids(table, previous.config, study, labels) for table in previous.forecasts)
        # The sum of all groups is stored last, and would pass for a group that has no name.
        totals = totals.join(points, "group_id", "semi", maintain_order="left")
        totals = totals.unique(["group_id", "kind", "name"], keep="first")
        moves += [_years(totals, analysis), _shared_periods(points, analysis)]
    found = pl.concat([FORECAST_MOVES.to_frame(), *moves], how="diagonal_relaxed").drop_nulls(["was", "now"])
    return found.update(groups.select("group_id", "time_step"), on="group_id")


def _newest(new_rows: pl.LazyFrame, groups: pl.DataFrame) -> pl.DataFrame:
    """An unfinished period, or one of several rows, is not the figure that was forecast."""
    is_whole = pl.col("time_max").ne_missing(pl.col("unfinished_time")) & (pl.col("repeated_periods") == 0)
    ends = groups.lazy().filter(is_whole).select("group_id", time_value="time_max")
    newest = new_rows.join(ends, ["group_id", "time_value"], "semi")
    return newest.select(
        "group_id", kind=pl.lit("newest"), time_min=_TIME, time_max=_TIME, was=_ESTIMATE, now="y_value"
    ).collect()


def _years(stored: pl.DataFrame, analysis: Analysis) -> pl.DataFrame:
    was, now = (
        totals.filter("complete", kind="year").select("group_id", "kind", "name", _ESTIMATE.alias(run))
        for run, totals in (("was", stored), ("now", analysis.results.totals))
    )
    return was.join(now, ["group_id", "kind", "name"])


def _shared_periods(stored: pl.DataFrame, analysis: Analysis) -> pl.DataFrame:
    """Those that both runs forecast: their sum if y adds up, and otherwise the first."""
    results = analysis.results
    was, now = (
        points.filter(_ESTIMATE.is_not_null(), point_source="horizon").with_columns(instant=_INSTANT)
        for points in (stored, results.predictions)
    )
    both = now.join(was.select("group_id", "instant", was=_ESTIMATE), ["group_id", "instant"])
    if analysis.dataset.study.config.predict.totals:
        both = both.join(results.totals.filter(kind="forecast"), "group_id", "semi")
    else:
        both = both.filter(_TIME.eq(_TIME.min().over("group_id")))
    return both.group_by("group_id").agg(
        pl.sum("was"), now=_ESTIMATE.sum(), kind=pl.lit("periods"), time_min=_TIME.min(), time_max=_TIME.max()
    )

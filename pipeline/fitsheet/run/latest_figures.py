"""Where each series stands, for a brief: its latest figure beside what was expected and last year's, and the next."""

import polars as pl

from fitsheet.compare.new_rows import score_new_rows
from fitsheet.days import DAYS_PER_YEAR, WEEKS_OF_A_YEAR
from fitsheet.examine import predictions_from
from fitsheet.execution.blas import one_blas_thread
from fitsheet.run.details import observations_of
from fitsheet.tables.analysis import Analysis
from fitsheet.tables.dataset import Study
from fitsheet.tables.differences import Differences
from fitsheet.tables.schemas import FLOAT, ID, POINTS

_TIME, _Y = pl.col("time_value"), pl.col("y_value")
_ESTIMATED = ("reported_estimate", "reported_low", "reported_high")
_SHORTEST_MONTH = 28  # Days.
_SAME_PERIOD = 0.25  # Of a step.
_EXPECTED = pl.Schema({"group_id": ID} | dict.fromkeys(_ESTIMATED, FLOAT))


def latest_figures(analysis: Analysis, differences: Differences) -> pl.DataFrame | None:
    """`ReportInput.latest`. What was expected is the previous run's forecast, else a forecast from the earlier rows."""
    study, results = analysis.dataset.study, analysis.results
    if study.model.time is None or study.model.intervention is not None:
        return None
    series = results.groups.filter(pl.col("time_step") != "irregular", status="fitted", repeated_periods=0)
    if series.is_empty():
        return None
    series = series.select("group_id", last="time_max").join(
        results.moments.select("group_id", "step", "due"), on="group_id", maintain_order="left"
    )
    is_last = _TIME.eq(pl.col("last"))
    new_rows = differences.new_rows.join(series.lazy(), on="group_id")
    known = new_rows.filter(is_last).select(_EXPECTED.names()).drop_nulls().collect()
    expected, following = [known], []
    needs_next = _can_look_ahead(study) and (bool(study.config.report.split_by) or series.height == 1)
    wanted = series if needs_next else series.join(known, on="group_id", how="anti")
    with one_blas_thread():
        for rows in observations_of(analysis, sorted(wanted["group_id"])):
            unknown = rows.join(known, on="group_id", how="anti").join(series, on="group_id", maintain_order="left")
            if unknown.height:
                scored = score_new_rows(unknown.filter(~is_last).select(rows.columns), unknown.filter(is_last), study)
                expected.append(scored.select(_EXPECTED.names()))
            if needs_next:
                following.append(_next_period(rows, series, study))
    # Nothing was expected of a later period, whose row is unusable.
    of_last = pl.concat(expected).join(series.select("group_id", time_value="last"), on="group_id")
    latest = _actuals(analysis, series).join(of_last, on=["group_id", "time_value"], how="left", maintain_order="left")
    former = differences.former_figures.rename({"time_value": "earlier_time"})
    latest = latest.join(former, on=["group_id", "earlier_time"], how="left", maintain_order="left")
    return latest.join(pl.concat(following), on="group_id", how="left", maintain_order="left") if following else latest


def _actuals(analysis: Analysis, series: pl.DataFrame) -> pl.DataFrame:
    """The latest, and the same period a year earlier or, failing that, the period before. A figure counts even if the
    fit could not use its row.
    """
    time, step = analysis.dataset.study.model.time, pl.col("step")
    assert time is not None
    year = pl.lit(1.0 if time.is_year else None, FLOAT)
    if time.is_date:
        year = pl.when(step < _SHORTEST_MONTH).then(WEEKS_OF_A_YEAR).otherwise(DAYS_PER_YEAR)
    age = pl.col("last") - _TIME
    is_last_year = ((age - year).abs() <= _SAME_PERIOD * step).fill_null(False)
    order = pl.when(age == 0).then(-2).when(is_last_year).then(-1).otherwise(age)
    rows, key = analysis.rows.select("group_id", _TIME, _Y), ["group_id", "time_value"]
    if (unusable := analysis.dataset.ledger.unusable_figures).height:
        unusable = unusable.unique(key, keep="first", maintain_order=True)
        repeats = rows.join(unusable.lazy(), on=key, how="semi").collect(engine="streaming")
        unusable = unusable.join(repeats, on=key, how="anti")
        ends = unusable.group_by("group_id").agg(end=_TIME.max())
        series = series.join(ends, on="group_id", how="left", maintain_order="left")
        series = series.with_columns(last=pl.max_horizontal("last", "end"))
        rows = pl.concat([rows, unusable.lazy()])
    rows = rows.join(series.lazy(), on="group_id").with_columns(order=order)
    times, values = _TIME.bottom_k_by("order", 2), _Y.bottom_k_by("order", 2)
    pairs = rows.group_by("group_id").agg(
        times.max(),
        values.get(times.arg_max()),
        earlier_time=times.min(),
        earlier_value=values.get(times.arg_min()),
    )
    return series.select("group_id").join(pairs.collect(engine="streaming"), on="group_id", maintain_order="left")


def _can_look_ahead(study: Study) -> bool:
    """Time is all that it needs, and the config has asked for no forecast of its own."""
    return all(one.is_time for one in study.model.inputs) and not study.config.predict.horizon


def _next_period(rows: pl.DataFrame, series: pl.DataFrame, study: Study) -> pl.DataFrame:
    times = dict.fromkeys(["time_value", *(one.column for one in study.model.inputs)], pl.col("due"))
    points = series.join(rows, on="group_id", how="semi").sort("group_id")
    points = points.select("group_id", **times, point_number=1, point_source=pl.lit("path"))
    made = predictions_from(rows, POINTS.conform(points, len(study.model.inputs)), study)
    return made.select("group_id", next=pl.struct("time_value", *_ESTIMATED))

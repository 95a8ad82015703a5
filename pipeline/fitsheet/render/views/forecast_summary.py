"""Page one of a forecast for several groups."""

from functools import partial

import polars as pl

from fitsheet.language.report import forecast_story
from fitsheet.render.charts.forecast_charts import Course, of_courses
from fitsheet.render.gallery import Maker
from fitsheet.render.group_data import periods_shown
from fitsheet.render.views.context import ReportContext
from fitsheet.tables.analysis import among

_MOST_DRAWN = 6
_NEARLY_ALL = 0.97  # Of the groups that have begun, by size. A period that has less would show a dip that never was.
_TIME, _Y = pl.col("time_value"), pl.col("y_value")


def finding(context: ReportContext) -> str:
    words, periods = context.words, context.periods_ahead
    if totals := context.grand_totals:
        opening = forecast_story.total_sentence(
            words, totals[0], (periods[0], periods[-1]), context.time_step, f" in all {words.groups}"
        )
        opening += forecast_story.other_periods(words, context.totals_out_of_step, context.time_step)
    else:
        last = context.ahead.filter(time_value=periods[-1]).sort("reported_estimate", maintain_order=True)
        opening = forecast_story.range_sentence(words, context.labelled(last.gather_every(max(last.height - 1, 1))))
    return forecast_story.finding_of_many_forecasts(words, opening, context.fitted)


def chart(context: ReportContext) -> Maker:
    """The sum of the groups if y adds up, and otherwise the largest of them."""
    if summed := sum_of_groups(context):
        return partial(of_courses, [summed], f"{summed.label}, summed", context.time_step, context.words)
    words, periods, groups = context.words, context.periods_ahead, _up_to_date(context)
    largest = groups.sort(pl.col("y_mean").abs(), descending=True, maintain_order=True).head(_MOST_DRAWN)
    courses = []
    for key, label in largest.select("group_id", "label").iter_rows():
        past = context.analysis.rows.filter(group_id=key).group_by(_TIME).agg(_Y.mean()).sort(_TIME)
        ahead = context.ahead.filter(group_id=key).select(_TIME, "reported_estimate")
        courses.append(_course(label, past.tail(periods_shown(len(periods))).collect(), ahead))
    subject = f"by {words.group}" if largest.height == groups.height else f"the {largest.height} largest {words.groups}"
    return partial(of_courses, courses, subject, context.time_step, words)


def _up_to_date(context: ReportContext) -> pl.DataFrame:
    last = context.ahead.filter(time_value=context.periods_ahead[-1])
    return context.fitted.join(last, "group_id", "semi", maintain_order="left")


def sum_of_groups(context: ReportContext) -> Course | None:
    """With its interval, where y adds up. Its label says which groups it holds."""
    if not context.grand_totals:
        return None
    groups = _up_to_date(context).join(context.results.totals.filter(kind="forecast"), "group_id", "semi")
    periods, own = context.periods_ahead, among(groups["group_id"].to_numpy())
    size = pl.col("y_mean").abs()
    sizes = groups.select("group_id", "time_min", "unfinished_time", share=size / size.sum())
    actual = context.analysis.rows.filter(own).select("group_id", _TIME, _Y)
    ahead = context.ahead.lazy().filter(own).select("group_id", _TIME, y_value="reported_estimate")
    both = pl.concat([actual, ahead]).join(sizes.lazy(), "group_id").filter(_TIME.ne_missing(pl.col("unfinished_time")))
    sums = both.group_by(_TIME).agg(_Y.sum(), pl.sum("share")).sort(_TIME).collect(engine="streaming")
    if context.study.config.predict.absent != "zero":
        starts = sizes.group_by(time_value="time_min").agg(begun=pl.sum("share")).sort(_TIME)
        sums = sums.join_asof(starts.with_columns(pl.col("begun").cum_sum()), on="time_value")
        sums = sums.filter(pl.col("share") >= _NEARLY_ALL * pl.col("begun")).drop("begun")
    past = sums.filter(_TIME.lt(periods[0])).tail(periods_shown(len(periods)))
    later = sums.join(context.results.summed_reach, "time_value", maintain_order="left")
    if past.is_empty() or later.is_empty():
        return None
    label = f"all {context.words.groups}"
    if groups.height < context.fitted_count:
        label = forecast_story.those_up_to_date(context.words, groups.height, context.fitted_count)
    low, high = later.select(low=_Y - pl.col("below"), high=_Y + pl.col("above")).to_numpy().T
    return _course(label, past, later)._replace(interval=(low, high))


def _course(label: str, past: pl.DataFrame, ahead: pl.DataFrame) -> Course:
    """Each frame has the times and then the values."""
    return Course(
        label, (past[:, 0].to_numpy(), past[:, 1].to_numpy()), (ahead[:, 0].to_numpy(), ahead[:, 1].to_numpy())
    )

"""Page one of a forecast for several groups."""

from functools import partial

import polars as pl

from fitsheet.language.news import group_count
from fitsheet.language.report import forecast_story
from fitsheet.render.charts.forecast_charts import Course, of_courses
from fitsheet.render.gallery import Maker
from fitsheet.render.group_data import periods_shown
from fitsheet.render.views.context import ReportContext
from fitsheet.tables.analysis import among

_MOST_DRAWN = 6
_NEARLY_ALL = 0.97  # Of the groups, by size. A period that has less would show a dip that never was.
_TIME, _Y = pl.col("time_value"), pl.col("y_value")


def finding(context: ReportContext) -> str:
    words, periods = context.words, context.periods_ahead
    if totals := context.grand_totals:
        opening = forecast_story.total_sentence(
            words, totals[0], (periods[0], periods[-1]), context.time_step, " in all groups"
        )
        opening += forecast_story.other_periods(words, context.groups_out_of_step)
    else:
        last = context.ahead.filter(time_value=periods[-1]).sort("reported_estimate", maintain_order=True)
        opening = forecast_story.range_sentence(words, context.labelled(last.gather_every(max(last.height - 1, 1))))
    return forecast_story.finding_of_many_forecasts(words, opening, context.fitted)


def chart(context: ReportContext) -> Maker:
    """The sum of the groups if y adds up, and otherwise the largest of them."""
    periods = context.periods_ahead
    groups = context.fitted.join(
        context.ahead.filter(time_value=periods[-1]), "group_id", "semi", maintain_order="left"
    )
    if context.grand_totals and (summed := _summed(groups, context)):
        subject = (
            "all groups"
            if groups.height == context.fitted_count
            else f"the {group_count(context.words, groups.height)} that are up to date"
        )
        return partial(of_courses, [summed], f"{subject}, summed", context.time_step, context.words)
    largest = groups.sort(pl.col("y_mean").abs(), descending=True, maintain_order=True).head(_MOST_DRAWN)
    courses = []
    for key, label in largest.select("group_id", "label").iter_rows():
        past = context.analysis.rows.filter(group_id=key).group_by(_TIME).agg(_Y.mean()).sort(_TIME)
        ahead = context.ahead.filter(group_id=key).select(_TIME, "reported_estimate")
        courses.append(_course(label, past.tail(periods_shown(len(periods))).collect(), ahead))
    subject = "by group" if largest.height == groups.height else f"the {largest.height} largest groups"
    return partial(of_courses, courses, subject, context.time_step, context.words)


def _summed(groups: pl.DataFrame, context: ReportContext) -> Course | None:
    periods, own = context.periods_ahead, among(groups["group_id"].to_numpy())
    sizes = groups.select("group_id", "unfinished_time", share=pl.col("y_mean").abs() / pl.col("y_mean").abs().sum())
    actual = context.analysis.rows.filter(own).select("group_id", _TIME, _Y)
    ahead = context.ahead.lazy().filter(own).select("group_id", _TIME, y_value="reported_estimate")
    both = pl.concat([actual, ahead]).join(sizes.lazy(), "group_id").filter(_TIME.ne_missing(pl.col("unfinished_time")))
    sums = both.group_by(_TIME).agg(_Y.sum(), pl.sum("share")).sort(_TIME).collect(engine="streaming")
    if context.study.config.predict.absent != "zero":
        sums = sums.filter(pl.col("share") >= _NEARLY_ALL)
    past = sums.filter(_TIME.lt(periods[0])).tail(periods_shown(len(periods)))
    later = sums.filter(_TIME.is_in(periods))
    return _course("", past, later) if past.height and later.height else None


def _course(label: str, past: pl.DataFrame, ahead: pl.DataFrame) -> Course:
    """Each frame has the times and then the values."""
    return Course(
        label, (past[:, 0].to_numpy(), past[:, 1].to_numpy()), (ahead[:, 0].to_numpy(), ahead[:, 1].to_numpy())
    )

"""The totals of all groups together."""

from dataclasses import dataclass, replace

import numpy as np
import polars as pl

from fitsheet.across.joint_total import with_joint_totals
from fitsheet.across.summed_interval import REPORTED, narrowed, share_of_widths, summed_interval
from fitsheet.forecast.ensemble import forecast
from fitsheet.forecast.outlook import Outlook
from fitsheet.forecast.past import Past
from fitsheet.stats.algebra import Floats
from fitsheet.tables.analysis import SUMMED_REACH, Results, among
from fitsheet.tables.dataset import Study
from fitsheet.tables.schemas import ENDS_WITH_MOST, IS_OF_FORECAST, TOTALS

_ESTIMATE, _LOW, _HIGH = (pl.col(f"reported_{name}") for name in ("estimate", "low", "high"))
_TIME = pl.col("time_value")
_INDEPENDENT = ((_HIGH - _LOW) ** 2).sum().sqrt() / (_HIGH - _LOW).sum()  # `share_of_widths`, for each period.


def without_the_stopped(totals: pl.DataFrame, groups: pl.DataFrame) -> pl.DataFrame:
    """A series that has stopped brings its actuals to the current year, and no forecast to any total."""
    has_stopped = among(groups.filter("stopped_reporting")["group_id"].to_numpy()) & IS_OF_FORECAST
    is_current = pl.col("name").is_in(pl.col("name").filter(~has_stopped).implode())
    ends = groups.select("group_id", last="time_max")
    kept = totals.join(ends, "group_id", "left", maintain_order="left")
    kept = kept.filter(~has_stopped | (is_current & (pl.col("time_min") <= pl.col("last"))))
    instead = dict.fromkeys(("reported_estimate", "reported_low", "reported_high"), pl.col("actual"))
    instead |= {"time_max": pl.col("last"), "previous": pl.lit(None), "growth": pl.lit(None), "complete": pl.lit(True)}
    return kept.with_columns(
        pl.when(has_stopped).then(value).otherwise(name).alias(name) for name, value in instead.items()
    ).drop("last")


def with_all_groups(results: Results, study: Study) -> Results:
    """From results that have only the groups' own totals."""
    results = with_joint_totals(_with_summed_forecasts(results, study) if study.groups_add_up else results, study)
    own = pl.col("unfinished_time")
    unfinished = pl.when(pl.col("group_id").is_null()).then(own.max().over("kind")).otherwise(own)
    return replace(results, totals=results.totals.with_columns(unfinished))


def _with_summed_forecasts(results: Results, study: Study) -> Results:
    """Its totals are the groups' own, then for each forecast and year their sum, with a null `group_id`."""
    own = results.totals.drop_nulls("group_id")
    if own.is_empty() or not study.by:
        return replace(results, totals=own)
    whole = _sum_of_series(results, own, study.model.confidence)
    live = own.filter(kind="forecast")["group_id"]
    sums = []
    for (kind, name), parts in own.filter(IS_OF_FORECAST).group_by("kind", "name", maintain_order=True):
        if kind == "year" and not live.is_in(parts["group_id"].implode()).all():
            continue  # A series that lags a little may be alone in reaching back to this year.
        share = share_of_widths(parts)
        if whole:
            share = min(max(share, whole.share_of_width(parts)), 1)
        sums.append(_summed(parts, share).with_columns(kind=pl.lit(kind), name=pl.lit(name)))
    totals = pl.concat([own, *map(TOTALS.conform, sums)])
    return replace(results, totals=totals, summed_reach=_summed_reach(results.predictions, live, whole))


def _summed_reach(predictions: pl.DataFrame, live: pl.Series, whole: "_Whole | None") -> pl.DataFrame:
    """`SUMMED_REACH`: each period's interval is found as a total's is."""
    if live.is_empty():
        return SUMMED_REACH.to_frame()
    horizon = predictions.filter(point_source="horizon").select("group_id", _TIME, *REPORTED)
    horizon = horizon.with_columns(step=_TIME.rank("ordinal").over("group_id") - 1)
    ahead = horizon.drop_nulls("reported_estimate")
    periods = ahead.filter(ENDS_WITH_MOST)["time_value"].unique().sort()
    is_up_to_date = _TIME.eq(periods.max()).any().over("group_id")
    parts = ahead.filter(among(live.to_numpy()), is_up_to_date, _TIME.is_in(periods.implode()))
    sums = (
        parts.group_by(_TIME)
        .agg(pl.col(REPORTED).fill_null(np.nan).sum(), pl.max("step"), share=_INDEPENDENT)
        .sort(_TIME)
    )
    share = sums["share"].fill_nan(1).to_numpy()
    if whole:
        share = np.clip(whole.shares_by_step(horizon)[sums["step"].to_numpy()], share, 1)
    estimate, low, high = sums.select(REPORTED).to_numpy().T
    _, low, high = narrowed(estimate, low, high, share).values()
    return sums.select(_TIME, below=pl.Series(estimate - low), above=pl.Series(high - estimate))


def _summed(parts: pl.DataFrame, share: float) -> pl.DataFrame:
    """The interval has this share of the parts' widths. Growth is like for like."""
    previous = pl.col("previous")
    return parts.select(
        pl.min("time_min"),
        pl.max("time_max"),
        *summed_interval(parts, share),
        pl.when(pl.col("actual").count() > 0).then(pl.sum("actual")).alias("actual"),
        pl.all("complete"),
        previous=pl.when(previous.null_count() == 0).then(previous.sum()),
        growth=pl.when(previous.sum() > 0).then(_ESTIMATE.filter(previous.is_not_null()).sum() / previous.sum() - 1),
    )


@dataclass(frozen=True)
class _Whole:
    """The forecast of the groups' summed series, whose errors hold whatever shocks the groups share."""

    members: pl.Series
    outlook: Outlook
    times: Floats
    """Of the horizon, as the first member has it."""

    def share_of_width(self, parts: pl.DataFrame) -> float:
        """Its interval over the sum of its members'. Where the two forecasts differ, that is doubt too."""
        members = parts.filter(among(self.members.to_numpy()))
        first, last = members.filter(group_id=self.members[0]).select("time_min", "time_max").row(0)
        total = self.outlook.total(((self.times >= first) & (self.times <= last))[None])
        estimate, width = members.select((_ESTIMATE - pl.col("actual")).sum(), (_HIGH - _LOW).sum()).row(0)
        own_width = np.hypot(total.high - total.low, 2 * (total.estimate - estimate)).item()
        return float(own_width / width) if width else 1.0

    def shares_by_step(self, horizon: pl.DataFrame) -> Floats:
        """The same for each period ahead, from the horizon's `PREDICTIONS` with their `step`."""
        members = horizon.filter(among(self.members.to_numpy()))
        sums = members.group_by("step").agg(_ESTIMATE.sum(), width=(_HIGH - _LOW).sum()).sort("step")
        estimate, width = sums.drop("step").to_numpy().T
        own_width = np.hypot(self.outlook.high - self.outlook.low, 2 * (self.outlook.estimate - estimate))[0]
        return np.asarray(np.divide(own_width, width, out=np.ones_like(width), where=width > 0))


def _sum_of_series(results: Results, totals: pl.DataFrame, confidence: float) -> _Whole | None:
    """Of the groups with the commonest calendar. A series that began late is taken to have been level before."""
    courses = results.courses.join(totals.filter(kind="forecast"), "group_id", "semi").sort("group_id")
    if courses.height < 2:
        return None
    kinds, kind, counts = np.unique(courses["cycles"].to_numpy(), axis=0, return_inverse=True, return_counts=True)
    courses = courses.filter(kind == counts.argmax())
    lengths = courses["steady"].list.len().to_numpy().astype(np.int64)
    values = courses["steady"].explode(empty_as_null=False).to_numpy()
    ends, periods = np.cumsum(lengths), int(np.median(lengths))
    summed = np.array([values[ends - np.minimum(age, lengths)].sum() for age in range(periods, 0, -1)])

    horizon = results.predictions.filter(group_id=courses["group_id"][0], point_source="horizon")["time_value"]
    past = Past(summed[None], tuple(filter(None, kinds[counts.argmax()].tolist())), np.zeros((1, 0, periods)))
    steps = np.arange(1, len(horizon) + 1)[None]
    outlook = forecast(past, steps, np.zeros((1, 0, len(horizon))), confidence, len(horizon))
    return _Whole(courses["group_id"], outlook, horizon.to_numpy())

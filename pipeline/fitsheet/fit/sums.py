"""Each group's forecast summed over the horizon and over calendar years."""

from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np
import polars as pl

from fitsheet.batch.padding import Batch
from fitsheet.days import DAYS_PER_YEAR
from fitsheet.fit.ahead import Forecasts
from fitsheet.fit.timeline import is_crowded
from fitsheet.stats.algebra import Flags, Floats, Ints
from fitsheet.stats.calendar import Calendar
from fitsheet.stats.timetable import first_day, months_of, to_mid_month
from fitsheet.tables.arrays import frame
from fitsheet.tables.schemas import COURSES

_ALIKE = 0.025  # Two years may differ by this share of their periods: one week, or six working days.
_NEARLY_ALL = 0.93  # Of a year's periods. Holidays may be missing, but not a month.
_CYCLES_KEPT, _FEWEST_KEPT, _MOST_KEPT = 4, 120, 1100  # Of each series, for the forecast of their sum.
_LONG_WEEKEND = 3


@dataclass(frozen=True)
class _Horizon:
    """(G, H) each."""

    place: Ints
    time: Floats
    estimate: Floats
    low: Floats
    high: Floats
    forecasts: Forecasts | None

    def total(self, chosen: Flags) -> Floats:
        """(3, G): the estimate, low and high. Points on the line are taken to err all together."""
        chosen = chosen & ~np.isnan(self.estimate)
        sums = np.where(chosen, [self.estimate, self.low, self.high], 0).sum(axis=2)
        if self.forecasts:
            groups = self.forecasts.groups
            among_all = np.zeros_like(self.forecasts.is_forecast)
            np.put_along_axis(among_all, self.place[groups], chosen[groups], 1)
            sums[:, groups] = self.forecasts.outlook.total(among_all)
        return np.asarray(sums)


def forecast_totals(
    batch: Batch, calendar: Calendar, made: pl.DataFrame, forecasts: Forecasts | None, absent_is_zero: bool
) -> Iterator[pl.DataFrame]:
    """`TOTALS`, from the horizon's `PREDICTIONS` in the order of the groups. Rows that share periods have none."""
    names = "point_number", "time_value", "reported_estimate", "reported_low", "reported_high"
    number, time, estimate, low, high = (made[name].to_numpy().reshape(len(batch), -1) for name in names)
    horizon = _Horizon(number - 1, time, estimate, low, high, forecasts)
    actual = batch.y * batch.mask
    if forecasts:
        unfinished = forecasts.groups[forecasts.outlook.unfinished]
        actual[unfinished, batch.n[unfinished] - 1] = forecasts.outlook.usual[forecasts.outlook.unfinished]
    times = np.concatenate([calendar.time, horizon.time], axis=1)
    values = np.concatenate([actual, np.nan_to_num(horizon.estimate)], axis=1)
    exists = np.concatenate([batch.real, np.ones(horizon.time.shape, dtype=np.bool_)], axis=1)
    is_past = np.arange(times.shape[1]) < actual.shape[1]
    half_step, is_summed = calendar.step[:, None] / 2, ~is_crowded(calendar)

    def rows(kind: str, name: str, inside: Flags, a_year_before: Flags, is_complete: Flags) -> pl.DataFrame:
        count, so_far = inside.sum(axis=1), np.vecdot(values, inside & is_past)
        estimate, low, high = horizon.total(inside[:, ~is_past]) + so_far
        first, last = np.where(inside, times, np.inf).min(axis=1), np.where(inside, times, -np.inf).max(axis=1)
        is_alike = np.abs(a_year_before.sum(axis=1) - count) <= _ALIKE * count
        if absent_is_zero:
            is_alike = times[:, 0] <= first - DAYS_PER_YEAR + half_step[:, 0]
        is_alike &= calendar.dated & ~(inside & a_year_before).any(axis=1)
        previous = np.where(is_alike, np.vecdot(values, a_year_before), np.nan)
        table = {
            "group_id": batch.group_ids,
            "time_min": first,
            "time_max": last,
            "reported_estimate": estimate,
            "reported_low": low,
            "reported_high": high,
            "actual": so_far,
            "previous": previous,
            "growth": np.where(previous > 0, estimate / previous - 1, np.nan),
            "complete": is_complete,
        }
        kept = is_summed & inside[:, ~is_past].any(axis=1)
        return frame(table).filter(kept).with_columns(kind=pl.lit(kind), name=pl.lit(name))

    up_to_a_year_ago = exists & (times < horizon.time[:, -1:] - DAYS_PER_YEAR + half_step)
    from_a_year_ago = times >= horizon.time[:, :1] - DAYS_PER_YEAR - half_step
    yield rows("forecast", "horizon", exists & ~is_past, up_to_a_year_ago & from_a_year_ago, is_summed)
    if not calendar.dated:
        return

    shift = to_mid_month(calendar.time, batch.real)[:, None]
    years = months_of(times + shift) // 12
    following = calendar.ahead(calendar.steps_to(horizon.time[:, -1:], np.iinfo(np.int16).max) + 1)
    year_after_horizon = months_of(following + shift)[:, 0] // 12
    for year in np.unique(years[:, ~is_past]).tolist():
        inside, reaches_end = exists & (years == year), year_after_horizon > year
        year_before = exists & (years == year - 1) & (reaches_end[:, None] | up_to_a_year_ago)
        is_complete = reaches_end & (absent_is_zero | _has_the_start(calendar, inside[:, is_past], shift, year))
        yield rows("year", str(1970 + year), inside, year_before, is_complete)


def _has_the_start(calendar: Calendar, inside: Flags, shift: Floats, year: int) -> Flags:
    """The data have nearly all of the year's periods up to their own end."""
    position, time = calendar.position, calendar.time + shift
    start = first_day(np.array([12 * year]))
    before = np.where(time < start, position, -1).max(axis=1)
    begins_in_time = time[:, 0] < start + calendar.step + _LONG_WEEKEND * (calendar.step < 7)
    return np.asarray(begins_in_time & (inside.sum(axis=1) >= _NEARLY_ALL * (position[:, -1] - before)))


def courses_table(batch: Batch, forecasts: Forecasts) -> pl.DataFrame:
    """`COURSES`."""
    steady, cycles = forecasts.outlook.steady, forecasts.timeline.cycles
    length = steady.shape[1] - np.isnan(forecasts.timeline.past.values).argmin(axis=1)
    kept = np.minimum(np.clip(_CYCLES_KEPT * cycles.max(axis=1), _FEWEST_KEPT, _MOST_KEPT).astype(np.int64), length)
    table = pl.DataFrame(
        {
            "group_id": batch.group_ids[forecasts.groups],
            "cycles": cycles,
            "steady": steady[:, -kept.max() :],
            "kept": kept,
        }
    )
    return COURSES.conform(table.select("group_id", "cycles", pl.col("steady").arr.to_list().list.tail(pl.col("kept"))))

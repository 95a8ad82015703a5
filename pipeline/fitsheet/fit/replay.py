"""Makes each forecast again from several earlier origins, and scores it beside the guess that needs no model."""

from dataclasses import replace

import numpy as np
import polars as pl

from fitsheet.batch.fitted import FEWEST_HELD_OUT, ORIGINS, Backtest, RecentPast
from fitsheet.fit.ahead import Forecasts
from fitsheet.fit.timeline import is_crowded
from fitsheet.forecast.past import latest_seen, mean_where
from fitsheet.forecast.spikes import PART_OF_A_PERIOD
from fitsheet.stats.algebra import Flags, Floats, Ints
from fitsheet.stats.calendar import Calendar

_FEWEST_KNOWN = 5
_ROUNDING = 1e-9


def replay(forecasts: Forecasts) -> Backtest:
    """For the groups that have a forecast. At least half of each series is always known."""
    timeline, outlook = forecasts.timeline, forecasts.outlook
    values = timeline.past.values.copy()
    values[outlook.unfinished, -1] = np.nan
    periods = values.shape[1]
    length = periods - np.isnan(values).argmin(axis=1)
    horizon = np.minimum(np.maximum(outlook.steps.max(axis=1), FEWEST_HELD_OUT), np.maximum(length // 4, 1))
    stride = np.clip((length // 2 - horizon) // (ORIGINS - 1), 1, horizon)

    group = np.repeat(np.arange(len(values)), ORIGINS)
    held = (horizon[:, None] + stride[:, None] * np.arange(ORIGINS)).reshape(-1, 1)
    source = np.arange(periods) - held
    known = np.where(source >= 0, np.take_along_axis(values[group], np.maximum(source, 0), 1), np.nan)
    can_run = (horizon[group] >= FEWEST_HELD_OUT) & ((~np.isnan(known)).sum(axis=1) >= _FEWEST_KNOWN)
    results = np.full((len(Backtest._fields), len(values)), np.nan)
    if can_run.any():
        group, held, source, known = group[can_run], held[can_run], source[can_run], known[can_run]
        steps = np.minimum(np.arange(1, horizon.max() + 1), horizon[group, None])
        places = periods - 1 - held + steps
        earlier = timeline.take(group)
        before, planned = (
            np.take_along_axis(earlier.past.regressors, at[:, None], 2) for at in (np.maximum(source, 0), places)
        )
        past = replace(earlier.past, values=known, regressors=before, arrived=None)
        made = replace(earlier, past=past).outlook(steps, planned)

        actual = np.take_along_axis(values[group], places, 1)
        naive, is_seasonal = _naive(known, steps, earlier.cycles)
        scored = (np.arange(steps.shape[1]) < horizon[group, None]) & ~np.isnan(actual)
        slack = _ROUNDING * np.abs(actual)
        is_inside = (actual >= made.low - slack) & (actual <= made.high + slack)
        count = np.bincount(group, scored.sum(axis=1), len(values))
        results[0] = np.where(count > 0, count, np.nan)
        scores = np.abs(actual - made.estimate), np.abs(actual - naive), is_seasonal, is_inside
        for row, score in zip(results[1:-1], scores, strict=True):
            row[:] = np.bincount(group, np.where(scored, score, 0).sum(axis=1), len(values)) / count
        results[3] = np.rint(results[3])
        ours, theirs = (np.where(scored, score, 0).sum(axis=1) for score in scores[:2])
        np.fmin.at(results[-1], group, ours / theirs)
    return Backtest(*results)


def _naive(known: Floats, steps: Ints, cycles: Floats) -> tuple[Floats, Floats]:
    """The value a cycle earlier, or else the last known value; and which it was."""
    last = np.take_along_axis(known, latest_seen(~np.isnan(known))[:, -1:], 1)
    cycle = np.rint(np.where(cycles[:, :1] > 0, cycles[:, :1], cycles[:, 1:])).astype(np.int64)
    places = known.shape[1] - cycle + (steps - 1) % np.maximum(cycle, 1)
    earlier = np.take_along_axis(known, np.clip(places, 0, known.shape[1] - 1), 1)
    is_seasonal = (cycle > 0) & (places >= 0) & ~np.isnan(earlier)
    return np.where(is_seasonal, earlier, last), is_seasonal.astype(np.float64)


def has_whole_periods(rows: pl.DataFrame) -> bool:
    """Of these `OBSERVATIONS`. An input that stops within a period cuts most of its series short at once."""
    periods = rows.group_by("group_id", "time_value").agg(pl.sum("y_value")).sort("time_value")
    y = pl.col("y_value")
    ends = periods.group_by("group_id").agg(is_short=(y < PART_OF_A_PERIOD * y.shift()).last())
    return 2 * ends["is_short"].sum() <= ends["is_short"].count()


def _absent_shares(seen: Flags) -> tuple[Floats, Floats]:
    """(G,) each: of the periods since the first row, those without one; and `RecentPast.recurring_absence`."""
    has_begun, place = np.logical_or.accumulate(seen, axis=1), np.arange(seen.shape[1])
    absences = np.where(seen, 0.0, 1.0)
    periods, share = has_begun.sum(axis=1), mean_where(absences, has_begun)
    longest = np.where(has_begun, place - latest_seen(seen), 0).max(axis=1)
    of_later_half = mean_where(absences, 2 * place[::-1] < periods[:, None])
    return share, np.minimum(share - longest / periods, of_later_half)


def recent_past(forecasts: Forecasts, calendar: Calendar) -> RecentPast:
    """What the forecast made of each series' latest value, and of the periods that it lacks."""
    values, outlook = forecasts.timeline.past.values, forecasts.outlook
    absent, recurring = _absent_shares(~np.isnan(values))

    def for_all(own: Floats) -> Floats:
        whole = np.zeros(len(calendar.time))
        whole[forecasts.groups] = own
        return whole

    return RecentPast(
        is_forecast=for_all(np.ones(len(values))) > 0,
        is_unfinished=for_all(outlook.unfinished.astype(np.float64)) > 0,
        latest=for_all(values[:, -1]),
        usual=for_all(outlook.usual),
        absent_share=for_all(absent),
        recurring_absence=for_all(recurring),
        is_crowded=is_crowded(calendar),
    )

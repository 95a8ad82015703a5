"""How far y has differed from its baseline since the intervention."""

from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np
import polars as pl

from fitsheet.batch.fitted import BaselineDoubts
from fitsheet.fit.extrapolation import OUTSIDE, measure_reach
from fitsheet.fit.intervals import Uncertainty
from fitsheet.fit.plan_history import centred_with_history
from fitsheet.fit.totals.running_sum import RunningSum, periods_after
from fitsheet.fit.totals.traces import summed_by_cell, tables_of_sum
from fitsheet.fit.unfinished import up_to_the_end
from fitsheet.forecast.past import mean_where
from fitsheet.forecast.spikes import PART_OF_A_PERIOD
from fitsheet.stats.algebra import Flags, Floats
from fitsheet.tables.arrays import Columns
from fitsheet.tables.dataset import Study
from fitsheet.tables.interventions import vagueness, within_bounds

_MOMENTS_DRAWN = 100
_UNFORESEEN = (1 + PART_OF_A_PERIOD) / 2  # Nearer to an unfinished period than to a whole one.
_ROUNDING = 1e-12  # Of the sum. After an exact fit, so small a difference would otherwise be claimed.


@dataclass(frozen=True)
class SinceIntervention:
    tables: Iterator[tuple[str, pl.DataFrame]]
    """Pieces of `TOTALS` and `TRACES`, for the groups that have rows since."""
    doubts: BaselineDoubts


def since_intervention(uncertainty: Uncertainty, study: Study) -> SinceIntervention:
    """A row of a level or season that the baseline never saw is left out."""
    fit = uncertainty.fit
    model, whole = fit.model, fit.batch.whole
    assert whole is not None
    assert model.time is not None
    assert model.intervention is not None
    since = whole.where(whole.real & (whole.values[model.time.column] >= model.intervention))
    at = {variable.column: since.values[variable.column] for variable in model.measures}
    time = at[model.time.column]
    # That the rows lie ahead is the point, so only the other columns can be out of range.
    reach = measure_reach(fit, at, np.zeros_like(since.real), study.config.checks.gap_size)
    is_of_time = np.array([variable.is_time for variable in reach.variables])[reach.furthest]
    counts = since.real & ~reach.is_unseen

    located = fit.locate(centred_with_history(fit, at, since.values if model.has_memory else {}))
    baseline = RunningSum(uncertainty, at, located, counts, periods_after(time), may_follow=True)
    is_last = time == time[:, -1:]
    is_unfinished = _ends_unfinished(baseline, since.y, is_last, study)
    # The first period since cannot be told from the intervention's own effect, so it stays.
    is_cut = is_last & (is_unfinished & (counts & ~is_last).any(axis=1))[:, None]
    if is_cut.any():
        counts = counts & ~is_cut
        baseline = RunningSum(uncertainty, at, located, counts, periods_after(time), may_follow=True)
    kept = since.real & ~is_cut
    rows = np.cumsum(counts, axis=1, dtype=np.float64)
    parts = rows if study.is_averaged else np.ones_like(rows)
    so_far = {name: values / parts for name, values in _running_sums(baseline, since.y).items()}
    so_far |= {"periods": _periods_so_far(time, counts), "rows": rows}
    free = {name: np.where(counts.any(axis=1), values[:, -1], np.nan) for name, values in so_far.items()}
    ends = within_bounds(free, study)
    totals: Columns = {
        **ends,
        "time_min": time[:, 0],
        "time_max": np.where(is_cut, time[:, :1], time).max(axis=1),
        "unfinished_time": np.where(is_unfinished, time[:, -1], np.nan),
        "rows": counts.sum(axis=1),
        "rows_left_out": (kept & ~counts).sum(axis=1),
        "rows_outside": (counts & (reach.kind == OUTSIDE) & ~is_of_time).sum(axis=1),
    }
    path = _at_common_moments(so_far | {"time_max": time}, kept, model.intervention, model.time.high)
    name = study.config.model.intervention or ""
    tables = tables_of_sum(fit, "intervention", name, since.n > 0, totals, baseline.residual, path)
    held = free["reported_estimate"] - ends["reported_estimate"]
    at_stake = np.maximum(np.abs(ends["reported_estimate"]), (ends["reported_high"] - ends["reported_low"]) / 2)
    return SinceIntervention(tables, BaselineDoubts(vagueness(totals, study), held / at_stake))


def _ends_unfinished(baseline: RunningSum, y: Floats, is_last: Flags, study: Study) -> Flags:
    """As a forecast would judge it, unless the baseline foresees the fall. Part of a period has a whole one's rate."""
    if study.is_averaged:
        return np.zeros(len(y), dtype=np.bool_)
    last, earlier = (
        mean_where(y, baseline.counts & own) / mean_where(baseline.expected, baseline.counts & own)
        for own in (is_last, ~is_last)
    )
    is_unforeseen = last < _UNFORESEEN * np.where(np.isnan(earlier), 1, earlier)
    if not is_unforeseen.any():
        return np.asarray(is_unforeseen)
    return np.asarray(is_unforeseen & ~np.isnan(up_to_the_end(baseline.uncertainty.fit, study).unfinished_shares()))


def _running_sums(baseline: RunningSum, y: Floats) -> dict[str, Floats]:
    """(G, M) for each of these columns of `TRACES`."""
    floor, ceiling, _ = baseline.uncertainty.lessons.bounds
    base = np.cumsum(np.clip(baseline.expected, floor, ceiling) * baseline.counts, axis=1)
    free, (low, high) = baseline.total, baseline.interval(y)
    actual = np.cumsum(y * baseline.counts, axis=1)
    differences = {"reported_estimate": actual - free, "reported_low": actual - high, "reported_high": actual - low}
    rounding = _ROUNDING * np.cumsum(np.abs(y), axis=1)
    differences = {name: np.where(np.abs(values) < rounding, 0, values) for name, values in differences.items()}
    return {"actual": actual, "base": base, **differences}


def _periods_so_far(time: Floats, counts: Flags) -> Floats:
    latest = np.maximum.accumulate(np.where(counts, time, -np.inf), axis=1)
    return np.cumsum(np.diff(latest, axis=1, prepend=-np.inf) > 0, axis=1).astype(np.float64)


def _at_common_moments(so_far: dict[str, Floats], real: Flags, start: float, end: float) -> dict[str, Floats]:
    """Each running value at moments that all groups share, so that they add up. NaN before a group's first row."""
    moments = np.linspace(start, end, _MOMENTS_DRAWN)
    cells = np.minimum(moments.searchsorted(so_far["time_max"]), _MOMENTS_DRAWN - 1)
    last = np.cumsum(summed_by_cell(real.astype(np.float64), cells, _MOMENTS_DRAWN), axis=1).astype(np.int64) - 1
    return {name: np.where(last < 0, np.nan, np.take_along_axis(values, last, 1)) for name, values in so_far.items()}

"""How far y has differed from its baseline since the intervention."""

from collections.abc import Iterator

import numpy as np
import polars as pl

from fitsheet.fit.extrapolation import OUTSIDE, measure_reach
from fitsheet.fit.intervals import Uncertainty
from fitsheet.fit.plan_history import centred_with_history
from fitsheet.fit.totals.running_sum import RunningSum, periods_after
from fitsheet.fit.totals.traces import summed_by_cell, tables_of_sum
from fitsheet.stats.algebra import Flags, Floats
from fitsheet.tables.arrays import Columns
from fitsheet.tables.dataset import Study

_MOMENTS_DRAWN = 100
_ROUNDING = 1e-12  # Of the sum. After an exact fit, so small a difference would otherwise be claimed.


def intervention_tables(uncertainty: Uncertainty, study: Study) -> Iterator[tuple[str, pl.DataFrame]]:
    """For the groups that have rows since. A row of a level or season that the baseline never saw is left out."""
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
    low, high = baseline.interval(since.y)
    actual, periods = np.cumsum(since.y * counts, axis=1), _periods_so_far(time, counts)
    so_far = {
        "periods": periods,
        "actual": actual,
        "base": baseline.total,
        "reported_estimate": actual - baseline.total,
        "reported_low": actual - high,
        "reported_high": actual - low,
    }
    rounding = _ROUNDING * np.cumsum(np.abs(since.y), axis=1)
    for name in ("reported_estimate", "reported_low", "reported_high"):
        so_far[name] = np.where(np.abs(so_far[name]) < rounding, 0, so_far[name])
    totals: Columns = {name: np.where(counts.any(axis=1), values[:, -1], np.nan) for name, values in so_far.items()}
    totals |= {
        "time_min": time[:, 0],
        "time_max": time[:, -1],
        "rows": counts.sum(axis=1),
        "rows_left_out": since.n - counts.sum(axis=1),
        "rows_outside": (counts & (reach.kind == OUTSIDE) & ~is_of_time).sum(axis=1),
    }
    path = _at_common_moments(so_far | {"time_max": time}, since.real, model.intervention, model.time.high)
    name = study.config.model.intervention or ""
    yield from tables_of_sum(fit, "intervention", name, since.n > 0, totals, baseline.residual, path)


def _periods_so_far(time: Floats, counts: Flags) -> Floats:
    latest = np.maximum.accumulate(np.where(counts, time, -np.inf), axis=1)
    return np.cumsum(np.diff(latest, axis=1, prepend=-np.inf) > 0, axis=1).astype(np.float64)


def _at_common_moments(so_far: dict[str, Floats], real: Flags, start: float, end: float) -> dict[str, Floats]:
    """Each running value at moments that all groups share, so that they add up. NaN before a group's first row."""
    moments = np.linspace(start, end, _MOMENTS_DRAWN)
    cells = np.minimum(moments.searchsorted(so_far["time_max"]), _MOMENTS_DRAWN - 1)
    last = np.cumsum(summed_by_cell(real.astype(np.float64), cells, _MOMENTS_DRAWN), axis=1).astype(np.int64) - 1
    return {name: np.where(last < 0, np.nan, np.take_along_axis(values, last, 1)) for name, values in so_far.items()}

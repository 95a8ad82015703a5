"""The rows of `predict.path` for a batch, and their total."""

from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np
import polars as pl

from fitsheet.fit.ahead import Forecasts
from fitsheet.fit.intervals import Uncertainty
from fitsheet.fit.plan_history import centred_with_history, remembered, steps_ahead, time_column
from fitsheet.fit.predictions import Wanted, with_times
from fitsheet.fit.totals.running_sum import RunningSum, periods_after
from fitsheet.fit.totals.traces import borrowed_shocks, tables_of_sum
from fitsheet.model import Points
from fitsheet.stats.algebra import Flags, Floats, Ints
from fitsheet.tables.arrays import Columns


@dataclass(frozen=True)
class Plan:
    """The arrays are (G, M), in order of time. A group's last row repeats as its padding."""

    uncertainty: Uncertainty
    at: Points
    real: Flags
    place: Ints
    """Each row's place among the wanted points."""
    time: Floats
    """NaN where the plan gives none."""
    steps: Ints
    """After the last fitted period, as `steps_ahead` counts them."""

    def centred(self, at: Points) -> Floats:
        """(G, p, M): the design, were the plan's values these."""
        fit = self.uncertainty.fit
        earlier = remembered(fit, at, self.steps, self.real & (self.steps > 0)) if fit.model.has_memory else {}
        return centred_with_history(fit, at, earlier)

    def running_sum(self, counts: Flags) -> RunningSum:
        """Undated rows are taken for one period after another."""
        steps = periods_after(self.time, np.maximum(self.steps[:, :1], 1).astype(np.float64))
        return RunningSum(self.uncertainty, self.at, self.uncertainty.fit.locate(self.centred(self.at)), counts, steps)

    def extent(self) -> Columns:
        rows = self.real.sum(axis=1)
        columns: Columns = {
            "rows": rows,
            "time_min": np.fmin.reduce(self.time, 1),
            "time_max": np.fmax.reduce(self.time, 1),
        }
        is_dated = ~np.isnan(self.time).any(axis=1)
        return columns | {"periods": np.where(is_dated, periods_after(self.time)[:, -1], np.nan)}


def plan_of(uncertainty: Uncertainty, wanted: Wanted) -> Plan | None:
    """None if no group of the batch has one."""
    model, calendar, groups = uncertainty.fit.model, uncertainty.calendar, len(uncertainty.fit.batch)
    when = time_column(model)
    rows = wanted.points.filter(point_source="path").sort("owner", when, "point_number", nulls_last=True)
    if rows.is_empty():
        return None
    n = np.bincount(rows["owner"].to_numpy(), minlength=groups)[:, None]
    places = np.arange(n.max())
    source = np.cumsum(n, axis=0) - n + np.minimum(places, n - 1)
    time = rows[when].to_numpy()[source]
    at = with_times(uncertainty, {x.column: rows[x.column].to_numpy()[source] for x in model.inputs}, time)
    steps = steps_ahead(model, calendar, time) if calendar else np.zeros(time.shape, dtype=np.int64)
    return Plan(uncertainty, at, places < n, rows["place"].to_numpy()[source], time, steps)


def plan_tables(
    uncertainty: Uncertainty, plan: Plan, forecasts: Forecasts | None, predictions: pl.DataFrame
) -> Iterator[tuple[str, pl.DataFrame]]:
    """Forecast rows and rows on the line are summed apart, and taken to err together. An unknown row leaves none."""
    fit, on_the_line = uncertainty.fit, plan.real.copy()
    sums = np.zeros((3, len(fit.batch)))
    if forecasts:
        groups, chosen = forecasts.groups, np.zeros_like(forecasts.is_forecast)
        owners, rows = np.nonzero(plan.real[groups])
        chosen[owners, plan.place[groups][owners, rows]] = True
        chosen &= forecasts.is_forecast
        sums[:, groups] = np.where(chosen.any(axis=1), forecasts.outlook.total(chosen), 0)
        on_the_line[groups] &= ~np.take_along_axis(chosen, plan.place[groups] % chosen.shape[1], 1)
    running = plan.running_sum(on_the_line)
    if on_the_line.any():
        sums += np.where(on_the_line.any(axis=1), running.whole(), 0)

    def count(is_counted: pl.Expr) -> Ints:
        ids = predictions.filter(is_counted, point_source="path")["group_id"].to_numpy()
        return np.bincount(ids, minlength=fit.batch.group_ids.max() + 1)[fit.batch.group_ids]

    unknown = count(pl.col("reported_estimate").is_null())
    estimate, low, high = np.where(unknown > 0, np.nan, sums)
    totals = plan.extent() | {"reported_estimate": estimate, "reported_low": low, "reported_high": high}
    totals |= {"rows_left_out": unknown, "rows_outside": count(pl.col("extrapolation") == "outside") - unknown}
    shared = borrowed_shocks(uncertainty, running.vectors[:, :, -1], (high - low) / 2)
    yield from tables_of_sum(fit, "plan", "plan", plan.real[:, 0], totals, running.residual, shared)

"""The plans, scenarios or interventions of all groups together."""

from dataclasses import replace

import numpy as np
import polars as pl

from fitsheet.across.summed_interval import REPORTED, narrowed, share_of_widths, summed_interval
from fitsheet.stats.algebra import Floats
from fitsheet.tables.analysis import Results
from fitsheet.tables.dataset import Study
from fitsheet.tables.interventions import within_bounds
from fitsheet.tables.schemas import IS_OF_FORECAST, TOTALS, TRACES

_ESTIMATE = "reported_estimate"
_OF_Y = ("actual", "base", *REPORTED)
_ADDED = ("actual", "base", "input_sum", "rows", "rows_outside", "rows_left_out")


def with_joint_totals(results: Results, study: Study) -> Results:
    """Adds a row with a null `group_id` for each sum, from the groups that have a value for it."""
    totals, traces = [results.totals], [results.traces]
    own = results.totals.filter(~IS_OF_FORECAST, pl.col(_ESTIMATE).is_not_null())
    is_summed = study.by and study.groups_add_up
    for (kind, name), parts in own.group_by("kind", "name", maintain_order=True) if is_summed else ():
        key = {"kind": pl.lit(kind), "name": pl.lit(name)}
        traced = parts.select("group_id").join(results.traces.filter(**key), "group_id", maintain_order="left")
        shocks = None if traced["shocks"].null_count() else _matrix(traced["shocks"])
        if kind == "intervention":
            total, trace = _joint_intervention(parts, traced, shocks, study)
            traces.append(TRACES.conform(trace.with_columns(**key)))
        else:
            weight = pl.col("rows") / pl.sum("rows") if study.is_averaged else 1
            weighted = parts.with_columns(pl.col(_OF_Y) * weight)
            total = _summed(weighted, share_of_widths(weighted, shocks))
        totals.append(TOTALS.conform(total.with_columns(**key)))
    base = pl.when(pl.col("base") > 0).then("base")
    growth = pl.when(IS_OF_FORECAST).then("growth").otherwise(pl.col(_ESTIMATE) / base)
    return replace(results, totals=pl.concat(totals).with_columns(growth=growth), traces=pl.concat(traces))


def _summed(parts: pl.DataFrame, share: float) -> pl.DataFrame:
    return parts.select(
        *summed_interval(parts, share),
        pl.min("time_min"),
        pl.max("time_max", "periods"),
        *(pl.when(pl.col(name).count() > 0).then(pl.sum(name)).alias(name) for name in _ADDED),
    )


def _joint_intervention(
    parts: pl.DataFrame, traces: pl.DataFrame, shocks: Floats | None, study: Study
) -> tuple[pl.DataFrame, pl.DataFrame]:
    """Its total and its trace. Bounds come last: they all push one way, so in a sum they would not cancel."""
    rows = np.nan_to_num(_matrix(traces["rows"]))
    weights = rows / np.maximum(rows.sum(axis=0), 1) if study.is_averaged else 1
    own = {name: weights * _matrix(traces[name]) for name in _OF_Y}
    share = share_of_widths(pl.DataFrame({name: own[name][:, -1] for name in REPORTED}, nan_to_null=True), shocks)
    path = {name: np.nansum(values, axis=0) for name, values in own.items()} | {"rows": rows.sum(axis=0)}
    path |= narrowed(path[_ESTIMATE], path["reported_low"], path["reported_high"], share)
    path |= {name: np.fmax.reduce(_matrix(traces[name])) for name in ("time_max", "periods")}
    total, bounded = _summed(parts, share), within_bounds(path, study)
    total = total.with_columns(
        pl.when(pl.col(name).is_not_null()).then(bounded[name][-1]).alias(name) for name in _OF_Y
    )
    return total, pl.DataFrame({name: [values.tolist()] for name, values in path.items()})


def _matrix(lists: pl.Series) -> Floats:
    return np.asarray(lists.explode(empty_as_null=False).to_numpy(), np.float64).reshape(len(lists), -1)

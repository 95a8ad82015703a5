"""Lays sums out as tables, with what the total of all groups needs to know of each."""

from collections.abc import Iterator

import numpy as np
import polars as pl

from fitsheet.fit.intervals import Uncertainty
from fitsheet.fit.least_squares import LeastSquares
from fitsheet.fit.pooling.pooled_line import PooledLine
from fitsheet.stats.algebra import Flags, Floats, Ints, dot
from fitsheet.tables.arrays import Columns, frame

# Stretches of time. So many measure the groups' common shocks to about 10%, and are long enough to hold slow ones.
_STRETCHES = 48


def tables_of_sum(
    fit: LeastSquares, kind: str, name: str, wanted: Flags, totals: Columns, errors: Floats, path: dict[str, Floats]
) -> Iterator[tuple[str, pl.DataFrame]]:
    """`errors` (G, N) are the fitted rows' parts in the sum's error, up to a factor."""
    key = {"kind": pl.lit(kind), "name": pl.lit(name)}
    ids: Columns = {"group_id": fit.batch.group_ids}
    yield "totals", frame(ids | totals).filter(wanted).with_columns(**key)
    own = _shocks(fit, errors)
    if own and "shocks" in path:
        left = np.sqrt(np.maximum(1 - dot(path["shocks"], path["shocks"]), 0))
        own["shocks"] = np.hstack([path["shocks"], left[:, None] * own["shocks"]])
    lists = {column: pl.Series(values).arr.to_list() for column, values in (path | own).items()}
    yield "traces", frame(ids | lists).filter(wanted).with_columns(**key)


def borrowed_shocks(uncertainty: Uncertainty, vector: Floats, reach: Floats) -> dict[str, Floats]:
    """A `path` for `tables_of_sum`. Pooled lines err together, in what they borrow."""
    return {"shocks": uncertainty.shared_shocks(vector, reach)} if isinstance(uncertainty, PooledLine) else {}


def summed_by_cell(values: Floats, cells: Ints, count: int) -> Floats:
    """(G, count), from (G, N) values and their cells."""
    places = cells + count * np.arange(len(cells))[:, None]
    return np.asarray(np.bincount(places.ravel(), values.ravel(), count * len(cells)), np.float64).reshape(-1, count)


def _shocks(fit: LeastSquares, errors: Floats) -> dict[str, Floats]:
    """The errors summed over stretches of time, or sets of clusters, that are the same in every group."""
    model, values = fit.model, fit.batch.values
    if model.time:
        end = model.time.high if model.intervention is None else model.intervention
        share = np.nan_to_num((values[model.time.column] - model.time.low) / (end - model.time.low))
        cells = np.clip(share * _STRETCHES, 0, _STRETCHES - 1)
    elif model.cluster:
        cells = values[model.cluster.column] % _STRETCHES
    else:
        return {}
    sums = summed_by_cell(errors, cells.astype(np.int64), _STRETCHES)
    return {"shocks": np.nan_to_num(sums / np.linalg.norm(sums, axis=1, keepdims=True))}

"""Packs whole groups of similar size into padded arrays, so that no step loops over groups."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np
import polars as pl

from fitsheet.model import Points, Variable
from fitsheet.stats.algebra import Flags, Floats, Ints

# Each NumPy call hands the interpreter lock to the other threads, so fewer, larger calls beat staying in the cache.
# `make bench ARGS="long many"` shows the effect of these.
_CELLS_PER_BATCH = 600_000
_FEWEST_ROWS_PER_BATCH = 16_000
_TOLERATED_PADDING, _TOLERATED_SHARE = 8_000, 0.2


@dataclass(frozen=True)
class Batch:
    """Rows are in time order, or else input order. A group's last row repeats as its padding.

    It knows no model, so it can be fitted under several.
    """

    rows: pl.DataFrame
    """The `OBSERVATIONS` that the batch was cut from."""
    group_ids: Ints
    n: Ints
    source: Ints
    """(G, N): each row's place in `rows`."""
    values: Points
    """(G, N) for each measure."""
    whole: "Batch | None" = None
    """Where some rows are set aside: the batch that has them too."""
    places: Ints | None = None
    """(G, N): each row's place there."""

    def __len__(self) -> int:
        return len(self.n)

    @property
    def y(self) -> Floats:
        return self.values["y_value"]

    @property
    def time(self) -> Floats | None:
        return self.values.get("time_value")

    @cached_property
    def real(self) -> Flags:
        """(G, N): false for padding."""
        return np.arange(self.source.shape[1]) < self.n[:, None]

    @cached_property
    def mask(self) -> Floats:
        """`real` as ones and zeros."""
        return self.real.astype(np.float64)

    @cached_property
    def acknowledged(self) -> Flags:
        """(G, N): the config knows of this row."""
        notes = self.rows.get_column("acknowledged", default=None)
        if notes is None or notes.null_count() == len(notes):
            return np.zeros_like(self.real)
        return np.asarray(notes.gather(self.source.ravel()).is_not_null()).reshape(self.source.shape)

    def range_of(self, variable: Variable) -> tuple[Floats, Floats]:
        """Each group's smallest and largest value."""
        if variable.column not in self._ranges:
            values = self.values[variable.column]
            self._ranges[variable.column] = values.min(axis=1), values.max(axis=1)
        return self._ranges[variable.column]

    def identity(self, group: int, place: int) -> tuple[int, str | None]:
        """A row's number and its label."""
        (numbers, labels), source = self._identities, self.source.item(group, place)
        return numbers.item(source), None if labels is None else labels[source]

    def take(self, chosen: Flags) -> "Batch":
        values = {column: array[chosen] for column, array in self.values.items()}
        taken = Batch(self.rows, self.group_ids[chosen], self.n[chosen], self.source[chosen], values)
        if self.whole is None or self.places is None:
            return taken
        return replace(taken, whole=self.whole.take(chosen), places=self.places[chosen])

    def where(self, is_wanted: Flags) -> "Batch":
        """Some rows of each group, in their order. A group may be left with none."""
        n = is_wanted.sum(axis=1)
        last = np.maximum(n - 1, 0)[:, None]
        places = np.take_along_axis(
            np.argsort(~is_wanted, kind="stable"), np.minimum(np.arange(last.max() + 1), last), 1
        )
        source = np.take_along_axis(self.source, places, 1)
        return Batch(self.rows, self.group_ids, n, source, self.at(places), self, places)

    def set_aside(self) -> "Batch":
        """The rows of the `whole` that are not in this batch."""
        if self.whole is None or self.places is None:
            return self.where(np.zeros_like(self.real))
        is_aside = self.whole.real.copy()
        is_aside[np.nonzero(self.real)[0], self.places[self.real]] = False
        return self.whole.where(is_aside)

    def at(self, places: Ints) -> Points:
        """The values of these (G, M) rows."""
        return {column: np.take_along_axis(array, places, 1) for column, array in self.values.items()}

    def head(self, n: Ints) -> "Batch":
        """The first `n` rows of each group."""
        places = np.minimum(np.arange(self.source.shape[1]), n[:, None] - 1)
        return Batch(self.rows, self.group_ids, n, np.take_along_axis(self.source, places, 1), self.at(places))

    @cached_property
    def _identities(self) -> tuple[Ints, pl.Series | None]:
        return self.rows["row"].to_numpy(), self.rows.get_column("row_label", default=None)

    @cached_property
    def _ranges(self) -> dict[str, tuple[Floats, Floats]]:
        return {}


def batches(rows: pl.DataFrame, measures: Sequence[str], design_columns: int) -> Iterator[Batch]:
    """The groups of these `OBSERVATIONS`, smallest first."""
    if rows.is_empty():
        return
    order = _order(rows, is_timed="time_value" in measures)
    counts = np.bincount(rows["group_id"].to_numpy())
    group_ids = np.flatnonzero(counts)
    group_ids = group_ids[np.argsort(counts[group_ids], kind="stable")]
    sizes, starts = counts[group_ids], (np.cumsum(counts) - counts)[group_ids]
    columns = {name: rows[name].to_numpy() for name in measures}
    most_rows = max(_CELLS_PER_BATCH // max(design_columns, 2), _FEWEST_ROWS_PER_BATCH)
    for cut in _cuts(sizes, most_rows):
        n = sizes[cut]
        source = order.take(starts[cut, None] + np.minimum(np.arange(n[-1]), n[:, None] - 1))
        yield Batch(rows, group_ids[cut], n, source, {name: values.take(source) for name, values in columns.items()})


def _cuts(sizes: Ints, most_rows: int) -> Iterator[slice]:
    """Runs of the ascending sizes that are neither too large nor mostly padding."""
    start = 0
    while start < len(sizes):
        ahead = sizes[start : start + max(1, most_rows // int(sizes[start]))]
        padded, used = ahead * np.arange(1, len(ahead) + 1), np.cumsum(ahead)
        too_much = (padded > most_rows) | (padded - used > np.maximum(_TOLERATED_SHARE * used, _TOLERATED_PADDING))
        length = max(1, int(too_much.argmax())) if too_much.any() else len(ahead)
        yield slice(start, start + length)
        start += length


def _order(rows: pl.DataFrame, is_timed: bool) -> Ints:
    """Places that put the rows in order of group, time and input row."""
    ids = rows["group_id"].to_numpy()
    ids = ids - ids.min()
    order = np.argsort(ids.astype(np.min_scalar_type(ids.max())), kind="stable")  # A radix sort, for narrow types.
    key = rows["time_value" if is_timed else "row"].to_numpy()
    if (key[1:] > key[:-1]).all():
        return order
    key = key[order]
    back = np.flatnonzero(key[1:] <= key[:-1])
    if (ids[order[back]] != ids[order[back + 1]]).all():
        return order
    keys = ["group_id", "time_value", "row"] if is_timed else ["group_id", "row"]
    return np.asarray(rows.select(pl.arg_sort_by(keys)).to_series().to_numpy(), dtype=np.int64)

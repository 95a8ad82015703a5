"""Packs whole groups of similar size into padded arrays, so that no step loops over groups."""

from collections.abc import Iterator
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np
import polars as pl

from fitsheet.language import Vocabulary
from fitsheet.stats.algebra import Flags, Floats, Ints
from fitsheet.tables.dataset import Study
from fitsheet.tables.schemas import x_column

# Each NumPy call hands the interpreter lock to the other threads, so fewer, larger calls beat staying in the cache.
_CELLS_PER_BATCH = 600_000
_FEWEST_ROWS_PER_BATCH = 16_000
_TOLERATED_PADDING = 8_000


@dataclass(frozen=True)
class Batch:
    """Rows are in time order, or else input order. A group's last row repeats as its padding."""

    study: Study
    rows: pl.DataFrame
    """The `OBSERVATIONS` that the batch was cut from."""
    group_ids: Ints
    n: Ints
    source: Ints
    """(G, N): each row's place in `rows`."""
    y: Floats
    """(G, N), in its own units."""
    x: Floats
    """(G, k, N), in their own units."""
    time: Floats | None

    def __len__(self) -> int:
        return len(self.n)

    @cached_property
    def real(self) -> Flags:
        """(G, N): false for padding."""
        return np.arange(self.y.shape[1]) < self.n[:, None]

    @cached_property
    def weight(self) -> Floats:
        """`real` as ones and zeros."""
        return self.real.astype(np.float64)

    @cached_property
    def x_range(self) -> tuple[Floats, Floats]:
        """The smallest and largest of each predictor, (G, k) each."""
        return self.x.min(axis=2), self.x.max(axis=2)

    @cached_property
    def y_range(self) -> tuple[Floats, Floats]:
        return self.y.min(axis=1), self.y.max(axis=1)

    @cached_property
    def acknowledged(self) -> Flags:
        """(G, N): the config knows of this row."""
        notes = self.rows.get_column("acknowledged", default=None)
        if notes is None or notes.null_count() == len(notes):
            return np.zeros_like(self.real)
        return np.asarray(notes.gather(self.source.ravel()).is_not_null()).reshape(self.source.shape)

    def row_name(self, group: int, place: int, words: Vocabulary, step: str | None) -> str:
        """What a reader calls the row: its id, else its time, else its number."""
        source, model = int(self.source[group, place]), words.settings
        if model.id and (label := self.rows["row_label"][source]):
            return f"{words.label(model.id)} {label}"
        if model.time and self.time is not None and step is not None:
            return words.moment(self.time[group, place], step)
        return f"row {self.rows['row'][source]}"

    def take(self, chosen: Flags) -> "Batch":
        kept = {name: getattr(self, name)[chosen] for name in ("group_ids", "n", "source", "y", "x")}
        return replace(self, **kept, time=None if self.time is None else self.time[chosen])

    def head(self, n: Ints) -> "Batch":
        """The first `n` rows of each group."""
        index = np.minimum(np.arange(self.y.shape[1]), n[:, None] - 1)
        time = None if self.time is None else np.take_along_axis(self.time, index, 1)
        y, x = np.take_along_axis(self.y, index, 1), np.take_along_axis(self.x, index[:, None], 2)
        return replace(self, n=n, source=np.take_along_axis(self.source, index, 1), y=y, x=x, time=time)


def _cuts(sizes: Ints, most_rows: int) -> Iterator[slice]:
    """Runs of the ascending sizes that are neither too large nor mostly padding."""
    start = 0
    while start < len(sizes):
        ahead = sizes[start : start + max(1, most_rows // int(sizes[start]))]
        padded, used = ahead * np.arange(1, len(ahead) + 1), np.cumsum(ahead)
        too_much = (padded > most_rows) | (padded - used > np.maximum(used // 5, _TOLERATED_PADDING))
        length = max(1, int(too_much.argmax())) if too_much.any() else len(ahead)
        yield slice(start, start + length)
        start += length


def _order(rows: pl.DataFrame, timed: bool) -> Ints:
    """Places that put the rows in order of group, time and input row."""
    ids = rows["group_id"].to_numpy()
    ids = ids - ids.min()
    order = np.argsort(ids.astype(np.min_scalar_type(ids.max())), kind="stable")  # A radix sort, for narrow types.
    key = rows["time_value" if timed else "row"].to_numpy()[order]
    back = np.flatnonzero(key[1:] <= key[:-1])
    if (ids[order[back]] != ids[order[back + 1]]).all():
        return order
    keys = ["group_id", "time_value", "row"] if timed else ["group_id", "row"]
    return np.asarray(rows.select(pl.arg_sort_by(keys)).to_series().to_numpy(), dtype=np.int64)


def batches(rows: pl.DataFrame, study: Study, terms: int) -> Iterator[Batch]:
    """The groups of these `OBSERVATIONS`, smallest first."""
    if rows.is_empty():
        return
    model = study.config.model
    order = _order(rows, model.time is not None)
    counts = np.bincount(rows["group_id"].to_numpy())
    group_ids = np.flatnonzero(counts)
    group_ids = group_ids[np.argsort(counts[group_ids], kind="stable")]
    sizes, starts = counts[group_ids], (np.cumsum(counts) - counts)[group_ids]
    y = rows["y_value"].to_numpy()
    xs = [rows[x_column(index)].to_numpy() for index in range(len(model.x))]
    time = rows["time_value"].to_numpy() if model.time else None
    for cut in _cuts(sizes, max(_CELLS_PER_BATCH // max(terms, 2), _FEWEST_ROWS_PER_BATCH)):
        n = sizes[cut]
        source = order[starts[cut, None] + np.minimum(np.arange(n[-1]), n[:, None] - 1)]
        x = np.stack([values[source] for values in xs], axis=1)
        yield Batch(study, rows, group_ids[cut], n, source, y[source], x, None if time is None else time[source])

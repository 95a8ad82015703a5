"""Keeps the usable rows and hands them out by whole groups: from memory when they are few, else from disk.

This is an external sort without the merge. Rows are gathered into runs, each sorted by group, so any range of groups
is one slice of every run, and the ranges can be chosen afterwards, once the groups' sizes are known.
"""

from dataclasses import dataclass
from itertools import pairwise
from pathlib import Path
from uuid import uuid4

import numpy as np
import numpy.typing as npt
import polars as pl

from fitsheet.execution.workers import Workers
from fitsheet.tables.analysis import among

Integers = npt.NDArray[np.int64]

_ROWS_PER_RUN = 250_000  # Sorts within the processor's cache.
_ROWS_PER_SPILLED_RUN = 2_000_000  # Longer runs sort slowly; shorter ones give each task too many files to open.
_ROWS_PER_FENCE = 1024
_ROWS_PER_BATCH = 16_384
_BYTES_PER_TEXT = 16  # Polars' estimate counts a text's characters but not its view.


@dataclass(frozen=True)
class Spilled:
    """A table in a file under the scratch folder."""

    path: Path
    empty: dict[str, pl.DataType]
    """The columns without any value, which the file leaves out."""
    names: list[str]


Kept = pl.DataFrame | Spilled


def keep(frame: pl.DataFrame, folder: Path | None) -> Kept:
    """The frame itself without a folder. Names are unique, so a task that is run again cannot spoil a file."""
    if folder is None or frame.is_empty():
        return frame
    path = folder / f"{uuid4().hex}.arrow"
    empty = {column.name: column.dtype for column in frame if column.null_count() == frame.height}
    frame.drop(empty).write_ipc(path, record_batch_size=_ROWS_PER_BATCH)
    return Spilled(path, empty, frame.columns)


def scan(kept: Kept) -> pl.LazyFrame:
    if isinstance(kept, pl.DataFrame):
        return kept.lazy()
    nulls = {name: pl.lit(None, dtype) for name, dtype in kept.empty.items()}
    return pl.scan_ipc(kept.path, glob=False, hive_partitioning=False).with_columns(**nulls).select(kept.names)


@dataclass(frozen=True)
class Partition:
    """Where the rows of some whole groups are. Once they are spilled, it is small enough to send anywhere."""

    pieces: tuple[pl.DataFrame | tuple[Spilled, int, int], ...]
    group_ids: Integers
    """Ascending."""

    def read(self) -> pl.DataFrame:
        """`OBSERVATIONS`; each group's are in input order."""
        pieces = [
            piece.lazy() if isinstance(piece, pl.DataFrame) else scan(piece[0]).slice(*piece[1:])
            for piece in self.pieces
        ]
        first, last, group = int(self.group_ids[0]), int(self.group_ids[-1]), pl.col("group_id")
        is_range = last - first + 1 == len(self.group_ids)
        wanted = group.is_between(first, last) if is_range else among(self.group_ids)
        return pl.concat(pieces).filter(wanted).collect(engine="in-memory").rechunk()


@dataclass(frozen=True)
class _Run:
    rows: Kept
    fences: Integers
    """The group of every `_ROWS_PER_FENCE`th row."""

    def piece(self, first: int, last: int) -> pl.DataFrame | tuple[Spilled, int, int]:
        """A slice that holds all of this run's rows of these groups, and a few of their neighbours'."""
        start = max(int(self.fences.searchsorted(first, "left")) - 1, 0) * _ROWS_PER_FENCE
        length = int(self.fences.searchsorted(last, "right")) * _ROWS_PER_FENCE - start
        return (self.rows, start, length) if isinstance(self.rows, Spilled) else self.rows.slice(start, length)


class RowStore:
    """A `RowSink` that holds at most about `limit` bytes of rows, and spills to `folder` beyond it."""

    def __init__(self, folder: Path, limit: int) -> None:
        self._folder, self._limit = folder, limit
        self._runs: list[_Run] = []
        self._pending: list[pl.DataFrame] = []
        self._pending_bytes = 0

    @property
    def spill_folder(self) -> Path | None:
        """Where tables that are as long as the input belong; None if they fit in memory."""
        return self._folder if any(isinstance(run.rows, Spilled) for run in self._runs) else None

    def append(self, chunk: pl.DataFrame) -> None:
        if chunk.is_empty():
            return
        self._pending.append(chunk)
        texts = sum(dtype == pl.String for dtype in chunk.dtypes)
        self._pending_bytes += int(chunk.estimated_size()) + _BYTES_PER_TEXT * texts * chunk.height
        if self._pending_bytes > self._limit:
            self._spill()

    def clear(self) -> None:
        for run in self._runs:
            if isinstance(run.rows, Spilled):
                run.rows.path.unlink()
        self._runs, self._pending, self._pending_bytes = [], [], 0

    def seal(self, workers: Workers, *, spill: bool) -> None:
        """Call once, after the last `append`. With `spill`, the rows go to disk however few they are."""
        if self._pending and (self._runs or spill):
            self._spill()
        elif self._pending:
            self._runs = list(workers.map(_sorted_run, self._take_pending().iter_slices(_ROWS_PER_RUN)))

    def partition(self, group_ids: Integers) -> Partition:
        """For these ascending ids. It reads all that lies between the first and the last, so keep them close."""
        return Partition(tuple(run.piece(group_ids[0], group_ids[-1]) for run in self._runs), group_ids)

    def _spill(self) -> None:
        self._folder.mkdir(parents=True, exist_ok=True)
        slices = self._take_pending().iter_slices(_ROWS_PER_SPILLED_RUN)
        self._runs += [_sorted_run(rows, self._folder) for rows in slices]

    def _take_pending(self) -> pl.DataFrame:
        rows = pl.concat(self._pending, how="diagonal")
        self._pending, self._pending_bytes = [], 0
        return rows


def _sorted_run(rows: pl.DataFrame, folder: Path | None = None) -> _Run:
    # With each row's place in the low bits, NumPy's vectorised sort is stable, and quicker than Polars' stable one.
    keys = rows["group_id"].to_numpy().astype(np.uint64)
    keys <<= np.uint64(32)
    keys |= np.arange(rows.height, dtype=np.uint32)
    keys.sort()
    order = pl.Series(keys.astype(np.uint32))
    del keys
    rows = pl.DataFrame([column.rechunk().gather(order) for column in rows])
    return _Run(keep(rows, folder), rows["group_id"].gather_every(_ROWS_PER_FENCE).to_numpy().astype(np.int64))


def balanced_ranges(costs: Integers, target: int) -> list[slice]:
    """Consecutive stretches of about equal cost, near `target`. An item that costs more than that stands alone."""
    ends = np.cumsum(costs)
    count = -(-int(ends[-1]) // target)
    if count > 1:
        count += count % 2  # Three tasks would leave one of two cores idle for half the time.
    even = ends.searchsorted(np.arange(1, count) * (ends[-1] / count)) + 1
    large = np.flatnonzero(costs > target)
    cuts = np.unique(np.concatenate([[0, len(costs)], even, large, large + 1]))
    return [slice(start, stop) for start, stop in pairwise(cuts.tolist())]

"""Hands out a table's rows by whole groups."""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from itertools import pairwise
from pathlib import Path

import numpy as np
import polars as pl

from fitsheet.execution.spool import Kept, scan, split
from fitsheet.stats.algebra import Ints
from fitsheet.tables.analysis import among


@dataclass(frozen=True)
class Partition:
    rows: Kept
    """It may hold other groups' rows too."""
    group_ids: Ints
    """Ascending."""

    def read(self) -> pl.DataFrame:
        """Each group's rows keep their order."""
        first, last = int(self.group_ids[0]), int(self.group_ids[-1])
        is_range = last - first + 1 == len(self.group_ids)
        wanted = pl.col("group_id").is_between(first, last) if is_range else among(self.group_ids.tolist())
        return scan(self.rows).filter(wanted).collect(engine="in-memory").rechunk()


def partitions(rows: pl.LazyFrame, group_ids: Sequence[Ints], folder: Path | None) -> list[Partition]:
    """One for each set of ids, which must have rows. In a folder each has its own files; else all share a frame."""
    if folder is None:
        held = rows.collect(engine="streaming")
        return [Partition(held, ids) for ids in group_ids]
    numbers = np.repeat(np.arange(len(group_ids)), [len(ids) for ids in group_ids])
    plan = pl.LazyFrame({"group_id": np.concatenate(group_ids), "part": numbers}).cast(pl.UInt32)
    files = split(rows.join(plan, on="group_id", maintain_order="left"), pl.col("part"), folder)
    return [Partition(files[number], ids) for number, ids in enumerate(group_ids)]


def balanced_ranges(costs: Ints, target: int) -> list[slice]:
    """Consecutive stretches of about equal cost, near `target`. An item that costs more than that stands alone."""
    ends = np.cumsum(costs)
    count = math.ceil(ends[-1] / target)
    if count > 1:
        count += count % 2  # Three tasks would leave one of two cores idle for half the time.
    even = ends.searchsorted(np.arange(1, count) * (ends[-1] / count)) + 1
    large = np.flatnonzero(costs > target)
    cuts = np.unique(np.concatenate([[0, len(costs)], even, large, large + 1]))
    return [slice(start, stop) for start, stop in pairwise(cuts.tolist())]

"""A sample of the input, small enough to fit many times."""

from dataclasses import dataclass
from functools import cached_property
from zlib import crc32

import numpy as np
import polars as pl

from fitsheet.fit import attempts, usable_part
from fitsheet.fit.least_squares import LeastSquares
from fitsheet.tables.analysis import among
from fitsheet.tables.dataset import Dataset, Study

# A fit of this much takes a few hundredths of a second, and puts a 2.5% tail within a tenth of itself.
_MOST_ROWS, _MOST_CELLS, _MOST_GROUPS = 30_000, 300_000, 400
_ROWS_OF_A_THINNED_GROUP = 300  # Or its even share of the sample, if that is more.
_ROWS_PER_COLUMN = 20
_MOST_ROWS_READ = 3_000_000  # Groups are held whole before they are thinned.
_FEWEST_PERIODS = 48  # Of a series with many rows in each period.
_MIXER = np.uint64(0x9E3779B97F4A7C15)  # 2^64 over the golden ratio: its multiples spread evenly (Knuth, 1998).


@dataclass(frozen=True)
class Trial:
    rows: pl.DataFrame
    """`OBSERVATIONS`."""
    study: Study

    @cached_property
    def attempts(self) -> tuple[LeastSquares, ...]:
        """Under the study's model. Some of their groups may not be `usable`."""
        return tuple(attempts(self.rows, self.study.model))

    @cached_property
    def fits(self) -> tuple[LeastSquares, ...]:
        return tuple(filter(None, map(usable_part, self.attempts)))


def draw_trial(rows: pl.LazyFrame, dataset: Dataset) -> Trial:
    """All of a small input. Else groups are picked by their labels, so that the next run picks the same."""
    study, groups = dataset.study, dataset.labels.filter(pl.col("n") > 0)
    columns = len(study.model.coefficients)
    room = min(_MOST_ROWS, _MOST_CELLS // columns)
    if groups["n"].sum() <= room and groups.height <= _MOST_GROUPS:
        return Trial(rows.collect(), study)

    lots = np.array([crc32(label.encode()) for label in groups["label"].to_list()])
    drawn = groups[np.argsort(lots, kind="stable")[:_MOST_GROUPS]]
    drawn = drawn.filter(pl.col("n").cum_sum() - pl.col("n") < _MOST_ROWS_READ)
    longest = max(room // drawn.height, _ROWS_OF_A_THINNED_GROUP, _ROWS_PER_COLUMN * columns)
    kept = pl.col("n").clip(upper_bound=longest)
    drawn = drawn.filter(kept.cum_sum() - kept < room)
    rows = rows.filter(among(drawn["group_id"].to_list()))
    if study.model.time:
        rows = rows.filter(_is_recent(longest))
    # Levels are numbered as the file lists them.
    measures = [variable.column for variable in study.model.measures if not variable.is_category]
    held = rows.collect()
    apart = held.partition_by("group_id") if drawn.height > 1 else [held]  # Which copies them.
    thinned = (_thinned(group, measures, longest) for group in apart)
    return Trial(pl.concat([rows.clear().collect(), *thinned], rechunk=True), study)


def _is_recent(longest: int) -> pl.Expr:
    """A series keeps its latest rows, since gaps would hide its memory."""
    row, period = (pl.col("time_value").rank(method, descending=True) for method in ("min", "dense"))
    return ((row <= longest) | (period <= _FEWEST_PERIODS)).over("group_id")


def _thinned(group: pl.DataFrame, measures: list[str], longest: int) -> pl.DataFrame:
    """Rows are picked by their values, so a file in another order, or with a few more rows, gives the same ones."""
    if group.height <= longest:
        return group
    # Polars has a hash, but it changes between versions.
    hashes = np.zeros(group.height, np.uint64)
    for column in measures:
        hashes = (hashes ^ group[column].cast(pl.Float64).to_numpy().view(np.uint64)) * _MIXER
        hashes ^= hashes >> 32
    hashes *= _MIXER
    order = hashes.argsort()
    lots, place = hashes[order], np.arange(group.height, dtype=np.uint64)
    # Identical rows are numbered, or they would all be taken or all be left.
    first = np.maximum.accumulate(np.where(lots == np.roll(lots, 1), 0, place))
    lots += (place - first) * _MIXER
    return group[np.sort(order[lots.argpartition(longest)[:longest]])]

"""A sample of the input, small enough to fit many times."""

from dataclasses import dataclass
from functools import cached_property
from zlib import crc32

import numpy as np
import polars as pl

from fitsheet.fit import attempts, usable_part
from fitsheet.fit.least_squares import LeastSquares
from fitsheet.stats.algebra import GOLDEN_RATIO
from fitsheet.tables.analysis import among
from fitsheet.tables.dataset import Dataset, Study

# A fit of this much takes a few hundredths of a second, and puts a 2.5% tail within a tenth of itself.
_MOST_ROWS, _MOST_CELLS, _MOST_GROUPS = 30_000, 300_000, 400
_ROWS_OF_A_THINNED_GROUP = 300  # Or its even share of the sample, if that is more.
_ROWS_PER_COLUMN = 20
_MOST_ROWS_READ = 3_000_000  # Groups are held whole before they are thinned.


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

    lots = np.array([crc32(label.encode()) for label in groups["label"]])
    drawn = groups[np.argsort(lots, kind="stable")[:_MOST_GROUPS]]
    drawn = drawn.filter(pl.col("n").cum_sum() - pl.col("n") < _MOST_ROWS_READ)
    longest = max(room // drawn.height, _ROWS_OF_A_THINNED_GROUP, _ROWS_PER_COLUMN * columns)
    kept = pl.col("n").clip(upper_bound=longest)
    drawn = drawn.filter(kept.cum_sum() - kept < room)
    rows = rows.filter(among(drawn["group_id"].to_list()))
    return Trial(rows.filter(_thinning(study, longest)).collect(), study)


def _thinning(study: Study, longest: int) -> pl.Expr:
    """Keeps about `longest` rows of each group. A series keeps its latest, since gaps would hide its memory."""
    if study.model.time:
        return pl.col("time_value").rank("min", descending=True).over("group_id") <= longest
    return (((pl.col("row").rank("ordinal") - 1) * GOLDEN_RATIO) % 1 < longest / pl.len()).over("group_id")

"""Finds the groups whose rows changed, and cuts them into batches that fit in memory."""

from dataclasses import dataclass
from pathlib import Path

import polars as pl

from fitsheet.days import MILLISECONDS_PER_DAY
from fitsheet.errors import UnreadableRunError
from fitsheet.execution.partitions import Partition, partitions
from fitsheet.execution.spool import ROWS_BUFFERED_PER_PART
from fitsheet.tables.analysis import among
from fitsheet.tables.dataset import Dataset

_MOST_ROWS_PER_BATCH = 400_000
_BYTES_PER_ROW, _BYTES_PER_MEASURE = 1_500, 100  # Both runs' rows, their pairing, and a seasonal model's refit.
_ALSO_READ = ("row", "residual", "studentized_residual", "outlier")


@dataclass(frozen=True)
class MatchColumns:
    """The columns by which two runs' rows are matched and compared."""

    x: tuple[str, ...]
    has_time: bool
    has_id: bool
    """Both runs name their rows by the same column."""
    timestamps: tuple[str, ...]
    window_start: float | None

    @classmethod
    def of(cls, dataset: Dataset, previous_id: str | None) -> "MatchColumns":
        model = dataset.study.model
        x = tuple(variable.column for variable in model.inputs)
        timestamps = tuple(variable.column for variable in model.measures if variable.kind == "timestamp")
        has_id = previous_id is not None and dataset.study.config.model.id == previous_id
        return cls(x, model.time is not None, has_id, timestamps, dataset.window_start)

    @property
    def measures(self) -> list[str]:
        return ["y_value", *self.x, *(["time_value"] if self.has_time else [])]

    @property
    def key(self) -> list[str]:
        """What names a row within its group, if anything does."""
        return ["row_label"] if self.has_id else ["time_value"] if self.has_time else []

    def content(self) -> pl.Expr:
        """A hash of all that a row says. It is never stored, so it need not be the same in every release."""
        # A timestamp may come back from storage a rounding error away.
        values = [
            (pl.col(name) * MILLISECONDS_PER_DAY).round() if name in self.timestamps else pl.col(name)
            for name in self.measures
        ]
        return pl.struct("group_id", *values, *(self.key if self.has_id else [])).hash()


@dataclass(frozen=True)
class RowBatch:
    """The two runs' rows of some whole groups, held or in files."""

    old: Partition
    new: Partition

    @property
    def holds_group(self) -> pl.Expr:
        return among(self.new.group_ids.tolist())

    def read(self) -> tuple[pl.DataFrame, pl.DataFrame]:
        return self.old.read(), self.new.read()


def changed_groups(old: pl.LazyFrame, new: pl.LazyFrame, columns: MatchColumns) -> pl.DataFrame:
    """group_id and `size` of the groups that have rows in both runs, and not the same ones in some order."""

    def digests(rows: pl.LazyFrame) -> pl.DataFrame:
        # The sum wraps around. The maxima only read the other columns, so that damage shows now.
        sums = pl.col("digest").sum(), pl.len().cast(pl.Int64).alias("size"), pl.max(*_ALSO_READ)
        return rows.with_columns(digest=columns.content()).group_by("group_id").agg(sums).collect(engine="streaming")

    try:
        before = digests(old)
    except (pl.exceptions.PolarsError, pl.exceptions.PanicException, OSError) as error:
        raise UnreadableRunError("is damaged: its rows.parquet is not as fitsheet wrote it.") from error
    both = digests(new).join(before, on="group_id", suffix="_old").filter(pl.col("digest") != pl.col("digest_old"))
    return both.select("group_id", size=pl.max_horizontal("size", "size_old")).sort("group_id")


def cut(
    old: pl.LazyFrame, new: pl.LazyFrame, changed: pl.DataFrame, columns: MatchColumns, memory: int, scratch: Path
) -> list[RowBatch]:
    """One more pass over each run's rows, however many batches there are."""
    fitting = memory // (_BYTES_PER_ROW + _BYTES_PER_MEASURE * len(columns.measures))
    rows_per_batch = min(max(fitting, ROWS_BUFFERED_PER_PART), _MOST_ROWS_PER_BATCH)
    plan = changed.select("group_id", batch=(pl.col("size").cum_sum() - pl.col("size")) // rows_per_batch)
    group_ids = [batch["group_id"].cast(pl.Int64).to_numpy() for batch in plan.partition_by("batch")]
    folder = scratch if len(group_ids) > 1 else None
    wanted = among(changed["group_id"].to_list())
    return list(map(RowBatch, *(partitions(rows.filter(wanted), group_ids, folder) for rows in (old, new))))

"""Finds the time column, and the groups that each have one row for each time."""

import polars as pl

from fitsheet.load.guessing import clues
from fitsheet.load.survey import Column

_MOST_GROUP_COLUMNS = 3
_MOST_COLUMNS_TRIED = 40
_SHARE_OF_DISTINCT_ROWS = 0.95  # Real exports repeat the odd row.
_SHARE_OF_TIMES_HELD = 0.5  # Enough labels tell any rows apart by chance, but such groups are full of gaps.


def clock(columns: list[Column]) -> Column | None:
    dates = [column for column in columns if column.kind == "date"]
    periods = [c for c in columns if c.kind == "number" and clues.calendar_part(c) in ("year", "week", "period")]
    return next((c for c in (*dates, *periods) if clues.levels(c) >= clues.FEWEST_ROWS_PER_GROUP), None)


def is_series(time: Column, groups: list[Column]) -> bool:
    """Whether nearly every group has one row for each time."""
    return _distinct(time, groups) >= _SHARE_OF_DISTINCT_ROWS * time.cells.count()


def series_groups(time: Column, columns: list[Column]) -> list[Column] | None:
    """The fewest columns that split the rows into series, in the data's order. None if none do."""
    labels = [column for column in columns if column.kind == "text" or clues.is_whole(column)]
    labels = sorted(labels, key=_merit, reverse=True)[:_MOST_COLUMNS_TRIED]
    groups: list[Column] = []
    while len(groups) < _MOST_GROUP_COLUMNS and _distinct(time, groups) < time.cells.count():
        splits = [label for label in labels if _are_unbroken(time, [*groups, label])]
        best = max(splits, key=lambda label: _distinct(time, [*groups, label]), default=None)
        if best is None or _distinct(time, [*groups, best]) == _distinct(time, groups):
            break
        if is_series(time, groups) and not _completes(time, [*groups, best]):
            break
        groups.append(best)
    return [column for column in columns if column in groups] if is_series(time, groups) else None


def _merit(label: Column) -> tuple[bool, ...]:
    """Among columns that split the rows alike, a name is better than its code."""
    return label.kind == "text", not clues.is_identifier(label), clues.says(label, clues.GROUPING)


def _rows(time: Column, groups: list[Column]) -> pl.DataFrame:
    keys = {f"key_{index}": group.cells for index, group in enumerate(groups)}
    return pl.DataFrame({"time": time.cells, **keys}).drop_nulls("time")


def _distinct(time: Column, groups: list[Column]) -> int:
    return _rows(time, groups).n_unique()


def _completes(time: Column, groups: list[Column]) -> bool:
    """The last few repeats are a reason for another column only if it is a name that removes them all."""
    return groups[-1].kind == "text" and _distinct(time, groups) == time.cells.count()


def _are_unbroken(time: Column, groups: list[Column]) -> bool:
    """Whether the groups are long enough to fit, and hold most of the times from their first to their last."""
    rows = _rows(time, groups).with_columns(pl.col("time").rank("dense"))
    step = pl.col("time")
    spans = rows.group_by(pl.exclude("time")).agg(held=step.n_unique(), span=step.max() - step.min() + 1)
    is_long = pl.col("held").mean() >= clues.FEWEST_ROWS_PER_GROUP
    is_full = pl.col("held").sum() >= _SHARE_OF_TIMES_HELD * pl.col("span").sum()
    return bool(spans.select(is_long & is_full).item())

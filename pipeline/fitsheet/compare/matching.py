"""Pairs each row with its earlier self, whatever the order of the files."""

import polars as pl

from fitsheet.compare.batches import MatchColumns
from fitsheet.tables.differences import NO_REVISION

_EXAMPLES = 2
_STORED_ROUNDING = 1e-9  # Of a day. A timestamp may come back from storage a little off.


def match(old: pl.DataFrame, new: pl.DataFrame, columns: MatchColumns) -> pl.DataFrame:
    """One row for each row of either run: this run's columns, the previous run's with `_old`, and `fate`.

    `fate` is `kept`, `revised`, `new`, `removed`, or `aged_out` for a row that `data.window` has left behind.
    """
    old, new = old.with_row_index("place"), new.with_row_index("place")
    pairs = _pair(_numbered(old, columns.content()), _numbered(new, columns.content()))
    for key in _looser_keys(columns):
        old_left, new_left = _unpaired(old, pairs["place_old"]), _unpaired(new, pairs["place"])
        if old_left.is_empty() or new_left.is_empty():
            break
        pairs = pairs.vstack(_pair(_unique(old_left, key), _unique(new_left, key)))

    earlier = pl.repeat(None, new.height, dtype=pairs["place_old"].dtype, eager=True)
    earlier.scatter(pairs["place"], pairs["place_old"])
    gone = _unpaired(old, pairs["place_old"])
    old, gone = (rows.drop("place").rename(lambda name: f"{name}_old") for rows in (old, gone))
    present = new.drop("place").hstack(old.select(pl.all().gather(earlier)))
    both = pl.concat([present, gone.with_columns(group_id="group_id_old")], how="diagonal").drop("group_id_old")

    aged = pl.lit(False)
    if columns.window_start is not None:
        aged = pl.col("time_value_old") < columns.window_start + _STORED_ROUNDING
    fate = (
        pl.when(pl.col("row_old").is_null())
        .then(pl.lit("new"))
        .when(pl.col("row").is_null())
        .then(pl.when(aged).then(pl.lit("aged_out")).otherwise(pl.lit("removed")))
        .when(pl.any_horizontal(_differs(name) for name in columns.measures))
        .then(pl.lit("revised"))
        .otherwise(pl.lit("kept"))
    )
    return both.with_columns(fate=fate)


def with_examples(rows: pl.DataFrame, weight: pl.Expr) -> pl.DataFrame:
    """group_id, `count` of its rows, their greatest `weight`, and the weightiest as `examples`."""
    ties = [name for name in ("time_value", "y_value", "y_value_old") if name in rows.columns]
    ranked = rows.with_columns(weight=weight.cast(pl.Float64).fill_nan(0).fill_null(0))
    ranked = ranked.sort("weight", *ties, descending=True, nulls_last=True)
    example = pl.struct(pl.exclude("group_id", "weight"))
    return ranked.group_by("group_id").agg(count=pl.len(), weight=pl.first("weight"), examples=example.head(_EXAMPLES))


def _differs(name: str) -> pl.Expr:
    return ~pl.col(name).is_close(pl.col(f"{name}_old"), rel_tol=NO_REVISION)


def _looser_keys(columns: MatchColumns) -> list[pl.Expr]:
    """For the rows that have no exact twin: all but rounding agrees, then all but y, then only the id or the time."""
    y, x = pl.col("y_value").cast(pl.Float32), [pl.col(name).cast(pl.Float32) for name in columns.x]
    keys = [[y, *x], x, []] if columns.key else [[y, *x], x]
    return [pl.struct("group_id", *columns.key, *values).hash() for values in keys]


def _numbered(rows: pl.DataFrame, key: pl.Expr) -> pl.DataFrame:
    """Identical rows pair off one by one."""
    keys = rows.select("place", key=key, copy=pl.lit(0, pl.UInt32))
    if keys["key"].n_unique() == keys.height:
        return keys
    place = pl.int_range(pl.len(), dtype=pl.UInt32)
    first = pl.when(pl.col("key").ne_missing(pl.col("key").shift())).then(place).forward_fill()
    return keys.sort("key").with_columns(copy=place - first)


def _unique(rows: pl.DataFrame, key: pl.Expr) -> pl.DataFrame:
    """A looser key proves nothing where several rows have it."""
    return rows.select("place", key=key, copy=pl.lit(0, pl.UInt32)).filter(pl.col("key").is_unique())


def _pair(old: pl.DataFrame, new: pl.DataFrame) -> pl.DataFrame:
    return new.join(old, on=["key", "copy"], suffix="_old").select("place", "place_old")


def _unpaired(rows: pl.DataFrame, paired: pl.Series) -> pl.DataFrame:
    return rows.filter(pl.repeat(True, rows.height, eager=True).scatter(paired, False))

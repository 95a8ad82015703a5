"""Pairs each row with its earlier self, whatever the order of the files."""

import polars as pl

from fitsheet.compare.batches import Layout

# Sums that a database adds in another order differ by about 1e-13 of their size. That is no revision.
ROUNDING = 1e-12


def match(old: pl.DataFrame, new: pl.DataFrame, layout: Layout) -> pl.DataFrame:
    """One row for each row of either run: this run's columns, the previous run's with `_old`, and `fate`.

    `fate` is `kept`, `revised`, `new`, `removed`, or `aged_out` for a row from before the group's first time now.
    """
    old, new = old.with_row_index("place"), new.with_row_index("place")
    pairs = _pair(_numbered(old, layout.content()), _numbered(new, layout.content()))
    for key in _looser_keys(layout):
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

    aged = pl.col("time_value_old") < pl.col("time_value").min().over("group_id") if layout.has_time else pl.lit(False)
    fate = (
        pl.when(pl.col("row_old").is_null())
        .then(pl.lit("new"))
        .when(pl.col("row").is_null())
        .then(pl.when(aged).then(pl.lit("aged_out")).otherwise(pl.lit("removed")))
        .when(pl.any_horizontal(_differs(name) for name in layout.measures))
        .then(pl.lit("revised"))
        .otherwise(pl.lit("kept"))
    )
    return both.with_columns(fate=fate)


def _differs(name: str) -> pl.Expr:
    return ~pl.col(name).is_close(pl.col(f"{name}_old"), rel_tol=ROUNDING)


def _looser_keys(layout: Layout) -> list[pl.Expr]:
    """For the rows that have no exact twin: all but rounding agrees, then all but y, then only the id or the time."""
    y, x = pl.col("y_value").cast(pl.Float32), [pl.col(name).cast(pl.Float32) for name in layout.x]
    keys: list[list[pl.Expr]] = [[y, *x], x, *([[]] if layout.key else [])]
    return [pl.struct("group_id", *layout.key, *values).hash() for values in keys]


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

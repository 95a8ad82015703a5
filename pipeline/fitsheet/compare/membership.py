"""Groups that came or went, and verdicts that changed. Each frame has a `weight`: the weightiest are listed first."""

import polars as pl

from fitsheet.tables.dataset import Dataset

_STATES = pl.Enum(["sound", "caution", "unreliable", "skipped"])
_STATE = pl.col("verdict").fill_null("skipped")
_HAS_ROWS = pl.col("n") > 0  # A group with no usable row, as when all lie beyond `as_of`, is listed but is not there.


def with_all_rows(groups: pl.DataFrame) -> pl.DataFrame:
    """`n` then counts every usable row: one that follows the intervention has arrived, though it is in no fit."""
    return groups.with_columns(pl.col("n") + pl.col("rows_set_aside").fill_null(0))


def has_unusable(dataset: Dataset) -> pl.Expr:
    """Whether each group lost rows to a fault in the data."""
    faulty = dataset.ledger.dropped.filter(~pl.col("deliberate"))
    return pl.col("group_id").is_in(faulty["group_id"].implode()).alias("has_unusable")


def missing_groups(old: pl.DataFrame, by: list[str]) -> pl.DataFrame:
    """With the by columns and `label`, which this run's groups cannot supply."""
    label = pl.concat_str(pl.col(by).fill_null(""), separator=" / ") if by else pl.lit(None, pl.String)
    return old.filter(pl.col("group_id").is_null(), _HAS_ROWS).with_columns(label=label, weight="n")


def new_groups(old: pl.DataFrame, new: pl.DataFrame) -> pl.DataFrame:
    return new.filter(_HAS_ROWS).join(old.filter(_HAS_ROWS), on="group_id", how="anti").with_columns(weight="n")


def changed_verdicts(old: pl.DataFrame, new: pl.DataFrame) -> pl.DataFrame:
    """Turns for the worse come first."""
    both = new.with_columns(now=_STATE).join(old.filter(_HAS_ROWS).select("group_id", was=_STATE), on="group_id")
    now, was = (pl.col(name).cast(_STATES).to_physical().cast(pl.Int64) for name in ("now", "was"))
    return both.filter(now != was).with_columns(is_worse=now > was, weight=pl.when(now > was).then(now).otherwise(-now))

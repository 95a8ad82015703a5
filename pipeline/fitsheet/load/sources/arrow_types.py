"""The Arrow types that Polars lacks, in the nearest form that it has. Unasked, it panics on merely seeing them."""

import os
import re

import polars as pl
from polars.datatypes import DataTypeClass

_OFFSET = re.compile(r"([+-])(\d\d):?(\d\d)")
_MEAN_MONTH_MICROSECONDS = 2_629_800_000_000  # A twelfth of 365.25 days.


def admit_all_types() -> None:
    """Call before Polars opens a Parquet file or an Arrow stream. It has no other switches for these."""
    os.environ.setdefault("POLARS_IMPORT_INTERVAL_AS_STRUCT", "1")
    os.environ.setdefault("POLARS_IGNORE_TIMEZONE_PARSE_ERROR", "1")
    pl.Config.reload_env_vars()


def with_plain_types(chunk: pl.DataFrame) -> pl.DataFrame:
    """Intervals as durations, and instants in a zone such as +05:30 as the text that a CSV of them would hold."""
    return pl.DataFrame([_plain(column) for column in chunk])


def holds_interval(dtype: pl.DataType | DataTypeClass) -> bool:
    """At any depth."""
    if isinstance(dtype, pl.Struct):
        return _is_interval(dtype) or any(holds_interval(field.dtype) for field in dtype.fields)
    return isinstance(dtype, pl.List | pl.Array) and holds_interval(dtype.inner)


def _is_interval(dtype: pl.Struct) -> bool:
    return [field.name for field in dtype.fields] == ["months", "days", "nanoseconds"]


def _plain(column: pl.Series) -> pl.Series:
    dtype = column.dtype
    if isinstance(dtype, pl.Struct) and _is_interval(dtype):
        months, days, rest = (pl.col(field.name).cast(pl.Int64) for field in dtype.fields)
        length = pl.duration(days=days, microseconds=months * _MEAN_MONTH_MICROSECONDS + rest // 1000)
        return column.struct.unnest().select(length.alias(column.name)).to_series()
    if isinstance(dtype, pl.Datetime) and (offset := _OFFSET.fullmatch(dtype.time_zone or "")):
        sign, hours, minutes = offset.groups()
        clock = column.to_physical().cast(pl.Datetime(dtype.time_unit)).dt.offset_by(f"{sign}{hours}h{minutes}m")
        return clock.dt.to_string(f"%Y-%m-%dT%H:%M:%S%.f{sign}{hours}:{minutes}")
    return column

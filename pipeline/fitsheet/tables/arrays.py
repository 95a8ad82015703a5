"""From arrays to table columns."""

from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np
import polars as pl
from numpy.typing import NDArray

from fitsheet.tables.schemas import TEXT

Columns = dict[str, NDArray[Any] | pl.Series]


def choose(texts: Sequence[str | None] | pl.Series, places: NDArray[Any], dtype: pl.DataType = TEXT) -> pl.Series:
    """texts[place] for each place, without a Python string for each."""
    return pl.Series(texts, dtype=dtype)[places.astype(np.uint32)]  # Indexing skips the query engine.


def _series(name: str, values: NDArray[Any] | pl.Series) -> pl.Series:
    if isinstance(values, pl.Series):
        return values.alias(name)
    if values.dtype.kind == "f" and not (finite := np.isfinite(values)).all():
        return pl.Series(name, np.where(finite, values, np.nan), nan_to_null=True)
    return pl.Series(name, values)


def frame(columns: Mapping[str, NDArray[Any] | pl.Series]) -> pl.DataFrame:
    """NaN and infinity become null."""
    return pl.DataFrame([_series(name, values) for name, values in columns.items()])

"""What the groups' lines have in common, for `model.pool`. It holds only averages and medians, and no label."""

from dataclasses import dataclass, replace
from typing import NamedTuple

import numpy as np
import polars as pl

from fitsheet.model import Level, Model
from fitsheet.stats.algebra import Floats, Ints
from fitsheet.stats.shrinkage import Population


@dataclass(frozen=True)
class CommonUnits:
    """Each group is fitted about its own means. In these units, their lines can be compared."""

    origins: tuple[float, ...]
    """For each term."""
    centres: Floats
    """(p,), from those origins. Zero for a level, so that a group without it has a column of zeros."""
    scales: Floats
    y_centre: float
    y_scale: float
    weight: float


@dataclass(frozen=True)
class LinePrior:
    columns: tuple[str, ...]
    """The `column_keys` of the model that it was learnt under."""
    linked: Ints
    units: CommonUnits
    population: Population
    shared_in_time: Floats
    """(p,): the share of each coordinate's error that series have in common."""

    def under(self, model: Model) -> "LinePrior":
        """A split report's model lacks the levels that only other groups have."""
        keys = column_keys(model)
        if keys == self.columns:
            return self
        kept = np.array([self.columns.index(key) for key in keys])
        units = replace(self.units, centres=self.units.centres[kept], scales=self.units.scales[kept])
        linked = np.flatnonzero(np.isin(kept, self.linked))
        return LinePrior(keys, linked, units, self.population.of_columns(kept, self.linked), self.shared_in_time[kept])


class PoolingScore(NamedTuple):
    """Of `pool: true`, where it is not set."""

    error_ratio: float
    """Its held-out error over that of the groups' own lines."""
    is_recommended: bool


def column_keys(model: Model) -> tuple[str, ...]:
    """A level goes by its code, as its name may be private."""
    return tuple(
        f"{one.variable.column}={one.code}" if isinstance(one, Level) else one.name for one in model.coefficients
    )


def own_slopes(slopes: pl.DataFrame) -> pl.DataFrame:
    """These rows of `COEFFICIENTS` as they would be without pooling, which draws slopes together and makes them share
    their errors. A group that has no slope of its own is left out."""
    if slopes["borrowed"].null_count():
        return slopes
    own = slopes.drop_nulls("estimate")
    return own.with_columns(reported_estimate="estimate", reported_std_error="own_std_error", df="own_df")

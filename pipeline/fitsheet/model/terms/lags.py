"""A variable, and its values in the periods before."""

from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np

from fitsheet.model.term import POSITION, Combination, Line, Points, Slope
from fitsheet.stats.algebra import Floats, find_in_rows


@dataclass(frozen=True)
class Lags(Line):
    count: int

    has_memory = True

    @cached_property
    def coefficients(self) -> tuple[Slope, ...]:
        first, lags = self.slope, range(1, self.count + 1)
        return first, *(replace(first, name=f"lag({first.name}, {lag})", kind="lag", lag=lag) for lag in lags)

    @cached_property
    def slopes(self) -> tuple[Slope, ...]:
        return (replace(self.slope, name=f"total({self.slope.name})", kind="total"),)

    def combinations(self, at: Points) -> list[Combination]:
        return [Combination(self.slopes[0], {part.name: 1.0 for part in self.coefficients})]

    def history(self, sequence: Points, mask: Floats) -> Points:
        """NaN where the period is missing, as before the first."""
        values, position = self.slope.values(sequence), sequence[POSITION]
        earlier = {}
        for lag in self.coefficients[1:]:
            place, is_found = find_in_rows(position, position - lag.lag)
            earlier[lag.name] = np.where(is_found, np.take_along_axis(values, place, 1), np.nan)
        return earlier

    def columns(self, at: Points, origin: Floats) -> Floats:
        now = self.slope.values(at)
        columns: Floats = np.stack([now, *(at.get(lag.name, now) for lag in self.coefficients[1:])], axis=1)
        return columns - origin[:, None, None]

    def from_origin(self, origin: Floats) -> Floats:
        expansion = super().from_origin(origin)
        expansion[:, 0] = -origin[:, None]
        return expansion

"""A line whose slope changes at one place."""

from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np

from fitsheet.model.term import Combination, Points, ShapedTerm, Slope
from fitsheet.stats.algebra import Floats, ascending, quantile

_LEAST_ON_A_SIDE = 0.1  # The share of the rows, as is usual in a search for a break (Andrews, 1993).


@dataclass(frozen=True)
class Bend(ShapedTerm):
    """Its parameter is the place, in the variable's own units."""

    @cached_property
    def coefficients(self) -> tuple[Slope, ...]:
        change = replace(self.slope, name=f"bend({self.slope.name})", kind="bend")
        return replace(self.slope, side="below"), change

    @cached_property
    def slopes(self) -> tuple[Slope, ...]:
        return self.coefficients[0], replace(self.slope, name=f"above({self.slope.name})", kind="above", side="above")

    def combinations(self, at: Points) -> list[Combination]:
        return [Combination(self.slopes[1], {part.name: 1.0 for part in self.coefficients})]

    def bounds(self, rows: Points, mask: Floats) -> tuple[Floats, Floats]:
        ordered, count = ascending(rows[self.variable.column], mask > 0), mask.sum(axis=1).astype(np.int64)
        return quantile(ordered, count, _LEAST_ON_A_SIDE), quantile(ordered, count, 1 - _LEAST_ON_A_SIDE)

    def columns(self, at: Points, origin: Floats) -> Floats:
        values = self.slope.values(at)
        beyond = np.maximum(values - self.variable.on_scale(at[self.parameter_key]), 0)
        return np.stack([values - origin[:, None], beyond], axis=1)

    def derivative(self, at: Points) -> Floats:
        return np.heaviside(at[self.variable.column] - at[self.parameter_key], 0)

    def from_origin(self, origin: Floats) -> Floats:
        expansion = super().from_origin(origin)
        expansion[:, 0, 0] = -origin
        return expansion

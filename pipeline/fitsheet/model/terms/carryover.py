"""A stock that each period's value adds to, and of which a share carries over: Broadbent's (1979) adstock."""

from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np

from fitsheet.model.term import POSITION, Combination, Points, ShapedTerm, Slope
from fitsheet.stats.algebra import Floats, dot
from fitsheet.stats.autoregression import accumulated

LARGEST_SHARE = 0.95  # A half-life of 13 periods. Beyond it a stock cannot be told from a trend.


@dataclass(frozen=True)
class Carryover(ShapedTerm):
    """Its parameter is the share. The stock opens at nothing unless that is given. A missing period adds the mean."""

    has_memory = True

    @cached_property
    def coefficients(self) -> tuple[Slope, ...]:
        return (replace(self.slope, name=f"carryover({self.slope.name})", kind="carryover"),)

    @cached_property
    def slopes(self) -> tuple[Slope, ...]:
        return (replace(self.slope, name=f"total({self.slope.name})", kind="total"),)

    def combinations(self, at: Points) -> list[Combination]:
        lifetime = 1 / (1 - at[self.parameter_key][:, 0])
        return [Combination(self.slopes[0], {self.coefficients[0].name: lifetime, self.parameter_key: lifetime**2})]

    def bounds(self, rows: Points, mask: Floats) -> tuple[Floats, Floats]:
        return np.zeros(len(mask)), np.full(len(mask), LARGEST_SHARE)

    def history(self, sequence: Points, mask: Floats) -> Points:
        values, share = self.slope.values(sequence), sequence[self.parameter_key][:, :1]
        steps = np.diff(sequence[POSITION], axis=1, prepend=sequence[POSITION][:, :1] - 1)
        kept = share**steps
        mean = (dot(values, mask) / mask.sum(axis=1))[:, None]
        stock = accumulated(values + mean * (share - kept) / (1 - share), kept)
        opening = sequence.get(self.opening_key, np.zeros_like(share))[:, :1]
        remaining: Floats = np.cumprod(kept, axis=1, dtype=np.float64)
        stock += opening * remaining
        before = np.concatenate([opening, stock[:, :-1]], axis=1)
        return {
            self.coefficients[0].name: stock,
            self._derivative_key: accumulated(before, kept),
            self.remaining_key: remaining,
        }

    def columns(self, at: Points, origin: Floats) -> Floats:
        settled = self.slope.values(at) / (1 - at[self.parameter_key])
        return (at.get(self.coefficients[0].name, settled) - origin[:, None])[:, None]

    def derivative(self, at: Points) -> Floats:
        return at.get(self._derivative_key, self.slope.values(at) / (1 - at[self.parameter_key]) ** 2)

    def settled(self, rows: Points) -> Floats:
        return self.variable.in_units(rows[self.coefficients[0].name] * (1 - rows[self.parameter_key]))

    def from_origin(self, origin: Floats) -> Floats:
        expansion = super().from_origin(origin)
        expansion[:, 0, 0] = -origin
        return expansion

    @property
    def opening_key(self) -> str:
        """The stock before the first period."""
        return f"opening of {self.coefficients[0].name}"

    @property
    def remaining_key(self) -> str:
        """The share of that which is left in each period."""
        return f"remainder of {self.coefficients[0].name}"

    @property
    def _derivative_key(self) -> str:
        return f"derivative of {self.coefficients[0].name}"

"""A line, or a polynomial, in a number or a date."""

from dataclasses import dataclass
from functools import cached_property
from math import comb

import numpy as np

from fitsheet.model.term import Line, Points, Slope
from fitsheet.stats.algebra import Floats, dot


@dataclass(frozen=True)
class Polynomial(Line):
    degree: int = 1

    @cached_property
    def coefficients(self) -> tuple[Slope, ...]:
        first = self.slope
        higher = range(2, self.degree + 1)
        return first, *(Slope(f"{first.name}^{n}", "power", first.variable, first.response, n) for n in higher)

    def columns(self, at: Points, origin: Floats) -> Floats:
        shifted: Floats = (self.slope.values(at) - origin[:, None])[:, None]
        if self.degree == 1:
            return shifted
        return np.concatenate([shifted**power for power in range(1, self.degree + 1)], axis=1)

    def origin(self, rows: Points, mask: Floats) -> Floats:
        if self.degree == 1:
            return super().origin(rows, mask)
        # Powers about the mean are far less collinear, and make the first one the slope there.
        return np.asarray(dot(self.slope.values(rows), mask) / mask.sum(axis=1))

    def from_origin(self, origin: Floats) -> Floats:
        """The binomial expansion of (x - origin) to each power."""
        expansion = super().from_origin(origin)
        for power in range(1, self.degree + 1):
            for lower in range(power):
                expansion[:, lower, power - 1] = comb(power, lower) * (-origin) ** (power - lower)
        return expansion

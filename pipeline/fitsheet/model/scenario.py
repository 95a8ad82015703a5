"""What would be, were some inputs otherwise."""

from dataclasses import dataclass
from typing import Literal

import numpy as np

from fitsheet.model.variable import Variable
from fitsheet.stats.algebra import Floats

_NEAR_ZERO = 0.25  # Of its range. A spend comes this near to nothing, and a price does not.


@dataclass(frozen=True)
class Change:
    name: str
    """Of an x or a control, as the config spells it."""
    kind: Literal["times", "plus", "set"]
    value: float
    """For a category, the level's code."""

    def applied(self, values: Floats) -> Floats:
        if self.kind == "times":
            return values * self.value
        if self.kind == "plus":
            return values + self.value
        return np.full(values.shape, self.value)


@dataclass(frozen=True)
class Scenario:
    name: str
    changes: tuple[Change, ...]

    def part_name(self, change: Change) -> str:
        """Of one change made alone, in the `totals` table."""
        return f"{self.name}: {change.name}"


def counts_from_zero(x: Variable) -> bool:
    """Its contribution is measured against none of it. Any other x is measured against each group's lowest."""
    return x.has_true_zero and not x.is_logged and 0 <= x.low <= _NEAR_ZERO * x.span

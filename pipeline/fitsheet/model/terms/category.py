"""A label, as each level's difference from the baseline."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from fitsheet.model.term import Points, Slope, Term
from fitsheet.model.variable import Variable
from fitsheet.stats.algebra import Floats


@dataclass(frozen=True)
class Level(Slope):
    """How y differs at one level from the baseline."""

    code: int = 0

    @property
    def label(self) -> str:
        return self.variable.levels.names[self.code]

    @property
    def step(self) -> float:
        return 1.0

    def values(self, at: Points) -> Floats:
        codes = at[self.variable.column]
        return np.where(np.isnan(codes), np.nan, codes == self.code)


@dataclass(frozen=True)
class Category(Term):
    name: str
    """What its coefficients' names begin with."""
    x: Variable
    response: Variable

    is_smooth = False

    @property
    def variable(self) -> Variable:
        return self.x

    @cached_property
    def coefficients(self) -> tuple[Level, ...]:
        levels = self.x.levels
        return tuple(
            Level(f"{self.name}[{levels.names[code]}]", "level", self.x, self.response, code=code)
            for code in levels.order
            if code != levels.baseline
        )

    def columns(self, at: Points, origin: Floats) -> Floats:
        if not self.coefficients:
            groups, points = at[self.x.column].shape
            return np.empty((groups, 0, points))
        return np.stack([level.values(at) for level in self.coefficients], axis=1)

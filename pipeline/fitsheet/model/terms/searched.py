"""The doubt about a parameter that was searched for."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from fitsheet.model.term import Coefficient, Points, ShapedTerm, Term
from fitsheet.model.terms.carryover import Carryover
from fitsheet.model.variable import Variable
from fitsheet.stats.algebra import Floats


@dataclass(frozen=True)
class Searched(Term):
    """A term's derivative by its parameter. Its coefficient is zero, but it widens intervals as in R's `nls`."""

    of: ShapedTerm

    is_smooth = False

    @property
    def variable(self) -> Variable:
        return self.of.variable

    @cached_property
    def coefficients(self) -> tuple[Coefficient, ...]:
        return (Coefficient(self.of.parameter_key, "parameter"),)

    def columns(self, at: Points, origin: Floats) -> Floats:
        return self.of.derivative(at)[:, None]


@dataclass(frozen=True)
class Opening(Searched):
    """The same for the stock that a carry-over opens with, in the groups that have one."""

    of: Carryover

    @cached_property
    def coefficients(self) -> tuple[Coefficient, ...]:
        return (Coefficient(self.of.opening_key, "parameter"),)

    def columns(self, at: Points, origin: Floats) -> Floats:
        nothing = np.zeros_like(at[self.variable.column])
        has_opening = at.get(self.of.opening_key, nothing) != 0
        return np.where(has_opening, at.get(self.of.remaining_key, nothing), 0)[:, None]

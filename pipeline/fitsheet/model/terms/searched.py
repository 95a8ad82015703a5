"""The doubt about a parameter that was searched for."""

from dataclasses import dataclass
from functools import cached_property

from fitsheet.model.term import Coefficient, Points, Shaped, Term
from fitsheet.model.variable import Variable
from fitsheet.stats.algebra import Floats


@dataclass(frozen=True)
class Searched(Term):
    """A term's derivative by its parameter. Its coefficient is zero, but it widens intervals as in R's `nls`."""

    of: Shaped

    is_smooth = False

    @property
    def variable(self) -> Variable:
        return self.of.variable

    @cached_property
    def coefficients(self) -> tuple[Coefficient, ...]:
        return (Coefficient(self.of.parameter_key, "parameter"),)

    def columns(self, at: Points, origin: Floats) -> Floats:
        return self.of.derivative(at)[:, None]

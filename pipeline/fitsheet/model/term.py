"""What every kind of term offers to the fit and to the reader."""

import math
from abc import ABC, abstractmethod
from dataclasses import dataclass
from functools import cached_property
from typing import ClassVar, Literal, NamedTuple

import numpy as np

from fitsheet.model.variable import Variable
from fitsheet.stats.algebra import Floats

Points = dict[str, Floats]
"""The inputs at some rows or points, in their own units: a (G, M) array for each `Variable.column`.

Terms add their parameters and their `history` under keys of their own.
"""
POSITION = "position"
"""The key of each row's period, counted from its series' first."""

_LARGEST_EXPONENT = 700  # A float overflows soon after.
# A slope is quoted for a step of more than 1 if x spans this much, and y less than a twentieth of that.
_WIDE_SPAN, _FAINT_SLOPE = 300, 1 / 20
_LARGEST_STEP = 1000.0  # One wild x must not set the step for every group.


def percent_change(log_ratio: float) -> float:
    return 100 * math.expm1(min(log_ratio, _LARGEST_EXPONENT))


@dataclass(frozen=True)
class Coefficient:
    name: str
    """Its `term` in the coefficients table."""
    kind: str
    """Its `term_kind` there."""


@dataclass(frozen=True)
class Slope(Coefficient):
    """A coefficient that tells how y changes with a variable."""

    variable: Variable
    response: Variable
    power: int = 1
    lag: int = 0
    side: Literal["below", "above"] | None = None
    """Of a bend."""

    def values(self, at: Points) -> Floats:
        """(G, M): what it multiplies, on the model's scale."""
        return self.variable.on_scale(at[self.variable.column])

    @property
    def is_elasticity(self) -> bool:
        return self.variable.is_logged and self.response.is_logged

    @cached_property
    def step(self) -> float:
        """The rise that it is quoted for: 1, unless that is more than the whole range, or y would hardly move."""
        x = self.variable
        if x.is_date:
            return x.date_unit[1]
        y_span = 100 if self.response.is_logged else self.response.span
        is_faint = _WIDE_SPAN <= x.span < math.inf and y_span < _FAINT_SLOPE * x.span and not x.is_time
        if 0 < x.span < 1 or is_faint:
            return min(10.0 ** math.floor(math.log10(x.span / 3)), _LARGEST_STEP)
        return 1.0

    def effect(self, estimate: float) -> float:
        """The change in y over one `step`, or over 1% of a logged x: in y's units, or in percent if y is logged."""
        if self.is_elasticity:
            return estimate  # By convention an elasticity of 2 reads as 2% per 1%, not as the exact 2.01%.
        if self.variable.is_logged:
            return estimate / 100
        change = estimate * self.step
        return percent_change(change) if self.response.is_logged else change


class Combination(NamedTuple):
    """A slope that is a weighted sum of coefficients, by their names. It exists where the first of them does."""

    slope: Slope
    weights: dict[str, Floats | float]


class Term(ABC):
    """Some columns of the design, c of them. Each kind has a file in `terms/`, and `configured.py` chooses it."""

    is_smooth: ClassVar[bool] = True
    """A line through a few rows can estimate it, as it could not a column for each level."""
    has_memory: ClassVar[bool] = False

    @property
    def has_every_level(self) -> bool:
        """Its columns are flags of which each row sets one, so beside an intercept a group's first is left out."""
        return False

    @property
    @abstractmethod
    def variable(self) -> Variable:
        """What it reads."""

    @property
    @abstractmethod
    def coefficients(self) -> tuple[Coefficient, ...]:
        """One for each column."""

    @property
    def slopes(self) -> tuple[Slope, ...]:
        """What sums up its effect, where it is the question: some of its coefficients or of its `combinations`."""
        return tuple(one for one in self.coefficients if isinstance(one, Slope) and one.power == 1)

    @abstractmethod
    def columns(self, at: Points, origin: Floats) -> Floats:
        """(G, c, M), measured from each group's `origin`. Points without a `history` have always been as they are."""

    def combinations(self, at: Points) -> list[Combination]:
        return []

    def history(self, sequence: Points, mask: Floats) -> Points:
        """What it remembers at each row of these series."""
        return {}

    def settled(self, rows: Points) -> Floats:
        """The value that, if it had always been so, would act as each row's history does. Charts draw rows there."""
        return rows[self.variable.column]

    def origin(self, rows: Points, mask: Floats) -> Floats:
        """(G,): a value inside the data to measure from, so that an x near 1e15 keeps its digits."""
        return np.zeros(len(mask))

    def from_origin(self, origin: Floats) -> Floats:
        """(G, 1 + c, c): what each column's coefficient adds to the intercept and to the `coefficients`."""
        count = len(self.coefficients)
        return np.tile(np.eye(1 + count, count, -1), (len(origin), 1, 1))


@dataclass(frozen=True)
class Line(Term):
    """A term in a number or a date."""

    slope: Slope
    """That of a plain line in it."""

    @property
    def variable(self) -> Variable:
        return self.slope.variable

    def origin(self, rows: Points, mask: Floats) -> Floats:
        return self.variable.on_scale(rows[self.variable.column][:, 0])


@dataclass(frozen=True)
class ShapedTerm(Line):
    """A term with a parameter, on which only its last column depends."""

    parameter: float | None
    """None to search for it in each group."""

    @property
    def is_searched(self) -> bool:
        return self.parameter is None

    @property
    def parameter_key(self) -> str:
        return f"parameter of {self.coefficients[-1].name}"

    @abstractmethod
    def bounds(self, rows: Points, mask: Floats) -> tuple[Floats, Floats]:
        """(G,) each: where to search."""

    @abstractmethod
    def derivative(self, at: Points) -> Floats:
        """(G, M): of its last column by the parameter, up to a factor."""

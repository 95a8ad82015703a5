"""The model as a whole."""

from dataclasses import dataclass, replace
from functools import cached_property
from itertools import accumulate, pairwise

import numpy as np

from fitsheet.config.model import Intervals, Season
from fitsheet.model.term import Coefficient, Line, Points, ShapedTerm, Slope, Term
from fitsheet.model.terms.polynomial import Polynomial
from fitsheet.model.terms.searched import Searched
from fitsheet.model.terms.season import Seasonal
from fitsheet.model.variable import Variable
from fitsheet.stats.algebra import Floats


def x_column(index: int) -> str:
    return f"x_{index}"


@dataclass(frozen=True)
class Model:
    response: Variable
    inputs: tuple[Variable, ...]
    """All that a row or a point has beside y and the time: each x, the controls, the weights and the cluster."""
    questions: tuple[Term, ...]
    """The terms in x, which the report is about."""
    adjustments: tuple[Term, ...]
    """The terms that are only held fixed."""
    absorbed: tuple[Variable, ...]
    """Categories that are held fixed too, but have too many levels for a column each."""
    time: Variable | None
    weights: Variable | None
    cluster: Variable | None
    intervention: float | None
    """The time from which rows are compared with the fit, and are not part of it."""
    has_intercept: bool
    confidence: float
    intervals: Intervals
    predicts: bool
    """Predictions are asked of it, or a baseline for an intervention."""
    looks_ahead: bool
    """It is a time series, and predictions are asked of it."""

    @property
    def terms(self) -> tuple[Term, ...]:
        return self.questions + self.adjustments

    @cached_property
    def x(self) -> tuple[Variable, ...]:
        """The questions' variables, in the config's order."""
        return tuple(term.variable for term in self.questions)

    @cached_property
    def controls(self) -> tuple[Variable, ...]:
        held = {term.variable for term in self.adjustments}.union(self.absorbed).difference(self.x)
        return tuple(variable for variable in self.inputs if variable in held)

    @cached_property
    def shaped(self) -> tuple[ShapedTerm, ...]:
        return tuple(term for term in self.terms if isinstance(term, ShapedTerm))

    @property
    def has_memory(self) -> bool:
        return any(term.has_memory for term in self.terms)

    @cached_property
    def without_searches(self) -> "Model":
        """As if its parameters had been given."""
        return replace(self, adjustments=tuple(term for term in self.adjustments if not isinstance(term, Searched)))

    @cached_property
    def measures(self) -> tuple[Variable, ...]:
        """All that a row holds: y, the inputs, and the time."""
        return self.response, *self.inputs, *filter(None, [self.time])

    @cached_property
    def coefficients(self) -> tuple[Coefficient, ...]:
        """One for each column of the design, in order."""
        intercept = [Coefficient("intercept", "intercept")] if self.has_intercept else []
        return *intercept, *(coefficient for term in self.terms for coefficient in term.coefficients)

    @cached_property
    def slopes(self) -> tuple[Slope, ...]:
        """The k that the checks guard and the report words. A polynomial's is its slope at the mean x."""
        return tuple(slope for term in self.questions for slope in term.slopes)

    @cached_property
    def reported(self) -> tuple[Coefficient, ...]:
        """The `coefficients`, then the slopes that combine some of them."""
        combined = (slope for term in self.terms for slope in term.slopes if slope not in term.coefficients)
        return *self.coefficients, *combined

    @cached_property
    def watched(self) -> tuple[Slope, ...]:
        """The coefficients whose moves from run to run are news."""
        powers = (one for one in self.coefficients if isinstance(one, Slope) and one.kind in ("power", "trend"))
        return *self.slopes, *powers

    def term_of(self, coefficient: Coefficient) -> Term | None:
        """None for the intercept."""
        return next((term for term in self.terms if coefficient in (*term.coefficients, *term.slopes)), None)

    @cached_property
    def places(self) -> tuple[slice, ...]:
        """Each term's columns in the design."""
        ends = accumulate((len(term.coefficients) for term in self.terms), initial=int(self.has_intercept))
        return tuple(slice(start, stop) for start, stop in pairwise(ends))

    @cached_property
    def slope_places(self) -> list[int]:
        """Among the `reported`."""
        return [self.reported.index(slope) for slope in self.slopes]

    def places_of_kind(self, kind: str, among: tuple[Term, ...] | None = None) -> list[int]:
        names = {one.name for term in (self.terms if among is None else among) for one in term.coefficients}
        return [place for place, one in enumerate(self.coefficients) if one.kind == kind and one.name in names]

    @cached_property
    def own_columns(self) -> list[int]:
        """The places of the columns that are an x, a control or a level of one, and not derived from them."""
        own: list[int] = []
        for term, place in zip(self.terms, self.places, strict=True):
            if term.variable.is_category:
                own += range(place.start, place.stop)
            elif isinstance(term, Line) and term.slope.kind != "trend":
                own.append(place.start)
        return own

    @cached_property
    def smooth_columns(self) -> int:
        """How many of the design's first columns a line through a few rows can estimate."""
        rough = (place.start for term, place in zip(self.terms, self.places, strict=True) if not term.is_smooth)
        return next(rough, len(self.coefficients))

    def slope_values(self, at: Points) -> Floats:
        """(G, k, M): what each of the `slopes` multiplies."""
        return np.stack([slope.values(at) for slope in self.slopes], axis=1)

    @cached_property
    def named(self) -> dict[str, Coefficient]:
        """The `reported` by their `term` in the table."""
        return {coefficient.name: coefficient for coefficient in self.reported}

    @cached_property
    def degree(self) -> int:
        """Above 1, the model is a curve, which no one slope sums up."""
        return max((term.degree for term in self.questions if isinstance(term, Polynomial)), default=1)

    @property
    def is_polynomial(self) -> bool:
        """Each x enters as a plain line or a polynomial."""
        return all(isinstance(term, Polynomial) for term in self.questions)

    @cached_property
    def trend(self) -> Slope | None:
        """The slope on time, where time is held fixed and is not an x."""
        lines = (term.slope for term in self.adjustments if isinstance(term, Line))
        return next((slope for slope in lines if slope.variable.is_time), None)

    @cached_property
    def season(self) -> Season | None:
        return next((term.season for term in self.adjustments if isinstance(term, Seasonal)), None)

    @cached_property
    def time_as_x(self) -> Variable | None:
        return next((x for x in self.x if x.is_time), None)

    @cached_property
    def spread_drivers(self) -> tuple[Variable | None, ...]:
        """What the size of the errors may depend on: each x, the fitted value (None), and time."""
        drivers: list[Variable | None] = [x for x in self.x if not x.is_category]
        if self.has_other_terms or len(self.coefficients) > 2 or self.degree > 1 or not drivers:
            drivers.append(None)
        if self.time and not self.time_as_x:
            drivers.append(self.time)
        if self.weights and self.weights not in drivers:
            drivers.append(self.weights)
        return tuple(drivers)

    @property
    def follows_time(self) -> bool:
        """It has a line in time, as an x or as the trend."""
        return self.trend is not None or self.time_as_x is not None

    @property
    def is_all_time(self) -> bool:
        """Time is its only x."""
        return all(x.is_time for x in self.x)

    @property
    def is_forecast(self) -> bool:
        """The report's job is a forecast, and not the effect of an x."""
        return self.looks_ahead and self.is_all_time

    @property
    def has_other_terms(self) -> bool:
        """An x is seen with something else held fixed."""
        return len(self.without_searches.terms) > 1 or bool(self.absorbed)

    @property
    def rate(self) -> float:
        """The share of the time that an interval may miss."""
        return 1 - self.confidence

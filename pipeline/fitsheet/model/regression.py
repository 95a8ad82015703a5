"""The model, and how a config makes one."""

from collections.abc import Mapping
from dataclasses import dataclass, replace
from functools import cached_property
from itertools import accumulate, pairwise

import numpy as np

from fitsheet.config import Config
from fitsheet.config.model import Column, Intervals, Season
from fitsheet.model.term import Coefficient, Points, Slope, Term
from fitsheet.model.terms.polynomial import Polynomial
from fitsheet.model.terms.season import Seasonal
from fitsheet.model.variable import ColumnKind, Variable
from fitsheet.stats.algebra import Floats


def x_column(index: int) -> str:
    return f"x_{index}"


@dataclass(frozen=True)
class Model:
    response: Variable
    questions: tuple[Term, ...]
    """The terms in x, which the report is about."""
    adjustments: tuple[Term, ...]
    """The terms that are only held fixed."""
    time: Variable | None
    has_intercept: bool
    confidence: float
    intervals: Intervals

    @property
    def terms(self) -> tuple[Term, ...]:
        return self.questions + self.adjustments

    @cached_property
    def x(self) -> tuple[Variable, ...]:
        """The questions' variables, in the config's order."""
        return tuple(dict.fromkeys(variable for term in self.questions for variable in term.inputs))

    @cached_property
    def measures(self) -> tuple[Variable, ...]:
        """All that a row holds: y, each x, and the time."""
        return self.response, *self.x, *filter(None, [self.time])

    @cached_property
    def coefficients(self) -> tuple[Coefficient, ...]:
        """One for each column of the design, in order."""
        intercept = [Coefficient("intercept", "intercept")] if self.has_intercept else []
        return *intercept, *(coefficient for term in self.terms for coefficient in term.coefficients)

    @cached_property
    def slopes(self) -> tuple[Slope, ...]:
        """The k that the checks guard and the report words. A polynomial's is its slope at the mean x."""
        asked = (coefficient for term in self.questions for coefficient in term.coefficients)
        return tuple(slope for slope in asked if isinstance(slope, Slope) and slope.power == 1)

    @cached_property
    def places(self) -> tuple[slice, ...]:
        """Each term's columns in the design."""
        ends = accumulate((len(term.coefficients) for term in self.terms), initial=int(self.has_intercept))
        return tuple(slice(start, stop) for start, stop in pairwise(ends))

    @cached_property
    def slope_places(self) -> list[int]:
        return [self.coefficients.index(slope) for slope in self.slopes]

    def slope_values(self, at: Points) -> Floats:
        """(G, k, M): what each of the `slopes` multiplies."""
        return np.stack([slope.values(at) for slope in self.slopes], axis=1)

    @cached_property
    def named(self) -> dict[str, Coefficient]:
        """The `coefficients` by their `term` in the table."""
        return {coefficient.name: coefficient for coefficient in self.coefficients}

    @cached_property
    def degree(self) -> int:
        """Above 1, the model is a curve, which no one slope sums up."""
        return max((term.degree for term in self.questions if isinstance(term, Polynomial)), default=1)

    @cached_property
    def trend(self) -> Slope | None:
        """The slope on time, where time is held fixed and is not an x."""
        return next((one for one in self.coefficients if isinstance(one, Slope) and one.kind == "trend"), None)

    @cached_property
    def season(self) -> Season | None:
        return next((term.season for term in self.adjustments if isinstance(term, Seasonal)), None)

    @cached_property
    def time_as_x(self) -> Variable | None:
        return next((x for x in self.x if x.is_time), None)

    @cached_property
    def spread_drivers(self) -> tuple[Variable | None, ...]:
        """What the size of the errors may depend on: each x, the fitted value (None), and time."""
        drivers: list[Variable | None] = list(self.x)
        if self.has_other_terms or self.degree > 1:
            drivers.append(None)
        if self.time and not self.time_as_x:
            drivers.append(self.time)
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
    def has_other_terms(self) -> bool:
        """An x is seen with something else held fixed."""
        return len(self.terms) > 1

    @property
    def rate(self) -> float:
        """The share of the time that an interval may miss."""
        return 1 - self.confidence


def configured_model(
    config: Config, kinds: Mapping[str, ColumnKind], ranges: Mapping[str, tuple[float, float]]
) -> Model:
    """`kinds` and `ranges` are what the data say of each column, by the config's name."""
    settings = config.model

    def variable(name: str, column: str) -> Variable:
        described = config.columns.get(name, Column())
        label, unit = described.label or name, described.unit or ""
        return Variable(
            name, column, label, unit, kinds[name], *ranges[name], name in settings.log, name == settings.time
        )

    response = variable(settings.y, "y_value")
    time = replace(variable(settings.time, "time_value"), is_logged=False) if settings.time else None
    our_names = {"intercept": settings.intercept, "trend": settings.trend}

    questions: list[Term] = []
    for index, name in enumerate(settings.x):
        x = variable(name, x_column(index))
        term = f"log({name})" if x.is_logged else name
        if our_names.get(term):  # Terms are a key of the table.
            term = f"`{term}`"
        questions.append(Polynomial(Slope(term, "predictor", x, response), settings.degree))

    adjustments: list[Term] = []
    if time and settings.trend:
        adjustments.append(Polynomial(Slope("trend", "trend", time, response)))
    if time and settings.season:
        adjustments.append(Seasonal(time, settings.season))
    return Model(
        response,
        tuple(questions),
        tuple(adjustments),
        time,
        settings.intercept,
        settings.confidence,
        settings.intervals,
    )

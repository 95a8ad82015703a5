"""One of the user's columns, as the model sees it."""

import re
from dataclasses import dataclass, field
from typing import Literal

import numpy as np

from fitsheet.days import longest_unit
from fitsheet.stats.algebra import Floats

ColumnKind = Literal["number", "date", "timestamp", "category"]

_DEGREES = re.compile(r"(?:° ?|deg(?:rees?)? ?)?(?:[CF]|celsius|fahrenheit)", re.IGNORECASE)
_NAMES_A_TEMPERATURE = re.compile(r"(?:^| )temp(?:erature)?(?: (?:c|f|celsius|fahrenheit|max|min|avg|mean))*$")
_YEAR_AS_A_WORD = re.compile(r"(?:(?<![a-zA-Z])|(?<=[a-z])(?=[A-Z]))(?i:year|yr|fy|jahr)(?![a-z])")
_CALENDAR_YEARS = (1000, 2500)
_NEARLY_SPANNED = 1.1  # Twelve month starts span eleven months, and still deserve a slope per year.


def is_temperature(name: str, unit: str) -> bool:
    """In degrees Celsius or Fahrenheit. A stated unit decides, and `temp_staff` is no temperature."""
    if unit:
        return bool(_DEGREES.fullmatch(unit))
    words = re.sub(r"[\W_]+|(?<=[a-z])(?=[A-Z])", " ", name).strip().lower()
    return bool(_NAMES_A_TEMPERATURE.search(words))


@dataclass(frozen=True)
class Levels:
    """A category's labels. In our tables a level is its code: its place among the `names`, as a float."""

    names: tuple[str, ...] = ()
    order: tuple[int, ...] = ()
    """The codes of those that usable rows have, in reading order."""
    baseline: int = 0


@dataclass(frozen=True)
class Variable:
    name: str
    """As the config spells it."""
    column: str
    """In our own tables, such as `y_value` or `x_0`."""
    label: str
    unit: str
    kind: ColumnKind
    low: float
    high: float
    """Its range over all groups."""
    is_logged: bool = False
    is_time: bool = False
    is_switch: bool = False
    """It is only ever 0 or 1."""
    levels: Levels = field(default=Levels(), compare=False, repr=False)

    @property
    def span(self) -> float:
        return self.high - self.low

    @property
    def is_category(self) -> bool:
        return self.kind == "category"

    @property
    def is_date(self) -> bool:
        return self.kind in ("date", "timestamp")

    @property
    def is_year(self) -> bool:
        """It holds calendar years as numbers. Its name and its values must both say so."""
        is_named_so = bool(_YEAR_AS_A_WORD.search(self.name)) and not self.unit
        first, last = _CALENDAR_YEARS
        return self.kind == "number" and is_named_so and first <= self.low <= self.high <= last

    @property
    def is_amount(self) -> bool:
        """It is a quantity, and not a place on a calendar."""
        return self.kind == "number" and not (self.is_time or self.is_year)

    @property
    def has_true_zero(self) -> bool:
        """A temperature has none, so neither its logarithm nor a share of it means anything."""
        return not is_temperature(self.name, self.unit)

    @property
    def date_unit(self) -> tuple[str, float]:
        """The unit that a slope on this date is quoted in, and its days."""
        return longest_unit(self.span * _NEARLY_SPANNED)

    def on_scale(self, values: Floats) -> Floats:
        """From its own units to the model's scale."""
        return np.log(values) if self.is_logged else values

    def in_units(self, values: Floats) -> Floats:
        """From the model's scale to its own units."""
        return np.exp(values) if self.is_logged else values

"""The user's columns, values and slopes in words, shared by findings, changes and the report."""

import math
import unicodedata

from fitsheet.days import DAYS_PER_YEAR
from fitsheet.language.numbers import UNDEFINED, Numbers
from fitsheet.tables.dataset import Study

_LARGEST_EXPONENT = 700
_BILLION = 1e9
_LARGEST_STEP = 1000.0  # One wild x must not set the step for every group.


def longest_unit(days: float) -> tuple[str, float]:
    """The longest unit of time that fits in so many days, and its own days."""
    units = (("year", DAYS_PER_YEAR), ("month", DAYS_PER_YEAR / 12), ("day", 1.0))
    return next((unit for unit in units if days >= unit[1]), ("hour", 1 / 24))


class Vocabulary:
    """All methods return plain text. Columns go by the config's names."""

    def __init__(self, study: Study) -> None:
        self.study = study
        self.model = study.model
        self._spans = {name: high - low for name, (low, high) in study.ranges.items()}
        self.settings = study.config.model
        self.numbers = Numbers(study.config.report.locale)

    def label(self, column: str) -> str:
        described = self.study.config.columns.get(column)
        return (described and described.label) or column

    def unit(self, column: str) -> str:
        described = self.study.config.columns.get(column)
        return (described and described.unit) or ""

    def amount(self, column: str, value: float | None, digits: int = 3) -> str:
        """A quantity or a difference in the column's unit: "$40.03", "1,500 sq ft", "30 days"."""
        if value is None or not math.isfinite(value):
            return UNDEFINED
        unit = self.unit(column) if self.study.kinds[column] == "number" else "days"
        size, sign = abs(value), "−" if value < 0 else ""
        text = self.numbers.number(size, digits)
        if _BILLION <= size < 1000 * _BILLION:
            text = f"{self.numbers.number(size / _BILLION, digits)}\N{NO-BREAK SPACE}billion"
        if unit and unicodedata.category(unit[-1]) == "Sc" and (len(unit) == 1 or unit[:-1].isupper()):
            cents = self.numbers.fixed(size, 2)
            in_cents = text == f"{cents}0" or (len(text) == len(cents) - 1 and 0.1 <= size < 100)
            return f"{sign}{unit}{cents if in_cents else text}"
        return sign + text + (unit if unit in ("", "%") else f"\N{NO-BREAK SPACE}{unit}")

    def value(self, column: str, value: float | None, step: str | None = None, digits: int = 3) -> str:
        """A value of the column: an amount, a date, or a year without a thousands mark."""
        if value is None:
            return UNDEFINED
        if self.study.kinds[column] != "number":
            return self.numbers.date(value, step)
        if column == self.settings.time or "year" in column.lower():
            return f"{value:.10g}"
        return self.amount(column, value, digits)

    def date_unit(self, column: str) -> tuple[str, float]:
        """The unit that a slope on this date is quoted in, and its days: the longest that the data span."""
        return longest_unit(self._spans.get(column, DAYS_PER_YEAR) * 1.1)

    def step_size(self, x: str) -> float:
        """1, unless that is more than the whole range of x, or so little of it that y would hardly move."""
        if self.study.kinds[x] != "number":
            return self.date_unit(x)[1]
        span = self._spans.get(x, 1.0)
        y_span = 100 if self.settings.y in self.settings.log else self._spans.get(self.settings.y, span)
        if 0 < span < 1 or (300 <= span < math.inf and y_span < span / 20 and x != self.settings.time):
            return min(10.0 ** math.floor(math.log10(span / 3)), _LARGEST_STEP)
        return 1.0

    def step(self, x: str) -> str:
        """The rise in x that a slope is quoted for: "per sq ft", "per year", "per 1% more Price"."""
        if x in self.settings.log:
            return f"per 1% more {self.label(x)}"
        if self.study.kinds[x] != "number":
            return f"per {self.date_unit(x)[0]}"
        if (size := self.step_size(x)) != 1:
            rise = self.amount(x, size, digits=1)
            return f"per {rise}" if self.unit(x)[1:] and len(self.settings.x) == 1 else f"per {rise} of {self.label(x)}"
        if x.lower() == "year" and not self.unit(x):
            return "per year"
        if not (unit := self.unit(x)):
            return f"per unit of {self.label(x)}"
        if unit == "%":
            return f"per point of {self.label(x)}"
        one = self.amount(x, 1)
        return f"per {unit}" if one.startswith("1") and len(self.settings.x) == 1 else f"per {one} of {self.label(x)}"

    def effect(self, x: str, slope: float) -> float:
        """The change in y over `step(x)`: in y's units, or in percent if y is logged."""
        if x in self.settings.log:  # By convention an elasticity of 2 reads as 2% per 1%, not as the exact 2.01%.
            return slope if self.settings.y in self.settings.log else slope / 100
        slope *= self.step_size(x)
        return 100 * math.expm1(min(slope, _LARGEST_EXPONENT)) if self.settings.y in self.settings.log else slope

    def slope(self, x: str, slope: float | None, digits: int = 3) -> str:
        """A slope's `effect` with its unit, to stand before `step(x)`: "$40.03" or "−1.20%"."""
        if slope is None or not math.isfinite(slope):
            return UNDEFINED
        if self.settings.y in self.settings.log:
            return f"{self.numbers.number(self.effect(x, slope), digits)}%"
        return self.amount(self.settings.y, self.effect(x, slope), digits)

    def slope_name(self, x: str) -> str:
        if len(self.settings.x) > 1 and self.label(x) not in self.step(x):
            return f"the slope of {self.label(x)}"
        return "the mid-range slope" if self.settings.degree > 1 else "the slope"

    def other_slope(self, x: str, other: float, slope: float) -> str:
        """As in "the slope is $78.30, not $40.03, per sq ft"."""
        return f"{self.slope_name(x)} is {self.slope(x, other)}, not {self.slope(x, slope)}, {self.step(x)}"

    def error(self, size: float | None, rough: bool = False) -> str:
        """A size on the model's scale, such as sigma: an amount of y, or a percentage if y is logged."""
        if size is not None and self.settings.y in self.settings.log:
            return f"{self.numbers.number(100 * math.expm1(min(size, _LARGEST_EXPONENT)), 2)}%"
        if size is not None and rough:
            return self.amount(self.settings.y, float(f"{size:.2g}"), 2)
        return self.amount(self.settings.y, size)

    def moment(self, time: float, step: str | None) -> str:
        """A value of `model.time` that can stand alone in a sentence: "Mar 2024", "1992" or "week 17"."""
        column = self.settings.time or ""
        text = self.value(column, time, step)
        is_plain_number = self.study.kinds[column] == "number" and "year" not in column.lower()
        return f"{self.label(column)} {text}" if is_plain_number else text

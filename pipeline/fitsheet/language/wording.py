"""The user's columns, values, slopes and rows in words. Findings, changes and the report all build on these."""

import math
import re
import unicodedata
from collections.abc import Sequence

from fitsheet.language.numbers import UNDEFINED, Numbers
from fitsheet.model import Level, Slope, Variable
from fitsheet.model.term import percent_change
from fitsheet.tables.dataset import Study
from fitsheet.tables.evidence import RowName

_BILLION = 1e9
_SCALED_UNIT = re.compile(r"(.+?) ?(k|m|mn|bn|K|M|B)")  # Such as $m, which goes around its figure.
_NAMES_A_SCALE = re.compile(r"\b(?:thousand|[mb]illion|000)s?\b", re.IGNORECASE)
_SEEMS_PLURAL = re.compile(r"[a-z]{3,}[^su]s|feet", re.IGNORECASE)
_BARE_LABEL = re.compile(r"true|false|yes|no|[\d.]+|.", re.IGNORECASE)
_UNBROKEN = "\N{NO-BREAK SPACE}"

_PLURAL_UNITS = {
    *("years", "months", "weeks", "days", "hours", "minutes", "seconds", "degrees", "units", "points"),
    *("miles", "yards", "metres", "meters", "kilometres", "kilometers", "acres", "hectares"),
    *("grams", "kilograms", "pounds", "ounces", "tons", "tonnes", "litres", "liters", "gallons", "dollars", "euros"),
}
_GROUP_NOUNS = {"city": "cities", "country": "countries", "county": "counties", "branch": "branches"} | {
    noun: f"{noun}s"
    for noun in (
        *("region", "area", "district", "state", "market", "neighborhood", "neighbourhood", "site", "plant"),
        *("store", "shop", "office", "team", "department", "product", "brand", "channel", "customer", "school"),
    )
}


class Wording:
    """All methods return plain text."""

    def __init__(self, study: Study) -> None:
        self.study, self.model = study, study.model
        self.numbers = Numbers(study.config.report.locale)
        self.y = study.model.response.label
        self.level = f"{self.numbers.number(round(100 * study.model.confidence, 4))}%"
        """Of every interval."""
        self.is_in_points = study.model.response.unit == "%" or study.model.response.name in study.percentages
        """y is a percentage, so a difference with a % sign would be read as a relative one."""
        name = " ".join(study.by_labels).lower()
        self.group, self.groups = (name, _GROUP_NOUNS[name]) if name in _GROUP_NOUNS else ("group", "groups")
        """Such as "city" and "cities", where the one `by` column has a name whose plural we know."""

    def group_count(self, count: int) -> str:
        return self.numbers.count(count, self.group, self.groups)

    def amount(self, variable: Variable, value: float | None, digits: int = 3) -> str:
        """A quantity or a difference in the variable's unit: "$40.03", "1,500 sq ft", "30 days"."""
        if value is None or not math.isfinite(value):
            return UNDEFINED
        unit = "days" if variable.is_date else variable.unit
        size, sign = abs(float(value)), "−" if value < 0 else ""
        text = self.figure(variable, size, digits)
        if not unit and size < _BILLION:
            return sign + text
        if (scaled := _SCALED_UNIT.fullmatch(unit)) and is_currency(scaled[1]):
            return sign + scaled[1] + self.numbers.number(size, digits) + scaled[2]
        if _BILLION <= size < 1000 * _BILLION and not is_scaled(unit):
            text = f"{self.numbers.number(size / _BILLION, digits)}{_UNBROKEN}billion"
        if is_currency(unit):
            return sign + unit + text
        if text == "1" and unit.lower() in _PLURAL_UNITS:
            unit = unit[:-1]
        return sign + text + (unit if unit in ("", "%") else _UNBROKEN + unit)

    def figure(self, variable: Variable, value: float, digits: int = 3) -> str:
        """An amount without its unit. Small sums of money have their cents."""
        text = self.numbers.number(value, digits)
        if not is_currency(variable.unit):
            return text
        cents = self.numbers.fixed(value, 2)
        is_near_cents = text == f"{cents}0" or (len(text) == len(cents) - 1 and 0.1 <= abs(value) < 100)
        return cents if is_near_cents else text

    def y_amount(self, value: float | None, digits: int = 3) -> str:
        return self.amount(self.model.response, value, digits)

    def y_gap(self, value: float | None, digits: int = 3) -> str:
        """A difference between two values of y."""
        return self.as_gap(self.y_amount(value, digits))

    def as_gap(self, amount: str) -> str:
        return _in_points(amount) if self.is_in_points else amount

    def gap(self, variable: Variable, value: float, digits: int = 3) -> str:
        """A difference between two of its values."""
        amount = self.amount(variable, value, digits)
        return _in_points(amount) if variable.unit == "%" else amount

    def y_range(self, low: float | None, high: float | None, digits: Sequence[int] = (3, 3)) -> str:
        """With a unit that follows the figure given once: "12 to 15 kg"."""
        first, last = map(self.y_amount, (low, high), digits)
        return last if first == last else f"{first.removesuffix(_UNBROKEN + self.model.response.unit)} to {last}"

    def value(self, variable: Variable, value: float | None, step: str | None = None, digits: int = 3) -> str:
        """An amount, a date as coarse as the series' `step`, or a year without a thousands mark."""
        if value is None:
            return UNDEFINED
        if variable.is_category:
            return variable.levels.names[int(value)] if value >= 0 else "a level that is gone"
        if variable.is_date:
            return self.numbers.date(value, step)
        return self.amount(variable, value, digits) if variable.is_amount else f"{value:.10g}"

    def baseline(self, category: Variable) -> str:
        return self.value(category, category.levels.baseline)

    def baseline_name(self, category: Variable) -> str:
        """The same, to stand alone."""
        return level_name(category, self.baseline(category))

    def subject(self, slope: Slope) -> str:
        """What a coefficient is of: "Price", or "Rank: Professor"."""
        return f"{slope.variable.label}: {slope.label}" if isinstance(slope, Level) else slope.variable.label

    def error(self, size: float | None, rough: bool = False) -> str:
        """A size on the model's scale, such as sigma: an amount of y, or a percentage if y is logged."""
        if size is not None and self.model.response.is_logged:
            return f"{self.numbers.number(percent_change(size), 2)}%"
        if size is not None and rough:
            return self.y_gap(float(f"{size:.2g}"), 2)
        return self.y_gap(size)

    def moment(self, time: float | None, step: str | None) -> str:
        """A time that can stand alone in a sentence: "Mar 2024", "1992" or "week 17"."""
        variable = self.model.time
        if variable is None or time is None:
            return UNDEFINED
        text = self.value(variable, time, step)
        return text if variable.is_date or variable.is_year else f"{variable.label} {text}"

    def row_name(self, row: RowName, *, bare: bool = False) -> str:
        """Its id, else its period, else its number. A `bare` id lacks its column's label, as under a heading."""
        if row.label is not None:
            return row.label if bare else f"{self.study.id_label} {row.label}"
        if row.time is not None:
            return self.moment(row.time, row.step)
        return f"row {row.number}"

    def effect(self, slope: Slope, estimate: float | None, digits: int = 3) -> str:
        """With its unit, to stand before `step`: "$40.03" or "−1.20%"."""
        if estimate is None or not math.isfinite(estimate):
            return UNDEFINED
        if slope.response.is_logged:
            return f"{self.numbers.number(slope.effect(estimate), digits)}%"
        return self.y_gap(slope.effect(estimate), digits)

    def is_switch(self, slope: Slope) -> bool:
        """Its x is 0 or 1, so there is no "more" of it."""
        x = slope.variable
        return x.is_amount and x.is_switch and slope.kind == "predictor" and not slope.lag

    def step(self, slope: Slope) -> str:
        """The rise in x that a slope is quoted for: "per sq ft", "per year", "per 1% more Price"."""
        x, is_only_x = slope.variable, len(self.model.x) == 1
        if x.is_category:
            return f"against {self.baseline_name(x)}"
        if self.is_switch(slope):
            return f"where {x.label} is 1"
        if x.is_logged:
            return f"per 1% more {x.label}"
        if x.is_date:
            return f"per {x.date_unit[0]}"
        if slope.step != 1:
            rise = self.amount(x, slope.step, digits=1)
            return f"per {rise}" if len(x.unit) > 1 and is_only_x else f"per {rise} of {x.label}"
        if x.name.lower() == "year" and not x.unit:
            return "per year"
        if x.is_year:
            return f"per year of {x.label}"
        if not x.unit:
            return f"per unit of {x.label}"
        if x.unit == "%":
            return f"per point of {x.label}"
        if x.unit.lower() in _PLURAL_UNITS:
            return f"per {x.unit[:-1]}" if is_only_x else f"per {x.unit[:-1]} of {x.label}"
        if _SEEMS_PLURAL.fullmatch(x.unit):
            return f"per unit of {x.label} ({x.unit})"
        if is_currency(x.unit):
            return f"per {self.amount(x, 1)} of {x.label}"
        return f"per {x.unit}" if is_only_x else f"per {x.unit} of {x.label}"

    def slope_name(self, slope: Slope) -> str:
        if isinstance(slope, Level):
            return f"the difference for {slope.label}"
        if self.is_switch(slope) and slope.kind != "total":
            return "the difference"
        if slope.side:
            return f"the slope {slope.side} the bend"
        if slope.kind == "total":
            return "the total effect" if len(self.model.x) == 1 else f"the total effect of {slope.variable.label}"
        if len(self.model.x) > 1 and slope.variable.label not in self.step(slope):
            return f"the slope of {slope.variable.label}"
        return "the mid-range slope" if self.model.degree > 1 else "the slope"

    def other_slope(self, slope: Slope, other: float, estimate: float) -> str:
        """As in "the slope is $78.30, not $40.03, per sq ft"."""
        sizes = f"{self.effect(slope, other)}, not {self.effect(slope, estimate)}"
        return f"{self.slope_name(slope)} is {sizes}, {self.step(slope)}"


def _in_points(amount: str) -> str:
    if amount == UNDEFINED:
        return amount
    figure = amount.removesuffix("%")
    return f"{figure}{_UNBROKEN}{'point' if figure.removeprefix('−') == '1' else 'points'}"


def is_bare(label: str) -> bool:
    """A level's label that says nothing without its column's, as a flag's or a code's does not."""
    return bool(_BARE_LABEL.fullmatch(label))


def level_name(category: Variable, label: str) -> str:
    return f"{category.label} {label}" if is_bare(label) else label


def is_scaled(unit: str) -> bool:
    """Such as $m or "thousands", after which "million" would read as nonsense."""
    money = _SCALED_UNIT.fullmatch(unit)
    return bool(money and is_currency(money[1])) or bool(_NAMES_A_SCALE.search(unit))


def is_currency(unit: str) -> bool:
    """Such as $ or NZ$, which stand before the figure."""
    return bool(unit) and unicodedata.category(unit[-1]) == "Sc" and (len(unit) == 1 or unit[:-1].isupper())

"""A row of `TOTALS` in words: a plan's sum, or the difference that a scenario, an x or an intervention makes."""

import math
from collections.abc import Mapping
from dataclasses import dataclass, replace
from typing import Any, Self

from fitsheet.language.grammar import listed
from fitsheet.language.wording import Wording, is_scaled
from fitsheet.model.scenario import Change, Scenario

_WELL_BELOW_ZERO = 0.1  # Of a column's range. A few refunds take less.
_MOST_DIGITS, _MILLION = 4, 1e6
_OF_Y = ("reported_estimate", "reported_low", "reported_high")
_UNBROKEN = "\N{NO-BREAK SPACE}"


@dataclass(frozen=True)
class ToldSum:
    words: Wording
    total: Mapping[str, Any]

    @property
    def estimate(self) -> float:
        return float(self.total["reported_estimate"])

    @property
    def ends(self) -> tuple[float, float] | None:
        low, high = self.total["reported_low"], self.total["reported_high"]
        return None if low is None or high is None else (low, high)

    @property
    def is_clear(self) -> bool:
        return self.ends is not None and (self.ends[0] > 0 or self.ends[1] < 0)

    @property
    def precision(self) -> float:
        """Figures are shown to the second digit of this, the interval's reach: later ones mean nothing."""
        reach = (self.ends[1] - self.ends[0]) / 2 if self.ends else 0
        return float(max(reach, abs(self.estimate) / 10 ** (_MOST_DIGITS - 2)))

    def rounded(self, value: float, parts: int = 1) -> float:
        """One of so many parts of it."""
        if not (unit := self.precision / parts):
            return value / parts
        # An end near zero keeps a digit, as its side is the point.
        return round(value / parts, 1 - math.floor(math.log10(unit))) or float(f"{value / parts:.1g}")

    def amount(self, value: float, parts: int = 1) -> str:
        return self.written(self.rounded(value, parts))

    def written(self, shown: float) -> str:
        """With all the digits that rounding has left."""
        words = self.words
        digits = max(len(f"{abs(shown):.9e}".partition("e")[0].replace(".", "").rstrip("0")), 1)
        if is_scaled(words.model.response.unit) or not _MILLION <= abs(shown) < 1000 * _MILLION:
            return words.y_amount(shown, digits)
        in_full, in_millions = words.numbers.fixed(abs(shown)), words.numbers.number(abs(shown) / _MILLION, digits)
        return words.y_amount(shown).replace(in_full, f"{in_millions}{_UNBROKEN}million")

    def _range(self, low: str, high: str) -> str:
        """With a unit that follows the figure given once."""
        return f"{low.removesuffix(_UNBROKEN + self.words.model.response.unit)} to {high}"

    def signed_span(self, parts: int = 1) -> str:
        return self._range(*(self.signed(end, parts) for end in self.ends)) if self.ends else "unknown"

    def signed(self, value: float, parts: int = 1) -> str:
        return f"{'+' if value > 0 else ''}{self.amount(value, parts)}"

    def directed(self, value: float) -> str:
        return f"{self.amount(abs(value))} {direction(value)}"

    @property
    def span(self) -> str:
        """Of a plain sum."""
        return self._range(*map(self.amount, self.ends)) if self.ends else "unknown"

    @property
    def directed_span(self) -> str:
        """To follow the `directed` estimate, whose direction it repeats only where it holds zero."""
        if not self.ends:
            return "unknown"
        if self.is_clear:
            return self._range(*map(self.amount, sorted(map(abs, self.ends))))
        return " to ".join(map(self.directed, self.ends))

    @property
    def share(self) -> str:
        """Of the base, without its sign; empty if there is none to speak of."""
        growth = self.total["growth"]
        return "" if growth is None else f"{self.words.numbers.number(abs(100 * growth), 2)}%"


@dataclass(frozen=True)
class ToldDifference(ToldSum):
    """In a percentage it is in points, with no share beside it to be taken for them."""

    def amount(self, value: float, parts: int = 1) -> str:
        return self.words.as_gap(super().amount(value, parts))

    def _range(self, low: str, high: str) -> str:
        return super()._range(low.partition(_UNBROKEN)[0] if self.words.is_in_points else low, high)

    @property
    def share(self) -> str:
        return "" if self.words.is_in_points else super().share


@dataclass(frozen=True)
class ToldWhatIf(ToldDifference):
    """A scenario or a contribution, which always says whether it is a sum of rows or their mean."""

    is_mean: bool

    @classmethod
    def of(cls, words: Wording, total: Mapping[str, Any]) -> Self:
        """Rows that are not periods seldom make a whole, so their mean leads unless y is said to add up."""
        told = cls(words, total, words.study.is_averaged)
        return told if told.is_mean or total["periods"] or words.study.config.predict.totals else told._per_row()

    def _per_row(self) -> Self:
        means = {name: self.total[name] and self.total[name] / self.total["rows"] for name in _OF_Y}
        return replace(self, total={**self.total, **means}, is_mean=True)

    @property
    def how(self) -> str:
        return "on average" if self.is_mean else "in all"

    @property
    def size(self) -> str:
        return f"{self.directed(self.estimate)} {self.how} ({self.directed_span})"

    @property
    def other_way(self) -> str:
        """A sentence with the sum beside a mean, or the mean beside a sum. Empty if y does not add up."""
        if self.words.study.is_averaged or not self.is_clear or self.total["rows"] == 1:
            return ""
        if not self.is_mean:
            mean = self._per_row()
            return f"On average, each row would be {mean.directed(mean.estimate)}."
        sums = {name: self.total[name] * self.total["rows"] for name in _OF_Y}
        whole = ToldDifference(self.words, sums)
        return f"Summed over the rows, that is {whole.directed(whole.estimate)}."

    def if_changed(self, scenario: Scenario) -> str:
        """Such as "With Price 5% higher, Units would be 41,000 lower in all (35,000 to 47,000), or 4.5%"."""
        opening, y = f"With {changes_told(self.words, scenario)}", self.words.y
        if self.ends == (0, 0):
            return f"{opening}, {y} would be the same"
        if not self.is_clear:
            return f"{opening}, the data cannot tell which way {y} would move: {self.size}"
        share = f", or {self.share}" if self.share else ""
        return f"{opening}, {y} would be {self.size}{share}"


def direction(value: float) -> str:
    return "lower" if value < 0 else "higher"


def changes_told(words: Wording, scenario: Scenario) -> str:
    return listed(change_told(words, change) for change in scenario.changes)


def change_told(words: Wording, change: Change) -> str:
    x = next(variable for variable in words.model.inputs if variable.name == change.name)
    if change.kind == "set":
        return f"{x.label} {'as' if x.is_category else 'at'} {words.value(x, change.value)}"
    if change.kind == "times":
        percent = words.numbers.number(float(f"{abs(100 * change.value - 100):.6g}"), 2)
        if -x.low > _WELL_BELOW_ZERO * x.span:  # Those rows move the other way.
            return f"{x.label} {percent}% {'further from' if change.value > 1 else 'nearer to'} zero"
        return f"{x.label} {percent}% {direction(change.value - 1)}"
    return f"{x.label} {words.gap(x, abs(change.value), 2)} {direction(change.value)}"

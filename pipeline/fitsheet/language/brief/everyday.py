"""Amounts, ranges and effects as a manager would say them. No verb here needs to know if y's label is a plural."""

import math
from collections.abc import Mapping
from typing import Any

from fitsheet.language.differences_told import ToldSum, direction
from fitsheet.language.wording import Wording, is_currency, level_name
from fitsheet.model import Level, Slope

_LEVEL = 0.0005  # A smaller change would read as 0.0%.
_DIGITS = 2  # Of an effect. Its range seldom bears more.
_PLAIN, _MOST_DECIMALS = (0.01, 1e6), 4  # Beyond these sizes, `ToldSum` has better ways to write an estimate.
_FEWEST_UNITS = 20  # An estimate is told to a twentieth of itself at least: 91 homes, but 14.1 months.
_SEVERAL_YEARS = 1100  # Days. A trend as long as this is dated by its first year alone.
_LARGE = 0.1  # From this change on, a decimal says nothing.


def estimated(words: Wording, record: Mapping[str, Any], like: Mapping[str, Any] | None = None) -> tuple[str, str]:
    """An estimate of y, and its range without a unit, to one decimal place that the range can bear.

    The range is empty if it is unknown. It is rounded no more than `like`, the first of those that it is listed with.
    """
    told = ToldSum(words, record)
    if told.ends is None or told.ends[0] >= told.ends[1]:
        return told.amount(told.estimate), ""
    if (decimals := _decimals_borne(told)) is None:
        return told.amount(told.estimate), bare(words, told.span)
    if like and (of_first := _decimals_borne(ToldSum(words, like))) is not None:
        decimals = max(decimals, of_first)
    places = 2 if decimals == 1 and is_currency(words.model.response.unit) else max(decimals, 0)

    def shown(value: float) -> str:
        rounded = round(value, decimals)
        usual = words.figure(words.model.response, abs(rounded))
        return words.y_amount(rounded).replace(usual, words.numbers.fixed(abs(rounded), places))

    return shown(told.estimate), " to ".join(bare(words, shown(end)) for end in told.ends)


def _decimals_borne(told: ToldSum) -> int | None:
    """None without a range, or for an estimate of no plain size."""
    if told.ends is None or told.ends[0] >= told.ends[1] or not _PLAIN[0] <= abs(told.estimate) < _PLAIN[1]:
        return None
    reach = math.floor(math.log10((told.ends[1] - told.ends[0]) / 2))
    wanted = math.floor(math.log10(abs(told.estimate) / _FEWEST_UNITS))
    return min(max(-reach, min(1 - reach, -wanted)), _MOST_DECIMALS)


def as_recorded(words: Wording, value: float) -> str:
    """An actual y, without a last zero that the data may not have."""
    return words.y_amount(value, 2 if float(f"{value:.2g}") == value else 3)


def bare(words: Wording, amount: str) -> str:
    """Without a unit that follows the figure, as once in a sentence is enough."""
    return amount.removesuffix(f"\N{NO-BREAK SPACE}{words.model.response.unit}")


def likely(span: str) -> str:
    return f" (likely {span})" if span else ""


def percent(words: Wording, share: float) -> str:
    """Without its sign."""
    return words.numbers.percent(abs(share), 0 if abs(share) >= _LARGE else 1)


def against(words: Wording, value: float, earlier: float, when: str) -> str:
    """Such as "6.6% up on Jul 2014". A change from zero or a loss, or in a percentage, is in y's units."""
    change, is_percentage = value - earlier, words.is_in_points
    if abs(change) <= _LEVEL * abs(earlier):
        return f"level with {when}"
    if earlier > 0 and value >= 0 and not is_percentage:
        return change_on(words, change / earlier, when)
    size = f"{words.numbers.number(abs(change), 2)} points" if is_percentage else words.y_amount(abs(change))
    return f"{size} {'up' if change > 0 else 'down'} on {when}"


def change_on(words: Wording, growth: float, when: str) -> str:
    if abs(growth) <= _LEVEL:
        return f"level with {when}"
    return f"{percent(words, growth)} {'up' if growth > 0 else 'down'} on {when}"


def size(words: Wording, slope: Slope, estimate: float) -> str:
    """Of an effect, without its sign."""
    return words.effect(slope, estimate, _DIGITS).removeprefix("−")


def signed_size(words: Wording, slope: Slope, estimate: float) -> str:
    return f"{'−' if estimate < 0 else '+'}{size(words, slope, estimate)}"


def directed(words: Wording, slope: Slope, estimate: float) -> str:
    return f"{size(words, slope, estimate)} {direction(estimate)}"


def caption(words: Wording, slope: Slope) -> str:
    """Its `condition`, where there is no "higher" or "lower" for a "than" to follow."""
    return condition(words, slope, against="compared with")


def condition(words: Wording, slope: Slope, against: str = "") -> str:
    """What an effect is for: "for each extra sq ft of Living area", "a year", "for Female than for Male"."""
    x = slope.variable
    if isinstance(slope, Level):
        return f"for {level_name(x, slope.label)} {against or 'than for'} {words.baseline_name(x)}"
    if words.is_switch(slope):
        return f"where {x.label} is 1 {against or 'than where it is'} 0"
    if x.is_logged:
        return f"for each 1% rise in {x.label}"
    step = words.step(slope).removeprefix("per ")
    if x.is_time:
        return f"per {step}".replace("per unit of ", "per ")
    if not step.endswith(f" of {x.label}"):
        step += f" of {x.label}"
    return f"for each extra {step}"


def effect(words: Wording, slope: Slope, estimate: float, start: float | None) -> str:
    """A clause. `start` is the lowest x, from which a trend is measured."""
    if slope.variable.is_time:
        first = words.moment(start, "year" if slope.variable.span > _SEVERAL_YEARS else None)
        verb = "rose" if estimate > 0 else "fell"
        return f"{words.y} {verb} by about {size(words, slope, estimate)} {condition(words, slope)} since {first}"
    return f"{words.y} came out about {directed(words, slope, estimate)} {condition(words, slope)}"


def effect_span(words: Wording, slope: Slope, low: float, high: float) -> str:
    """Such as "$110 to $150 higher", or "10% lower to 1.5% higher"."""
    if low < 0 < high:
        return f"{directed(words, slope, low)} to {directed(words, slope, high)}"
    near, far = sorted((low, high), key=abs)
    return f"{size(words, slope, near)} to {directed(words, slope, far)}"

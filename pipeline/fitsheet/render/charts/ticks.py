"""An axis' extent, and round values along it in the reader's locale."""

import math
from dataclasses import dataclass
from datetime import datetime
from functools import lru_cache
from typing import Literal

import numpy as np
from babel import Locale
from babel.dates import format_skeleton
from babel.numbers import format_compact_decimal
from numpy.typing import ArrayLike

from fitsheet.days import DAYS_PER_MONTH
from fitsheet.language import Numbers, Vocabulary
from fitsheet.language.numbers import to_datetime

Ruler = Literal["number", "count", "log", "year", "date", "none"]
Tick = tuple[float, str]

_PADDING = 0.05
_COMPACT_FROM = 10_000
_PLAIN_RANGE = (1e-4, 1e15)
_MINUTE_STEPS = (1, 5, 15, 30, 60, 180, 360, 720)


@dataclass(frozen=True)
class Axis:
    low: float
    high: float
    ruler: Ruler
    title: str

    @classmethod
    def around(cls, *values: ArrayLike, ruler: Ruler = "number", title: str = "") -> "Axis":
        """Holds all the values that can be shown, with a little room at both ends."""
        known = np.concatenate([np.asarray(part, dtype=float).ravel() for part in values])
        known = np.log(known[known > 0]) if ruler == "log" else known
        known = known[np.isfinite(known)]
        low, high = (float(known.min()), float(known.max())) if known.size else (0.0, 1.0)
        size = max(abs(low), abs(high))
        room = (high - low) * _PADDING if high - low > size * 1e-13 else size * _PADDING or 1
        ends = (math.exp(low - room), math.exp(high + room)) if ruler == "log" else (low - room, high + room)
        return cls(*ends, ruler, title)

    @property
    def length(self) -> float:
        return math.log(self.high / self.low) if self.ruler == "log" else self.high - self.low

    def widened(self, share: float) -> tuple[float, float]:
        """The ends, each moved out by this share of the length."""
        if self.ruler == "log":
            factor = (self.high / self.low) ** share
            return self.low / factor, self.high * factor
        room = (self.high - self.low) * share
        return self.low - room, self.high + room


def column_axis(words: Vocabulary, column: str, *values: ArrayLike, title: str = "{}") -> Axis:
    """An axis in one of the user's columns. `title` holds a place for the column's label."""
    ruler: Ruler = "log" if column in words.settings.log else "number"
    if words.study.kinds[column] != "number":
        ruler = "date"
    elif ruler == "number" and (column == words.settings.time or "year" in column.lower()):
        ruler = "year"
    remarks = ", ".join(filter(None, [words.unit(column), "log scale" if ruler == "log" else ""]))
    return Axis.around(*values, ruler=ruler, title=title.format(words.label(column)) + (remarks and f" ({remarks})"))


def ticks(axis: Axis, wanted: int, numbers: Numbers) -> list[Tick]:
    """About `wanted` ticks, and two at least."""
    if axis.ruler == "none":
        return []
    if axis.ruler == "date":
        return _date_ticks(axis, wanted, numbers.locale)
    if axis.ruler == "log" and axis.high / axis.low > 8:
        compact = axis.high >= 10 * _COMPACT_FROM
        return [(value, _labels([value], value, numbers, compact)[0]) for value in _log_values(axis, wanted)]
    values, step = _round_values(axis.low, axis.high, wanted, whole=axis.ruler == "count")
    if axis.ruler == "year":
        return [(value, f"{value:.12g}") for value in values]
    largest = max(map(abs, values), default=0)
    labels = _labels(values, step, numbers, largest >= _COMPACT_FROM and step >= largest / 500)
    return list(zip(values, labels, strict=True))


def round_step(rough: float) -> float:
    """The nearest of 1, 2 and 5 times a power of ten."""
    power = 10.0 ** math.floor(math.log10(rough))
    return power * next(step for step, limit in ((1, 1.45), (2, 3.2), (5, 7.1), (10, 99)) if rough / power < limit)


def _round_values(low: float, high: float, wanted: int, *, whole: bool = False) -> tuple[list[float], float]:
    step = max(round_step((high - low) / wanted), whole)
    places = range(math.ceil(low / step), math.floor(high / step) + 1)
    if len(places) < 2 and not (whole and step == 1):
        return _round_values(low, high, wanted + 1, whole=whole)
    return [place * step for place in places], step


def _log_values(axis: Axis, wanted: int) -> list[float]:
    powers = range(math.floor(math.log10(axis.low)), math.ceil(math.log10(axis.high)) + 1)
    for multiples in ((1, 2, 5), (1, 3), (1,)):
        values = [m * 10.0**power for power in powers for m in multiples if axis.low <= m * 10.0**power <= axis.high]
        if len(values) <= wanted + 2:
            return values
    return values[:: math.ceil(len(values) / wanted)]


def _labels(values: list[float], step: float, numbers: Numbers, compact: bool) -> list[str]:
    largest = max(map(abs, values), default=0)
    if largest and not _PLAIN_RANGE[0] <= largest < _PLAIN_RANGE[1]:
        return [numbers.number(value, 1 + _power(abs(value) or step) - _power(step)) for value in values]
    if compact and step >= 500:
        return [_compact(value, numbers.locale) for value in values]
    return [numbers.fixed(value, max(0, -_power(step))) for value in values]


def _power(value: float) -> int:
    return math.floor(math.log10(value) + 1e-9)


@lru_cache(maxsize=1024)
def _compact(value: float, locale: Locale) -> str:
    text = format_compact_decimal(abs(value), locale=locale, fraction_digits=3)
    if text.isdigit():  # The locale has no short form for this size.
        text = Numbers(str(locale)).fixed(abs(value))
    return "−" + text if value < 0 else text


def _date_ticks(axis: Axis, wanted: int, locale: Locale) -> list[Tick]:
    """Days since 1970, at whole years, months, days or times of day."""
    rough = (axis.high - axis.low) / wanted
    if rough < 0.6:
        step = next(minutes for minutes in (*_MINUTE_STEPS, 1440) if minutes >= rough * 1440) / 1440
        values = [place * step for place in range(math.ceil(axis.low / step), math.floor(axis.high / step) + 1)]
        moments = [(value, to_datetime(value)) for value in values]
        return [(value, _date(at, "Hm" if at.hour or at.minute else "MMMd", locale)) for value, at in moments]
    if rough < 20:
        step = next(days for days in (1, 2, 7, 14) if days >= rough / 1.5)
        chosen = range(math.ceil(axis.low / step) * step, math.floor(axis.high) + 1, step)
        return [(day, _date(to_datetime(day), "MMMd", locale)) for day in chosen]
    months = rough / DAYS_PER_MONTH
    stride = next((n for n in (1, 2, 3, 6) if n >= months / 1.3), 0) or 12 * max(1, int(round_step(months / 12)))
    first, last = (int(np.datetime64(math.floor(end), "D").astype("datetime64[M]").astype(int)) for end in _ends(axis))
    starts = [np.datetime64(month, "M") for month in range(first + 1, last + 1) if (month + 1970 * 12) % stride == 0]
    days = [int(start.astype("datetime64[D]").astype(int)) for start in starts]
    return [(day, _date(to_datetime(day), "y" if stride >= 12 else "yMMM", locale)) for day in days]


def _ends(axis: Axis) -> tuple[float, float]:
    """Within the years 1 to 9999, which Python's dates can hold."""
    return max(axis.low, -719_000), min(axis.high, 2_932_000)


@lru_cache(maxsize=1024)
def _date(moment: datetime, skeleton: str, locale: Locale) -> str:
    return format_skeleton(skeleton, moment, locale=locale)

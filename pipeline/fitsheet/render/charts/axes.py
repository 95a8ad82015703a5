"""An axis' extent, and how densely and in what format Vega is to mark it."""

import math
from dataclasses import replace
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from fitsheet.days import DAYS_PER_MONTH, DAYS_PER_YEAR
from fitsheet.language import Numbers
from fitsheet.language.d3_locale import date_format, short_number
from fitsheet.model import Model, Variable
from fitsheet.render.charts.plot import SHORT_FORMAT, Axis, Ruler

_PADDING = 0.05
_ROUNDING_ERROR = 1e-13
_SHORT_FROM = 10_000
_FINEST_SHORT_STEP = 1 / 500  # Of the largest tick. Any finer, and "1.2345M" is no easier to read than its digits.
_PLAIN_RANGE = (1e-4, 1e15)
_NARROW_LOG_RATIO = 8  # Within it, a log axis has too few of 1, 2, 5, 10 and is marked evenly.


def around(*values: ArrayLike, ruler: Ruler = "number", title: str = "", field: str = "") -> Axis:
    """Holds all the values that can be shown, with a little room at both ends."""
    known = np.concatenate([np.asarray(part, dtype=float).ravel() for part in values])
    known = np.log(known[known > 0]) if ruler == "log" else known
    known = known[np.isfinite(known)]
    low, high = (float(known.min()), float(known.max())) if known.size else (0.0, 1.0)
    size = max(abs(low), abs(high))
    room = (high - low) * _PADDING if high - low > size * _ROUNDING_ERROR else size * _PADDING or 1
    ends = (math.exp(low - room), math.exp(high + room)) if ruler == "log" else (low - room, high + room)
    return Axis(*ends, ruler, title, field)


def variable_axis(variable: Variable, *values: ArrayLike, title: str = "{}", field: str = "") -> Axis:
    """An axis in one of the user's columns. `title` holds a place for its label."""
    ruler: Ruler = "number" if variable.is_amount else "year"
    remarks = [variable.unit] if variable.unit else []
    if variable.is_date:
        ruler = "date"
    elif variable.is_logged:
        ruler = "log"
        remarks.append("log scale")
    title = title.format(variable.label)
    axis = around(*values, ruler=ruler, title=f"{title} ({', '.join(remarks)})" if remarks else title, field=field)
    # Nothing lies between a switch's 0 and 1, but an axis of its fitted values may reach neither.
    return replace(axis, ruler="count") if variable.is_switch and axis.low <= 0 and axis.high >= 1 else axis


def time_axis(model: Model, *times: ArrayLike) -> Axis:
    """Dates and years need no title."""
    time = model.time
    assert time is not None
    axis = variable_axis(time, *times, field="time")
    return replace(axis, title="") if time.is_date or time.is_year else axis


def round_step(rough: float) -> float:
    """The nearest of 1, 2 and 5 times a power of ten, as Vega's ticks have it."""
    power = 10.0 ** math.floor(math.log10(rough))
    return min((power * multiple for multiple in (1, 2, 5, 10)), key=lambda step: abs(math.log(step / rough)))


def marking(axis: Axis, wanted: int, numbers: Numbers) -> tuple[dict[str, Any], list[str]]:
    """The properties that ask Vega for about so many ticks, and labels as wide as the widest that it will write."""
    if axis.ruler in ("category", "none"):
        return {}, list(axis.names)
    if axis.ruler == "date":
        return _dates(axis, wanted, numbers)
    if axis.ruler == "log" and axis.high / axis.low > _NARROW_LOG_RATIO:
        values = _decades(axis, wanted)
        style, labels = _number_format(values, values[0], numbers, is_short=axis.high >= 10 * _SHORT_FROM)
        return {"values": values, "format": style.replace("f", "~f")}, labels  # No "10.00" for the sake of "0.01".

    step = round_step((axis.high - axis.low) / wanted)
    values = _multiples(axis, step)
    if len(values) < 2:
        return marking(axis, wanted + 1, numbers)
    if axis.ruler == "count":  # Vega's own `tickMinStep` can leave a tick at a half, labelled as a whole.
        whole = _multiples(axis, max(step, 1))
        return {"values": whole, "format": ",d"}, [numbers.fixed(value) for value in whole]
    if axis.ruler == "year" and axis.length >= 2:
        step = max(step, 1)
        values = _multiples(axis, step)
    largest = max(map(abs, values))
    is_short = largest >= _SHORT_FROM and step >= max(500, largest * _FINEST_SHORT_STEP)
    style, labels = _number_format(values, step, numbers, is_short=is_short)
    if axis.ruler == "number":
        return {"tickCount": wanted, "format": style}, labels
    return {"values": values, "format": ".12~r" if axis.ruler == "year" else style}, labels


def _multiples(axis: Axis, step: float) -> list[float]:
    return [place * step for place in range(math.ceil(axis.low / step), math.floor(axis.high / step) + 1)]


def _decades(axis: Axis, wanted: int) -> list[float]:
    """Left to itself, Vega rules a log axis at each of 1 to 9."""
    powers = range(math.floor(math.log10(axis.low)), math.ceil(math.log10(axis.high)) + 1)
    for multiples in ((1, 2, 5), (1, 3), (1,)):
        values = [m * 10.0**power for power in powers for m in multiples if axis.low <= m * 10.0**power <= axis.high]
        if len(values) <= wanted + 2:
            return values
    return values[:: math.ceil(len(values) / wanted)]


def _number_format(values: list[float], step: float, numbers: Numbers, *, is_short: bool) -> tuple[str, list[str]]:
    largest, finest = max(map(abs, values)), math.floor(math.log10(step) + 1e-9)
    if not _PLAIN_RANGE[0] <= largest < _PLAIN_RANGE[1]:
        decimals = min(15, math.floor(math.log10(largest) + 1e-9) - finest)
        return f".{decimals}~e", [f"{value:.{decimals}e}".replace("-", "−") for value in values]
    if is_short:
        return SHORT_FORMAT, [short_number(value, numbers.locale) for value in values]
    decimals = max(0, -finest)
    return f",.{decimals}f", [numbers.fixed(value, decimals) for value in values]


def _dates(axis: Axis, wanted: int, numbers: Numbers) -> tuple[dict[str, Any], list[str]]:
    """Vega words a tick by the largest unit that starts there, so among days, 1 January must read as a day too."""
    wanted += 1  # Vega's steps of time are far apart, and it may leave a short axis with one tick.
    if axis.length >= 2:  # Whole days, or thinning might leave only the noons.
        wanted = min(wanted, int(axis.length))
    step = axis.length / wanted
    time, day, month = (date_format(skeleton, numbers.locale) for skeleton in ("Hm", "MMMd", "yMMM"))
    formats = {"minutes": time, "hours": time, "date": day, "week": day, "month": month, "year": "%Y"}
    # It takes the step that is nearest by ratio: of a quarter and a year, or of a week and a month.
    if step < DAYS_PER_YEAR / 2:
        formats["year"] = month
    if step < DAYS_PER_MONTH / 2.1:
        formats["year"] = formats["month"] = day
    return {"tickCount": wanted, "format": formats | {"quarter": formats["month"]}}, ["May 2000"]

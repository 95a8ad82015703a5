"""The stretch of time that `as_of` and `window` keep."""

import math
import re

import polars as pl

from fitsheet.config import Config
from fitsheet.config.data import WINDOW
from fitsheet.errors import ConfigError
from fitsheet.load.cells.dates import to_days, to_moments
from fitsheet.load.rows.values import Values

_INTERVALS = {"hour": "h", "day": "d", "week": "w", "month": "mo", "quarter": "q", "year": "y"}
_INSTANT = 1e-9  # Of a day: under 0.1 ms.
YEARS = (1000, 3000)


def shifted(days: float, interval: str) -> float:
    return float(to_days(to_moments(pl.Series([days])).dt.offset_by(interval)).item())


def as_of_bounds(config: Config, is_date: bool, values: Values) -> tuple[float, float]:
    """`as_of` on the scale of the time column, and the last time that it covers: a month lasts to its end."""
    text = config.data.as_of
    assert text
    if not is_date and re.fullmatch(r"\d{4}-\d\d-\d\d", text):
        text = text[:4]  # A scheduler passes a date, and the time column holds years.
    start = float(values.read([text], is_date, [config.origin.place("data", "as_of")]).item())
    if not (is_date and (period := values.period(text))):
        return start, start
    following = shifted(start, period)
    return following - 1, following - _INSTANT


def window_start(config: Config, latest: float, is_date: bool) -> float:
    """The time after which rows are in the window that ends at the latest time."""
    match = WINDOW.fullmatch(config.data.window or "")
    assert match
    count, unit = int(match[1]), (match[2] or "").lower()
    place, time = config.origin.place("data", "window"), config.model.time
    if not is_date:
        is_named = re.search(rf"(?:(?<![a-zA-Z])|(?<=[a-z])(?=[A-Z]))(?i:{unit}s?)(?![a-z])", time or "")
        if unit and not is_named and not (unit == "year" and YEARS[0] < latest < YEARS[1]):
            raise ConfigError(f"{place}: {time} holds numbers, so give the window as a bare number of its units")
        return latest - count
    if not unit:
        raise ConfigError(f"{place}: {time} holds dates, so give the window a unit, such as {count} months")
    if unit in ("quarter", "year") and count > YEARS[1]:  # Longer than the calendar.
        return -math.inf
    interval = f"-{count}{_INTERVALS[unit]}"
    if (
        unit in ("month", "quarter", "year")
        and latest.is_integer()
        and to_moments(pl.Series([latest + 1])).dt.day()[0] == 1
    ):
        return shifted(latest + 1, interval) - 1  # From a month's end to a month's end, whatever their lengths.
    return shifted(latest, interval)

"""Babel's knowledge of a locale, in the forms that Vega's axes take."""

import json
import re
from functools import cache, lru_cache
from typing import Any

from babel import Locale
from babel.dates import get_day_names, get_month_names, match_skeleton, tokenize_pattern
from babel.numbers import format_compact_decimal, get_decimal_symbol, get_group_symbol

from fitsheet.language.numbers import Numbers

_POWERS = range(15)  # Babel has short forms up to hundreds of trillions.
_DATE_FIELDS = {"y": "%Y", "M": "%-m", "L": "%-m", "d": "%-d", "H": "%H", "m": "%M"}


@cache
def vega_locale(locale: Locale) -> dict[str, Any]:
    """Its `definition`, and the `short_numbers` expression, which words a tick as "2 Mio." where Vega has "2M"."""
    months = list(get_month_names("abbreviated", locale=locale).values())
    days = [get_day_names("abbreviated", locale=locale)[day] for day in (6, 0, 1, 2, 3, 4, 5)]
    number = {"decimal": get_decimal_symbol(locale), "thousands": get_group_symbol(locale), "grouping": [3]}
    time = {"dateTime": "%x %X", "date": date_format("yMMMd", locale), "time": "%H:%M", "periods": ["AM", "PM"]}
    time |= {"days": days, "shortDays": days, "months": months, "shortMonths": months}
    definition = {"number": {**number, "currency": ["", ""], "minus": "−"}, "time": time}
    return {"name": str(locale), "definition": definition, "short_numbers": _short_numbers(locale)}


@cache
def date_format(skeleton: str, locale: Locale) -> str:
    """The locale's pattern for these fields, as d3-time-format writes it."""
    pattern = locale.datetime_skeletons[match_skeleton(skeleton, locale.datetime_skeletons) or skeleton].pattern
    parts = []
    for kind, token in tokenize_pattern(pattern):
        if isinstance(token, str):
            parts.append(token.replace("%", "%%"))
        elif kind == "field" and token[0] in "ML" and token[1] >= 3:
            parts.append("%b")
        else:
            parts.append(_DATE_FIELDS.get(token[0], ""))
    return "".join(parts)


@lru_cache(maxsize=1024)
def short_number(value: float, locale: Locale) -> str:
    """Such as "200K", or all the digits where the locale has no short form for the size."""
    text = format_compact_decimal(abs(value), locale=locale, fraction_digits=3)
    if text.isdigit():
        text = Numbers(str(locale)).fixed(abs(value))
    return "−" + text if value < 0 else text


def _short_numbers(locale: Locale) -> str:
    """For each power of ten, what to divide by and what to write around it. It applies where Vega used a prefix."""
    divisors, patterns = [], []
    for power in _POWERS:
        sample = format_compact_decimal(2 * 10**power, locale=locale)
        digits = re.search("20*", sample)
        divisors.append(2 * 10**power // int(digits[0]) if digits else 1)
        patterns.append(sample.replace(digits[0], "#") if digits else "#")
    place = f"[clamp(floor(log(abs(datum.value)) / LN10 + 1e-9), 0, {_POWERS[-1]})]"
    short = f"replace({json.dumps(patterns)}{place}, '#', format(datum.value / {divisors}{place}, ',~r'))"
    return f"test(/[a-zA-Zµ]$/, datum.label) ? {short} : datum.label"

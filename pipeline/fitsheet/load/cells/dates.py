"""Dates as people write them. A date is a float of days since 1970, by the clock time written."""

import re
from functools import cache

import polars as pl

from fitsheet.days import MICROSECONDS_PER_DAY, SECONDS_PER_DAY

ORDERS = ("dmy", "mdy", "ymd")
_EXCEL_EPOCH = -25_569
_CENTURY_PIVOT = 50  # As in current spreadsheets: 49 is 2049 and 50 is 1950.
_LANGUAGES = ("en", "de", "fr", "es", "it", "pt", "nl")
_CLOCK = (
    r"^(?P<day>.*?)(?:(?:t|,? |:)(?P<hour>[0-9]{1,2}):(?P<minute>[0-9]{2})(?::(?P<second>[0-9]{2}(?:\.[0-9]+)?))?"
    r" ?(?P<half>[ap])?(?:\.?m\.?)? ?(?:z|utc|gmt|[+-][0-9]{2}(?::?[0-9]{2})?)?)?$"
)
_Y4, _Y = "(?P<y>[0-9]{4})", "(?P<y>[0-9]{4}|[0-9]{2})"
_M, _D = "(?P<m>[0-9]{1,2})", r"(?P<d>[0-9]{1,2})(?:st|nd|rd|th|er)?"
_NAME, _GAP, _MARK = r"(?P<name>\p{L}{3,})", "(?: de |[-/., ]*)", r"(?:[-/]|\. ?)"
_SHAPES = (
    rf"{_Y4}(?:{_MARK}|年){_M}(?:{_MARK}|月){_D}[.日]?",
    rf"{_Y4}(?:[-/年]| ?m|-m){_M}月?",
    rf"{_M}[-/]{_Y4}",
    rf"{_Y4}[-/ ]?q(?P<quarter>[1-4])",
    rf"q(?P<quarter>[1-4])[-/' ]*{_Y}",
    rf"(?P<quarter>[1-4])q[-/' ]*{_Y}",
    rf"{_Y4}[- ]?w(?P<week>[0-9]{{1,2}})",
    rf"{_D}{_GAP}{_NAME}{_GAP}{_Y}",
    rf"{_NAME}{_GAP}{_D}[-/., ]+{_Y}",
    rf"{_NAME}{_GAP}{_Y4}",
    rf"{_NAME}\.?(?:[-/]| ?')(?P<y>[0-9]{{2}})",
    rf"{_Y4}{_GAP}{_NAME}(?:{_GAP}{_D})?",
)
_SHAPES_OF = {
    "dmy": (rf"{_D}{_MARK}{_M}{_MARK}{_Y}", *_SHAPES),
    "mdy": (rf"{_M}[-/]{_D}[-/]{_Y}", *_SHAPES),
    "ymd": (rf"(?P<y>[0-9]{{2}})[-/]{_M}[-/]{_D}", *_SHAPES),
    "compact": ("(?P<y>(?:19|20)[0-9]{2})(?P<m>[0-9]{2})(?P<d>[0-9]{2})?",),
}
_WEEKDAY = r"^(?:mon|tue|wed|thu|fri|sat|sun)[a-z]*\.?,? "
_ANY_SHAPE = "|".join(re.sub(r"\?P<\w+>", "?:", shape) for shape in (_SHAPES_OF["dmy"][0], *_SHAPES))
DATE_PATTERN = rf"(?i)(?:{_WEEKDAY}|^)(?:{_ANY_SHAPE})(?:[t, :]+[0-9]{{1,2}}:[0-9]{{2}}.*)?$"
_ISO_FORMATS = {10: "%Y-%m-%d", 19: "%Y-%m-%d %H:%M:%S"}


def to_days(moments: pl.Series) -> pl.Series:
    if isinstance(moments.dtype, pl.Datetime):
        microseconds = moments.dt.replace_time_zone(None).dt.epoch("us")
        # Whole days are added apart, so that they stay whole: Polars divides by multiplying with the reciprocal.
        return microseconds // MICROSECONDS_PER_DAY + microseconds % MICROSECONDS_PER_DAY / MICROSECONDS_PER_DAY
    return moments.cast(pl.Int32).cast(pl.Float64)


def to_moments(days: pl.Series) -> pl.Series:
    return (days * MICROSECONDS_PER_DAY).round().cast(pl.Int64).cast(pl.Datetime("us"))


def plain_dates(cells: pl.Series) -> pl.Series:
    """The quick way, for ISO dates and timestamps. Other cells are null."""
    lengths = cells.str.len_bytes()
    days = pl.repeat(None, len(cells), dtype=pl.Float64, eager=True)
    for length, pattern in _ISO_FORMATS.items():
        if (lengths == length).any():
            spaced = cells.str.replace("T", " ", literal=True) if "%H" in pattern else cells
            days = _by_pattern(spaced, pattern).zip_with(lengths == length, days)
    return days


def parse_dates(tidied: pl.Series, style: str) -> pl.Series:
    """Each cell's days, or null where it does not fit the style: an order, "compact", "excel" or a % pattern."""
    if style == "excel":
        serial = tidied.str.replace(",", ".", literal=True).cast(pl.Float64, strict=False)
        to_the_second = ((serial + _EXCEL_EPOCH) * SECONDS_PER_DAY).round() * 1e6
        days = to_days(to_the_second.cast(pl.Int64, strict=False).cast(pl.Datetime("us")))
        return days.set(~serial.is_between(61, 110_000).fill_null(False), None)
    distinct = tidied.unique()
    if style in _SHAPES_OF:
        days = _by_shape(distinct, _SHAPES_OF[style])
    else:
        days = _by_pattern(distinct, style).fill_null(_by_shape(distinct, _SHAPES[:1]))
    return tidied.replace_strict(distinct, days, return_dtype=pl.Float64).cast(pl.Float64)


def period_of(text: str) -> str | None:
    """How long a typed date lasts, as a Polars interval: `2024-06` is a month. None if it has a clock time."""
    text = text.strip().lower()
    if ":" in text:
        return None
    for period, pattern in {"1y": r"\d{4}", "1q": r".*(q\d|\dq).*", "1w": r"\d{4}[- ]?w\d+"}.items():
        if re.fullmatch(pattern, text):
            return period
    return "1mo" if len(re.findall(r"\d+|[^\W\d]{3,}", text)) == 2 or re.fullmatch(r"\d{6}", text) else "1d"


def _by_pattern(cells: pl.Series, pattern: str) -> pl.Series:
    try:
        moments = cells.str.to_datetime(pattern, time_unit="us", strict=False)
    except (pl.exceptions.ComputeError, pl.exceptions.InvalidOperationError):  # The pattern itself is not valid.
        return pl.repeat(None, len(cells), dtype=pl.Float64, eager=True)
    return to_days(moments).set(moments.dt.year() < 1000, None)  # %Y takes `24` for the year 24.


def _by_shape(cells: pl.Series, shapes: tuple[str, ...]) -> pl.Series:
    text = cells.str.to_lowercase().str.replace_all(r"\s+", " ").str.replace(_WEEKDAY, "")
    parts = text.str.extract_groups(_CLOCK).struct.unnest()
    dates = pl.repeat(None, len(cells), dtype=pl.Date, eager=True)
    for shape in shapes:
        if not dates.null_count():
            break
        if (parts["day"].str.contains(f"^{shape}$") & dates.is_null()).any():
            dates = dates.fill_null(_date(parts["day"].str.extract_groups(f"^{shape}$").struct.unnest()))
    hour, minute, second = (pl.col(part).cast(pl.Float64).fill_null(0) for part in ("hour", "minute", "second"))
    half = pl.col("half")
    is_valid = (hour <= pl.when(half.is_null()).then(24).otherwise(12)) & (minute < 60) & (second < 61)
    hour = pl.when(half.is_null()).then(hour).otherwise(hour % 12 + 12 * (half == "p").cast(pl.Float64))
    clock = ((hour * 3600 + minute * 60 + second) * 1e6).round().cast(pl.Int64).cast(pl.Duration("us"))
    return to_days(parts.select(pl.when(is_valid).then(pl.lit(dates).cast(pl.Datetime("us")) + clock)).to_series())


def _date(parts: pl.DataFrame) -> pl.Series:
    def number(part: str) -> pl.Expr:
        return pl.col(part).cast(pl.Int32)

    century = pl.when(number("y") < _CENTURY_PIVOT).then(2000).otherwise(1900)
    year = number("y") + pl.when(pl.col("y").str.len_bytes() == 2).then(century).otherwise(0)
    if "week" in parts:
        text, pattern = pl.format("{}-{}-1", year, "week"), "%G-%V-%u"
    else:
        if "name" in parts:
            month = pl.col("name").replace_strict(_months(), default=None)
        else:
            month = number("m") if "m" in parts else 3 * number("quarter") - 2
        day = number("d").fill_null(1) if "d" in parts else pl.lit(1)
        text, pattern = pl.format("{}-{}-{}", year, month, day), "%Y-%m-%d"
    return parts.select(pl.when(year >= 1000).then(text.str.to_date(pattern, strict=False))).to_series()


@cache
def _months() -> dict[str, int]:
    from babel.dates import get_month_names

    tables = (get_month_names(width, locale=language) for language in _LANGUAGES for width in ("wide", "abbreviated"))
    names = {name.lower().rstrip("."): number for table in tables for number, name in table.items()}
    return names | {"mär": 3, "mrz": 3}

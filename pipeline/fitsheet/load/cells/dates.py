"""Dates as people write them. A date is a float of days since 1970, by the clock time written."""

import re
from functools import cache

import polars as pl

from fitsheet.days import DAYS_PER_YEAR, MICROSECONDS_PER_DAY, SECONDS_PER_DAY

ORDERS = ("dmy", "mdy", "ymd")
_EXCEL_EPOCH = -25_569
_YEAR_1000 = -354_285  # In days. Earlier dates are misreadings, as %Y takes `24` for the year 24.
CENTURY_PIVOT = 50  # As in current spreadsheets: 49 is 2049 and 50 is 1950, unless the column shows otherwise.
OPEN_ENDS = (-719_162.0, 2_932_896.0)
"""0001-01-01 and 9999-12-31. They stand for every way of writing "since always" and "until further notice"."""
HALF_MARK, QUARTER_MARK, WEEK_MARK = "[hs]", "(?:q|t|qtr ?)", "(?:w|wk ?|week ?|[kc]w ?)"
_LANGUAGES = ("en", "de", "fr", "es", "it", "pt", "nl")
_CLOCK = (
    r"^(?P<day>.*?)(?:(?:t|,? |:)(?P<hour>[0-9]{1,2}):(?P<minute>[0-9]{2})(?::(?P<second>[0-9]{2}(?:\.[0-9]+)?))?"
    r" ?(?P<half>[ap])?(?:\.?m\.?)? ?(?:z|utc|gmt)?(?:[+-][0-9]{2}(?::?[0-9]{2})?)?)?$"
)
_Y4, _Y = "(?P<y>[0-9]{4})", "(?P<y>[0-9]{4}|[0-9]{2})"
_RECENT = "(?P<y>(?:19|20)[0-9]{2}|9999)"
_M, _D = "(?P<m>[0-9]{1,2})", r"(?P<d>[0-9]{1,2})(?:st|nd|rd|th|er)?"
_NAME, _GAP, _MARK = r"(?P<name>\p{L}{3,})", "(?: de |[-/., ]*)", r"(?:[-/]|\. ?)"
_SHAPES = (
    rf"{_Y4}(?:{_MARK}|年){_M}(?:{_MARK}|月){_D}[.日]?",
    rf"{_Y4}(?:[-/年]| ?m|-m){_M}月?",
    rf"{_M}[-/]{_Y4}",
    rf"{_Y4}[-/_: ]?{QUARTER_MARK}(?P<quarter>[1-4])",
    rf"{QUARTER_MARK}(?P<quarter>[1-4])[-/' ]*{_Y}",
    rf"(?P<quarter>[1-4]){QUARTER_MARK}[-/' ]*{_Y}",
    rf"{_Y4}[-/_ ]?{HALF_MARK}(?P<half>[12])",
    rf"{HALF_MARK}(?P<half>[12])[-/' ]*{_Y}",
    rf"(?P<half>[12]){HALF_MARK}[-/' ]*{_Y}",
    rf"{_Y4}[-/_ ]?{WEEK_MARK}(?P<week>[0-9]{{1,2}})(?:-(?P<weekday>[1-7]))?",
    rf"{WEEK_MARK}(?P<week>[0-9]{{1,2}})[-/,' ]+{_Y}",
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
    "compact": (f"{_RECENT}(?P<m>[0-9]{{2}})(?P<d>[0-9]{{2}})?",),
    "weeks": (f"{_RECENT}[-/_. ]?(?P<week>[0-9]{{2}})", f"{_RECENT}[-/_ ](?P<week>[0-9])"),
    "quarters": (f"{_RECENT}[-/.]?0?(?P<quarter>[1-4])",),
}
_WEEKDAY = r"^(?:mon|tue|wed|thu|fri|sat|sun)[a-z]*\.?,? "
_ANY_SHAPE = "|".join(re.sub(r"\?P<\w+>", "?:", shape) for shape in (_SHAPES_OF["dmy"][0], *_SHAPES))
DATE_PATTERN = rf"(?i)(?:{_WEEKDAY}|^)(?:{_ANY_SHAPE})(?:[t, :]+[0-9]{{1,2}}:[0-9]{{2}}.*)?$"
_OPEN_WORDS = {"-infinity": OPEN_ENDS[0], "0001-01-01": OPEN_ENDS[0], "infinity": OPEN_ENDS[1]}
_ISO_FORMATS = {10: "%Y-%m-%d", 19: "%Y-%m-%d %H:%M:%S"}


def to_days(moments: pl.Series) -> pl.Series:
    """Instants count in UTC."""
    if isinstance(moments.dtype, pl.Datetime):
        microseconds = moments.dt.epoch("us")
        # Whole days are added apart, so that they stay whole: Polars divides by multiplying with the reciprocal.
        days = microseconds // MICROSECONDS_PER_DAY + microseconds % MICROSECONDS_PER_DAY / MICROSECONDS_PER_DAY
    else:
        days = moments.cast(pl.Int32).cast(pl.Float64)
    return days.clip(*OPEN_ENDS)


def is_open_ended(days: pl.Expr) -> pl.Expr:
    """In the calendar's first or last year."""
    return (days < OPEN_ENDS[0] + DAYS_PER_YEAR) | (days > OPEN_ENDS[1] - DAYS_PER_YEAR)


def to_moments(days: pl.Series) -> pl.Series:
    return (days * MICROSECONDS_PER_DAY).round().cast(pl.Int64).cast(pl.Datetime("us"))


def plain_dates(cells: pl.Series) -> pl.Series:
    """The quick way, for ISO dates and timestamps. Other cells are null."""
    lengths = cells.str.len_bytes()
    if lengths.min() == lengths.max() == len("2024-01-31"):
        days = cells.str.to_date("%Y-%m-%d", strict=False).cast(pl.Int32).cast(pl.Float64)
        return days.set(days < _YEAR_1000, None)
    days = pl.repeat(None, len(cells), dtype=pl.Float64, eager=True)
    for length, pattern in _ISO_FORMATS.items():
        if (lengths == length).any():
            spaced = cells.str.replace("T", " ", literal=True) if "%H" in pattern else cells
            days = _by_pattern(spaced, pattern).zip_with(lengths == length, days)
    return days


def parse_dates(tidied: pl.Series, style: str) -> pl.Series:
    """Each cell's days, or null where it does not fit the style: a named one, or a % pattern."""
    if style == "excel":
        serial = tidied.str.replace(",", ".", literal=True).cast(pl.Float64, strict=False)
        to_the_second = ((serial + _EXCEL_EPOCH) * SECONDS_PER_DAY).round() * 1e6
        days = to_days(to_the_second.cast(pl.Int64, strict=False).cast(pl.Datetime("us")))
        return days.set(~serial.is_between(61, 110_000).fill_null(False), None)
    if style in _SHAPES_OF:
        days = _by_shape(tidied, _SHAPES_OF[style])
    else:
        days = _by_pattern(tidied, style).fill_null(_by_shape(tidied, _SHAPES[:1]))
    return days.fill_null(tidied.replace_strict(_OPEN_WORDS, default=None, return_dtype=pl.Float64))


def _by_pattern(cells: pl.Series, pattern: str) -> pl.Series:
    if re.search("%[VUW]", pattern) and not re.search("%[uwaAd]", pattern):  # A week is read as its first day.
        cells += " 7" if "%U" in pattern else " 1"
        pattern = (pattern.replace("%Y", "%G").replace("%y", "%g") if "%V" in pattern else pattern) + " %u"
    if "%H" in pattern and "%M" not in pattern:
        cells, pattern = cells + " 00", pattern + " %M"
    try:
        moments = cells.str.to_datetime(pattern, time_unit="us", strict=False)
    except (pl.exceptions.ComputeError, pl.exceptions.InvalidOperationError):  # The pattern itself is not valid.
        return pl.repeat(None, len(cells), dtype=pl.Float64, eager=True)
    days = to_days(moments)
    return days.set(days < _YEAR_1000, None)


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


def full_year(digits: pl.Expr) -> pl.Expr:
    year = digits.cast(pl.Int32)
    century = pl.when(year < CENTURY_PIVOT).then(2000).otherwise(1900)
    return pl.when(digits.str.len_bytes() == 2).then(century + year).otherwise(year)


def _date(parts: pl.DataFrame) -> pl.Series:
    def number(part: str) -> pl.Expr:
        return pl.col(part).cast(pl.Int32)

    year = full_year(pl.col("y"))
    if "week" in parts:
        weekday = number("weekday").fill_null(1) if "weekday" in parts else pl.lit(1)
        text, pattern = pl.format("{}-{}-{}", year, "week", weekday), "%G-%V-%u"
    else:
        if "name" in parts:
            month = pl.col("name").replace_strict(_months(), default=None)
        elif "half" in parts:
            month = 6 * number("half") - 5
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

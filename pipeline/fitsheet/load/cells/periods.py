"""Labels for a stretch of time: how long each lasts, fiscal years, and the century of a two-digit year."""

from datetime import date
from itertools import pairwise

import polars as pl

from fitsheet.load.cells.dates import CENTURY_PIVOT, HALF_MARK, QUARTER_MARK, WEEK_MARK, full_year

_BEFORE, _AFTER = r"(?:[a-z]?fye?|[acst]y|fiscal(?: year)?)[-_ ']*", r"(?: ?fy|[aefp])"
_YEAR = "(?:1[6-9]|2[01])[0-9]{2}"
_YEAR_SHAPES = {
    "span": rf"(?:{_BEFORE})?({_YEAR}|[0-9]{{2}})(?: ?[-/_] ?| to )(?:{_BEFORE})?({_YEAR}|[0-9]{{1,2}}){_AFTER}?",
    "fiscal": rf"(?:{_BEFORE})?({_YEAR}){_AFTER}?|{_BEFORE}([0-9]{{2}}){_AFTER}?",
}
YEAR_STYLES = tuple(_YEAR_SHAPES)
YEAR_PATTERN = rf"(?i)^(?:{'|'.join(_YEAR_SHAPES.values())})$"
PERIOD_NAMES = {
    "1y": "a year",
    "6mo": "a half-year",
    "1q": "a quarter",
    "1mo": "a month",
    "1w": "a week",
    "1d": "a day",
}
_PERIOD_SHAPES = {
    "1y": rf"^(?:{_BEFORE})?{_YEAR}(?:[-_ ]?(?:m13|annual|year|total))?$",
    "6mo": rf"(?:^|[\W\d_]){HALF_MARK}[12]|^[12]{HALF_MARK}[\W\d]",
    "1q": rf"^\d{{4}}\W?{QUARTER_MARK}[1-4]$|^(?:{QUARTER_MARK}[1-4]|[1-4]{QUARTER_MARK}[\W\d])|^{_YEAR}[1-4]$",
    "1w": rf"^\d{{4}}[-_ ]?{WEEK_MARK}\d\d?$|^{WEEK_MARK}\d",
    "1mo": r"^(?:\d{6}|\d{4}\W*m?\d\d?月?|\d{4}年\d\d?月|\d\d?\W\d{4}|\d{4}\W*\p{L}{3,}\.?|\p{L}{3,}(?: de |\W*)\d+)$",
    "1d": r"^\d{8}$|\d+[^\d:]+\d+[^\d:]+\d|\d\W*\p{L}{3,}\W*\d|\p{L}{3,}\W*\d+\D+\d",
}
_YEARS_AHEAD = 10  # Budgets and plans run a few years past today.


def parse_years(tidied: pl.Series, style: str) -> pl.Series:
    """The year that a label names. For `2010/11` it is the first: the label does not say in which month it starts."""
    labels = tidied.str.to_lowercase().str.replace(rf"^({_YEAR})({_YEAR}|[0-9]{{2}})$", "${1}-${2}")
    parts = labels.str.extract_groups(f"^(?:{_YEAR_SHAPES[style]})$").struct.unnest()
    first, second = pl.nth(0), pl.nth(1)
    if style == "fiscal":
        return parts.select(full_year(pl.coalesce(first, second)).cast(pl.Float64)).to_series()
    year, end = full_year(first), second.cast(pl.Int32)
    is_span = (end > year) | (end == (year + 1) % 10 ** second.str.len_bytes())
    return parts.select(pl.when(is_span).then(year.cast(pl.Float64))).to_series()


def periods(tidied: pl.Series) -> pl.Series:
    """How long each label lasts, as a Polars interval: `2024-06` is a month. Null if its shape does not say."""
    text = pl.first().str.to_lowercase()
    lengths = (pl.when(text.str.contains(shape)).then(pl.lit(period)) for period, shape in _PERIOD_SHAPES.items())
    return tidied.to_frame().select(pl.coalesce(lengths)).to_series()


def first_year(short_years: set[int], is_history: bool) -> int:
    """Where the hundred years start that keep these two-digit years together and, if observed, out of the future."""
    ordered = sorted(short_years)
    last, first = max(pairwise([*ordered, ordered[0]]), key=lambda pair: (pair[1] - pair[0]) % 100)  # The widest gap.
    this_year = date.today().year - 2000
    is_future = first > this_year + 1 or last > this_year + _YEARS_AHEAD
    if first > last or first >= CENTURY_PIVOT or (is_history and is_future):
        return 1900 + first
    return 2000 + first

"""The ways in which a column may be written. A style reads every cell of a column, or is ruled out."""

import re
from collections.abc import Sequence

import polars as pl

from fitsheet.config.data import Source
from fitsheet.load.cells.dates import ORDERS, parse_dates, plain_dates
from fitsheet.load.cells.numerals import (
    DECIMALS,
    is_missing,
    parse_durations,
    parse_flags,
    parse_numbers,
    plain_numbers,
    tidy,
)
from fitsheet.load.cells.periods import YEAR_STYLES, parse_years
from fitsheet.load.request import ColumnRequest

FLAGS, DURATIONS = "flags", "durations"
NUMBER_STYLES = (*DECIMALS, FLAGS, DURATIONS, *YEAR_STYLES)
WORDS = {
    "point": "decimal point",
    "comma": "decimal comma",
    FLAGS: "true or yes as 1, false or no as 0",
    "dmy": "day first",
    "mdy": "month first",
    "ymd": "year first",
    "compact": "written as yyyymmdd or yyyymm",
    "weeks": "year and ISO week",
    "quarters": "year and quarter",
    "span": "years that run on into the next, as the first: 2010/11 is 2010",
    "fiscal": "fiscal years, as the year named",
    DURATIONS: "durations, in their last unit: 0:01:30 is 90 seconds",
    "excel": "spreadsheet serial numbers",
}
# `spend_per_month` and `sales to date` are amounts, however much they look like serial numbers.
_DATE_NAME = re.compile(r"(?i)(?:^|(?<!to)[\W_]|(?-i:[a-z](?=D)))(?:date|datum|fecha)$|^(?:day|week|month|period)$")
_TIME_NAME = re.compile(r"(?i)date|datum|fecha|day|week|month|period")
_SAMPLE = 300
_YEAR = "(19[0-9]{2}|20[0-9]{2}|9999)"
_IN_DIGITS = {
    "compact": _YEAR + r"(\d\d|\d{4})",
    "%m.%Y": r"\d\d?\." + _YEAR,
    "%Y.%m": _YEAR + r"\.\d\d",
    "span": _YEAR + r"(\d\d|\d{4})",
    "weeks": _YEAR + r"\.?\d\d",
    "quarters": _YEAR + r"[.0]?\d",
    "%Y%j": _YEAR + r"\d{3}",
    "%Y%m%d%H": _YEAR + r"\d{6}",
    "%Y%m%d%H%M": _YEAR + r"\d{8}",
    "%Y%m%d%H%M%S": _YEAR + r"\d{10}",
}
"""The shape of each style that looks like a number, the likeliest first."""
_NEED_A_FORMAT = {"%y%m%d": 6, "%d%m%Y": 8, "%m%d%Y": 8}
_MOSTLY = 0.8  # A counter from 200000 has the shape of a week in 54% of its values.
_SERIALS = (20_000, 60_000)  # 1954 to 2064


def parse(tidied: pl.Series, style: str) -> pl.Series:
    if style in DECIMALS:
        return parse_numbers(tidied, style)
    if style in YEAR_STYLES:
        return parse_years(tidied, style)
    if style == DURATIONS:
        return parse_durations(tidied)
    return parse_flags(tidied) if style == FLAGS else parse_dates(tidied, style)


def parse_plain(cells: pl.Series, style: str) -> pl.Series:
    """The cells that need no care, quickly. The others are null."""
    if style in DECIMALS:
        return plain_numbers(cells, style)
    return plain_dates(cells) if style in ORDERS else pl.repeat(None, len(cells), dtype=pl.Float64, eager=True)


def is_dated(want: ColumnRequest) -> bool:
    """Whether bare digits in this column may be a date."""
    return want.role == "time" or (want.role in ("measure", "any") and bool(_DATE_NAME.search(want.name)))


def likely_styles(cells: pl.Series, want: ColumnRequest, source: Source) -> list[str] | None:
    """The family of styles that reads most cells: none if SQL should see text, and None if all are missing."""
    numbers: list[str] = [source.decimal] if source.decimal else list(DECIMALS)
    dates = [source.date_format] if source.date_format else list(ORDERS)
    present = cells.drop_nulls()
    sample = present.gather_every(max(1, len(present) // _SAMPLE))
    if not sample.is_empty() and not is_dated(want) and not plain_numbers(sample, "point").null_count():
        return numbers
    if not sample.is_empty() and want.role != "number" and not (source.date_format or plain_dates(sample).null_count()):
        return dates
    sample = _with_values(sample)
    sample = _with_values(present).head(_SAMPLE) if sample.is_empty() else sample
    if sample.is_empty():
        return None
    if is_dated(want) and (styles := _dates_in_digits(sample, want, source)):
        return styles
    if not source.date_format:
        dates += [*YEAR_STYLES, "weeks", "quarters"] if is_dated(want) else YEAR_STYLES
    families = [numbers, [DURATIONS]] if want.role == "number" else [numbers, dates, [DURATIONS]]
    best, most = dates if want.role == "time" else numbers, 0
    for family in families if want.may_be_text else [*families, [FLAGS]]:
        for style in family:
            fitting = parse(sample, style).count()
            if fitting == len(sample):
                return family
            if fitting > most:
                best, most = family, fitting
    return [] if want.may_be_text and most <= len(sample) / 2 else best


def _with_values(cells: pl.Series) -> pl.Series:
    tidied = tidy(cells)
    return tidied.filter(~is_missing(tidied))


def _dates_in_digits(sample: pl.Series, want: ColumnRequest, source: Source) -> list[str]:
    if source.date_format and parse(sample, source.date_format).count() > len(sample) / 2:
        return [source.date_format]
    if not sample.str.contains(r"^[0-9]+(?:[.,][0-9]+)?$").all():
        return []
    if want.role == "time" and source.date_format and (sample.str.len_bytes() > len("2024")).all():
        return [source.date_format]
    shaped = (style for style, shape in _IN_DIGITS.items() if sample.str.contains(f"^{shape}$").all())
    if fitting := [style for style in shaped if not parse(sample, style).null_count()]:
        return fitting
    # As plain numbers, such times would leap at each new month or year. The cell that does not fit is named instead.
    if want.role == "time" and _are_flawed_dates(sample):
        return ["compact", "weeks"]
    serials = sample.str.replace(",", ".", literal=True).cast(pl.Float64)
    return ["excel"] if _TIME_NAME.search(want.name) and serials.is_between(*_SERIALS).all() else []


def _are_flawed_dates(digits: pl.Series) -> bool:
    """Dates with a slip, or among years, or in an order that only `date_format` can tell."""
    has_shape = digits.str.contains(r"^(?:19|20)\d\d(?:0[1-9]|[1-4]\d|5[0-3]|[01]\d[0-3]\d)$")
    is_year = digits.str.contains(r"^(?:19|20)\d\d$")
    if has_shape.any() and (has_shape | is_year).sum() >= _MOSTLY * len(digits):
        return True
    return any(
        (digits.str.len_bytes() == length).all() and not parse(digits, pattern).null_count()
        for pattern, length in _NEED_A_FORMAT.items()
    )


def shown_styles(cells: pl.DataFrame, rivals: Sequence[str]) -> set[str]:
    """Those of the rival styles that some column of text fits alone."""
    columns = cells.select(pl.col(pl.String)).gather_every(max(1, cells.height // _SAMPLE)).unpivot()
    columns = columns.with_columns(value=tidy(columns["value"]))
    columns = columns.filter(~is_missing(columns["value"]))
    fits = columns.select("variable", *(parse(columns["value"], style).is_not_null().alias(style) for style in rivals))
    alone = fits.group_by("variable").agg(pl.all().all()).filter(pl.sum_horizontal(rivals) == 1)
    return {style for style in rivals if alone[style].any()}

"""The ways in which a column may be written. A style reads every cell of a column, or is ruled out."""

import re

import polars as pl

from fitsheet.config.data import Source
from fitsheet.load.cells.dates import ORDERS, parse_dates, plain_dates
from fitsheet.load.cells.numerals import DECIMALS, is_missing, parse_flags, parse_numbers, plain_numbers, tidy
from fitsheet.load.request import ColumnRequest

FLAGS = "flags"
NUMBER_STYLES = (*DECIMALS, FLAGS)
WORDS = {
    "point": "decimal point",
    "comma": "decimal comma",
    FLAGS: "true or yes as 1, false or no as 0",
    "dmy": "day first",
    "mdy": "month first",
    "ymd": "year first",
    "compact": "written as yyyymmdd or yyyymm",
    "excel": "spreadsheet serial numbers",
}
# `spend_per_month` and `sales to date` are amounts, however much they look like serial numbers.
_DATE_NAME = re.compile(r"(?i)(?:^|(?<!to)[\W_]|(?-i:[a-z](?=D)))(?:date|datum|fecha)$|^(?:day|week|month|period)$")
_TIME_NAME = re.compile(r"(?i)date|datum|fecha|day|week|month|period")
_SAMPLE = 300
_DOTTED_MONTHS = {"%m.%Y": r"^(0?[1-9]|1[0-2])\.(19|20)\d\d$", "%Y.%m": r"^(19|20)\d\d\.(0[1-9]|1[0-2])$"}
_SERIALS = (20_000, 60_000)  # 1954 to 2064


def parse(tidied: pl.Series, style: str) -> pl.Series:
    if style in DECIMALS:
        return parse_numbers(tidied, style)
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
    if is_dated(want) and (style := _date_in_digits(sample, want, source)):
        return [style]
    families = [numbers] if want.role == "number" else [numbers, dates]
    best, most = families[-1 if want.role == "time" else 0], 0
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


def _date_in_digits(sample: pl.Series, want: ColumnRequest, source: Source) -> str | None:
    if source.date_format and parse(sample, source.date_format).count() > len(sample) / 2:
        return source.date_format
    if not sample.str.contains(r"^[0-9]+(?:[.,][0-9]+)?$").all():
        return None
    if sample.str.len_bytes().is_in([6, 8]).all() and not parse(sample, "compact").null_count():
        return "compact"
    for pattern, shape in _DOTTED_MONTHS.items():
        if sample.str.contains(shape).all():
            return pattern
    serials = sample.str.replace(",", ".", literal=True).cast(pl.Float64)
    return "excel" if _TIME_NAME.search(want.name) and serials.is_between(*_SERIALS).all() else None

"""The ways in which a column may be written. A style reads every cell of a column, or is ruled out."""

import re

import polars as pl

from fitsheet.config.data import Source
from fitsheet.load.cells.dates import ORDERS, parse_dates, plain_dates
from fitsheet.load.cells.numbers import DECIMALS, parse_flags, parse_numbers, plain_numbers
from fitsheet.load.wanted import Want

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
_DATE_NAME = re.compile(
    r"(?i)(?:^|[\W_])(?:date|datum|fecha|datetime|timestamp|day|week|month|period)(?:$|[\W_])|Date$"
)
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


def likely_styles(sample: pl.Series, want: Want, source: Source) -> list[str]:
    """The family of styles that reads most of these tidied, non-missing cells; none if SQL should see them as text."""
    numbers: list[str] = [source.decimal] if source.decimal else list(DECIMALS)
    dates = [source.date_format] if source.date_format else list(ORDERS)
    is_dated = want.role == "time" or (want.role != "number" and bool(_DATE_NAME.search(want.name)))
    if is_dated and want.role != "key" and (style := _date_in_digits(sample, want, source)):
        return [style]
    families = [numbers] if want.role == "number" else [numbers, dates]
    if not want.may_be_text:
        families.append([FLAGS])
    best, most = families[-2 if want.role == "time" else 0], 0
    for family in families:
        for style in family:
            fitting = parse(sample, style).count()
            if fitting == len(sample):
                return family
            if fitting > most:
                best, most = family, fitting
    return [] if want.may_be_text and most <= len(sample) / 2 else best


def _date_in_digits(sample: pl.Series, want: Want, source: Source) -> str | None:
    if source.date_format and parse(sample, source.date_format).count() > len(sample) / 2:
        return source.date_format
    if not sample.str.contains(r"^[0-9]+(?:[.,][0-9]+)?$").all():
        return None
    if not parse(sample, "compact").null_count():
        return "compact"
    serials = sample.str.replace(",", ".", literal=True).cast(pl.Float64)
    return "excel" if _DATE_NAME.search(want.name) and serials.is_between(*_SERIALS).all() else None

"""Cells as names: of groups, rows and columns."""

import re
import unicodedata
from functools import lru_cache

import polars as pl

from fitsheet.load.cells.dates import DATE_PATTERN
from fitsheet.load.cells.numerals import DECIMALS, DURATION_PATTERN, number_pattern, tidy
from fitsheet.load.cells.periods import YEAR_PATTERN

BLANK = "(blank)"
_CODE = r"^(?:.{1,2}|\S*[0-9]\S*)$"  # In a code such as `aB3` or `Aa`, case may be the meaning.


def as_text(cells: pl.Series) -> pl.Series:
    """Any column as the text that a CSV of it would hold: 2010, not 2010.0, and a date without a midnight."""
    if cells.dtype.is_float():
        return cells.fill_nan(None).cast(pl.String).str.strip_suffix(".0")
    if isinstance(cells.dtype, pl.Datetime):
        return cells.dt.to_string("%Y-%m-%d %H:%M:%S%.f").str.strip_suffix(" 00:00:00")
    if isinstance(cells.dtype, pl.Duration):
        return cells.dt.to_string("polars")
    return cells.cast(pl.String)


def clean(label: pl.Expr) -> pl.Expr:
    """A label as typed, but for what cannot be seen: padding, control characters and how an accent is stored."""
    visible = label.str.replace_all("\x1b\\[[0-9;]*m|[\u200b\u200e\u200f\ufeff]", "")
    spaced = visible.str.replace_all("[\\p{Cc}\u00a0]+", " ").str.strip_chars().str.normalize("NFC")
    return pl.when(spaced != "").then(spaced)


def folded(cleaned: pl.Expr) -> pl.Expr:
    """What the spellings of one name share, whatever their case, spacing, width or closing full stop."""
    return cleaned.str.normalize("NFKC").str.to_lowercase().str.replace_all(r"\s+", " ").str.strip_suffix(".")


def identity(cleaned: pl.Expr, merge: bool) -> pl.Expr:
    """Equal for labels that are one group."""
    cleaned = cleaned.fill_null(BLANK)
    return pl.when(cleaned.str.contains(_CODE)).then(cleaned).otherwise(folded(cleaned)) if merge else cleaned


@lru_cache(maxsize=50_000)
def column_key(name: str) -> str:
    """Equal for `Ad Spend`, `ad_spend` and `AdSpend`."""
    plain = unicodedata.normalize("NFKC", name).casefold().strip().removeprefix("# ")
    return re.sub(r"(?<!\d)[\s_.\-\u200b]+|[\s_.\-\u200b]+(?!\d)", "", plain) or plain


def is_numeral(cells: pl.Series) -> pl.Series:
    """Whether each cell has the form of a number, in any style."""
    return _is_number_or(cells, ())


def is_value(cells: pl.Series) -> pl.Series:
    """Whether each cell has the form of a number or a date, in any style."""
    return _is_number_or(cells, (DATE_PATTERN, DURATION_PATTERN, YEAR_PATTERN))


def _is_number_or(cells: pl.Series, others: tuple[str, ...]) -> pl.Series:
    tidied = tidy(cells)
    found = tidied.cast(pl.Float64, strict=False).is_not_null()
    for pattern in (*map(number_pattern, DECIMALS), *others):
        if (~found & tidied.str.contains("[0-9]")).any():
            found |= tidied.str.contains(pattern).fill_null(False)
    return found

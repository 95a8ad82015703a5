"""Tells a category from a column of numbers, which may have stray words."""

import polars as pl

from fitsheet.config.data import Source
from fitsheet.load.cells.numerals import is_missing, tidy
from fitsheet.load.cells.styles import FLAGS, likely_styles, parse
from fitsheet.load.request import ColumnRequest

_SAMPLE = 300
# Cells such as `18-24` or `2nd` are levels if they are few, and misread amounts such as `12 kg` if not.
MOST_BANDS = 20


class CategoriesFoundError(Exception):
    """These columns must be read again, as labels."""

    def __init__(self, names: list[str]) -> None:
        self.names = names


def holds_labels(cells: pl.Series, want: ColumnRequest, source: Source) -> bool:
    if cells.dtype == pl.Boolean:
        return not want.needs_numbers
    if cells.dtype not in (pl.String, pl.Categorical, pl.Enum):
        return False
    present = cells.drop_nulls()
    sample = present.gather_every(max(1, len(present) // _SAMPLE)).cast(pl.String)
    if not sample.cast(pl.Float64, strict=False).null_count():
        return False
    sample = tidy(sample.filter(~sample.str.strip_chars().is_in(source.missing)))
    sample = sample.filter(~is_missing(sample))
    styles = likely_styles(sample, want, source)
    if not styles:
        return False
    if styles == [FLAGS] and not parse(sample, FLAGS).null_count():
        return not want.needs_numbers
    values = 0 if styles == [FLAGS] else max(parse(sample, style).count() for style in styles)
    amounts = sample.filter(sample.str.contains(r"^\W*[0-9]"))
    if amounts.n_unique() > min(MOST_BANDS, len(amounts) / 2):
        values = len(amounts)
    return values < len(sample) / 2

"""Values typed in the config, read like the data."""

from collections.abc import Sequence

import polars as pl

from fitsheet.errors import ConfigError
from fitsheet.load.cells.dates import ORDERS
from fitsheet.load.cells.numerals import DECIMALS, tidy
from fitsheet.load.cells.styles import parse


class Values:
    def __init__(self, styles: set[str]) -> None:
        self.styles = styles
        """Those that the data have shown. They settle what would otherwise be ambiguous."""

    def read(self, texts: Sequence[str], is_date: bool, places: Sequence[str]) -> pl.Series:
        """Numbers or days. A plain number means what it means in YAML, whatever the data's decimal mark."""
        tidied = tidy(pl.Series(texts, dtype=pl.String))
        patterns = sorted(style for style in self.styles if "%" in style or style == "excel")
        styles = [*patterns, *ORDERS[:2], "compact"] if is_date else [*DECIMALS, "flags"]
        if is_date:
            tidied = tidied.str.replace(r"^([0-9]{4})$", "${1}-01-01")
        readings = pl.DataFrame({str(index): parse(tidied, style) for index, style in enumerate(styles)})
        preferred = [str(index) for index, style in enumerate(styles) if style in self.styles] or (
            [] if is_date else ["0"]
        )
        plain = pl.lit(None, pl.Float64) if is_date else pl.lit(tidied.cast(pl.Float64, strict=False))
        agreed = pl.when(pl.min_horizontal(pl.all()) == pl.max_horizontal(pl.all())).then(pl.min_horizontal(pl.all()))
        values = readings.select(pl.coalesce(plain, *preferred, agreed)).to_series()
        for index in (~values.is_finite().fill_null(False)).arg_true().head(1):
            expected = "an unambiguous date, such as 2024-06-30" if is_date else "a number"
            raise ConfigError(f"{places[index]}: found {texts[index]!r}, expected {expected}")
        return values

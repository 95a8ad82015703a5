"""Values typed in the config, read like the data."""

import re
from collections.abc import Sequence

import polars as pl

from fitsheet.errors import ConfigError
from fitsheet.load.cells.dates import ORDERS
from fitsheet.load.cells.numerals import tidy
from fitsheet.load.cells.periods import periods
from fitsheet.load.cells.styles import NUMBER_STYLES, parse


class Values:
    def __init__(self, styles: set[str]) -> None:
        self.styles = styles
        """Those that the data have shown. They settle what would otherwise be ambiguous."""

    def _tidied(self, texts: Sequence[str]) -> pl.Series:
        tidied = tidy(pl.Series(texts, dtype=pl.String))
        if any(re.search("^weeks$|%V", style) for style in self.styles):
            return tidied.str.replace(r"^([0-9]{4})([0-9]{2})$", "${1}-W${2}")
        return tidied

    def period(self, text: str) -> str | None:
        """How long a typed date lasts, as a Polars interval: `2024-06` is a month. None if it has a clock time."""
        return None if ":" in text else periods(self._tidied([text])).item() or "1d"

    def read(self, texts: Sequence[str], is_date: bool, places: Sequence[str]) -> pl.Series:
        """Numbers or days. A plain number means what it means in YAML, whatever the data's decimal mark."""
        tidied = self._tidied(texts)
        patterns = sorted(style for style in self.styles if "%" in style or style == "excel")
        styles = list(NUMBER_STYLES)
        if is_date:
            styles = [*patterns, *ORDERS[:2], "compact", *self.styles & {"quarters"}]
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

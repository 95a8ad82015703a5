"""Gives each level of a category its code, chunk by chunk, and settles the baseline."""

import numpy as np
import polars as pl

from fitsheet.config import Config
from fitsheet.config.problems import did_you_mean
from fitsheet.errors import ConfigError, DataError
from fitsheet.load.cells.labels import clean, identity, is_numeral
from fitsheet.load.cells.numerals import parse_flags
from fitsheet.load.cells.wordy import MOST_BANDS
from fitsheet.load.remarks import some
from fitsheet.load.rows.grouping import Codes, natural_order
from fitsheet.model import Levels

MOST_LEVELS_ASKED = 100
# `NA` may be North America, and `None` or `Unknown` an answer, so far fewer spellings are missing here than in numbers.
_MISSING = r"(?i)^(?:#?n/a|nan|null|\\N|<na>|[-.?]+)$"


class LevelCoder:
    """Spellings that `data.labels` would merge as groups are one level."""

    def __init__(self, name: str, config: Config) -> None:
        self.name, self._config = name, config
        self._spelling_codes, self._level_codes = Codes(), Codes()
        self._spellings = pl.DataFrame(schema={"text": pl.String, "code": pl.Float64})
        self._rows = np.zeros(0, np.int64)

    def codes(self, cells: pl.Series) -> pl.Series:
        """Null where the cell is missing."""
        spellings = self._spelling_codes.of(cells.fill_null(""))
        if (is_new := spellings >= self._spellings.height).any():
            new = pl.DataFrame({"text": cells, "place": spellings}).filter(is_new).unique("place").sort("place")
            new = new.select(clean(pl.col("text"))).with_columns(level=self._identity(pl.col("text")))
            is_missing = new["text"].str.contains(_MISSING).fill_null(True)
            is_missing |= new["text"].is_in(self._config.data.missing)
            codes = self._level_codes.of(new["level"]).cast(pl.Float64).set(is_missing, None)
            self._spellings = pl.concat([self._spellings, new.select("text", code=codes)])
        return self._spellings["code"].gather(spellings).alias(cells.name)

    def count(self, codes: pl.Series) -> None:
        """Of usable rows."""
        counts = np.bincount(codes.cast(pl.Int64).to_numpy(), minlength=len(self._rows))
        counts[: len(self._rows)] += self._rows
        self._rows = counts

    def typed(self, texts: pl.Series) -> pl.Series:
        """The codes of levels that a config or a plan names. A flag may be spelled in any way, also as 1 or 0."""
        known = self._known()
        flags = parse_flags(known["text"])
        if not flags.null_count():
            meant = parse_flags(texts).fill_null(texts.cast(pl.Float64, strict=False))
            texts = meant.replace_strict(dict(zip(flags, known["text"], strict=True)), default=texts)
        return self.codes(texts)

    @property
    def is_all_numbers(self) -> bool:
        return is_numeral(self._used()["text"]).all()

    def check_words(self) -> None:
        """Its first cells were mostly words. It is no category if numbers fill most rows, or most of many levels."""
        used = self._used()
        is_number = is_numeral(used["text"])
        numbers, words = used.filter(is_number)["code"], used.filter(~is_number)["text"]
        if self._rows[numbers].sum() > self._rows.sum() / 2 or len(numbers) > max(MOST_BANDS, len(words)):
            raise DataError(
                f"{self.name} holds numbers, but also {some(map(repr, words), len(words))}. List those under "
                "data.missing or, if its values are labels, list it under model.categories."
            )

    def levels(self) -> Levels:
        known, used = self._known(), self._used()
        names = pl.repeat("", int(known["code"].to_numpy().max()) + 1, eager=True).scatter(known["code"], known["text"])
        order = used.sort(natural_order(used["text"]))["code"].to_numpy()
        if self.name in self._config.model.x and not 1 < len(order) <= MOST_LEVELS_ASKED:
            raise DataError(self._unsuitable(names.gather(order)))
        return Levels(tuple(names), tuple(order.tolist()), self._baseline(order, names))

    def _known(self) -> pl.DataFrame:
        """Each level's code, and its text as first spelled."""
        return self._spellings.drop_nulls().unique("code", keep="first", maintain_order=True).cast({"code": pl.Int64})

    def _used(self) -> pl.DataFrame:
        """Those that usable rows have."""
        return self._known().filter(pl.col("code").is_in(np.flatnonzero(self._rows)))

    def _baseline(self, order: np.ndarray, names: pl.Series) -> int:
        if (text := self._config.model.baseline.get(self.name)) is None:
            return int(order[self._rows[order].argmax()])
        code = self.typed(pl.Series([text])).item()
        if code is None or code not in order:
            place, used = self._config.origin.place("model", "baseline", self.name), names.gather(order).to_list()
            hint = did_you_mean(text, used) or "."
            raise ConfigError(
                f"{place}: no usable row has {text!r}{hint} The levels are {some(map(repr, used), len(used))}."
            )
        return int(code)

    def _unsuitable(self, names: pl.Series) -> str:
        start = f"{self._config.origin.place('model', 'x')}: {self.name} is a category"
        if len(names) == 1:
            return f"{start} with only one level, {names[0]!r}, so there is nothing to compare. Check the column."
        return (
            f"{start} of {len(names):,} levels, such as {names[0]!r}; an x may have {MOST_LEVELS_ASKED}. If it holds "
            "numbers, mend how they are written. If not, name it under `controls` or `by`."
        )

    def _identity(self, cleaned: pl.Expr) -> pl.Expr:
        return identity(cleaned, self._config.data.labels == "merge")

"""Reduces rows to the hashes by which files are compared, and finds the files that are worth comparing."""

from collections.abc import Sequence

import numpy as np
import polars as pl

from fitsheet.load.cells.dates import to_days
from fitsheet.load.cells.labels import column_key
from fitsheet.load.request import ColumnRequest
from fitsheet.load.rows.repeats import KeyedRows
from fitsheet.load.rows.sharing import BEYOND_CHANCE, FEW, WHOLE_ROW, FileRows
from fitsheet.load.sources.source_table import LINE
from fitsheet.load.workplace import Workplace

# Coarse values link many files by chance, so each is compared only with those that share most with it.
_CLOSEST_FILES = 3
_NOTABLE_SHARE = 0.05
_LARGE_PART = 0.25  # Of an earlier file's rows, as when it is one of many parts of the later.


class Digests:
    """The frames that `sharing` takes, for the files of one source."""

    def __init__(self, work: Workplace) -> None:
        self._model = work.config.model
        self._rows = KeyedRows(work)
        self._spans: dict[int, tuple[int, int]] = {}
        self.is_keyed = False
        """The rows have a time or an id. Without one, their key is all but y."""

    def add(self, file: int, chunk: pl.DataFrame, wants: Sequence[ColumnRequest]) -> None:
        used = sorted([want for want in wants if not want.is_optional] or wants, key=lambda want: column_key(want.name))
        times = [want for want in used if want.role == "time"]
        responses = [want for want in used if column_key(want.name) == column_key(self._model.response)]
        has_id = any(column_key(want.name) == column_key(self._model.id) for want in used) if self._model.id else False
        self.is_keyed = bool(times) or has_id
        if self.is_keyed or not responses:
            keys = [want for want in used if want.role in ("label", "key", "time")]
        else:
            keys = [want for want in used if want not in responses]
        digests = chunk.select(
            LINE,
            file=pl.lit(file, pl.UInt32),
            key=_hashed(chunk, keys),
            value=_hashed(chunk, [want for want in used if want not in keys]),
            time=_first_as_number(chunk, times),
            amount=_first_as_number(chunk, responses),
        )
        start, height = self._spans.get(file, (self._rows.height, 0))
        self._spans[file] = (start, height + digests.height)
        self._rows.add(digests)

    def of(self, file: int) -> FileRows:
        return FileRows(self._rows.rows.slice(*self._spans[file]).collect())

    def pairs(self) -> list[tuple[int, int]]:
        """Earlier and later files that share whole rows or, where those are a time or an id, keys."""
        links = []
        for part in self._rows.parts():
            links.append(_links(part, WHOLE_ROW).with_columns(is_whole=True))
            if self.is_keyed:
                links.append(_links(part, pl.col("key")).with_columns(is_whole=False))
        pairs = pl.concat(links).group_by("earlier", "file", "is_whole").sum().sort("earlier", descending=True)
        shared = pl.col("len")
        is_own = pl.col("earlier") == pl.col("file")
        pairs = pairs.with_columns(own_repeats=shared.filter(is_own).sum().over("file", "is_whole")).filter(~is_own)
        is_close = shared.rank("ordinal", descending=True) <= _CLOSEST_FILES
        is_unusual = (shared >= _NOTABLE_SHARE * shared.max()) & (shared > BEYOND_CHANCE * pl.col("own_repeats"))
        height = pl.col("earlier").replace_strict({file: span[1] for file, span in self._spans.items()}, default=0)
        is_notable = (is_close | is_unusual).over("file", "is_whole") | (shared >= _LARGE_PART * height)
        if not self.is_keyed:
            is_notable &= shared >= FEW
        return pairs.filter(is_notable).select("earlier", "file").unique().sort("file", "earlier").rows()


def _links(rows: pl.DataFrame, hashed: pl.Expr) -> pl.DataFrame:
    """How many rows link each `file` to an `earlier`, which may be itself. A row links to the last with its hash."""
    files = rows["file"].to_numpy()
    # The file's number replaces the hash's last bits, as sorting one integer is many times quicker than sorting rows.
    bits = int(files.max(initial=0)).bit_length()
    hashes = rows.select(hashed).to_series().to_numpy()
    ordered = np.sort((hashes >> bits << bits) | files)
    before, after = ordered[:-1], ordered[1:]
    is_link = before >> bits == after >> bits
    links = pl.DataFrame({"earlier": before[is_link], "file": after[is_link]})
    return links.select(pl.all() % 2**bits).group_by("earlier", "file").len()


def _comparable(cells: pl.Series) -> pl.Series:
    """The same whether a file stored the values or wrote them as text."""
    if cells.dtype in (pl.Date, pl.Datetime):
        cells = to_days(cells)
    return cells.cast(pl.Float64) if cells.dtype.is_numeric() else cells


def _hashed(chunk: pl.DataFrame, wants: Sequence[ColumnRequest]) -> pl.Series:
    if not wants:
        return pl.zeros(chunk.height, pl.UInt64, eager=True)
    return pl.DataFrame([_comparable(chunk[want.output]) for want in wants]).hash_rows()


def _first_as_number(chunk: pl.DataFrame, wants: Sequence[ColumnRequest]) -> pl.Series | pl.Expr:
    return _comparable(chunk[wants[0].output]).cast(pl.Float64, strict=False) if wants else pl.lit(None, pl.Float64)

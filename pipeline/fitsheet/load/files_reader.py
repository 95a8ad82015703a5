"""Reads several files as one table, in which a row that was exported twice counts once."""

import re
from collections.abc import Callable, Iterator
from functools import cache, lru_cache

import polars as pl

from fitsheet.errors import DataError
from fitsheet.load.cells.dates import DATE_PATTERN
from fitsheet.load.cells.labels import as_text, column_key
from fitsheet.load.reader import Reader, Result
from fitsheet.load.remarks import Remarks, counted
from fitsheet.load.rows.row_hashes import Digests
from fitsheet.load.rows.sharing import shared_rows
from fitsheet.load.sources.paging import check_whole
from fitsheet.load.sources.source_table import LINE
from fitsheet.load.table_reader import TableReader

_STRAY_CELLS = 3  # Units, a total or a footer.
_FILES_HELD = 5  # A file is mostly compared with the few before it.
_NAMES_AN_EXPORT = r"export|extract|snapshot|version|vintage|release|revision|^file|load|status|^asof|^runid"
_COPY = "Left out, as an earlier file has the same rows: {}."
_SUPERSEDED = "Left out, as a later file has them too: {}."

LeftOut = dict[int, list[tuple[str, pl.Series]]]
"""For each file, what to say of some of its lines, and those lines."""


class FilesReader(Reader):
    """The first pass notes each row's hashes. Only files that share some are compared, and read again if they must."""

    _left_out: LeftOut | None = None

    def read(self, consume: Callable[[Iterator[pl.DataFrame]], Result]) -> Result:
        self._is_whole = False
        result = super().read(consume)
        if self._is_whole:
            check_whole(self.remarks.pages)
        if self._is_whole and self._seeks_overlaps:
            self._left_out = self._overlaps()
            del self._digests
            if self._left_out:
                return super().read(consume)
        return result

    @property
    def _seeks_overlaps(self) -> bool:
        is_allowed = self.source.overlap == "keep" or self.looks_ahead  # Plans may well be for the same dates.
        return len(self.openers) > 1 and self._left_out is None and not is_allowed

    def _rows(self, index: int, cells: TableReader) -> Iterator[pl.DataFrame]:
        if index == 0:
            self._digests = Digests(self.work)
        for chunk in super()._rows(index, cells):
            if self._seeks_overlaps and not chunk.is_empty():
                self._digests.add(index, chunk, list(cells.columns))
            for sentence, lines in (self._left_out or {}).get(index, []):
                is_out = chunk[LINE].is_in(lines.implode())
                self.remarks.about(cells.table.name, chunk[LINE].filter(is_out), sentence)
                chunk = chunk.filter(~is_out)
            yield chunk
        self._is_whole = index == len(self.openers) - 1

    def _overlaps(self) -> LeftOut:
        left_out: LeftOut = {}
        digests, constants, last_wins = self._digests, cache(self._constants), self.source.overlap == "last"
        rows_of = lru_cache(_FILES_HELD)(digests.of)
        for earlier, later in digests.pairs():
            shared = shared_rows(rows_of(earlier), rows_of(later), digests.is_keyed, last_wins)
            if shared.copies.is_empty() and shared.superseded.is_empty():
                continue
            if any(constants(later).get(name, cell) != cell for name, cell in constants(earlier).items()):
                continue
            if last_wins and not shared.copies.is_empty():  # So that a third file's revision finds only one of them.
                copies = shared_rows(rows_of(later), rows_of(earlier), digests.is_keyed, last_wins).copies
                left_out.setdefault(earlier, []).append((_SUPERSEDED, copies))
            elif not shared.copies.is_empty():
                left_out.setdefault(later, []).append((_COPY, shared.copies))
            elif last_wins:
                left_out.setdefault(earlier, []).append((_SUPERSEDED, shared.superseded))
            else:
                raise self._revised(earlier, later, shared.superseded)
        return left_out

    def _revised(self, earlier: int, later: int, lines: pl.Series) -> DataError:
        return DataError(
            f"{self.inputs[earlier].name} and {self.inputs[later].name} overlap: {counted(len(lines), 'row')} of the "
            f"first, from line {lines[0]}, may be in both, but not all with the same values. Set "
            f"{self.setting}.overlap to last if the second revises them, or to keep if they are separate measurements."
        )

    def _constants(self, index: int) -> dict[str, str]:
        """The columns that have one value in a file, such as its store, but for those that date or name the export."""
        table, model = self.openers[index](self.wanted, Remarks()), self.work.config.model
        measures = set(map(column_key, [model.response, *model.x]))
        chunk = next(iter(table.chunks(range(len(table.names)))))
        constants = {}
        for position, name in enumerate(map(column_key, table.names)):
            cells = chunk[str(position)]
            is_label = not (cells.dtype.is_nested() or cells.dtype == pl.Binary or name in measures)
            if not is_label or not cells.count() or re.search(_NAMES_AN_EXPORT, name):
                continue
            text = as_text(cells).drop_nulls()
            usual = text.filter(text == text.mode().first())
            is_constant = len(usual) > len(text) / 2 and len(usual) >= len(text) - _STRAY_CELLS
            if is_constant and not usual.head(1).str.contains(DATE_PATTERN).item():
                constants[name] = usual[0]
        return constants

"""Reads the label columns that the config does not use, beside those that it does. Nothing in them may stop a run."""

from collections import Counter
from collections.abc import Iterator, Sequence

import polars as pl

from fitsheet.errors import SystemFaultError
from fitsheet.load.cells.labels import as_text, column_key
from fitsheet.load.request import Request, positions
from fitsheet.load.sources.label_columns import could_be_label
from fitsheet.load.sources.source_table import SourceTable

SPARE = "spare:"
"""Opens their names in a chunk."""
_MOST_COLUMNS = 200


class SpareFaultError(Exception):
    """The source cannot give its spare columns, so it must be read without them."""


class SpareColumns:
    """Those of one source. Its first rows choose them, and every later chunk has the same."""

    def __init__(self, wanted: Request) -> None:
        self._wanted = wanted
        self.types: dict[str, pl.DataType] | None = None
        """Of the chosen ones, by their own names."""
        self._places: dict[str, int] = {}

    def chunks(self, table: SourceTable, needed: Sequence[int]) -> Iterator[pl.DataFrame]:
        """The table's own, with the `needed` positions and those of the spare columns."""
        self._places = self._unused(table)
        if not self._places or table.label_places is None:
            yield from table.chunks(needed)
            return
        is_exposed = True
        try:
            likely = set(table.label_places(list(self._places.values())))
            self._places = {name: place for name, place in self._places.items() if place in likely}
            is_exposed = bool(likely)
            if is_exposed and table.is_stream:  # If one failed, the rows before it could not be had again.
                raise SpareFaultError
            yield from table.chunks(sorted({*needed, *likely}))
        except (Exception, pl.exceptions.PanicException) as error:  # A query or a frame may compute them in any way.
            if is_exposed and not isinstance(error, SystemFaultError):
                raise SpareFaultError from error
            raise

    def of(self, chunk: pl.DataFrame) -> list[pl.Series]:
        """From a chunk of the table that is being read. A column that this table lacks is null."""
        cells = {name: chunk[str(place)] for name, place in self._places.items()}
        if self.types is None and chunk.is_empty():
            return []
        if self.types is None:
            chosen = [name for name in cells if could_be_label(cells[name])][:_MOST_COLUMNS]
            self.types = {name: _kept_type(cells[name].dtype) for name in chosen}
        columns = []
        for name, dtype in self.types.items():
            column = cells[name] if name in cells else pl.Series(dtype=dtype).clear(chunk.height)
            if not column.dtype.is_integer():
                column = as_text(column)
            columns.append(column.cast(dtype, strict=False).alias(SPARE + name))
        return columns

    def _unused(self, table: SourceTable) -> dict[str, int]:
        """Without those whose name is doubled, as no config could name them."""
        if self._wanted.spare_beside is None:
            return {}
        used = {place for name in self._wanted.spare_beside for place in positions(name, table.names)}
        used |= {want.position for want in self._wanted.columns if want.position is not None}
        uses = Counter(map(column_key, table.names))
        unused = {name.strip(): place for place, name in enumerate(table.names) if uses[column_key(name)] == 1}
        known = unused if self.types is None else self.types
        return {name: place for name, place in unused.items() if name and place not in used and name in known}


def _kept_type(dtype: pl.DataType) -> pl.DataType:
    """Integers stay so, since only the sampled ones need be written as text."""
    return pl.Int64() if dtype.is_integer() and dtype not in (pl.UInt64, pl.Int128) else pl.String()

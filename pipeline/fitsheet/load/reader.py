"""Reads all the tables of one source as one, as often as it takes to know how each column is written."""

from collections.abc import Callable, Generator, Iterator, Sequence
from contextlib import closing
from typing import TypeVar

import polars as pl

from fitsheet.config.data import Source
from fitsheet.config.origin import Key, key_name
from fitsheet.errors import DataError
from fitsheet.load.cells.doubts import proven_styles, settle
from fitsheet.load.cells.reading import Reading
from fitsheet.load.remarks import Remarks, some
from fitsheet.load.request import Request
from fitsheet.load.sources.source_table import LINE, SourceTable
from fitsheet.load.table_reader import Readings, TableReader
from fitsheet.load.workplace import Workplace
from fitsheet.tables.dataset import ColumnKind, InputFile, Note

Result = TypeVar("Result")
Opener = Callable[[Request, Remarks], SourceTable]
ORIGINS = pl.Schema({"first_row": pl.Int64, "source_file": pl.String, "first_line": pl.Int64})


class Reader:
    def __init__(self, openers: Sequence[Opener], source: Source, key: Key, wanted: Request, work: Workplace) -> None:
        self.openers, self.source, self.setting, self.wanted, self.work = openers, source, key_name(key), wanted, work
        self.inputs: tuple[InputFile, ...] = ()
        self.has_lines = False
        self.known_styles: set[str] = set()
        """What other sources show of the user's habits."""
        self.remarks = Remarks()
        self._readings: list[Readings] = [{} for _ in openers]
        self._stretches: list[pl.DataFrame] = []

    def read(self, consume: Callable[[Iterator[pl.DataFrame]], Result]) -> Result:
        """What `consume` makes of the chunks. It is called again if a late cell shows that early ones were misread."""
        while True:
            # A database's cursor stays on this thread, where Ctrl-C can reach it.
            with closing(self.work.ahead(self._chunks()) if self.has_lines else self._chunks()) as chunks:
                result = consume(chunks)
            if self._settle():
                return result

    def _chunks(self) -> Generator[pl.DataFrame]:
        """`row`, `LINE` and the wanted columns."""
        self.remarks, self._stretches = Remarks(), []
        row, empty = 1, []
        for opener, readings in zip(self.openers, self._readings, strict=True):
            table, first_row = opener(self.wanted, self.remarks), row
            for chunk in TableReader(table, self.wanted, self.source, self.setting, readings).chunks(self.remarks):
                if not chunk.is_empty():
                    chunk = chunk.with_columns(pl.int_range(row, row + chunk.height, eager=True).alias("row"))
                    row += chunk.height
                    self._record_origins(chunk, table.name)
                    yield chunk
            if table.form():
                self.remarks.read_as(table.name, table.form() + (", and found no rows" if row == first_row else ""))
            empty += [table.name] if row == first_row else []
        if row == 1:
            raise DataError(f"{some(empty, len(empty))} has column names but no rows of data")

    def _record_origins(self, chunk: pl.DataFrame, name: str) -> None:
        if self.has_lines:
            lines = chunk[LINE]
            is_unbroken = lines[-1] - lines[0] == chunk.height - 1
            starts = [0] if is_unbroken else (lines.diff().fill_null(0) != 1).arg_true()
            # Gathered, as a slice would keep the whole chunk in memory.
            first = {"first_row": chunk["row"].gather(starts), "first_line": lines.gather(starts)}
            self._stretches.append(pl.DataFrame(first).with_columns(source_file=pl.lit(name)).select(ORIGINS.names()))

    @property
    def origins(self) -> pl.DataFrame:
        return pl.concat([ORIGINS.to_frame(), *self._stretches], rechunk=True)

    def place(self, row: int) -> str:
        stretch = self.origins.filter(pl.col("first_row") <= row).tail(1)
        if stretch.is_empty():
            return f"row {row}"
        first_row, file, first_line = stretch.row(0)
        return f"{file}, line {first_line + row - first_row}"

    def readings(self, output: str | None = None) -> list[Reading]:
        """Of one column or all, in every table."""
        if output is not None:
            return [readings[output] for readings in self._readings if output in readings]
        return [reading for readings in self._readings for reading in readings.values()]

    def kind(self, output: str) -> ColumnKind:
        readings = self.readings(output)
        if any(reading.has_clock for reading in readings):
            return "timestamp"
        return "date" if any(reading.is_date for reading in readings) else "number"

    def _settle(self) -> bool:
        """Whether the values given out stand."""
        everything = self.readings()
        in_source = proven_styles([r for r in everything if not r.want.is_optional]) or self.known_styles
        for readings in self._readings:
            in_table = proven_styles([reading for reading in readings.values() if not reading.want.is_optional])
            for reading in readings.values():
                if refusal := settle(reading, in_table, in_source):
                    if not (reading.want.may_be_text and reading.want.is_optional):
                        raise refusal
                    reading.misfit = str(refusal)
                    reading.choose([])
        for output in dict.fromkeys(reading.want.output for reading in everything):
            self._make_alike(self.readings(output))
        is_stale = any(reading.is_stale for reading in everything)
        for reading in everything:
            reading.is_stale = False
        return not is_stale

    def _make_alike(self, readings: list[Reading]) -> None:
        """A column is of one kind in all files."""
        by_kind = {
            "text" if r.is_text else "dates" if r.is_date else "numbers": r
            for r in readings
            if r.is_text or r.is_date is not None
        }
        if len(by_kind) > 1 and not readings[0].want.may_be_text:
            kinds = " but ".join(f"{kind} in {reading.table.name}" for kind, reading in by_kind.items())
            raise DataError(f"{readings[0].want.name} holds {kinds}; write it alike in all files")
        if len(by_kind) > 1 or "text" in by_kind:
            for reading in readings:
                reading.is_stale |= reading.styles is None
                reading.choose([])

    def notes(self) -> list[Note]:
        notes = self.remarks.notes()
        first_with: dict[str | None, str] = {}
        twins = [
            f"{i.name} and {first}"
            for i in self.inputs
            if (first := first_with.setdefault(i.fingerprint, i.name)) != i.name
        ]
        if twins:
            notes.append(Note(f"Files with the same content were all read: {some(twins, len(twins))}.", True))
        return notes

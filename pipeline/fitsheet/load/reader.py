"""Reads all the tables of one source as one, as often as it takes to know how each column is written."""

from collections.abc import Callable, Generator, Iterator, Sequence
from contextlib import closing
from typing import TypeVar

import numpy as np
import polars as pl

from fitsheet.config.data import Source
from fitsheet.config.origin import Key, key_name
from fitsheet.errors import DataError
from fitsheet.load.cells.agreement import check_scales, make_alike, stands
from fitsheet.load.cells.clock import Clock
from fitsheet.load.cells.column_evidence import Evidence
from fitsheet.load.cells.doubts import proven_styles, settle
from fitsheet.load.cells.reading import Reading
from fitsheet.load.cells.series import choose_series
from fitsheet.load.remarks import Remarks, some
from fitsheet.load.request import ColumnRequest, Request
from fitsheet.load.sources.source_table import LINE, SourceTable
from fitsheet.load.spare_columns import SpareColumns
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
        self.looks_ahead = False
        """It holds a plan, so its dates may lie in the future."""
        self.remarks = Remarks()
        self.shared_names: list[str] = []
        """Of the columns that all its tables have."""
        self.spare = SpareColumns(wanted)
        self._evidence: dict[str, Evidence] = {}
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
        for index, (opener, readings) in enumerate(zip(self.openers, self._readings, strict=True)):
            table, first_row = opener(self.wanted, self.remarks), row
            names = set(table.names)
            self.shared_names = [name for name in self.shared_names if name in names] if index else list(table.names)
            zone = self.work.config.data.timezone
            cells = TableReader(table, self.wanted, readings, self._new_reading, zone, self.spare)
            for chunk in self._rows(index, cells):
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

    def _rows(self, index: int, cells: TableReader) -> Iterator[pl.DataFrame]:
        """The rows of the table at this place among the openers."""
        return cells.chunks(self.remarks)

    def _new_reading(self, want: ColumnRequest, table: SourceTable) -> Reading:
        if want.output not in self._evidence:
            is_history = want.role in ("time", "measure") and not self.looks_ahead
            self._evidence[want.output] = Evidence(want.name, Clock(self.work.config), is_history)
        return Reading(want, table, self.source, self.setting, self._evidence[want.output])

    def _record_origins(self, chunk: pl.DataFrame, name: str) -> None:
        if self.has_lines:
            lines = chunk[LINE].to_numpy()
            starts = np.r_[0, np.flatnonzero(np.diff(lines) != 1) + 1]
            rows = chunk["row"][0] + starts
            self._stretches.append(pl.DataFrame([rows, [name] * len(starts), lines[starts]], ORIGINS, orient="col"))

    @property
    def origins(self) -> pl.DataFrame:
        stretches = pl.concat([ORIGINS.to_frame(), *self._stretches], rechunk=True)
        # A stretch that only goes on from the chunk before is left out.
        numbering = pl.struct("source_file", offset=pl.col("first_line") - pl.col("first_row"))
        return stretches.filter(numbering.ne_missing(numbering.shift()))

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
        columns = [self.readings(output) for output in self._evidence]
        for column in columns:
            choose_series(column)
        in_source = proven_styles([r for r in everything if not r.want.is_optional]) or self.known_styles
        for readings in self._readings:
            in_table = proven_styles([reading for reading in readings.values() if not reading.want.is_optional])
            for reading in readings.values():
                if refusal := settle(reading, in_table, in_source):
                    if not reading.want.is_unused:
                        raise refusal
                    reading.misfit = str(refusal)
                    reading.choose([])
        stand = []
        for column in columns:
            make_alike(column)
            if not column[0].want.is_unused:
                check_scales(column, self.remarks.units)
            stand.append(stands(column))
        for reading in everything:
            reading.is_stale = False
        return all(stand)

    def notes(self) -> list[Note]:
        return self.remarks.notes()

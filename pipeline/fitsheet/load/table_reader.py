"""Reads one table's wanted columns."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import replace
from functools import cache, partial

import polars as pl

from fitsheet.errors import DataError
from fitsheet.load.cells.labels import as_text
from fitsheet.load.cells.misfits import check_cell_lengths
from fitsheet.load.cells.reading import Reading
from fitsheet.load.cells.styles import shown_styles
from fitsheet.load.cells.wordy import CategoriesFoundError, holds_labels
from fitsheet.load.remarks import Remarks
from fitsheet.load.request import ColumnRequest, Request, check_width, located
from fitsheet.load.sheet_layout import Layout, value_columns, with_last
from fitsheet.load.sources.source_table import LINE, SourceTable, native
from fitsheet.load.spare_columns import SpareColumns
from fitsheet.load.totals import Totals
from fitsheet.tables.dataset import CARRIED

Readings = dict[str, Reading]
NewReading = Callable[[ColumnRequest, SourceTable], Reading]


class TableReader:
    """`readings` outlives the reader, so that a second pass starts with all that the first has learnt."""

    def __init__(
        self,
        table: SourceTable,
        wanted: Request,
        readings: Readings,
        new_reading: NewReading,
        zone: str | None,
        spare: SpareColumns,
    ) -> None:
        check_width(len(table.names), table.name)
        self.table, self.wanted, self.readings, self.zone = table, wanted, readings, zone
        self._spare = spare
        self.columns = {want: str(position) for want, position in located(wanted, table.names, table.name).items()}
        # Lets go of a workbook's cells.
        outline = replace(table, names=[], chunks=lambda _: (), form=str, label_places=None)
        for want in self.columns:
            if want.role != "label" and want.output not in readings:
                readings[want.output] = new_reading(want, outline)

    def chunks(self, remarks: Remarks) -> Iterator[pl.DataFrame]:
        """The data rows: `LINE`, each wanted column under its `output` name, and the spare ones."""
        chunks = self._spare.chunks(self.table, sorted(set(map(int, self.columns.values()))))
        if not self.table.is_laid_out:
            yield from (self._parsed(chunk, {}) for chunk in chunks)
            return
        totals = None
        for chunk, is_last in with_last(chunks):
            if totals is None:
                totals = Totals(
                    Layout(self.table, self._measures(chunk), self._labels(), remarks), self.wanted.mentions_totals
                )
            layout = totals.layout
            plain = self._plain(chunk, layout.measures)
            rows = layout.data_rows(chunk, is_last, has_numbers=bool(plain))
            plain = plain if rows.height == chunk.height else {}
            rows, marks = totals.mark(rows, set(plain))
            parsed = self._parsed(rows, plain)
            yield from totals.without(rows, marks, parsed, self._numbers(parsed, layout.measures), is_last)

    def _plain(self, chunk: pl.DataFrame, measures: Sequence[str]) -> dict[str, pl.Series]:
        """The measures that hold nothing but plain numbers. Converting them once spares clean files every search."""
        likely = [name for name in measures if not chunk[name].head(10).cast(pl.Float64, strict=False).null_count()]
        numbers = chunk.select(pl.col(likely).cast(pl.Float64, strict=False))
        return {column.name: column for column in numbers if not column.null_count()}

    def _measures(self, chunk: pl.DataFrame) -> list[str]:
        if self.wanted.required and not self.wanted.takes_all:
            named = [
                column for want, column in self.columns.items() if want in self.wanted.columns and want.role != "label"
            ]
            return list(dict.fromkeys(named))
        return value_columns(chunk, len(self.table.names))

    def _labels(self) -> list[str]:
        return [column for want, column in self.columns.items() if want.role in ("label", "key")]

    def _numbers(self, parsed: pl.DataFrame, measures: Sequence[str]) -> pl.DataFrame:
        outputs = {
            column: parsed[want.output]
            for want, column in self.columns.items()
            if column in measures and want.role not in ("label", "key", "time")
            if parsed[want.output].dtype == pl.Float64 and not self.readings[want.output].is_date
        }
        return pl.DataFrame(outputs)

    def _parsed(self, chunk: pl.DataFrame, plain: dict[str, pl.Series]) -> pl.DataFrame:
        self._find_categories(chunk)
        columns = [chunk[LINE]]
        shown_beside = cache(partial(shown_styles, chunk))  # It reads every column, and every column may ask.
        for want, column in self.columns.items():
            cells = chunk[column]
            if cells.dtype in (pl.Categorical, pl.Enum):
                cells = cells.cast(pl.String)
            if want.role == "label":
                cells = self._label(cells, want)
                check_cell_lengths(cells, chunk[LINE], self.table, want.name)
            elif cells.dtype == pl.String or not want.may_be_text:
                stored = chunk.get_column(native(column), default=None)
                reading = self.readings[want.output]
                cells = reading.read(cells, chunk[LINE], stored, plain.get(column))
                if reading.styles and reading.doubts and reading.shown_beside is None and not want.is_unused:
                    reading.shown_beside = shown_beside(tuple(reading.styles))
            else:
                cells = self.readings[want.output].keep_type(cells, chunk[LINE])
            columns.append(cells.alias(want.output))
        return pl.DataFrame([*columns, *self._spare.of(chunk)])

    def _find_categories(self, chunk: pl.DataFrame) -> None:
        """Among the columns that have had no value yet. SQL may mend a column, so only its result is judged."""
        found = []
        for want, column in self.columns.items():
            if want.may_be_category and not want.may_be_text:
                reading = self.readings[want.output]
                if reading.kind is None and holds_labels(chunk[column], want, reading.source):
                    found.append(want.name)
        if found:
            raise CategoriesFoundError(found)

    def _label(self, cells: pl.Series, want: ColumnRequest) -> pl.Series:
        if self.zone and isinstance(cells.dtype, pl.Datetime) and cells.dtype.time_zone:
            cells = cells.dt.convert_time_zone(self.zone)
        try:
            return as_text(cells)
        except pl.exceptions.PolarsError:
            if want.output.startswith(CARRIED):
                return pl.Series(dtype=pl.String).clear(len(cells))
            raise DataError(f"{self.table.name}: {want.name} holds {cells.dtype}, which cannot be a label") from None

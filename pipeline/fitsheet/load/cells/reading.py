"""Reads one column of one table, chunk by chunk, in the one style that fits all of it."""

from dataclasses import dataclass

import polars as pl

from fitsheet.config.data import Source
from fitsheet.errors import DataError
from fitsheet.load.cells.dates import ORDERS, to_days
from fitsheet.load.cells.labels import as_text
from fitsheet.load.cells.numerals import CURRENCIES, DECIMALS, is_missing, telling_point, tidy
from fitsheet.load.cells.styles import FLAGS, NUMBER_STYLES, is_dated, likely_styles, parse, parse_plain
from fitsheet.load.request import ColumnRequest
from fitsheet.load.sources.source_table import SourceTable

LONGEST_CELL = 10_000
_SAMPLE = 300
_IS_CODE = r"^\s*(?:0[0-9]+|[0-9]{16,})\s*$"  # A number would lose its leading zero or its last digits.
_IS_WHOLE_OR_DAY = r"^\s*(?:-?[1-9]\d{0,14}|0|\d{4}-\d\d-\d\d|\d\d?[-/.]\d\d?[-/.]\d{4}|)\s*$"


@dataclass(frozen=True)
class Cell:
    line: int
    text: str


class MisfitError(DataError):
    """A cell does not fit its column."""


class Reading:
    """`styles` are those that fit so far, and the first gives the values. No style left means text, for SQL."""

    def __init__(self, want: ColumnRequest, table: SourceTable, source: Source, setting: str) -> None:
        self.want, self.table, self.source, self.setting = want, table, source, setting
        self.styles: list[str] | None = None
        self.is_date: bool | None = None
        self.has_clock = False
        self.is_stale = False
        """Values already given out were read in a style that has since been ruled out."""
        self.doubts: dict[str, Cell] = {}
        """For each other style that still fits, the first cell that it reads differently."""
        self.ruled_out: dict[str, Cell] = {}
        self.spans: dict[str, tuple[float, float]] = {}
        self.marks: set[str] = set()
        self.misfit: str | None = None
        self._has_given = False
        self._first_bare: Cell | None = None

    @property
    def is_text(self) -> bool:
        return self.styles == []

    def choose(self, styles: list[str]) -> None:
        """Narrow the styles from outside, when the whole table has been read."""
        self.is_stale |= bool(self.styles) and (not styles or styles[0] in self.doubts)
        self.styles = styles
        self.doubts = {style: cell for style, cell in self.doubts.items() if style in styles[1:]}

    def read(self, cells: pl.Series, lines: pl.Series, stored: pl.Series | None, plain: pl.Series | None) -> pl.Series:
        """Numbers or days, null where missing; or the cells as they are, if they prove to be text.

        `stored` has the cells that were stored as numbers, and `plain` the cells cast to numbers, if that is at hand.
        """
        may_be_digit_dates = is_dated(self.want) and cells.dtype.is_numeric()
        if cells.dtype != pl.String and not (may_be_digit_dates and self._starts_as_date(cells)):
            values = self._typed(cells)
        else:
            text = as_text(cells)
            try:
                values = self._from_text(text, lines, stored, plain)
            except MisfitError as error:
                if not self.want.may_be_text:
                    if self._has_given or self.styles == [FLAGS] or text.str.contains(r"\d").any():
                        raise
                    raise self._only_words() from None
                self.misfit, self.styles, self.doubts = str(error), [], {}
                self.is_stale |= self._has_given
            self._has_given = True
            if self.is_text:
                return text
        if self.is_date and not self.has_clock:
            self.has_clock = bool((values != values.floor()).any())
        return values

    def _starts_as_date(self, numbers: pl.Series) -> bool:
        if self.is_date is None and numbers.count():
            styles = likely_styles(as_text(numbers.drop_nulls().head(_SAMPLE)), self.want, self.source)
            self.is_date = styles[0] not in NUMBER_STYLES if styles else None
        return bool(self.is_date)

    def _typed(self, cells: pl.Series) -> pl.Series:
        dtype = cells.dtype
        if dtype in (pl.Date, pl.Datetime) and self.want.role != "number":
            self.is_date = True
            return to_days(cells)
        if dtype.is_numeric() or dtype in (pl.Boolean, pl.Null):
            self.is_date = None if dtype == pl.Null else False
            return self._without_missing_codes(cells.cast(pl.Float64))
        expected = "numbers" if self.want.role == "number" else "numbers or dates"
        raise DataError(f"{self.table.name}: {self.want.name} holds {dtype}, not {expected}; convert it in data.query")

    def _without_missing_codes(self, numbers: pl.Series) -> pl.Series:
        if not self.source.missing:
            return numbers
        codes = pl.Series(self.source.missing).cast(pl.Float64, strict=False).drop_nulls()
        return numbers.set(numbers.is_in(codes.implode()).fill_null(False), None)

    def _from_text(
        self, cells: pl.Series, lines: pl.Series, stored: pl.Series | None, plain: pl.Series | None
    ) -> pl.Series:
        if self.is_text:
            return cells
        if self.source.missing:
            cells = cells.set(cells.str.strip_chars().is_in(self.source.missing).fill_null(False), None)
        if self.want.may_be_text:
            self._keep_codes_as_text(cells, lines)
        if self.styles is None:
            self.styles = likely_styles(cells, self.want, self.source)
            if self.styles is None:
                return pl.repeat(None, len(cells), dtype=pl.Float64, eager=True)
            if self.is_text:
                self.is_stale |= self._has_given
                return cells
            self.is_date = self.styles[0] not in NUMBER_STYLES
        if self.is_date:
            return self._parse(cells, lines)
        if stored is None:
            return self._without_missing_codes(self._parse(cells, lines, plain))
        return self._without_missing_codes(stored.fill_null(self._parse(cells.set(stored.is_not_null(), None), lines)))

    def _keep_codes_as_text(self, cells: pl.Series, lines: pl.Series) -> None:
        is_code = ~cells.str.contains(_IS_WHOLE_OR_DAY) if self.want.role == "key" else cells.str.contains(_IS_CODE)
        if is_code.any():
            cell = Cell(lines.filter(is_code)[0], cells.filter(is_code)[0])
            raise MisfitError(f"{self._at(cell)}, which stays as typed")

    def _parse(self, cells: pl.Series, lines: pl.Series, plain: pl.Series | None = None) -> pl.Series:
        assert self.styles
        leader = self.styles[0]
        values = plain.clone() if leader == "point" and plain is not None else parse_plain(cells, leader)
        index = (values.is_null() & cells.is_not_null()).arg_true()
        if leader == "point" and "comma" in self.styles:
            self._weigh_points(cells, values, lines)
        if not index.is_empty():
            check_cell_lengths(cells, lines, self.table, self.want.name)
            tidied = tidy(cells.gather(index))
            is_present = ~is_missing(tidied)
            index, tidied = index.filter(is_present), tidied.filter(is_present)
        if not index.is_empty():
            parsed = self._narrow(tidied, lines.gather(index))
            if self.styles[0] != leader:
                return self._parse(cells, lines)
            if leader in ORDERS:
                self._check_half_converted(values, tidied, lines.gather(index))
            values = values.scatter(index, parsed)
        if leader in DECIMALS:
            self._check_marks(cells, values, lines, has_odd_cells=not index.is_empty())
        return values

    def _weigh_points(self, cells: pl.Series, plain: pl.Series, lines: pl.Series) -> None:
        """What the plain cells say of a decimal comma. `_narrow` does the same for the others."""
        if telling := telling_point(cells, plain):
            at, is_certain = telling
            if is_certain:
                self.ruled_out["comma"], self.styles, self.doubts = Cell(lines[at], cells[at]), ["point"], {}
            else:
                self.doubts.setdefault("comma", Cell(lines[at], cells[at]))

    def _narrow(self, tidied: pl.Series, lines: pl.Series) -> pl.Series:
        """Rules out the styles that fail on a cell, and gives the values in the first that is left."""
        assert self.styles
        fitting: dict[str, pl.Series] = {}
        for style in self.styles:
            parsed = parse(tidied.head(_SAMPLE), style)
            if len(tidied) > _SAMPLE and not parsed.null_count():
                parsed = parse(tidied, style)
            if parsed.null_count():
                at = parsed.is_null().arg_true()[0]
                self.ruled_out[style] = Cell(lines[at], tidied[at])
            else:
                fitting[style] = parsed
        if not fitting:
            raise self._misfit()
        leader = next(iter(fitting))
        if leader != self.styles[0]:
            self.is_stale |= self._has_given and leader in self.doubts
            self.doubts = dict.fromkeys(fitting, next(iter(self.doubts.values()))) if self.doubts else {}
        self.styles = list(fitting)
        self.doubts = {style: cell for style, cell in self.doubts.items() if style in self.styles[1:]}
        for style, parsed in fitting.items() if len(fitting) > 1 else ():
            ends = pl.Series(self.spans.get(style, ()), dtype=pl.Float64).append(parsed)
            self.spans[style] = (ends.min(), ends.max())  # type: ignore[assignment]
            if not (differing := (parsed != fitting[leader]).arg_true()).is_empty():
                self.doubts.setdefault(style, Cell(lines[differing[0]], tidied[differing[0]]))
        return fitting[leader]

    def _check_half_converted(self, iso: pl.Series, others: pl.Series, lines: pl.Series) -> None:
        """A spreadsheet in another locale turns 02/03 into the wrong date, and leaves 13/03 as text."""
        days = iso.drop_nulls().cast(pl.Int32).cast(pl.Date)
        is_typed = others.str.contains(r"^[0-9]{1,2}[-/.][0-9]{1,2}[-/.]")
        if is_typed.any() and (days.dt.day() <= 12).all() and (days.dt.day() != days.dt.month()).any():
            cell = Cell(lines.filter(is_typed)[0], others.filter(is_typed)[0])
            raise MisfitError(
                f"{self._at(cell)}, while its other dates, such as {days[0]}, could have day and month swapped by a "
                "spreadsheet. Write all the dates in one format."
            )

    def _check_marks(self, cells: pl.Series, values: pl.Series, lines: pl.Series, has_odd_cells: bool) -> None:
        if has_odd_cells:
            found = cells.str.extract_many([*CURRENCIES, "%"]).explode(empty_as_null=False)
            self.marks |= set(found.unique().drop_nulls())
        if self._first_bare is None:
            is_bare = (values != 0) & values.is_finite()
            is_bare &= ~cells.str.contains_any(["%", "％"]) if self.marks else True
            if (at := is_bare.arg_max()) is not None and is_bare[at]:
                self._first_bare = Cell(lines[at], cells[at])
        if "%" in self.marks and self._first_bare:
            raise MisfitError(f"{self._at(self._first_bare)}, but other cells are percentages. Write all alike.")

    def _misfit(self) -> MisfitError:
        key, kind = ("date_format", "date") if self.is_date else ("decimal", "number")
        failures = sorted(self.ruled_out.values(), key=lambda failure: failure.line)
        rivals = {
            cell: [self.ruled_out[style] for style in self.ruled_out if parse(pl.Series([cell.text]), style).count()]
            for cell in failures
        }
        cell = next((failure for failure in failures if not rivals[failure]), failures[-1])
        for other in rivals[cell][:1]:
            clash = f"but line {other.line} has {other.text!r}, and no one {key.replace('_', ' ')} fits both"
            return MisfitError(f"{self._at(cell)}, {clash}. Write all the {kind}s alike.")
        if setting := getattr(self.source, key):
            return MisfitError(f"{self._at(cell)}, which is not a {kind} under {self.setting}.{key}: {setting}")
        fix = f"set {self.setting}.date_format" if self.is_date else f"filter it out with {self.setting}.where"
        fixes = f"Correct the cell, list it under {self.setting}.missing, or {fix}."
        return MisfitError(f"{self._at(cell)}, which is not a {kind}. {fixes}")

    def _only_words(self) -> MisfitError:
        cell = min(self.ruled_out.values(), key=lambda failure: failure.line)
        if self.want.role == "time":
            fix = "which is not a date. If the year is in another column, join the two in data.query."
        else:
            fix = (
                "which is not a number, and the column holds only words. Name it under model.by for a regression "
                "for each value, or make a column of 0 and 1 from it in data.query."
            )
        return MisfitError(f"{self._at(cell)}, {fix}")

    def _at(self, cell: Cell) -> str:
        return f"{self.table.place(cell.line)}: {self.want.name} is {cell.text[:60]!r}"


def check_cell_lengths(cells: pl.Series, lines: pl.Series, table: SourceTable, column: str) -> None:
    if (is_long := cells.str.len_bytes() > LONGEST_CELL).any():
        place = table.place(lines.filter(is_long)[0])
        raise DataError(f"{place}: the cell in {column} is over the limit of {LONGEST_CELL:,} bytes; shorten it")

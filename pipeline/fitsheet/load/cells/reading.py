"""Reads one column of one table, chunk by chunk, in the one style that fits all of it."""

import polars as pl

from fitsheet.config.data import Source
from fitsheet.errors import DataError
from fitsheet.load.cells.column_evidence import Evidence
from fitsheet.load.cells.dates import ORDERS, plain_dates, to_days, to_moments
from fitsheet.load.cells.labels import as_text
from fitsheet.load.cells.misfits import Cell, MisfitError, check_cell_lengths, only_words, unfitting
from fitsheet.load.cells.numerals import (
    DECIMALS,
    has_footnotes,
    is_missing,
    telling_point,
    tidy,
    unit_marks,
    without_codes,
)
from fitsheet.load.cells.periods import YEAR_STYLES
from fitsheet.load.cells.styles import DURATIONS, FLAGS, NUMBER_STYLES, is_dated, likely_styles, parse, parse_plain
from fitsheet.load.request import ColumnRequest
from fitsheet.load.sources.source_table import SourceTable

_SAMPLE = 300
_IS_CODE = r"^\s*(?:0[0-9]+|[0-9]{16,})\s*$"  # A number would lose its leading zero or its last digits.
_IS_WHOLE_OR_DAY = r"^\s*(?:-?[1-9]\d{0,14}|0|\d{4}-\d\d-\d\d|\d\d?[-/.]\d\d?[-/.]\d{4}|)\s*$"


class Reading:
    """`styles` are those that fit so far, and the first gives the values. No style left means text, for SQL."""

    def __init__(
        self, want: ColumnRequest, table: SourceTable, source: Source, setting: str, evidence: Evidence
    ) -> None:
        self.want, self.table, self.source, self.setting, self.evidence = want, table, source, setting, evidence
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
        self.has_footnotes = False
        self.first_bare: Cell | None = None
        """The first number, other than 0, with no % sign."""
        self.shown_beside: set[str] | None = None
        """Of the styles in doubt, those that the table's other columns show, whether or not they are used."""
        self._has_given = False

    @property
    def is_text(self) -> bool:
        return self.styles == []

    @property
    def kind(self) -> str | None:
        """None until it has had a value."""
        if self.is_text:
            return "text"
        if self.is_date is None:
            return None
        if self.styles == [DURATIONS]:
            return "durations"
        return "dates" if self.is_date else "numbers"

    def choose(self, styles: list[str]) -> None:
        """Narrow the styles from outside, when the whole table has been read."""
        self.is_stale |= bool(self.styles) and (not styles or styles[0] in self.doubts)
        self._set(styles)
        self.doubts = {style: cell for style, cell in self.doubts.items() if style in styles[1:]}

    def _set(self, styles: list[str]) -> None:
        self.styles = styles
        if styles:
            self.is_date = styles[0] not in NUMBER_STYLES
            self.has_clock &= self.is_date

    def read(self, cells: pl.Series, lines: pl.Series, stored: pl.Series | None, plain: pl.Series | None) -> pl.Series:
        """Numbers or days, null where missing; or the cells as they are, if they prove to be text.

        `stored` has the cells that were stored as numbers, and `plain` the cells cast to numbers, if that is at hand.
        """
        may_be_digit_dates = is_dated(self.want) and cells.dtype.is_numeric()
        if cells.dtype != pl.String and not (may_be_digit_dates and self._starts_as_date(cells)):
            values = self._typed(cells, lines)
        else:
            text = as_text(cells)
            try:
                values = self._from_text(text, lines, stored, plain)
            except MisfitError as error:
                if not self.want.may_be_text:
                    if self._has_given or self.styles == [FLAGS] or text.str.contains(r"\d").any():
                        raise
                    first = min(self.ruled_out.values(), key=lambda failure: failure.line)
                    raise MisfitError(f"{self.at(first)}, {only_words(self.want)}") from None
                self.misfit, self.styles, self.doubts = str(error), [], {}
                self.is_stale |= self._has_given
            self._has_given = True
            if self.is_text:
                return text
        return self._finished(values)

    def keep_type(self, cells: pl.Series, lines: pl.Series) -> pl.Series:
        """A typed column for SQL: as it is, but for declared missing values, durations and instants."""
        if cells.dtype == pl.Duration:
            return self._typed(cells, lines)
        is_zoned = isinstance(cells.dtype, pl.Datetime) and cells.dtype.time_zone
        is_value = cells.dtype.is_numeric() or cells.dtype in (pl.Date, pl.Datetime)
        if not is_zoned and (not is_value or self.want.is_unused or self.want.role == "key"):
            return cells
        values = self._finished(self._typed(cells, lines))
        return to_moments(values) if is_zoned else cells.zip_with(values.is_not_null(), cells.clear(1))

    def _finished(self, values: pl.Series) -> pl.Series:
        if self.is_date and self.source.missing:
            listed = plain_dates(pl.Series(self.source.missing)).drop_nulls()
            values = values.set(values.floor().is_in(listed.implode()).fill_null(False), None)
        if self.is_date and not self.has_clock:
            self.has_clock = bool((values != values.floor()).any())
        return values

    def _starts_as_date(self, numbers: pl.Series) -> bool:
        if self.is_date is None and numbers.count():
            styles = likely_styles(as_text(numbers.drop_nulls().head(_SAMPLE)), self.want, self.source)
            self.is_date = styles[0] not in NUMBER_STYLES if styles else None
        return bool(self.is_date)

    def _typed(self, cells: pl.Series, lines: pl.Series) -> pl.Series:
        dtype = cells.dtype
        if dtype in (pl.Date, pl.Datetime) and (self.want.role != "number" or self.want.may_be_text):
            self.is_date = True
            is_zoned = isinstance(dtype, pl.Datetime) and dtype.time_zone
            return self.evidence.clock.from_typed(cells) if is_zoned else to_days(cells)
        if dtype in (pl.Duration, pl.Time):
            if not self.is_text:
                self._set([DURATIONS])
            return cells.cast(pl.Duration("us")).dt.total_seconds(fractional=True)
        if dtype.is_numeric() or dtype in (pl.Boolean, pl.Null):
            self.is_date = None if dtype == pl.Null else False
            values = without_codes(cells, self.source.missing)
            self._find_bare(values, cells, lines)
            return values
        expected = "numbers" if self.want.role == "number" else "numbers or dates"
        raise DataError(f"{self.table.name}: {self.want.name} holds {dtype}, not {expected}; convert it in data.query")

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
            self._set(self.styles)
        if self.styles[0] not in DECIMALS:
            values = self._parse(cells, lines)
            return values if self.is_date else without_codes(values, self.source.missing)
        if stored is None:
            values = self._parse(cells, lines, plain)
        else:
            values = stored.fill_null(self._parse(cells.set(stored.is_not_null(), None), lines))
        values = without_codes(values, self.source.missing)
        self._find_bare(values, cells, lines)
        if "%" in self.marks and self.first_bare:
            raise MisfitError(f"{self.at(self.first_bare)}, but other cells are percentages. Write all alike.")
        return values

    def _keep_codes_as_text(self, cells: pl.Series, lines: pl.Series) -> None:
        is_code = ~cells.str.contains(_IS_WHOLE_OR_DAY) if self.want.role == "key" else cells.str.contains(_IS_CODE)
        if is_code.any():
            cell = Cell(lines.filter(is_code)[0], cells.filter(is_code)[0])
            raise MisfitError(f"{self.at(cell)}, which stays as typed")

    def _parse(self, cells: pl.Series, lines: pl.Series, plain: pl.Series | None = None) -> pl.Series:
        assert self.styles
        leader = self.styles[0]
        values = plain.clone() if leader == "point" and plain is not None else parse_plain(cells, leader)
        index = (values.is_null() & cells.is_not_null()).arg_true()
        if leader == "point" and "comma" in self.styles:
            self._weigh_points(cells, values, lines)
        if index.is_empty() and (leader in DECIMALS or self.evidence.has_days):
            return values
        check_cell_lengths(cells, lines, self.table, self.want.name)
        odd_cells = cells.gather(index)
        # Dates repeat, so each is read once.
        read_at = index if leader in DECIMALS else index.gather(odd_cells.arg_unique())
        tidied = tidy(cells.gather(read_at))
        is_present = ~is_missing(tidied)
        read_at, tidied = read_at.filter(is_present), tidied.filter(is_present)
        may_mix = leader in (*ORDERS, "compact") or (leader in DECIMALS and not read_at.is_empty())
        if self.want.role == "time" and may_mix:
            self._check_periods(cells, lines, read_at, tidied)
        if read_at.is_empty():
            return values
        parsed = self._narrow(tidied, lines.gather(read_at))
        if self.styles[0] != leader:
            return self._parse(cells, lines)
        if leader in DECIMALS:
            self._note_marks(cells.gather(read_at))
            return values.scatter(read_at, parsed)
        if leader in ORDERS:
            self._check_half_converted(values, tidied, lines.gather(read_at))
        if self.is_date or leader in YEAR_STYLES:
            parsed = self.evidence.placed(parsed, tidied, leader)
        return values.scatter(index, odd_cells.replace_strict(cells.gather(read_at), parsed, default=None))

    def _check_periods(self, cells: pl.Series, lines: pl.Series, read_at: pl.Series, tidied: pl.Series) -> None:
        """The first cells stand for the plain ones, and for those with a time of day."""
        firsts = cells.is_not_null().arg_true().head(_SAMPLE)
        has_no_clock = ~tidied.str.contains(":", literal=True)
        labels = pl.concat([tidy(cells.gather(firsts)), tidied.filter(has_no_clock)])
        self.evidence.check_periods(labels, lines.gather(pl.concat([firsts, read_at.filter(has_no_clock)])), self.table)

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
            cell, fault = unfitting(self.ruled_out, bool(self.is_date), self.source, self.setting)
            hint = " If its values are labels, list it under model.categories." if self.want.may_be_category else ""
            raise MisfitError(f"{self.at(cell)}, {fault}{hint}")
        leader = next(iter(fitting))
        if leader != self.styles[0]:
            self.is_stale |= self._has_given and leader in self.doubts
            self.doubts = dict.fromkeys(fitting, next(iter(self.doubts.values()))) if self.doubts else {}
        self._set(list(fitting))
        self.doubts = {style: cell for style, cell in self.doubts.items() if style in self.styles[1:]}
        if leader not in DECIMALS:
            self.evidence.add_cells(tidied)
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
                f"{self.at(cell)}, while its other dates, such as {days[0]}, could have day and month swapped by a "
                "spreadsheet. Write all the dates in one format."
            )

    def _note_marks(self, odd_cells: pl.Series) -> None:
        found = unit_marks(odd_cells).explode(empty_as_null=False)
        self.marks |= set(found.unique().drop_nulls())
        self.has_footnotes = self.has_footnotes or has_footnotes(odd_cells)

    def _find_bare(self, values: pl.Series, cells: pl.Series, lines: pl.Series) -> None:
        if self.first_bare is None:
            is_bare = (values != 0) & values.is_finite()
            if "%" in self.marks:
                is_bare &= ~as_text(cells).str.contains_any(["%", "％"])
            if (at := is_bare.arg_max()) is not None and is_bare[at]:
                self.first_bare = Cell(lines[at], str(cells[at]))

    def at(self, cell: Cell) -> str:
        return f"{self.table.place(cell.line)}: {self.want.name} is {cell.text[:60]!r}"

"""Tells the data from what people put around them: units, notes, blank rows, footers and repeated headers."""

import re
from collections.abc import Iterable, Iterator, Sequence

import polars as pl

from fitsheet.load.cells.labels import column_key, is_value
from fitsheet.load.cells.numerals import is_missing, tidy
from fitsheet.load.remarks import Remarks
from fitsheet.load.sources.source_table import LINE, SourceTable

PROSE = r"(?i)^\W*(?:(?:notes?|sources?|quelle)\b|\p{L}[\p{L} ]*:(?:[ ,;\t]|$))|^\s*(?:[#*]+(?:\s|$)|©|```|//)"
_SCALE = r"^[^\d.,\s+-]\D*1?[., ']?000\D*$|^1?[., ']?000\s*[^\d.,\s]\D*$"
_SECOND_TABLE = "the header of a further table, whose rows were used too"
_UNITS = "units or notes"
_LONGEST_LABEL_ALONE = 50
_MOST_UNIT_ROWS = 3
_CLOSING_ROWS = 200


def with_last(chunks: Iterable[pl.DataFrame]) -> Iterator[tuple[pl.DataFrame, bool]]:
    """Each chunk, and whether it is the last. The last is long enough to hold all of a footer and a closing total."""
    held = None
    for chunk in chunks:
        if held is not None and min(chunk.height, held.height) < _CLOSING_ROWS:
            chunk = pl.concat([held, chunk], how="diagonal")
        elif held is not None:
            yield held, False
        held = chunk
    if held is not None:
        yield held, True


def value_columns(chunk: pl.DataFrame, width: int) -> list[str]:
    """The columns in which most cells are numbers or dates."""
    sample = chunk.gather_every(max(1, chunk.height // _CLOSING_ROWS))
    cells = sample.select(map(str, range(width))).unpivot().filter(~is_missing_cell(pl.col("value")))
    shares = cells.with_columns(value=is_value(cells["value"])).group_by("variable", maintain_order=True).mean()
    return shares.filter(pl.col("value") > 0.5)["variable"].to_list()


def is_missing_cell(cells: pl.Expr) -> pl.Expr:
    return cells.map_batches(lambda text: is_missing(tidy(text)), pl.Boolean, is_elementwise=True)


class Layout:
    """A row with a number or date in any of the `measures` is data. Only the few others are looked at closely."""

    def __init__(self, table: SourceTable, measures: Sequence[str], labels: Sequence[str], remarks: Remarks) -> None:
        self.table, self.measures, self.labels, self.remarks = table, measures, labels, remarks
        self.columns = [str(position) for position in range(len(table.names))]
        self.has_begun = False

    def data_rows(self, chunk: pl.DataFrame, is_last: bool, has_numbers: bool) -> pl.DataFrame:
        """`has_numbers` says that every row is known to have one."""
        unsure = chunk.clear() if has_numbers else chunk
        for column in self.measures:
            if not unsure.is_empty():
                unsure = unsure.filter(unsure[column].cast(pl.Float64, strict=False).is_null())
            if not unsure.is_empty():
                unsure = unsure.filter(~is_value(unsure[column]))
        if not self.has_begun and self._opens_with_scales(chunk):
            unsure = pl.concat([chunk.head(1), unsure])
        if is_last:
            unsure = pl.concat([unsure, self._closing_notes(chunk)])
        if not unsure.is_empty():
            unsure = unsure.unique(LINE).sort(LINE)
            kinds = self._kinds(unsure, chunk[LINE], is_last).drop_nulls()
            for (kind,), rows in kinds.group_by("kind", maintain_order=True):
                self.remarks.about(self.table.name, rows[LINE], f"Left out as {kind}: {{}}.", kind == _SECOND_TABLE)
                if kind == _UNITS:
                    cells = unsure.filter(pl.col(LINE) == rows[LINE][0]).select(self.columns).row(0)
                    self.remarks.units[self.table.name] = {
                        name: cell for name, cell in zip(self.table.names, cells, strict=True) if cell
                    }
            chunk = chunk.filter(~pl.col(LINE).is_in(kinds[LINE].implode()))
        self.has_begun |= not chunk.is_empty()
        return chunk

    def _opens_with_scales(self, chunk: pl.DataFrame) -> bool:
        """Whether the first row has units such as `$000` or `1000 EUR`, which read as numbers, above bare numbers."""
        marked = (
            cells
            for cells in chunk.head(_MOST_UNIT_ROWS + 1).select(self.measures)
            if re.search(_SCALE, str(cells.first()))
        )
        return any(len(cells) > 2 and not cells[1:].str.contains(r"[\p{L}\p{Sc}]").any() for cells in marked)

    def _closing_notes(self, chunk: pl.DataFrame) -> pl.DataFrame:
        """Such as `Rows:,18`, or a name and one value below a closing gap. They hold a number, but are not data."""
        rows = chunk.tail(_CLOSING_ROWS)
        filled = pl.sum_horizontal(pl.col(self.columns).str.strip_chars() != "")
        is_pair = (pl.col("0").str.contains("[A-Za-z]") & (filled == 2) & (len(self.columns) > 2)).fill_null(False)
        is_closing = (is_pair | (filled < 2)).cum_min(reverse=True)
        follows_gap = (is_closing & ((filled == 0) | (pl.col(LINE).diff() > 1))).cum_max()
        return rows.filter(is_pair & (follows_gap | pl.col("0").str.strip_chars().str.ends_with(":")))

    def _kinds(self, unsure: pl.DataFrame, lines: pl.Series, is_last: bool) -> pl.DataFrame:
        """`LINE` and `kind`, which is null for a row of data whose values are missing or unreadable."""
        sure = lines.filter(~lines.is_in(unsure[LINE].implode()))
        cells = pl.col(self.columns).str.strip_chars().replace("", None)
        rows = unsure.select(cells, LINE).with_columns(
            filled=pl.sum_horizontal(pl.col(self.columns).is_not_null()), first=pl.coalesce(self.columns)
        )
        filled, first, line = pl.col("filled"), pl.col("first"), pl.col(LINE)
        if not self.measures:
            return rows.select(LINE, kind=pl.when(filled == 0).then(pl.lit("blank")))
        has_words = pl.any_horizontal(~is_missing_cell(pl.col(column)) for column in self.measures)
        is_prose = first.str.contains(PROSE) | ((filled == 1) & (first.str.len_chars() > _LONGEST_LABEL_ALONE))
        is_leading = (line < (sure.first() or float("inf"))) & (not self.has_begun)
        is_trailing = (line > (sure.last() or 0)) & is_last & (self.has_begun or not sure.is_empty())
        follows_gap = line - (sure.last() or 0) > (is_trailing & (filled > 0)).cum_sum()
        is_labelled = pl.any_horizontal(pl.lit(False), *(pl.col(label).is_not_null() for label in self.labels))
        # Where the table has nothing but measures, a row of empty cells amid the data is a row with all values missing.
        may_be_blank = is_leading | is_trailing | (len(self.measures) < len(self.columns))
        is_alone, is_header = filled == 1, self._is_header(rows)
        has_no_units = pl.concat_str(self.columns, ignore_nulls=True).str.contains("^-+$")
        kinds = {
            "blank": (filled == 0) & may_be_blank,
            "a ruled line": pl.concat_str(self.columns, ignore_nulls=True).str.contains("^[-=:+]{8,}$"),
            _SECOND_TABLE: is_header
            & ~is_leading
            & ~is_trailing
            & ~(line - 1).is_in(sure.implode())
            & (line > lines[0]),
            "a repeat of the header": is_header,
            _UNITS: is_leading & (has_words & (has_words.cum_sum() <= _MOST_UNIT_ROWS) | has_no_units),
            "a footer": is_trailing & (has_words | is_prose | follows_gap & is_alone),
            "notes": is_prose & (has_words | is_alone) | is_alone & has_words & ~is_labelled,
        }
        return rows.select(LINE, kind=pl.coalesce(pl.when(holds).then(pl.lit(kind)) for kind, holds in kinds.items()))

    def _is_header(self, rows: pl.DataFrame) -> pl.Expr:
        def same(column: str) -> pl.Expr:
            key = column_key(self.table.names[int(column)])
            return pl.col(column).is_in(
                [cell for cell in rows[column].drop_nulls().unique() if column_key(cell) == key]
            )

        return pl.all_horizontal(map(same, self.measures))

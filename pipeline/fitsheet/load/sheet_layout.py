"""Tells the data from what people put around them: units, notes, blank rows, footers and repeated headers."""

import re
from collections.abc import Iterable, Iterator, Sequence

import polars as pl

from fitsheet.load.cells.labels import column_key, is_value
from fitsheet.load.cells.numerals import is_missing, tidy
from fitsheet.load.metadata import metadata
from fitsheet.load.remarks import Remarks
from fitsheet.load.sources.source_table import LINE, SourceTable, is_unnamed
from fitsheet.load.stacked import StackedTables

PROSE = (
    r"(?i)^\W*(?:(?:notes?|sources?|quelle|table \d+)\b|\p{L}[\p{L} ]*:(?:[ ,;\t]|$))|^\s*(?:[#*]+(?:\s|$)|©|```|//)"
)
_STATISTIC = (
    r"(?i)^\W*(?:min(?:imum)?|max(?:imum)?|mean|median|average|avg|count|n|sd|st(?:andar)?d\.? ?(?:dev\w*)?|variance"
    r"|(?:grand )?total|sum|mittelwert|summe)\W*$"
)
LEFT_OUT_AS_TOTALS = "Left out as totals of other rows: {}."
_LONGEST_LABEL_ALONE = 50
_CLOSING_ROWS = 200
_NO_HEADERS = pl.DataFrame(schema={LINE: pl.Int64, "is_ours": pl.Boolean})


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
        self._headings: list[str] = []
        """The rows of metadata, which joined files repeat."""
        self._tables = StackedTables(table, remarks)
        names = [table.names[int(column)] for column in measures]
        self._has_numbers_as_names = bool(names) and all(name.strip().isdecimal() for name in names)

    def remark(self, lines: pl.Series, sentence: str, needs_attention: bool = False) -> None:
        self.remarks.about(self.table.name, lines, sentence, needs_attention)

    def data_rows(self, chunk: pl.DataFrame, is_last: bool, has_numbers: bool) -> pl.DataFrame:
        """`has_numbers` says that every row is known to have one."""
        if chunk.is_empty():
            return chunk
        if not self.has_begun:
            self.columns = self._without_side_tables(chunk)
            chunk = self._below_metadata(chunk)
        if chunk.is_empty():
            return chunk
        unsure = self._without_values(chunk, has_numbers)
        if self.measures:
            first_line = chunk[LINE][0]
            chunk = self._chosen_table(chunk, unsure, is_last)
            if not self.has_begun and chunk[LINE].first() != first_line:
                chunk = self._below_metadata(chunk)
        if not unsure.is_empty():
            unsure = unsure.filter(pl.col(LINE).is_in(chunk[LINE].implode()))
        if is_last:
            unsure = pl.concat([unsure, self._closing_notes(chunk)])
        if not unsure.is_empty():
            kinds = self._kinds(unsure.unique(LINE).sort(LINE), chunk[LINE], is_last).drop_nulls()
            for (kind,), rows in kinds.group_by("kind", maintain_order=True):
                self.remark(rows[LINE], f"Left out as {kind}: {{}}.")
            chunk = chunk.filter(~pl.col(LINE).is_in(kinds[LINE].implode()))
        self.has_begun |= not chunk.is_empty()
        return self._above_statistics(chunk) if is_last else chunk

    def _without_side_tables(self, chunk: pl.DataFrame) -> list[str]:
        """The columns, but for those that an empty column parts from all that are in use."""
        names, used = self.table.names, [int(column) for column in (*self.measures, *self.labels)]
        unnamed = (position for position, name in enumerate(names) if is_unnamed(name))
        gaps = [position for position in unnamed if not (chunk[str(position)].str.strip_chars() != "").any()]
        start = max((gap + 1 for gap in gaps if gap < min(used, default=0)), default=0)
        end = min((gap for gap in gaps if gap > max(used, default=len(names))), default=len(names))
        if start > 1 and chunk[str(start)].cast(pl.Float64, strict=False).count() > chunk.height / 2:
            start = 0  # It has no labels of its own, so the gap only spaces out one table.
        return [str(position) for position in range(start, end)]

    def _without_values(self, chunk: pl.DataFrame, has_numbers: bool) -> pl.DataFrame:
        unsure = chunk.clear() if has_numbers else chunk
        for column in self.measures:
            if not unsure.is_empty():
                unsure = unsure.filter(unsure[column].cast(pl.Float64, strict=False).is_null())
            if not unsure.is_empty():
                unsure = unsure.filter(~is_value(unsure[column]))
        if self._has_numbers_as_names:
            is_name = (pl.col(column) == self.table.names[int(column)] for column in self.measures)
            unsure = pl.concat([unsure, chunk.filter(*is_name)]).sort(LINE)
        return unsure

    def _chosen_table(self, chunk: pl.DataFrame, unsure: pl.DataFrame, is_last: bool) -> pl.DataFrame:
        lines, headers = chunk[LINE], _NO_HEADERS
        if not unsure.is_empty():
            rows = self._described(unsure).with_columns(is_ours=self._is_header(unsure))
            apart = rows.filter(pl.col("has_words") | pl.col("is_ours") | pl.col("is_prose") | (pl.col("filled") < 2))
            lines = lines.filter(~lines.is_in(apart[LINE].implode()))
            headers = apart.filter(pl.col("is_ours") | self._heads_other_table(apart, chunk)).select(LINE, "is_ours")
        is_kept = self._tables.kept(chunk[LINE], lines, headers, is_last)
        return chunk if is_kept.all() else chunk.filter(is_kept)

    def _heads_other_table(self, rows: pl.DataFrame, chunk: pl.DataFrame) -> pl.Series:
        """Whether each row has only names, all different, and one above each cell of the next row but its first."""
        below = chunk[(chunk[LINE].search_sorted(rows[LINE]) + 1).clip(upper_bound=chunk.height - 1)]
        names = rows.select(pl.concat_list(self.columns).list.drop_nulls().list.n_unique()).to_series()
        heads = (names == rows["filled"]) & rows["has_words"] & ~rows["is_prose"] & (rows["filled"] > 1)
        for column in self.columns if heads.any() else ():
            heads &= ~is_value(rows[column])
            if column != self.columns[0]:
                heads &= rows[column].is_not_null() | (below[column].str.strip_chars().fill_null("") == "")
        return heads

    def _below_metadata(self, chunk: pl.DataFrame) -> pl.DataFrame:
        count, units = metadata(chunk.select(self.columns), self.measures)
        if units:
            self.remarks.units[self.table.name] = {self.table.names[int(at)]: unit for at, unit in units.items()}
        if not count:
            return chunk
        self.remark(chunk[LINE].head(count), "Left out as units or notes: {}.")
        self._headings += chunk.head(count).select(self._as_one_text).to_series().to_list()
        return chunk.slice(count)

    @property
    def _as_one_text(self) -> pl.Expr:
        return pl.concat_str(pl.col(self.columns).str.strip_chars().fill_null(""), separator="\t")

    def _above_statistics(self, chunk: pl.DataFrame) -> pl.DataFrame:
        """Without closing rows such as Mean, Min and Max. One alone may be a name, or a total."""
        last_cells = chunk.tail(1).select(self.columns).rows()
        if not any(re.search(_STATISTIC, cell or "") for row in last_cells for cell in row):
            return chunk
        label = pl.coalesce(pl.col(self.columns).replace("", None)).str.strip_chars().str.to_lowercase()
        is_statistic = label.str.contains(_STATISTIC) & label.is_unique()
        closing = chunk.tail(_CLOSING_ROWS).filter(is_statistic.fill_null(False).cum_min(reverse=True))
        if closing.height < 2 or closing.height == chunk.height:
            return chunk
        self.remark(closing[LINE], LEFT_OUT_AS_TOTALS)
        return chunk.head(-closing.height)

    def _closing_notes(self, chunk: pl.DataFrame) -> pl.DataFrame:
        """Such as `Rows:,18`, or a name and one value below a closing gap. They hold a number, but are not data."""
        rows = chunk.tail(_CLOSING_ROWS)
        if all(cell and cell.strip() for column in self.columns[:3] for cell in rows[column].to_list()):
            return rows.clear()
        filled = pl.sum_horizontal(pl.col(self.columns).str.strip_chars() != "")
        first = pl.col(self.columns[0])
        is_pair = (first.str.contains("[A-Za-z]") & (filled == 2) & (len(self.columns) > 2)).fill_null(False)
        is_closing = (is_pair | (filled < 2)).cum_min(reverse=True)
        follows_gap = (is_closing & ((filled == 0) | (pl.col(LINE).diff() > 1))).cum_max()
        is_unlike_the_data = is_pair.filter(~follows_gap).mean() <= 0.5
        return rows.filter(is_pair & (follows_gap & is_unlike_the_data | first.str.strip_chars().str.ends_with(":")))

    def _described(self, unsure: pl.DataFrame) -> pl.DataFrame:
        """With empty cells as null, and `filled` (how many are not), `has_words` (in a measure) and `is_prose`."""
        rows = unsure.select(pl.col(self.columns).str.strip_chars().replace("", None), LINE)
        filled, first = pl.sum_horizontal(pl.col(self.columns).is_not_null()), pl.coalesce(self.columns)
        is_prose = first.str.contains(PROSE) | ((filled == 1) & (first.str.len_chars() > _LONGEST_LABEL_ALONE))
        has_words = pl.any_horizontal(False, *(~is_missing_cell(pl.col(column)) for column in self.measures))
        return rows.with_columns(filled=filled, has_words=has_words, is_prose=is_prose.fill_null(False))

    def _kinds(self, unsure: pl.DataFrame, lines: pl.Series, is_last: bool) -> pl.DataFrame:
        """`LINE` and `kind`, which is null for a row of data whose values are missing or unreadable."""
        sure = lines.filter(~lines.is_in(unsure[LINE].implode()))
        rows = self._described(unsure)
        filled, has_words, is_prose, line = pl.col("filled"), pl.col("has_words"), pl.col("is_prose"), pl.col(LINE)
        if not self.measures:
            return rows.select(LINE, kind=pl.when(filled == 0).then(pl.lit("blank")))
        is_leading = (line < (sure.first() or float("inf"))) & (not self.has_begun)
        is_trailing = (line > (sure.last() or 0)) & is_last & (self.has_begun or not sure.is_empty())
        follows_gap = line - (sure.last() or 0) > (is_trailing & (filled > 0)).cum_sum()
        is_labelled = pl.any_horizontal(pl.lit(False), *(pl.col(label).is_not_null() for label in self.labels))
        # Where the table has nothing but measures, a row of empty cells amid the data is a row with all values missing.
        may_be_blank = is_leading | is_trailing | (len(self.measures) < len(self.columns))
        is_alone = filled == 1
        kinds = {
            "blank": (filled == 0) & may_be_blank,
            "a ruled line": pl.concat_str(self.columns, ignore_nulls=True).str.contains("^[-=:+]{8,}$"),
            "a repeat of the header": self._is_header(unsure) | (has_words & self._as_one_text.is_in(self._headings)),
            "a footer": is_trailing & (has_words | is_prose | follows_gap & is_alone),
            "notes": is_prose & (has_words | is_alone) | is_alone & has_words & ~is_labelled,
        }
        return rows.select(LINE, kind=pl.coalesce(pl.when(holds).then(pl.lit(kind)) for kind, holds in kinds.items()))

    def _is_header(self, rows: pl.DataFrame) -> pl.Expr:
        names = {column: self.table.names[int(column)] for column in self.measures}

        def same(column: str) -> pl.Expr:
            spellings = [
                cell.strip()
                for cell in rows[column].drop_nulls().unique()
                if column_key(cell) == column_key(names[column])
            ]
            return pl.col(column).is_in(spellings).fill_null(False)

        matches = [same(column) for column in self.measures if not is_unnamed(names[column])]
        return pl.all_horizontal(matches) if matches else pl.lit(False)

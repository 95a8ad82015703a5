"""Finds rows that add up other rows. A label alone is no proof, as Total is also a company."""

import numpy as np
import polars as pl
from numpy.typing import NDArray

from fitsheet.load.layout import Layout
from fitsheet.load.sources.source_table import LINE

_STEMS = ["total", "sum", "gesamt", "totaal", "average", "mean", "合計", "合计"]
_SUMS = "(?:grand |sub[- ]?)?total[es]?|totaal|sum|(?:zwischen|gesamt)?summe|(?:ins)?gesamt(?:ergebnis)?|合計|合计"
TOTAL_WORD = rf"(?i)\b(?:{_SUMS})\b"
ENDS_AS_TOTAL = rf"{TOTAL_WORD}\W*$"
_ONLY_THE_WORD = rf"(?i)^\W*(?:{_SUMS}|average|mean)\W*$"
_LEADING_COLUMNS = 4
_LONGEST_LABEL = 60
_MOST_CLOSING_ROWS = 3
_ROWS_OF_A_GROUP = 3
_ROUNDING = 0.003
_NO_COINCIDENCE = 100  # A smaller sum in just one column is often met by chance.
_TOWERING = 2.5  # In 1, 2, 3, 6 and in a doubling series, the last is the sum of the others too.
_MARKS = pl.Schema({"index": pl.UInt32, "is_bare": pl.Boolean, "ends_so": pl.Boolean, "is_sure": pl.Boolean})

Floats = NDArray[np.float64]
Flags = NDArray[np.bool_]
Indexes = NDArray[np.int64]


class Totals:
    """Follows one table's running sums: call `mark` on each chunk of cells, then `found` with its numbers."""

    def __init__(self, layout: Layout, sql_decides: bool) -> None:
        self.layout, self.sql_decides = layout, sql_decides
        self._sums: dict[str, float] = {}
        self._since_total: dict[str, float] = {}
        self._rows_before = 0
        self._has_lookalikes = False

    def mark(self, chunk: pl.DataFrame, plain: set[str]) -> tuple[pl.DataFrame, pl.DataFrame]:
        """The chunk with no such word where a number or date belongs, and `_MARKS` for the rows with the word.

        `plain` names the columns that are known to hold only numbers.
        """
        layout, word = self.layout, pl.col("word")
        marks = [_MARKS.to_frame()]
        for column in {*layout.columns[:_LEADING_COLUMNS], *layout.labels, *layout.measures} - plain:
            cells = chunk[column]
            index = cells.str.contains_any(_STEMS, ascii_case_insensitive=True).arg_true()
            if index.is_empty():
                continue
            is_worded = word.str.contains(TOTAL_WORD) | word.str.contains(_ONLY_THE_WORD)
            rows = pl.DataFrame({"index": index, "word": cells.gather(index)})
            rows = rows.filter(is_worded & (word.str.len_chars() <= _LONGEST_LABEL))
            if column in layout.measures:
                chunk = chunk.with_columns(cells.clone().scatter(rows["index"], None))
            elif column in layout.labels:  # A total with a series of its own is a group, and spoils no other.
                is_whole = pl.all_horizontal(True, *(pl.col(name).str.len_bytes() > 0 for name in layout.measures))
                is_series = (pl.len().over(word) >= _ROWS_OF_A_GROUP) & ~word.str.contains("(?i)sub|zwischen")
                rows = rows.hstack(chunk[rows["index"]]).filter(~(is_series & is_whole.fill_null(False)))
            elif rows.height > 0.9 * chunk.height:  # Such as "Population, total" on every row.
                continue
            is_bare = word.str.contains(_ONLY_THE_WORD)
            rows = rows.with_columns(is_bare=is_bare, ends_so=is_bare | word.str.contains(ENDS_AS_TOTAL))
            marks.append(rows.with_columns(is_sure=column in layout.measures).select(_MARKS.names()))
        return chunk, pl.concat(marks).group_by("index").max().sort("index") if marks[1:] else marks[0]

    def found(self, chunk: pl.DataFrame, marks: pl.DataFrame, numbers: pl.DataFrame, is_last: bool) -> list[int]:
        """The indexes of the chunk's totals."""
        at = marks["index"].to_numpy().astype(np.int64)
        is_total = marks["is_sure"].to_numpy().copy()
        columns = {column.name: _finite(column.to_numpy()) for column in numbers}
        if columns and not self.sql_decides:
            is_total |= self._subtotals(columns, at, chunk.height)
        # The word alone is enough for the closing rows, unless rows like them are kept further up.
        is_closing = (
            is_last & (chunk.height - at == np.arange(len(at), 0, -1)) & (chunk.height - at <= _MOST_CLOSING_ROWS)
        )
        self._has_lookalikes |= bool((marks["is_bare"].to_numpy() & ~is_total & ~is_closing).any())
        ends_so = marks["ends_so"].to_numpy()
        is_alone = not (self._has_lookalikes or (ends_so & ~is_total & ~is_closing).any() or self.sql_decides)
        is_total |= is_closing & marks["is_bare"].to_numpy() & is_alone
        totals = set(at[is_total].tolist())
        if is_last and not self.sql_decides and self._closes_with_sum(chunk, columns, totals, chunk.height - 1 in at):
            totals.add(chunk.height - 1)
        for name, values in columns.items():
            self._sums[name] = self._sums.get(name, 0) + values.sum() - values[list(totals)].sum()
        self._rows_before += chunk.height
        self._remark(chunk[LINE], sorted(totals), at[ends_so & ~np.isin(at, list(totals))], marks, columns)
        return sorted(totals)

    def _subtotals(self, columns: dict[str, Floats], at: Indexes, height: int) -> Flags:
        """Which marked rows are the sum of the rows above or below them. None are, unless most are."""
        sums = []
        for name, values in columns.items():
            carried = self._since_total.get(name, 0)
            if not len(at):
                self._since_total[name] = carried + values.sum()
                continue
            unmarked = values.copy()
            unmarked[at] = 0
            running = np.cumsum(unmarked)
            sections = np.diff(np.r_[-carried, running[at], running[-1]])
            self._since_total[name] = sections[-1]
            sums.append([sections[:-1], sections[1:], running[at] + self._sums.get(name, 0), running[-1] - running[at]])
        if not sums:
            return np.zeros(0, bool)
        sizes = np.diff(np.r_[-1 - self._rows_before, at, height]) - 1
        above = np.cumsum(sizes)[:-1]
        adds_up = _adds_up(np.array([values[at] for values in columns.values()])[:, None], np.array(sums))
        adds_up_several = adds_up & (np.array([sizes[:-1], sizes[1:], above, sizes.sum() - above]) > 1)
        return np.asarray(adds_up.any(axis=0) & (adds_up_several.any(axis=0).mean() >= 0.5))

    def _closes_with_sum(
        self, chunk: pl.DataFrame, columns: dict[str, Floats], totals: set[int], is_worded: bool
    ) -> bool:
        """Whether the last row adds up all the others. With no word for it and no gap, it must also dwarf them."""
        if chunk.height <= _ROWS_OF_A_GROUP or not columns:
            return False
        before, last = ([not (cell or "").strip() for cell in row] for row in chunk.tail(2)[self.layout.columns].rows())
        others = list(totals - {chunk.height - 1})
        sums = [self._sums.get(name, 0) + values[:-1].sum() - values[others].sum() for name, values in columns.items()]
        lacks_label = any(is_blank and not was_blank for is_blank, was_blank in zip(last, before, strict=True))
        closing = np.array([values[-1] for values in columns.values()])
        if is_worded or lacks_label:
            return bool(_adds_up(closing, np.array(sums)))
        towers = all(values[-1] > _TOWERING * np.abs(values[:-1]).max() for values in columns.values())
        return len(columns) > 1 and towers and np.allclose(closing, sums, rtol=_ROUNDING, atol=0)

    def _remark(
        self, lines: pl.Series, totals: list[int], kept: Indexes, marks: pl.DataFrame, columns: dict[str, Floats]
    ) -> None:
        remarks, name = self.layout.remarks, self.layout.table.name
        remarks.about(name, lines.gather(totals), "Left out as totals of other rows: {}.")
        if self.sql_decides or not len(kept):
            return
        is_large = any(np.median(np.abs(v[kept])) > np.quantile(np.abs(v), 0.8) for v in columns.values())
        if is_large or np.isin(marks.filter("is_bare")["index"].to_numpy(), kept).any():
            sentence = "Worded like totals, but kept, as they are not the sum of the rows beside them: {}."
            remarks.about(name, lines.gather(kept), f"{sentence} If they are totals, use `data.where`.", True)


def _finite(values: Floats) -> Floats:
    return values if np.isfinite(values).all() else np.where(np.isfinite(values), values, 0)


def _adds_up(values: Floats, sums: Floats) -> Flags:
    """Over the first axis, the columns: all are the sum, or one is beyond coincidence. A ratio never adds up."""
    matches = (values != 0) & (np.abs(values - sums) <= _ROUNDING * np.abs(values))
    is_telling = (np.abs(values) >= _NO_COINCIDENCE) | (values != np.round(values))
    return np.asarray(matches.all(axis=0) | (matches & is_telling).any(axis=0))

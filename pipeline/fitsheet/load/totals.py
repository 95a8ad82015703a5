"""Finds rows that add up other rows. A label alone is no proof, as Total is also a company."""

from collections.abc import Sequence

import numpy as np
import polars as pl
from numpy.typing import NDArray

from fitsheet.load.remarks import Remarks
from fitsheet.load.sources.table import LINE

_STEMS = ["total", "sum", "gesamt", "totaal", "average", "mean", "合計", "合计"]
_SUMS = "(?:grand |sub[- ]?)?total[es]?|totaal|sum|(?:zwischen|gesamt)?summe|(?:ins)?gesamt(?:ergebnis)?|合計|合计"
TOTAL_WORD = rf"(?i)\b(?:{_SUMS})\b"
_ONLY_THE_WORD = rf"(?i)^\W*(?:{_SUMS}|average|mean)\W*$"
_LEADING_COLUMNS = 4
_LONGEST_LABEL = 60
_CLOSING_ROWS = 3
_ROWS_OF_A_GROUP = 3
_ROUNDING = 0.005
_IS_EXACT, _IS_SURE = "is_exact", "is_sure"

Floats = NDArray[np.float64]


class Totals:
    """Follows one table's running sums: call `mark` on each chunk of cells, then `found` with its numbers."""

    def __init__(
        self, name: str, width: int, measures: Sequence[str], labels: Sequence[str], remarks: Remarks, keeps_all: bool
    ) -> None:
        self.keeps_all = keeps_all
        self.name, self.measures, self.labels, self.remarks = name, measures, labels, remarks
        self.columns = [str(position) for position in range(width)]
        self.sums: dict[str, float] = {}
        self.since_total: dict[str, float] = {}
        self.rows_before = 0
        self.has_lookalikes = False

    def mark(self, chunk: pl.DataFrame, is_last: bool) -> tuple[pl.DataFrame, pl.DataFrame]:
        """The chunk with no such word where a number or date belongs, and `index` and the marks of the worded rows."""
        searched = self.columns if is_last and chunk.height < 10_000 else self.columns[:_LEADING_COLUMNS]
        marks = [pl.DataFrame(schema={"index": pl.UInt32, _IS_EXACT: pl.Boolean, _IS_SURE: pl.Boolean})]
        for column in dict.fromkeys([*searched, *self.labels, *self.measures]):
            cells = chunk[column]
            if column in self.measures and column not in self.labels and _is_numeric(cells):
                continue
            index = cells.str.contains_any(_STEMS, ascii_case_insensitive=True).arg_true()
            if index.is_empty():
                continue
            word = pl.col("word")
            rows = pl.DataFrame({"index": index, "word": cells.gather(index)})
            is_worded = word.str.contains(TOTAL_WORD) | word.str.contains(_ONLY_THE_WORD)
            rows = rows.filter(is_worded & (word.str.len_chars() <= _LONGEST_LABEL))
            if column in self.measures:
                chunk = chunk.with_columns(cells.clone().scatter(rows["index"], None))
            elif column in self.labels:  # A total with a series of its own is a group, and spoils no other.
                is_whole = chunk[rows["index"]].select(pl.all_horizontal(pl.col(self.measures).str.len_bytes() > 0))
                is_series = (pl.len().over(word) >= _ROWS_OF_A_GROUP) & ~word.str.contains("(?i)sub|zwischen")
                rows = rows.filter(~(is_series & is_whole.to_series().fill_null(False)))
            elif rows.height > chunk.height * 0.9 and chunk.height > 1:  # Such as "Population, total" on every row.
                continue
            exact, sure = word.str.contains(_ONLY_THE_WORD), pl.lit(column in self.measures)
            marks.append(rows.with_columns(exact.alias(_IS_EXACT), sure.alias(_IS_SURE)).drop("word"))
        return chunk, pl.concat(marks).group_by("index").max().sort("index")

    def found(self, chunk: pl.DataFrame, marks: pl.DataFrame, numbers: pl.DataFrame, is_last: bool) -> list[int]:
        """The indexes of the chunk's totals."""
        at = marks["index"].to_numpy().astype(np.int64)
        is_exact, is_total = marks[_IS_EXACT].to_numpy(), marks[_IS_SURE].to_numpy().copy()
        columns = {name: np.nan_to_num(numbers[name].to_numpy(), posinf=0, neginf=0) for name in numbers.columns}
        if self.keeps_all:  # The user's SQL speaks of totals, so it decides.
            return at[is_total].tolist()  # type: ignore[no-any-return]
        is_total |= self._subtotals(columns, at)
        totals = set(at[is_total].tolist())
        if is_last:
            closing = _closing_start(at, chunk.height)
            self.has_lookalikes |= bool((is_exact & ~is_total & (at < closing)).any() or (~is_total & ~is_exact).any())
            totals |= set() if self.has_lookalikes else set(at[is_exact & (at >= closing)].tolist())
            if self._closes_with_sum(chunk, columns, totals, chunk.height - 1 in at):
                totals.add(chunk.height - 1)
        self.has_lookalikes |= len(totals) < len(at)
        for name, values in columns.items():
            self.sums[name] = self.sums.get(name, 0) + values.sum() - values[list(totals)].sum()
        self.rows_before += chunk.height
        self._remark(chunk[LINE], sorted(totals), at, is_exact, next(iter(columns.values()), None))
        return sorted(totals)

    def _subtotals(self, columns: dict[str, Floats], at: NDArray[np.int64]) -> NDArray[np.bool_]:
        """Which marked rows are the sum of the rows above or below them. None are, unless most are."""
        adds_up, adds_up_several = np.zeros((2, len(at)), bool)
        for name, values in columns.items():
            carried = self.since_total.get(name, 0)
            if not len(at):
                self.since_total[name] = carried + values.sum()
                continue
            plain = values.copy()
            plain[at] = 0
            running = np.cumsum(plain)
            edges = np.r_[-carried, running[at], running[-1]]
            sections, sizes = np.diff(edges), np.diff(np.r_[-1 - self.rows_before, at, len(values)]) - 1
            for total, size in (
                (sections[:-1], sizes[:-1]),
                (sections[1:], sizes[1:]),
                (running[at] + self.sums.get(name, 0), np.cumsum(sizes)[:-1]),
                (running[-1] - running[at], sizes.sum() - np.cumsum(sizes)[:-1]),
            ):
                matches = _is_sum(values[at], total)
                adds_up |= matches
                adds_up_several |= matches & (size > 1)
            self.since_total[name] = sections[-1]
        return adds_up & (adds_up_several.sum() >= len(at) / 2)  # type: ignore[no-any-return]

    def _closes_with_sum(
        self, chunk: pl.DataFrame, columns: dict[str, Floats], totals: set[int], is_worded: bool
    ) -> bool:
        """Whether the last row adds up all the others. Without a word for it, it must lack a label that they have."""
        if self.rows_before + chunk.height <= _ROWS_OF_A_GROUP or chunk.height < 2 or not columns:
            return False
        before, last = ([not (cell or "").strip() for cell in row] for row in chunk.select(self.columns).tail(2).rows())
        others = list(totals - {chunk.height - 1})
        matches = [
            bool(_is_sum(values[-1:], self.sums.get(name, 0) + values[:-1].sum() - values[others].sum()))
            for name, values in columns.items()
        ]
        lacks_label = any(is_blank and not was_blank for is_blank, was_blank in zip(last, before, strict=True))
        return any(matches) and (is_worded or lacks_label)

    def _remark(
        self, lines: pl.Series, totals: list[int], at: NDArray[np.int64], is_exact: NDArray[np.bool_], y: Floats | None
    ) -> None:
        self.remarks.about(self.name, lines.gather(totals), "Left out as totals of other rows: {}.")
        kept = ~np.isin(at, totals)
        if kept.any() and (
            is_exact[kept].any() or (y is not None and np.median(np.abs(y[at[kept]])) > np.quantile(np.abs(y), 0.8))
        ):
            sentence = "Worded like totals, but kept, as they are not the sum of the rows beside them: {}. "
            self.remarks.about(self.name, lines.gather(at[kept]), f"{sentence}If they are, use `data.where`.", True)


def _is_numeric(cells: pl.Series) -> bool:
    return cells.cast(pl.Float64, strict=False).null_count() == cells.null_count()


def _is_sum(values: Floats, sums: Floats) -> NDArray[np.bool_]:
    return (values != 0) & (np.abs(values - sums) <= _ROUNDING * np.abs(values))  # type: ignore[no-any-return]


def _closing_start(at: NDArray[np.int64], height: int) -> int:
    """Where the worded rows that end the table begin."""
    start = height
    while start - 1 in at and height - start < _CLOSING_ROWS:
        start -= 1
    return start

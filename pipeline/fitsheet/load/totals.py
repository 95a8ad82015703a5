"""Finds rows that add up other rows. A label alone is no proof, as Total is also a company."""

from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np
import polars as pl
from numpy.typing import NDArray

from fitsheet.load.sections import ROUNDING, section_sums
from fitsheet.load.sheet_layout import LEFT_OUT_AS_TOTALS, Layout
from fitsheet.load.sources.source_table import LINE

_STEMS = "(?i-u:total|sum|gesamt|totaal|average|mean|overall|ensemble|world)|合計|合计|^All"  # A quick first sieve.
_SUMS = "(?:grand |sub[- ]?)?total[es]?|totaal|sum|(?:zwischen|gesamt)?summe|(?:ins)?gesamt(?:ergebnis)?|合計|合计"
_WHOLES = "alle?|overall|ensemble|world(?:wide)?"
TOTAL_WORD = rf"(?i)\b(?:{_SUMS})\b|^(?:{_WHOLES})\b"
ENDS_AS_TOTAL = rf"(?i)(?:\b(?:{_SUMS})|^(?:{_WHOLES}))\W*$"
_ONLY_THE_WORD = rf"(?i)^\W*(?:{_SUMS}|{_WHOLES}|average|mean)\W*$"
_LEADING_COLUMNS = 4
_LONGEST_LABEL = 60
_MOST_ROWS_AT_AN_END = 3
_ROWS_OF_A_GROUP = 3
_EXACT = 1e-4  # Of rows that tower over the others, a few in 10,000 come this close to their sum by chance.
_NO_COINCIDENCE = 100  # A smaller sum in just one column is often met by chance.
_TOWERING = 2.5  # In 1, 2, 3, 6 and in a doubling series, the last is the sum of the others too.
_MARKS = pl.Schema({"index": pl.UInt32, "is_bare": pl.Boolean, "ends_so": pl.Boolean, "is_sure": pl.Boolean})

Floats = NDArray[np.float64]
Flags = NDArray[np.bool_]
Indexes = NDArray[np.int64]


@dataclass
class _PossibleSum:
    """A row so large that it may be the sum of all the others."""

    row: pl.DataFrame
    values: Floats
    is_worded: bool
    lacks_label: bool
    is_at_an_end: bool


class Totals:
    """Follows one table's running sums: call `mark` on each chunk of cells, then `without` with its numbers."""

    def __init__(self, layout: Layout, sql_decides: bool) -> None:
        self.layout, self.sql_decides = layout, sql_decides
        self._sums: dict[str, float] = {}
        self._since_total: dict[str, float] = {}
        self._rows_before = 0
        self._has_lookalikes = False
        self._largest: dict[str, float] = {}
        self._suspect: _PossibleSum | None = None

    def mark(self, chunk: pl.DataFrame, plain: set[str]) -> tuple[pl.DataFrame, pl.DataFrame]:
        """The chunk with no such word where a number or date belongs, and `_MARKS` for the rows with the word.

        `plain` names the columns that are known to hold only numbers.
        """
        layout, word = self.layout, pl.col("word")
        marks = [_MARKS.to_frame()]
        for column in {*layout.columns[:_LEADING_COLUMNS], *layout.labels, *layout.measures} - plain:
            cells = chunk[column]
            index = cells.str.contains(_STEMS).arg_true()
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

    def without(
        self, chunk: pl.DataFrame, marks: pl.DataFrame, parsed: pl.DataFrame, numbers: pl.DataFrame, is_last: bool
    ) -> Iterator[pl.DataFrame]:
        """`parsed`, less its totals. A row that outweighs all so far waits for the end; if data, it comes last."""
        columns = {column.name: _finite(column.to_numpy()) for column in numbers}
        totals = self._worded(marks, columns, chunk.height, is_last)
        if is_last and not (totals or self._rows_before or self.sql_decides):
            totals = self._unworded(chunk, columns)
        if totals:
            is_data = ~np.isin(np.arange(chunk.height), totals)
            columns = {name: values * is_data for name, values in columns.items()}
        for name, values in columns.items():
            self._sums[name] = self._sums.get(name, 0) + values.sum()
        suspect = self._find_suspect(chunk, marks, parsed, columns, is_last)
        self._rows_before += chunk.height
        held = [] if suspect is None else [suspect]
        late = None
        if is_last and self._suspect:
            if self._is_grand_total(self._suspect):
                self.layout.remark(self._suspect.row[LINE], LEFT_OUT_AS_TOTALS)
            elif held:
                held = []
            else:
                late = self._suspect.row
        if totals:
            self.layout.remark(chunk[LINE].gather(totals), LEFT_OUT_AS_TOTALS)
        if not (marks.is_empty() or self.sql_decides):
            kept = marks.filter("ends_so", ~pl.col("index").is_in(totals + held))
            self._remark_on_lookalikes(chunk[LINE], kept, columns)
        yield parsed.filter(~pl.int_range(pl.len()).is_in(totals + held)) if totals or held else parsed
        if late is not None:
            yield late

    def _worded(self, marks: pl.DataFrame, columns: dict[str, Floats], height: int, is_last: bool) -> list[int]:
        """The indexes of the marked rows that are totals."""
        at = marks["index"].to_numpy().astype(np.int64)
        is_total = marks["is_sure"].to_numpy().copy()
        if self.sql_decides:
            return list(at[is_total].tolist())
        if columns:
            is_total |= self._subtotals(columns, at, height)
        # The word alone is enough for the opening and closing rows, unless rows like them are kept in between.
        is_opening = (self._rows_before == 0) & (at == np.arange(len(at))) & (at < _MOST_ROWS_AT_AN_END)
        is_closing = is_last & (height - at == np.arange(len(at), 0, -1)) & (height - at <= _MOST_ROWS_AT_AN_END)
        is_at_an_end, is_bare = is_opening | is_closing, marks["is_bare"].to_numpy()
        self._has_lookalikes |= bool((is_bare & ~is_total & ~is_at_an_end).any())
        if not (self._has_lookalikes or (marks["ends_so"].to_numpy() & ~is_total & ~is_at_an_end).any()):
            is_total |= is_at_an_end & is_bare
        return list(at[is_total].tolist())

    def _unworded(self, chunk: pl.DataFrame, columns: dict[str, Floats]) -> list[int]:
        """The subtotals of a whole table. Those that recur under a name of their own may be the series in demand."""
        at = next(filter(None, map(section_sums, columns.values())), [])
        if not at:
            return []
        others = chunk.filter(~pl.int_range(pl.len()).is_in(at))
        for column in set(self.layout.columns) - set(self.layout.measures):
            names = chunk[column].gather(at).drop_nulls()
            own = names.filter(names.str.contains(r"\p{L}") & ~names.is_in(others[column].implode()))
            if own.is_duplicated().any():
                sentence = "The sums of the rows beside them, but kept as a series: {}. To drop them, use `data.where`."
                self.layout.remark(chunk[LINE].gather(at), sentence, True)
                return []
        return at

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

    def _find_suspect(
        self, chunk: pl.DataFrame, marks: pl.DataFrame, parsed: pl.DataFrame, columns: dict[str, Floats], is_last: bool
    ) -> int | None:
        """The index of the first row that is, in some column, about as large as all the others so far together."""
        if chunk.height <= _ROWS_OF_A_GROUP or not columns or self.sql_decides:
            return None
        sizes = {name: np.abs(values) for name, values in columns.items()}
        sums = np.array([self._sums[name] for name in columns])
        worded = set(marks["index"])

        def columns_outweighed(index: int) -> int:
            row = np.array([values[index] for values in columns.values()])
            may_exceed = not is_last or index in worded
            exceeds = may_exceed & (np.abs(row) > np.abs(sums - row))
            return int(np.count_nonzero(_adds_up(row[None], (sums - row)[None]) | exceeds))

        ends = [chunk.height - 1, 0] if is_last else []  # Amid negative values, a total need not be the largest.
        index = max([*ends, *(int(size.argmax()) for size in sizes.values())], key=columns_outweighed)
        is_found = columns_outweighed(index) > 0 and self._suspect is None
        for name, size in sizes.items():
            others = np.delete(size, index) if is_found else size
            self._largest[name] = max(self._largest.get(name, 0), others.max())
        if not is_found:
            return None
        cells, beside = chunk[[index, abs(index - 1)]].select(self.layout.columns).fill_null("").rows()
        lacks_label = any(other.strip() and not cell.strip() for cell, other in zip(cells, beside, strict=True))
        is_at_an_end = index + self._rows_before == 0 or (is_last and index == chunk.height - 1)
        row = np.array([values[index] for values in columns.values()])
        self._suspect = _PossibleSum(parsed[[index]], row, index in worded, lacks_label, is_at_an_end)
        return index

    def _is_grand_total(self, suspect: _PossibleSum) -> bool:
        """With no word for it and no gap, it must also dwarf the others, and add up beyond chance."""
        if len(suspect.values) != len(self._sums):
            return False
        sums = np.array(list(self._sums.values())) - suspect.values
        towers = np.abs(suspect.values) > _TOWERING * np.array(list(self._largest.values()))
        if suspect.is_worded and suspect.is_at_an_end and (towers & (suspect.values > sums)).any():
            return True  # The total of a list that is not complete.
        if suspect.is_worded or (suspect.lacks_label and suspect.is_at_an_end):
            return bool(_adds_up(suspect.values, sums))
        if len(sums) > 1 and towers.all() and np.allclose(suspect.values, sums, rtol=ROUNDING, atol=0):
            return True
        is_exact = np.isclose(suspect.values, sums, rtol=_EXACT, atol=0) & (np.abs(sums) >= _NO_COINCIDENCE)
        return suspect.is_at_an_end and bool((towers & is_exact).any())

    def _remark_on_lookalikes(self, lines: pl.Series, marks: pl.DataFrame, columns: dict[str, Floats]) -> None:
        if marks.is_empty():
            return
        kept = marks["index"].to_numpy()
        is_large = any(np.median(np.abs(v[kept])) > np.quantile(np.abs(v), 0.8) for v in columns.values())
        if is_large or marks["is_bare"].any():
            sentence = (
                "Worded like totals, but kept, as they are not the sum of the rows beside them: {}. "
                "If they are totals, use `data.where`."
            )
            self.layout.remark(lines.gather(kept), sentence, True)


def _finite(values: Floats) -> Floats:
    return values if np.isfinite(values).all() else np.where(np.isfinite(values), values, 0)


def _adds_up(values: Floats, sums: Floats) -> Flags:
    """Over the first axis, the columns: all are the sum, or one is beyond coincidence. A ratio never adds up."""
    matches = (values != 0) & (np.abs(values - sums) <= ROUNDING * np.abs(values))
    is_telling = (np.abs(values) >= _NO_COINCIDENCE) | (values != np.round(values))
    return np.asarray(matches.all(axis=0) | (matches & is_telling).any(axis=0))

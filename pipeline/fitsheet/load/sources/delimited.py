"""CSV and its kin."""

from collections.abc import Generator, Iterator, Sequence
from contextlib import closing
from itertools import chain

import polars as pl

from fitsheet.errors import DataError
from fitsheet.load.cells.labels import is_value
from fitsheet.load.remarks import Remarks
from fitsheet.load.request import Request, check_width
from fitsheet.load.sheet_layout import PROSE
from fitsheet.load.sources.decoding import LONGEST_LINE, Text
from fitsheet.load.sources.header import LATEST_HEADER_LINE, Header, find_header
from fitsheet.load.sources.records import Dialect
from fitsheet.load.sources.source_table import LINE, SourceTable

_SEPARATORS = {",": "commas", ";": "semicolons", "\t": "tabs", "|": "bars", " ": "spaces"}
_HEAD_SIZE = 300_000
_ROWS_FOR_WIDTH = 20


def delimited_table(text: Text, wanted: Request, remarks: Remarks) -> SourceTable:
    reader = _Reader(text, wanted, remarks)
    usual_decimal = "point" if reader.dialect.separator in ", " else None
    return SourceTable(text.name, reader.header.names, reader.chunks, reader.form, True, usual_decimal)


class _Reader:
    def __init__(self, text: Text, wanted: Request, remarks: Remarks) -> None:
        self.text, self.name, self.remarks = text, text.name, remarks
        self.ends_mid_line = False
        self.short_rows = self.other_width = 0
        with closing(self._blocks()) as blocks:
            start = next((block for block in blocks if not block.isspace()), b"")
        if not start:
            raise DataError(f"{self.name} is empty; export it again")
        head = start[: start.find(b"\n", _HEAD_SIZE) + 1 or None].split(b"\n", LATEST_HEADER_LINE)[:-1]
        self.dialect, self.header, records = self._find_header(b"\n".join(head) + b"\n", wanted)
        check_width(len(self.header.names), self.name)
        self.header_lines = int(records["lines"].head(self.header.index + 1).sum())
        self.width = self._width(records["cells"].slice(self.header.index + 1, _ROWS_FOR_WIDTH).to_list())

    def form(self) -> str:
        encoding = (self.text.encoding or "utf-8").upper().replace("WINDOWS-", "CP").removesuffix("-SIG")
        separator = _SEPARATORS[self.dialect.separator]
        return f"{encoding} text separated by {separator}, with the header on line {self.header_lines}"

    def _find_header(self, head: bytes, wanted: Request) -> tuple[Dialect, Header, pl.DataFrame]:
        found: list[tuple[Dialect, Header, pl.DataFrame]] = []
        marks = [chr(mark) for mark in sorted(b",;\t|", key=head.count, reverse=True) if mark in head]
        for separator in [*(marks or ","), " "]:
            if separator == " " and any(header.score[0] or all(header.score[1:3]) for _, header, _ in found):
                break
            dialect = Dialect(separator)
            records = dialect.records(dialect.aligned(head))
            rows = records["cells"].to_list()
            widths = [len(row) for row in rows if row and row[0] and not row[0].startswith("#")]
            if separator == " ":  # Its header is often the last comment.
                rows = [row[1:] if row[:1] == ["#"] else row for row in rows]
            if header := find_header(rows, wanted):
                # Any sentence splits at its spaces, so most lines must agree with a header that does.
                if separator == " " and widths.count(len(header.names)) < len(widths) / 2:
                    break
                if header.is_complete:
                    return dialect, header, records
                found.append((dialect, header, records))
        if not found:
            raise DataError(f"{self.name} holds nothing but separators; export it again")
        return max(found, key=lambda choice: choice[1].score)

    def _width(self, rows: list[list[str]]) -> int:
        """The header's or, where only the rows end in a separator, theirs."""
        width = len(self.header.names)
        rows = [row for row in rows if any(row[1:])]
        lengths = {len(row) for row in rows}
        is_padded = len(lengths) == 1 and not any(cell.strip() for row in rows for cell in row[width:])
        width = max(width, *lengths) if is_padded else width
        check_width(width, self.name)
        return width

    def _blocks(self) -> Generator[bytes]:
        """Whole lines."""
        rest = b""
        for piece in self.text.pieces():
            text = rest + piece
            end = text.rfind(b"\n") + 1
            rest = text[end:]
            if len(rest) > LONGEST_LINE or any(
                text.find(b"\n", start, start + LONGEST_LINE) < 0 for start in range(0, end, LONGEST_LINE)
            ):
                raise DataError(f"{self.name} has a line of over {LONGEST_LINE:,} bytes; is it a table?")
            if end:
                yield text[:end]
        if rest:
            self.ends_mid_line = True
            yield rest + b"\n"

    def chunks(self, _: Sequence[int]) -> Iterator[pl.DataFrame]:
        self.ends_mid_line, self.other_width = False, 0
        line, unclosed = 1, b""
        for block in chain(self._blocks(), [b""]):
            text, unclosed = unclosed + self.dialect.aligned(block), b""
            if line <= self.header_lines:
                *above, text = text.split(b"\n", self.header_lines - line + 1)
                line += len(above)
            if not text:
                continue
            cells = None if self.ends_mid_line else self.dialect.regular(text, self.width)
            if cells is not None:
                cells = cells.with_columns(pl.int_range(line, line + cells.height, eager=True).alias(LINE))
                line += cells.height
            else:
                records = self.dialect.records(text)
                records = records.with_columns((line + pl.col("lines").cum_sum() - pl.col("lines")).alias(LINE))
                if (broken := records["is_broken"].arg_true().first()) is not None:
                    assert isinstance(broken, int)
                    unclosed = "\n".join([*records["text"][broken:], ""]).encode()
                    if not block or len(unclosed) > LONGEST_LINE:
                        raise self._error(records[broken], "has a quote that does not close, so the file is cut short "
                                          'or a quote inside a cell needs doubling ("")')  # fmt: skip
                    records = records.head(broken)
                line += int(records["lines"].sum())
                cells = self._cells(records)
            yield self._without_padding(cells)

    def _cells(self, records: pl.DataFrame) -> pl.DataFrame:
        """Rows of the table's width from records of any width."""
        records = self._fitted_to_width(records.with_columns(count=pl.col("cells").list.len()))
        records = records.filter(pl.col("text").str.strip_chars() != "")
        spanning = records.filter(pl.col("lines") > 1)
        # With the separators of a row on each line, it may be rows swallowed between two stray quotes.
        marks = spanning["text"].str.count_matches(self.dialect.separator, literal=True)
        is_suspect = bool((marks == spanning["lines"] * (self.width - 1)).any())
        sentence = "A quoted cell runs on over the next line in {}" + (", and may hide a row." if is_suspect else ".")
        self.remarks.about(self.name, spanning[LINE], sentence, is_suspect)
        odd = records.filter(pl.col("count") != self.width)
        has_value = is_value(odd["cells"].explode(empty_as_null=False))
        owners = odd.select(pl.col(LINE).repeat_by("count").explode(empty_as_null=False))[LINE]
        is_data = pl.col(LINE).is_in(owners.filter(has_value).implode()) & ~pl.col("text").str.contains(PROSE)
        self._check_long_rows(odd.filter(is_data & (pl.col("count") > self.width)), records)
        self._check_short_rows(odd.filter(is_data & (pl.col("count") < len(self.header.names))), records)
        spills = pl.col("cells").list.slice(self.width).list.join("").str.strip_chars() != ""
        is_sentence = spills | (pl.col("count") == 1) & (self.width > 1) & ~is_data
        cells = pl.when(is_sentence).then(pl.concat_list("# " + pl.col("text"))).otherwise("cells")
        columns = (pl.col("cells").list.get(at, null_on_oob=True).alias(str(at)) for at in range(self.width))
        return records.with_columns(cells=cells).select(*columns, LINE)

    def _fitted_to_width(self, records: pl.DataFrame) -> pl.DataFrame:
        """A further table may have any width. It opens below a gap, with a row of names that the next row matches."""
        count = pl.col("count")
        mark, text = f"[{self.dialect.separator}]", pl.col("text")
        has_names = ~text.str.contains(rf"(?:^|{mark})\W*(?:\d|{mark}|$)") & ~text.str.contains(PROSE)
        opens = (count.shift() == 1) & (count > 1) & (count.shift(-1) == count) & has_names
        width = pl.when(opens).then(count).forward_fill().fill_null(self.other_width)
        records = records.with_columns(other_width=width)
        self.other_width = records["other_width"][-1] if records.height else self.other_width
        is_other = (count == pl.col("other_width")) & (count != self.width)
        cells = pl.when(is_other).then(pl.col("cells").list.head(self.width)).otherwise("cells")
        return records.with_columns(cells=cells, count=pl.when(is_other).then(self.width).otherwise(count))

    def _check_long_rows(self, long: pl.DataFrame, records: pl.DataFrame) -> None:
        if long.is_empty():
            return
        # An extra empty cell is harmless, unless rows may end in an empty cell: then it may have been pushed there.
        last_cells = records.filter(pl.col("count") == self.width)["cells"].list.last()
        if not (last_cells.str.strip_chars() == "").any():
            long = long.filter(pl.col("cells").list.slice(self.width).list.join("").str.strip_chars() != "")
        if not long.is_empty():
            raise self._too_long(long[0])

    def _check_short_rows(self, short: pl.DataFrame, records: pl.DataFrame) -> None:
        if short.is_empty():
            return
        if self.ends_mid_line and not self.short_rows:
            raise self._error(short[0], "stops in the middle of a row, so the file is cut short; export it again")
        if self.dialect.separator == " ":
            raise self._error(short[0], "lacks a cell, and spaces do not show which; write NA in its place")
        self.short_rows += short.height
        short = short.filter((pl.col("count") > 2) | ~pl.col("cells").list.first().str.contains("[A-Za-z]"))  # Footers.
        sentence = "Fewer cells than the header has, so the last columns were taken to be empty: {}."
        self.remarks.about(self.name, short[LINE], sentence, needs_attention=short.height < records.height / 2)

    def _without_padding(self, cells: pl.DataFrame) -> pl.DataFrame:
        padding = [str(position) for position in range(len(self.header.names), self.width)]
        if padding:
            spilled = cells.filter(pl.any_horizontal(pl.col(padding).str.strip_chars() != "")).head(1)
            if not spilled.is_empty():
                text = pl.concat_str(pl.exclude(LINE).fill_null(""), separator=self.dialect.separator)
                raise self._too_long(spilled.with_columns(text=text))
        return cells.drop(padding)

    def _too_long(self, record: pl.DataFrame) -> DataError:
        fix = f"put quotes around any cell that holds {self.dialect.separator!r}"
        return self._error(record, f"has more cells than the header's {len(self.header.names)}; {fix}")

    def _error(self, record: pl.DataFrame, fault: str) -> DataError:
        return DataError(f"{self.name}, line {record[LINE].item()}: {record['text'].item()[:80]!r} {fault}")

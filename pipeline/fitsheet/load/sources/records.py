"""Splits delimited text into cells: by Polars' reader where it is regular, and by one lenient grammar elsewhere."""

import re

import numpy as np
import polars as pl


class Dialect:
    """Quotes count only around a whole cell, so `TV 32"` and `"Big" Store` are plain text."""

    def __init__(self, separator: str) -> None:
        self.separator = separator
        mark = re.escape(separator) if separator == "|" else separator
        pad = "" if separator == " " else " *"
        strict = rf'(?:"(?:[^"\n]|"")*"|[^"{mark}\n]*)'
        self._regular = rf"\A(?:{strict}[{mark}\n])*\z"
        self._quoted = rf'{pad}"(?:[^"]|"")*"{pad}'
        bare = rf'{pad}(?:(?:[^" {mark}\n]|"[^"{mark}\n]*"[^"{mark}\n])[^{mark}\n]*)?'
        self._cell = f"(?:{self._quoted}|{bare})"
        self._record = rf"(?:{self._cell}{mark})*{self._cell}\n"
        self._ended_cell = rf"{self._cell}[{mark}\n]"

    def aligned(self, text: bytes) -> bytes:
        """Text whose columns are lined up with spaces, with one space between them."""
        return re.sub(rb"(?m)^ | $", b"", re.sub(rb"[ \t]+", b" ", text)) if self.separator == " " else text

    def regular(self, text: bytes, width: int) -> pl.DataFrame | None:
        """The cells, if every line is one well-formed row of this width."""
        has_quotes = b'"' in text
        if has_quotes and not pl.Series([text]).cast(pl.String).str.contains(self._regular).item():
            return None
        names = [str(position) for position in range(width)]
        # A header of our own keeps Polars from taking the first cell for the signature of a compressed file.
        content = f"{self.separator.join(names)}\n".encode() + text
        try:
            cells = pl.read_csv(
                content, separator=self.separator, quote_char='"' if has_quotes else None, infer_schema=False
            )
        except pl.exceptions.ComputeError:  # A row is too long.
            return None
        if cells[names[-1]].null_count():  # Its last cell is empty, or a row is too short.
            marks = np.count_nonzero(np.frombuffer(content, np.uint8) == ord(self.separator))
            if has_quotes:
                inside = pl.all().str.count_matches(self.separator, literal=True).cast(pl.Int64).sum()
                marks -= sum(cells.select(inside).row(0))
            if marks != (cells.height + 1) * (width - 1):
                return None
        return cells

    def records(self, content: bytes) -> pl.DataFrame:
        """text, cells (a list), lines (how many it spans) and is_broken (by a quote that does not close)."""
        text = content.decode()
        if '"' not in text:
            lines = pl.Series("text", [text.removesuffix("\n")]).str.split("\n").explode(empty_as_null=False)
            cells = pl.col("text").str.split(self.separator)
            return lines.to_frame().with_columns(cells=cells, lines=pl.lit(1, pl.Int64), is_broken=False)
        records = pl.Series("text", [text]).str.extract_all(rf"{self._record}|[^\n]*\n").explode(empty_as_null=False)
        cell = pl.element().str.head(-1)
        unquoted = cell.str.strip_chars(" ").str.slice(1).str.head(-1).str.replace_all('""', '"', literal=True)
        inside = pl.when(cell.str.contains(rf"\A{self._quoted}\z")).then(unquoted).otherwise(cell)
        return records.to_frame().with_columns(
            text=pl.col("text").str.strip_suffix("\n"),
            cells=pl.col("text").str.extract_all(self._ended_cell).list.eval(inside),
            lines=pl.col("text").str.count_matches("\n", literal=True).cast(pl.Int64),
            is_broken=~pl.col("text").str.contains(rf"\A{self._record}\z"),
        )

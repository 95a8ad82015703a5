"""Finds the header below any titles and comments."""

import re
from collections import Counter
from dataclasses import dataclass
from itertools import zip_longest

import polars as pl

from fitsheet.load.cells.labels import column_key, is_value
from fitsheet.load.metadata import NAMES_UNITS
from fitsheet.load.request import Request, positions
from fitsheet.load.sources.source_table import is_unnamed

LATEST_HEADER_LINE = 1000
_WIDE_ROWS_TRIED = 4
_YEAR = r"^\s*(?:19|20)[0-9]{2}\s*$"


@dataclass(frozen=True)
class Header:
    index: int
    names: list[str]
    is_complete: bool
    """It holds every required name, and there is at least one."""
    score: tuple[int, ...]
    """For choosing among delimiters and sheets. It opens with the number of wanted names that it holds."""


def find_header(rows: list[list[str]], wanted: Request) -> Header | None:
    """The first row that holds the required names or else, the row that looks most like a header."""
    required = [name for name in wanted.required if not is_unnamed(name)]
    return (_holding(rows, required) if required else None) or _likeliest(rows, wanted)


def _holding(rows: list[list[str]], required: list[str]) -> Header | None:
    keys = set(map(column_key, required))
    found: Header | None = None
    for index, row in enumerate(rows):
        for names in (row, _under(rows[index - 1], row)) if index and not found else (row,):
            if keys <= set(map(column_key, names)):
                found = Header(index, names, True, (len(keys),))
                break
        else:
            # Until data begin, a later row with the names is the real header, and the first only listed them.
            places = [place for name in required for place in positions(name, found.names)] if found else []
            if any(re.search(r"\d", row[place]) for place in places if place < len(row)):
                break
    return found


def _under(above: list[str], row: list[str]) -> list[str]:
    """A header's second row, with the names that stand only in its first."""
    return [lower if lower.strip() else upper for upper, lower in zip_longest(above, row, fillvalue="")]


def _likeliest(rows: list[list[str]], wanted: Request) -> Header | None:
    keys = set(map(column_key, [*(want.name for want in wanted.columns), *wanted.words]))
    filled = {index: sum(bool(cell.strip()) for cell in row) for index, row in enumerate(rows)}
    filled = {index: count for index, count in filled.items() if count}
    if not filled:
        return None
    plain = {index: count for index, count in filled.items() if not rows[index][0].startswith("#")} or filled
    counts = Counter(count for count in plain.values() if count > 1) or Counter([1])
    typical = max(counts, key=lambda count: (counts[count] * count, count))
    wide = [index for index, count in plain.items() if count >= typical - 1 and count > typical / 2]
    # A header may be narrower than its rows, or be commented out: those are found by the names that they hold.
    tried = [index for index in filled if index <= wide[:_WIDE_ROWS_TRIED][-1]]
    lengths = Counter(len(rows[index]) for index in filled)

    def header(index: int) -> Header:
        row = rows[index]
        hits = len(keys & set(map(column_key, row))) if filled[index] > typical / 2 else 0
        has_unnamed_columns = index + 1 == wide[0] and len(row) == len(rows[wide[0]]) and not row[0].strip()
        spans_table = index in wide or has_unnamed_columns
        cells = pl.Series(row if spans_table else [], dtype=pl.String)
        is_wordy = spans_table and not (is_value(cells) & ~cells.str.contains(_YEAR)).any()
        # The first column often has no name above rows such as `Unit`, which name themselves.
        heads_units = not row[0].strip() and any(
            re.search(NAMES_UNITS, rows[below][0]) for below in tried if below > index
        )
        is_full = filled[index] >= typical or (heads_units and len(set(row)) == len(row))
        score = (hits, len(row) > 1, is_wordy, index in wide, is_full, lengths[len(row)])
        return Header(index, row, False, score)

    return max(map(header, tried), key=lambda found: found.score[:-1])

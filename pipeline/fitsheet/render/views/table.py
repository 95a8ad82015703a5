"""A table of finished text. Its columns are sized here, as WeasyPrint's own way makes typesetting 28% slower."""

import math
import statistics
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from itertools import accumulate, pairwise
from typing import Literal

from fitsheet.language import Numbers
from fitsheet.language.numbers import UNDEFINED
from fitsheet.render import theme
from fitsheet.render.text import width

_GAP = 13
_NARROWEST_TEXT = 64
_LONGEST_CELL = 700


@dataclass(frozen=True)
class Cell:
    text: str
    tone: str = ""
    """A class of the stylesheet."""
    link: str = ""
    order: float | None = None
    """What the HTML sorts by, where not by the text."""
    alert: str = ""
    """A verdict whose sign stands before the text."""


@dataclass(frozen=True)
class Column:
    heading: str
    cells: Sequence[Cell | str]
    kind: Literal["text", "number", "page"] = "text"
    """A `page` column shows, in the PDF, the page that each cell links to."""


class Table:
    def __init__(self, name: str, columns: Sequence[Column], note: str = "") -> None:
        self.name, self.columns, self.note = name, columns, note
        self.printed_rows, self.printed_note = len(columns[0].cells), ""
        """The PDF may stop short of the HTML, where the other rows only repeat what it says elsewhere."""
        self._cells = [[_as_cell(cell) for cell in column.cells] for column in columns]

    @property
    def rows(self) -> list[list[tuple[Cell, str]]]:
        """Each cell with its column's kind."""
        kinds = [column.kind for column in self.columns]
        return [list(zip(row, kinds, strict=True)) for row in zip(*self._cells, strict=True)]

    @cached_property
    def widths(self) -> list[float]:
        """In percent. Figures get the room that they need; text gives way, the widest first."""
        headings = [width(column.heading, theme.TABLE_TEXT) * 1.06 + _GAP for column in self.columns]
        contents = [max(_width(cell) for cell in cells) * 1.04 + _GAP for cells in self._cells]
        needs = [max(pair) for pair in zip(headings, contents, strict=True)]
        if sum(needs) > theme.TEXT_WIDTH:
            needs = [max(content, min(heading, 96)) for heading, content in zip(headings, contents, strict=True)]
        limit = float(theme.TEXT_WIDTH)
        while sum(needs) > theme.TEXT_WIDTH and limit > _NARROWEST_TEXT:
            wraps = [column.kind == "text" for column in self.columns]
            widest = max((need for need, wrap in zip(needs, wraps, strict=True) if wrap), default=0)
            limit = max(widest * 0.85, widest - (sum(needs) - theme.TEXT_WIDTH) - 0.01)
            needs = [min(need, limit) if wrap else need for need, wrap in zip(needs, wraps, strict=True)]
        spare = max(0, theme.TEXT_WIDTH - sum(needs))
        takers = [float(column.kind != "page") for column in self.columns]
        last = max(place for place, taker in enumerate(takers) if taker)
        if self.columns[last].kind == "text" and last < 3:
            takers[last] = 12  # Keeps the few columns before it close enough to read across.
        needs = [need + taker * spare / sum(takers) for need, taker in zip(needs, takers, strict=True)]
        edges = [round(200 * edge / sum(needs)) / 2 for edge in accumulate(needs, initial=0)]
        return [right - left for left, right in pairwise(edges)]


def fits_across(columns: Sequence[Column]) -> bool:
    """No cell would have to wrap."""
    widest = [max(_width(_as_cell(cell)) for cell in (column.heading, *column.cells)) for column in columns]
    return sum(widest) * 1.04 + (_GAP - 2) * len(columns) <= theme.TEXT_WIDTH


def aligned(values: Sequence[float | None], numbers: Numbers, digits: int = 3) -> list[str]:
    """The same decimals for all, so that they line up, unless their sizes are too far apart for that."""
    sizes = [abs(value) for value in values if value and math.isfinite(value)]
    if not sizes:
        return [numbers.number(value) for value in values]
    decimals = max(0, digits - 1 - math.floor(math.log10(statistics.median_low(sizes))))
    if decimals > 7 or max(sizes) >= 1e13 or (decimals > 3 and max(sizes) > 1e4):
        return [numbers.number(value, digits) for value in values]
    while decimals and all(math.isclose(size, round(size, decimals - 1), rel_tol=1e-12) for size in sizes):
        decimals -= 1
    unseen = 10.0 ** -(decimals + 2)  # Would pass for an exact zero.
    return [numbers.number(v) if v and abs(v) < unseen else numbers.fixed(v, decimals) for v in values]


def number_column(heading: str, values: Sequence[float | None], numbers: Numbers, digits: int = 3) -> Column:
    texts = aligned(values, numbers, digits)
    return Column(heading, [Cell(text, order=value) for text, value in zip(texts, values, strict=True)], "number")


def estimate_columns(
    headings: tuple[str, str], triples: Sequence[Sequence[float | None]], numbers: Numbers, digits: int = 3
) -> list[Column]:
    """An estimate and its interval, to the same decimals. Each triple is the estimate, the low end and the high."""
    texts = aligned([value for triple in triples for value in triple], numbers, digits)
    estimates = [Cell(text, order=triple[0]) for text, triple in zip(texts[::3], triples, strict=True)]
    intervals = [
        Cell(span(low, high), order=triple[1])
        for low, high, triple in zip(texts[1::3], texts[2::3], triples, strict=True)
    ]
    return [Column(headings[0], estimates, "number"), Column(headings[1], intervals, "number")]


def span(low: str, high: str) -> str:
    return UNDEFINED if UNDEFINED in (low, high) else f"{low} to {high}"


def _as_cell(cell: Cell | str) -> Cell:
    if isinstance(cell, str):
        return Cell(cell if len(cell) <= _LONGEST_CELL else cell[:_LONGEST_CELL] + "…")
    return cell


def _width(cell: Cell) -> float:
    return width(cell.text, theme.TABLE_TEXT) + 10 * bool(cell.alert)

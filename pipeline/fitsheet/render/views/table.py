"""A table of finished text. Its columns are sized here, as WeasyPrint's own way makes typesetting 28% slower."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from itertools import accumulate, pairwise
from typing import Literal

from fitsheet.language import Numbers
from fitsheet.language.numbers import UNDEFINED
from fitsheet.language.report.alignment import aligned
from fitsheet.render import theme
from fitsheet.render.text import printable, shorten_all, width

VERDICT_SIGNS = {"sound": "●", "caution": "▲", "unreliable": "■", "skipped": "○"}
_GAP, _TIGHT_GAP, _INDENT_AFTER_FIGURES = 13, 11, 10
_NARROWEST_TEXT, _WRAPPED_HEADING = 64, 96
_SEMIBOLD = 1.06  # Text is measured in the regular face. This is how much wider a heading can be,
_SLACK = 1.04  # and this a cell, which may have a semibold part.
_NARROWING = 0.85  # The widest text gives up at most 15% at a time, so that several columns share the loss.
_FEW_COLUMNS, _LAST_OF_FEW = 3, 12  # Its share of the spare room keeps the others close enough to read across.
_LONGEST_CELL = 700  # Characters.
_COPIED_DIGITS = 12  # Beyond these, arithmetic leaves noise.


class Shortened(str):
    """Text that was cut to fit the paper. The HTML shows, searches and copies the `whole`."""

    whole: str


@dataclass(frozen=True)
class TableCell:
    text: str
    tone: str = ""
    """A class of the stylesheet."""
    link: str = ""
    order: float | None = None
    """What the HTML sorts by, where not by the text."""
    alert: str = ""
    """A verdict whose sign stands before the text."""
    screen_link: str = ""
    """What it links to in the HTML alone."""
    figures: tuple[float | None, ...] = ()
    """The figure, or the ends of the interval, that the text rounds. The HTML sorts by them and copies them."""

    @property
    def unrounded(self) -> str:
        if None in self.figures:
            return ""
        return " ".join(f"{figure:.{_COPIED_DIGITS}g}" for figure in self.figures)

    @property
    def whole(self) -> str:
        """Empty unless the text was shortened."""
        return self.text.whole if isinstance(self.text, Shortened) else ""


@dataclass(frozen=True)
class TableColumn:
    heading: str
    cells: Sequence[TableCell | str]
    kind: Literal["text", "number", "page"] = "text"

    @classmethod
    def of_pages(cls, links: Sequence[str]) -> "TableColumn":
        """It shows, in the PDF, the page that each anchor is on."""
        return cls("Page", [TableCell("", link=link) for link in links], "page")

    @classmethod
    def of_numbers(cls, heading: str, texts: Sequence[str], *values: Sequence[float | None]) -> "TableColumn":
        """`values` are the figures that the texts round or, for intervals, their low ends and their high ends."""
        cells = [TableCell(text, figures=tuple(figures)) for text, *figures in zip(texts, *values, strict=True)]
        return cls(heading, cells, "number")


class Table:
    def __init__(self, name: str, columns: Sequence[TableColumn], *notes: str) -> None:
        self.name, self.columns, self.note = name, columns, " ".join(filter(None, notes))
        self.printed_rows, self.printed_note = len(columns[0].cells), ""
        """The PDF may stop short of the HTML, where the other rows only repeat what it says elsewhere."""
        self.on_screen: Table | None = None
        """What the HTML shows instead: the same list, not cut to fit a page."""
        self._cells = [[_as_cell(cell) for cell in column.cells] for column in columns]

    @classmethod
    def of_facts(cls, name: str, facts: Sequence[tuple[str, str]]) -> "Table":
        subjects, texts = zip(*facts, strict=True)
        return cls(name, [TableColumn("Item", [TableCell(s, "sign") for s in subjects]), TableColumn("Value", texts)])

    def noted(self, note: str) -> "Table":
        self.note = f"{self.note} {note}".strip()
        return self

    @property
    def rows(self) -> list[list[tuple[TableCell, str]]]:
        """Each cell with its column's kind."""
        kinds = [column.kind for column in self.columns]
        return [list(zip(row, kinds, strict=True)) for row in zip(*self._cells, strict=True)]

    @cached_property
    def widths(self) -> list[float]:
        """In percent, to the nearest half, so that like tables share their styles."""
        needs = self._needs()
        spare = max(0, theme.TEXT_WIDTH - sum(needs))
        shares = [0 if column.kind == "page" else 1 for column in self.columns]
        last = max(place for place, share in enumerate(shares) if share)
        if self.columns[last].kind == "text" and last < _FEW_COLUMNS:
            shares[last] = _LAST_OF_FEW
        needs = [need + share * spare / sum(shares) for need, share in zip(needs, shares, strict=True)]
        edges = [round(200 * edge / sum(needs)) / 2 for edge in accumulate(needs, initial=0)]
        return [right - left for left, right in pairwise(edges)]

    def _needs(self) -> list[float]:
        """In pixels. Figures get the room that they need; headings give way, and then text, the widest first."""
        gaps = [_GAP + indent for indent in _indents(self.columns)]
        titles = (width(column.heading, theme.TABLE_TEXT) * _SEMIBOLD for column in self.columns)
        headings = [title + gap for title, gap in zip(titles, gaps, strict=True)]
        contents = [max(map(_width, cells)) + gap for cells, gap in zip(self._cells, gaps, strict=True)]
        needs = list(map(max, headings, contents))
        if sum(needs) > theme.TEXT_WIDTH:
            needs = list(map(max, (min(heading, _WRAPPED_HEADING) for heading in headings), contents))
        wraps = [column.kind == "text" for column in self.columns]
        limit = float(theme.TEXT_WIDTH)
        while (excess := sum(needs) - theme.TEXT_WIDTH) > 0.01 and limit > _NARROWEST_TEXT:
            widest = max((need for need, wrap in zip(needs, wraps, strict=True) if wrap), default=0)
            limit = max(widest * _NARROWING, widest - excess)
            needs = [min(need, limit) if wrap else need for need, wrap in zip(needs, wraps, strict=True)]
        return needs


def _indents(columns: Sequence[TableColumn]) -> list[int]:
    """The stylesheet sets text further from the figures on its left."""
    kinds = pairwise(column.kind for column in columns)
    return [0, *(_INDENT_AFTER_FIGURES if pair == ("number", "text") else 0 for pair in kinds)]


def fits_across(columns: Sequence[TableColumn]) -> bool:
    """No cell would have to wrap."""
    widest = [max(_width(_as_cell(cell)) for cell in (column.heading, *column.cells)) for column in columns]
    return sum(widest) + _TIGHT_GAP * len(columns) <= theme.TEXT_WIDTH


def shortened(texts: Sequence[str], room: int) -> list[str]:
    short = shorten_all(texts, theme.TABLE_TEXT, room)
    for place, text in enumerate(texts):
        if short[place] != printable(text):
            short[place] = cut = Shortened(short[place])
            cut.whole = printable(text)
    return short


def verdict_text(verdict: str) -> str:
    return f"{VERDICT_SIGNS[verdict]}\N{NO-BREAK SPACE}{verdict.capitalize()}"


def number_column(heading: str, values: Sequence[float | None], numbers: Numbers, digits: int = 3) -> TableColumn:
    return TableColumn.of_numbers(heading, aligned(values, numbers, digits), values)


def estimate_columns(
    headings: tuple[str, str], triples: Sequence[Sequence[float | None]], numbers: Numbers, digits: int = 3
) -> list[TableColumn]:
    """An estimate and its interval, to the same decimals. Each triple is the estimate, the low end and the high."""
    values = [value for triple in triples for value in triple]
    texts = aligned(values, numbers, digits)
    return [
        TableColumn.of_numbers(headings[0], texts[::3], values[::3]),
        TableColumn.of_numbers(headings[1], list(map(span, texts[1::3], texts[2::3])), values[1::3], values[2::3]),
    ]


def span(low: str, high: str) -> str:
    return UNDEFINED if UNDEFINED in (low, high) else f"{low} to {high}"


def _as_cell(cell: TableCell | str) -> TableCell:
    if isinstance(cell, str):
        return TableCell(cell if len(cell) <= _LONGEST_CELL else cell[:_LONGEST_CELL] + "…")
    return cell


def _width(cell: TableCell) -> float:
    text = f"{VERDICT_SIGNS[cell.alert]} {cell.text}" if cell.alert else cell.text
    return width(text, theme.TABLE_TEXT) * _SLACK

"""Gives the room that WeasyPrint left at the foot of a page to the charts on it.

A column of flex items would do the same in CSS, but takes WeasyPrint seven times as long. So a page is laid out once,
with its charts at their least, and its boxes are then moved down. They are not WeasyPrint's public interface.
"""

from collections.abc import Iterator
from functools import partial
from typing import Any

from weasyprint import DEFAULT_OPTIONS, Page, images  # type: ignore[import-untyped]
from weasyprint.formatting_structure.boxes import LineBox  # type: ignore[import-untyped]
from weasyprint.layout.background import layout_box_backgrounds  # type: ignore[import-untyped]

_MOST_HEIGHT = "data-most-height"
"""The attribute of a row of charts that says how far it may grow."""


def fill_pages(document: Any, fetcher: Any) -> dict[str, int]:
    """Grows the document's rows of charts. Returns the height of each chart in them, by its anchor."""
    heights: dict[str, int] = {}
    for index, page in enumerate(document.pages):
        sheet = page._page_box
        blocks = list(_blocks(sheet.children[0]))
        rows = {block: int(most) for block in blocks if (most := block.element.get(_MOST_HEIGHT))}
        if wanted := {row: most - row.height for row, most in rows.items() if most > row.height}:
            share = min(1, _room(sheet, blocks) / sum(wanted.values()))
            _grow(blocks[0], {row: int(share * height) for row, height in wanted.items()})
            document.pages[index] = _repainted(sheet, fetcher)
        heights |= {anchor: int(min(row.height, most)) for row, most in rows.items() for anchor in _anchors(row)}
    return heights


def _room(sheet: Any, blocks: list[Any]) -> float:
    """A block that goes on to the next page reaches the foot of this one, so only the innermost count."""
    foot = max(block.border_box_y() + block.border_height() for block in blocks if not _inner_blocks(block))
    return float(max(0, sheet.content_box_y() + sheet.height - foot))


def _repainted(sheet: Any, fetcher: Any) -> Any:
    """The page, with its backgrounds, anchors and links where its boxes now are."""
    find_image = partial(images.get_image_from_uri, cache={}, url_fetcher=fetcher, options=DEFAULT_OPTIONS)
    for body in sheet.children[0].children:
        for block in body.children:
            layout_box_backgrounds(sheet, block, find_image)
    return Page(sheet)


def _grow(block: Any, growth: dict[Any, int]) -> int:
    """Makes the rows within the block taller and moves down what follows them. Returns what the block gained."""
    gained = growth.get(block, 0)
    for child in _inner_blocks(block):
        child.translate(dy=gained)
        gained += _grow(child, growth)
    block.height += gained
    return gained


def _blocks(block: Any) -> Iterator[Any]:
    yield block
    for child in _inner_blocks(block):
        yield from _blocks(child)


def _inner_blocks(block: Any) -> list[Any]:
    """None for a paragraph, a table or a row of charts: these move as a whole."""
    if block.is_table_wrapper or block.element.get(_MOST_HEIGHT):
        return []
    children = list(block.all_children())
    return [] if any(isinstance(child, LineBox) for child in children) else children


def _anchors(row: Any) -> list[str]:
    return [element.get("id") for element in row.element.iter() if element.get("id")]

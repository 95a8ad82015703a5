"""Pictures of SVG shapes and text, and those as PDF forms that share their fonts."""

import re
from collections.abc import Iterable
from dataclasses import dataclass, field
from functools import cache
from html import escape
from types import ModuleType
from typing import NamedTuple

from fitsheet.render import theme

_EAST_ASIAN = re.compile("([\u1100-\u11ff\u2e80-\ud7af\uf900-\ufaff\uff00-\uffef]+)")
# The converter leaves out a group that paints nothing, such as a label of one space, and then the forms would slip.
_ANCHOR = '<path d="M0,0h0" stroke="#fff" stroke-width="0.01"/>'


class ChartText(NamedTuple):
    """In the font and size that all charts share."""

    content: str
    attributes: str


@dataclass(frozen=True)
class Picture:
    shapes: list[str] = field(default_factory=list)
    texts: list[tuple[ChartText, float, float]] = field(default_factory=list)
    """Each with its x and y. They lie over the shapes."""

    def under(self, other: "Picture") -> "Picture":
        return Picture(self.shapes + other.shapes, self.texts + other.texts)

    @property
    def svg(self) -> str:
        texts = "".join(f'<text x="{x:g}" y="{y:g}"{t.attributes}>{escape(t.content)}</text>' for t, x, y in self.texts)
        return f'{"".join(self.shapes)}<g font-size="{theme.CHART_TEXT}">{texts}</g>'


@cache
def converter() -> ModuleType:
    """vl-convert, knowing the bundled fonts."""
    import vl_convert

    vl_convert.register_font_directory(str(theme.FONTS))
    return vl_convert


def to_forms(contents: Iterable[str]) -> bytes:
    """A PDF of one page, which paints each piece of SVG as a form. Forms keep its axes: pixels, with y downwards."""
    # An isolated group becomes a form.
    groups = "".join(f'<g style="isolation:isolate">{_ANCHOR}{content}</g>' for content in contents)
    frame = 'xmlns="http://www.w3.org/2000/svg" width="1200" height="1200" fill="none"'
    font = f'font-family="\'{theme.SANS}\'" font-size="{theme.CHART_TEXT}"'
    return bytes(converter().svg_to_pdf(f"<svg {frame} {font}>{groups}</svg>"))


class Letters:
    """A form for each distinct text, as text is what takes the converter's time. A batch shares one font subset."""

    def __init__(self) -> None:
        self.batches: list[tuple[list[ChartText], bytes]] = []
        """The texts, and their `to_forms`."""
        self._known: set[ChartText] = set()
        self._waiting: list[ChartText] = []

    def add(self, placed: Iterable[tuple[ChartText, float, float]], least: int = 1) -> None:
        """They wait until `least` new texts make a batch."""
        new = list(dict.fromkeys(text for text, _, _ in placed if text not in self._known))
        self._known.update(new)
        self._waiting += new
        if len(self._waiting) >= least:
            self.batches.append((self._waiting, to_forms(map(_lettering, self._waiting))))
            self._waiting = []


def _lettering(text: ChartText) -> str:
    """Left to itself, the converter would set East Asian text in a serif."""
    content = _EAST_ASIAN.sub(rf'<tspan font-family="{theme.FALLBACKS}">\1</tspan>', escape(text.content))
    return f"<text{text.attributes}>{content}</text>"

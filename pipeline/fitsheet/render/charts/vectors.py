"""SVG shapes and text as PDF forms that share their fonts."""

import re
from collections.abc import Iterable
from dataclasses import dataclass
from functools import cache
from types import ModuleType

from fitsheet.render import theme

_TEXT = re.compile(r'(<text[^>]*?) transform="translate\(([^,]+),([^)]+)\)"([^>]*>[^<]*</text>)')
_EAST_ASIAN = re.compile("[\u1100-\u11ff\u2e80-\ud7af\uf900-\ufaff\uff00-\uffef]+(?=[^<>]*</text>)")
# The converter leaves out a group that paints nothing, such as a label of one space, and then the forms would slip.
_ANCHOR = '<path d="M0,0h0" stroke="#fff" stroke-width="0.01"/>'

Placement = tuple[int, float, float]
"""A form's place in the PDF's order, and the x and y to paint it at."""


@dataclass(frozen=True)
class Vectors:
    pdf: bytes
    """One page, which paints each form once. Forms keep SVG's axes: pixels, with y downwards."""
    drawings: list[list[Placement]]


@cache
def converter() -> ModuleType:
    """vl-convert, knowing the bundled fonts."""
    import vl_convert

    vl_convert.register_font_directory(str(theme.FONTS))
    return vl_convert


def to_vectors(drawings: Iterable[str]) -> Vectors:
    """Each distinct text becomes a form of its own: text is what takes the converter's time, and charts repeat it."""
    forms: dict[str, int] = {}

    def place(svg: str, x: str = "0", y: str = "0") -> Placement:
        return forms.setdefault(svg, len(forms)), float(x), float(y)

    placed = []
    for drawing in drawings:
        shapes = [place(svg)] if (svg := _TEXT.sub("", drawing)) else []
        placed.append(shapes + [place(start + rest, x, y) for start, x, y, rest in _TEXT.findall(drawing)])
    # An isolated group becomes a form.
    groups = "".join(f'<g style="isolation:isolate">{_ANCHOR}{svg}</g>' for svg in forms)
    # Left to itself, the converter would set East Asian text in a serif.
    groups = _EAST_ASIAN.sub(rf'<tspan font-family="{theme.FALLBACKS}">\g<0></tspan>', groups)
    frame = f'xmlns="http://www.w3.org/2000/svg" width="1200" height="1200" fill="none" font-family="\'{theme.SANS}\'"'
    return Vectors(converter().svg_to_pdf(f"<svg {frame}>{groups}</svg>"), placed)

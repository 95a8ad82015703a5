"""SVG shapes as PDF forms that share their fonts."""

import re
from collections.abc import Iterable
from functools import cache
from types import ModuleType

from fitsheet.render import theme

_EAST_ASIAN = re.compile("[\u1100-\u11ff\u2e80-\ud7af\uf900-\ufaff\uff00-\uffef]+(?=[^<>]*</text>)")


@cache
def converter() -> ModuleType:
    """vl-convert, knowing the bundled fonts."""
    import vl_convert

    vl_convert.register_font_directory(str(theme.FONTS))
    return vl_convert


def to_pdf(drawings: Iterable[str]) -> bytes:
    """A one-page PDF that paints one form per drawing, in order. Forms keep SVG's axes: pixels, with y downwards."""
    # An isolated group becomes a form. Left to itself, the converter would set East Asian text in a serif.
    groups = "".join(f'<g style="isolation:isolate">{drawing}</g>' for drawing in drawings)
    if not groups.isascii():
        groups = _EAST_ASIAN.sub(rf'<tspan font-family="{theme.FALLBACKS}">\g<0></tspan>', groups)
    frame = f'xmlns="http://www.w3.org/2000/svg" width="1200" height="1200" fill="none" font-family="\'{theme.SANS}\'"'
    pdf: bytes = converter().svg_to_pdf(f"<svg {frame}>{groups}</svg>")
    return pdf

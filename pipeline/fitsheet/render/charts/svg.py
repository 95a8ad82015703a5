"""Reads each chart out of an SVG that Vega drew many in."""

from collections.abc import Iterator
from html import escape
from xml.etree.ElementTree import Element, fromstring

from fitsheet.render.pdf.vectors import ChartText, Picture

_PAINT = ("d", "x2", "y2", "fill", "stroke", "stroke-width", "stroke-linecap", "stroke-linejoin", "stroke-dasharray")
_TYPE = ("fill", "text-anchor", "font-weight")
_DEFAULTS = ("transparent", "normal", "start", "")
# For `templates/scripts/narrow.js`, which fits a chart to a phone: legends wrap, and points keep their shape.
_ROLES = {
    "role-legend": ' class="key"',
    "mark-symbol": ' class="point"',
}


def pictures(svg: str) -> Iterator[Picture]:
    """One for each item of a group mark whose role is `panel`, without Vega's empty scaffolding."""
    for panel in fromstring(svg).iterfind(".//*[@class='mark-group role-panel']/*"):
        picture = Picture()
        _collect(panel, 0, 0, "", picture)
        yield picture


def _collect(element: Element, x: float, y: float, role: str, picture: Picture) -> None:
    if element.get("opacity") == "0" or element.get("class") in ("background", "foreground"):
        return
    if move := element.get("transform"):
        across, down = move.removeprefix("translate(").removesuffix(")").split(",")
        x, y = round(x + float(across), 1), round(y + float(down), 1)
    tag = element.tag.rpartition("}")[2]
    if tag == "g":
        role = role or next(filter(None, map(_ROLES.get, element.get("class", "").split())), "")
        for child in element:
            _collect(child, x, y, role, picture)
    elif tag == "text" and element.text:
        picture.texts.append((ChartText(element.text, role + _attributes(element, _TYPE)), x, y))
    elif tag == "line" or element.get("d"):
        start = f'<{tag}{role} transform="translate({x:g},{y:g})"{_attributes(element, _PAINT)}'
        tip = element.get("aria-label")
        picture.shapes.append(f"{start}><title>{escape(tip)}</title></{tag}>" if tip else f"{start}/>")


def _attributes(element: Element, names: tuple[str, ...]) -> str:
    """Their values are Vega's numbers and our colours, so they need no escaping."""
    return "".join(f' {name}="{value}"' for name in names if (value := element.get(name, "")) not in _DEFAULTS)

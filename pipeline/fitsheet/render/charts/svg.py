"""Reads each chart out of an SVG that Vega drew many in."""

from collections.abc import Iterator
from dataclasses import dataclass, field
from html import escape
from xml.etree import ElementTree
from xml.etree.ElementTree import Element

from fitsheet.render import theme

_PAINT = ("d", "x2", "y2", "fill", "stroke", "stroke-width", "stroke-linecap", "stroke-linejoin", "stroke-dasharray")
_TYPE = ("fill", "text-anchor", "font-weight")
_DEFAULTS = ("transparent", "normal", "start", "")


@dataclass(frozen=True)
class Text:
    """In the font and size that all charts share."""

    content: str
    attributes: str


@dataclass(frozen=True)
class Picture:
    shapes: list[str] = field(default_factory=list)
    texts: list[tuple[Text, float, float]] = field(default_factory=list)
    """Each with its x and y. They lie over the shapes."""

    @property
    def svg(self) -> str:
        texts = "".join(f'<text x="{x:g}" y="{y:g}"{t.attributes}>{escape(t.content)}</text>' for t, x, y in self.texts)
        return f'{"".join(self.shapes)}<g font-size="{theme.CHART_TEXT}">{texts}</g>'


def pictures(svg: str) -> Iterator[Picture]:
    """One for each item of a group mark whose role is `panel`, without Vega's empty scaffolding."""
    for element in ElementTree.fromstring(svg).iter():
        if "role-panel" in element.get("class", ""):
            for panel in element:
                picture = Picture()
                _collect(panel, 0, 0, picture)
                yield picture


def _collect(element: Element, x: float, y: float, picture: Picture) -> None:
    if element.get("opacity") == "0" or element.get("class") in ("background", "foreground"):
        return
    if move := element.get("transform"):
        across, down = move.removeprefix("translate(").removesuffix(")").split(",")
        x, y = x + float(across), y + float(down)
    tag = element.tag.rpartition("}")[2]
    if tag == "g":
        for child in element:
            _collect(child, x, y, picture)
    elif tag == "text":
        if element.text:
            picture.texts.append((Text(element.text, _attributes(element, _TYPE)), round(x, 1), round(y, 1)))
    elif tag == "line" or element.get("d"):
        start = f'<{tag} transform="translate({round(x, 1):g},{round(y, 1):g})"{_attributes(element, _PAINT)}'
        tip = element.get("aria-label")
        picture.shapes.append(f"{start}><title>{escape(tip)}</title></{tag}>" if tip else f"{start}/>")


def _attributes(element: Element, names: tuple[str, ...]) -> str:
    """Their values are Vega's numbers and our colours, so they need no escaping."""
    return "".join(f' {name}="{value}"' for name in names if (value := element.get(name, "")) not in _DEFAULTS)

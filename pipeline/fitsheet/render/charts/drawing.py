"""Draws plots by the batch with Vega, from a spec that Altair builds and Vega-Lite compiles once."""

import json
import re
from collections import defaultdict
from dataclasses import dataclass
from functools import cache
from typing import Any

from fitsheet.render import theme
from fitsheet.render.charts.plot import Plot
from fitsheet.render.charts.vectors import Vectors, converter, to_vectors

_PLOTS_PER_CALL = 24  # More is no quicker, and makes V8 grow its heap by hundreds of megabytes.
_GROUP_START = '<path class="background"'
_LAYER = re.compile(r'<g class="mark-\w+ role-mark (\w+)_marks"[^>]*?(?:/>|>(.*?)</g>)', re.DOTALL)
_SPARE_DIGITS = re.compile(r"(?<=\.\d)\d+")
_PLACEMENT = re.compile(r'<(?:text|path)[^>]*? transform="[^"]*"')
_TIP = re.compile(r'<path aria-label="([^"]*)"([^>]*)/>')
_NOISE = re.compile(r' (?:role|aria-roledescription|aria-hidden|font-family|opacity)="[^"]*"(?=[^<>]*>)')


@dataclass(frozen=True)
class Drawings:
    svgs: dict[int, str]
    """Each plot's shapes, by figure number, to go inside an `svg` element."""
    vectors: Vectors | None
    """The same drawings, in that order, for the PDF."""


@dataclass(frozen=True)
class DrawTask:
    plots: dict[int, Plot]
    accent: str
    for_pdf: bool

    def run(self) -> Drawings:
        svgs = draw(self.plots, self.accent)
        return Drawings(svgs, to_vectors(svgs.values()) if self.for_pdf else None)


def draw(plots: dict[int, Plot], accent: str) -> dict[int, str]:
    """Each plot's shapes, by the same numbers."""
    alike = sorted(plots.items(), key=lambda item: (item[1].logs, sorted(item[1].layers)))
    svgs: dict[int, str] = {}
    for start in range(0, len(alike), _PLOTS_PER_CALL):
        svgs |= _draw_together(dict(alike[start : start + _PLOTS_PER_CALL]), accent)
    return svgs


def _draw_together(plots: dict[int, Plot], accent: str) -> dict[int, str]:
    """Plots that use the same scales and layers become the panels of one Vega group mark."""
    kinds: dict[tuple[tuple[bool, bool], frozenset[str]], list[int]] = defaultdict(list)
    for number, plot in plots.items():
        kinds[plot.logs, frozenset(plot.layers)].append(number)
    data, marks = [], []
    for place, ((logs, layers), numbers) in enumerate(kinds.items()):
        name = f"panels_{place}"
        data.append({"name": name, "values": [_panel(plots[number]) for number in numbers]})
        marks.append(_repeated(_compiled(accent, logs), layers, name))
    spec = {"autosize": "none", "data": data, "marks": marks}
    svg = converter().vega_to_svg(json.dumps(spec, allow_nan=False), allowed_base_urls=[])
    numbers = [number for numbers in kinds.values() for number in numbers]
    return dict(zip(numbers, _panels(svg), strict=True))


def _panel(plot: Plot) -> dict[str, Any]:
    return {"width": plot.width, "height": plot.height, **plot.parameters(), **plot.datasets()}


@cache
def _compiled(accent: str, logs: tuple[bool, bool]) -> dict[str, Any]:
    from fitsheet.render.charts.layers import layered_chart

    chart = layered_chart(accent, logs, {"x_domain": [1, 2], "y_domain": [1, 2], "dot_size": 1})
    compiled: dict[str, Any] = converter().vegalite_to_vega(chart.to_dict(validate=False))
    # Vega measures each text, slowly, for a layout that these charts do not use. It skips text of no size.
    text = next(mark for mark in compiled["marks"] if mark["type"] == "text")
    text["encode"]["update"]["fontSize"] = {"value": 0}
    return compiled


def _repeated(compiled: dict[str, Any], layers: frozenset[str], panels: str) -> dict[str, Any]:
    """The compiled chart as a group mark, drawn once per panel with that panel's size, parameters and data."""
    signals = ["width", "height", *(signal["name"] for signal in compiled["signals"])]
    return {
        "type": "group",
        "from": {"data": panels},
        "signals": [{"name": name, "update": f"parent.{name}"} for name in signals],
        "data": [{"name": name, "values": {"signal": f"parent.{name}"}} for name in sorted(layers)],
        "scales": compiled["scales"],
        "marks": [mark for mark in compiled["marks"] if mark["from"]["data"] in layers],
    }


def _panels(svg: str) -> list[str]:
    """Each panel's shapes without Vega's scaffolding, to a tenth of a pixel."""
    _header, _root, *panels = svg.split(_GROUP_START)
    return ["".join(_tidied(name, shapes) for name, shapes in _LAYER.findall(panel)) for panel in panels]


def _tidied(layer: str, shapes: str) -> str:
    if layer == "marks":
        shapes = _TIP.sub(lambda tip: f"<path{tip[2]}>{tip[1] and f'<title>{tip[1]}</title>'}</path>", shapes)
    shapes = _NOISE.sub("", shapes)
    if layer == "texts":
        shapes = shapes.replace(' font-size="0px"', f' font-size="{theme.CHART_TEXT}"').replace(
            ' font-weight="400"', ""
        )
    if layer in ("marks", "texts"):
        return _PLACEMENT.sub(lambda placement: _SPARE_DIGITS.sub("", placement[0]), shapes)
    return _SPARE_DIGITS.sub("", shapes)

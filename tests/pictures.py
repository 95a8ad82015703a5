"""Reads a chart of the report back from its SVG, as a reader would: by the labels on its axes."""

import re
from xml.etree import ElementTree

import numpy as np

from fitsheet.render import theme
from fitsheet.render.charts.drawing import draw

ACCENT = "#1f5c8b"
TINTS = vars(theme.palette(ACCENT))
_NUMBER = r"-?[\d.]+"


class Drawn:
    def __init__(self, plot):
        self.plot, self.svg = plot, draw({1: plot}, ACCENT)[1]
        self.root = ElementTree.fromstring(f"<svg>{self.svg}</svg>")
        self.texts = [text.text for text in self.root.iter("text")]
        muted = [text for text in self.root.iter("text") if text.get("fill") == theme.MUTED]
        rules = [_origin(line) for line in self.root.iter("line")]
        left, self._floor = min(x for x, _ in rules), max(y for _, y in rules)
        places = [(text.text, float(text.get("x")), float(text.get("y"))) for text in muted]
        self.x_ticks = {label: x for label, x, y in places if 0 < y - self._floor < 15 and x >= left}
        # A label's baseline is three pixels under its tick.
        self.y_ticks = {label: y - 3 for label, x, y in places if x < left and y < self._floor + 4}
        self.margin = left

    def paths(self, style):
        """The data's shapes in this style's colour. Those of the legend lie below them."""
        colour = style.stroke if style.fill == "transparent" else style.fill
        channel = "stroke" if style.fill == "transparent" or style.mark == "dots" else "fill"
        return [
            path
            for path in self.root.iter("path")
            if path.get(channel) == TINTS.get(colour, colour)
            and bool(path.get("stroke-dasharray")) == bool(style.dash)
            and (style.mark != "line" or not path.get("fill"))
            and _origin(path)[1] < self._floor + 1
        ]

    def values(self, style):
        """(n, 2): the x and y of each point, or of each vertex of a line or a band. Both axes must be linear."""
        pixels = []
        for path in self.paths(style):
            steps = [(0, 0)] if style.mark == "point" else re.findall(f"[ML]({_NUMBER}),({_NUMBER})", path.get("d"))
            pixels += list(_origin(path) + np.array(steps, dtype=float))
        across, down = np.array(pixels).T
        return np.column_stack([_read(self.x_ticks, across), _read(self.y_ticks, down)])


def _origin(element):
    return np.array(re.findall(_NUMBER, element.get("transform")), dtype=float)


def _read(ticks, pixels):
    """A label at an end of its axis may be set flush with it, but keeps its anchor on the tick."""
    values = [float(label.replace(",", "").replace("−", "-")) for label in ticks]
    return np.polyval(np.polyfit(list(ticks.values()), values, 1), pixels)

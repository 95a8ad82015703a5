"""Builds one plot: its frame, ticks and legend, then whatever is put on it, in the data's own units."""

import math
from collections.abc import Sequence
from typing import Any

import numpy as np
from numpy.typing import ArrayLike, NDArray

from fitsheet.language import Numbers
from fitsheet.render import theme
from fitsheet.render.charts.plot import Columns, Plot
from fitsheet.render.charts.symbols import Symbol
from fitsheet.render.charts.ticks import Axis, Tick, ticks
from fitsheet.render.text import printable, shorten, width

Floats = NDArray[np.float64]
Size = tuple[int, int]
Key = tuple[str | Symbol, str]
"""A legend entry: a layer's name or a symbol, and what it stands for."""

_LINE = 13
_TITLE_ROOM, _TICK_ROOM = 21, 15
_RIGHT_MARGIN = 3
_LONGEST_LABEL = 125
_TEXT_STYLES = {
    "title": {"fill": theme.INK, "weight": 600},
    "label": {"fill": theme.INK, "weight": 400},
    "caption": {"fill": theme.MUTED, "weight": 400},
}


class Scale:
    """Maps values to pixels and back."""

    def __init__(self, axis: Axis, start: float, end: float) -> None:
        self.log = axis.ruler == "log"
        self.low, self.high = axis.low, axis.high
        self._origin, self._start = self._straight(axis.low), start
        self._pixels_per_unit = (end - start) / (self._straight(axis.high) - self._origin)

    def pixel(self, value: float) -> float:
        return self._start + (self._straight(value) - self._origin) * self._pixels_per_unit

    def pixels(self, values: Floats) -> Floats:
        return self._start + ((np.log(values) if self.log else values) - self._origin) * self._pixels_per_unit

    def value(self, pixel: float) -> float:
        straight = self._origin + (pixel - self._start) / self._pixels_per_unit
        return math.exp(straight) if self.log else straight

    def holds(self, values: Any) -> Any:
        return (values >= self.low) & (values <= self.high)

    def _straight(self, value: float) -> float:
        return math.log(value) if self.log else value


class Canvas:
    """The y axis' title is the chart's heading. `gutter` widens the left margin, for labels of the caller's own."""

    def __init__(
        self, size: Size, x: Axis, y: Axis, numbers: Numbers, legend: Sequence[Key] = (), gutter: float = 0
    ) -> None:
        self.width, self.height = size
        self._layers: dict[str, Columns] = {}
        self._dot_size = 3.0
        self._crowd: list[Floats] = [np.empty((2, 0))]
        self._lines: list[Floats] = []
        self._taken: list[tuple[float, float, float, float]] = []
        keys = self._legend_places(legend)
        legend_height = keys[-1][1] + _LINE + 4 if keys else 0
        self.top = _TITLE_ROOM
        self.bottom = self.height - legend_height - _TICK_ROOM - (_LINE + 2 if x.title else 0)
        y_ticks = ticks(y, min(6, max(2, round((self.bottom - self.top) / 42))), numbers)
        if len(y_ticks) > 2 and len(y_ticks) * _LINE > self.bottom - self.top:
            y_ticks = y_ticks[sum(value < 0 for value, _ in y_ticks) % 2 :: 2]  # Every other one, zero among them.
        self.left = max([gutter, *(width(label, theme.CHART_TEXT) + 5 for _, label in y_ticks)])
        self.right = self.width - _RIGHT_MARGIN
        self.x, self.y = Scale(x, self.left, self.right), Scale(y, self.bottom, self.top)

        self.text("title", shorten(y.title, theme.CHART_TEXT * 1.06, self.width), 0, 10)
        for value, label in y_ticks:
            self.level(value)
            self.text("caption", label, self.left - 4, self.y.pixel(value) + 3, "right")
        self._x_axis(x, ticks(x, max(2, round((self.right - self.left) / 66)), numbers))
        for (left, down), (swatch, meaning) in zip(keys, legend, strict=True):
            self._key(swatch, meaning, left, self.height - legend_height + down + 10)

    def add(self, layer: str, **record: Any) -> None:
        columns = self._layers.setdefault(layer, {})
        for name, value in record.items():
            columns.setdefault(name, []).append(value)

    def text(self, style: str, text: str, left: float, baseline: float, align: str = "left") -> None:
        """At a place in pixels."""
        if text:
            x, y = self.x.value(left), self.y.value(baseline)
            self.add("texts", x=x, y=y, text=text, align=align, **_TEXT_STYLES[style])

    def dots(self, x: Floats, y: Floats, size: float | None = None, *, faint: bool = False) -> None:
        """Points that would fall on one another are drawn once."""
        shown = np.flatnonzero(self.x.holds(x) & self.y.holds(y))
        area = (self.right - self.left) * (self.bottom - self.top)
        self._dot_size = size or round(min(5.5, max(1.7, 0.8 * (area / max(shown.size, 1)) ** 0.235)), 1)
        places = np.stack([self.x.pixels(x[shown]), self.y.pixels(y[shown])])
        cells = np.round(places / (self._dot_size * 0.7))
        distinct = np.unique(cells[0] * 4096 + cells[1], return_index=True)[1]
        self._crowd.append(places[:, distinct])
        self._layers["faint_dots" if faint else "dots"] = {
            "x": x[shown[distinct]].tolist(),
            "y": y[shown[distinct]].tolist(),
        }

    def path(self, layer: str, x: ArrayLike, y: ArrayLike) -> None:
        """A line, broken where it is undefined or leaves the frame."""
        across, up = np.asarray(x, dtype=float), np.asarray(y, dtype=float)
        shown = self.x.holds(across) & self.y.holds(up)
        across, up = np.where(shown, across, np.nan), np.where(shown, up, np.nan)
        vertices = np.stack([self.x.pixels(across), self.y.pixels(up)])
        self._lines.append(vertices)
        kept = _corners(*vertices)
        self._extend(layer, x=across[kept], y=up[kept])

    def band(self, layer: str, x: Floats, low: Floats, high: Floats) -> None:
        """An area, cut off at the frame."""
        shown = self.x.holds(x) & ~np.isnan(low) & ~np.isnan(high)
        x, low, high = x[shown], *(np.clip(edge[shown], self.y.low, self.y.high) for edge in (low, high))
        across = self.x.pixels(x)
        kept = _corners(across, self.y.pixels(low)) | _corners(across, self.y.pixels(high))
        self._extend(layer, x=x[kept], y=low[kept], y2=high[kept])

    def zone(self, start: float, end: float, edge: float | None = None) -> None:
        """Bands may hide the shading, so its `edge` is drawn over them."""
        self.add("zones", x=start, x2=end, y=self.y.low, y2=self.y.high)
        if edge is not None:
            self.add("spans", x=edge, x2=edge, y=self.y.low, y2=self.y.high, stroke=theme.FAINT_DOT)

    def rule(self, x: Sequence[float], y: Sequence[float], colour: str = theme.RULE, weight: float = 0.8) -> None:
        """A straight line behind the data."""
        self.add("rules", x=x[0], x2=x[1], y=y[0], y2=y[1], stroke=colour, weight=weight)

    def level(self, y: float, colour: str = theme.HAIRLINE, weight: float = 0.6) -> None:
        self.rule((self.x.low, self.x.high), (y, y), colour, weight)

    def upright(self, x: float) -> None:
        self.rule((x, x), (self.y.low, self.y.high))

    def mark(self, symbol: Symbol, x: float, y: float, tip: str = "") -> None:
        if self.x.holds(x) and self.y.holds(y):
            self.add("marks", x=x, y=y, tip=printable(tip), **vars(symbol))
            left, top = self.x.pixel(x), self.y.pixel(y)
            self._taken.append((left - 4, top - 4, left + 4, top + 4))

    def label(self, text: str, x: float, y: float) -> None:
        """Beside a point, where it hides the least ink. With no place free of marks and labels it is left out."""
        if not (self.x.holds(x) and self.y.holds(y)):
            return
        text = shorten(text, theme.CHART_TEXT, _LONGEST_LABEL)
        length, across, down = width(text, theme.CHART_TEXT), self.x.pixel(x), self.y.pixel(y)
        corners = [(across + 8, down - 5), (across - 8 - length, down - 5)]
        corners += [(across - share * length, down + step) for share in (0.5, 0, 1) for step in (-17, 7)]
        free = [box for left, top in corners if self._is_free(box := (left, top, left + length, top + 10))]
        if free:
            best = free[self._ink_within(np.array(free)).argmin()]
            self._taken.append(best)
            self.text("label", text, best[0], best[3] - 2)

    def finish(self, description: str) -> Plot:
        x_domain = (self.x.value(0), self.x.value(self.width))
        y_domain = (self.y.value(self.height), self.y.value(0))
        layers = {name: columns for name, columns in self._layers.items() if columns["x"]}
        logs = (self.x.log, self.y.log)
        return Plot(self.width, self.height, x_domain, y_domain, logs, self._dot_size, layers, printable(description))

    def _extend(self, layer: str, **arrays: Floats) -> None:
        """A null lifts the pen."""
        columns = self._layers.setdefault(layer, {})
        for name, array in arrays.items():
            columns.setdefault(name, []).extend([*(None if math.isnan(v) else v for v in array.tolist()), None])

    def _x_axis(self, axis: Axis, marked: list[Tick]) -> None:
        self.level(self.y.low, theme.RULE, 0.8)
        lengths = [width(label, theme.CHART_TEXT) for _, label in marked]
        spacing = min(np.diff([self.x.pixel(value) for value, _ in marked]), default=math.inf)
        stride = max(1, math.ceil((max(lengths, default=0) + 8) / spacing))
        for (value, label), length in list(zip(marked, lengths, strict=True))[::stride]:
            self.rule((value, value), (self.y.low, self.y.value(self.bottom + 3)))
            centre = self.x.pixel(value)
            fitting = min(max(centre, length / 2), self.width - length / 2)
            if abs(fitting - centre) < max(4, (spacing * stride - length) / 2 - 4):
                self.text("caption", label, fitting, self.bottom + _LINE, "center")
        title = shorten(axis.title, theme.CHART_TEXT, self.width - 4)
        middle = min((self.left + self.right) / 2, self.width - width(title, theme.CHART_TEXT) / 2 - 1)
        self.text("label", title, middle, self.bottom + 2 * _LINE, "center")

    def _legend_places(self, legend: Sequence[Key]) -> list[tuple[float, int]]:
        places, left, down = [], 0.0, 0
        for swatch, meaning in legend:
            length = _swatch_width(swatch) + 4 + width(meaning, theme.CHART_TEXT)
            if left and left + length > self.width:
                left, down = 0, down + _LINE
            places.append((left, down))
            left += length + 8
        return places

    def _key(self, swatch: str | Symbol, meaning: str, left: float, middle: float) -> None:
        length = _swatch_width(swatch)
        start, centre, end = (self.x.value(left + offset) for offset in (0, length / 2 + 1, length))
        low, level, high = (self.y.value(middle + offset) for offset in (4, 0, -4))
        if isinstance(swatch, Symbol):
            self.add("marks", x=centre, y=level, tip="", **vars(swatch))
        elif swatch == "zones":
            self.add(swatch, x=start, x2=end, y=low, y2=high)
        elif swatch.endswith("band"):
            self._extend(swatch, x=np.array([start, end]), y=np.full(2, low), y2=np.full(2, high))
        else:
            self._extend(swatch, x=np.array([start, end]), y=np.full(2, level))
        self.text("caption", meaning, left + length + 4, middle + 3)

    def _is_free(self, box: tuple[float, float, float, float]) -> bool:
        left, top, right, bottom = box
        inside = left > self.left and right < self.width and top > self.top - 7 and bottom < self.bottom
        return inside and not any(left < r and right > l and top < b and bottom > t for l, t, r, b in self._taken)  # noqa: E741

    def _ink_within(self, boxes: Floats) -> Floats:
        """For each box, the dots and the points along lines that it would cover."""
        while self._lines:
            line = self._lines.pop()
            steps = np.linspace(0, line.shape[1] - 1, max(line.shape[1], 100))
            self._crowd.append(np.stack([np.interp(steps, np.arange(line.shape[1]), side) for side in line]))
        across, down = np.concatenate(self._crowd, axis=1)
        left, top, right, bottom = boxes.T[:, :, None]
        covered: Floats = ((across > left - 2) & (across < right + 2) & (down > top - 1) & (down < bottom + 1)).sum(1)
        return covered


def _swatch_width(swatch: str | Symbol) -> float:
    return swatch.size**0.5 + 1 if isinstance(swatch, Symbol) else 12


def _corners(across: Floats, down: Floats) -> NDArray[np.bool_]:
    """The vertices that a line needs: its ends, its gaps, and one each time that it has turned by about a degree."""
    kept = np.ones(across.size, dtype=bool)
    if across.size > 2:
        turns = np.abs(np.diff(np.arctan2(np.diff(down), np.diff(across))))
        turned = np.floor(np.cumsum(np.where(np.isnan(turns), 1, turns)) / 0.015)
        kept[1:-1] = np.diff(turned, prepend=0) > 0
    return kept

"""A chart as plain data, on its way from the page that wants it to the worker that draws it."""

import math
from dataclasses import dataclass, field, replace
from typing import Any, Literal

from fitsheet.days import MILLISECONDS_PER_DAY
from fitsheet.render import theme

Size = tuple[int, int]
Ruler = Literal["number", "count", "year", "log", "date", "category", "none"]

TITLE_ROOM = 21
SHORT_FORMAT = "~s"
"""Of ticks that read as 200K or 2M."""


def is_wide(width: int) -> bool:
    """A wide chart has room for a legend and labels."""
    return width > theme.TEXT_WIDTH / 2


@dataclass(frozen=True)
class Axis:
    """A date is a number of days, and a category its place among the `names`."""

    low: float
    high: float
    ruler: Ruler = "number"
    title: str = ""
    field: str = ""
    """What a notebook's data call it, if not x or y. Never a user's text, which Vega would read as a path."""
    names: tuple[str, ...] = ()

    @property
    def length(self) -> float:
        return math.log(self.high / self.low) if self.ruler == "log" else self.high - self.low

    @property
    def domain(self) -> list[Any]:
        return list(self.names) or self.written([self.low, self.high])

    def shares(self, values: list[float]) -> list[float]:
        """How far along it each value lies, from 0 to 1. Like the report's scales, it stops at its ends."""
        low, high, length = self.low, self.high, self.length
        if values and not low <= min(values) <= max(values) <= high:
            values = [min(max(value, low), high) for value in values]
        if self.ruler == "log":
            return [math.log(value / low) / length for value in values]
        return [(value - low) / length for value in values]

    def widened(self, share: float) -> tuple[float, float]:
        """The ends, each moved out by this share of the length."""
        room = self.length * share
        if self.ruler == "log":
            return self.low / math.exp(room), self.high * math.exp(room)
        return self.low - room, self.high + room

    def written(self, values: list[float]) -> list[Any]:
        """As Vega takes them: a category by name, a date in milliseconds, and a gap as null."""
        if self.names:
            return [self.names[int(place)] for place in values]
        if self.ruler == "date":
            return [None if math.isnan(days) else round(days * MILLISECONDS_PER_DAY) for days in values]
        return [None if math.isnan(value) else value for value in values]


@dataclass(frozen=True)
class Style:
    """No two layers of a chart share a name. A colour is `#rrggbb`, or a tint's name in `theme.Palette`."""

    name: str
    mark: Literal["dots", "point", "line", "area", "rect", "rule", "text"]
    fill: str = "transparent"
    stroke: str = "transparent"
    weight: float = 1.1
    dash: tuple[int, ...] = ()
    shape: str = "circle"
    size: float = field(default=26, compare=False)
    """A point's area in square pixels. At another size it is still the same style."""

    def scaled(self, area: float) -> "Style":
        return replace(self, size=round(self.size * area, 1))


@dataclass(frozen=True)
class Layer:
    style: Style
    columns: dict[str, list[Any]]
    """`x`, `y`, `x2` and `y2` are places, and NaN in them breaks a line. The rest is for tips and labels."""

    def __len__(self) -> int:
        return len(next(iter(self.columns.values())))


@dataclass(frozen=True)
class Plot:
    width: int
    height: int
    area: Size
    """What is left for the data, within the margins."""
    axes: dict[str, Axis]
    """For each column that holds places."""
    layers: list[Layer]
    """From back to front. Empty ones stay, so that all the plots of a kind can share one compiled chart."""
    keys: dict[Style, str]
    """What the legend calls the layers."""
    guides: dict[str, dict[str, Any]]
    """The Vega-Lite properties that differ from plot to plot, for the `x` and `y` axes, `title` and `legend`."""
    locale: dict[str, Any]
    description: str
    """What it shows, for a reader who cannot see it."""

    def pixels(self, x: list[float], y: list[float]) -> list[tuple[float, float]]:
        """From the area's top left corner."""
        places = zip(self.axes["x"].shares(x), self.axes["y"].shares(y), strict=True)
        return [(across * self.area[0], (1 - up) * self.area[1]) for across, up in places]

    def fields(self, layer: Layer) -> dict[str, str]:
        """What the chart's data call each of a layer's columns."""
        names = {name: self.axes[name].field or name for name in ("x", "y")}
        if "x2" in layer.columns:
            names |= {"x": "start", "x2": "end"}
        if "y2" in layer.columns:
            names |= {"y": "low", "y2": "high"}
        return {column: names.get(column, column) for column in layer.columns}

    def table(self, layer: Layer) -> dict[str, list[Any]]:
        """A layer's data, by field."""
        places = {name: axis.written(layer.columns[name]) for name, axis in self.axes.items() if name in layer.columns}
        return {name: places.get(column, layer.columns[column]) for column, name in self.fields(layer).items()}

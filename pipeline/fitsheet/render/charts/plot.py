"""A chart as plain data, on its way from the page that wants it to the worker that draws it."""

from collections.abc import Sequence
from dataclasses import dataclass
from itertools import zip_longest
from typing import Any

from fitsheet.render import theme

Columns = dict[str, list[Any]]


def is_wide(width: int) -> bool:
    """A wide chart has room for a legend and labels."""
    return width > theme.TEXT_WIDTH / 2


@dataclass(frozen=True)
class Plot:
    width: int
    height: int
    x_domain: tuple[float, float]
    """The values at the figure's left and right edges, margins included."""
    y_domain: tuple[float, float]
    logs: tuple[bool, bool]
    dot_size: float
    layers: dict[str, Columns]
    """The data of those layers of `layers.layered_chart` that this chart uses."""
    description: str
    """What it shows, for a reader who cannot see it."""

    def parameters(self) -> dict[str, Any]:
        return {"x_domain": self.x_domain, "y_domain": self.y_domain, "dot_size": self.dot_size}

    def datasets(self) -> dict[str, list[dict[str, Any]]]:
        """Each layer's records. An empty record lifts the pen, so a path of single dots has one after each."""
        datasets = {}
        for name, columns in self.layers.items():
            if name.endswith("dots"):
                points = zip(columns["x"], columns["y"], strict=True)
                datasets[name] = [record for x, y in points for record in ({"x": x, "y": y}, {})]
            else:
                rows = zip(*columns.values(), strict=True)
                datasets[name] = [dict(zip(columns, row, strict=True)) for row in rows]
        return datasets


@dataclass(frozen=True)
class Figure:
    """The place that a page keeps for a chart."""

    number: int
    width: int
    height: int
    description: str

    @property
    def is_wide(self) -> bool:
        return is_wide(self.width)


@dataclass(frozen=True)
class Place:
    """A figure in a row of them."""

    figure: Figure
    left: int
    anchor: str = ""
    """What it links to."""


class Gallery:
    """Collects the plots that the pages ask for, until they are taken to be drawn."""

    def __init__(self) -> None:
        self.waiting: dict[int, Plot] = {}
        self.figures: dict[int, Figure] = {}

    def add(self, plot: Plot) -> Figure:
        number = len(self.figures) + 1
        self.waiting[number] = plot
        self.figures[number] = Figure(number, plot.width, plot.height, plot.description)
        return self.figures[number]

    def add_row(self, plots: Sequence[Plot], anchors: Sequence[str] = ()) -> list[Place]:
        places, left = [], 0
        for plot, anchor in zip_longest(plots, anchors):
            places.append(Place(self.add(plot), left, anchor or ""))
            left += plot.width + theme.CHART_GAP
        return places

    def take(self) -> dict[int, Plot]:
        taken, self.waiting = self.waiting, {}
        return taken

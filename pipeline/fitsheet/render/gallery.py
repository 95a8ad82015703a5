"""The places that pages keep for charts, and the charts that wait to be drawn for them."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from itertools import zip_longest
from typing import NamedTuple

from fitsheet.render import theme
from fitsheet.render.charts.plot import Plot, is_wide

Maker = Callable[[tuple[int, int]], Plot]
"""Makes a chart of a given width and height."""


class Heights(NamedTuple):
    """A chart is laid out at the least, and grows towards the most into the room that its sheet has left."""

    least: int
    most: int


@dataclass(frozen=True)
class Figure:
    number: int
    width: int
    heights: Heights

    @property
    def anchor(self) -> str:
        return f"figure-{self.number}"

    @property
    def is_wide(self) -> bool:
        return is_wide(self.width)


@dataclass(frozen=True)
class Place:
    """A figure in a row of them."""

    figure: Figure
    left: int
    anchor: str
    """What it links to, if anything."""


@dataclass(frozen=True)
class Caption:
    """What the files must know of a chart once it is made."""

    width: int
    height: int
    description: str


class Gallery:
    def __init__(self) -> None:
        self.captions: dict[int, Caption] = {}
        self.waiting: dict[int, Plot] = {}
        """Made, and yet to be drawn."""
        self.unsized: dict[str, tuple[Figure, Maker]] = {}

    def reserve(self, make: Maker, width: int, heights: Heights) -> Figure:
        """A place for a chart that is made once its height is known."""
        figure = Figure(len(self.captions) + len(self.unsized) + 1, width, heights)
        self.unsized[figure.anchor] = figure, make
        if heights.least == heights.most:
            self.size({figure.anchor: heights.least})
        return figure

    def add(self, plot: Plot) -> Figure:
        """A place for a chart that has a size of its own."""
        return self.reserve(lambda _: plot, plot.width, Heights(plot.height, plot.height))

    def size(self, heights: Mapping[str, int]) -> None:
        """Makes the charts whose height is given, by anchor."""
        for anchor, height in heights.items():
            if anchor in self.unsized:
                figure, make = self.unsized.pop(anchor)
                plot = self.waiting[figure.number] = make((figure.width, height))
                self.captions[figure.number] = Caption(plot.width, plot.height, plot.description)

    def size_for_screen(self) -> None:
        """Where no sheet limits them, charts take their full height."""
        self.size({anchor: figure.heights.most for anchor, (figure, _) in self.unsized.items()})

    def size_as_reserved(self) -> None:
        """For charts that a user's template hid, or put where they cannot grow."""
        self.size({anchor: figure.heights.least for anchor, (figure, _) in self.unsized.items()})

    def take(self, most: int | None = None) -> dict[int, Plot]:
        return {number: self.waiting.pop(number) for number in list(self.waiting)[:most]}


def side_by_side(figures: Sequence[Figure], anchors: Sequence[str] = ()) -> list[Place]:
    places, left = [], 0
    for figure, anchor in zip_longest(figures, anchors):
        places.append(Place(figure, left, anchor or ""))
        left += figure.width + theme.CHART_GAP
    return places

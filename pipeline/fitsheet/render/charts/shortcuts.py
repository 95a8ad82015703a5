"""What the report draws more cheaply than a notebook does, to the same picture."""

import math
from itertools import pairwise

from fitsheet.render.charts.plot import Layer, Plot

_OVERLAP = 0.7  # Of a dot's diameter: of dots that are nearer than this, one is drawn.
_VISIBLE_TURN = 0.015  # In radians, about a degree.


def cloud_path(plot: Plot, dots: Layer) -> str:
    """In place of a point mark for each dot, one path of dashes that have round caps and no length."""
    cell = _OVERLAP * math.sqrt(dots.style.size)
    pixels = plot.pixels(dots.columns["x"], dots.columns["y"])
    distinct = {(across // cell, down // cell): (across, down) for across, down in pixels}
    end = "Z" if len(distinct) > 1 else "h.01"  # The PDF leaves out a path that has no extent.
    return "".join(f"M{across:.1f},{down:.1f}{end}" for across, down in distinct.values())


def thinned(plot: Plot, layer: Layer) -> Layer:
    """A line or a band with only the vertices that it needs: its ends, its gaps, and where it has turned."""
    if layer.style.mark not in ("line", "area"):
        return layer
    kept = {0, len(layer) - 1}
    for edge in {"y", "y2"} & set(layer.columns):
        heading = math.nan
        for place, (start, end) in enumerate(pairwise(plot.pixels(layer.columns["x"], layer.columns[edge]))):
            direction = math.atan2(end[1] - start[1], end[0] - start[0])
            if not abs(direction - heading) <= _VISIBLE_TURN:  # Also at a gap, where one of them is NaN.
                kept.add(place)
                heading = direction
    places = sorted(kept)
    return Layer(layer.style, {name: [values[at] for at in places] for name, values in layer.columns.items()})

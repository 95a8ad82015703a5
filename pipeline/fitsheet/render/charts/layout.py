"""Fits a chart into the size that a page gives it. Vega can do that only for one chart at a time, and slowly."""

from collections.abc import Mapping, Sequence
from dataclasses import replace
from typing import Any

import numpy as np

from fitsheet.language import Numbers
from fitsheet.language.d3_locale import vega_locale
from fitsheet.render import theme
from fitsheet.render.charts.axes import marking
from fitsheet.render.charts.layers import BY_CROWD, LABELS, layer
from fitsheet.render.charts.plot import TITLE_ROOM, Axis, Layer, Plot, Size, Style
from fitsheet.render.text import printable, shorten, width
from fitsheet.stats.algebra import Floats

Label = tuple[str, float, float]
"""A text, and the x and y of the point that it names."""

_LINE, _TICK_ROOM, _KEY_ROOM, _GAP, _RIGHT_MARGIN = 13, 15, 20, 8, 3
_PIXELS_PER_X_TICK, _PIXELS_PER_Y_TICK, _MOST_Y_TICKS = 66, 42, 6
_WIDER = 1.06  # Than plain text: a title, and a legend as Vega spaces it.
_LONGEST_LABEL = 125


def arranged(
    size: Size,
    x: Axis,
    y: Axis,
    layers: Sequence[Layer],
    description: str,
    numbers: Numbers,
    keys: Mapping[Style, str] | None = None,
    labels: Sequence[Label] = (),
) -> Plot:
    """The y axis' title heads the chart. The legend has those of the `keys`, in order, whose layers hold something."""
    keys = dict(keys or {})
    used = {one.style for one in layers if one}
    entries = [text for style, text in keys.items() if style in used]
    columns = _legend_columns(entries, size[0])
    legend_room = -(-len(entries) // columns) * _LINE + 4 if entries else 0
    axis_room = _TICK_ROOM + _LINE + 2 if x.title else _TICK_ROOM
    tall = size[1] - TITLE_ROOM - axis_room - legend_room

    y_ticks, y_labels = marking(y, min(_MOST_Y_TICKS, max(2, round(tall / _PIXELS_PER_Y_TICK))), numbers)
    left = round(max((width(text, theme.CHART_TEXT) for text in y_labels), default=0)) + 5
    wide = size[0] - left - _RIGHT_MARGIN
    x_ticks, x_labels = marking(x, max(2, round(wide / _PIXELS_PER_X_TICK)), numbers)
    longest = max((width(text, theme.CHART_TEXT) for text in x_labels), default=0)
    may_touch = x.ruler in ("date", "log") or (len(x_labels) + 1) * (longest + _GAP) > wide
    heading = shorten(y.title, theme.CHART_TEXT * _WIDER, size[0]) or " "  # An empty one would not be compiled.
    guides = {
        "x": {**x_ticks, "labelOverlap": may_touch, "title": shorten(x.title, theme.CHART_TEXT, wide)},
        "y": y_ticks,
        "title": {"text": heading, "dx": -left},
        "legend": {"values": entries, "columns": columns, "legendX": -left, "legendY": tall + axis_room + 3},
    }
    axes, sized = {"x": x, "x2": x, "y": y, "y2": y}, [_sized(one, wide * tall) for one in layers]
    plot = Plot(*size, (wide, tall), axes, sized, keys, guides, vega_locale(numbers.locale), printable(description))
    return replace(plot, layers=[*sized, _labels(plot, labels)])


def qualified(title: str, remark: str, size: Size) -> str:
    """A narrow chart's title does without the remark."""
    full = f"{title} ({remark})"
    return full if remark and width(full, theme.CHART_TEXT * _WIDER) <= size[0] else title


def _legend_columns(entries: list[str], room: int) -> int:
    lengths = [_KEY_ROOM + width(text, theme.CHART_TEXT * _WIDER) for text in entries]
    for columns in range(len(entries), 1, -1):
        if sum(max(lengths[column::columns]) for column in range(columns)) <= room + _GAP:
            return columns
    return 1


def _sized(dots: Layer, area: int) -> Layer:
    """The diameter follows the room for each dot, by a curve that was chosen by eye for 4 to 1,500 rows."""
    if dots.style.size != BY_CROWD:
        return dots
    diameter = min(5.5, max(1.7, 0.8 * (area / max(len(dots), 1)) ** 0.235))
    return Layer(replace(dots.style, size=round(diameter**2, 1)), dots.columns)


def _labels(plot: Plot, labels: Sequence[Label]) -> Layer:
    """Each beside its point, where it hides the least ink. With no place free of marks and labels it is left out."""
    placed: dict[str, list[Any]] = {"x": [], "y": [], "text": [], "dx": [], "dy": []}
    if not labels:
        return Layer(LABELS, placed)
    ink, taken = _ink(plot, ("dots", "line")), _ink(plot, ("point",))
    taken = np.hstack([taken - 4, taken + 4])  # Boxes: left, top, right and bottom.
    for name, x, y in labels:
        text, point = shorten(name, theme.CHART_TEXT, _LONGEST_LABEL), np.array(plot.pixels([x], [y]))
        length = width(text, theme.CHART_TEXT)
        offsets = [(8, -5), (-8 - length, -5), *((-share * length, dy) for share in (0.5, 0, 1) for dy in (-17, 7))]
        starts = point + offsets
        ends = starts + np.array([length, 10])
        is_inside = ((starts > (0, -7)) & (ends < plot.area)).all(axis=1)
        is_over = ((starts[:, None] < taken[:, 2:]) & (ends[:, None] > taken[:, :2])).all(axis=2).any(axis=1)
        hidden = ((ink > starts[:, None] - 2) & (ink < ends[:, None] + 2)).all(axis=2).sum(axis=1)
        if (free := np.flatnonzero(is_inside & ~is_over)).size:
            best = free[hidden[free].argmin()]
            taken = np.vstack([taken, [*starts[best], *ends[best]]])
            dx, dy = offsets[best]
            for column, value in zip(placed.values(), (x, y, text, round(dx, 1), dy + 8), strict=True):
                column.append(value)
    return layer(LABELS, **placed)


def _ink(plot: Plot, marks: tuple[str, ...]) -> Floats:
    """(n, 2): the pixels of the points in these kinds of layer, and of points all along their lines."""
    found = [np.empty((0, 2))]
    for drawn in plot.layers:
        if drawn and drawn.style.mark in marks:
            pixels = np.array(plot.pixels(drawn.columns["x"], drawn.columns["y"]))
            steps = np.linspace(0, len(drawn) - 1, max(len(drawn), 100) if drawn.style.mark == "line" else len(drawn))
            found.append(np.column_stack([np.interp(steps, np.arange(len(drawn)), side) for side in pixels.T]))
    return np.concatenate(found)

"""A brief's charts. They have no flags, and their legends no statistics."""

from collections.abc import Sequence
from dataclasses import replace
from typing import NamedTuple

import numpy as np

from fitsheet.language.report.phrases import Phrases, Record
from fitsheet.model import Variable
from fitsheet.render import theme
from fitsheet.render.charts import layers
from fitsheet.render.charts.axes import around, time_axis, variable_axis
from fitsheet.render.charts.group_rows import GroupRows
from fitsheet.render.charts.layers import layer
from fitsheet.render.charts.layout import arranged
from fitsheet.render.charts.plot import Axis, Plot, Size, is_wide
from fitsheet.render.text import printable, shorten_all
from fitsheet.stats.algebra import Floats

_ACTUAL = replace(layers.TRAIL, stroke=theme.INK, weight=1.3)
_LATEST = replace(layers.CLEAR, name="latest", fill=theme.INK, stroke=theme.INK, size=34)
_EXPECTED = replace(layers.UNCLEAR, name="expected", stroke="accent", size=34, weight=1.4)
_BAR = replace(layers.INTERVALS, name="bars", weight=9)
_FAINT_BAR = replace(_BAR, name="unclear_bars", stroke=theme.FAINT_DOT)
_WIDE_RATIO = 100  # From this ratio of largest to smallest, a logged column keeps its log scale.
_FRAME_HEIGHT, _BAR_ROOM, _MOST_BAR_ROOM, _NAME_ROOM = 55, 14, 34, 110


class Bar(NamedTuple):
    name: str
    value: float
    text: str
    is_clear: bool = True


def pattern(rows: GroupRows, index: int, size: Size, *, with_line: bool = True) -> Plot:
    """y against one x."""
    words, variable, (x, y) = rows.words, rows.model.x[index], rows.points(index)
    across, response = variable_axis(_plain(variable, x), x), _plain(rows.model.response, y)
    title = "{}, like for like" if rows.model.has_other_terms else "{}"
    dots, description = layer(layers.ROWS, x=x, y=y), f"{words.y} against {variable.label}."
    if not with_line:
        return arranged(size, across, variable_axis(response, y, title=title), [dots], description, words.numbers)

    curve = rows.group.curves[index]
    grid = np.unique(np.clip(curve["x_value"], x.min(), x.max()))
    line, low, high = (
        np.interp(grid, curve["x_value"], curve[name]) for name in ("fitted", "reported_low", "reported_high")
    )
    drawn = [layer(layers.OUTER_BAND, x=grid, y=low, y2=high), dots, layer(layers.LINE, x=grid, y=line)]
    up = variable_axis(response, y, line, low, high, title=title)
    up = replace(up, title=f"{up.title}: typical line and likely range")  # A legend takes Vega longer than the rest.
    return arranged(size, across, up, drawn, description, words.numbers)


def _plain(variable: Variable, values: Floats) -> Variable:
    return replace(variable, is_logged=variable.is_logged and values.max() > _WIDE_RATIO * values.min())


def course(
    words: Phrases, past: tuple[Floats, Floats], latest: Record | None, ahead: Sequence[Record], size: Size
) -> Plot:
    """The recent past, what was expected of its last period, and the forecast."""
    time, y = past
    names = "time_value", "reported_estimate", "reported_low", "reported_high"
    when, estimate, low, high = (np.array([point[name] for point in ahead], dtype=float) for name in names)
    expected = np.array([latest["reported_estimate"] if latest else None], dtype=float)
    alone = slice(None) if len(ahead) == 1 else slice(0)  # One period makes no band.
    drawn = [
        layer(layers.INNER_BAND, x=when, y=low, y2=high),
        layer(layers.INTERVALS, x=when[alone], y=low[alone], y2=high[alone]),
        layer(_ACTUAL, x=time, y=y),
        layer(layers.LINE, x=when, y=estimate),
        layer(layers.PREDICTIONS.scaled(0.6), x=when[:1], y=estimate[:1]),
        layer(_EXPECTED, x=time[-1:], y=expected),
        layer(_LATEST, x=time[-1:], y=y[-1:]),
    ]
    keys = {_ACTUAL: "Actual", _EXPECTED: "Expected"}
    keys |= (
        {layers.PREDICTIONS: "Forecast"}
        if len(ahead) == 1
        else {layers.LINE: "Forecast", layers.INNER_BAND: "Likely range"}
    )
    y_axis = variable_axis(replace(words.model.response, is_logged=False), y, expected, estimate, low, high)
    description = f"{words.y} over time" + (", with the forecast." if ahead else ".")
    return arranged(size, time_axis(words.model, time, when), y_axis, drawn, description, words.numbers, keys)


def bars(words: Phrases, ranked: Sequence[Bar], title: str, size: Size) -> Plot:
    """`ranked` are ascending. Short of room, it shows the lowest and the highest."""
    room = (size[1] - _FRAME_HEIGHT) // _BAR_ROOM
    if len(ranked) > room:
        title = f"{title}: top and bottom {room // 2} of {words.numbers.fixed(len(ranked))}"
        ranked = [*ranked[: room // 2], *ranked[-(room // 2) :]]
    size = size[0], min(size[1], _FRAME_HEIGHT + len(ranked) * _MOST_BAR_ROOM)
    short = shorten_all([bar.name for bar in ranked], theme.CHART_TEXT, _NAME_ROOM * (1.5 if is_wide(size[0]) else 1))
    names: list[str] = []
    for name, bar in zip(short, ranked, strict=True):
        names.append(printable(f"{name}: {bar.text}"))
        while names[-1] in names[:-1]:  # A scale would take two that are alike for one.
            names[-1] += " "
    values, is_clear = np.array([bar.value for bar in ranked]), np.array([bar.is_clear for bar in ranked])
    places, zeros = np.arange(len(ranked)), np.zeros(len(ranked))
    drawn = [layer(layers.MARKER, x=[0.0])]
    for style, own in ((_BAR, is_clear), (_FAINT_BAR, ~is_clear)):
        drawn.append(layer(style, x=zeros[own], x2=values[own], y=places[own]))
    y_axis = Axis(-0.7, len(ranked) - 0.3, "category", title, "group", tuple(names))
    keys = {} if is_clear.all() else {_BAR: "Clear", _FAINT_BAR: "Could be chance"}
    description = f"{title}. From {names[0]} to {names[-1]}."
    return arranged(size, around(values, 0), y_axis, drawn, description, words.numbers, keys)

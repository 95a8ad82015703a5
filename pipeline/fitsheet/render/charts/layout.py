"""Fits a chart into the size that a page gives it. Vega can do that only for one chart at a time, and slowly."""

from collections.abc import Mapping, Sequence
from dataclasses import replace

import numpy as np

from fitsheet.language import Numbers
from fitsheet.render import theme
from fitsheet.render.charts.axes import marking
from fitsheet.render.charts.layers import BY_CROWD, LABELS, layer
from fitsheet.render.charts.locales import notation
from fitsheet.render.charts.plot import KEY_GAP, TITLE_ROOM, Axis, Layer, Plot, Size, Style
from fitsheet.render.text import printable, shorten, width
from fitsheet.stats.algebra import Floats

Label = tuple[str, float, float]
"""A text, and the x and y of the point that it names."""
Box = tuple[float, float, float, float]
"""Left, top, right and bottom, in pixels."""

_LINE, _TICK_ROOM, _SWATCH_ROOM, _RIGHT_MARGIN = 13, 15, 16, 3
_PIXELS_PER_X_TICK, _PIXELS_PER_Y_TICK, _MOST_Y_TICKS = 66, 42, 6
_SEMIBOLD = 1.06  # How much wider a title is than plain text.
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
    heading = shorten(y.title, theme.CHART_TEXT * _SEMIBOLD, size[0]) or " "  # An empty one would not be compiled.
    guides = {
        "x": {**x_ticks, "title": shorten(x.title, theme.CHART_TEXT, wide + 2 * _RIGHT_MARGIN)},
        "y": y_ticks,
        "title": {"text": heading, "dx": -left},
        "legend": {"values": entries, "columns": columns, "legendX": -left, "legendY": tall + axis_room + 3},
    }
    sized = [_sized(one, wide * tall) for one in layers]
    longest = max((width(text, theme.CHART_TEXT) for text in x_labels), default=0)
    is_crowded = x.ruler in ("date", "log") or (len(x_labels) + 1) * (longest + KEY_GAP) > wide
    locale = notation(numbers.locale)
    plot = Plot(*size, (wide, tall), x, y, sized, keys, guides, is_crowded, locale, printable(description))
    return replace(plot, layers=[*sized, _labels(plot, labels)])


def qualified(title: str, remark: str, size: Size) -> str:
    """A narrow chart's title does without the remark."""
    full = f"{title} ({remark})"
    return full if remark and width(full, theme.CHART_TEXT * _SEMIBOLD) <= size[0] else title


def _legend_columns(entries: list[str], room: int) -> int:
    lengths = [_SWATCH_ROOM + width(text, theme.CHART_TEXT) + KEY_GAP for text in entries]
    for columns in range(len(entries), 1, -1):
        if all(sum(lengths[start : start + columns]) <= room + KEY_GAP for start in range(0, len(entries), columns)):
            return columns
    return 1


def _sized(dots: Layer, area: int) -> Layer:
    """The diameter follows the room for each dot, by a curve that was chosen by eye for 4 to 1,500 rows."""
    if dots.size != BY_CROWD:
        return dots
    diameter = min(5.5, max(1.7, 0.8 * (area / max(len(dots), 1)) ** 0.235))
    return replace(dots, size=round(diameter**2, 1))


def _labels(plot: Plot, labels: Sequence[Label]) -> Layer:
    """Each beside its point, where it hides the least ink. With no place free of marks and labels it is left out."""
    placed: list[tuple[float, float, str, float, float]] = []
    labels = [label for label in labels if np.isfinite(label[1:]).all()]
    drawn = plot.layers if labels else []
    ink = [_ink(plot, one) for one in drawn if one.style.mark in ("dots", "line")]
    marks = [spot for one in drawn if one.style.mark == "point" for spot in _ink(plot, one).T.tolist()]
    taken: list[Box] = [(across - 4, down - 4, across + 4, down + 4) for across, down in marks]
    for name, x, y in labels:
        text = shorten(name, theme.CHART_TEXT, _LONGEST_LABEL)
        ((across, down),) = plot.pixels([x], [y])
        length = width(text, theme.CHART_TEXT)
        offsets = [(8, -5), (-8 - length, -5), *((-share * length, dy) for share in (0.5, 0, 1) for dy in (-17, 7))]
        boxes = [(across + dx, down + dy, across + dx + length, down + dy + 10) for dx, dy in offsets]
        if free := [box for box in boxes if _is_free(box, taken, plot.area)]:
            best = min(free, key=lambda box: sum(_covered(box, pixels) for pixels in ink))
            taken.append(best)
            placed.append((x, y, text, round(best[0] - across, 1), round(best[3] - 2 - down, 1)))
    names = ("x", "y", "text", "dx", "dy")
    return layer(LABELS, **{name: [label[place] for label in placed] for place, name in enumerate(names)})


def _ink(plot: Plot, drawn: Layer) -> Floats:
    """(2, n): the pixels of a layer's points, or of points all along its lines."""
    pixels = np.array(plot.pixels(drawn.columns["x"], drawn.columns["y"])).reshape(-1, 2).T
    if drawn and drawn.style.mark == "line":
        steps = np.linspace(0, len(drawn) - 1, max(len(drawn), 100))
        return np.stack([np.interp(steps, np.arange(len(drawn)), side) for side in pixels])
    return pixels


def _is_free(box: Box, taken: list[Box], area: Size) -> bool:
    left, top, right, bottom = box
    is_inside = left > 0 and right < area[0] + _RIGHT_MARGIN and top > -7 and bottom < area[1]
    return is_inside and not any(left < b[2] and right > b[0] and top < b[3] and bottom > b[1] for b in taken)


def _covered(box: Box, ink: Floats) -> int:
    (left, top, right, bottom), (across, down) = box, ink
    return int(((across > left - 2) & (across < right + 2) & (down > top - 1) & (down < bottom + 1)).sum())

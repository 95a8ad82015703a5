"""Charts of many groups' fits: all on one pair of axes, or each in small."""

import math
from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from fitsheet.language.report import captions
from fitsheet.language.report.phrases import Phrases, Record
from fitsheet.render import theme
from fitsheet.render.charts import layers
from fitsheet.render.charts.axes import variable_axis
from fitsheet.render.charts.group_charts import GroupCharts
from fitsheet.render.charts.layers import joined, layer, within
from fitsheet.render.charts.layout import arranged
from fitsheet.render.charts.level_chart import by_level
from fitsheet.render.charts.plot import Axis, Layer, Plot, Size
from fitsheet.render.group_data import Arrays
from fitsheet.render.text import shorten_all
from fitsheet.stats.algebra import Floats

_MOST_LINES_NAMED, _BACKGROUND_ROWS, _BACKGROUND_FLAGS = 8, 1000, 50
_NAME_ROOM = 0.17  # Of the x axis, for names at the lines' ends.
_LEAST_FILLED = 0.45  # Of a shared axis, by the typical group.
_MOST_IN_SMALL = {"dots": 400, "point": 40}
_FEW_ROWS, _FEW_GROUPS = 40, 9
_LARGE_DOTS, _SMALL_DOTS = replace(layers.ROWS, size=11.6), replace(layers.ROWS, size=3.2)


def all_lines(groups: Sequence[GroupCharts], pooled: tuple[Floats, Floats] | None, words: Phrases, size: Size) -> Plot:
    """Every group's line over its own range of the first predictor, and the `pooled` one through all their rows."""
    model, lines = words.model, [charts.own_range_curve for charts in groups]
    x, y = (np.concatenate(parts) for parts in zip(*(charts.points() for charts in groups), strict=True))
    x_axis, named = variable_axis(model.x[0], x), _notable(lines)
    if len(named) > 1 and all(lines[place]["x_value"][-1] == x.max() for place in named):
        x_axis = replace(x_axis, high=x_axis.widened(_NAME_ROOM)[1])
    y_axis = variable_axis(model.response, y, *(line["fitted"] for line in lines), title="{}" + words.adjustment)

    is_flagged = np.concatenate([charts.rows["outlier"] | charts.rows["influential"] for charts in groups])
    shown = np.random.default_rng(0).permutation(x.size)[:_BACKGROUND_ROWS]
    shown = np.union1d(shown, np.flatnonzero(is_flagged)[:_BACKGROUND_FLAGS])  # These explain the odd lines.
    drawn = [layer(layers.FAINT_ROWS, x=x[shown], y=y[shown])]
    for style, is_named in ((layers.THREAD, False), (layers.LINE, True)):
        own = [line for place, line in enumerate(lines) if (place in named) == is_named]
        across, up = (joined(*(line[name] for line in own)) for name in ("x_value", "fitted"))
        drawn.append(layer(style, x=across, y=up))
    if pooled is not None:
        drawn.append(layer(layers.DASHED, x=pooled[0], y=within(y_axis, pooled[1])))

    is_whole = sum(charts.group.facts["n"] for charts in groups) <= _BACKGROUND_ROWS
    keys = {layers.LINE: f"One {words.group}’s fit", layers.DASHED: "One line for all, which misleads"}
    keys[layers.FAINT_ROWS] = "Rows" if is_whole else "A sample of the rows"
    labels = [(_name(groups[at].group.facts), lines[at]["x_value"][-1], lines[at]["fitted"][-1]) for at in named]
    return arranged(size, x_axis, y_axis, drawn, captions.of_lines(words, len(groups)), words.numbers, keys, labels)


def thumbnails(groups: Sequence[GroupCharts], per_row: int, words: Phrases) -> tuple[list[Plot], bool]:
    """Small multiples, and whether they share their scales, which they do unless that would flatten most of them."""

    def axes(chosen: Sequence[GroupCharts]) -> tuple[Axis, Axis]:
        x = variable_axis(words.model.x[0], *(charts.points()[0] for charts in chosen))
        heights = [values for charts in chosen for values in (charts.points()[1], charts.own_range_curve["fitted"])]
        return replace(x, title=""), variable_axis(words.model.response, *heights)

    across = (theme.TEXT_WIDTH + theme.CHART_GAP) // per_row - theme.CHART_GAP
    size, plots = (across, 140 if len(groups) <= _FEW_GROUPS else 102), []
    titles = shorten_all([charts.group.facts["label"] for charts in groups], theme.CHART_TEXT, 0.93 * across)
    if words.model.x[0].is_category:
        return [by_level(charts, size, title=title) for charts, title in zip(groups, titles, strict=True)], False
    common, own = axes(groups), [axes([charts]) for charts in groups]
    filled = [np.median([pair[side].length for pair in own]) / common[side].length for side in (0, 1)]
    shared = bool(min(filled) > _LEAST_FILLED)
    for charts, pair, title in zip(groups, own, titles, strict=True):
        x_axis, y_axis = common if shared else pair
        points, line = charts.points(), charts.own_range_curve
        drawn = [layer(layers.LINE, x=line["x_value"], y=line["fitted"])]
        dots = _LARGE_DOTS if points[0].size < _FEW_ROWS else _SMALL_DOTS
        plot = charts.scatter("thumbnail", size, (x_axis, replace(y_axis, title=title)), points, drawn, dots=dots)
        plots.append(replace(plot, layers=[_sampled(one) for one in plot.layers]))
    return plots, shared


def _sampled(drawn: Layer) -> Layer:
    stride = math.ceil(len(drawn) / _MOST_IN_SMALL.get(drawn.style.mark, math.inf)) or 1
    return Layer(drawn.style, {name: values[::stride] for name, values in drawn.columns.items()})


def _name(facts: Record) -> str:
    """A line that stands out would otherwise pass for a finding."""
    return str(facts["label"]) if facts["verdict"] == "sound" else f"{facts['label']} ({facts['verdict']})"


def _notable(lines: Sequence[Arrays]) -> list[int]:
    """The lines to name: all of a few, else the one that ends highest and the lowest of those that reach furthest."""
    if len(lines) <= _MOST_LINES_NAMED:
        return list(range(len(lines)))
    heights, reaches = (np.array([line[name][-1] for line in lines]) for name in ("fitted", "x_value"))
    furthest = np.flatnonzero(reaches == reaches.max())
    return [int(place) for place in dict.fromkeys([heights.argmax(), furthest[heights[furthest].argmin()]])]

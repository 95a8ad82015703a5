"""The charts that show whether a group's errors behave as the model assumes."""

from dataclasses import replace

import numpy as np

from fitsheet.render import theme
from fitsheet.render.charts.canvas import Canvas, Size
from fitsheet.render.charts.group_rows import GroupRows
from fitsheet.render.charts.plot import Plot
from fitsheet.render.charts.ticks import Axis, column_axis
from fitsheet.render.text import width

_LABELS_ON_SMALL = 2
_NORMAL_QUARTILE = 0.6745


def residuals(chart: GroupRows, size: Size) -> Plot:
    x_axis = replace(column_axis(chart.words, chart.model.y, chart.fitted), title="Fitted value")
    canvas = _residual_canvas(chart, size, x_axis, "Residuals")
    chart.scatter(canvas, chart.fitted, chart.rows["residual"])
    return chart.finish(canvas, "Residuals against fitted values")


def residuals_over_time(chart: GroupRows, size: Size) -> Plot:
    time = chart.rows["time_value"]
    canvas = _residual_canvas(chart, size, chart.time_axis(time), "Residuals over time")
    chart.trail(canvas, chart.rows["residual"])
    chart.scatter(canvas, time, chart.rows["residual"])
    if (shift := chart.group.facts["shift_time"]) is not None:
        canvas.upright(shift)
        canvas.label("Shift", shift, canvas.y.value(canvas.top + 4))
    return chart.finish(canvas, "Residuals over time")


def normal_quantiles(chart: GroupRows, size: Size) -> Plot:
    expected, scores = chart.rows["normal_quantile"], chart.rows["residual"] / chart.group.facts["sigma"]
    x_axis = Axis.around(expected, title="Expected if normal")
    # The line runs through the quartiles, like R's qqline, so that outliers do not tilt it.
    ends, order = np.array([expected.min(), expected.max()]), np.argsort(expected)
    lower, upper = np.interp([-_NORMAL_QUARTILE, _NORMAL_QUARTILE], expected[order], scores[order])
    line = (lower + upper) / 2 + ends * (upper - lower) / (2 * _NORMAL_QUARTILE)
    canvas = Canvas(size, x_axis, Axis.around(scores, line, title="Normal quantile plot"), chart.words.numbers)
    canvas.rule(ends.tolist(), line.tolist(), chart.words.accent, 1)
    chart.scatter(canvas, expected, scores)
    return chart.finish(canvas, "Standardised residuals against the quantiles of a normal distribution")


def influence(chart: GroupRows, size: Size) -> Plot:
    leverage, distance = chart.rows["leverage"], chart.rows["cooks_distance"]
    x_axis = Axis.around(leverage, title="Leverage")
    title = _qualified("Influence", "Cook’s distance", size)
    canvas = Canvas(size, x_axis, Axis.around(distance, 0, title=title), chart.words.numbers)
    chart.scatter(canvas, leverage, distance, labels=_LABELS_ON_SMALL)
    return chart.finish(canvas, "Cook’s distance against leverage")


def _qualified(title: str, remark: str, size: Size) -> str:
    """A narrow chart does without the remark."""
    full = f"{title} ({remark})"
    return full if remark and width(full, theme.CHART_TEXT * 1.06) <= size[0] else title


def _residual_canvas(chart: GroupRows, size: Size, x_axis: Axis, title: str) -> Canvas:
    unit = "log scale" if chart.model.y in chart.model.log else chart.words.unit(chart.model.y)
    y_axis = Axis.around(chart.rows["residual"], 0, title=_qualified(title, unit, size))
    canvas = Canvas(size, x_axis, y_axis, chart.words.numbers)
    canvas.level(0, chart.words.accent, 1)
    return canvas

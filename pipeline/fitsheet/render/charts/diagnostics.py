"""The charts that show whether a group's errors behave as the model assumes."""

from dataclasses import replace

import numpy as np

from fitsheet.render.charts import layers
from fitsheet.render.charts.axes import around, variable_axis
from fitsheet.render.charts.group_rows import GroupRows
from fitsheet.render.charts.layers import layer
from fitsheet.render.charts.layout import qualified
from fitsheet.render.charts.plot import Axis, Plot, Size

_NORMAL_QUARTILE = 0.6745
_ZERO = layer(layers.REFERENCE, y=[0.0])
_DIAGONAL = replace(layers.REFERENCE, mark="line")


def residuals(chart: GroupRows, size: Size) -> Plot:
    x, y = chart.fitted, chart.rows["residual"]
    x_axis = replace(variable_axis(chart.model.response, x, field="fitted"), title="Fitted value")
    axes = x_axis, _residual_axis(chart, "Residuals", size)
    return chart.scatter("residuals", size, axes, (x, y), [_ZERO])


def residuals_over_time(chart: GroupRows, size: Size) -> Plot:
    x, y, shift = chart.rows["time_value"], chart.rows["residual"], chart.group.facts["shift_time"]
    axes = chart.time_axis(x), _residual_axis(chart, "Residuals over time", size)
    shifts = [] if shift is None else [shift]
    drawn = [_ZERO, layer(layers.MARKER, x=shifts), chart.trail(y)]
    labels = [("Shift", time, axes[1].high) for time in shifts]
    return chart.scatter("residuals_over_time", size, axes, (x, y), drawn, labels=labels)


def normal_quantiles(chart: GroupRows, size: Size) -> Plot:
    x, y = chart.rows["normal_quantile"], chart.rows["residual"] / chart.group.facts["typical_error"]
    # The line runs through the quartiles, like R's qqline, so that outliers do not tilt it.
    ends, order = np.array([x.min(), x.max()]), np.argsort(x)
    lower, upper = np.interp([-_NORMAL_QUARTILE, _NORMAL_QUARTILE], x[order], y[order])
    line = (lower + upper) / 2 + ends * (upper - lower) / (2 * _NORMAL_QUARTILE)
    x_axis = around(x, title="Expected if normal", field="normal_quantile")
    y_axis = around(y, line, title="Normal quantile plot", field="scaled_residual")
    return chart.scatter("normal_quantiles", size, (x_axis, y_axis), (x, y), [layer(_DIAGONAL, x=ends, y=line)])


def influence(chart: GroupRows, size: Size) -> Plot:
    x, y = chart.rows["leverage"], chart.rows["cooks_distance"]
    title = qualified("Influence", "Cook’s distance", size)
    axes = around(x, title="Leverage", field="leverage"), around(y, 0, title=title, field="cooks_distance")
    return chart.scatter("influence", size, axes, (x, y), labels_on_narrow=2)


def _residual_axis(chart: GroupRows, title: str, size: Size) -> Axis:
    response = chart.model.response
    unit = "log scale" if response.is_logged else response.unit
    if chart.model.weights:
        title = f"Weighted {title.lower()}"
    return around(chart.rows["residual"], 0, title=qualified(title, unit, size), field="residual")

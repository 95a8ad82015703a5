"""Which charts a group gets, and those that show its fit."""

import math
from collections.abc import Callable
from dataclasses import replace
from functools import cached_property, partial

import numpy as np

from fitsheet.language.report.phrases import Record
from fitsheet.model.terms.carryover import Carryover
from fitsheet.render import theme
from fitsheet.render.charts import diagnostics, forecast_charts, layers
from fitsheet.render.charts.axes import variable_axis
from fitsheet.render.charts.group_rows import FLAG_KEYS, GroupRows
from fitsheet.render.charts.layers import joined, layer, within
from fitsheet.render.charts.level_chart import by_level
from fitsheet.render.charts.plot import Axis, Layer, Plot, Size, is_wide
from fitsheet.render.group_data import Arrays
from fitsheet.render.text import printable
from fitsheet.stats.algebra import Floats

Maker = Callable[[Size], Plot]

MOST_PARTIALS = 8
_MOST_POINTS_MARKED = 24
_REACH = 1.5
"""A prediction further than this many times the data's range beyond them would squash them, so it is not drawn."""
_BAND_ROOM = 0.2  # How far intervals may stretch the y axis, as a share of what the rows need.
_VISIBLE_GAP = 0.01  # Between two lines, as a share of the axis.
_MANY_PERIODS, _VERY_MANY_PERIODS = (
    40,
    120,
)  # Dots get smaller, then the fitted line thinner.
_SMALL_DOTS = replace(layers.ROWS, size=4.8)
_PLAIN_LINE = replace(layers.DASHED, name="plain_line", stroke=theme.MUTED, dash=(2, 2))
_PREDICTION_KEYS = {layers.PREDICTIONS: "Prediction", layers.EXTRAPOLATIONS: "Extrapolation"}
_ZONE_KEY = {layers.ZONE: "Beyond the data"}


class GroupCharts(GroupRows):
    def makers(self) -> dict[str, Maker]:
        """The charts that suit this model, by name: the main one first."""
        model = self.model
        makers: dict[str, Maker] = {}
        estimated = {term["x_index"] for term in self.group.coefficients}
        charted = [(index, x) for index, x in enumerate(model.x[:MOST_PARTIALS]) if index in estimated]
        effects = {f"effect_of_{x.name}": partial(self.fit, index=index) for index, x in charted}
        if self.group.ahead:
            makers["forecast"] = partial(forecast_charts.of_group, self)
        if not model.is_all_time and len(model.x) == 1:
            makers["fit"] = self.fit
        if len(model.x) > 1 and self.words.has_more_than_lines:
            makers |= dict(list(effects.items())[:1])
        if model.time:
            makers["over_time"] = self.fit if model.is_all_time and not model.season else self.over_time
        if len(model.x) > 1:
            makers["actual_against_fitted"] = self.actual_against_fitted
            makers |= effects
        if not self.is_exact:
            if model.time:
                makers["residuals_over_time"] = partial(diagnostics.residuals_over_time, self)
            makers["residuals"] = partial(diagnostics.residuals, self)
            makers["normal_quantiles"] = partial(diagnostics.normal_quantiles, self)
            if np.isfinite(self.rows["cooks_distance"]).any():
                makers["influence"] = partial(diagnostics.influence, self)
        return makers

    @property
    def predictions_out_of_reach(self) -> int:
        if not self._shows_predictions or not self.group.predictions:
            return 0
        return sum(point["reported_estimate"] is not None for point in self.group.predictions) - len(self._on_the_line)

    def fit(self, size: Size, index: int = 0) -> Plot:
        if self.model.x[index].is_category:
            return by_level(self, size, index)
        variable, (x, y), points = self.model.x[index], self.points(index), self._on_the_line
        is_stock = isinstance(self.model.questions[index], Carryover)
        title = "{}, smoothed by its carry-over" if is_stock and is_wide(size[0]) else "{}"
        x_axis = variable_axis(variable, self._shown_range(index), _column(points, variable.column), title=title)
        curve = _between(self.group.curves[index], x_axis.low, x_axis.high)
        grid, low, high = curve["x_value"], curve["reported_low"], curve["reported_high"]
        adjustment = self.words.adjustment
        if adjustment and not is_wide(size[0]):
            adjustment = ", adjusted"
        y_axis = self._y_axis(y, curve["fitted"], points, [low, high], "{}" + adjustment)

        shading, edge = _zones(x_axis, x, _column(points, variable.column))
        drawn = [shading]
        has_bands = self.words.study.config.model.pool or not self.is_exact
        if is_wide(size[0]) and has_bands:
            drawn.append(layer(layers.OUTER_BAND, x=grid, y=low, y2=high))
        if has_bands:
            drawn.append(layer(layers.INNER_BAND, x=grid, y=curve["band_low"], y2=curve["band_high"]))
        drawn.append(edge)  # The bands hide the shading, so its edge is drawn over them.
        if variable.is_time:
            drawn.append(self.trail(y))
        drawn.append(layer(layers.LINE, x=grid, y=curve["fitted"]))
        if is_wide(size[0]):
            drawn.append(layer(layers.DASHED, x=grid, y=within(y_axis, _without_influential(curve, y_axis))))
        plain = curve["fitted_plain"]
        # Rows that the pooled terms have adjusted do not lie along the group's own line.
        is_astray = self.words.study.config.model.pool and self.model.has_other_terms
        if is_refit := bool(is_wide(size[0]) and np.isfinite(plain).any() and not is_astray):
            drawn.append(layer(_PLAIN_LINE, x=grid, y=within(y_axis, plain)))
        drawn += self._predictions(points, variable.column)

        new_row = "for one value of mean weight" if self.model.weights else "for a single value"
        keys = {layers.INNER_BAND: f"{self.words.level} for the line", layers.OUTER_BAND: new_row}
        if is_refit and self.words.study.config.model.pool:
            keys = {layers.LINE: "Pooled", _PLAIN_LINE: "Own rows"} | keys
        elif is_refit:
            keys = {layers.LINE: "Refit", _PLAIN_LINE: "Plain fit"} | keys
        keys |= FLAG_KEYS | {layers.DASHED: "Without them"} | _PREDICTION_KEYS | _ZONE_KEY
        return self.scatter("fit", size, (x_axis, y_axis), (x, y), drawn, keys, x_index=index)

    def over_time(self, size: Size) -> Plot:
        time, y, is_all_time = self.rows["time_value"], self.rows["y_value"], self.model.is_all_time
        points = sorted(self._within_reach(self.time_axis(time), "time_value"), key=lambda point: point["time_value"])
        is_forecast = len(points) > 1 and all(point["point_source"] == "horizon" for point in points)
        forecast, single = (points, []) if is_forecast else ([], points)
        when, ahead = _column(points, "time_value"), _column(forecast, "time_value")
        is_main = size[0] == theme.MAIN_WIDTH
        title = "{} over time" if is_main else "{}, actual and fitted"
        axes = self.time_axis(time, when), self._y_axis(y, self.fitted, points, [], title)

        is_thin = is_all_time or not is_wide(size[0]) or time.size > _VERY_MANY_PERIODS
        pen, (past, fitted) = layers.THREAD if is_thin else layers.LINE, self.broken_at_gaps(self.fitted)
        low, high = _column(forecast, "reported_low"), _column(forecast, "reported_high")
        drawn = [
            _zones(axes[0], time, when)[0],
            layer(layers.INNER_BAND, x=ahead, y=low, y2=high),
            self.trail(y),
            layer(pen, x=joined(past, ahead), y=joined(fitted, _column(forecast, "reported_estimate"))),
        ]
        keys = {layers.TRAIL: "Actual", pen: "Fitted and forecast" if is_forecast else "Fitted"}
        if is_all_time:
            trend = _between(self.group.curves[0], axes[0].low, axes[0].high)
            drawn.append(layer(layers.LINE, x=trend["x_value"], y=within(axes[1], trend["fitted"])))
            keys[layers.LINE] = "Trend"
        drawn += self._predictions(single, "time_value")
        if forecast:
            notes = [printable(self.words.prediction_tip(point)) for point in forecast]
            drawn.append(layer(layers.TIPS, x=ahead, y=_column(forecast, "reported_estimate"), note=notes))
        dots = _SMALL_DOTS if time.size > _MANY_PERIODS else layers.ROWS
        keys |= {layers.INNER_BAND: f"{self.words.level} interval"} | _PREDICTION_KEYS | FLAG_KEYS | _ZONE_KEY
        return self.scatter("over_time", size, axes, (time, y), drawn, keys if is_main else None, dots=dots)

    def actual_against_fitted(self, size: Size) -> Plot:
        x, y = self.fitted, self.rows["y_value"]
        across = variable_axis(self.model.response, x, y, title="Fitted {}", field="fitted")
        up = variable_axis(self.model.response, x, y, title="Actual {}", field="actual")
        drawn = [layer(layers.LINE, x=[up.low, up.high], y=[up.low, up.high])]
        keys = {layers.LINE: "A perfect fit", **FLAG_KEYS}
        return self.scatter("actual_against_fitted", size, (across, up), (x, y), drawn, keys)

    @cached_property
    def own_range_curve(self) -> Arrays:
        x, _ = self.points()
        return _between(self.group.curves[0], x.min(), x.max())

    @property
    def _shows_predictions(self) -> bool:
        """With other terms, or a memory of earlier periods, they would lie off the fit's line."""
        model = self.model
        return not (model.has_other_terms or model.has_memory or model.x[0].is_category or self.group.ahead)

    @cached_property
    def _on_the_line(self) -> list[Record]:
        """The predictions that the fit's chart can show."""
        if not self._shows_predictions:
            return []
        return self._within_reach(variable_axis(self.model.x[0], self._shown_range(0)), self.model.x[0].column)

    def _shown_range(self, index: int) -> Floats:
        """The rows' x or, where it never varies, that of the line which the group borrowed."""
        x = self.points(index)[0]
        return x if x.min() < x.max() else self.group.curves[index]["x_value"]

    def _within_reach(self, data: Axis, column: str) -> list[Record]:
        low, high = data.widened(_REACH)
        points = [point for point in self.group.predictions if None not in (point[column], point["reported_estimate"])]
        return [point for point in points if low <= point[column] <= high]

    def _predictions(self, points: list[Record], column: str) -> list[Layer]:
        points = points[:: max(1, math.ceil(len(points) / _MOST_POINTS_MARKED))]
        low, high = _column(points, "reported_low"), _column(points, "reported_high")
        drawn = [layer(layers.INTERVALS, x=_column(points, column), y=low, y2=high)]
        for style, is_safe in ((layers.PREDICTIONS, True), (layers.EXTRAPOLATIONS, False)):
            own = [point for point in points if (point["extrapolation"] == "none") == is_safe]
            notes = [printable(self.words.prediction_tip(point)) for point in own]
            drawn.append(layer(style, x=_column(own, column), y=_column(own, "reported_estimate"), note=notes))
        return drawn

    def _y_axis(self, y: Floats, line: Floats, points: list[Record], bands: list[Floats], title: str) -> Axis:
        """Holds the rows and the line, and the intervals as far as they do not squash these."""
        core = [y, line, _column(points, "reported_estimate")]
        limits = variable_axis(self.model.response, *core).widened(_BAND_ROOM)
        edges = [_column(points, "reported_low"), _column(points, "reported_high"), *bands]
        return variable_axis(self.model.response, *core, *(np.clip(edge, *limits) for edge in edges), title=title)


def _column(points: list[Record], name: str) -> Floats:
    return np.array([point[name] for point in points], dtype=float)


def _zones(axis: Axis, data: Floats, predicted: Floats) -> tuple[Layer, Layer]:
    """Shading from the data's end outwards, on each side where a prediction lies, and the edge of it."""
    edges, ends = [], []
    if (predicted < data.min()).any():
        edges.append(data.min())
        ends.append(axis.low)
    if (predicted > data.max()).any():
        edges.append(data.max())
        ends.append(axis.high)
    return layer(layers.ZONE, x=np.minimum(edges, ends), x2=np.maximum(edges, ends)), layer(layers.ZONE_EDGE, x=edges)


def _between(curve: Arrays, low: float, high: float) -> Arrays:
    """The part of a curve over a range. Where it runs past an end, it is cut exactly there."""
    x = curve["x_value"]
    if low <= x[0] and x[-1] <= high:
        return curve
    kept = np.unique(np.clip(x, low, high))
    return {name: np.interp(kept, x, values) for name, values in curve.items()}


def _without_influential(curve: Arrays, axis: Axis) -> Floats:
    """That line, or NaN throughout if it would not be seen apart from the fitted one."""
    line: Floats = curve["fitted_without_influential"]
    visible = _VISIBLE_GAP * (curve["fitted"] if axis.ruler == "log" else axis.length)
    return line if (np.abs(curve["fitted"] - line) > visible).any() else np.full(line.size, np.nan)

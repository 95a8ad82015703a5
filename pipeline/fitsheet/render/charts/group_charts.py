"""Which charts a group gets, and those that show its fit."""

from collections.abc import Callable
from functools import cached_property, partial

import numpy as np

from fitsheet.render import theme
from fitsheet.render.charts import diagnostics, symbols
from fitsheet.render.charts.canvas import Canvas, Floats, Key, Size
from fitsheet.render.charts.group_rows import GroupRows
from fitsheet.render.charts.plot import Plot, is_wide
from fitsheet.render.charts.ticks import Axis, column_axis
from fitsheet.render.group_data import Arrays
from fitsheet.render.phrases import Record

Maker = Callable[[Size], Plot]

MOST_PARTIALS = 8
_MOST_POINTS_MARKED = 24
_REACH = 1.5
"""A prediction further than this many times the data's range beyond them would squash them, so it is not drawn."""


class GroupCharts(GroupRows):
    def makers(self) -> dict[str, Maker]:
        """The charts that suit this model, by name: the main one first."""
        model = self.model
        makers: dict[str, Maker] = {}
        if not self.words.is_all_time and len(model.x) == 1:
            makers["fit"] = self.fit
        if model.time:
            makers["over_time"] = self.fit if self.words.is_all_time and not model.season else self.over_time
        if len(model.x) > 1:
            makers["actual_against_fitted"] = self.actual_against_fitted
            makers |= {f"effect_of_{x}": partial(self.fit, index=i) for i, x in enumerate(model.x[:MOST_PARTIALS])}
        if not self.is_exact:
            if model.time:
                makers["residuals_over_time"] = partial(diagnostics.residuals_over_time, self)
            makers |= {
                "residuals": partial(diagnostics.residuals, self),
                "normal_quantiles": partial(diagnostics.normal_quantiles, self),
            }
            if np.isfinite(self.rows["cooks_distance"]).any():
                makers["influence"] = partial(diagnostics.influence, self)
        return makers

    @property
    def predictions_out_of_reach(self) -> int:
        if self.words.has_other_terms or not self.group.predictions:
            return 0
        shown = self._within_reach(column_axis(self.words, self.model.x[0], self.rows["x_0"]), "x_0")
        return sum(point["fitted"] is not None for point in self.group.predictions) - len(shown)

    def fit(self, size: Size, index: int = 0) -> Plot:
        words, x_name, curve = self.words, self.model.x[index], self.group.curves[index]
        x, y = self.rows[f"x_{index}"], self.rows[f"partial_{index}" if words.has_other_terms else "y_value"]
        is_main = is_wide(size[0])
        points = [] if words.has_other_terms else self._within_reach(column_axis(words, x_name, x), "x_0")
        x_axis = column_axis(words, x_name, x, [point["x_0"] for point in points])
        curve = _between(curve, x_axis.low, x_axis.high)
        title = "{}" + words.adjustment
        y_axis = self._y_axis(y, curve["fitted"], points, [curve["reported_low"], curve["reported_high"]], title)
        shows_without = is_main and _differs(curve, y_axis)
        beyond = [point for point in points if not x.min() <= point["x_0"] <= x.max()]

        legend: list[Key] = [("inner_band", f"{words.level} for the line"), ("outer_band", "for a new row")]
        legend *= not self.is_exact
        legend += self.flag_keys() + [("dashed", "Without them")] * shows_without
        legend += self._prediction_keys(points) + [("zones", "Beyond the data")] * bool(beyond)
        canvas = Canvas(size, x_axis, y_axis, words.numbers, legend if is_main else ())
        if any(point["x_0"] < x.min() for point in beyond):
            canvas.zone(x_axis.low, x.min(), edge=x.min())
        if any(point["x_0"] > x.max() for point in beyond):
            canvas.zone(x.max(), x_axis.high, edge=x.max())
        if is_main:
            canvas.band("outer_band", curve["x_value"], curve["reported_low"], curve["reported_high"])
        canvas.band("inner_band", curve["x_value"], curve["band_low"], curve["band_high"])
        canvas.path("line", curve["x_value"], curve["fitted"])
        if shows_without:
            canvas.path("dashed", curve["x_value"], curve["fitted_without_influential"])
        if x_name == self.model.time:
            self.trail(canvas, y)
        self._predictions(canvas, points, "x_0")
        self.scatter(canvas, x, y)
        return self.finish(canvas, f"{words.label(self.model.y)} against {words.label(x_name)}, with the fitted line")

    def over_time(self, size: Size) -> Plot:
        words, time, y, fitted = self.words, self.rows["time_value"], self.rows["y_value"], self.fitted
        points = self._within_reach(self.time_axis(time), "time_value")
        points.sort(key=lambda point: point["time_value"])
        when, centre, low, high = (
            np.array([point[name] for point in points], dtype=float)
            for name in ("time_value", "fitted", "reported_low", "reported_high")
        )
        is_forecast = len(points) > 1 and all(point["point_source"] == "horizon" for point in points)
        is_ahead = bool((when > time.max()).any())
        fitted_layer = "threads" if words.is_all_time or not is_wide(size[0]) or time.size > 120 else "line"
        legend: list[Key] = [("trail", "Actual"), (fitted_layer, "Fitted and forecast" if is_forecast else "Fitted")]
        legend += [("line", "Trend")] * words.is_all_time
        legend += [("inner_band", f"{words.level} interval")] if is_forecast else self._prediction_keys(points)
        legend += self.flag_keys() + [("zones", "Beyond the data")] * is_ahead

        is_main = size[0] == theme.MAIN_WIDTH
        title = "{} over time" if is_main else "{}, actual and fitted"
        axes = self.time_axis(time, when), self._y_axis(y, fitted, points, [], title)
        canvas = Canvas(size, *axes, words.numbers, legend if is_main else ())
        if is_ahead:
            canvas.zone(time.max(), canvas.x.high)
        self.trail(canvas, y)
        canvas.path(fitted_layer, *self.broken_at_gaps(fitted))
        if words.is_all_time:
            canvas.path("line", self.group.curves[0]["x_value"], self.group.curves[0]["fitted"])
        if is_forecast:
            canvas.band("inner_band", when, low, high)
            canvas.path(fitted_layer, when, centre)
        else:
            self._predictions(canvas, points, "time_value")
        self.scatter(canvas, time, y, dot_size=2.2 if time.size > 40 else None)
        return self.finish(canvas, f"Actual and fitted {words.label(self.model.y)} over time")

    def actual_against_fitted(self, size: Size) -> Plot:
        y, fitted = self.rows["y_value"], self.fitted
        across, up = (column_axis(self.words, self.model.y, y, fitted, title=t) for t in ("Fitted {}", "Actual {}"))
        legend: list[Key] = [("line", "A perfect fit"), *self.flag_keys()]
        canvas = Canvas(size, across, up, self.words.numbers, legend if is_wide(size[0]) else ())
        canvas.path("line", [canvas.x.low, canvas.x.high], [canvas.y.low, canvas.y.high])
        self.scatter(canvas, fitted, y)
        return self.finish(canvas, f"Actual against fitted {self.words.label(self.model.y)}")

    def thumbnail(self, size: Size, x_axis: Axis, y_axis: Axis) -> Plot:
        """For the small multiples: the first predictor's fit, bare."""
        x, y = self.points
        canvas = Canvas(size, x_axis, y_axis, self.words.numbers)
        canvas.path("line", self.own_range_curve["x_value"], self.own_range_curve["fitted"])
        stride = -(-x.size // 400)
        canvas.dots(x[::stride], y[::stride], 3.4 if x.size < 40 else 1.8)
        for place in np.flatnonzero(self.rows["outlier"] & ~self.rows["acknowledged"])[:40]:
            canvas.mark(symbols.OUTLIER.scaled(0.6), x[place], y[place], self.tips.get(place, ""))
        for place in np.flatnonzero(self.rows["influential"])[:10]:
            canvas.mark(symbols.INFLUENTIAL.scaled(0.6), x[place], y[place], self.tips.get(place, ""))
        return self.finish(canvas, "The fit in small")

    @property
    def points(self) -> tuple[Floats, Floats]:
        """The rows as they stand around the first predictor's curve."""
        return self.rows["x_0"], self.rows["partial_0" if self.words.has_other_terms else "y_value"]

    @cached_property
    def own_range_curve(self) -> Arrays:
        return _between(self.group.curves[0], self.rows["x_0"].min(), self.rows["x_0"].max())

    def _within_reach(self, data: Axis, column: str) -> list[Record]:
        low, high = data.widened(_REACH)
        points = [point for point in self.group.predictions if None not in (point[column], point["fitted"])]
        return [point for point in points if low <= point[column] <= high]

    def _predictions(self, canvas: Canvas, points: list[Record], column: str) -> None:
        for point in points[:: max(1, -(-len(points) // _MOST_POINTS_MARKED))]:
            x, ends = point[column], [point["reported_low"], point["reported_high"]]
            if None not in ends:
                low, high = np.clip(ends, canvas.y.low, canvas.y.high).tolist()
                canvas.add("spans", x=x, x2=x, y=low, y2=high, stroke=self.words.accent)
            style = symbols.solid if point["extrapolation"] == "none" else symbols.hollow
            canvas.mark(style(self.words.accent, "square"), x, point["fitted"], self.words.prediction_tip(point))

    def _prediction_keys(self, points: list[Record]) -> list[Key]:
        risky = {point["extrapolation"] != "none" for point in points}
        keys: dict[bool, Key] = {
            False: (symbols.solid(self.words.accent, "square"), "Prediction"),
            True: (symbols.hollow(self.words.accent, "square"), "Extrapolation"),
        }
        return [keys[is_risky] for is_risky in sorted(risky)]

    def _y_axis(self, y: Floats, line: Floats, points: list[Record], bands: list[Floats], title: str) -> Axis:
        """Holds the rows and the line, and the intervals as far as they do not squash these."""
        core = [y, line, np.array([point["fitted"] for point in points])]
        limits = column_axis(self.words, self.model.y, *core).widened(0.2)
        ends = np.array([point[end] for point in points for end in ("reported_low", "reported_high")], dtype=float)
        edges = [np.clip(edge, *limits) for edge in (ends, *bands)]
        return column_axis(self.words, self.model.y, *core, *edges, title=title)


def _between(curve: Arrays, low: float, high: float) -> Arrays:
    """The part of a curve over a range. Where it runs past an end, it is cut exactly there."""
    x = curve["x_value"]
    if low <= x[0] and x[-1] <= high:
        return curve
    kept = np.unique(np.clip(x, low, high))
    return {name: np.interp(kept, x, values) for name, values in curve.items()}


def _differs(curve: Arrays, axis: Axis) -> bool:
    """The line without the influential rows would be seen apart from the line."""
    gap = np.abs(curve["fitted"] - curve["fitted_without_influential"])
    return bool((gap > 0.01 * (curve["fitted"] if axis.ruler == "log" else axis.high - axis.low)).any())

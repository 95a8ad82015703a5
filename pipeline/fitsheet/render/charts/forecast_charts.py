"""The recent past and the forecast, large enough to read."""

from collections.abc import Sequence
from dataclasses import replace
from typing import NamedTuple

import numpy as np

from fitsheet.language.report import captions
from fitsheet.language.report.forecast_story import forecast_tip
from fitsheet.language.report.phrases import Phrases
from fitsheet.render.charts import layers
from fitsheet.render.charts.axes import time_axis, variable_axis
from fitsheet.render.charts.group_rows import GroupRows
from fitsheet.render.charts.layers import joined, layer
from fitsheet.render.charts.layout import Label, arranged
from fitsheet.render.charts.plot import Axis, Layer, Plot, Size
from fitsheet.render.text import printable
from fitsheet.stats.algebra import Floats

_MOST_MARKED = 24
_NAME_ROOM = 0.17  # Of the time axis.
_ACTUAL = replace(layers.TRAIL, stroke=layers.ROWS.fill, weight=1.2)
_DOTS = replace(layers.ROWS, size=9)


class Course(NamedTuple):
    label: str
    past: tuple[Floats, Floats]
    ahead: tuple[Floats, Floats]
    """Times and values."""


def of_group(charts: GroupRows, size: Size) -> Plot:
    group, words, points = charts.group, charts.words, charts.group.ahead
    names = "time_value", "reported_estimate", "reported_low", "reported_high"
    when, estimate, low, high = (np.array([point[name] for point in points], dtype=float) for name in names)
    time, y, row = group.recent["time_value"], group.recent["y_value"], group.recent["row"]
    is_unfinished, is_one_path = time == group.facts["unfinished_time"], not group.facts["repeated_periods"]
    x_axis, y_axis = _axes(words, [time, when], [y, low, high], "{}, actual and forecast")

    drawn = [_zone(x_axis, time[-1]), layer(layers.INNER_BAND, x=when, y=low, y2=high)]
    if len(points) == 1:
        drawn.append(layer(layers.INTERVALS, x=when, y=low, y2=high))
    if is_one_path:
        drawn.append(layer(_ACTUAL, x=time[~is_unfinished], y=y[~is_unfinished]))
    drawn += [layer(_DOTS, x=time, y=y, row=row), layer(layers.LINE, x=when, y=estimate)]
    if len(points) <= _MOST_MARKED:
        notes = [printable(forecast_tip(words, point, group.facts["time_step"])) for point in points]
        drawn.append(layer(layers.PREDICTIONS.scaled(0.5), x=when, y=estimate, note=notes))
    keys = {_ACTUAL if is_one_path else _DOTS: "Actual", layers.LINE: "Forecast"}
    keys[layers.INNER_BAND] = f"{words.level} interval"
    labels: list[Label] = [("Unfinished", time[-1], y[-1])] if is_unfinished[-1] else []
    caption = captions.of_forecast(words, group.facts["label"], len(points))
    return arranged(size, x_axis, y_axis, drawn, caption, words.numbers, keys, labels)


def of_courses(courses: Sequence[Course], subject: str, words: Phrases, size: Size) -> Plot:
    """Some groups, or their sum."""
    past_time, past_y = (np.asarray(joined(*(course.past[side] for course in courses))) for side in (0, 1))
    time, y = (np.asarray(joined(*(course.ahead[side] for course in courses))) for side in (0, 1))
    x_axis, y_axis = _axes(words, [past_time, time], [past_y, y], "{}, " + subject)
    labels: list[Label] = []
    if len(courses) > 1:
        x_axis = replace(x_axis, high=x_axis.widened(_NAME_ROOM)[1])
        labels = [(course.label, course.ahead[0][-1], course.ahead[1][-1]) for course in courses]
    drawn = [
        _zone(x_axis, np.nanmax(past_time)),
        layer(_ACTUAL, x=past_time, y=past_y),
        layer(layers.LINE, x=time, y=y),
    ]
    periods = len(courses[0].ahead[0])
    if periods <= _MOST_MARKED:
        drawn.append(layer(layers.PREDICTIONS.scaled(0.5), x=time, y=y))
    keys = {_ACTUAL: "Actual", layers.LINE: "Forecast"}
    return arranged(
        size, x_axis, y_axis, drawn, captions.of_forecast(words, subject, periods), words.numbers, keys, labels
    )


def _axes(words: Phrases, times: list[Floats], values: list[Floats], title: str) -> tuple[Axis, Axis]:
    """y is on its own scale, as a forecast is read in its units."""
    up = variable_axis(replace(words.model.response, is_logged=False), *values, title=title)
    return time_axis(words.model, *times), up


def _zone(axis: Axis, last: float) -> Layer:
    return layer(layers.ZONE, x=[last], x2=[axis.high])

"""The recent past and the forecast, large enough to read."""

import math
from collections.abc import Sequence
from dataclasses import replace
from typing import NamedTuple

import numpy as np

from fitsheet.language.report import captions
from fitsheet.language.report.forecast_story import course_tip, forecast_tip
from fitsheet.language.report.phrases import Phrases
from fitsheet.render import theme
from fitsheet.render.charts import layers
from fitsheet.render.charts.axes import time_axis, variable_axis
from fitsheet.render.charts.group_rows import FLAG_KEYS, GroupRows
from fitsheet.render.charts.layers import joined, layer
from fitsheet.render.charts.layout import Label, arranged
from fitsheet.render.charts.plot import Axis, Layer, Plot, Size
from fitsheet.render.group_data import Group
from fitsheet.render.text import printable
from fitsheet.stats.algebra import Floats

_MOST_MARKED = 24
_MOST_WITH_TIPS = 120  # A long forecast takes about so many pixels.
_NAME_ROOM = 0.17  # Of the time axis.
_ACTUAL = replace(layers.TRAIL, stroke=layers.ROWS.fill, weight=1.2)
_LEAP = replace(layers.SINGLED_OUT, name="leap", stroke=theme.FLAG)
_DOTS = replace(layers.ROWS, size=9)


class Course(NamedTuple):
    label: str
    past: tuple[Floats, Floats]
    ahead: tuple[Floats, Floats]
    """Times and values."""
    interval: tuple[Floats, Floats] | None = None
    """The lows and highs ahead, of a course that is drawn alone."""


def of_group(charts: GroupRows, size: Size) -> Plot:
    group, words, points = charts.group, charts.words, charts.group.ahead
    names = "time_value", "reported_estimate", "reported_low", "reported_high"
    when, estimate, low, high = (np.array([point[name] for point in points], dtype=float) for name in names)
    time, y, row = group.recent["time_value"], group.recent["y_value"], group.recent["row"]
    is_unfinished, is_one_path = time == group.facts["unfinished_time"], not group.facts["repeated_periods"]
    x_axis, y_axis = _axes(words, [time, when], [y, low, high], "{}, actual and forecast")

    drawn = [_zone(x_axis, time[-1]), *_band(when, low, high)]
    if is_one_path:
        drawn.append(layer(_ACTUAL, x=time[~is_unfinished], y=y[~is_unfinished]))
    drawn += [layer(_DOTS, x=time, y=y, row=row), layer(layers.LINE, x=when, y=estimate)]
    notes = [printable(forecast_tip(words, point, group.facts["time_step"])) for point in points]
    drawn.append(_marked(when, estimate, notes, len(points)))
    is_recent = charts.rows["time_value"] >= time[0]
    drawn += charts.flag_layers(np.where(is_recent, charts.rows["time_value"], np.nan), charts.rows["y_value"])
    if leap := _latest_leap(group):
        drawn.append(layer(_LEAP, x=time[-1:], y=y[-1:], note=[printable(leap)]))
    keys = {_ACTUAL if is_one_path else _DOTS: "Actual", layers.LINE: "Forecast"}
    keys[layers.INNER_BAND] = f"{words.level} interval"
    keys |= FLAG_KEYS | {_LEAP: "Latest period"}
    labels: list[Label] = [("Unfinished", time[-1], y[-1])] if is_unfinished[-1] else []
    caption = captions.of_forecast(words, group.facts["label"], len(points))
    return arranged(size, x_axis, y_axis, drawn, caption, words.numbers, keys, labels)


def of_courses(courses: Sequence[Course], subject: str, step: str | None, words: Phrases, size: Size) -> Plot:
    """Some groups, or their sum."""
    past_time, past_y = (np.asarray(joined(*(course.past[side] for course in courses))) for side in (0, 1))
    time, y = (np.asarray(joined(*(course.ahead[side] for course in courses))) for side in (0, 1))
    interval = courses[0].interval
    x_axis, y_axis = _axes(words, [past_time, time], [past_y, y, *(interval or ())], "{}, " + subject)
    labels: list[Label] = []
    if len(courses) > 1:
        x_axis = replace(x_axis, high=x_axis.widened(_NAME_ROOM)[1])
        labels = [(course.label, course.ahead[0][-1], course.ahead[1][-1]) for course in courses]
    drawn = [
        _zone(x_axis, np.nanmax(past_time)),
        *(_band(courses[0].ahead[0], *interval) if interval else ()),
        layer(_ACTUAL, x=past_time, y=past_y),
        layer(layers.LINE, x=time, y=y),
    ]
    periods = len(courses[0].ahead[0])
    ahead = [(course.label, *point) for course in courses for point in zip(*course.ahead, strict=True)]
    notes = [printable(course_tip(words, label, when, estimate, step)) for label, when, estimate in ahead]
    drawn.append(_marked(time[np.isfinite(time)], y[np.isfinite(time)], notes, periods))
    keys = {_ACTUAL: "Actual", layers.LINE: "Forecast"}
    if interval:
        is_brief = words.study.config.report.audience == "manager"
        keys[layers.INNER_BAND] = "Likely range" if is_brief else f"{words.level} interval"
    return arranged(
        size, x_axis, y_axis, drawn, captions.of_forecast(words, subject, periods), words.numbers, keys, labels
    )


def _band(time: Floats, low: Floats, high: Floats) -> list[Layer]:
    """One period makes no band, so it gets a bar."""
    styles = [layers.INNER_BAND, layers.INTERVALS] if len(time) == 1 else [layers.INNER_BAND]
    return [layer(style, x=time, y=low, y2=high) for style in styles]


def _marked(time: Floats, estimates: Floats, notes: list[str], periods: int) -> Layer:
    """Each has its values on hover. A few are marked too, and of very many, only some are within reach."""
    style = layers.PREDICTIONS.scaled(0.5) if periods <= _MOST_MARKED else layers.TIPS
    some = slice(None, None, math.ceil(periods / _MOST_WITH_TIPS) or 1)
    return layer(style, x=time[some], y=estimates[some], note=notes[some])


def _latest_leap(group: Group) -> str:
    """What the check of the recent past says of the latest period. Over its threshold, it speaks of gaps instead."""
    for finding in group.findings:
        if finding["check"] == "recent_past" and finding["level"] == "warning":
            is_of_gaps = (finding["measured"] or 0) >= finding["threshold"]
            return "" if is_of_gaps else str(finding["message"])
    return ""


def _axes(words: Phrases, times: list[Floats], values: list[Floats], title: str) -> tuple[Axis, Axis]:
    """y is on its own scale, as a forecast is read in its units."""
    up = variable_axis(replace(words.model.response, is_logged=False), *values, title=title)
    return time_axis(words.model, *times), up


def _zone(axis: Axis, last: float) -> Layer:
    return layer(layers.ZONE, x=[last], x2=[axis.high])

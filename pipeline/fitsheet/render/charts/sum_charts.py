"""An intervention's difference as it builds up, the series beside its baseline, and what each x contributes."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from fitsheet.language.change_told import TOO_WIDE, ToldChange
from fitsheet.language.report.phrases import Phrases, Record, with_unit
from fitsheet.render.charts import layers
from fitsheet.render.charts.axes import around, time_axis, variable_axis
from fitsheet.render.charts.layers import layer
from fitsheet.render.charts.layout import arranged
from fitsheet.render.charts.plot import Axis, Plot, Size
from fitsheet.stats.algebra import Floats

Path = dict[str, Floats]
"""Columns of `TOTALS`, up to some moments."""

# What happened is solid and bold; what did not is dashed.
_ACTUAL = replace(layers.LINE, name="actual")
_FITTED = replace(layers.TRAIL, name="thin_line", stroke=layers.ROWS.fill)
_BASELINE = layers.DASHED
_NO_CHANGE = replace(layers.DASHED, mark="rule")
_MOST_MARKED = 24


def cumulative(path: Path, total: Record, when: str, words: Phrases, size: Size) -> Plot:
    time, estimate, low, high = (
        path[name] for name in ("time_max", "reported_estimate", "reported_low", "reported_high")
    )
    how = "averaged" if words.study.is_averaged else "summed"
    title = words.gap_title(f"{words.y} less the baseline, {how} {when}")
    drawn = [layer(layers.INNER_BAND, x=time, y=low, y2=high), layer(_NO_CHANGE, y=[0.0])]
    if len(time) == 1:
        drawn.append(layer(layers.INTERVALS, x=time, y=low, y2=high))
    drawn.append(layer(layers.LINE, x=time, y=estimate))
    if len(time) <= _MOST_MARKED:
        drawn.append(layer(layers.CLEAR.scaled(0.5), x=time, y=estimate))
    keys = {layers.LINE: "Difference so far", layers.INNER_BAND: f"{words.level} interval", _NO_CHANGE: "No change"}
    told = ToldChange(words, total)
    caption = f"{title}. It ends {told.directed(told.estimate)} ({told.directed_span})."
    shown = np.append(low, high)
    if told.is_vague:
        # The whole band would press the line flat, so it runs off the chart.
        size_of_y = np.abs([path["actual"], path["base"]]).max()
        caption, shown = f"{title}. Its interval is {TOO_WIDE}.", np.clip(shown, -size_of_y, size_of_y)
    return arranged(
        size,
        time_axis(words.model, time),
        around(estimate, shown, 0, title=title),
        drawn,
        caption,
        words.numbers,
        keys,
    )


def against_baseline(before: Path, path: Path, words: Phrases, size: Size) -> Plot:
    """`before` has the `time`, `actual` and `base` of the periods that were fitted."""
    parts, to_sum = (path["rows"], path["rows"]) if words.study.is_averaged else (path["periods"], 1)
    actual, base = (np.diff(path[name] * to_sum, prepend=0) / np.diff(parts, prepend=0) for name in ("actual", "base"))
    time, actual = np.append(before["time"], path["time_max"]), np.append(before["actual"], actual)
    x_axis = time_axis(words.model, time)
    response = replace(words.model.response, is_logged=False)
    y_axis = variable_axis(response, actual, base, before["base"], title="{}, actual and baseline")
    drawn = [
        layer(layers.ZONE, x=[words.model.intervention or 0], x2=[x_axis.high]),
        layer(_FITTED, x=before["time"], y=before["base"]),
        layer(_ACTUAL, x=time, y=actual),
        layer(_BASELINE, x=path["time_max"], y=base),
    ]
    keys = {_ACTUAL: "Actual", _FITTED: "Fitted before", _BASELINE: "Baseline since"}
    if words.study.config.report.audience == "manager":
        y_axis = replace(y_axis, title=with_unit(words.y, response))
        keys |= {_FITTED: "Earlier pattern", _BASELINE: "Had it gone on"}
    caption = f"{words.y} over time, with the fit before the intervention and the baseline since."
    return arranged(size, x_axis, y_axis, drawn, caption, words.numbers, keys)


def contributions(named: Sequence[tuple[str, Record]], words: Phrases, size: Size) -> Plot:
    """The first is on top. The names must differ."""
    names, totals = zip(*reversed(named), strict=True)
    estimate, low, high = (
        np.array([total[f"reported_{name}"] for total in totals], dtype=float) for name in ("estimate", "low", "high")
    )
    places = np.arange(len(names))
    x_axis = around(estimate, low, high, 0, title=words.gap_title(words.y))
    y_axis = Axis(-0.7, len(names) - 0.3, "category", f"Contributions with {words.level} intervals", "group", names)
    drawn = [
        layer(layers.MARKER, x=[0.0]),
        layer(layers.INTERVALS, x=low, x2=high, y=places),
        layer(layers.CLEAR, x=estimate, y=places),
    ]
    caption = f"What each x contributes to {words.y}. The largest is that of {names[estimate.argmax()]}."
    return arranged(size, x_axis, y_axis, drawn, caption, words.numbers)

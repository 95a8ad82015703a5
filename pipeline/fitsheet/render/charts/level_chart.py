"""A category's chart: a strip of rows for each level, with its difference from the baseline."""

from dataclasses import replace

import numpy as np

from fitsheet.model import Level
from fitsheet.render import theme
from fitsheet.render.charts import layers
from fitsheet.render.charts.axes import variable_axis
from fitsheet.render.charts.group_rows import FLAG_KEYS, GroupRows
from fitsheet.render.charts.layers import layer
from fitsheet.render.charts.plot import Axis, Plot, Size, is_wide
from fitsheet.render.text import printable, shorten
from fitsheet.stats.algebra import Floats

_FRAME_HEIGHT, _LEAST_STRIP_HEIGHT = 55, 22
_FEWEST_STRIPS = 2
_FENCE = 3  # Interquartile ranges: Tukey's (1977) for values that are far out.
# Within a strip, which is 1 high: its rows lie within this of the middle, and its name stands this far above.
_JITTER, _NAME_RISE = 0.2, 0.28
_NAMES = replace(layers.LABELS, name="levels")
_BASELINE = replace(layers.DASHED, name="baseline", mark="rule")
_INTERVALS = replace(layers.INTERVALS, weight=3)
_LEVELS = replace(layers.CLEAR, name="fitted_levels", stroke="#ffffff", size=110)


def by_level(chart: GroupRows, size: Size, index: int = 0, title: str = "") -> Plot:
    """The bars are the intervals of the differences, so one crosses the baseline just where the words are in doubt."""
    model, words, x = chart.model, chart.words, chart.model.x[index]
    heights = _level_heights(chart, index)
    shown = _levels_that_fit(heights, x.levels.baseline, size)
    places = np.arange(len(shown))[::-1].astype(float)
    middles = np.array([heights[code] for code in shown])
    ends, names, tips = _differences(chart, index, shown, heights)

    codes, y = chart.points(index)
    up = np.full(y.size, np.nan)
    for code, place in zip(shown, places, strict=True):
        up[codes == code] = place
    up += np.random.default_rng(0).uniform(-_JITTER, _JITTER, y.size)

    bulk = _without_extremes(chart, y, np.append(middles, ends))
    remark = "{}, with extreme rows at the edges" if (bulk != y).any() else "{}"
    across = variable_axis(model.response, bulk[np.isfinite(up)], middles, ends, title=remark, field="adjusted")
    heading = title or f"{words.y} by {x.label}{words.adjustment}"
    if len(shown) < len(heights) and not title:
        heading += f": {len(shown)} of {len(heights)} levels"
    if title:
        across = replace(across, title="")
    wide = is_wide(size[0])
    if not wide:
        names = [words.value(x, code) for code in shown]
    texts = [shorten(name, theme.CHART_TEXT, 0.9 * size[0]) for name in names]
    left, none = np.full(len(shown), across.low), np.zeros(len(shown))
    drawn = [
        layer(_BASELINE, x=[heights.get(x.levels.baseline, np.nan)]),
        layer(_NAMES, x=left, y=places + _NAME_RISE, text=texts, dx=none, dy=none),
        layer(_INTERVALS, x=ends[:, 0], x2=ends[:, 1], y=places),
        layer(_LEVELS.scaled(1 if wide else 0.4), x=middles, y=places, note=tips),
    ]
    keys = {_LEVELS: "Fitted", _INTERVALS: f"{words.level} interval of the difference", _BASELINE: "Baseline"}
    keys[layers.FAINT_ROWS] = "Rows, adjusted" if words.adjustment else "Rows"
    axes = across, Axis(-0.4, len(shown) - 0.4, "none", heading, "level")
    return chart.scatter(
        "levels", size, axes, (bulk, up), drawn, keys | FLAG_KEYS, dots=layers.FAINT_ROWS, x_index=index
    )


def _without_extremes(chart: GroupRows, y: Floats, marks: Floats) -> Floats:
    """A few wild rows would press the differences together, so they are drawn at a fence."""
    response = chart.model.response
    lower, upper = response.on_scale(np.quantile(y, [0.25, 0.75]))
    if lower == upper:
        return y
    low, high = response.on_scale(np.array([np.nanmin(marks), np.nanmax(marks)]))
    room = _FENCE * (upper - lower)
    return np.asarray(np.clip(y, *response.in_units(np.array([min(low, lower) - room, max(high, upper) + room]))))


def _level_heights(chart: GroupRows, index: int) -> dict[int, float]:
    """The fitted y of each level that the group has, by its code."""
    curve = chart.group.curves[index]
    present = set(chart.group.distinct[chart.model.x[index].column])
    return {int(code): y for code, y in zip(curve["x_value"], curve["fitted"], strict=True) if code in present}


def _levels_that_fit(heights: dict[int, float], baseline: int, size: Size) -> list[int]:
    """The highest first. Short of room, the baseline and those that lie furthest from it."""
    room = max(_FEWEST_STRIPS, (size[1] - _FRAME_HEIGHT) // _LEAST_STRIP_HEIGHT)
    centre = heights.get(baseline, 0)
    kept = sorted(heights, key=lambda code: (code != baseline, -abs(heights[code] - centre)))[:room]
    return sorted(kept, key=lambda code: -heights[code])


def _differences(
    chart: GroupRows, index: int, shown: list[int], heights: dict[int, float]
) -> tuple[Floats, list[str], list[str]]:
    """For each level shown: the two ends of its interval in y's units, its name with its difference, and its tip."""
    words, x, response = chart.words, chart.model.x[index], chart.model.response
    own = [(words.slope(term["term"]), term) for term in chart.group.coefficients if term["x_index"] == index]
    terms = {slope.code: (slope, term) for slope, term in own if isinstance(slope, Level)}
    ends, names, tips = np.full((len(shown), 2), np.nan), [], []
    for place, code in enumerate(shown):
        name = words.value(x, code)
        if code in terms:
            slope, term = terms[code]
            reach = np.array([term["reported_low"], term["reported_high"]], dtype=float) - term["reported_estimate"]
            ends[place] = response.in_units(response.on_scale(np.array(heights[code])) + reach)
            name += f": {words.difference(slope, term['reported_estimate'])}"
        elif code == x.levels.baseline:
            name += " (baseline)"
        names.append(name)
        tips.append(printable(f"{name}. Fitted {words.y}: {words.y_amount(heights[code])}."))
    return ends, names, tips

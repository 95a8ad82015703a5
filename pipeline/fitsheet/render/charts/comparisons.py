"""Charts that compare slopes, across groups or across runs."""

import math
from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np

from fitsheet.language.report import captions
from fitsheet.language.report.phrases import Phrases, Record
from fitsheet.model import Slope
from fitsheet.render import theme
from fitsheet.render.charts import layers
from fitsheet.render.charts.axes import around, round_step, variable_axis
from fitsheet.render.charts.layers import layer, within
from fitsheet.render.charts.layout import arranged
from fitsheet.render.charts.plot import Axis, Layer, Plot, Size, Style
from fitsheet.render.text import printable, shorten_all
from fitsheet.stats.algebra import Floats

MOST_SLOPES_NAMED, MOST_SLOPES_DRAWN = 50, 300
_ROW_HEIGHTS, _ROWS_HEIGHT, _FRAME_HEIGHT = (12, 34), 340, 78
_LONGEST_NAME = 150
_USUAL_REACH = 1.5  # Times the median interval's. A few very wide ones are cut short, or they would squeeze the rest.
_BARS, _FENCE = 26, 4  # A value more than so many interquartile ranges out is counted in an end bar.
_CLEAR, _UNCLEAR = "Clear slope", "No clear slope"
_CLEAR_BARS, _UNCLEAR_BARS = Style("clear", "rect", fill="accent"), Style("unclear", "rect", fill=theme.FAINT_DOT)
_COMMON = replace(layers.DASHED, mark="rule")


@dataclass(frozen=True)
class DrawnSlope:
    """One group's slope and interval, as `Slope.effect` gives them. An undefined end is NaN."""

    label: str
    effect: float
    low: float
    high: float
    significant: bool
    tip: str


def sorted_slopes(
    slopes: Sequence[DrawnSlope], common: float | None, slope: Slope, words: Phrases, size: Size | None
) -> Plot:
    """Each slope with its interval, the largest on top. `slopes` are ascending.

    Without a `common` slope they are of several x, all measured as `slope` is. Without a `size` it takes its own.
    """
    count, noun = len(slopes), "difference" if slope.variable.is_category else "slope"
    title = words.title_for_each_x(slope) if common is None else words.slope_title(slope)
    named = height_with_names(count) <= size[1] if size else count <= MOST_SLOPES_NAMED
    effects, ends = np.array([one.effect for one in slopes]), np.array([[one.low, one.high] for one in slopes])
    reaches = np.abs(ends - effects[:, None])
    usual = _USUAL_REACH * np.median(reaches[np.isfinite(reaches)]) if np.isfinite(reaches).any() else 0
    ends = np.clip(ends, *around(effects, 0, effects - usual, effects + usual).widened(0.15))
    x_axis = around(effects, ends, 0, title=title, field="slope")
    y_axis = Axis(-0.7, count - 0.3, "none", f"{noun.capitalize()}s with {words.level} intervals", "group")
    if named:
        y_axis = replace(y_axis, ruler="category", names=_distinct([one.label for one in slopes]))
        height = _FRAME_HEIGHT + count * int(np.clip(_ROWS_HEIGHT // count, *_ROW_HEIGHTS))
        labels = []
    else:
        y_axis, height = replace(y_axis, title=f"{y_axis.title}, one line for each group"), _ROWS_HEIGHT
        labels = [(slopes[place].label, slopes[place].effect, place) for place in (0, count - 1)]

    drawn = [layer(layers.MARKER, x=[0.0]), layer(_COMMON, x=[] if common is None else [common])]
    for style, is_clear in ((layers.UNCLEAR, False), (layers.CLEAR, True)):
        places = [place for place, one in enumerate(slopes) if one.significant == is_clear]
        drawn += _intervals(style, [slopes[place] for place in places], places, ends[places], named=named)
    keys = {layers.CLEAR: f"Clear {noun}", layers.UNCLEAR: f"No clear {noun}", _COMMON: f"Common {noun}"}
    caption = captions.of_slopes(count, slopes[0].tip, slopes[-1].tip)
    return arranged(size or (theme.MAIN_WIDTH, height), x_axis, y_axis, drawn, caption, words.numbers, keys, labels)


def height_with_names(slopes: int) -> int:
    """The least at which `sorted_slopes` names them."""
    return _FRAME_HEIGHT + slopes * _ROW_HEIGHTS[0]


def histogram(values: Floats, is_clear: Floats | None, title: str, words: Phrases, size: Size) -> Plot:
    """How a figure is spread over many groups."""
    lower, upper = np.quantile(values, [0.25, 0.75])
    fence = _FENCE * (upper - lower) or math.inf
    bulk = np.clip(values, lower - fence, upper + fence)
    step = round_step(around(bulk).length / _BARS)
    bins = np.floor(bulk / step).astype(int)
    totals = np.bincount(bins - bins.min())
    clear = totals if is_clear is None else np.bincount(bins - bins.min(), weights=is_clear)
    starts = (bins.min() + np.arange(totals.size)) * step
    heading = "Number of groups" if is_clear is None else "Number of groups, by slope"
    if (bulk != values).any():
        heading += ", with the most extreme in the end bars"
    x_axis, y_axis = around(starts, starts + step, title=title), Axis(0, totals.max() * 1.05, "count", heading)

    drawn = [layer(layers.MARKER, x=within(x_axis, [0]))]
    for style, bottom, top in ((_CLEAR_BARS, np.zeros(totals.size), clear), (_UNCLEAR_BARS, clear, totals)):
        left = np.where(top > bottom, starts, np.nan)
        drawn.append(layer(style, x=left + 0.05 * step, x2=left + 0.95 * step, y=bottom, y2=top))
    keys = {_CLEAR_BARS: _CLEAR, _UNCLEAR_BARS: _UNCLEAR} if (clear < totals).any() else None
    caption = captions.of_histogram(words, values.size, title, lower, upper)
    return arranged(size, x_axis, y_axis, drawn, caption, words.numbers, keys)


def slope_history(runs: Sequence[Record], slope: Slope, words: Phrases, size: Size) -> Plot:
    """One group's slope and its interval in each run, oldest first."""
    effect, low, high = (
        np.array([math.nan if run[name] is None else slope.effect(run[name]) for run in runs])
        for name in ("estimate", "reported_low", "reported_high")
    )
    when = np.array([run["data_end"] for run in runs], dtype=float)
    if words.model.time and (np.diff(when) > 0).all():
        x_axis = replace(variable_axis(words.model.time, when), title="End of the run’s data")
    else:
        when = np.arange(1.0 - len(runs), 1)
        x_axis = around(when, ruler="count", title="Run (0 is this one)")
    notes = [printable(captions.run_tip(words, slope, run)) for run in runs]
    drawn = [
        layer(layers.OUTER_BAND, x=when, y=low, y2=high),
        layer(layers.LINE, x=when, y=effect),
        layer(layers.CLEAR.scaled(0.6), x=when, y=effect, note=notes),
    ]
    caption = captions.of_runs(words, slope, runs)
    return arranged(size, x_axis, around(effect, low, high, title="Slope across runs"), drawn, caption, words.numbers)


def _intervals(style: Style, slopes: list[DrawnSlope], places: list[int], ends: Floats, *, named: bool) -> list[Layer]:
    """Slopes of one kind on their intervals. Among few, an arrowhead shows where one was cut to these `ends`."""
    pale = "inner_band" if style == layers.CLEAR else theme.HAIRLINE
    pen = replace(layers.INTERVALS, name=f"{style.name}_intervals", stroke=style.stroke if named else pale)
    drawn = [layer(pen, x=ends[:, 0], x2=ends[:, 1], y=places)]
    if named:
        is_cut = ends != np.array([[one.low, one.high] for one in slopes]).reshape(-1, 2)
        for side, name in enumerate(("left", "right")):
            arrow = replace(style, name=f"{style.name}_{name}", fill=style.stroke, shape=f"triangle-{name}")
            drawn.append(layer(arrow.scaled(0.6), x=np.where(is_cut, ends, np.nan)[:, side], y=places))
    effects, notes = [one.effect for one in slopes], [printable(one.tip) for one in slopes]
    return [*drawn, layer(style.scaled(1 if named else 0.2), x=effects, y=places, note=notes)]


def _distinct(labels: list[str]) -> tuple[str, ...]:
    """Short names. A scale would take two that came out alike for one, so they differ by spaces, which do not show."""
    names: list[str] = []
    for name in shorten_all(labels, theme.CHART_TEXT, _LONGEST_NAME):
        while name in names:
            name += " "
        names.append(name)
    return tuple(names)

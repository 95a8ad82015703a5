"""Charts that compare groups."""

import math
from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np

from fitsheet.render import theme
from fitsheet.render.charts import symbols
from fitsheet.render.charts.canvas import Canvas, Floats, Key, Size
from fitsheet.render.charts.group_charts import GroupCharts
from fitsheet.render.charts.plot import Plot
from fitsheet.render.charts.ticks import Axis, column_axis, round_step
from fitsheet.render.group_data import Arrays
from fitsheet.render.phrases import Phrases, Record
from fitsheet.render.text import shorten_all, width

MOST_SLOPES_NAMED, MOST_SLOPES_DRAWN = 50, 300
_ROW_HEIGHT, _FRAME_HEIGHT = 12, 78
_LONGEST_NAME = 150
_MOST_LINES_NAMED, _BACKGROUND_ROWS, _BACKGROUND_FLAGS = 8, 1000, 50


@dataclass(frozen=True)
class Slope:
    """One group's slope and interval, as `Vocabulary.effect` gives them. An undefined end is NaN."""

    label: str
    effect: float
    low: float
    high: float
    significant: bool
    tip: str


def sorted_slopes(slopes: Sequence[Slope], pooled: float | None, x: str, words: Phrases) -> Plot:
    """Each slope with its interval, the largest on top. `slopes` are ascending."""
    accent, named = words.accent, len(slopes) <= MOST_SLOPES_NAMED
    effects = np.array([slope.effect for slope in slopes])
    core = [*effects, *([] if pooled is None else [pooled])]
    ends = np.array([[slope.low, slope.high] for slope in slopes])
    reaches = np.abs(ends - effects[:, None])
    # A few very wide intervals are cut short, or they would squeeze all the others.
    usual = 1.5 * np.median(reaches[np.isfinite(reaches)]) if np.isfinite(reaches).any() else 0
    ends = np.clip(ends, *Axis.around(core, 0, effects - usual, effects + usual).widened(0.15))
    x_axis = Axis.around(core, ends, 0, title=words.slope_title(x))
    heading = f"Slopes with {words.level} intervals" + ("" if named else ", one line for each group")
    y_axis = Axis(-0.7, len(slopes) - 0.3, "none", heading)
    names = shorten_all([slope.label for slope in slopes if named], theme.CHART_TEXT, _LONGEST_NAME)
    styles = {True: symbols.solid(accent), False: symbols.hollow(theme.MUTED)}
    meanings = {True: "Clear slope", False: "No clear slope"}
    legend: list[Key] = [
        (styles[kind], meanings[kind]) for kind in styles if any(s.significant == kind for s in slopes)
    ]
    legend += [("dashed", "All groups pooled")] * (pooled is not None)
    row_height = min(34, max(_ROW_HEIGHT, 340 // len(slopes)))
    size = (theme.MAIN_WIDTH, _FRAME_HEIGHT + row_height * len(slopes) if named else 340)
    gutter = max((width(name, theme.CHART_TEXT) + 8 for name in names), default=4)

    canvas = Canvas(size, x_axis, y_axis, words.numbers, legend, gutter)
    canvas.upright(0)
    if pooled is not None:
        canvas.path("dashed", [pooled, pooled], [y_axis.low, y_axis.high])
    for place, (slope, (low, high)) in enumerate(zip(slopes, ends.tolist(), strict=True)):
        symbol = styles[slope.significant]
        if named:
            canvas.level(place)
            canvas.text("label", names[place], canvas.left - 6, canvas.y.pixel(place) + 3, "right")
        if not math.isnan(low + high):
            pale = theme.palette(accent).inner_band if slope.significant else theme.HAIRLINE
            canvas.add("spans", x=low, x2=high, y=place, y2=place, stroke=symbol.stroke if named else pale)
            for end, true_end, shape in ((low, slope.low, "triangle-left"), (high, slope.high, "triangle-right")):
                if named and end != true_end:
                    canvas.mark(symbols.solid(str(symbol.stroke), shape).scaled(0.6), end, place)
        canvas.mark(symbol if named else symbol.scaled(0.2), slope.effect, place, slope.tip)
    if not named:
        for place in (0, len(slopes) - 1):
            canvas.label(slopes[place].label, slopes[place].effect, place)
    extremes = f"from {slopes[0].tip} to {slopes[-1].tip}"
    return canvas.finish(f"The slopes of {len(slopes)} groups in order, {extremes}.")


def histogram(values: Floats, is_clear: Floats | None, title: str, words: Phrases, size: Size) -> Plot:
    """How a figure is spread over many groups. Values far out of the bulk are counted in the end bars."""
    lower, upper = np.quantile(values, [0.25, 0.75])
    fence = 4 * (upper - lower) or math.inf
    bulk = np.clip(values, lower - fence, upper + fence)
    extent = Axis.around(bulk)
    step = round_step((extent.high - extent.low) / 26)
    bins = np.floor(bulk / step).astype(int)
    first, totals = bins.min(), np.bincount(bins - bins.min())
    clear = totals if is_clear is None else np.bincount(bins - first, weights=is_clear)
    x_axis = Axis.around(first * step, (bins.max() + 1) * step, title=title)
    heading = "Number of groups" + ", by slope" * (is_clear is not None)
    heading += ", with the most extreme in the end bars" if (bulk != values).any() else ""
    accent = words.accent
    legend: list[Key] = [
        (symbols.solid(accent, "square"), "Clear slope"),
        (symbols.solid(theme.FAINT_DOT, "square"), "No clear slope"),
    ]
    y_axis = Axis(0, totals.max() * 1.05, "count", heading)
    canvas = Canvas(size, x_axis, y_axis, words.numbers, legend if (clear < totals).any() else ())
    for place, (total, dark) in enumerate(zip(totals.tolist(), clear.tolist(), strict=True), start=int(first)):
        for bottom, top, fill in ((0, dark, accent), (dark, total, theme.FAINT_DOT)):
            if top > bottom:
                canvas.add("bars", x=(place + 0.05) * step, x2=(place + 0.95) * step, y=bottom, y2=top, fill=fill)
    if canvas.x.holds(0):
        canvas.upright(0)
    middle = f"half lie between {words.numbers.number(lower)} and {words.numbers.number(upper)}"
    return canvas.finish(f"Histogram over {values.size} groups of {title}: {middle}.")


def all_lines(groups: Sequence[GroupCharts], pooled: float | None, words: Phrases, size: Size) -> Plot:
    """Every group's line over its own range of the first predictor, and the line through all their rows."""
    model, lines = words.settings, [charts.own_range_curve for charts in groups]
    x, y = (np.concatenate(parts) for parts in zip(*(charts.points for charts in groups), strict=True))
    title = "{}" + words.adjustment
    heights = np.concatenate([line["fitted"] for line in lines])
    x_axis, named = column_axis(words, model.x[0], x), _notable(lines)
    if len(named) > 1 and all(lines[place]["x_value"][-1] == x.max() for place in named):
        x_axis = replace(x_axis, high=x_axis.widened(0.17)[1])  # Room for the names at the lines' ends.
    shows_pooled = pooled is not None and not words.has_other_terms
    legend: list[Key] = [("line", "One group’s fit"), *[("dashed", "All groups pooled")] * shows_pooled]
    is_flagged = np.concatenate([charts.rows["outlier"] | charts.rows["influential"] for charts in groups])
    rows = "Rows" if sum(charts.group.facts["n"] for charts in groups) <= _BACKGROUND_ROWS else "A sample of the rows"
    legend.append((symbols.solid(theme.FAINT_DOT).scaled(0.3), rows))
    canvas = Canvas(size, x_axis, column_axis(words, model.y, y, heights, title=title), words.numbers, legend)
    shown = np.random.default_rng(0).permutation(x.size)[:_BACKGROUND_ROWS]
    shown = np.union1d(shown, np.flatnonzero(is_flagged)[:_BACKGROUND_FLAGS])  # These explain the odd lines.
    canvas.dots(x[shown], y[shown], faint=True)
    if pooled is not None and shows_pooled:
        canvas.path("dashed", *_pooled_line(groups, pooled, words, x))
    for place, line in enumerate(lines):
        canvas.path("line" if place in named else "threads", line["x_value"], line["fitted"])
    for place in named:
        canvas.label(groups[place].group.facts["label"], lines[place]["x_value"][-1], lines[place]["fitted"][-1])
    subject = f"{words.label(model.y)} against {words.label(model.x[0])}"
    return canvas.finish(f"{subject}, with the fitted line of each of {len(groups)} groups.")


def thumbnails(groups: Sequence[GroupCharts], per_row: int, words: Phrases) -> tuple[list[Plot], bool]:
    """Small multiples, and whether they share their scales, which they do unless that would flatten most of them."""

    def axes(chosen: Sequence[GroupCharts]) -> tuple[Axis, Axis]:
        x = column_axis(words, words.settings.x[0], *(charts.points[0] for charts in chosen))
        heights = [values for charts in chosen for values in (charts.points[1], charts.own_range_curve["fitted"])]
        return replace(x, title=""), column_axis(words, words.settings.y, *heights)

    common, own = axes(groups), [axes([charts]) for charts in groups]
    shared = all(np.median([pair[side].length for pair in own]) > 0.45 * common[side].length for side in (0, 1))
    across = (theme.TEXT_WIDTH + theme.CHART_GAP) // per_row - theme.CHART_GAP
    size, plots = (across, 140 if len(groups) <= 9 else 102), []
    titles = shorten_all([charts.group.facts["label"] for charts in groups], theme.CHART_TEXT, 0.93 * across)
    for charts, pair, title in zip(groups, own, titles, strict=True):
        x_axis, y_axis = common if shared else pair
        plots.append(charts.thumbnail(size, x_axis, replace(y_axis, title=title)))
    return plots, shared


def slope_history(runs: Sequence[Record], x: str, words: Phrases, size: Size) -> Plot:
    """One group's slope and its interval in each run, oldest first."""
    effect, low, high = (
        np.array([math.nan if run[name] is None else words.effect(x, run[name]) for run in runs])
        for name in ("estimate", "reported_low", "reported_high")
    )
    when = np.array([run["data_end"] for run in runs], dtype=float)
    if words.settings.time and (np.diff(when) > 0).all():
        x_axis = replace(column_axis(words, words.settings.time, when), title="End of the run’s data")
    else:
        when = np.arange(1.0 - len(runs), 1)
        x_axis = Axis.around(when, ruler="count", title="Run (0 is this one)")
    y_axis = Axis.around(effect, low, high, title="Slope across runs")
    canvas = Canvas(size, x_axis, y_axis, words.numbers)
    canvas.band("outer_band", when, low, high)
    canvas.path("line", when, effect)
    for place, run in enumerate(runs):
        tip = f"{words.day(run['run_time'])}: {words.slope(x, run['estimate'])} {words.step(x)}"
        canvas.mark(symbols.solid(words.accent).scaled(0.6), when[place], effect[place], tip)
    first, last = (words.slope(x, run["estimate"]) for run in (runs[0], runs[-1]))
    return canvas.finish(f"The slope over the last {len(runs)} runs, from {first} to {last} {words.step(x)}.")


def _notable(lines: Sequence[Arrays]) -> list[int]:
    """The lines to name: all of a few, else the one that ends highest and the lowest of those that reach furthest."""
    if len(lines) <= _MOST_LINES_NAMED:
        return list(range(len(lines)))
    heights, reaches = (np.array([line[name][-1] for line in lines]) for name in ("fitted", "x_value"))
    furthest = np.flatnonzero(reaches == reaches.max())
    return [int(place) for place in dict.fromkeys([heights.argmax(), furthest[heights[furthest].argmin()]])]


def _pooled_line(groups: Sequence[GroupCharts], slope: float, words: Phrases, x: Floats) -> tuple[Floats, Floats]:
    """A least-squares line passes through the means, or else through the origin."""
    model = words.settings
    counts = [charts.group.facts["n"] for charts in groups]
    means = np.average([(c.group.sums.x_mean, c.group.sums.y_mean) for c in groups], axis=0, weights=counts)
    x_mean, y_mean = means if model.intercept else (0, 0)
    is_log_x = model.x[0] in model.log
    grid = (np.geomspace if is_log_x else np.linspace)(x.min(), x.max(), 60)
    line = y_mean + slope * ((np.log(grid) if is_log_x else grid) - x_mean)
    return grid, np.exp(line) if model.y in model.log else line

"""The one layered Altair chart of which every figure uses some layers.

Field names are fixed, and users' text appears only as data. Ticks, titles and legends are layers too: they need
Babel's numbers and dates, and Vega's own axes would take longer to draw than the rest of the chart.
"""

from collections.abc import Collection
from typing import Any

import altair as alt

from fitsheet.render import theme
from fitsheet.render.charts.plot import Plot


def standalone_chart(plot: Plot, accent: str) -> alt.LayerChart:
    """The plot with its data inline, for use outside the report."""
    chart = layered_chart(accent, plot.logs, plot.parameters(), plot.layers)
    sized: alt.LayerChart = chart.properties(
        datasets=plot.datasets(), width=plot.width, height=plot.height, description=plot.description
    )
    return sized


def layered_chart(
    accent: str, logs: tuple[bool, bool], parameters: dict[str, Any], only: Collection[str] | None = None
) -> alt.LayerChart:
    """Each layer reads the dataset of its own name. They are listed from back to front."""
    x_scale, y_scale = (
        {"type": "log" if log else "linear", "domain": {"expr": domain}, "nice": False, "zero": False}
        for log, domain in zip(logs, ("x_domain", "y_domain"), strict=True)
    )
    position = {
        "x": alt.X("x", type="quantitative", scale=x_scale, axis=None),
        "y": alt.Y("y", type="quantitative", scale=y_scale, axis=None, stack=None),
    }
    layers = [
        alt.Chart(alt.NamedData(name, format={"parse": None}), mark=mark, name=name).encode(**position, **channels)
        for name, (mark, channels) in _layers(theme.palette(accent)).items()
        if only is None or name in only
    ]
    variables = [alt.VariableParameter(name=name, value=value) for name, value in parameters.items()]
    config = {"view": {"stroke": None}, "font": theme.SANS}
    return alt.LayerChart(layer=layers, params=variables, config=config, autosize="none", padding=0)


def _layers(colours: theme.Palette) -> dict[str, tuple[dict[str, Any], dict[str, Any]]]:
    def mark(kind: str, **style: Any) -> dict[str, Any]:
        return {"type": kind, "invalid": None, "aria": False, **style}

    def path(kind: str, colour: str, **style: Any) -> dict[str, Any]:
        return mark(kind, color=colour, order=False, **style) | {"invalid": "break-paths-show-domains"}

    def text(**style: Any) -> dict[str, Any]:
        return mark("text", align=own("align"), baseline="alphabetic", fontSize=theme.CHART_TEXT) | style

    def own(field: str) -> dict[str, str]:
        return {"expr": f"datum.{field}"}

    box = {"x2": alt.X2("x2"), "y2": alt.Y2("y2")}
    band = {"y2": alt.Y2("y2")}
    words = {"text": alt.Text("text", type="nominal")}
    dot = {
        "strokeWidth": {"expr": "dot_size"},
        "strokeCap": "round",
    }  # One path draws them all, as dashes of no length.
    symbol = {name: own(name) for name in ("shape", "size", "fill", "stroke")}
    return {
        "zones": (mark("rect", color=theme.SHADE), box),
        "grid": (mark("rule", color=theme.HAIRLINE, strokeWidth=0.6), box),
        "outer_band": (path("area", colours.outer_band, orient="vertical"), band),
        "inner_band": (path("area", colours.inner_band, orient="vertical"), band),
        "bars": (mark("rect", fill=own("fill")), box),
        "guides": (mark("rule", color=theme.RULE, strokeWidth=0.8), box),
        "trail": (path("line", theme.FAINT_DOT, strokeWidth=0.9, strokeJoin="round"), {}),
        "faint_dots": (path("line", theme.FAINT_DOT, **dot), {}),
        "dots": (path("line", theme.DOT, **dot), {}),
        "threads": (path("line", colours.thread, strokeWidth=1.1, strokeJoin="round"), {}),
        "line": (path("line", colours.accent, strokeWidth=1.8, strokeJoin="round"), {}),
        "dashed": (path("line", theme.INK, strokeWidth=1.2, strokeDash=[4, 3]), {}),
        "spans": (mark("rule", stroke=own("stroke"), strokeWidth=1.3), box),
        "marks": (
            mark("point", strokeWidth=1.1, opacity=1, aria=True, **symbol),
            {"description": alt.Description("tip", type="nominal"), "tooltip": alt.Tooltip("tip", type="nominal")},
        ),
        "captions": (text(color=theme.MUTED), words),
        "labels": (text(color=theme.INK), words),
        "titles": (text(color=theme.INK, fontWeight=600, fontSize=theme.CHART_TEXT + 1), words),
    }

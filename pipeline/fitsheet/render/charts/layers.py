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
    position: dict[str, Any] = {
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


def _layers(colours: theme.Palette) -> dict[str, tuple[Any, dict[str, Any]]]:
    def mark(kind: str, **style: Any) -> dict[str, Any]:
        return {"type": kind, "invalid": None, "aria": False, **style}

    def path(kind: str, colour: str, **style: Any) -> dict[str, Any]:
        return mark(kind, color=colour, order=False, **style) | {"invalid": "break-paths-show-domains"}

    def own(field: str) -> dict[str, str]:
        return {"expr": f"datum.{field}"}

    box = {"x2": alt.X2("x2"), "y2": alt.Y2("y2")}
    band = {"y2": alt.Y2("y2")}
    type_style = {"align": own("align"), "fill": own("fill"), "fontWeight": own("weight"), "baseline": "alphabetic"}
    dot = {
        "strokeWidth": {"expr": "dot_size"},
        "strokeCap": "round",
    }  # One path draws them all, as dashes of no length.
    symbol = {name: own(name) for name in ("shape", "size", "fill", "stroke")}
    return {
        "zones": (mark("rect", color=theme.SHADE), box),
        "rules": (mark("rule", stroke=own("stroke"), strokeWidth=own("weight")), box),
        "outer_band": (path("area", colours.outer_band, orient="vertical"), band),
        "inner_band": (path("area", colours.inner_band, orient="vertical"), band),
        "bars": (mark("rect", fill=own("fill")), box),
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
        "texts": (mark("text", fontSize=theme.CHART_TEXT, **type_style), {"text": alt.Text("text", type="nominal")}),
    }

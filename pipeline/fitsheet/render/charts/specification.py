"""A plot as an Altair chart: the one definition, for the report and for notebooks.

Users' text appears only in titles and data. Vega-Lite would paste the title of a field or a tooltip into an expression,
so those keep our own names.
"""

from collections.abc import Callable
from typing import Any

import altair as alt

from fitsheet.render import theme
from fitsheet.render.charts.plot import TITLE_ROOM, Layer, Plot

_SCALES: dict[str, Any] = {"log": "log", "date": "utc"}
_TYPES = {"date": "temporal", "category": "nominal"}
_TIP_FORMATS: dict[str, Any] = {"date": {"format": "%x %X", "formatType": "utc"}, "year": {"format": "~f"}}
_BLOCK = "M-1,-.7H1V.7H-1Z"
_SWATCHES = {"area": _BLOCK, "rect": _BLOCK, "line": "stroke", "rule": "stroke"}
_SWATCH_SIZE, _DOT_SWATCH_SIZE = 120, 9


def altair_chart(plot: Plot, accent: str, data: Callable[[Layer], Any]) -> alt.LayerChart:
    """`data` gives a layer's table, with the columns of `Plot.table`, or its name."""
    tints = vars(theme.palette(accent))
    charts = [
        alt.Chart(data(layer), mark=_mark(layer, tints), encoding=_encoding(plot, layer), description=layer.style.name)
        for layer in plot.layers
    ]
    if plot.keys:
        charts.append(_legend(plot, tints))
    (width, height), title = plot.area, alt.Title(**plot.guides["title"])
    chart = alt.LayerChart(width=width, height=height, title=title, description=plot.description, config=_config(plot))
    chart.layer = [*charts]  # The constructor would copy them all twice, in search of parameters that we do not use.
    return chart


def _mark(layer: Layer, tints: dict[str, str]) -> alt.MarkDef:
    style = layer.style
    mark: dict[str, Any] = {"type": style.mark, "invalid": None, "aria": "note" in layer.columns}
    mark |= {"fill": tints.get(style.fill, style.fill), "stroke": tints.get(style.stroke, style.stroke)}
    if style.stroke != "transparent":
        mark |= {"strokeWidth": style.weight, "strokeDash": list(style.dash)}
    if style.mark in ("dots", "point"):
        mark |= {"type": "point", "shape": style.shape, "size": style.size, "opacity": 1}
    if style.mark in ("line", "area"):
        mark |= {"invalid": "break-paths-show-domains", "order": False, "orient": "vertical", "strokeJoin": "round"}
    if "y2" in layer.columns:
        mark["clip"] = True
    if style.mark == "text":
        mark |= {"align": "left", "baseline": "alphabetic", "dx": {"expr": "datum.dx"}, "dy": {"expr": "datum.dy"}}
    return alt.MarkDef(**mark)


def _encoding(plot: Plot, layer: Layer) -> alt.FacetedEncoding:
    channels: dict[str, Any] = {}
    tips = []
    for column, field in plot.fields(layer).items():
        ruler = plot.axes[column].ruler if column in plot.axes else "category"
        typed: dict[str, Any] = {"field": field, "type": _TYPES.get(ruler, "quantitative")}
        tips.append(alt.Tooltip(**typed, **_TIP_FORMATS.get(ruler, {})))
        if column in ("x", "y"):
            channel = alt.X if column == "x" else alt.Y
            channels[column] = channel(**typed, stack=None, **_scale_and_axis(plot, column))
        elif column in ("x2", "y2"):
            channels[column] = alt.SecondaryFieldDef(field=field)
        elif column == "text":
            channels["text"] = alt.Text(**typed)
        elif column == "note":
            channels["description"] = alt.Description(**typed)
    if layer.style.mark in ("dots", "point"):
        channels["tooltip"] = tips
    return alt.FacetedEncoding(**channels)


def _scale_and_axis(plot: Plot, name: str) -> dict[str, Any]:
    axis = plot.axes[name]
    guide: dict[str, Any] = {"title": None, **plot.guides[name]}
    if axis.ruler == "category":
        scale = alt.Scale(type="point", domain=axis.domain, padding=-axis.low, reverse=name == "y")
        guide |= {"grid": name == "y", "labelColor": theme.INK, "labelLimit": 0}
    else:
        scale = alt.Scale(type=_SCALES.get(axis.ruler, "linear"), domain=axis.domain, nice=False)
    if axis.ruler in ("number", "log"):
        guide["labelExpr"] = plot.locale["short_numbers"]
    return {"scale": scale, "axis": None if axis.ruler == "none" else alt.Axis(**guide)}


def _legend(plot: Plot, tints: dict[str, str]) -> alt.Chart:
    """A layer with no rows. Vega-Lite has no one legend for bands, lines and points, so this speaks for all."""
    styles, domain = list(plot.keys), list(plot.keys.values())
    looks: dict[str, list[Any]] = {
        "fill": [tints.get(style.fill, style.fill) for style in styles],
        "stroke": [tints.get(style.stroke, style.stroke) for style in styles],
        "strokeDash": [list(style.dash) for style in styles],
        "shape": [_SWATCHES.get(style.mark, style.shape) for style in styles],
        "size": [_SWATCH_SIZE if style.mark in _SWATCHES else max(style.size, _DOT_SWATCH_SIZE) for style in styles],
    }
    key = {"field": "key", "type": "nominal", "legend": {"title": None, **plot.guides["legend"]}}
    scale = {"type": "ordinal", "domain": domain}
    encoding: Any = {channel: key | {"scale": scale | {"range": own}} for channel, own in looks.items()}
    mark = alt.MarkDef("point", opacity=1)
    return alt.Chart(alt.InlineData([]), mark=mark, encoding=alt.FacetedEncoding(**encoding), description="legend")


def _config(plot: Plot) -> dict[str, Any]:
    """Text stands on its baseline, so that its place does not depend on its size."""
    labels = {"labelFontSize": theme.CHART_TEXT, "labelColor": theme.MUTED}
    titles = {"titleFontSize": theme.CHART_TEXT, "titleFontWeight": "normal", "titleColor": theme.INK}
    rule = {"domainColor": theme.RULE, "domainWidth": 0.8, "tickColor": theme.RULE, "tickWidth": 0.8, "tickSize": 3}
    x_text = {"labelPadding": 10, "labelSeparation": 6, "labelFlush": 6, "labelAngle": 0, "titleY": 26}
    grid = {"gridColor": theme.HAIRLINE, "gridWidth": 0.6}
    heading = {"fontSize": theme.CHART_TEXT, "fontWeight": 600, "color": theme.INK, "baseline": "alphabetic"}
    row = {"orient": "none", "direction": "horizontal", "columnPadding": 4, "rowPadding": 0}
    return {
        # vl-convert carries this font, and mismeasures the report's own, which takes its place there.
        "font": "Liberation Sans, Arial, sans-serif",
        "locale": plot.locale["definition"],
        "view": {"stroke": None},
        "title": {**heading, "anchor": "start", "orient": "none", "dy": 10 - TITLE_ROOM},
        "axis": {**labels, **titles, "translate": 0, "tickRound": False, "labelBaseline": "alphabetic"},
        "axisX": {**rule, **x_text, "grid": False, "titleBaseline": "alphabetic"},
        "axisY": {**grid, "labelPadding": 4, "labelOffset": 3, "labelOverlap": False, "domain": False, "ticks": False},
        "legend": {**labels, **row, "labelOffset": 3, "labelLimit": 0, "symbolStrokeWidth": 1.2},
        "text": {"fontSize": theme.CHART_TEXT},
    }

"""A plot as an Altair chart: the one definition, for the report and for notebooks.

Users' text appears only in titles and data. Vega-Lite would paste the title of a field or a tooltip into an expression,
so those keep our own names.
"""

from collections.abc import Callable
from typing import Any

import altair as alt

from fitsheet.render import theme
from fitsheet.render.charts.plot import KEY_GAP, TITLE_ROOM, Axis, Layer, Plot

_SCALES = {"log": "log", "date": "utc"}
_TYPES = {"date": "temporal", "category": "nominal"}
_BLOCK = "M-1,-.7H1V.7H-1Z"
_SWATCHES = {"area": _BLOCK, "rect": _BLOCK, "line": "stroke", "rule": "stroke"}
_SWATCH_SIZE, _DOT_SWATCH_SIZE = 120, 9


def altair_chart(plot: Plot, accent: str, data: Callable[[Layer], Any]) -> alt.LayerChart:
    """`data` gives a layer's table, with the columns of `plot.table`, or its name."""
    tints = vars(theme.palette(accent))
    positions = {"x": _position(plot, "x"), "y": _position(plot, "y")}
    charts = [
        alt.Chart(data(layer), mark=_mark(layer, tints), description=layer.style.name).encode(
            **_channels(plot, layer, positions)
        )
        for layer in plot.layers
    ]
    if plot.keys:
        charts.append(_legend(plot, tints))
    return alt.LayerChart(
        layer=charts,
        width=plot.area[0],
        height=plot.area[1],
        title=alt.Title(**plot.guides["title"]),
        description=plot.description,
        config=_config(plot),
    )


def _mark(layer: Layer, tints: dict[str, str]) -> alt.MarkDef:
    style = layer.style
    kind = "point" if style.mark == "dots" else style.mark
    mark: dict[str, Any] = {"type": kind, "invalid": None, "aria": "note" in layer.columns}
    if style.fill:
        mark["fill"] = tints.get(style.fill, style.fill)
    if style.stroke:
        mark["stroke"] = tints.get(style.stroke, style.stroke)
        mark |= {"strokeWidth": style.weight, "strokeDash": list(style.dash) or alt.Undefined}
    if kind == "point":
        mark |= {"shape": style.shape, "size": layer.size, "opacity": 1, "filled": not style.stroke}
    if kind in ("line", "area"):
        mark |= {"invalid": "break-paths-show-domains", "order": False, "orient": "vertical", "strokeJoin": "round"}
    if kind == "text":
        mark |= {"align": "left", "baseline": "alphabetic", "dx": {"expr": "datum.dx"}, "dy": {"expr": "datum.dy"}}
    return alt.MarkDef(**mark)


def _channels(plot: Plot, layer: Layer, positions: dict[str, dict[str, Any]]) -> dict[str, Any]:
    fields = plot.fields(layer)
    channels: dict[str, Any] = {}
    for name, start, end in (("x", alt.X, alt.X2), ("y", alt.Y, alt.Y2)):
        if name in fields:
            channels[name] = start(field=fields[name], **positions[name])
        if f"{name}2" in fields:
            channels[f"{name}2"] = end(field=fields[f"{name}2"])
    if layer.style.mark == "text":
        channels["text"] = alt.Text(field="text", type="nominal")
    if layer.style.mark in ("dots", "point"):
        axes = plot.axes(layer)
        channels["tooltip"] = [_tooltip(field, axes.get(name)) for name, field in fields.items()]
    if "note" in fields:
        channels["description"] = alt.Description(field="note", type="nominal")
    return channels


def _tooltip(field: str, axis: Axis | None) -> alt.Tooltip:
    if axis is None or axis.ruler in ("category", "year"):
        return alt.Tooltip(field=field, type="nominal")
    if axis.ruler == "date":
        return alt.Tooltip(field=field, type="temporal", format="%x %X", formatType="utc")
    return alt.Tooltip(field=field, type="quantitative", format=",.6~r")


def _position(plot: Plot, name: str) -> dict[str, Any]:
    axis: Axis = getattr(plot, name)
    guide: dict[str, Any] = {"title": None, **plot.guides[name]}
    if axis.ruler == "category":
        scale = alt.Scale(type="point", domain=axis.domain, padding=-axis.low, reverse=name == "y")
        guide |= {"grid": name == "y", "labelColor": theme.INK, "labelLimit": 0}
    else:
        kind: Any = _SCALES.get(axis.ruler, "linear")
        scale = alt.Scale(type=kind, domain=axis.domain, nice=False, clamp=True)
    if axis.ruler in ("number", "log"):
        guide["labelExpr"] = plot.notation.short_numbers
    if axis.ruler == "count":
        guide["tickMinStep"] = 1
    shown = None if axis.ruler == "none" else alt.Axis(**guide)
    return {"type": _TYPES.get(axis.ruler, "quantitative"), "scale": scale, "axis": shown, "stack": None}


def _legend(plot: Plot, tints: dict[str, str]) -> alt.Chart:
    """A layer with no rows. Vega-Lite has no one legend for bands, lines and points, so this speaks for all."""
    styles = list(plot.keys)
    looks: dict[str, list[Any]] = {
        "fill": [tints.get(style.fill or "", style.fill or "transparent") for style in styles],
        "stroke": [tints.get(style.stroke or "", style.stroke or "transparent") for style in styles],
        "strokeDash": [list(style.dash) or [1, 0] for style in styles],
        "shape": [_SWATCHES.get(style.mark, style.shape) for style in styles],
        "size": [_SWATCH_SIZE if style.mark in _SWATCHES else max(style.size, _DOT_SWATCH_SIZE) for style in styles],
    }
    key = {"field": "key", "type": "nominal", "legend": {"title": None, **plot.guides["legend"]}}
    domain = list(plot.keys.values())
    encoding: dict[str, Any] = {name: key | {"scale": {"domain": domain, "range": own}} for name, own in looks.items()}
    chart: alt.Chart = alt.Chart(alt.InlineData([]), description="legend").mark_point(opacity=1).encode(**encoding)
    return chart


def _config(plot: Plot) -> dict[str, Any]:
    labels = {"labelFontSize": theme.CHART_TEXT, "labelColor": theme.MUTED}
    axis = {**labels, "translate": 0, "tickRound": False, "labelBaseline": "alphabetic"}
    axis |= {"titleFontSize": theme.CHART_TEXT, "titleFontWeight": "normal", "titleColor": theme.INK}
    rule = {"domainColor": theme.RULE, "domainWidth": 0.8, "tickColor": theme.RULE, "tickWidth": 0.8, "tickSize": 3}
    x_labels = {"labelPadding": 10, "labelSeparation": 6, "labelFlush": 6, "labelOverlap": True, "labelAngle": 0}
    y_labels = {"labelPadding": 4, "labelOffset": 3, "labelOverlap": False}
    grid = {"gridColor": theme.HAIRLINE, "gridWidth": 0.6}
    heading = {"fontSize": theme.CHART_TEXT, "fontWeight": 600, "color": theme.INK, "baseline": "alphabetic"}
    keys = {"orient": "none", "direction": "horizontal", "gridAlign": "none", "columnPadding": KEY_GAP, "rowPadding": 0}
    return {
        "font": f"'{theme.SANS}', sans-serif",
        "locale": plot.notation.definition,
        "view": {"stroke": None},
        "title": {**heading, "anchor": "start", "orient": "none", "dy": 10 - TITLE_ROOM},
        "axis": axis,
        "axisX": {**rule, **x_labels, "grid": False, "titleY": 26, "titleBaseline": "alphabetic"},
        "axisY": {**grid, **y_labels, "domain": False, "ticks": False},
        "legend": {**labels, **keys, "labelOffset": 3, "labelLimit": 0, "symbolStrokeWidth": 1.2},
        "text": {"fontSize": theme.CHART_TEXT},
    }

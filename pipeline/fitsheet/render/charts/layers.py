"""What charts are made of. Shape tells the points apart, so they survive a grey printer."""

import math

import numpy as np
from numpy.typing import ArrayLike

from fitsheet.render import theme
from fitsheet.render.charts.plot import Axis, Layer, Style

_WHITE = "#ffffff"
BY_CROWD = 0  # The size of dots that are to be smaller, the more there are.

ROWS = Style("rows", "dots", fill=theme.DOT, size=BY_CROWD)
FAINT_ROWS = Style("rows", "dots", fill=theme.FAINT_DOT, size=BY_CROWD)
OUTLIERS = Style("outliers", "point", fill=theme.FLAG, shape="diamond", size=62)
KNOWN_OUTLIERS = Style("known_outliers", "point", fill=_WHITE, stroke=theme.MUTED, shape="diamond", size=48)
INFLUENTIAL = Style("influential", "point", stroke=theme.INK, size=105)
SINGLED_OUT = Style("singled_out", "point", stroke=theme.INK, shape="triangle-up", size=170)
OFF_FORECAST = Style("off_forecast", "point", stroke=theme.FLAG, shape="triangle-down", size=170)
PREDICTIONS = Style("predictions", "point", fill="accent", stroke="accent", shape="square")
EXTRAPOLATIONS = Style("extrapolations", "point", fill=_WHITE, stroke="accent", shape="square")
TIPS = Style("tips", "point")  # Unseen: they give a line its values on hover.
CLEAR = Style("clear", "point", fill="accent", stroke="accent")
UNCLEAR = Style("unclear", "point", fill=_WHITE, stroke=theme.MUTED)

LINE = Style("line", "line", stroke="accent", weight=1.8)
THREAD = Style("thin_line", "line", stroke="thread")
DASHED = Style("other_line", "line", stroke=theme.INK, weight=1.2, dash=(4, 3))
TRAIL = Style("actual", "line", stroke=theme.FAINT_DOT, weight=0.9)
REFERENCE = Style("reference", "rule", stroke="accent", weight=1)
MARKER = Style("marker", "rule", stroke=theme.RULE, weight=0.8)
INTERVALS = Style("intervals", "rule", stroke="accent", weight=1.3)

INNER_BAND = Style("inner_band", "area", fill="inner_band")
OUTER_BAND = Style("outer_band", "area", fill="outer_band")
ZONE = Style("beyond_the_data", "rect", fill=theme.SHADE)
ZONE_EDGE = Style("end_of_the_data", "rule", stroke=theme.FAINT_DOT, weight=1.3)
LABELS = Style("labels", "text", fill=theme.INK)


def layer(style: Style, **columns: ArrayLike) -> Layer:
    """Columns are in the data's own units. Only a line or a band keeps its undefined places, as gaps."""
    arrays = {name: np.asarray(values) for name, values in columns.items()}
    if not any(values.size for values in arrays.values()):  # Most of a chart's layers are empty.
        return Layer(style, {name: [] for name in arrays})
    places = [arrays[name].astype(float) for name in ("x", "y", "x2", "y2") if name in arrays]
    is_known = np.isfinite(places).all(axis=0)
    if style.mark in ("line", "area") and is_known.any():
        lists = {name: np.where(is_known, values, math.nan).tolist() for name, values in arrays.items()}
    else:
        lists = {name: values[is_known].tolist() for name, values in arrays.items()}
    return Layer(style, lists)


def within(axis: Axis, values: ArrayLike) -> ArrayLike:
    """For a line that may leave the frame: it is broken there. Bands and intervals are cut at the edge."""
    values = np.asarray(values, dtype=float)
    return np.where((axis.low <= values) & (values <= axis.high), values, math.nan)


def joined(*lines: ArrayLike) -> ArrayLike:
    """One coordinate of several lines, with a gap after each."""
    return np.concatenate([[], *(np.append(line, math.nan) for line in lines)])[:-1]

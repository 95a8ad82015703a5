"""The lines, bands and marks that a report's charts show, against its tables and against their mirror image."""

import re
from datetime import date
from itertools import pairwise

import numpy as np
import polars as pl
import pytest
import statsmodels.api as sm

from fitsheet.render import theme
from fitsheet.render.charts import layers
from fitsheet.render.text import width
from pictures import Drawn

AT = [20.0, 60.0]


def columns(plot, name):
    (found,) = (layer for layer in plot.layers if layer.style.name == name)
    return {column: np.array(values) for column, values in found.columns.items()}


def titled(plots, words):
    return [plot for plot in plots if words in plot.description]


def assert_near(chart, shown, true):
    """To a pixel."""
    assert shown == pytest.approx(true, abs=chart.plot.axes["y"].length / chart.plot.area[1])


@pytest.fixture(scope="module")
def shops():
    """The pooled line falls, though two shops' lines rise. Shop b has an outlier that is also influential."""
    chance, shop = np.random.default_rng(3), np.repeat([0, 1, 2], 24)
    x = chance.uniform(10, 30, shop.size) + 10 * shop
    y = 300 - 90 * shop + np.array([3, 2, 0])[shop] * x + chance.uniform(-12, 12, shop.size)
    x[30], y[30] = 55, 120
    months = [date(2020 + month // 12, month % 12 + 1, 1) for month in range(24)] * 3
    return pl.DataFrame({"shop": np.array(["a", "b", "c"])[shop], "x": x, "y": y, "z": x % 3, "month": months})


@pytest.fixture(scope="module")
def report(shops, fitted, composed):
    analysis = fitted(shops, {"by": "shop", "intervals": "classical"}, predict={"at": [{"x": x} for x in AT]})
    return analysis, composed(analysis)[1]


@pytest.mark.parametrize(("group", "shop"), list(enumerate("abc")))
def test_the_drawn_fit_is_the_least_squares_line_with_its_bands(shops, report, group, shop):
    analysis, plots = report
    rows = shops.filter(shop=shop)
    reference = sm.OLS(rows["y"].to_numpy(), sm.add_constant(rows["x"].to_numpy())).fit()
    chart = Drawn(*titled(plots, f"with the fitted line: {shop},"))

    x, y = chart.values(layers.LINE).T
    intercept, slope = analysis.results.coefficients.filter(group_id=group)["estimate"]
    assert_near(chart, y, intercept + slope * x)
    grid = np.linspace(x[0], x[-1], 50)
    for style, of_new_row in ((layers.INNER_BAND, False), (layers.OUTER_BAND, True)):
        outline = chart.values(style)
        edges = [np.interp(grid, *edge[edge[:, 0].argsort()].T) for edge in np.split(outline, 2)]
        true = reference.get_prediction(sm.add_constant(grid)).conf_int(obs=of_new_row).T
        assert_near(chart, np.sort(edges, axis=0), np.clip(true, chart.plot.axes["y"].low, chart.plot.axes["y"].high))


def test_rows_are_drawn_where_the_axes_say(advertising, composed):
    chart, rows = Drawn(composed(advertising)[1][0]), advertising.rows.collect()
    assert chart.values(layers.ROWS) == pytest.approx(rows.select("x_0", "y_value").to_numpy(), abs=0.3)
    assert chart.values(layers.PREDICTIONS) == pytest.approx(np.array([[320, 289.6]]), abs=0.3)
    assert columns(chart.plot, "beyond_the_data")["x"] == [350]
    assert {"Sales ($)", "Advertising spend ($)", "Extrapolation", "Beyond the data"} <= set(chart.texts)
    assert "Outlier" not in chart.texts


def test_a_full_legend_stays_in_the_chart_and_its_entries_apart(report):
    chart = Drawn(*titled(report[1], "with the fitted line: b,"))
    entries = chart.plot.guides["legend"]["values"]
    placed = [(float(text.get("y")), float(text.get("x")), text.text) for text in chart.root.iter("text")]
    keys = sorted((y, x, x + width(text, theme.CHART_TEXT)) for y, x, text in placed if text in entries)
    assert len(keys) == len(entries) >= 7
    assert all(y < chart.plot.height and end <= chart.plot.width for y, _, end in keys)
    assert all(y < next_y or end + 12 < start for (y, _, end), (next_y, start, _) in pairwise(keys))


def test_predictions_have_the_intervals_of_the_table(report):
    analysis, plots = report
    (fit,), table = titled(plots, "with the fitted line: c,"), analysis.results.predictions.filter(group_id=2)
    shown = columns(fit, "intervals")
    assert np.column_stack([*shown.values()]) == pytest.approx(
        table.select("x_0", "reported_low", "reported_high").to_numpy()
    )
    assert columns(fit, "extrapolations")["y"] == pytest.approx(table["fitted"].to_numpy())


def test_the_dashed_line_is_the_fit_without_the_influential_row(shops, report):
    chart = Drawn(*titled(report[1], "with the fitted line: b,"))
    others = shops.filter(pl.col("shop") == "b", pl.col("x") != 55)
    x, y = chart.values(layers.DASHED).T
    assert_near(chart, y, np.polyval(np.polyfit(others["x"], others["y"], 1), x))
    assert chart.values(layers.OUTLIERS) == pytest.approx(np.array([[55, 120]]), abs=0.5)


def test_the_pooled_line_is_one_fit_to_all_the_rows(shops, report):
    chart, pooled = Drawn(report[1][0]), np.polyfit(shops["x"], shops["y"], 1)
    x, y = chart.values(layers.DASHED).T
    assert np.ptp(x) > 30
    assert_near(chart, y, np.polyval(pooled, x))
    assert columns(*titled(report[1], "The slopes of"), "other_line")["x"] == [report[0].overview.slopes[0].common]


def test_each_slope_stands_by_its_name_with_its_interval(report):
    analysis, plots = report
    chart = Drawn(*titled(plots, "The slopes of"))
    table = analysis.results.coefficients.filter(term="x").with_columns(shop=pl.Series(["a", "b", "c"]))
    for name, own in (("clear", table.filter("significant")), ("unclear", table.filter(~pl.col("significant")))):
        own, points, bars = own.sort("estimate"), columns(chart.plot, name), columns(chart.plot, f"{name}_intervals")
        assert [chart.plot.axes["y"].names[place] for place in points["y"]] == own["shop"].to_list() != []
        assert points["x"] == pytest.approx(own["estimate"].to_numpy())
        assert bars["x2"] == pytest.approx(own["reported_high"].to_numpy())
        assert bars["x"] == pytest.approx(own["reported_low"].to_numpy(), abs=1)
    heights = {text.text: float(text.get("y")) for text in chart.root.iter("text")}
    assert sorted("abc", key=heights.get) == table.sort("estimate", descending=True)["shop"].to_list()


def test_a_forecast_has_the_band_of_the_table(shops, fitted, composed):
    analysis = fitted(
        shops.filter(shop="a"), {"x": "month", "time": "month", "season": "quarter"}, predict={"horizon": 4}
    )
    plot, table = composed(analysis)[1][0], analysis.results.predictions
    band = np.column_stack([*columns(plot, "inner_band").values()])
    assert band == pytest.approx(table.select("time_value", "reported_low", "reported_high").to_numpy())
    assert columns(plot, "line")["y"] == pytest.approx(table["reported_estimate"].to_numpy())


def test_charts_flag_the_rows_that_the_tables_do(stores, composed):
    plots = titled(composed(stores)[1], "with the fitted line:")
    for name, flag in (("outliers", "outlier"), ("influential", "influential")):
        tips = [tip for plot in plots for tip in columns(plot, name)["note"]]
        assert {int(re.search(r"row (\d+)", tip)[1]) for tip in tips} == set(stores.rows.filter(flag).collect()["row"])
    assert stores.results.flags["outlier"].any()


FLIPS = {
    "against its fitted value": (-1, -1),
    "and the forecast": (1, -1),
    "with the fitted line": (1, -1),
    "Actual and fitted": (1, -1),
    "Residuals over time": (1, -1),
    "The fit in small": (1, -1),
    "Actual against fitted": (-1, -1),
    "Residuals against fitted": (-1, -1),
    "Standardised residuals": (-1, -1),
    "Cook’s distance": (1, 1),
    "The slopes of": (-1, -1),
}


def places(plot, layer, signs=(1, 1)):
    """The ends of all that a layer draws, as shares of the axes from their middles, in no particular order."""
    x, y = (
        [sign * (np.array(axis.shares(layer.columns[name])) - 0.5) for name in names if name in layer.columns]
        or [np.zeros(len(layer))]
        for axis, names, sign in zip((plot.axes["x"], plot.axes["y"]), (("x", "x2"), ("y", "y2")), signs, strict=True)
    )
    ends = np.array([np.column_stack([across, up]) for across in x for up in y]).reshape(-1, 2)
    return np.array(sorted(ends[np.isfinite(ends).all(axis=1)].round(7).tolist()))


@pytest.mark.parametrize(
    ("model", "predict"),
    [
        ({}, {"at": [{"x": x} for x in AT]}),
        ({"x": ["x", "z"]}, {}),
        ({"x": "month", "time": "month", "season": "quarter"}, {"horizon": 4}),
    ],
)
def test_negating_y_flips_every_line_band_and_mark(shops, fitted, composed, model, predict):
    if "horizon" in predict:  # A series that is always positive is also forecast by its logarithm.
        shops = shops.with_columns(pl.col("y") - pl.col("y").mean().over("shop"))
    plots, mirrored = (
        composed(fitted(shops.with_columns(pl.col("y") * sign), {"by": "shop", **model}, predict=predict))[1]
        for sign in (1, -1)
    )
    assert len(plots) > 15
    for plot, mirror in zip(plots, mirrored, strict=True):
        signs = next(signs for words, signs in FLIPS.items() if words in plot.description)
        for axis, other, sign in zip(
            (plot.axes["x"], plot.axes["y"]), (mirror.axes["x"], mirror.axes["y"]), signs, strict=True
        ):
            if not axis.names:
                assert sorted([sign * axis.low, sign * axis.high]) == pytest.approx([other.low, other.high])
        for layer, other in zip(plot.layers, mirror.layers, strict=True):
            is_lopsided = layer.style == layers.LABELS or "triangle" in layer.style.shape
            if not is_lopsided:
                assert places(plot, layer, signs) == pytest.approx(places(mirror, other), abs=1e-5), layer.style.name

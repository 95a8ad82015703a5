"""A line through a U has no slope, and that must not be told as no effect."""

import numpy as np
import polars as pl
import pytest

import fitsheet
from fitting import finding, regress, slope
from reports import Published

CURVE = "y seems to change with x along a curve"


def u_shape(bend, groups=1, rows=600, seed=1):
    x = np.tile(np.linspace(-2, 2, rows), (groups, 1)).squeeze()
    return {"x": x, "y": 10 + bend * x * x + np.random.default_rng(seed).normal(size=x.shape)}


@pytest.mark.parametrize(("bend", "rows"), [(1, 600), (-1, 60), (0.14, 5000)], ids=["valley", "small hill", "faint"])
def test_a_curve_without_a_slope_is_told_as_a_curve(bend, rows, tmp_path):
    result = regress(u_shape(bend, rows=rows))
    assert slope(result)["claim"] == "curved"
    assert "bends" in finding(result, "linearity")["message"]
    published = Published(result, tmp_path)
    assert f"{CURVE}, with no clear slope overall" in published.text.lower()
    assert "the link seems to be a curve" in published.summary
    assert "little or no effect on" not in published.text


def test_a_flat_line_is_still_no_effect():
    assert slope(regress(u_shape(0, rows=5000)))["claim"] == "negligible"


def test_a_curve_with_a_slope_keeps_its_claim():
    data = u_shape(0.3)
    assert slope(regress(data | {"y": data["y"] + data["x"]}))["claim"] == "clear"


def test_only_the_x_that_bends_is_told_so():
    data = u_shape(1)
    result = regress({"x0": np.random.default_rng(2).normal(size=600), **data})
    assert slope(result)["claim"] == "curved"
    assert slope(result, "x0")["claim"] in ("unclear", "negligible")


def test_a_spread_that_widens_at_both_ends_is_seldom_taken_for_a_curve():
    x, noise = np.random.default_rng(5).normal(size=(2, 300, 300))
    assert (regress({"x": x, "y": np.abs(x) * noise}).coefficients.filter(term="x")["claim"] == "curved").mean() < 0.06


def test_unrelated_walks_are_seldom_taken_for_a_curve():
    x, y = np.random.default_rng(6).normal(size=(2, 300, 400)).cumsum(axis=2)
    slopes = regress({"t": np.arange(400), "x": x, "y": y}).coefficients.filter(term="x")
    assert (slopes["claim"] == "curved").mean() < 0.025


def test_an_interaction_of_others_is_not_laid_on_an_idle_x():
    x, x1, x2, noise = np.random.default_rng(3).normal(size=(4, 200, 150))
    result = regress({"x": x, "x1": x1, "x2": x2, "y": x1 + x2 + x1 * x2 + noise})
    assert (result.coefficients.filter(term="x")["claim"] == "curved").mean() < 0.03


@pytest.mark.parametrize(
    "settings", [{}, {"pool": True}, {"x": ["x", "other"]}], ids=["plain", "pooled", "beside another x"]
)
def test_groups_that_all_bend_say_so_together(settings, tmp_path):
    data = u_shape(1, groups=6, rows=80)
    data["other"] = np.random.default_rng(4).normal(size=(6, 80))
    assert f"in all 6 groups, {CURVE}" in Published(regress(data, **settings), tmp_path).text.lower()


def test_a_few_curves_among_flat_lines_are_counted(tmp_path):
    data = u_shape(np.array([[1], [0], [0]]), groups=3, rows=3000)
    assert "(little or no effect in 2; a curve in 1)" in Published(regress(data), tmp_path).text


@pytest.mark.parametrize("by", [[], ["g"]])
def test_a_brief_tells_it_too(by, tmp_path):
    data = {name: values.ravel() for name, values in u_shape(1, groups=3).items()} | {"g": np.repeat([*"abc"], 600)}
    result = fitsheet.analyse(pl.DataFrame(data), model={"y": "y", "x": "x", "by": by}, report={"audience": "manager"})
    text = Published(result, tmp_path).text.lower()
    assert CURVE in text
    assert "little or no" not in text

"""Cases whose answer is known without any software."""

import numpy as np
import polars as pl
import pytest

from fitting import finding, flagged, months, regress, slope


def test_advertising_line_and_its_extrapolation():
    data = {"x": [200, 250, 300, 350], "y": [180, 230, 280, 310]}
    result = regress(data, predict={"at": [{"x": 320}, {"x": 400}]})
    assert result.coefficients["estimate"].to_list() == pytest.approx([8, 0.88])
    assert result.predictions["fitted"].to_list() == pytest.approx([289.6, 360])
    assert result.predictions["extrapolation"].to_list() == ["none", "outside"]
    assert result.predictions["risk_message"][1] == "x is 50 above the data (200 to 350)."
    assert flagged(result) == []
    assert finding(result, "outliers")["message"] == "Too few rows to judge."
    assert result.rows["studentized_residual"].is_null().to_list() == [False, False, False, True]


def test_study_hours_line():
    result = regress({"x": [2, 4, 6, 8], "y": [70, 80, 85, 95]})
    assert result.coefficients["estimate"].to_list() == pytest.approx([62.5, 4])


def test_x_near_1e14_keeps_its_digits():
    result = regress({"x": np.linspace(1.9e14, 2.5e14, 10), "y": np.linspace(1, 0, 10)})
    assert slope(result)["estimate"] == pytest.approx(-1 / 6e13, rel=1e-13)
    assert result.groups["r_squared"].item() == 1


def test_bad_groups_are_skipped_each_with_its_reason():
    result = regress(
        {
            "g": ["good"] * 4 + ["flat"] * 4 + ["one"] + ["empty"] * 2,
            "x": [1, 2, 3, 4, 0.1, 0.1, 0.1, 0.1, 1, 1, 2],
            "y": [2, 4, 7, 8, 1, 2, 3, 4, 1, None, None],
        }
    )
    groups = result.groups.rows_by_key("g", named=True, unique=True)
    assert {name: group["status"] for name, group in groups.items() if group["verdict"]} == {"good": "fitted"}
    assert groups["flat"]["reason"] == "x is constant, so its slope cannot be estimated."
    assert groups["one"]["reason"] == "Too few rows: 1 usable row, and a model with 2 terms needs at least 3."
    assert groups["empty"]["reason"] == "No usable rows: every row was dropped."
    assert set(result.coefficients["g"]) == set(result.rows["g"]) == {"good"}


def test_collinear_terms_are_skipped():
    rng = np.random.default_rng(0)
    x1, x2 = rng.normal(size=(2, 2, 20))
    x2[0] = 0.1 * x1[0] + 7
    groups = regress({"x1": x1, "x2": x2, "y": rng.normal(size=(2, 20))}).groups
    assert groups["status"].to_list() == ["skipped", "fitted"]
    assert groups["reason"][0].startswith("x2 is collinear")


def test_rows_keep_their_input_numbers():
    result = regress({"x": [1, 2, None, 4, 5, 6], "y": [1, 3, 2, 5, 4, 7]})
    assert result.rows["row"].to_list() == [1, 2, 4, 5, 6]


def test_constant_y_gives_no_absurd_statistic():
    result = regress({"x": np.arange(12) / 10, "y": np.full(12, 0.1)})
    group = result.groups.row(0, named=True)
    assert (group["r_squared"], group["f_statistic"], group["sigma"]) == (None, None, 0)
    assert (slope(result)["estimate"], slope(result)["significant"]) == (0, False)
    assert "never varies" in group["reason"]


def test_perfect_fit_gives_no_absurd_statistic():
    x = np.arange(30) / 7
    result = regress({"x": x, "y": 1000 + 0.3 * x})
    group = result.groups.row(0, named=True)
    assert (group["r_squared"], group["sigma"], group["shapiro_p"], slope(result)["t_value"]) == (1, 0, None, None)
    assert slope(result)["significant"]
    assert flagged(result) == flagged(result, "influential") == []


def test_date_slope_is_per_day_and_its_intercept_is_not_interpreted():
    dates = months(24)
    wobble = np.resize([1, -1, -1, 1], 24) / 1000
    result = regress({"t": dates, "y": 0.5 * dates.astype(float) + wobble}, x="t")
    assert slope(result, "t")["estimate"] == pytest.approx(0.5, abs=1e-6)
    assert result.coefficients["interpretable"].to_list() == [False, True]


def test_a_slope_over_days_is_not_quoted_per_year():
    hours = np.datetime64("2024-03-01T00", "us") + np.arange(120) * np.timedelta64(1, "h")
    y = np.arange(120) / 24 + np.resize([0.1, -0.1, 0], 120) + 30 * (np.arange(120) == 119)
    assert finding(regress({"t": hours, "y": y}, x="t"), "influence")["message"].endswith("per day.")


def test_log_predictions_come_back_in_original_units():
    x = np.arange(1.0, 11)
    result = regress({"x": x, "y": 5 * x**-1.5}, log=["x", "y"], predict={"at": {"x": 4}})
    assert slope(result, "log(x)")["estimate"] == pytest.approx(-1.5)
    assert result.predictions.select("x", "fitted").row(0) == pytest.approx((4, 5 / 8))


def test_edwards_rests_on_three_partial_sales(sales):
    edwards = sales.dataset.labels.filter(label="Edwards")["group_id"].item()
    flags = sales.results.flags.filter(group_id=edwards)
    assert set(flags.filter("influential", "outlier")["row"]) == {1499, 2181, 2182}
    group = sales.results.groups.filter(group_id=edwards).row(0, named=True)
    assert group["reason"] == "Without 3 influential rows, the slope is $78.27, not $40.03, per sq ft."
    assert (group["verdict"], group["attention_rank"]) == ("unreliable", 1)
    skipped = sales.dataset.labels.join(sales.results.groups.filter(pl.col("status") == "skipped"), on="group_id")
    assert set(skipped["label"]) == {"Landmark", "Green Hills"}

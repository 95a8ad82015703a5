"""Outliers and influential rows, on data whose truth is known."""

import re

import numpy as np
import polars as pl
import pytest

import fitsheet
from fitting import finding, flagged, months, regress


@pytest.fixture
def rng():
    return np.random.default_rng(11)


def share_with_a_flag(result):
    return (result.groups["outlier_count"] > 0).mean()


@pytest.mark.parametrize(("n", "fan", "limit"), [(12, False, 0.06), (100, False, 0.05), (100, True, 0.06)])
def test_clean_groups_are_rarely_flagged(rng, n, fan, limit):
    x = rng.uniform(1, 10, (600, n))
    assert share_with_a_flag(regress({"x": x, "y": x + rng.normal(size=x.shape) * (x if fan else 1)})) < limit


def test_counts_that_are_mostly_zero_are_not_flagged(rng):
    x = rng.integers(1, 6, (100, 80))
    assert share_with_a_flag(regress({"x": x, "y": rng.poisson(0.1 * x)})) < 0.05


def test_a_masked_cluster_is_found_and_priced(rng):
    x = np.append(rng.normal(20, 0.3, 10), rng.uniform(1, 10, 90))
    y = np.where(x > 15, 15, 2 * x) + rng.normal(size=100)
    result = regress({"x": x, "y": y})
    assert flagged(result) == flagged(result, "influential") == list(range(1, 11))
    assert result.coefficients["estimate_without_influential"].to_list() == pytest.approx(
        np.polyfit(x[10:], y[10:], 1)[::-1]
    )
    assert result.rows["y_expected"][:10].to_list() == pytest.approx(np.polyval(np.polyfit(x[10:], y[10:], 1), x[:10]))
    assert result.groups.select("verdict", "verdict_check").row(0) == ("unreliable", "influence")


@pytest.mark.parametrize("shift", [0, 1])
def test_among_forty_predictors_a_cluster_that_leans_on_all_of_them_is_found(rng, shift):
    x = rng.normal(size=(40, 6, 600))
    x[:, :, :60] += shift
    y = x.sum(axis=0) + rng.normal(size=(6, 600))
    y[:, :60] += 100 * shift
    names = [f"x{place}" for place in range(40)]
    result = regress({**dict(zip(names, x, strict=True)), "y": y}, x=names)
    is_flagged = result.rows.sort("row")["outlier"].to_numpy().reshape(6, 600)
    assert is_flagged[:, :60].mean() == pytest.approx(shift, abs=0.01)
    assert is_flagged[:, 60:].sum() <= 1


@pytest.mark.parametrize(("rows", "predictors"), [(22, 15), (48, 15)])
def test_gross_errors_are_found_among_many_terms_and_few_rows(rng, rows, predictors):
    x = rng.normal(size=(predictors, 30, rows))
    y = x.sum(axis=0) + rng.normal(size=(30, rows))
    y[:, :2] += 10_000
    result = regress({**{f"x{place}": values for place, values in enumerate(x)}, "y": y})
    assert result.rows.sort("row")["outlier"].to_numpy().reshape(30, rows)[:, :2].mean() > 0.95


@pytest.mark.parametrize("switches", [3, 14])
def test_rare_switches_do_not_let_a_cluster_rejoin(rng, switches):
    x, on = rng.normal(size=(60, 200)), (rng.random((switches, 60, 200)) < 0.03) * 1.0
    y = x + on.sum(axis=0) + rng.normal(size=x.shape)
    x[:, :20] += 10
    result = regress({"x": x, **{f"x{place}": values for place, values in enumerate(on)}, "y": y})
    is_flagged = result.rows.sort("row")["outlier"].to_numpy().reshape(x.shape)
    assert is_flagged[:, :20].mean() > 0.8
    assert is_flagged[:, 20:].any(axis=1).mean() < 0.08


def test_a_far_row_on_the_line_is_no_outlier(rng):
    x = np.append(40, rng.uniform(1, 10, 50))
    result = regress({"x": x, "y": 2 * x + rng.normal(size=51)})
    assert flagged(result) == flagged(result, "influential") == []


@pytest.mark.parametrize("column", ["x", "y"])
def test_a_sentinel_value_is_the_only_flag(rng, column):
    x = rng.uniform(1, 10, 60)
    data = {"x": x, "y": 2 * x + rng.normal(size=60)}
    data[column][7] = 999_999_999
    assert flagged(regress(data)) == [8]


def test_a_curve_through_a_wild_x_is_no_excuse_for_it():
    for seed in range(8):
        rng = np.random.default_rng(seed)
        x = rng.uniform(1, 10, 60)
        y = 2 * x + rng.normal(size=60)
        x[7] = 999_999_999
        result = regress({"x": x, "y": y})
        assert 8 in flagged(result)
        assert not result.alternatives["recommended"].any()


def test_one_typo_in_an_exact_line():
    y = 0.3 * np.arange(20)
    y[5] += 2
    result = regress({"x": np.arange(20), "y": y})
    assert flagged(result) == [6]
    assert (
        finding(result, "outliers")["message"]
        == "Row 6 lies 2 above what the other rows predict. Without it the fit is exact."
    )


@pytest.mark.parametrize("rows", [40, 300])
def test_the_rounding_beside_a_typo_is_no_pattern(rng, rows):
    x = rng.normal(5, 1, (30, rows))
    y = 2 + 3 * x
    y[:, 5] += 100
    told = regress({"x": x, "y": y}).findings.filter(pl.col("level").is_in(["note", "warning"]))
    assert set(told["check"]) <= {"outliers", "influence"}
    assert told.filter(check="outliers")["message"].str.ends_with("the fit is exact.").sum() == 30


def test_a_huge_typo_does_not_make_the_other_rows_exact(rng):
    x = rng.normal(size=100)
    y = x + rng.normal(size=100)
    y[5] = 1.234e10
    assert re.search(r"typical error is (0\.9|1\.[01])", finding(regress({"x": x, "y": y}), "outliers")["message"])


def test_long_weighted_groups_of_unequal_size_expect_what_a_fit_to_the_other_rows_does(rng):
    sizes = [260, 300]
    x, weight = rng.normal(size=560), rng.uniform(1, 3, 560)
    y = 2 * x + rng.normal(size=560) / np.sqrt(weight)
    y[[5, 400]] += 30
    frame = pl.DataFrame({"g": np.repeat(["a", "b"], sizes), "x": x, "y": y, "w": weight})
    rows = fitsheet.analyse(frame, model={"y": "y", "x": "x", "by": "g", "weights": "w"}).rows
    assert rows.filter("outlier")["row"].to_list() == [6, 401]
    for row, group in ((5, np.arange(260)), (400, np.arange(260, 560))):
        others = group[group != row]
        line = np.polyfit(x[others], y[others], 1, w=np.sqrt(weight[others]))
        assert rows["y_expected"][row] == pytest.approx(np.polyval(line, x[row]), rel=1e-9)


def test_a_slope_that_rests_on_one_row(rng):
    result = regress({"x": [8] * 10 + [19], "y": [*rng.normal(7, 1, 10), 12.5]})
    assert result.groups.select("verdict", "reason").row(0) == (
        "unreliable",
        "Without row 11, the slope cannot be estimated at all.",
    )


def test_a_row_that_tips_significance_is_named(rng):
    x = rng.normal(size=(200, 30))
    findings = regress({"x": x, "y": 0.4 * x + rng.normal(size=x.shape)}, intervals="classical").findings
    tipped = findings.filter(pl.col("message").str.contains("would include zero")).row(0, named=True)
    row = int(tipped["message"].split("row ")[2].split(",")[0]) - 1
    assert row // 30 == int(tipped["g"])


def test_textbook_rules_are_selectable(rng):
    result = regress(
        {"x": rng.normal(size=100), "y": rng.normal(size=100)},
        checks={"outlier_rule": "residual", "influence_rule": "cooks"},
    )
    standardised = pl.col("residual") / result.groups["sigma"].item() / (1 - pl.col("leverage")).sqrt()
    assert flagged(result) == flagged(result, standardised.abs() > 2) != []
    assert flagged(result, "influential") == flagged(result, pl.col("cooks_distance") > 4 / 100) != []


def test_bonferroni_rule(rng):
    y = np.append(6, rng.normal(size=49))
    assert flagged(regress({"x": rng.normal(size=50), "y": y}, checks={"outlier_rule": "bonferroni"})) == [1]


def test_an_acknowledged_outlier_stops_asking_for_attention(rng):
    x = np.linspace(0, 10, 41)
    frame = pl.DataFrame({"id": np.arange(41).astype(str), "x": x, "y": x + rng.normal(size=41) + 40 * (x == 5)})
    model = {"y": "y", "x": "x", "id": "id"}
    known = fitsheet.analyse(frame, model=model, acknowledge=[{"rows": {"id": "20"}, "note": "A promotion"}])
    assert fitsheet.analyse(frame, model=model).groups["verdict_check"].item() == "outliers"
    assert (known.groups["verdict"].item(), flagged(known)) == ("sound", [21])


def test_an_outlier_in_a_seasonal_model_does_not_drag_its_month_along(rng):
    y = 10 * np.sin(np.arange(60) * np.pi / 6) + rng.normal(size=60)
    y[30] += 40
    assert flagged(regress({"t": months(60), "y": y}, x="t", season="month")) == [31]


@pytest.mark.parametrize("rare_switches", [1, 2])
def test_the_rows_of_a_rare_switch_do_not_hide_a_row_that_turns_the_slope(rare_switches):
    draw = np.random.default_rng(0).normal
    x = draw(size=50)
    y = x / 2 + draw(size=50) / 2
    x[0], y[0] = 5, -9
    switches = {f"x_{number}": (np.arange(50) // 2 == 5 + number) * 1.0 for number in range(rare_switches)}
    result = regress({"x": x, "y": y, **switches})
    assert flagged(result, "influential") == [1]
    assert result.groups["verdict"].item() == "unreliable"
    assert "changes sign" in finding(result, "influence")["message"]


def test_a_claim_that_rests_on_two_rows_is_unreliable_beside_a_milder_outlier():
    draw = np.random.default_rng(0).normal
    x, switch = draw(size=50), (np.arange(50) // 2 == 5) * 1.0
    y = x + 8 * switch + draw(size=50) / 4
    x[0], y[0] = 3, 0
    result = regress({"x": x, "y": y, "x_switch": switch})
    assert flagged(result, "influential") == [11, 12]
    assert result.groups["verdict"].item() == "unreliable"

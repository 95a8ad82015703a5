"""Controls, categories, weights and clusters, beside statsmodels to a relative 1e-7."""

import numpy as np
import pandas as pd
import polars as pl
import pytest
import statsmodels.formula.api as smf
from polars.testing import assert_frame_equal
from statsmodels.stats.anova import anova_lm

import fitsheet
from fitsheet.errors import ConfigError
from fitting import finding, months, regress, slope


@pytest.fixture(scope="module")
def staff():
    draw, rows = np.random.default_rng(3), 600
    frame = pd.DataFrame(
        {
            "x": draw.uniform(0, 30, rows),
            "age": draw.uniform(20, 60, rows),
            "rank": draw.choice(["junior", "middle", "senior"], rows, p=[0.2, 0.5, 0.3]),
            "office": [f"office {number}" for number in draw.integers(0, 45, rows)],
            "team": draw.integers(0, 40, rows),
            "size": draw.uniform(1, 9, rows),
        }
    )
    shared = draw.normal(0, 3, 45)[frame["office"].str[7:].astype(int)] + draw.normal(0, 2, 40)[frame["team"]]
    noise = draw.normal(0, 2, rows) / np.sqrt(frame["size"])
    return frame.assign(y=50 + 2 * frame["x"] - 0.3 * frame["age"] + 8 * (frame["rank"] == "senior") + shared + noise)


def fit(frame, predict=None, **model):
    return fitsheet.analyse(frame, model={"y": "y", "x": "x", **model}, predict=predict or {})


@pytest.mark.parametrize("weights", [None, "size"])
@pytest.mark.parametrize(
    ("controls", "formula"),
    [
        (["age"], "age"),
        (["age", "rank"], "age + rank"),
        (["office", "rank"], "office + rank"),
        (["office", "team", "age"], "office + C(team) + age"),
    ],
)
def test_the_slope_the_rows_and_a_prediction_are_those_of_the_full_model(staff, controls, formula, weights):
    point = staff.iloc[[7]].assign(x=11.0)
    at = point[["x", *controls, *filter(None, [weights])]].astype(str).to_dict("records")
    categories = ["team"] if "team" in controls else []
    result = fit(staff, {"at": at}, controls=controls, categories=categories, weights=weights)
    want = smf.wls(f"y ~ x + {formula}", staff, weights=staff[weights] if weights else 1.0).fit()
    got, group, predicted = slope(result), result.groups.row(0, named=True), result.predictions.row(0, named=True)

    assert (got["estimate"], got["std_error"]) == pytest.approx((want.params["x"], want.bse["x"]), rel=1e-7)
    statistics = group["r_squared"], group["sigma"], group["f_statistic"], group["residual_df"]
    assert statistics == pytest.approx((want.rsquared, np.sqrt(want.scale), want.fvalue, want.df_resid), rel=1e-7)
    assert result.rows["residual"].to_numpy() == pytest.approx(want.resid.to_numpy(), abs=1e-7)
    interval = want.get_prediction(point, weights=point[weights] if weights else 1.0).summary_frame().iloc[0]
    assert predicted["fitted"] == pytest.approx(interval["mean"], rel=1e-7)
    if "team" not in controls:  # With two absorbed categories, leverage is approximate.
        design = want.model.wexog
        assert result.rows["leverage"].to_numpy() == pytest.approx(np.diag(design @ np.linalg.pinv(design)), abs=1e-9)
        assert predicted["pi_high"] == pytest.approx(interval["obs_ci_upper"], rel=1e-7)


def test_a_category_is_given_as_differences_from_its_commonest_level_with_one_test(staff):
    result = fit(staff, x="rank", controls="age")
    want = smf.ols("y ~ C(rank, Treatment('middle')) + age", staff).fit()
    senior = slope(result, "rank[senior]")
    assert result.coefficients["term"].to_list() == ["intercept", "rank[junior]", "rank[senior]", "age"]
    assert senior["estimate"] == pytest.approx(want.params.iloc[2], rel=1e-7)
    whole = slope(
        fitsheet.analyse(staff, model={"y": "y", "x": "rank", "controls": "age", "intervals": "classical"}),
        "rank[junior]",
    )
    assert whole["joint_p_value"] == pytest.approx(anova_lm(want, typ=2)["PR(>F)"].iloc[0], rel=1e-6)
    other_way = slope(fit(staff, x="rank", controls="age", baseline={"rank": "Senior"}), "rank[middle]")
    assert other_way["estimate"] == pytest.approx(-senior["estimate"])
    assert result.rows["rank"].to_list() == staff["rank"].to_list()


def test_a_control_that_a_point_leaves_out_is_at_its_mean(staff):
    result = fit(staff, {"at": {"x": staff["x"].mean()}}, controls=["age", "rank", "office"])
    assert result.predictions["fitted"].item() == pytest.approx(staff["y"].mean())


@pytest.mark.parametrize("column", ["rank", "office"])
def test_a_new_level_is_an_extrapolation(staff, column):
    point = fit(staff, {"at": {"x": 10, column: "Mars"}}, controls=column).predictions.row(0, named=True)
    assert (point["extrapolation"], point["fitted"], point[column]) == ("outside", None, "Mars")
    assert point["risk_message"] == f"The data hold no row whose {column} is Mars."


def test_an_idle_control_is_left_out_with_a_note(staff):
    result = fit(staff.assign(never=0, months=12 * staff["age"]), controls=["never", "age", "months"])
    assert slope(result)["estimate"] == pytest.approx(slope(fit(staff, controls="age"))["estimate"])
    assert result.coefficients["term"].to_list() == ["intercept", "x", "age"]
    assert finding(result, "left_out")["message"] == (
        "never never varies here, so it is left out. The other terms determine months here, so it is left out."
    )


def test_one_of_several_x_may_be_idle(staff):
    result = fit(staff.assign(never=0), x=["never", "x"])
    assert result.coefficients["term"].to_list() == ["intercept", "x"]
    assert result.groups["verdict"].item() == "sound"


@pytest.mark.parametrize("control", ["rank", "office"])
def test_an_x_that_the_controls_determine_has_no_slope(staff, control):
    with pytest.raises(fitsheet.FitsheetError, match="x is collinear with the other terms"):
        fit(staff.assign(x=staff.groupby(control)["x"].transform("mean")), controls=control)


def test_rare_levels_do_not_condemn_the_fit(staff):
    frame = staff.assign(y=staff["x"] + np.random.default_rng(1).normal(size=len(staff)), pool=0)
    frame.loc[:2, "rank"], frame.loc[5:6, "pool"] = ["owner", "owner", "founder"], 1
    for model in ({"controls": ["rank", "pool"]}, {"x": ["x", "rank"]}):
        assert fit(frame, **model).groups["verdict"].item() == "sound"


@pytest.mark.parametrize(("members", "is_thin"), [(1, True), (3, True), (12, False)])
@pytest.mark.parametrize("model", [{}, {"baseline": {"x": "member"}}], ids=["level", "baseline"])
def test_a_gap_that_rests_on_a_few_rows_is_not_sound(members, is_thin, model):
    is_member = np.arange(80) < members
    y = 10 + 5 * is_member + np.random.default_rng(2).normal(size=80)
    group = regress({"x": np.where(is_member, "member", "other"), "y": y}, **model).groups.row(0, named=True)
    assert (group["verdict"] != "sound") == is_thin
    said = finding(regress({"x": is_member * 1.0, "y": y}), "sample_size")["message"] or ""
    assert (f"rests on only {members} row" in said) == is_thin


def test_the_powers_of_a_curve_have_one_test_even_far_from_zero(staff):
    frame = staff.assign(year=2000 + staff["x"], y=staff["age"] + np.random.default_rng(1).normal(0, 3, len(staff)))
    model = {"y": "y", "x": "year", "controls": "age", "degree": 3, "intervals": "classical"}
    curved, flat = (smf.ols(f"y ~ age{more}", frame).fit() for more in (" + x + I(x**2) + I(x**3)", ""))
    got = slope(fitsheet.analyse(frame, model=model), "year")["joint_p_value"]
    assert got == pytest.approx(curved.compare_f_test(flat)[1], rel=1e-6)
    robust = [fitsheet.analyse(frame, model=model | {"x": x, "intervals": "hc3"}) for x in ("x", "year")]
    assert slope(robust[0], "x")["joint_p_value"] == pytest.approx(slope(robust[1], "year")["joint_p_value"])


@pytest.mark.parametrize("listed", [{"categories": "team"}, {"baseline": {"team": "3"}}])
def test_the_time_is_refused_as_a_category_and_not_fitted_as_a_line(staff, listed):
    with pytest.raises(ConfigError, match="names 'team', which as `time` is read as a number or a date"):
        fit(staff, controls="team", time="team", **listed)


def test_a_group_that_is_worked_in_blocks_of_rows_gives_the_same_tables(monkeypatch):
    draw = np.random.default_rng(6)
    x = draw.normal(size=(10, 2500))
    columns = {f"x{place}": values for place, values in enumerate(x)}
    columns["y"] = x.sum(axis=0) + draw.standard_t(3, 2500) * np.exp(x[0] / 4)
    whole = regress(columns)
    monkeypatch.setattr("fitsheet.stats.algebra._CELLS_UNCUT", 0)
    monkeypatch.setattr("fitsheet.stats.algebra._CELLS_IN_A_BLOCK", 0)
    in_blocks = regress(columns)
    for table in ("groups", "coefficients", "rows", "findings"):
        assert_frame_equal(getattr(in_blocks, table), getattr(whole, table), rel_tol=1e-7)


def test_an_outlier_is_judged_by_its_weight(staff):
    draw = np.random.default_rng(5)
    size = np.where(np.arange(200) % 2, 100.0, 1.0)
    x, errors = draw.uniform(0, 9, 200), draw.uniform(-1, 1, 200) / np.sqrt(size)
    errors[[10, 11]] = 0.9
    result = fit(pl.DataFrame({"x": x, "y": x + errors, "size": size}), weights="size")
    (flagged,) = result.rows.filter("outlier").to_dicts()
    assert (flagged["row"], flagged["y_expected"]) == (12, pytest.approx(x[11], abs=0.02))
    assert "0.9" in finding(result, "outliers")["message"] or "0.89" in finding(result, "outliers")["message"]


def test_clusters_give_the_jackknife_s_error(staff):
    frame = staff.assign(x=staff.groupby("office")["x"].transform("mean") + staff["x"] / 30)
    got = slope(fit(frame, cluster="office"))
    without = [
        np.polyfit(rest["x"], rest["y"], 1)[0]
        for office in set(frame["office"])
        for rest in [frame[frame["office"] != office]]
    ]
    jackknife = np.sqrt(44 / 45 * ((np.array(without) - got["estimate"]) ** 2).sum())
    assert got["reported_std_error"] == pytest.approx(max(jackknife, got["std_error"]), rel=1e-6)
    assert got["interval_method"] == "cluster"
    assert got["df"] <= 44


@pytest.mark.parametrize(("rows", "claim"), [(20, "unclear"), (5000, "negligible")])
def test_only_a_narrow_interval_rules_an_effect_out(rows, claim):
    x, y = np.random.default_rng(2).normal(size=(2, rows))
    assert slope(fit(pl.DataFrame({"x": x, "y": y})))["claim"] == claim


def test_an_outlier_does_not_taint_its_absorbed_level():
    draw = np.random.default_rng(7).normal
    shop, x = np.repeat(np.arange(50), 6), draw(size=300)
    y = 3 * shop + x + draw(size=300) + 300 * (np.arange(300) == 7)
    flagged = regress({"x": x, "y": y, "shop": shop}, controls="shop", categories="shop").rows.filter("outlier")
    assert flagged["row"].to_list() == [8]
    assert flagged["y_expected"].item() == pytest.approx(3 + x[7], abs=2)


def test_a_category_may_have_the_name_and_the_levels_of_the_season():
    draw = np.random.default_rng(8)
    columns = {"t": months(60), "x": draw.normal(size=60), "y": draw.normal(size=60)}
    columns["quarter"] = draw.choice(["Q1", "Q2"], 60, p=[0.7, 0.3])
    terms = regress(columns, controls="quarter", season="quarter").coefficients["term"]
    assert {"`quarter`[Q2]", "quarter[Q2]"} <= set(terms)

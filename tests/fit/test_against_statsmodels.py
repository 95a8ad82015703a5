"""Every classical statistic beside statsmodels and SciPy, to a relative 1e-7, on groups of uneven size."""

import numpy as np
import pandas as pd
import polars as pl
import pytest
import statsmodels.api as sm
from hypothesis import given, settings
from hypothesis import strategies as st
from numpy.testing import assert_allclose
from scipy import stats
from statsmodels.stats import diagnostic, outliers_influence, stattools

from fitting import months, regress


def close(ours, theirs):
    assert_allclose(np.asarray(ours, dtype=float), theirs, rtol=1e-7, atol=1e-9)


def compare_group(result, name, y, design, point, intercept):
    fit = sm.OLS(y, design).fit(method="qr")
    n, influence = len(y), fit.get_influence()
    group = result.groups.filter(g=name).row(0, named=True)
    expected = {
        "r_squared": fit.rsquared,
        "adj_r_squared": fit.rsquared_adj,
        "sigma": fit.scale**0.5,
        "f_statistic": fit.fvalue,
        "f_p_value": fit.f_pvalue,
        "press": influence.ess_press,
        "durbin_watson": stattools.durbin_watson(fit.resid),
    }
    powers = np.column_stack([design, fit.fittedvalues**2, fit.fittedvalues**3])
    expected["reset_p"] = sm.OLS(y, powers).fit(method="qr").compare_f_test(fit)[1]
    lagged = sm.OLS(fit.resid, np.column_stack([design, np.append(0, fit.resid[:-1])])).fit()
    expected["breusch_godfrey_p"] = stats.chi2.sf(n * (1 - lagged.ssr / fit.ssr), 1)
    if intercept:
        expected["breusch_pagan_p"] = diagnostic.het_breuschpagan(fit.resid, design)[1]
    close([group[key] for key in expected], list(expected.values()))
    assert group["shapiro_p"] == pytest.approx(stats.shapiro(fit.resid).pvalue, abs=1e-6)

    terms = result.coefficients.filter(g=name)
    close(
        terms.select("estimate", "std_error", "t_value", "p_value"),
        np.c_[fit.params, fit.bse, fit.tvalues, fit.pvalues],
    )
    close(terms.select("ci_low", "ci_high"), fit.conf_int())
    close(terms["std_error_hc3"], fit.HC3_se)
    hac = fit.get_robustcov_results("HAC", maxlags=int(4 * (n / 100) ** (2 / 9)), use_correction=True)
    close(terms["std_error_hac"], hac.bse)
    if intercept and design.shape[1] > 2:
        close(
            terms["vif"][1:],
            [outliers_influence.variance_inflation_factor(design, j) for j in range(1, design.shape[1])],
        )

    rows = result.rows.filter(g=name).sort("time_value")
    close(rows.select("fitted", "residual", "leverage"), np.c_[fit.fittedvalues, fit.resid, influence.hat_matrix_diag])
    deletion = np.c_[influence.resid_studentized_external, influence.cooks_distance[0], influence.dffits[0]]
    close(rows.select("studentized_residual", "cooks_distance", "dffits"), deletion)
    predicted = fit.get_prediction(point).summary_frame().drop(columns="mean_se")
    close(result.predictions.filter(g=name).select("fitted", "ci_low", "ci_high", "pi_low", "pi_high"), predicted)


@settings(max_examples=10)
@given(seed=st.integers(0, 2**31), k=st.integers(1, 4), intercept=st.booleans())
def test_linear_models(seed, k, intercept):
    rng = np.random.default_rng(seed)
    sizes = [k + 5, 11, 12, int(rng.integers(13, 60))]
    group, names = np.repeat(list("abcd"), sizes), [f"x{j}" for j in range(k)]
    x = rng.normal(1, 1, (len(group), k))
    y = x.sum(axis=1) + rng.standard_t(4, len(group))
    shuffled = pl.DataFrame({"g": group, "t": np.arange(len(y)), "y": y, **dict(zip(names, x.T, strict=True))})
    shuffled = shuffled[rng.permutation(len(y))]
    result = regress(shuffled.to_dict(), intercept=intercept, predict={"at": dict.fromkeys(names, 2)})
    first = int(not intercept)
    for name in "abcd":
        design = np.column_stack([np.ones(len(y)), x])[group == name, first:]
        compare_group(result, name, y[group == name], design, np.array([[1] + [2] * k])[:, first:], intercept)


def test_polynomial():
    rng = np.random.default_rng(1)
    x = rng.uniform(1, 4, 40)
    y = x**2 / 4 + rng.normal(size=40)
    result = regress({"g": ["a"] * 40, "t": np.arange(40), "x": x, "y": y}, degree=3, predict={"at": {"x": 2}})
    assert result.coefficients["term"].to_list() == ["intercept", "x", "x^2", "x^3"]
    compare_group(result, "a", y, np.vander(x, 4, increasing=True), [[1, 2, 4, 8]], intercept=True)


def test_trend_and_season_with_a_missing_first_level():
    rng = np.random.default_rng(2)
    dates = pd.DatetimeIndex(months(60))
    dates = dates[dates.month != 1]
    x, days = rng.normal(size=55), dates.to_numpy().astype("datetime64[D]").astype(float)
    y = x + days / 5000 + rng.normal(size=55)
    data = {"g": ["a"] * 55, "t": dates.to_numpy().astype("datetime64[D]"), "x": x, "y": y}
    result = regress(data, trend=True, season="month", predict={"at": {"x": 1, "t": "2023-03-01"}})
    assert result.coefficients["term"].to_list()[:4] == ["intercept", "x", "trend", "month[Mar]"]
    design = np.column_stack([np.ones(55), x, days, pd.get_dummies(dates.month, drop_first=True, dtype=float)])
    point = [[1, 1, np.datetime64("2023-03-01").astype(float), 1, *[0] * 9]]
    compare_group(result, "a", y, design, point, intercept=True)


def test_q_values_are_benjamini_hochberg():
    rng = np.random.default_rng(3)
    x = rng.normal(size=(40, 20))
    slopes = regress({"x": x, "y": 0.4 * x + rng.normal(size=x.shape)}, intervals="classical").coefficients.filter(
        term="x"
    )
    close(slopes["q_value"], stats.false_discovery_control(slopes["p_value"]))
    assert slopes["significant"].to_list() == (slopes["q_value"] <= 0.05).to_list()


@pytest.mark.parametrize("method", ["hc3", "hac"])
def test_a_chosen_method_is_the_reported_one(method):
    rng = np.random.default_rng(4)
    terms = regress(
        {"t": np.arange(30), "x": rng.normal(size=30), "y": rng.normal(size=30)}, intervals=method
    ).coefficients
    close(terms["reported_high"] - terms["estimate"], terms[f"std_error_{method}"] * stats.t.isf(0.025, 28))
    assert set(terms["interval_method"]) == {method}

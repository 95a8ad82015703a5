"""Lags, carry-over, bends, interventions and the refit for wandering errors, beside statsmodels and SciPy."""

import numpy as np
import polars as pl
import pytest
import statsmodels.api as sm
from scipy.optimize import brentq, curve_fit
from scipy.signal import lfilter

import fitsheet
from fitting import finding, months, regress, slope

COUNT = 120


def noise(seed, size=COUNT):
    return np.random.default_rng(seed).normal(size=size)


def carried(values, share):
    return lfilter([1], [1, -share], values)


def test_lags_follow_the_calendar_and_add_up():
    x = noise(1)
    y = 2 * x + np.roll(x, 1) + 0.5 * np.roll(x, 2) + noise(2)
    kept = np.arange(COUNT) != 50
    result = regress({"t": months(COUNT)[kept], "x": x[kept], "y": y[kept]}, lags={"x": 2}, intervals="classical")
    whole = ~np.isin(np.arange(COUNT), [0, 1, 50, 51, 52])
    want = sm.OLS(y[whole], sm.add_constant(np.column_stack([x, np.roll(x, 1), np.roll(x, 2)]))[whole]).fit()
    total = want.t_test([0, 1, 1, 1])
    assert result.coefficients["term"].to_list() == ["intercept", "x", "lag(x, 1)", "lag(x, 2)", "total(x)"]
    assert result.coefficients["estimate"].to_list() == pytest.approx([*want.params, total.effect.item()])
    assert result.coefficients["std_error"].to_list() == pytest.approx([*want.bse, total.sd.item()])
    assert result.groups.select("n", "rows_set_aside").row(0) == (COUNT - 5, 4)
    assert result.rows.filter(~pl.col("in_fit"))["row"].to_list() == [1, 2, 51, 52]


def test_lags_need_one_row_for_each_period():
    with pytest.raises(fitsheet.FitsheetError, match="Several rows share a period"):
        regress({"t": np.repeat(months(60), 2), "x": noise(1), "y": noise(2)}, lags={"x": 1})


def test_a_given_carryover_is_a_recursive_filter():
    x = np.exp(noise(1))
    y = 10 + 2 * carried(x, 0.6) + noise(2)
    result = regress({"t": months(COUNT), "x": x, "y": y}, carryover={"x": 0.6}, predict={"at": {"x": 1}})
    want = sm.OLS(y, sm.add_constant(carried(x, 0.6))).fit()
    assert result.coefficients["estimate"].to_list() == pytest.approx([*want.params, want.params[1] / 0.4])
    assert slope(result, "total(x)")["std_error"] == pytest.approx(want.bse[1] / 0.4)
    assert result.predictions["fitted"].item() == pytest.approx(want.params @ [1, 1 / 0.4])


def test_a_share_that_was_searched_for_widens_the_intervals_as_in_nonlinear_least_squares():
    x = np.exp(noise(1))
    y = 10 + 2 * carried(x, 0.6) + noise(2)
    result = regress({"t": months(COUNT), "x": x, "y": y}, carryover={"x": "auto"})
    (_, total, share), covariance = curve_fit(lambda x, a, b, s: a + b * (1 - s) * carried(x, s), x, y, (9, 5, 0.5))
    got = slope(result, "total(x)")
    assert (got["parameter"], got["estimate"]) == pytest.approx((share, total), rel=2e-3)
    assert got["std_error"] == pytest.approx(np.sqrt(covariance[1, 1]), rel=0.01)


def test_two_shares_are_found_together():
    first, second = np.exp(noise(1, 300)), np.exp(noise(2, 300))
    y = carried(first, 0.2) + carried(second, 0.8) + 0.3 * noise(3, 300)
    result = regress({"t": months(300), "x1": first, "x2": second, "y": y}, carryover={"x1": "auto", "x2": "auto"})
    assert result.coefficients.filter(term_kind="carryover")["parameter"].to_list() == pytest.approx(
        [0.2, 0.8], abs=0.03
    )


@pytest.mark.parametrize("place", ["auto", 18])
def test_a_bend_has_a_slope_on_each_side(place):
    x = 15 + 7 * noise(1, 400)
    y = -2 * x + 5 * np.maximum(x - 18, 0) + 2 * noise(2, 400)
    result = regress({"x": x, "y": y}, bend={"x": place})
    found = slope(result, "bend(x)")["parameter"]
    want = sm.OLS(y, sm.add_constant(np.column_stack([x, np.maximum(x - found, 0)]))).fit()
    assert found == pytest.approx(18, abs=0.3)
    assert result.coefficients["estimate"].to_list() == pytest.approx([*want.params, want.params[1:].sum()])
    assert (slope(result, "bend(x)")["std_error"] > 1.0001 * want.bse[2]) == (place == "auto")
    assert result.groups["verdict"].item() == "sound"


def test_an_intervention_fits_the_rows_before_it():
    x = noise(1)
    y = 3 * x - 4 * (np.arange(COUNT) >= 96) + 0.1 * noise(2)
    result = regress({"t": months(COUNT), "x": x, "y": y}, intervention="2026-01")
    assert slope(result)["estimate"] == pytest.approx(np.polyfit(x[:96], y[:96], 1)[0])
    assert result.rows.filter(~pl.col("in_fit"))["residual"].to_list() == pytest.approx([-4] * 24, abs=0.4)


def test_wandering_errors_are_refitted_by_generalised_least_squares():
    x = carried(noise(1), 0.95)
    y = -x + 2 * carried(noise(2), 0.97)
    result = regress({"t": months(COUNT), "x": x, "y": y})
    got, rho = slope(result), result.groups["autocorrelation"].item()

    def generalised(rho):
        correlation = rho ** np.abs(np.subtract.outer(np.arange(COUNT), np.arange(COUNT)))
        return sm.GLS(y, sm.add_constant(x), sigma=correlation).fit()

    used = brentq(lambda rho: generalised(rho).params[1] - got["reported_estimate"], rho, 0.9999)
    want = generalised(used)
    assert np.arcsin(used) - np.arcsin(rho) == pytest.approx(COUNT**-0.5, rel=0.5)
    assert got["estimate"] == pytest.approx(np.polyfit(x, y, 1)[0])
    assert want.bse[1] * 0.999 <= got["reported_std_error"] < 1.3 * want.bse[1]
    assert (got["interval_method"], got["claim"]) == ("prais-winsten", "clear")
    assert "refit" in finding(result, "independence")["advice"]


@pytest.mark.parametrize(("kept", "differs"), [(0.2, False), (0.5, True)])
def test_a_refit_is_contrasted_with_a_plain_slope_from_a_third_apart(kept, differs):
    x = carried(noise(1), 0.8)
    result = regress({"t": months(COUNT), "x": x, "y": carried(x, kept) + carried(noise(2), 0.9) / 8})
    gap = 1 - slope(result)["reported_estimate"] / slope(result)["estimate"]
    assert 1 / 3 < gap < 1 / 2 if differs else 0.1 < gap < 1 / 3
    assert ("Over longer stretches" in finding(result, "independence")["message"]) == differs


def test_a_slow_effect_is_not_passed_off_as_the_whole():
    x = carried(noise(1), 0.8)
    result = regress({"t": months(COUNT), "x": x, "y": carried(x, 0.7) + noise(2) / 4})
    found = finding(result, "independence")
    assert slope(result)["reported_estimate"] < slope(result)["estimate"] / 2
    assert result.groups["verdict"].item() == "caution"
    assert f"Over longer stretches, the slope is {slope(result)['estimate']:.2f}, not" in found["message"]
    assert "`carryover: {x: 0.7}`" in found["advice"]


def test_a_share_does_not_follow_wandering_errors():
    draw = np.random.default_rng(5).normal
    x, errors = np.exp(draw(size=(60, COUNT))), 3 * lfilter([1], [1, -0.95], draw(size=(60, COUNT)))
    columns = {"t": months(COUNT), "x": x, "y": 2 * lfilter([1], [1, -0.5], x) + errors}
    shares = regress(columns, carryover={"x": "auto"}).coefficients.filter(term="carryover(x)")["parameter"]
    assert shares.is_between(0.3, 0.7).mean() > 0.95


def test_the_first_row_of_a_refit_is_not_blamed():
    errors = lfilter([1], [1, -0.9], np.random.default_rng(6).normal(size=(100, 60)))
    result = regress({"t": months(60), "x": np.arange(60), "y": 0.3 * np.arange(60) + errors})
    assert (result.findings.filter(check="influence")["level"] == "warning").mean() < 0.05


@pytest.mark.parametrize("place", [0, -1])
def test_a_spike_at_an_end_is_no_step(place):
    y = noise(1) + noise(2)
    y[place] += 500
    result = regress({"t": months(COUNT), "x": noise(1), "y": y})
    assert result.rows["outlier"].arg_true().to_list() == [place % COUNT]
    assert finding(result, "level_shift")["level"] == "pass"


@pytest.mark.parametrize("share", [0.7, "auto"])
def test_data_may_begin_with_a_stock_built_up(share):
    draw = np.random.default_rng(8)
    x = draw.uniform(10, 50, (100, 90))
    y = 3 * lfilter([1], [1, -0.7], x) + 5 * draw.normal(size=x.shape)
    result = regress({"t": months(60), "x": x[:, 30:], "y": y[:, 30:]}, carryover={"x": share})
    totals = result.coefficients.filter(term="total(x)")
    assert ((totals["reported_low"] < 10) & (totals["reported_high"] > 10)).mean() >= 0.9
    assert (result.groups["verdict"] == "sound").mean() >= 0.9


def test_a_bend_follows_the_points_also_where_errors_wander():
    x = carried(noise(1), 0.9)
    columns = {"x": x, "y": 3 * np.abs(carried(x, 0.5) / 2) + carried(noise(2), 0.8)}
    timed, untimed = (
        slope(regress(columns | more, bend={"x": "auto"}), "bend(x)") for more in ({"t": months(COUNT)}, {})
    )
    assert (timed["parameter"], timed["reported_estimate"]) == pytest.approx(
        (untimed["parameter"], untimed["estimate"])
    )
    assert timed["reported_std_error"] > untimed["reported_std_error"]


def test_a_curve_is_not_refitted_to_small_changes():
    x = carried(noise(1), 0.8)
    columns = {"t": months(COUNT), "x": x, "y": x**2 + carried(noise(2), 0.9)}
    assert "prais-winsten" not in regress(columns, degree=2).coefficients["interval_method"]
    assert "prais-winsten" in regress(columns | {"y": columns["y"] - x**2}).coefficients["interval_method"]

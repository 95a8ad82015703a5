"""A warning counts against the verdict only if it could change what the report claims."""

import numpy as np
import polars as pl
import pytest

import faults
from faults import NOISE, OTHER, STEPS, X
from fitting import finding, flagged, months, regress, slope, warned_share


def judged(columns, check, **settings):
    result = regress(columns, **settings)
    return finding(result, check)["bearing"], result.groups["verdict"].item()


def test_a_slope_that_changes_sign_counts_only_if_it_is_the_question_or_is_claimed():
    lever = np.where(STEPS == 9, 12, OTHER)
    columns = {"x": X, "x2": lever, "y": X + 0.3 * OTHER + NOISE - 10 * (STEPS == 9)}
    result = regress(columns)
    assert "per unit of x2: it changes sign" in finding(result, "influence")["message"]
    assert not slope(result, "x2")["significant"]
    assert judged(columns, "influence") == ("harmless", "sound")
    assert judged(columns, "influence", x=["x2", "x"]) == ("counts", "unreliable")


def test_rows_that_hide_the_effect_of_another_x_count():
    rng = np.random.default_rng(3)
    x, age = rng.normal(size=(2, 400))
    y = x - 0.4 * age + rng.normal(size=400)
    oldest = age.argsort()[-6:]
    y[oldest] += 9
    result = regress({"x": x, "x2": age, "y": y})
    assert not slope(result, "x2")["significant"]
    assert "per unit of x2, and clear of zero." in finding(result, "influence")["message"]
    assert result.groups["verdict"].item() == "caution"


def test_a_slight_bend_in_a_steep_line_counts_only_against_a_prediction():
    columns = faults.bend(0.3, slope=6)
    assert judged(columns, "linearity") == ("harmless", "sound")
    assert "does not change the result" in regress(columns).groups["reason"].item()
    assert judged(columns, "linearity", predict={"at": {"x": 5}}) == ("counts", "caution")


def test_a_bend_in_an_unclaimed_slope_counts_as_it_hides_an_effect():
    assert judged({"x": X, "x2": OTHER, "y": X + OTHER**2 + NOISE}, "linearity")[0] == "counts"


@pytest.mark.parametrize(("season_in_x", "bearing"), [(0, "harmless"), (3, "counts")])
def test_a_season_counts_if_the_slope_has_taken_it_up(season_in_x, bearing):
    wave = np.resize([1, -1, -1, 1, 1, 0, -1, 0, 1, -1, 0, 0], faults.ROWS)
    x = X + season_in_x * wave
    assert judged(faults.carried(0) | {"x": x, "y": x + 2.5 * wave + NOISE}, "seasonality")[0] == bearing


@pytest.mark.parametrize(("step_in_x", "bearing"), [(0, "harmless"), (6, "counts")])
def test_a_small_step_counts_if_the_slope_has_taken_it_up(step_in_x, bearing):
    columns = faults.step(2.2, step_in_x) | {"x": X + step_in_x * (STEPS >= 120)}
    columns["y"] = 0.5 * columns["x"] + NOISE + 2.2 * (STEPS >= 120)
    assert judged(columns, "level_shift", intervals="hac")[0] == bearing


@pytest.mark.parametrize(("periods", "held_out"), [(20, 5), (32, 8), (80, 12)])
def test_a_line_is_backtested_on_its_latest_quarter(periods, held_out):
    x, noise = np.random.default_rng(1).normal(size=(2, periods))
    assert regress({"t": months(periods), "x": x, "y": x + noise}).groups["backtest_periods"].item() == held_out


def test_a_curve_that_is_flat_in_the_middle_is_no_shared_trend():
    rng, day = np.random.default_rng(2), np.arange(365)
    wave = np.cos(day * 2 * np.pi / 365)
    x = 20 + 6 * wave + rng.normal(0, 4, 365)
    y = 0.3 * (x - (x.min() + x.max()) / 2) ** 2 - 9 * wave + rng.normal(0, 1, 365).cumsum() / 3
    result = regress({"t": np.datetime64("2024-01-01") + day, "x": x, "y": y}, degree=2)
    assert finding(result, "spurious_trend")["level"] == "pass"


def test_an_odd_spell_near_the_end_is_outliers_and_no_step():
    year = np.arange(24)
    y = 4 + 1.1 * year + np.random.default_rng(1).normal(0, 1, 24)
    y[14:20] *= np.linspace(6, 8.5, 6)
    result = regress({"t": year, "y": y}, x="t")
    assert flagged(result) == list(range(15, 21))
    assert finding(result, "level_shift")["level"] == "pass"


def test_few_rows_are_not_blamed_where_overlapping_terms_are_clear_together():
    x, gap, noise = np.random.default_rng(1).normal(size=(3, 13))
    result = regress({"x": x, "x2": x + gap / 50, "y": 9 * x + noise})
    assert not result.coefficients.filter(term_kind="predictor")["significant"].any()
    assert finding(result, "sample_size")["level"] == "note"
    assert result.groups["verdict_check"].item() == "collinearity"


def test_a_refit_without_its_influential_rows_keeps_its_level():
    rng = np.random.default_rng(4)
    x = rng.normal(size=60)
    x[30] = 5
    y = 50 + x + rng.normal(0, 0.5, 60).cumsum() - 6 * (np.arange(60) == 30)
    result = regress({"t": months(60), "x": x, "y": y})
    assert slope(result)["interval_method"] == "prais-winsten"
    level, tilt = result.coefficients.select(pl.col("estimate_without_influential") - pl.col("reported_estimate"))[:, 0]
    assert tilt > 0.2
    assert level + tilt * x.mean() == pytest.approx(0, abs=1e-9)


def test_a_step_into_a_noisier_stretch_is_still_a_step():
    noise = np.random.default_rng(1).normal(size=(40, 48))
    y = 100 + np.where(np.arange(48) >= 40, 100 + 10 * noise, noise)
    assert warned_share(regress({"t": months(48), "y": y}, x="t"), "level_shift") == 1


def test_rows_far_out_in_an_idle_x_hide_no_effect():
    rng = np.random.default_rng(1)
    x = rng.lognormal(size=(4, 300, 100))
    result = regress({f"x{i}": values for i, values in enumerate(x)} | {"y": x[0] + rng.normal(size=(300, 100))})
    assert (result.groups["verdict"] != "sound").mean() < 0.08

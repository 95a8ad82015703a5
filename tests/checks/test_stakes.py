"""A warning counts against the verdict only if it could change what the report claims."""

import numpy as np
import pytest

import faults
from faults import NOISE, OTHER, STEPS, X
from fitting import finding, regress, slope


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

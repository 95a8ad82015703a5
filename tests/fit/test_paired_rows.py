"""Units that are measured twice: the pairing is advised, and then gives about the paired t interval."""

import numpy as np
import polars as pl
import pytest
from scipy import stats

from fitting import finding, regress, slope


def pairs(effect, units=14, groups=1, apart=5, seed=1):
    rng = np.random.default_rng(seed)
    unit = np.repeat(np.arange(groups * units), 2)
    x = np.tile([0.0, 1.0], groups * units)
    y = effect * x + apart * rng.normal(size=groups * units)[unit] + rng.normal(size=x.size) / 2
    return {"x": x, "y": y, "person": [f"secret {one % units}" for one in unit], "g": unit // units}


@pytest.mark.parametrize("effect", [1.5, -1.5])
def test_the_pairing_is_advised_and_gives_the_quoted_slope(effect):
    data = pairs(effect)
    before, after = regress(data), regress(data, controls="person")
    plain, held = slope(before), slope(after)
    assert plain["reported_low"] < 0 < plain["reported_high"]
    assert held["reported_low"] * effect > 0 < held["reported_high"] * effect

    found = finding(before, "omitted_category")
    shown = f"{held['reported_estimate']:#.3g}".replace("-", "−")
    times = (plain["reported_high"] - plain["reported_low"]) / (held["reported_high"] - held["reported_low"])
    assert found["message"] == (
        f"With person held fixed, the difference is {shown} where x is 1, and clear of zero. "
        f"As it stands, differences by person make its interval {times:.1f} times as wide."
    )
    assert found["advice"] == "To compare like with like, set `controls: [person]`."
    assert before.groups.select("verdict", "verdict_check").row(0) == ("caution", "omitted_category")


@pytest.mark.parametrize(
    ("effect", "apart"), [(0, 5), (15, 5), (0.2, 0)], ids=["no effect", "clear already", "alike units"]
)
def test_it_is_not_advised_where_the_answer_would_stand(effect, apart):
    assert finding(regress(pairs(effect, apart=apart)), "omitted_category")["level"] == "pass"


@pytest.mark.parametrize("name", ["ID", "pair", "block"])
def test_a_few_pairs_are_not_taken_for_grades_of_y(name):
    data = pairs(1.5, units=10, groups=1, apart=6, seed=3)
    data[name] = data.pop("person")
    assert finding(regress(data), "omitted_category")["advice"].startswith(
        f"To compare like with like, set `controls: [{name}]`"
    )


def test_few_groups_without_an_effect_are_warned():
    findings = regress(pairs(0, groups=400)).findings.filter(check="omitted_category")
    assert (findings["level"] == "warning").mean() < 0.025


@pytest.mark.parametrize("units", [6, 12])
def test_units_whose_own_slopes_cancel_out_give_no_claim(units):
    rng = np.random.default_rng(4)
    unit, x = np.repeat(np.arange(units), 60), np.tile(np.linspace(-2, 2, 60), units)
    own_slopes = np.resize([-1.0, 1.0], units) + 0.25
    y = own_slopes[unit] * x + 12 * rng.normal(size=units)[unit] + rng.normal(size=x.size) / 2
    data = {"x": x, "y": y, "person": [f"secret {one}" for one in unit]}
    assert slope(regress(data))["reported_low"] < 0 < slope(regress(data, controls="person"))["reported_low"]
    assert finding(regress(data), "omitted_category")["level"] == "pass"


@pytest.mark.parametrize("units", [14, 60], ids=["listed", "absorbed"])
def test_the_interval_of_pairs_is_close_to_the_paired_t(units):
    data = pairs(1.5, units)
    data["y"] = np.exp(data["y"] / 10)  # The spread grows with a unit's level, which the paired t allows.
    found = slope(regress(data, controls="person"))
    low, high = stats.ttest_rel(data["y"][1::2], data["y"][::2]).confidence_interval()
    assert found["reported_high"] - found["reported_low"] == pytest.approx(high - low, rel=0.05)


def test_the_interval_of_pairs_still_covers_under_unequal_spread():
    data, rng = pairs(0, units=30, groups=500), np.random.default_rng(5)
    data["x"] = rng.lognormal(size=data["x"].size)
    data["y"] = data["y"] + data["x"] + 2 * data["x"] * rng.normal(size=data["x"].size)
    slopes = regress(data, controls="person").coefficients.filter(term="x")
    assert 0.93 < slopes.select(pl.lit(1).is_between("reported_low", "reported_high").mean()).item() < 0.98

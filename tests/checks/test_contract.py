"""Every check keeps one contract, fires on its own fault, and stays quiet on clean data."""

import numpy as np
import polars as pl
import pytest
from scipy.signal import lfilter

import fitsheet
from fitsheet.checks import CHECKS
from fitting import finding, months, regress, warned_share

SHAPE = (60, 72)
STEPS = np.arange(SHAPE[1])
UNITS = STEPS % 12


def faulty(name):
    rng = np.random.default_rng(21)
    x, other, noise = rng.uniform(1, 10, SHAPE), rng.normal(size=SHAPE), rng.normal(size=SHAPE)
    changes = {
        "clean": {},
        "sample_size": {"y": x},
        "linearity": {"y": x + (x - 5) ** 2 / 3 + noise},
        "influence": {"x": np.where(STEPS == 9, 40, x)},
        "outliers": {"y": x + noise + 9 * (STEPS == 9)},
        "equal_variance": {"y": x + x * noise},
        "normality": {"y": x + rng.exponential(size=SHAPE)},
        "limits": {"y": np.maximum(x + noise, 4)},
        "repeated_units": {"x": x[:, UNITS], "y": (x + 3 * other)[:, UNITS] + noise, "unit_id": UNITS},
        "collinearity": {"x2": x + other / 4},
        "independence": {"y": x + lfilter([1], [1, -0.75], noise)},
        "seasonality": {"y": x + noise + 2 * (STEPS % 12 >= 9)},
        "level_shift": {"y": x + noise + 3 * (STEPS >= 40)},
        "spurious_trend": {"x": STEPS + 1.5 * x, "y": STEPS + 4 * noise},
        "backtest": {"y": x + noise + 8 * (STEPS >= 62)},
    }
    return regress({"t": months(SHAPE[1]), "x": x, "x2": other, "y": x + noise} | changes[name])


@pytest.fixture(scope="module")
def clean():
    return faulty("clean")


@pytest.mark.parametrize("check", [check for check in CHECKS if not check.is_extra], ids=lambda check: check.name)
def test_contract(check, clean):
    result = faulty(check.name)
    own = result.findings.filter(check=check.name)
    warnings = own.filter(level="warning")
    assert own["g"].to_list() == result.groups["g"].to_list()
    assert warned_share(result, check.name) >= 0.8
    assert warned_share(clean, check.name) <= 0.07
    assert (own["message"].is_null() == (own["level"] == "pass")).all()
    assert warnings.select(pl.col("message", "advice").str.ends_with(".").fill_null(False).all()).row(0) == (True, True)
    sound = result.groups.join(warnings, on="g").filter(verdict="sound")
    assert (own["bearing"].is_null() == (own["level"] != "warning")).all()
    assert "counts" not in sound["bearing"]


@pytest.mark.parametrize(("intervals", "verdict"), [("auto", "sound"), ("classical", "caution")])
def test_a_fan_is_sound_only_if_the_intervals_allow_for_it(intervals, verdict):
    x = np.linspace(1, 10, 300)
    result = regress({"x": x, "y": x + x * np.random.default_rng(24).normal(size=300)}, intervals=intervals)
    assert (finding(result, "equal_variance")["level"], result.groups["verdict"].item()) == ("warning", verdict)


def test_a_check_that_cannot_run_says_so():
    findings = regress({"x": [1, 2, 3, 4, 5], "y": [1, 3, 2, 5, 4]}).findings
    assert findings.filter(pl.col("level") != "skipped")["check"].to_list() == ["sample_size"]
    assert findings["message"].null_count() == 0


def test_trivial_departures_in_many_rows_are_no_warning():
    rng = np.random.default_rng(22)
    x = rng.uniform(0, 10, 200_000)
    result = regress({"x": x, "y": x + 0.005 * x**2 + rng.standard_t(30, x.size) * (1 + x / 100)})
    group = result.groups.row(0, named=True)
    assert max(group["reset_p"], group["breusch_pagan_p"]) < 1e-6
    assert group["verdict"] == "sound"


def test_advice_gives_the_config_line():
    assert finding(faulty("seasonality"), "seasonality")["advice"].startswith("Set `season: month`:")
    x = np.linspace(1, 10, 50)
    curved = regress({"x": x, "y": x**2 + np.resize([1, -1, 0.5], 50) + 5})
    assert finding(curved, "linearity")["advice"].startswith("Set `degree: 2`:")


@pytest.mark.parametrize(
    ("step", "model", "level"),
    [(3, {"season": "quarter"}, "pass"), (3, {"controls": "q"}, "pass"), (1, {"season": "quarter"}, "warning")],
)
def test_a_season_that_the_model_has_is_accounted_for(step, model, level):
    month = step * STEPS % 12
    y = 5 * (month == 9) + np.random.default_rng(3).normal(0, 0.5, month.size)
    frame = pl.DataFrame({"t": months(step * month.size)[::step], "y": y, "q": [f"Q{one // 3}" for one in month]})
    findings = fitsheet.analyse(frame, model={"y": "y", "x": "t", "time": "t"} | model).findings
    assert findings.filter(check="seasonality")["level"].item() == level


def test_a_shift_is_dated_and_its_rows_are_not_outliers():
    rng = np.random.default_rng(23)
    x = rng.normal(size=60)
    result = regress({"t": months(60), "x": x, "y": x + rng.normal(size=60) + 20 * (np.arange(60) >= 50)})
    assert finding(result, "level_shift")["message"].startswith("From Mar 2022, the level of y is about 20 above")
    assert (str(result.groups["shift_time"].item()), result.groups["outlier_count"].item()) == ("2022-03-01", 0)


def test_a_shared_trend_is_never_claimed():
    slopes = faulty("spurious_trend").coefficients.filter(term="x")
    assert (slopes["p_value"] < 1e-6).all()
    assert slopes["significant"].mean() < 0.1


def test_groups_rank_by_verdict():
    ranked = faulty("influence").groups.sort("attention_rank")
    assert ranked["verdict"].replace_strict({"unreliable": 0, "caution": 1, "sound": 2}).is_sorted()
    assert ranked["attention_rank"].to_list() == list(range(1, SHAPE[0] + 1))

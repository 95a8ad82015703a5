"""Prediction intervals follow the errors, and keep to y's bounds."""

from zlib import crc32

import numpy as np
import polars as pl
import pytest
from scipy import stats

from fitsheet.config import make_config
from fitting import finding, months, regress

SPAN = ("reported_estimate", "reported_low", "reported_high")
SKEWED = stats.gamma(2, loc=-2)


@pytest.fixture
def rng():
    return np.random.default_rng(5)


def misses(result, line, errors=SKEWED, scale=lambda y: y):
    """The true chances of a new row below the interval and above it, on average over the groups."""
    low, high = scale(result.predictions.select(SPAN[1:]).to_numpy().T) - line
    return errors.cdf(low).mean(), errors.sf(high).mean()


def predicted(x, y, at, **model):
    return regress({"x": x, "y": y}, predict={"at": {"x": at}}, **model).predictions.row(0, named=True)


def planned(folder, columns, plan):
    pl.DataFrame(plan).write_csv(folder / "plan.csv")
    return regress(columns, predict={"path": str(folder / "plan.csv"), "totals": True})


@pytest.mark.parametrize("rows", [14, 200])
@pytest.mark.parametrize("sign", [1, -1])
def test_each_tail_of_lopsided_errors_misses_its_share(rng, rows, sign):
    x = rng.uniform(0, 10, (4000 // rows, rows))
    result = regress({"x": x, "y": sign * (x + SKEWED.rvs(x.shape, rng))}, predict={"at": {"x": 5}})
    short, long = misses(result, 5, scale=lambda y: np.sort(sign * y, axis=0))
    assert (short, long) == pytest.approx((0.025, 0.025), abs=0.012)
    classical = sign * result.predictions["pi_high" if sign > 0 else "pi_low"].to_numpy()
    assert SKEWED.sf(classical - 5).mean() > 0.04


@pytest.mark.parametrize("kind", ["log", "weights", "controls", "cluster", "time"])
def test_the_tails_hold_under_every_kind_of_model(rng, kind):
    x, weight, level = rng.uniform(0, 10, (25, 160)), rng.uniform(1, 9, (25, 160)), np.arange(160) % 40
    errors, at = SKEWED.rvs(x.shape, rng), {"x": 5}
    columns, model, at = {
        "log": ({"y": np.exp(x + errors)}, {"log": "y"}, at),
        "weights": ({"y": x + 3 * errors / np.sqrt(weight), "w": weight}, {"weights": "w"}, at | {"w": 9}),
        "controls": ({"y": x + errors + 4 * weight, "c": weight}, {"controls": "c"}, at | {"c": 5}),
        "cluster": ({"y": x + errors, "c": level}, {"cluster": "c"}, at),
        "time": ({"y": x + errors, "t": months(160)}, {}, at),
    }[kind]
    result = regress({"x": x} | columns, predict={"at": at}, **model)
    found = misses(result, 25 if kind == "controls" else 5, scale=np.log if kind == "log" else np.asarray)
    assert found == pytest.approx((0.025, 0.025), abs=0.013)


def test_heavy_tails_narrow_the_middle(rng):
    x, errors = rng.uniform(0, 10, (20, 200)), stats.t(3)
    result = regress({"x": x, "y": x + errors.rvs(x.shape, random_state=rng)}, predict={"at": {"x": 5}}, confidence=0.8)
    assert sum(misses(result, 5, errors)) == pytest.approx(0.2, abs=0.02)


def test_normal_errors_keep_nearly_the_classical_interval(rng):
    x = rng.uniform(0, 10, (50, 80))
    points = regress({"x": x, "y": x + rng.normal(size=x.shape)}, predict={"at": {"x": 9}}).predictions
    ratio = (points["reported_high"] - points["reported_low"]) / (points["pi_high"] - points["pi_low"])
    assert ratio.is_between(0.88, 1.15).mean() > 0.9


def test_one_fan_among_even_groups_keeps_its_shape(rng):
    x = rng.uniform(1, 10, (30, 150))
    spread = np.where(np.arange(30)[:, None] == 0, x / 3, 1)
    result = regress({"x": x, "y": spread * rng.normal(size=x.shape)}, predict={"at": [{"x": 4}, {"x": 9}, {"x": 18}]})
    fan = result.predictions.filter(g="0")
    assert (fan["reported_high"] - fan["reported_low"]).to_list() == pytest.approx([5.2, 11.8, 23.5], rel=0.25)


def test_a_few_rows_keep_students_interval_and_have_no_floor():
    point = predicted([1, 2, 3, 4, 5], [2, 9, 3, 11, 8], 3)
    assert point["reported_low"] < 0
    assert (point["reported_low"], point["reported_high"]) == pytest.approx((point["pi_low"], point["pi_high"]))


def test_a_line_below_the_floor_gives_no_false_certainty(rng):
    x = rng.uniform(5, 10, 100)
    y = 3 * x + rng.normal(size=100)
    point = predicted(x, y, -10)
    assert point["pi_high"] < 0
    assert (point["reported_estimate"], point["reported_low"], point["impossible"]) == (0, 0, True)
    assert point["reported_high"] > 2
    assert predicted(x, np.append(y[1:], -1), -100)["reported_low"] < 0
    assert predicted(x, y, -10, intervals="classical")["reported_low"] == pytest.approx(point["pi_low"])


def test_a_forecast_that_is_stopped_at_zero_says_so(rng):
    columns = {"t": months(40), "y": 200 - 4.8 * np.arange(40) + rng.normal(size=40)}
    points = regress(columns, x="t", predict={"horizon": 8}).predictions
    assert (points["impossible"][0], points["impossible"][-1]) == (False, True)
    assert "stops at the limit" in points["risk_message"][-1]
    assert points["reported_high"][-1] > 1


@pytest.mark.parametrize(
    ("name", "top", "cap", "ceiling"),
    [("share", 0.9, 1, 1), ("pct_paid", 90, 100, 100), ("score", 130, 100, 100), ("kilos", 0.9, 1, None)],
)
def test_a_ceiling_needs_a_name_or_a_pile(rng, name, top, cap, ceiling):
    x = rng.uniform(0.2, 1, 100)
    y = np.minimum(top * (x + rng.uniform(-0.1, 0.1, 100)), cap)
    point = regress({"x": x, name: y}, y=name, predict={"at": {"x": 2}}).predictions.row(0, named=True)
    assert point["impossible"] == (ceiling is not None)
    assert point["reported_low"] < point["reported_high"]
    assert point["reported_high"] == ceiling if ceiling else point["reported_low"] > cap


def test_an_interval_for_yes_or_no_holds_each_likely_outcome(rng):
    x = rng.uniform(0, 1, 400)
    y = (rng.random(400) < x).astype(int)
    point = predicted(x, y, 0.2, confidence=0.8)
    assert (point["reported_low"], point["reported_high"]) == (0, 1)


def test_the_band_is_the_prediction_interval(rng, analysed):
    x = rng.uniform(1, 10, 300)
    frame = pl.DataFrame({"x": x, "y": x * rng.gamma(2, size=300)})
    config = make_config({"model": {"y": "y", "x": "x"}, "predict": {"at": [{"x": 0}, {"x": 12}]}})
    analysis = analysed(config, frame)
    curve = analysis.details[0].curves.collect().sort("x_value").select(SPAN[1:]).to_numpy()
    assert curve[[0, -1]] == pytest.approx(analysis.results.predictions.select(SPAN[1:]).to_numpy())
    assert curve.min() == 0


@pytest.mark.parametrize("at", [-3, 1, 8])
def test_a_plan_of_one_row_has_that_rows_interval(rng, tmp_path, at):
    x = rng.uniform(1, 10, 300)
    result = planned(tmp_path, {"x": x, "y": x + rng.gamma(1, size=300) * x / 3}, {"x": [at]})
    assert result.totals.select(SPAN).row(0) == pytest.approx(result.predictions.select(SPAN).row(0), rel=0.02)


def test_a_long_plan_adds_up_and_is_less_lopsided(rng, tmp_path):
    x = rng.uniform(1, 10, 500)
    result = planned(tmp_path, {"x": x, "y": x + rng.gamma(1, size=500)}, {"x": [-9] + [5] * 30})
    total, low, high = result.totals.select(SPAN).row(0)
    row, row_low, row_high = result.predictions.select(SPAN).row(1)
    assert total == pytest.approx(result.predictions["reported_estimate"].sum())
    assert 1 < (high - total) / (total - low) < 1.4 < 2 < (row_high - row) / (row - row_low)


@pytest.mark.parametrize(("intervals", "words"), [("auto", "intervals allow for this"), ("classical", "as rough")])
def test_lopsided_errors_are_told_with_what_the_intervals_do(rng, intervals, words):
    x = rng.uniform(0, 10, 500)
    found = finding(regress({"x": x, "y": x + SKEWED.rvs(500, rng)}, intervals=intervals), "normality")
    assert words in f"{found['message']} {found['advice']}"


@pytest.mark.parametrize(("rows", "model"), [(9000, {}), (300, {"time": "period"})])
def test_the_order_of_the_rows_does_not_move_an_interval(rng, rows, model):
    x, period = rng.uniform(1, 9, rows), np.arange(rows) // 5
    y = 50 + x + x * SKEWED.rvs(rows, random_state=rng) + 9 * np.sin(period / 4)
    first, second = (
        regress({"x": x[order], "y": y[order], "period": period[order]}, predict={"at": {"x": 2}}, **model)
        for order in (np.arange(rows), rng.permutation(rows))
    )
    assert first.predictions.select(SPAN).row(0) == pytest.approx(second.predictions.select(SPAN).row(0))


def test_shares_in_a_group_that_the_pilot_leaves_out_show_that_y_is_no_yes_or_no(rng):
    x = rng.uniform(0, 1, (900, 8))
    y = (rng.random(x.shape) < x).astype(float)
    left_out = max(range(900), key=lambda group: crc32(str(group).encode()))
    y[left_out] = 0.4 + x[left_out] / 10 + rng.normal(0, 0.01, 8)
    point = regress({"x": x, "y": y}, predict={"at": {"x": 0.5}}).predictions.filter(g=str(left_out))
    assert 0.3 < point["reported_low"].item() < point["reported_high"].item() < 0.6

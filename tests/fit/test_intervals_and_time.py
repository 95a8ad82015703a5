"""Reported intervals, extrapolation, calendars and backtests."""

from datetime import date

import numpy as np
import polars as pl
import pytest
from scipy.signal import lfilter

from fitting import months, regress


@pytest.fixture
def rng():
    return np.random.default_rng(31)


def coverage(result, truth, low="reported_low", high="reported_high"):
    return result.coefficients.filter(term="x").select(pl.lit(truth).is_between(low, high).mean()).item()


def test_slope_interval_holds_under_autocorrelation(rng):
    x, errors = lfilter([1], [1, -0.7], rng.normal(size=(2, 400, 90)))[:, :, 30:]
    result = regress({"t": months(60), "x": x, "y": x + errors})
    assert coverage(result, 1, "ci_low", "ci_high") < 0.85
    assert 0.92 < coverage(result, 1) < 0.995


def test_slope_interval_holds_when_rows_share_a_period(rng):
    x, shock = np.repeat(rng.normal(size=(2, 300, 20)), 8, axis=2)
    result = regress({"t": np.repeat(months(20), 8), "x": x, "y": x + shock + rng.normal(size=x.shape)})
    assert coverage(result, 1, "ci_low", "ci_high") < 0.8
    assert coverage(result, 1) > 0.91


def test_unrelated_walks_are_not_claimed_even_one_at_a_time(rng):
    x, y = rng.normal(size=(2, 3000, 60)).cumsum(axis=2)
    slopes = regress({"t": months(60), "x": x, "y": y}).coefficients.filter(term="x")
    assert (slopes["p_value"] < 0.05).mean() > 0.5
    assert (slopes["reported_p_value"] < 0.05).mean() <= 0.05


def test_prediction_interval_follows_a_fan(rng):
    x = rng.uniform(1, 10, 2000)
    points = regress({"x": x, "y": x + x * rng.normal(size=2000)}, predict={"at": [{"x": 3}, {"x": 9}]}).predictions
    assert (points["reported_high"] - points["fitted"]).to_list() == pytest.approx([1.96 * 3, 1.96 * 9], rel=0.1)


def test_a_large_last_error_shrinks_with_the_spread(rng):
    x = np.append(rng.uniform(1, 100, 199), 100)
    errors = np.append(lfilter([0.6], [1, -0.8], rng.normal(size=199)), -2.5)
    point = regress({"t": months(200), "x": x, "y": x * (5 + errors)}, predict={"at": {"x": 5}}).predictions
    assert (point["fitted"] - point["reported_low"]).item() < 100


def test_gap_outside_and_impossible(rng):
    x = np.concatenate([rng.uniform(1, 3, 40), rng.uniform(8, 10, 40)])
    at = [{"x": value} for value in (2, 5.5, 15)]
    points = regress({"x": x, "y": 12 - x + rng.normal(0, 0.2, 80)}, predict={"at": at}).predictions
    assert points["extrapolation"].to_list() == ["none", "gap", "outside"]
    assert points["distance_outside"].to_list() == pytest.approx([0, 0, 15 - x.max()])
    assert points["impossible"].to_list() == [False, False, True]
    assert points["risk_message"][2].endswith("never is in the data, so the prediction stops at the limit.")


def test_hidden_extrapolation(rng):
    x1 = rng.uniform(0, 10, 60)
    data = {"x1": x1, "x2": x1 + rng.normal(size=60), "y": rng.normal(size=60)}
    points = regress(data, predict={"at": [{"x1": 5, "x2": 5}, {"x1": 1, "x2": 9}]}).predictions
    assert points["extrapolation"].to_list() == ["none", "hidden"]


def test_many_points_find_the_same_gaps_as_few(rng):
    x = np.concatenate([rng.uniform(0, 1, 4000), rng.uniform(9, 10, 4000)])
    at = [{"x": value} for value in np.linspace(0.1, 9.9, 50).tolist()]
    many, few = (regress({"x": x, "y": rng.normal(size=8000)}, predict={"at": points}) for points in (at, at[::5]))
    assert many.predictions["extrapolation"][::5].to_list() == few.predictions["extrapolation"].to_list()
    assert set(few.predictions["extrapolation"]) == {"none", "gap"}


def test_a_season_that_the_data_lack_is_not_predicted(rng):
    dates = np.delete(months(48), np.s_[6::12])
    at = [{"t": "2020-07-01"}, {"t": "2020-08-01"}]
    points = regress({"t": dates, "y": rng.normal(size=44)}, x="t", season="month", predict={"at": at}).predictions
    assert points.select(pl.col("fitted").is_null(), "extrapolation").rows() == [(True, "outside"), (False, "none")]


DAY = np.datetime64("2024-01-01")


@pytest.mark.parametrize(
    ("times", "step", "following"),
    [
        (months(14), "month", date(2019, 3, 1)),
        (months(14, "2022-12") + np.timedelta64(-1, "D"), "month", date(2024, 1, 31)),
        (months(42)[::3], "quarter", date(2021, 7, 1)),
        (months(840, "1950-01")[::60], "5 years", date(2020, 1, 1)),
        (DAY + 7 * np.arange(14), "week", date(2024, 4, 8)),
        (DAY + 28 * np.arange(14), "4 weeks", date(2025, 1, 27)),
        (np.busday_offset(DAY, np.arange(15)), "working day", date(2024, 1, 22)),
        (np.arange(1950, 2020, 5), "5", 2020),
    ],
)
def test_frequency_and_the_next_period(rng, times, step, following):
    result = regress({"t": times, "y": rng.normal(size=len(times))}, x="t", predict={"horizon": 2})
    assert result.groups.select("time_step", "missing_periods", "repeated_periods").row(0) == (step, 0, 0)
    assert result.predictions["t"][0] == following


def test_gaps_repeats_and_stopped_groups(rng):
    series = {"gaps": np.delete(months(24), [3, 4, 10]), "repeats": months(24)[[*range(24), 5]], "stopped": months(20)}
    times = np.concatenate(list(series.values()))
    labels = np.repeat(list(series), [len(dates) for dates in series.values()])
    groups = regress({"g": labels, "t": times, "y": rng.normal(size=len(times))}, x="t").groups
    facts = groups.select("missing_periods", "repeated_periods", "stopped_reporting").rows()
    assert facts == [(3, 0, False), (0, 1, False), (0, 0, True)]


def test_backtest_matches_a_fit_to_the_earlier_rows(rng):
    x = rng.normal(size=60)
    y = x + 10 * np.sin(np.arange(60) * np.pi / 6) + rng.normal(size=60)
    group = regress({"t": months(60), "x": x, "y": y}).groups.row(0, named=True)
    predicted = np.polyval(np.polyfit(x[:48], y[:48], 1), x[48:])
    assert (group["backtest_periods"], group["backtest_naive_method"]) == (12, "seasonal naive")
    assert group["backtest_error"] == pytest.approx(np.abs(y[48:] - predicted).mean())
    assert group["backtest_naive_error"] == pytest.approx(np.abs(y[48:] - y[36:48]).mean())

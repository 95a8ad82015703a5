"""The forecast, through the API, on series whose future is known."""

import re

import numpy as np
import polars as pl
import pytest
from scipy.signal import lfilter

from fitting import finding, months, regress

PAST, AHEAD = 60, 12
SEASON = 20 * np.sin(np.arange(PAST + AHEAD) * np.pi / 6)


def wandering(groups=200, seed=1):
    rng = np.random.default_rng(seed)
    shape = (groups, PAST + AHEAD)
    return 300 + SEASON + rng.normal(0, 4, shape).cumsum(axis=1) + rng.normal(0, 6, shape)


def forecast(y, horizon=AHEAD, predict=None, **model):
    columns = {"t": months(np.shape(y)[-1]), "y": y}
    return regress(columns, x="t", predict={"horizon": horizon} | (predict or {}), **model)


def made(result, name="reported_estimate"):
    """One group in each row, in the order in which they were given."""
    table = result.predictions
    if "g" not in table.columns:
        return table[name].to_numpy()
    return table.sort(pl.col("g").cast(int), "point_number")[name].to_numpy().reshape(table["g"].n_unique(), -1)


def coverage(result, future):
    return np.mean((made(result, "reported_low") <= future) & (future <= made(result, "reported_high")))


def error(estimate, future):
    return np.sqrt(np.mean((estimate - future) ** 2))


@pytest.mark.parametrize("missing", [0, 0.3])
def test_it_beats_the_line_and_last_year_and_its_intervals_hold(missing):
    y = wandering()
    past, future = y[:, :PAST].copy(), y[:, PAST:]
    past[:, 12:-1][np.random.default_rng(2).random((len(y), PAST - 13)) < missing] = np.nan
    result = forecast(past, season="month")
    assert error(made(result), future) < 0.85 * error(made(result, "fitted"), future)
    assert error(made(result), future) < 0.9 * error(y[:, PAST - 12 : PAST], future)
    assert 0.92 < coverage(result, future) < 0.985


def test_the_fitted_value_stays_the_plain_line():
    y = wandering(1)[0, :PAST]
    days = months(PAST + AHEAD).astype(float)
    assert made(forecast(y), "fitted") == pytest.approx(np.polyval(np.polyfit(days[:PAST], y, 1), days[PAST:]))


def test_a_steady_line_and_steady_growth_go_on():
    noise, time = np.random.default_rng(1).normal(0, 1, PAST), np.arange(PAST + AHEAD)
    assert made(forecast(100 + 5 * time[:PAST] + noise)) == pytest.approx(100 + 5 * time[PAST:], abs=2)
    grown = 100 * 1.04**time
    result = forecast(grown[:PAST] * (1 + noise / 200), log="y")
    assert made(result) == pytest.approx(grown[PAST:], rel=0.07)
    assert coverage(result, grown[PAST:]) > 0.9


@pytest.mark.parametrize(("periods", "level"), [(7, "skipped"), (8, "pass")])
def test_a_series_too_short_to_show_a_leap_does_not_pass_for_one_without(periods, level):
    result = forecast(1000 + np.random.default_rng(1).normal(0, 10, periods), 3)
    assert result.findings.filter(check="recent_past")["level"].item() == level


def test_ten_months_are_enough_to_see_that_the_last_is_unfinished():
    y = 1000 + np.random.default_rng(1).normal(0, 10, 10)
    y[-1] = 300
    result = forecast(y, 3)
    assert not result.groups["unfinished_time"].has_nulls()
    assert made(result) == pytest.approx([1000] * 3, rel=0.05)


@pytest.mark.parametrize(("place", "factor"), [(-1, 2), (-2, 2), (-1, 0.3), (-3, 0)])
def test_one_odd_value_near_the_end_does_not_drag_it(place, factor):
    past = wandering(50)[:, :PAST]
    spoilt = past.copy()
    spoilt[:, place] *= factor
    assert abs(np.mean(made(forecast(spoilt)) - made(forecast(past)))) < 3


def test_nor_does_it_drag_a_series_that_has_stood_still():
    assert made(forecast(np.append(np.zeros(29), 100))).max() < 1
    assert made(forecast(np.append(np.full(29, 100), 20))) == pytest.approx(100)


def test_a_lasting_step_is_followed():
    y = wandering(50) + 100 * (np.arange(PAST + AHEAD) >= PAST - 5)
    assert abs(np.mean(made(forecast(y[:, :PAST])) - y[:, PAST:])) < 15


def test_a_groups_forecast_does_not_depend_on_the_others():
    past = wandering(3)[:, :PAST]
    past[0, :17] = np.nan
    assert made(forecast(past))[0] == pytest.approx(made(forecast(past[0])), rel=1e-6)


@pytest.mark.parametrize("periods", [4, 8])
def test_short_series_get_intervals_that_hold(periods):
    y = wandering(300) - SEASON
    assert coverage(forecast(y[:, :periods], 3), y[:, periods : periods + 3]) > 0.92


def test_sparse_counts_keep_their_mean_and_stay_at_zero_or_above():
    y = np.random.default_rng(1).poisson(0.3, (300, PAST + AHEAD))
    result = forecast(y[:, :PAST])
    assert made(result).mean() == pytest.approx(0.3, abs=0.03)
    assert made(result, "reported_low").min() == 0
    assert coverage(result, y[:, PAST:]) > 0.92


def test_only_what_is_never_negative_stops_at_zero():
    falling = 62 - np.arange(PAST) + np.random.default_rng(1).normal(0, 0.3, PAST)
    assert made(forecast(falling), "reported_low").min() == 0
    assert made(forecast(falling - 10))[-1] == pytest.approx(-19, abs=1)


def test_a_share_stays_within_the_whole():
    rising = 0.38 + np.arange(PAST) / 100 + np.random.default_rng(1).normal(0, 0.003, PAST)
    for name, is_capped in (("market_share", True), ("millions", False)):
        result = regress({"t": months(PAST), name: rising}, y=name, x="t", predict={"horizon": AHEAD})
        assert (made(result, "reported_high").max() <= 1) == is_capped


def planned(tmp_path, y, inputs, **model):
    groups, times = len(y), months(PAST + AHEAD)
    plan = {"g": np.repeat(np.arange(groups), AHEAD), "t": np.tile(times[PAST:], groups)}
    pl.DataFrame(plan | {name: x[:, PAST:].ravel() for name, x in inputs.items()}).write_csv(tmp_path / "plan.csv")
    past = {name: values[:, :PAST] for name, values in ({"y": y} | inputs).items()}
    return regress({"t": times[:PAST], **past}, predict={"path": str(tmp_path / "plan.csv")}, **model)


def test_planned_prices_and_promotions_work_with_the_drifting_level(tmp_path):
    rng, base = np.random.default_rng(3), wandering()
    price, promo = lfilter([1], [1, -0.7], rng.normal(0, 1, base.shape)), 1.0 * (rng.random(base.shape) < 0.2)
    y = base - 12 * price + 60 * promo
    result = planned(tmp_path, y, {"x": price, "promo": promo}, controls="promo", season="month")
    if_effects_were_known = error(made(forecast(base[:, :PAST])), base[:, PAST:])
    assert error(made(result), y[:, PAST:]) < 1.1 * if_effects_were_known
    assert 0.92 < coverage(result, y[:, PAST:]) < 0.985


def test_a_plans_lags_follow_on_from_the_data(tmp_path):
    base = wandering(30)
    x = np.random.default_rng(3).normal(0, 1, base.shape)
    y = base + 10 * x + 40 * np.roll(x, 1, axis=1)
    assert error(made(planned(tmp_path, y, {"x": x}, lags={"x": 1})), y[:, PAST:]) < 18


def test_a_control_that_is_not_planned_counts_as_noise():
    base = wandering()
    promo = 1.0 * (np.random.default_rng(3).random(base.shape) < 0.3)
    y = base + 60 * promo
    columns = {"t": months(PAST), "y": y[:, :PAST], "promo": promo[:, :PAST]}
    assert coverage(regress(columns, x="t", controls="promo", predict={"horizon": AHEAD}), y[:, PAST:]) > 0.92


def test_where_rows_share_a_period_the_interval_is_for_one_row():
    rng = np.random.default_rng(1)
    result = regress(
        {"t": np.repeat(months(40), 25), "y": rng.normal(100, 10, 1000)}, x="t", predict={"horizon": 1, "totals": True}
    )
    assert made(result, "reported_high") - made(result, "reported_low") == pytest.approx(40, rel=0.15)
    assert result.totals.is_empty()
    assert "has no totals" in finding(result, "recent_past")["message"]


def test_other_intervals_than_auto_keep_the_line():
    result = forecast(wandering(1)[0, :PAST], intervals="classical")
    assert made(result) == pytest.approx(made(result, "fitted"))


def test_the_verdict_is_about_the_forecast():
    past = wandering(100)[:, :PAST]
    assert (regress({"t": months(PAST), "y": past}, x="t").groups["verdict"] == "sound").mean() < 0.3
    result = forecast(past)
    assert (result.groups["verdict"] == "sound").mean() > 0.9
    assert "The forecast does not depend on this." in result.findings.filter(check="seasonality")["advice"]


def test_the_backtest_is_the_forecast_made_from_three_earlier_origins():
    y = wandering(1)[0]
    errors, naive = [], []
    for known in (60, 48, 36):
        errors.append(np.abs(made(forecast(y[:known])) - y[known : known + 12]))
        naive.append(np.abs(y[known - 12 : known] - y[known : known + 12]))
    tested = forecast(y).groups.select("backtest_periods", "backtest_error", "backtest_naive_error").row(0)
    assert tested == pytest.approx((36, np.mean(errors), np.mean(naive)), rel=1e-5)


def test_a_forecast_that_has_been_missing_is_a_caution():
    y = 100 + np.random.default_rng(1).normal(0, 1, PAST) + 3 * np.maximum(np.arange(PAST) - 38, 0) ** 2.0
    y[50:] = y[49] - 90 * np.arange(10) / 3
    result = forecast(y)
    assert result.groups.select("verdict", "verdict_check").row(0) == ("caution", "backtest")


def test_an_unfinished_month_is_named_and_a_leap_is_a_caution():
    y = wandering(1)[0, :PAST]
    short = forecast(np.append(y[:-1], 90))
    assert "Dec 2022, looks unfinished: 90 where about" in finding(short, "recent_past")["message"]
    assert short.groups.select("verdict", pl.col("unfinished_time").cast(str)).row(0) == ("sound", "2022-12-01")
    leapt = forecast(np.append(y[:-1], 900))
    assert "900 for Dec 2022, lies far above" in finding(leapt, "recent_past")["message"]
    assert "too low" in finding(leapt, "recent_past")["advice"]
    assert leapt.groups["verdict"].item() == "caution"


@pytest.mark.parametrize("rate", [0.15, 1.0])
def test_absent_days_are_named_and_one_line_counts_them_as_zero(rate):
    sold = np.random.default_rng(1).poisson(rate, (40, 200)).astype(float)
    days = np.datetime64("2024-01-01") + np.arange(200)
    columns = {"t": days, "y": np.where(sold > 0, sold, np.nan)}
    as_is = regress(columns, x="t", predict={"horizon": 7})
    warned = as_is.findings.filter(check="recent_past", level="warning")
    assert warned.height >= 35
    assert warned["measured"].mean() == pytest.approx(np.exp(-rate), abs=0.03)
    assert all("`absent: zero`" in advice for advice in warned["advice"])
    assert all(message.endswith("the forecast is too high.") for message in warned["message"])
    filled = regress(columns, x="t", predict={"horizon": 7, "absent": "zero", "totals": True})
    assert made(filled).mean() == pytest.approx(rate, rel=0.15)
    assert filled.predictions["t"].unique().sort().to_list() == (days[-1] + np.arange(1, 8)).tolist()
    assert not filled.findings["advice"].str.contains("`absent: zero`").any()
    assert filled.totals.filter(kind="forecast").height == 41


@pytest.mark.parametrize(("fallen", "verdict"), [(1, "caution"), (6, "sound")])
def test_a_short_last_period_is_in_doubt_unless_most_groups_have_one(fallen, verdict):
    y = wandering(6)[:, :PAST]
    y[:fallen, -1] /= 3
    group = forecast(y).groups.filter(g="0")
    assert group["unfinished_time"].item() is not None
    assert group["verdict"].item() == verdict


@pytest.mark.parametrize(("share", "is_unfinished"), [(0.65, True), (0.75, False)])
def test_a_last_period_looks_unfinished_from_three_tenths_short(share, is_unfinished):
    y = 300 + np.random.default_rng(1).normal(0, 2, PAST)
    y[-1] = share * 300
    assert ("looks unfinished" in finding(forecast(y), "recent_past")["message"]) == is_unfinished


@pytest.mark.parametrize(("gaps", "is_warned"), [((8, 13), True), ((16, 25), False)])
def test_irregular_days_may_hide_zeros_unless_they_are_a_fortnight_apart(gaps, is_warned):
    rng = np.random.default_rng(1)
    days = np.datetime64("2022-01-01") + rng.integers(*gaps, 60).cumsum()
    result = regress({"t": days, "y": rng.uniform(20, 30, 60)}, x="t", predict={"horizon": 3})
    assert ("If zeros were left out" in (finding(result, "recent_past")["message"] or "")) == is_warned


def test_a_leap_in_a_series_of_small_numbers_is_told_with_its_decimals():
    y = np.append(wandering(1)[0, : PAST - 1], 900) / 1000
    assert re.search(
        r"0\.900 for Dec 2022, lies far above the 0\.\d{3}", finding(forecast(y), "recent_past")["message"]
    )


def test_a_last_leap_widens_the_interval_on_its_own_side():
    y = wandering(1)[0, :PAST]
    usual, leapt = forecast(y), forecast(np.append(y[:-1], 900))
    assert made(leapt, "reported_high")[0] > made(usual, "reported_high")[0] + 200
    assert made(leapt, "reported_low")[0] > made(usual, "reported_low")[0] - 30


@pytest.mark.parametrize(
    ("is_absent", "is_warned"),
    [
        (lambda month: month // 12 == 6, False),
        (lambda month: (month < 36) & (month % 3 > 0), False),
        (lambda month: np.isin(month % 12, [1, 2, 3]), True),
    ],
    ids=["one gap", "once quarterly", "closed every spring"],
)
def test_only_gaps_that_recur_suggest_zeros_left_out(is_absent, is_warned):
    y = np.where(is_absent(np.arange(96)), np.nan, np.random.default_rng(1).normal(5000, 100, 96))
    assert (finding(forecast(y), "recent_past")["level"] == "warning") == is_warned


def test_the_seasons_of_half_a_century_ago_do_not_widen_the_interval():
    age = np.arange(80 * 12)
    swing = np.where(age < 35 * 12, -100, 20) * np.sin(age * np.pi / 6)
    y = 1000 + swing + np.random.default_rng(3).normal(0, 2, age.size).cumsum()
    whole, recent = (forecast(series, season="month") for series in (y, y[-40 * 12 :]))
    for end in ("reported_low", "reported_high"):
        assert made(whole, end) == pytest.approx(made(recent, end), abs=1)

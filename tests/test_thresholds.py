"""Both sides of the lines that the stages draw, other than those of the checks."""

from datetime import date

import numpy as np
import polars as pl
import pytest
from scipy import signal, stats

import faults
from fitsheet.compare.new_rows import judge_forecasts
from fitsheet.compare.slope_moves import worth_testing
from fitsheet.errors import DataError
from fitsheet.publish.record import Period
from fitting import months, regress, slope

STEPS = np.arange(60.0)
NOISE = np.resize([1.0, -1, -1, 1], 60)  # Uncorrelated with STEPS.


@pytest.mark.parametrize(("t", "is_claimed"), [(1.8, False), (2.2, True)])
def test_a_claim_needs_the_chosen_confidence(t, is_claimed):
    error = NOISE.std(ddof=2) / STEPS.std() / np.sqrt(60)
    assert slope(regress({"x": STEPS, "y": t * error * STEPS + NOISE}))["significant"] == is_claimed


@pytest.mark.parametrize(("rows", "claim"), [(120, "unclear"), (1200, "negligible")])
def test_no_effect_is_said_only_of_a_narrow_interval(rows, claim):
    assert slope(regress({"x": np.arange(rows) // 2 % 4, "y": np.resize([1, -1], rows)}))["claim"] == claim


def test_a_prediction_is_impossible_only_beyond_what_y_has_been():
    def risk(y, x, **settings):
        point = regress({"x": STEPS, "y": y}, predict={"at": {"x": x}}, **settings).predictions
        return point["impossible"].item(), point["risk_message"].item()

    is_impossible, message = risk(STEPS + 5 + NOISE, -20)
    assert is_impossible
    assert "The line is negative here" in message
    assert not risk(STEPS - 5 + NOISE, -20)[0]


@pytest.mark.parametrize(("leverage", "risk"), [(0.8, "none"), (1.3, "hidden")])
def test_a_combination_is_hidden_just_past_the_outermost_row(leverage, risk):
    x1, x2 = faults.X - faults.X.mean(), faults.X - faults.X.mean() + faults.OTHER - faults.OTHER.mean()
    inverse = np.linalg.inv(np.cov([x1, x2]))
    outermost = np.einsum("in,ij,jn->n", [x1, x2], inverse, [x1, x2]).max()
    point = {"x1": 0, "x2": float(np.sqrt(leverage * outermost / inverse[1, 1]))}
    result = regress({"x1": x1, "x2": x2, "y": x1 + faults.NOISE}, predict={"at": point}, checks={"gap_size": 9})
    assert result.predictions["extrapolation"].item() == risk


def test_a_series_has_stopped_once_it_misses_two_periods():
    frame = pl.DataFrame({"t": months(60), "x": STEPS % 7, "y": NOISE})
    rows = pl.concat(frame.head(60 - behind).with_columns(g=behind) for behind in range(3))
    assert regress(rows.to_dict()).groups["stopped_reporting"].to_list() == [False, False, True]


@pytest.mark.parametrize(("silent_steps", "has_stopped"), [(7, False), (14, True)])
def test_an_irregular_series_has_stopped_only_after_a_long_silence(silent_steps, has_stopped):
    times = np.random.default_rng(1).uniform(5, 15, 60).cumsum()  # About ten apart.
    result = regress({"t": np.stack([times, times + 10 * silent_steps]), "x": STEPS % 7, "y": NOISE})
    assert result.groups.select("time_step", "stopped_reporting").row(0) == ("irregular", has_stopped)


@pytest.mark.parametrize(("missing", "warns"), [(27, False), (45, True)])
def test_losing_a_fifth_of_the_rows_is_a_warning(job, stores, missing, warns):
    outcome = job.run(stores.with_columns(pl.when(pl.int_range(180) % 60 >= missing / 3).then("sales")))
    assert any("cannot be used" in text for text in outcome.warnings) == warns


def test_the_dropped_share_is_of_all_the_rows(job, stores):
    rows = stores.with_columns(pl.when(pl.col("store") != "East").then("sales"))
    assert job.run(rows, guards={"max_dropped": 0.35}).exit_status == 0
    with pytest.raises(DataError, match="max_dropped"):
        job.run(rows, guards={"max_dropped": 0.3})


@pytest.mark.parametrize(("tilt", "is_news"), [(0.1, False), (0.6, True)])
def test_a_slope_has_moved_from_a_few_standard_errors(job, stores, tilt, is_news):
    is_new = pl.col("month") >= date(2024, 1, 1)
    tilted = stores.with_columns(pl.col("sales") + pl.when(is_new).then(tilt * (pl.col("spend") - 30)).otherwise(0))
    job.run(stores.filter(~is_new))
    before = job.table("coefficients").filter(store="East", term="spend")
    changes = job.changes(tilted)
    move = job.table("coefficients").filter(store="East", term="spend")["estimate"] - before["estimate"]
    assert (move / before["std_error"]).item() < 5
    assert (("East", "slope_moved") in changes) == is_news


def test_chance_misses_among_many_groups_are_seldom_news(job):
    draw = np.random.default_rng(3).normal
    spend = draw(size=(200, 37))
    columns = {
        "store": np.arange(200)[:, None],
        "month": months(37),
        "spend": spend,
        "sales": spend + draw(size=spend.shape),
    }
    rows = pl.DataFrame({name: np.broadcast_to(values, spend.shape).ravel() for name, values in columns.items()})
    changes = job.changes(rows.filter(pl.col("month") < pl.max("month")), rows)
    assert job.table("new_rows")["outside_interval"].sum() >= 5
    assert [kind for _, kind in changes].count("off_forecast") <= 1


@pytest.mark.parametrize(("rows", "is_cut"), [(19, False), (20, True)])
def test_an_interval_stops_at_zero_once_twenty_rows_have(rows, is_cut):
    point = regress({"x": STEPS[:rows], "y": 3 + STEPS[:rows] + NOISE[:rows]}, predict={"at": {"x": -2}}).predictions
    assert np.sign(point["reported_low"].item()) == (0 if is_cut else -1)


@pytest.mark.parametrize(("ahead", "risk"), [(50, "none"), (70, "outside")])
def test_a_point_in_time_is_a_risk_only_further_ahead_than_the_data_are_long(ahead, risk):
    columns = {"t": STEPS, "x": STEPS % 7, "y": STEPS + STEPS % 7 + NOISE}
    point = regress(columns, trend=True, predict={"at": {"x": 3, "t": 59 + ahead}}).predictions
    assert point["extrapolation"].item() == risk


@pytest.mark.parametrize("side", [1, -1])
def test_the_next_periods_interval_reaches_towards_a_large_last_error(side):
    draw = np.random.default_rng(4).normal
    errors = signal.lfilter([1], [1, -0.7], draw(size=120))
    errors[-4:] = side * np.array([2, 3, 4, 5])
    x = draw(size=360)  # With several rows in each period, the prediction stays on the line.
    columns = {"t": np.arange(120).repeat(3), "x": x, "y": x + errors.repeat(3) + draw(size=360) / 4}
    point = regress(columns, predict={"at": {"x": 0, "t": 120}}).predictions
    low, estimate, high = point.select("reported_low", "reported_estimate", "reported_high").row(0)
    towards, away = (high - estimate, estimate - low)[::side]
    assert towards > 1.3 * away


@pytest.mark.parametrize("confidence", [0.8, 0.95])
def test_the_common_slope_of_like_groups_has_the_interval_of_their_mean(confidence):
    result = regress({"x": STEPS, "y": np.tile(STEPS + NOISE, (4, 1))}, confidence=confidence, intervals="classical")
    low, high = result._analyses["y"].overview.slopes[0].common_interval
    error = slope(result)["std_error"] / 2
    assert (high - low) / 2 == pytest.approx(stats.t.ppf((1 + confidence) / 2, 4 * 58) * error)


@pytest.mark.parametrize(("errors", "is_tested"), [(0.8, False), (1.2, True)])
def test_a_slope_must_move_by_a_standard_error_to_be_tested(errors, is_tested):
    slopes = pl.DataFrame({"shown": 5 + 2 * errors, "shown_old": 5.0, "shown_error": 3.0, "shown_error_old": 2.0})
    assert worth_testing(slopes).height == is_tested


@pytest.mark.parametrize(("as_of", "is_backfill"), [(99, True), (100, False)])
def test_a_run_as_of_the_day_that_the_latest_data_end_is_no_backfill(as_of, is_backfill):
    latest = Period(time_column="t", data_end=100, as_of=None)
    assert latest.has_passed(Period(time_column="t", data_end=as_of, as_of=as_of)) == is_backfill


@pytest.mark.parametrize(("y", "half_widths"), [(22.0, 1.5), (6.0, 2)])
def test_a_miss_is_measured_against_its_own_side_of_the_interval(y, half_widths):
    study = regress({"x": STEPS, "y": STEPS + NOISE})._analyses["y"].dataset.study
    interval = {"reported_low": 8.0, "reported_estimate": 10.0, "reported_high": 18.0}
    row = {"group_id": 0, "y_value": y, "acknowledged": None, "outside_interval": True, "residual_df": 58}
    assert judge_forecasts(pl.DataFrame([row | interval]), study)["weight"].item() == half_widths

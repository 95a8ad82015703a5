"""Both sides of the lines that the stages draw, other than those of the checks."""

from datetime import date

import numpy as np
import polars as pl
import pytest

import faults
from fitsheet.errors import DataError
from fitting import months, regress, slope

STEPS = np.arange(60.0)
NOISE = np.resize([1.0, -1, -1, 1], 60)  # Uncorrelated with STEPS.


@pytest.mark.parametrize(("t", "is_claimed"), [(1.8, False), (2.2, True)])
def test_a_claim_needs_the_chosen_confidence(t, is_claimed):
    error = NOISE.std(ddof=2) / STEPS.std() / np.sqrt(60)
    assert slope(regress({"x": STEPS, "y": t * error * STEPS + NOISE}))["significant"] == is_claimed


@pytest.mark.parametrize(("rows", "claim"), [(120, "unclear"), (1200, "negligible")])
def test_no_effect_is_said_only_of_a_narrow_interval(rows, claim):
    assert slope(regress({"x": np.resize([0, 1, 2, 3], rows), "y": np.resize(NOISE, rows)}))["claim"] == claim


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

"""Sums of rows that the model was not fitted to: against statsmodels, and by how often their intervals hold."""

from datetime import date

import numpy as np
import polars as pl
import pytest
import statsmodels.api as sm
from scipy.signal import lfilter

import fitsheet
from fitsheet.errors import ConfigError

GROUPS, PERIODS, CUT = 400, 80, 60
WEEKS = pl.date_range(date(2022, 1, 3), date(2025, 1, 1), "1w", eager=True)[:PERIODS]
IS_LATE = np.arange(PERIODS) >= CUT
MODEL = {"y": "y", "x": "x", "time": "week"}
SINCE = MODEL | {"intervention": str(WEEKS[CUT])}
SPAN = ["reported_estimate", "reported_low", "reported_high"]
X, NOISE, OTHER = np.random.default_rng(0).normal(size=(3, GROUPS, PERIODS))


def panel(**columns):
    groups = len(np.atleast_2d(columns["y"]))
    values = {name: np.broadcast_to(one, (groups, PERIODS)).ravel() for name, one in columns.items()}
    return pl.DataFrame({"g": np.repeat(np.arange(groups), PERIODS), "week": pl.concat([WEEKS] * groups), **values})


def carried(values, share):
    return lfilter([1], [1, -share], values)


def planned(data, folder, predict=None, **model):
    data.filter(pl.col("week") >= WEEKS[CUT]).drop("y").reverse().write_csv(folder / "plan.csv")
    predict = {"path": str(folder / "plan.csv"), "totals": True} | (predict or {})
    return fitsheet.analyse(data.filter(pl.col("week") < WEEKS[CUT]), model=MODEL | model, predict=predict)


def coverage(totals, truth):
    own = totals.drop_nulls("g")
    return np.mean((own["reported_low"].to_numpy() <= truth) & (truth <= own["reported_high"].to_numpy()))


def test_the_difference_is_that_of_a_flag_for_each_later_row():
    """Salkever (1976): such flags' coefficients are the prediction errors, with their covariance."""
    y, weights = 50 + 3 * X[0] - 4 * IS_LATE + NOISE[0], np.exp(OTHER[0] / 2)
    result = fitsheet.analyse(panel(x=X[0], y=y, w=weights), model=SINCE | {"intervals": "classical", "weights": "w"})
    design = np.column_stack([np.ones(PERIODS), X[0], np.eye(PERIODS)[:, CUT:]])
    test = sm.WLS(y, design, weights=weights).fit().t_test(np.arange(design.shape[1]) > 1)
    total = result.totals.row(0, named=True)
    assert [total[name] for name in SPAN] == pytest.approx([test.effect[0], *test.conf_int()[0]])
    assert (total["periods"], total["time_min"], total["actual"]) == (20, WEEKS[CUT], pytest.approx(y[CUT:].sum()))
    assert not result.groups["stopped_reporting"].any()


@pytest.mark.parametrize(
    ("y", "model"),
    [
        (X + carried(NOISE, 0.5), {}),
        (X + carried(NOISE, 1), {}),
        (np.arange(PERIODS) + carried(NOISE, 1), {"x": "week"}),
        (np.exp(X / 2 + carried(NOISE, 0.7) / 5), {"log": "y"}),
        (np.exp(X / 2 + 0.7 * NOISE), {"log": "y"}),
    ],
    ids=["carry-over", "walk", "trend", "log", "wide log"],
)
def test_a_placebo_date_seldom_shows_a_change(y, model):
    totals = fitsheet.analyse(panel(x=X, y=y), model=SINCE | {"by": "g"} | model).totals
    assert 0.9 <= coverage(totals, 0) < 1  # A short walk looks like errors that fade, and is covered least.


def test_a_real_change_is_found():
    totals = fitsheet.analyse(panel(x=X, y=X - 4 * IS_LATE + carried(NOISE, 0.5)), model=SINCE | {"by": "g"}).totals
    assert (totals["reported_high"] < 0).mean() > 0.9
    assert totals["reported_estimate"][-1] / GROUPS == pytest.approx(-80, abs=2)


def test_a_shock_that_groups_share_does_not_cancel():
    totals = fitsheet.analyse(panel(x=X, y=X + OTHER[0] + NOISE / 10), model=SINCE | {"by": "g"}).totals
    widths = totals["reported_high"] - totals["reported_low"]
    assert widths[-1] > 0.95 * widths[:-1].sum()


@pytest.mark.parametrize("model", [{"cluster": "store"}, {"controls": "store", "categories": "store"}])
def test_stores_that_wander_apart_hold_their_interval(model):
    """Bertrand, Duflo and Mullainathan (2004): each store's errors last, and many rows share a week."""
    draw, frames = np.random.default_rng(2), []
    for group in range(60):
        x, steps = draw.normal(size=(2, 32, PERIODS))
        frames.append(panel(x=x, y=x + carried(steps, 0.9)).rename({"g": "store"}).with_columns(g=group))
    assert coverage(fitsheet.analyse(pl.concat(frames), model=SINCE | {"by": "g"} | model).totals, 0) >= 0.9


def test_a_level_that_the_baseline_never_saw_is_left_out():
    kind = np.where(np.arange(PERIODS) > 76, "new", np.resize(["a", "b"], PERIODS))
    total = fitsheet.analyse(panel(x=X[0], y=NOISE[0], kind=kind), model=SINCE | {"controls": "kind"}).totals
    assert total.select("rows", "rows_left_out", "actual").row(0) == (17, 3, pytest.approx(NOISE[0, CUT:77].sum()))


def test_rounding_after_an_exact_fit_is_no_difference():
    assert fitsheet.analyse(panel(x=X[0], y=0.1 + 3 * X[0]), model=SINCE).totals.select(SPAN).row(0) == (0, 0, 0)


def test_a_forecast_from_the_baseline_is_refused():
    with pytest.raises(ConfigError, match="would forecast from the baseline"):
        fitsheet.analyse(panel(y=NOISE[0]), model=SINCE | {"x": "week"}, predict={"horizon": 3})


def test_a_plans_total_has_a_prediction_interval(tmp_path):
    y = 50 + 3 * X[0] + NOISE[0]
    result = planned(panel(x=X[0], y=y), tmp_path, time=None, intervals="classical")
    design = np.column_stack([np.ones(PERIODS), X[0], np.eye(PERIODS)[:, CUT:]])
    test = sm.OLS(y, design).fit().t_test(np.arange(design.shape[1]) > 1)
    assert result.totals.select(SPAN).row(0) == pytest.approx(
        y[CUT:].sum() - np.r_[test.effect, test.conf_int()[0][::-1]]
    )


@pytest.mark.parametrize(
    ("y", "model"), [(50 + X + carried(NOISE, 0.7), {}), (np.exp(X + NOISE / 2), {"log": "y", "time": None})]
)
def test_a_plans_total_is_covered(y, model, tmp_path):
    totals = planned(panel(x=X, y=y), tmp_path, by="g", **model).totals
    truth, own = y[:, CUT:].sum(axis=1), totals.drop_nulls("g")
    assert coverage(totals, truth) >= 0.91
    assert (own["reported_high"] - own["reported_low"]).median() < 8 * (own["reported_estimate"] - truth).std()


@pytest.mark.parametrize(
    ("model", "shape"),
    [({"carryover": {"x": 0.6}}, lambda x: carried(x, 0.6)), ({"lags": {"x": 2}}, lambda x: lfilter([1, 2, 3], 1, x))],
)
def test_a_plan_goes_on_from_the_history(model, shape, tmp_path):
    y = 100 + 2 * shape(X[0])
    scenarios = {"scenarios": {"more": {"x": "+1"}}, "at": [{"x": 0}]}
    result = planned(panel(x=X[0], y=y), tmp_path, scenarios, **model)
    assert result.predictions["fitted"].to_list() == pytest.approx([100, *y[CUT:][::-1]])
    assert result.totals["reported_estimate"].to_list() == pytest.approx(
        [y[CUT:].sum(), 2 * shape(1.0 * IS_LATE).sum()]
    )


@pytest.mark.parametrize("model", [{"trend": True}, {"x": ["x", "week"]}, {"x": "week", "controls": "x"}])
def test_a_future_date_alone_is_no_risk(model, tmp_path):
    x = np.where(IS_LATE, 0, X[0])
    far = {"at": [{"x": 0, "week": "2204-01-01"}]}
    result = planned(panel(x=x, y=50 + x + NOISE[0]), tmp_path, far, **model)
    assert result.predictions["extrapolation"].to_list() == ["outside"] + ["none"] * 20


def test_a_plans_other_columns_are_carried_along(tmp_path):
    data = panel(x=X[:2], y=X[:2] + NOISE[:2]).with_columns(campaign=pl.format("0{}", "g"), fitted=pl.lit("=mine"))
    predictions = planned(data, tmp_path, {"at": [{"x": 0}]}, by="g").predictions
    assert predictions["campaign"].to_list() == [None, *["00"] * 20, None, *["01"] * 20]
    assert set(predictions["data_fitted"]) == {None, "=mine"}

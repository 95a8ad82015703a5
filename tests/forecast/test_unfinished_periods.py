"""A last period that the input stops in is treated alike in forecasts, in before-and-after and in the news."""

import numpy as np
import polars as pl
import pytest

import fitsheet
from fitting import months
from reports import Published

MONTHS = months(48)
MODEL = {"y": "sales", "x": "month", "time": "month", "by": "shop"}
BRIEF = {"formats": ["html"], "audience": "manager"}


def sales(last=0.4):
    y = 1000 + np.random.default_rng(1).normal(0, 30, (4, len(MONTHS)))
    y[:, -1] *= last
    return y


def shops(y, name="sales"):
    table = pl.DataFrame({"shop": np.repeat(list("ABCD"), len(MONTHS)), "month": np.tile(MONTHS, 4), name: y.ravel()})
    return table.drop_nans()


def forecast(y):
    return fitsheet.analyse(shops(y), model=MODEL, predict={"horizon": 3, "totals": True}, report=BRIEF)


def since(y, periods, name="sales", audience="manager"):
    model = MODEL | {"y": name, "intervention": str(MONTHS[-periods])[:10]}
    return fitsheet.analyse(shops(y, name), model=model, report=BRIEF | {"audience": audience})


@pytest.mark.parametrize("audience", ["manager", "analyst"])
def test_before_and_after_leaves_it_out_and_says_so(audience, tmp_path):
    result = since(sales(), 5, audience=audience)
    total = result.totals.row(-1, named=True)
    assert (total["periods"], total["rows_left_out"]) == (4, 0)
    assert total["reported_low"] < 0 < total["reported_high"]
    assert "Dec 2021 looks incomplete, so it is left out." in Published(result, tmp_path).text


def test_the_forecast_leaves_it_out():
    assert forecast(sales()).predictions["reported_estimate"].is_between(900, 1100).all()


def test_a_drop_in_the_first_period_since_counts(tmp_path):
    text = Published(since(sales(), 1), tmp_path).text
    assert "came out about 60% lower" in text and "check that its figures are complete" in text
    assert "no reason to doubt" not in text


def test_a_drop_that_has_lasted_or_that_of_a_rate_is_whole():
    y = sales()
    assert since(y, 5, "rate").totals["periods"].to_list() == [5] * 5
    y[:, -2] *= 0.4
    assert since(y, 2).totals.select("periods", "unfinished_time").unique().rows() == [(2, None)]


@pytest.mark.parametrize(("before", "last", "has_lasted"), [(0, 400, False), (300, 120, True)])
def test_the_other_groups_show_whether_a_fall_just_before_it_has_lasted(before, last, has_lasted):
    y = sales()
    y[0, -2:] = before, last
    result = forecast(y)
    assert not result.groups["unfinished_time"].has_nulls()
    assert (result.predictions.filter(shop="A")["reported_estimate"][0] < 900) == has_lasted


def test_a_group_at_its_usual_level_keeps_the_period():
    y = sales()
    y[0, -1] = 1000
    assert forecast(y).groups.sort("shop")["unfinished_time"].is_null().to_list() == [True, False, False, False]


@pytest.mark.parametrize(("steady", "unfinished"), [(1, "A"), (2, "ABCD")])
def test_enough_steady_groups_show_it_for_those_too_restless_to_tell(steady, unfinished):
    y = sales()
    y[steady:, :-1] = np.random.default_rng(2).uniform(500, 1500, (4 - steady, len(MONTHS) - 1))
    assert sorted(forecast(y).groups.drop_nulls("unfinished_time")["shop"]) == list(unfinished)


def test_a_new_group_shares_it_and_leaves_the_total_its_history(tmp_path):
    y = sales()
    y[0, :-3], y[0, -3:-1] = np.nan, (900, 1100)
    result = forecast(y)
    assert result.predictions.filter(shop="A")["reported_estimate"].is_between(800, 1200).all()
    text = Published(result, tmp_path).text
    assert "looks incomplete in 4 shops" in text and "but most of its range" in text
    assert "2019" in (tmp_path / "latest/report.html").read_text()

"""Run-to-run comparison of models with controls, categories, weights, clusters and terms of time and shape."""

from datetime import date

import polars as pl
import pytest

from questions import LAST, MODELS, shops

SHOPS = shops()
IS_EAST = pl.col("store") == "East"
every_model = pytest.mark.parametrize("model", MODELS.values(), ids=MODELS)


@pytest.fixture
def job(later_job):
    return later_job


def kinds(changes):
    return {kind for _, kind in changes}


@every_model
def test_another_order_of_rows_and_so_of_levels_is_no_change(job, model):
    job.run(SHOPS, model=model)
    outcome = job.run(SHOPS.sort("kind", "clerk", descending=True), model=model)
    assert job.changes() == {}
    assert "The data are the same as in the previous run." in outcome.summary


@every_model
def test_new_rows_are_scored_and_only_an_odd_one_is_news(job, edited, model):
    usual = edited(SHOPS, "Yonder", LAST, spend=30, price=30, kind=pl.lit("a"), sales=191)
    now = edited(usual, "East", LAST, sales=900).reverse()
    changes = job.changes(SHOPS.filter(pl.col("month") < LAST), now, model=model)
    assert {store for store, _ in changes} == {"East"}
    assert "revised_rows" not in kinds(changes)
    assert changes["East", "new_outlier"].startswith("New outlier: Dec 2024")
    scored = job.table("new_rows").filter(response="sales")
    assert dict(scored.select("store", "outside_interval").rows()) == {"East": True, "Yonder": False}


@pytest.mark.parametrize("name", ["lags", "carryover"])
def test_new_rows_are_scored_with_what_the_periods_before_them_carry(job, name):
    periods = range(1, 3 if name == "lags" else 20)
    carried = sum(3 * pl.col("spend").shift(lag, fill_value=0) / 2**lag for lag in periods)
    rows = SHOPS.with_columns(pl.col("sales") - 10 * (pl.col("kind") == "b") + carried.over("store"))
    job.run(rows.filter(pl.col("month") < date(2024, 7, 1)), model=MODELS[name])
    assert job.changes(rows, model=MODELS[name]) == {}
    assert job.table("new_rows")["outside_interval"].to_list().count(False) >= 11  # Of 12, at 95%.


@every_model
def test_a_revised_effect_of_x_is_a_moved_slope(job, model):
    gain = 25 * (pl.col("kind") == "b") if model.get("x") == "kind" else 2 * pl.col("spend")
    now = SHOPS.with_columns(pl.col("sales") + pl.when(IS_EAST).then(gain).otherwise(0))
    changes = job.changes(SHOPS, now.reverse(), model=model)
    assert " rose from " in changes["East", "slope_moved"]
    assert {store for store, _ in changes} == {"East"}


def test_a_revised_effect_of_a_control_is_no_moved_slope(job):
    now = SHOPS.with_columns(pl.col("sales") + 2 * pl.col("price") + 25 * (pl.col("kind") == "c"))
    assert kinds(job.changes(SHOPS, now, model=MODELS["controls"])) == {"revised_rows"}


@pytest.mark.parametrize(("name", "column"), [("category", "kind"), ("absorbed", "clerk"), ("cluster", "clerk")])
def test_a_revised_level_is_told_even_if_the_old_one_is_gone(job, edited, name, column):
    when = date(2020, 3, 1)
    before = edited(SHOPS, "East", when, **{column: pl.lit("typo")})
    level = SHOPS.filter(IS_EAST, month=when)[column].item()
    changes = job.changes(before, SHOPS.reverse(), model=MODELS[name])
    assert f"{column} from a level that is gone to {level}" in changes["East", "revised_rows"]


@pytest.mark.parametrize(("name", "column"), [("controls", "kind"), ("category", "kind"), ("absorbed", "clerk")])
def test_a_new_level_is_an_extrapolation(job, edited, name, column):
    now = edited(SHOPS, "East", LAST, **{column: pl.lit("new")})
    job.changes(SHOPS.filter(pl.col("month") < LAST), now, model=MODELS[name])
    assert job.table("new_rows").filter(IS_EAST).select(column, "extrapolation").rows() == [("new", "outside")]


def test_a_baseline_that_moves_by_itself_is_told_and_hides_no_other_news(job, edited):
    flagged = SHOPS.with_columns(promo=(pl.col("month").dt.month() % 2 == 0) | (pl.col("month") == date(2015, 1, 1)))
    flagged = flagged.with_columns(pl.col("sales") + 50 * pl.col("promo"))
    model = {"x": "promo", "controls": ["spend", "kind"]}
    before = flagged.filter(pl.col("month").is_between(date(2015, 3, 1), LAST, closed="left"))
    changes = job.changes(before, edited(flagged, "East", LAST, sales=900), model=model)
    assert "Another level of promo is now the commonest" in changes[None, "model_changed"]
    assert ("East", "new_outlier") in changes and "slope_moved" not in kinds(changes)


def test_another_order_of_controls_is_the_same_model(job):
    job.run(SHOPS, model={"controls": ["price", "kind"]})
    assert job.changes(SHOPS, model={"controls": ["kind", "price"]}) == {}
    assert kinds(job.changes(SHOPS, model={"controls": "kind"})) == {"model_changed"}

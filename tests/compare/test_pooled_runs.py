"""Two runs under `model.pool`."""

import numpy as np
import polars as pl
import pytest

from reports import numbers_in

MODEL = {"time": None, "id": None, "pool": True}


def sales(slopes, rows, seed):
    rng = np.random.default_rng(seed)
    store = np.repeat(np.arange(len(slopes)), rows)
    spend = rng.uniform(0, 10, len(store))
    sales = 50 + np.array(slopes)[store] * spend + rng.normal(size=len(store))
    return pl.DataFrame({"store": [f"s{n}" for n in store], "spend": spend, "sales": sales})


def test_new_rows_are_scored_by_the_pooled_lines_of_the_previous_run(job):
    first = sales([2] * 8, [8] * 7 + [1], seed=1)
    job.run(first, model=MODEL)
    was = job.table("coefficients").pivot("term", index="store", values="reported_estimate").rename({"spend": "slope"})
    changes = job.changes(pl.concat([first, sales([2, 2, 2, 6, 2, 2, 2, 2], [30] * 7 + [1], seed=2)]), model=MODEL)

    scored = job.table("new_rows").join(was, "store")
    assert scored["store"].n_unique() == 8
    assert np.allclose(scored["reported_estimate"], scored["intercept"] + scored["slope"] * scored["spend"])

    assert [store for store, kind in changes if kind == "slope_moved"] == ["s3"]
    now = job.table("coefficients").filter(store="s3", term="spend")["reported_estimate"].item()
    told = numbers_in(changes["s3", "slope_moved"])[:2]
    assert told == pytest.approx([was.filter(store="s3")["slope"].item(), now], abs=0.006)


def test_a_slope_that_moves_only_with_the_others_is_no_news(job):
    tiny = sales([2], 3, seed=3).with_columns(store=pl.lit("tiny"), spend=pl.col("spend") / 100 + 5, sales=pl.lit(60.0))
    runs = []
    for slope in (2, 3.5):
        revised = tiny.with_columns(pl.col("sales") + pl.int_range(3) * slope / 4)
        runs.append(pl.concat([sales([slope] * 8, 12, seed=4), revised]))
    moved = {store for store, kind in job.changes(*runs, model=MODEL) if kind == "slope_moved"}
    assert len(moved) >= 6
    assert "tiny" not in moved


def test_a_new_store_borrows_a_line_in_time_and_the_same_input_is_no_news(job, stores):
    opened = stores.filter(store="East").tail(2).with_columns(store=pl.lit("New"))
    frame = pl.concat([stores, opened])
    assert not job.changes(frame, frame, model={"pool": True, "trend": True}, predict={"at": [{"spend": 30}]})
    assert job.table("predictions")["reported_estimate"].to_list() == pytest.approx([190] * 4, abs=3)


def test_a_store_whose_x_never_varies_is_not_told_that_its_rows_are_few(job):
    steady = sales([2], 30, seed=5).with_columns(store=pl.lit("steady"), spend=5.0)
    job.run(pl.concat([sales([2] * 8, 12, seed=4), steady]), model=MODEL)
    unchecked = job.table("findings").filter(store="steady", level="skipped")
    assert set(unchecked["message"]) == {"Its rows give no line of their own to check."}


def test_pooled_quartiles_are_said_to_be_of_the_true_slopes(job):
    job.run(sales(np.linspace(1, 3, 12), 8, seed=4), model=MODEL, report={"formats": "html", "group_pages": 0})
    assert "half of the true values probably lie between" in (job.output / "latest" / "report.html").read_text()

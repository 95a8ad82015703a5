"""New periods are scored against the forecast that the previous run made."""

import numpy as np
import polars as pl
import pytest

from fitting import months

MODEL = {"x": "month", "time": "month"}


def stepped(last):
    """The level rose a year ago, so the line lies far below the latest values."""
    sales = 100 + 50 * (np.arange(61) >= 48) + np.random.default_rng(1).normal(0, 1, 61)
    return pl.DataFrame({"store": "East", "month": months(61), "sales": np.append(sales[:-1], last)})


@pytest.mark.parametrize(("last", "is_off"), [(150, False), (112, True)])
def test_a_new_row_is_judged_by_the_printed_forecast(job, last, is_off):
    job.run(stepped(last).head(60), model=MODEL, predict={"horizon": 1})
    printed = job.table("predictions").select("reported_estimate", "reported_low", "reported_high")
    job.run(stepped(last), model=MODEL, predict={"horizon": 1})
    assert job.table("new_rows").select(printed.columns).row(0) == pytest.approx(printed.row(0))
    assert ("off_forecast" in job.table("changes")["kind"]) == is_off


def test_new_rows_do_not_widen_the_interval_that_judges_them(job):
    rng = np.random.default_rng(2)
    spend = rng.uniform(10, 50, 600)
    old = pl.DataFrame(
        {"store": np.arange(600).astype(str), "spend": spend, "sales": spend + rng.exponential(size=600)}
    ).with_columns(pl.col("store").str.tail(1))
    new = old.unique("store").select("store", spend=30.0, sales=90.0)
    settings = {"model": {"time": None}, "predict": {"at": {"spend": 30}}}
    job.run(old, **settings)
    printed = job.table("predictions").sort("store").select("reported_low", "reported_high").to_numpy()
    job.run(pl.concat([old, new]), **settings)
    scored = job.table("new_rows").sort("store").select("reported_low", "reported_high").to_numpy()
    assert scored == pytest.approx(printed)

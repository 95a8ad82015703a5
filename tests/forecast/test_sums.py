"""The totals of a forecast."""

from datetime import date

import numpy as np
import polars as pl
import pytest

from fitting import months, regress

ALL = pl.col("g").is_null()


def series(groups, periods=66, seed=1, shared=0):
    rng = np.random.default_rng(seed)
    level = rng.normal(0, 3, (groups, periods)).cumsum(axis=1) + rng.normal(0, shared, periods).cumsum()
    return 500 + level + rng.normal(0, 8, (groups, periods))


def summed(y, horizon=12):
    return regress({"t": months(y.shape[-1]), "y": y}, x="t", predict={"horizon": horizon, "totals": True})


def width(totals):
    return totals["reported_high"] - totals["reported_low"]


def test_a_year_adds_the_forecast_to_the_actuals_and_all_groups_add_up():
    y = series(3)  # To June 2023.
    result = summed(y)
    ahead = result.predictions.filter(g="0")["reported_estimate"].to_numpy()
    own = result.totals.filter(g="0")
    assert own.select("kind", "name", "time_min", "time_max", "complete").rows() == [
        ("forecast", "horizon", date(2023, 7, 1), date(2024, 6, 1), True),
        ("year", "2023", date(2023, 1, 1), date(2023, 12, 1), True),
        ("year", "2024", date(2024, 1, 1), date(2024, 6, 1), False),
    ]
    sums = np.array([ahead.sum(), y[0, -6:].sum() + ahead[:6].sum(), ahead[6:].sum()])
    before = np.array([y[0, -12:].sum(), y[0, -18:-6].sum(), y[0, -6:].sum()])
    assert own["reported_estimate"].to_numpy() == pytest.approx(sums)
    assert own["growth"].to_numpy() == pytest.approx(sums / before - 1)
    parts = (
        result.totals.filter(~ALL).group_by("name", maintain_order=True).agg(pl.sum("reported_estimate", "previous"))
    )
    assert result.totals.filter(ALL).select("reported_estimate", "previous").to_numpy() == pytest.approx(
        parts.drop("name").to_numpy()
    )


def test_the_total_of_one_period_is_its_forecast():
    result = summed(series(1)[0], horizon=1)
    names = ["reported_estimate", "reported_low", "reported_high"]
    assert result.totals.filter(kind="forecast").select(names).row(0) == pytest.approx(
        result.predictions.select(names).row(0)
    )


def test_a_totals_interval_allows_for_errors_that_carry_over():
    y = series(400, 78)
    totals = summed(y[:, :66]).totals.filter(~ALL, kind="forecast").sort(pl.col("g").cast(int))
    held = totals.with_columns(y=y[:, 66:].sum(axis=1)).select(pl.col("y").is_between("reported_low", "reported_high"))
    assert 0.9 < held["y"].mean() < 0.99


def test_the_grand_total_is_less_sure_where_the_groups_share_their_shocks():
    def share_of_the_groups_widths(shared):
        totals = summed(series(40, shared=shared)).totals.filter(kind="forecast")
        return width(totals.filter(ALL)).item() / width(totals.filter(~ALL)).sum()

    assert share_of_the_groups_widths(0) < 0.35
    assert share_of_the_groups_widths(10) > 0.7


def test_a_series_that_stopped_brings_its_actuals_and_no_forecast():
    y = series(3)
    y[0, -4:] = np.nan
    totals = summed(y).totals
    assert totals.filter(g="0").select("name", "reported_estimate").rows() == [
        ("2023", pytest.approx(y[0, -6:-4].sum()))
    ]
    assert totals.filter(ALL, name="2023")["actual"].item() == pytest.approx(np.nansum(y[:, -6:]))


def test_an_unfinished_month_counts_as_a_usual_one_and_a_missing_one_leaves_the_year_incomplete():
    y = series(2)
    y[0, -1], y[1, -3] = 50, np.nan
    years = summed(y).totals.filter(~ALL, name="2023")
    assert years["actual"][0] == pytest.approx(6 * y[0, -6:-1].mean(), rel=0.02)
    assert years.select("complete", pl.col("growth").is_null()).rows() == [(True, False), (False, True)]

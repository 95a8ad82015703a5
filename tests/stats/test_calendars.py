"""Calendars that are learnt from the dates."""

from datetime import date, datetime, timedelta
from itertools import accumulate

import numpy as np
import polars as pl
import pytest

from fitting import regress

MONDAY = datetime(2024, 3, 4)
FIRSTS = [date(2021 + month // 12, month % 12 + 1, 1) for month in range(40)]


def days(count, weekdays):
    return [MONDAY.date() + timedelta(day) for day in range(count) if day % 7 in weekdays]


def hours(weekdays, opening, minute=0, count=33):
    return [
        MONDAY + timedelta(day, minutes=60 * hour + minute)
        for day in range(count)
        if day % 7 in weekdays
        for hour in opening(day % 7)
    ]


def retail(pattern, first=date(2021, 1, 3)):
    return [first + timedelta(weeks=weeks) for weeks in accumulate([0, *pattern * 16])]


CALENDARS = {
    "every hour": (hours(range(7), lambda _: range(24), count=12), "hour"),
    "opening hours": (hours(range(5), lambda _: range(9, 18)), "hour"),
    "half past, closed for lunch": (hours(range(7), lambda _: [9, 10, 11, 14, 15], minute=30), "hour"),
    "short Saturdays": (hours(range(6), lambda day: range(9, 13 if day == 5 else 18)), "hour"),
    "Sunday to Thursday": (days(120, (6, 0, 1, 2, 3)), "working day"),
    "closed on Mondays": (days(120, range(1, 7)), "working day"),
    "Mondays and Thursdays": (days(200, (0, 3)), "working day"),
    "the 1st and the 15th": ([first.replace(day=day) for first in FIRSTS for day in (1, 15)], "half month"),
    "the 15th and the last": (
        [day for first in FIRSTS for day in (first - timedelta(1), first.replace(day=15))],
        "half month",
    ),
    "4-4-5": (retail([4, 4, 5]), "retail month"),
    "4-5-4": (retail([4, 5, 4]), "retail month"),
    "four weeks": (retail([4, 4, 4]), "4 weeks"),
}


def go_on(times, y=None, horizon=14, **model):
    y = np.random.default_rng(1).normal(100, 1, len(times)) if y is None else y
    return regress({"t": times, "y": y}, x="t", predict={"horizon": horizon}, **model)


@pytest.mark.parametrize(("times", "step"), CALENDARS.values(), ids=CALENDARS)
def test_the_forecast_keeps_the_calendar_and_closed_times_are_not_missing(times, step):
    result = go_on(times[:-14])
    assert result.predictions["time_value"].to_list() == times[-14:]
    assert result.groups.select("time_step", "missing_periods").row(0) == (step, 0)


@pytest.mark.parametrize("name", ["opening hours", "Sunday to Thursday", "4-4-5", "the 1st and the 15th"])
def test_a_lost_row_is_one_missing_period(name):
    times = CALENDARS[name][0]
    result = go_on(times[:11] + times[12:-14])
    assert result.predictions["time_value"].to_list() == times[-14:]
    assert result.groups["missing_periods"].item() == 1


def test_a_few_sundays_do_not_open_the_shop_on_sundays():
    times = days(300, range(6))
    result = go_on(sorted([*times[:-14], date(2024, 6, 2), date(2024, 6, 9)]))
    assert result.predictions["time_value"].to_list() == times[-14:]


def test_dates_at_random_keep_no_timetable():
    times = np.datetime64("2020-01-01") + np.sort(np.random.default_rng(1).choice(3000, 150, replace=False))
    result = go_on(times)
    assert result.groups["time_step"].item() == "irregular"
    assert result.predictions["time_value"].min() > times[-1].item()


def test_days_that_are_missing_by_chance_close_nothing():
    rng, times = np.random.default_rng(1), np.array(days(60, range(7)), dtype="datetime64[D]")
    y = np.where(rng.random((100, 60)) < 0.15, np.nan, rng.normal(100, 1, (100, 60)))
    assert set(go_on(times, y).groups["time_step"]) == {"day"}


@pytest.mark.parametrize(
    ("name", "cycle"), [("opening hours", 9), ("short Saturdays", 49), ("Sunday to Thursday", 5), ("4-4-5", 12)]
)
def test_the_season_follows_the_calendar(name, cycle):
    times, rng = CALENDARS[name][0], np.random.default_rng(1)
    pattern = np.resize(rng.normal(100, 20, cycle), len(times))
    result = go_on(times[:-14], pattern[:-14] + rng.normal(0, 0.5, len(times) - 14))
    assert result.predictions["reported_estimate"].to_numpy() == pytest.approx(pattern[-14:], abs=2.5)


def test_a_retail_month_belongs_to_the_month_that_it_mostly_covers():
    times = retail([4, 4, 5])  # February starts on 31 January.
    y = np.random.default_rng(1).normal(100, 0.1, len(times)) + 50 * (np.arange(len(times)) % 12 == 1)
    seasons = go_on(times, y, season="month").coefficients.filter(term_kind="season")
    assert seasons.filter(pl.col("estimate").abs() > 1)["term"].to_list() == ["month[Feb]"]

"""A second run says how the newest period compared with its forecast, and how the forecast has moved."""

import json
import re

import numpy as np
import polars as pl
import pytest

from fitsheet.publish.record import read_record
from fitsheet.run.gates import tripped_gates
from fitting import months
from reports import numbers_in

MODEL = {"x": "month", "time": "month"}
SUMMED = {"horizon": 8, "totals": True}


def shops(periods, east=0, west=0):
    """From January 2018. The shifts are those of the last period."""
    sales = 1000 + np.random.default_rng(1).normal(0, 10, (2, 67)).cumsum(axis=1)[:, :periods]
    sales[:, -1] += east, west
    stores = np.repeat(["East", "West"], periods)
    return pl.DataFrame({"store": stores, "month": np.tile(months(periods), 2), "sales": sales.ravel()})


def told(job, frame, predict=SUMMED, **settings):
    return " ".join(job.run(frame, model=MODEL, predict=predict, **settings).summary)


def year(job):
    return job.table("totals").filter(name="2023")["reported_estimate"][-1]


@pytest.mark.parametrize(("shift", "side", "way"), [(25, "above", "higher"), (-25, "below", "lower")])
def test_the_newest_period_and_the_year_are_set_beside_what_was_printed(job, shift, side, way):
    told(job, shops(66))
    printed, was = job.table("predictions").filter(point_number=1)["reported_estimate"].sum(), year(job)
    frame = shops(67, shift, shift)
    text, actual, now = told(job, frame), frame["sales"][[66, -1]].sum(), year(job)
    newest = re.search(rf"sales for Jul 2023 came to (\S+ in all groups, \S+ {side} the \S+) forecast", text)
    assert numbers_in(newest[1]) == [round(actual), round(100 * abs(actual / printed - 1), 1), round(printed)]
    moved = re.search(rf"for 2023 in all groups is (\S+ {way} than last time: \S+ against \S+)", text)
    assert numbers_in(moved[1]) == [round(100 * abs(now / was - 1), 1), round(now), round(was)]
    assert "last time" not in told(job, frame)


def test_short_of_a_whole_year_the_periods_that_both_runs_forecast_are_compared(job):
    told(job, shops(66), SUMMED | {"horizon": 3})
    late = shops(67, east=-25).head(-1)
    text = told(job, late, SUMMED | {"horizon": 3})
    assert re.search(r"for Jul 2023 came to [\d,]+ in 1 of 2 stores, \S+ below", text)
    assert re.search(r"for Aug 2023 to Sep 2023 in 1 of 2 stores is \S+ lower", text)


def test_groups_that_do_not_add_up_are_counted(job):
    told(job, shops(66), {"horizon": 3})
    text = told(job, shops(67, 25, 25), {"horizon": 3})
    assert "sales for Jul 2023 came in higher in 2 stores." in text
    assert "The forecast of sales for Aug 2023 is now higher in 2 stores." in text


def test_an_unfinished_period_is_not_set_beside_its_forecast(job):
    told(job, shops(66))
    assert "came to" not in told(job, shops(67, -800, -800))


def test_another_version_s_forecast_is_not_said_to_have_moved(job):
    told(job, shops(66))
    path = job.output / "latest" / "run.json"
    record = json.loads(path.read_text())
    record["versions"]["fitsheet"] = "0.1.0"
    path.write_text(json.dumps(record))
    (path.parent / "totals.parquet").unlink()
    text = told(job, shops(67, 25, 25))
    assert "above the" in text
    assert "last time" not in text


def test_each_split_brief_hears_of_its_own_forecast(job):
    report = {"audience": "manager", "split_by": "store", "formats": ["html"]}
    told(job, shops(66))
    told(job, shops(67, 25, -25), report=report)
    for store, way in (("East", "higher"), ("West", "lower")):
        page = (job.output / "latest" / "split" / f"{store}.html").read_text()
        assert re.search(rf"The forecast of sales for 2023 is \S+ {way} than last time\.", page)


def test_an_unfinished_period_is_news_as_such_and_no_slump(job):
    told(job, shops(66))
    assert "fell below" not in told(job, shops(67, -700, -700))
    assert set(job.table("changes")["kind"]) == {"unfinished_period"}
    counts = read_record(job.output / "latest").counts
    assert list(tripped_gates(["off_forecast", "slope_moved"], counts, compared=True)) == ["off_forecast"]
    told(job, shops(67))
    assert "slope_moved" not in job.table("changes")["kind"]


def test_a_fall_in_one_group_alone_is_still_off_its_forecast(job):
    told(job, shops(66))
    told(job, shops(67, east=-700))
    assert "off_forecast" in job.table("changes")["kind"]


def test_a_move_is_not_said_to_be_of_all_groups_once_one_has_gone(job):
    told(job, shops(66))
    assert "for 2023 in 1 of 2 stores is" in told(job, shops(67, east=25).filter(store="East"))


def test_a_figure_far_off_its_forecast_is_not_put_down_to_chance(job):
    told(job, shops(66))
    text = told(job, shops(67, east=500))
    assert "1 fell above" in text
    assert "chance can explain" not in text

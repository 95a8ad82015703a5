import os
import time
from datetime import date

import polars as pl
import pytest

from fitsheet.errors import DataError
from fitsheet.run import stages


def test_gates_trip_after_publishing(job, stores):
    rows = pl.concat([stores, stores.head(1).with_columns(store=pl.lit("Tiny"))])
    gates = ["skipped_group", "extrapolation", "unreliable", "new_group", "missing_group"]
    assert job.run(stores, fail_on=gates).exit_status == 0
    outcome = job.run(rows, fail_on=gates, predict={"at": {"spend": 500}})
    expected = {"skipped_group": "1 group", "extrapolation": "3 predictions", "new_group": "1 change"}
    assert (outcome.exit_status, outcome.record.gates_tripped) == (3, expected)
    assert job.table("groups").height == 4


def test_a_shrunken_input_warns_and_a_guard_refuses_it(job, stores):
    job.run(stores)
    with pytest.raises(DataError, match=r"max_shrink is 0.2. The input has 120 usable rows, 33% fewer"):
        job.run(stores.head(120), guards={"max_shrink": 0.2})
    assert job.table("rows").height == 180
    assert "67% fewer" in job.run(stores.head(60)).record.warnings[0]


def test_only_unusable_rows_count_as_dropped(job, stores):
    guards = {"max_dropped": 0.1}
    job.run(stores, guards=guards, data={"where": "store = 'East'"})
    with pytest.raises(DataError, match=r"60 of 180 rows cannot be used: sales is missing \(60\)"):
        job.run(stores.with_columns(pl.when(pl.col("store") != "East").then("sales")), guards=guards)


def test_stale_dates(job, stores):
    guards = {"max_age_days": 45}
    with pytest.raises(DataError, match="The data end on Dec 1, 2024"):
        job.run(stores, guards=guards)
    job.run(stores, guards=guards, data={"as_of": "2025-01-15"})
    with pytest.raises(DataError, match="46 days old"):
        job.run(stores, guards=guards, data={"as_of": "2025-01-16"})


def test_a_stale_file(job, stores):
    path = job.config_file(stores, model={"time": None}, guards={"max_age_days": 2})
    assert job.command("run", path, "-o", job.output).exit_code == 0
    os.utime(path.with_suffix(".csv"), (0, time.time() - 3 * 86_400))
    result = job.command("run", path, "-o", job.output)
    assert (result.exit_code, "last changed" in result.stderr) == (2, True)


def test_backfills_follow_their_own_past_and_leave_latest(job, stores):
    current = job.run(stores)
    june, august, july = (job.run(stores, data={"as_of": f"2024-0{month}-01"}) for month in (6, 8, 7))
    assert [run.is_latest for run in (current, june, july, august)] == [True, False, False, False]
    assert [run.record.previous_run for run in (june, july, august)] == [None, june.folder.name, june.folder.name]
    assert (job.output / "latest").resolve() == current.folder
    following = job.run(stores, history={"keep": 3})
    assert following.record.previous_run == current.folder.name


def test_runs_as_of_later_dates_move_latest(job, stores):
    dates = ["2024-06-30", "2024-07-31", "2024-07-31", "2024-07-15", "2030-01-01", None]
    assert [job.run(stores, data={"as_of": one}).is_latest for one in dates] == [True, True, True, False, True, True]


def test_a_mistyped_future_date_does_not_pin_latest(job, stores):
    job.run(stores.filter(pl.col("month") < date(2024, 12, 1)), data={"as_of": "2042-11-30"})
    assert job.run(stores, data={"as_of": "2024-12-31"}).is_latest


def test_the_newest_runs_are_kept_whatever_their_data(job, stores):
    runs = [job.run(stores, model={"time": time}, history={"keep": 2}) for time in ("month", None, None)]
    assert job.kept() == sorted(run.folder.name for run in runs[1:])


@pytest.fixture
def editions(monkeypatch):
    """What the last run handed to the renderer."""
    seen = []

    def render(editions, *_):
        seen[:] = [only for (only,) in editions]
        return []

    monkeypatch.setattr(stages, "render", render)
    return seen


def test_each_split_report_has_only_its_own_changes(job, stores, edited, editions):
    rows = stores.with_columns(area=pl.col("store").replace({"East": "A", "North": "B", "West": "B"}))
    settings = {"model": {"by": ["area", "store"]}, "report": {"formats": "xlsx", "split_by": "area"}}
    job.run(rows.filter(pl.col("month") < date(2024, 12, 1)), **settings)
    job.run(edited(rows.filter(pl.col("store") != "West"), "East", date(2024, 12, 1), spend=80, sales=900), **settings)
    whole, a, b = (edition.comparison for edition in editions)
    assert [edition.split_value for edition in editions] == [None, "A", "B"]
    assert b.changes["kind"].to_list() == ["missing_group"]
    assert (b.missing_labels["label"].to_list(), a.missing_labels.height) == (["B / West"], 0)
    assert a.changes.height == whole.changes.height - 1
    assert "East" in " ".join(a.summary) and "East" not in " ".join(b.summary)
    assert b.summary[0] == "Since the previous run, 1 row was added."
    assert b.slope_history["group_id"].n_unique() == 1


def test_slope_history_has_a_point_for_each_period_of_this_model(job, stores, editions):
    report = {"formats": "xlsx"}
    job.run(stores, model={"log": "sales"}, data={"as_of": "2024-08-01"})
    slopes = {}
    for month in (9, 10, 10, 11):
        job.run(stores, data={"as_of": f"2024-{month:02}-01"}, report=report)
        slopes[month] = job.table("coefficients").filter(store="East", term="spend")["estimate"].item()
    east = editions[0].analysis.dataset.labels.filter(label="East")["group_id"].item()
    assert editions[0].comparison.slope_history.filter(group_id=east)["estimate"].to_list() == list(slopes.values())

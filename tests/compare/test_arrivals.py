"""Data that did not arrive, and the order of the news."""

from dataclasses import replace
from datetime import date
from itertools import islice

import polars as pl
import pytest

LAST = date(2024, 12, 1)


def without(frame, store, since=LAST):
    return frame.filter((pl.col("store") != store) | (pl.col("month") < since))


def test_a_late_group_is_news_on_a_first_run_and_until_its_data_come(job, stores):
    late = without(without(stores, "East"), "West", date(2024, 10, 1))
    outcome = job.run(late, fail_on="missing_period")
    expected = {
        ("East", "missing_period"): "No usable data for Dec 2024.",
        ("West", "missing_period"): "No usable data after Sep 2024.",
    }
    assert job.changes() == expected
    assert outcome.exit_status == 3
    assert outcome.summary[0] == "- East: No usable data for Dec 2024."
    assert "The data are the same as in the previous run." in job.run(late).summary
    assert job.changes() == expected
    assert not job.changes(stores)


def test_old_gaps_do_not_excuse_a_late_group(job, stores):
    has_gap = (pl.col("store") == "East") & pl.col("month").dt.year().is_in([2021, 2022])
    assert list(job.changes(without(stores.filter(~has_gap), "East"))) == [("East", "missing_period")]


@pytest.mark.parametrize("case", ["ended", "quarterly", "absent is zero"])
def test_a_group_that_is_not_due_is_not_late(job, stores, case):
    is_other = pl.col("store") != "East"
    rows = {
        "ended": without(stores, "East", date(2023, 1, 1)),
        "quarterly": stores.filter(is_other | (pl.col("month").dt.month() % 3 == 1)),
        "absent is zero": without(stores, "East"),
    }[case]
    zero = {"model": {"x": "month"}, "predict": {"absent": "zero", "horizon": 1}}
    assert not job.changes(rows, **(zero if case == "absent is zero" else {}))


def test_a_group_is_late_for_six_months_and_then_has_ended(job, stores):
    rows = without(without(stores, "East", date(2024, 7, 1)), "West", date(2024, 6, 1))
    assert job.changes(rows) == {("East", "missing_period"): "No usable data after Jun 2024."}


def test_one_early_group_of_many_makes_nobody_late(job, stores):
    many = pl.concat(stores.with_columns(pl.col("store") + str(copy)) for copy in range(4))
    assert not job.changes(many.filter((pl.col("month") < LAST) | (pl.col("store") == "East0")))


def test_missing_data_lead_then_surprises_and_a_verdict_is_no_headline(job, stores, edited):
    job.run(stores.filter(pl.col("month") < LAST))
    outcome = job.run(edited(without(without(stores, "North"), "West"), "East", LAST, sales=900))
    assert job.table("changes")["kind"].to_list()[:3] == ["missing_period", "missing_period", "off_forecast"]
    assert outcome.summary[0] == "- 2 stores: No usable data for Dec 2024 from North and West."
    assert outcome.summary[1].startswith("- East: Outside the previous model's forecast: Dec 2024 (900,")
    assert not any("verdict" in line or "No change needs" in line for line in outcome.summary)


def test_a_surprise_that_chance_explains_among_all_is_in_its_own_report_only(job, stores, edited, monkeypatch):
    many = pl.concat(stores.with_columns(pl.col("store") + str(copy)) for copy in range(5))
    settings = {"report": {"formats": ["xlsx"], "split_by": "store"}}
    job.changes(many.filter(pl.col("month") < LAST), many)
    usual = job.table("new_rows").filter(store="East0").row(0, named=True)
    job = replace(job, folder=job.folder / "again")
    job.run(many.filter(pl.col("month") < LAST))
    seen = {}

    def noted(reports, *_):
        seen.update((each.split_value, each.comparison.news["kind"].to_list()) for (each,) in islice(reports, 3))
        return []

    monkeypatch.setattr("fitsheet.run.stages.render", noted)
    job.run(edited(many, "East0", LAST, sales=usual["reported_high"] + 0.1), **settings)
    assert seen == {None: [], "East0": ["off_forecast"], "East1": []}


def test_a_row_that_was_dropped_did_arrive(job, stores, edited):
    rows = edited(edited(without(stores, "West"), "East", LAST, sales=0), "West", date(2024, 11, 1), sales=0)
    assert job.changes(rows, model={"log": "sales"}) == {
        ("East", "missing_period"): "Data for Dec 2024 arrived, but were left out: sales is not positive, so it has "
        "no logarithm.",
        ("West", "missing_period"): "No usable data for Dec 2024.",
    }


def test_new_rows_that_are_all_unusable_do_not_leave_the_data_the_same(job, stores):
    job.run(stores.filter(pl.col("month") < LAST))
    outcome = job.run(stores.with_columns(sales=pl.when(pl.col("month") < LAST).then("sales")))
    assert "The usable data are the same as in the previous run." in outcome.summary

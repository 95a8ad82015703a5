"""Interventions and scenarios in spilled runs, later runs, workbooks and split reports."""

import re

import polars as pl
import pytest
from polars.testing import assert_frame_equal
from python_calamine import CalamineWorkbook

import fitsheet
from questions import LAST, SUMS, shops
from reports import all_text


def test_a_spilled_run_and_a_later_run_have_the_totals_of_the_api(job, spill):
    expected = fitsheet.analyse(shops(), **job.settings(**SUMS)).totals
    assert set(expected["kind"]) == {"intervention", "scenario", "scenario_part", "contribution"}
    spill()
    job.changes(shops().filter(pl.col("month") < LAST), shops(), **SUMS)
    assert_frame_equal(job.table("totals"), expected)


def test_a_split_report_sums_only_its_own_groups(job, only_east):
    """Yonder's sales, and so every sum that holds them, are far larger than any number of East's."""
    frame = shops().with_columns(pl.col("sales") * pl.when(store="Yonder").then(1e7).otherwise(1))
    settings = SUMS | {"model": SUMS["model"] | {"by": ["store", "kind"], "carryover": {}}}
    folder = job.run(frame, **settings, report={"formats": ["html", "xlsx"], "split_by": "store"}).folder
    (page,), (book,) = (folder.rglob(f"*[Ee]ast*.{suffix}") for suffix in ("html", "xlsx"))
    names, *rows = CalamineWorkbook.from_path(book).get_sheet_by_name("Totals", load_merged_cells=False).to_python()
    *own, whole = (dict(zip(names, row, strict=True)) for row in rows if "intervention" in row)
    assert [row["store"] for row in (*own, whole)] == ["East", "East", "East", ""]
    assert whole["actual"] == pytest.approx(sum(row["actual"] for row in own))
    assert "in all groups" in all_text(page)
    assert not re.search(r"\d\s[mb]illion|Yonder", all_text(page))

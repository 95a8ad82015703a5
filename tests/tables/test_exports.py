from dataclasses import replace
from datetime import date, datetime, timedelta

import polars as pl
import pytest
from polars.testing import assert_frame_equal

from fitsheet.config import make_config
from fitsheet.run.own_share import subset
from fitsheet.tables.exports import export, exported_tables, own_columns, restore, user_names
from fitsheet.tables.schemas import CHANGES, COEFFICIENTS, FINDINGS, GROUPS, PREDICTIONS, ROWS

TABLES = (GROUPS, COEFFICIENTS, ROWS, PREDICTIONS, FINDINGS)


def collected(analysis):
    return {name: table.collect() for name, table in exported_tables(analysis).items()}


def test_the_users_columns_lead_and_options_never_change_ours(sales, housing, advertising):
    for analysis in (sales, housing, advertising):
        model, tables = analysis.dataset.study.config.model, collected(analysis)
        for table in TABLES:
            assert tables[table.name].columns == [*model.by, *(model.x if table.has_x else ()), *own_columns(table)]


def test_a_row_names_its_group_file_and_line(sales):
    row = collected(sales)["rows"].filter(row=1499).row(0, named=True)
    assert (row["neighborhood"], row["living_area"], row["y_value"]) == ("Edwards", 5642, 160_000)
    assert row["source_file"].endswith("ames.csv")
    assert row["source_line"] == 1500


def test_a_subsets_rows_keep_their_own_labels(sales):
    ids = sales.dataset.labels.filter(pl.col("label").is_in(["Edwards", "Veenker"]))["group_id"].to_list()
    counts = collected(subset(sales, ids))["rows"]["neighborhood"].value_counts()
    assert dict(counts.rows()) == {"Edwards": 194, "Veenker": 24}


def test_dates_come_back_as_dates(housing):
    tables = collected(housing)
    assert tables["groups"].filter(city="Austin").select("time_min", "time_max").row(0) == (
        date(2000, 1, 1),
        date(2015, 7, 1),
    )
    assert tables["predictions"].filter(city="Austin")["month"].to_list()[-2:] == [date(2015, 12, 1), date(2016, 1, 1)]


def test_timestamps_come_back_to_the_microsecond(analysed):
    times = [datetime(2024, 2, 28, 23, 59, 59, 123_457) + timedelta(hours=7 * step) for step in range(12)]
    frame = pl.DataFrame({"at": times, "y": [float(step % 5) for step in range(12)]})
    rows = collected(analysed(make_config({"model": {"y": "y", "x": "at", "time": "at"}}), frame))["rows"]
    assert rows["at"].to_list() == rows["time_value"].to_list() == times


def test_a_number_that_is_not_finite_is_null(advertising):
    spoiled = advertising.results.groups.with_columns(sigma=float("nan"), press=float("inf"))
    assert export(GROUPS, spoiled, advertising.dataset).select("sigma", "press").row(0) == (None, None)


@pytest.mark.parametrize(
    ("table", "by", "x", "expected"),
    [
        (GROUPS, ["status"], ["n"], ["data_status"]),
        (COEFFICIENTS, ["status"], ["n"], ["status"]),
        (GROUPS, ["status", "data_status"], ["x"], ["data_data_status", "data_status"]),
        (ROWS, ["source_file"], ["leverage", "n"], ["data_source_file", "data_leverage", "n"]),
    ],
)
def test_a_clashing_name_gains_a_prefix(table, by, x, expected):
    assert list(user_names(table, by, x).values()) == expected


@pytest.mark.parametrize(("by", "x"), [("x_0", "by_0"), ("group_id", "row"), ("^.*$", "*"), ("n", "fitted")])
def test_any_name_survives_the_round_trip(sales, by, x):
    config = make_config({"model": {"y": "price", "x": x, "by": by}})
    study = replace(
        sales.dataset.study,
        config=config,
        kinds=dict.fromkeys((x, "price"), "number"),
        ranges=dict.fromkeys((x, "price"), (0, 1)),
    )
    stored = export(ROWS, sales.rows, replace(sales.dataset, study=study)).collect()
    assert_frame_equal(restore(ROWS, stored, 1, 1), restore(ROWS, collected(sales)["rows"], 1, 1))


def test_restoring_undoes_the_export(housing):
    restored = restore(ROWS, collected(housing)["rows"], 1, 1).drop("by_0", "source_file", "source_line", "response")
    assert_frame_equal(restored, housing.rows.drop("group_id", "shown").collect())


def test_a_change_may_name_a_group_that_is_gone(sales):
    gone = pl.DataFrame({"group_id": [None], "by_0": ["Atlantis"], "kind": ["missing_group"], "message": ["Gone."]})
    assert export(CHANGES, gone, sales.dataset).rows() == [("Atlantis", "missing_group", "Gone.", "price")]

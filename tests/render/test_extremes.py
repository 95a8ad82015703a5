import io

import numpy as np
import polars as pl
import pytest
from python_calamine import CalamineWorkbook

import fitsheet
from fitsheet.errors import DataError
from fitsheet.render.xlsx import workbook
from fitsheet.tables.extremes import furthest_rows

MODEL = {"y": "y", "x": "x", "id": "name"}


def staff():
    """P3 is 50 above a line through 130, P38 is 60 above 480, and P20 is 90 below 300."""
    x = np.arange(40.0)
    y = 100 + 10 * x + np.resize([1, -1, -1, 1], 40)
    y[[3, 38, 20]] = 180, 540, 210
    offices = np.where(x == 20, "=Oslo", "Bern")
    return pl.DataFrame({"name": [f"P{n}" for n in range(40)], "x": x, "y": y, "office": offices, "fitted": "no"})


@pytest.fixture(scope="module")
def pay(fitted):
    return fitted(staff(), MODEL, report={"extremes": 2, "show": ["office", "fitted"]})


def test_the_two_sides_are_listed_apart_with_amount_percentage_and_shown_columns(pay, composed):
    text = composed(pay)[0]
    above, below = text.partition("name, most above")[2].split("name, most below")
    assert "P38 38 Bern no 540 480 +60 +12% Yes P3 3 Bern no 180 130 +50 +39% Yes" in above
    assert "P20 20 =Oslo no 210 300 −90 −30% Yes" in below


def test_under_a_logarithm_the_largest_percentage_leads(fitted):
    frame = staff().with_columns(y=100 * 1.1 ** pl.col("x") * pl.col("y") / (100 + 10 * pl.col("x")))
    above, _ = furthest_rows(fitted(frame, MODEL | {"log": "y"}, report={"extremes": 2}))
    assert above["row_label"].to_list() == ["P3", "P38"]


def test_small_differences_are_not_rounded_away_and_empty_percentages_are_left_out(fitted, composed):
    error = np.resize([0.011, -0.012, -0.013, 0.014], 40)
    text = composed(fitted(staff().with_columns(y=pl.Series(error - 100)), MODEL, report={"extremes": 1}))[0]
    assert "none lies beyond chance" in text
    assert " −99.986 −100.000 +0.014 name, most below" in text
    assert "In percent" not in text


def test_an_exact_fit_has_none(fitted, composed):
    exact = fitted(staff().with_columns(y=0.1 + 0.3 * pl.col("x")), MODEL, report={"extremes": 2})
    assert "Furthest from expected" not in composed(exact)[0]


def test_the_workbook_has_every_row_with_its_expected_value_and_shown_columns(pay, edition_of):
    book = CalamineWorkbook.from_filelike(io.BytesIO(workbook(edition_of(pay))))
    names, *cells = book.get_sheet_by_name("Rows", load_merged_cells=False).to_python()
    rows = dict(zip(names, zip(*cells, strict=True), strict=True))
    assert rows["y_expected"] == pytest.approx(100 + 10 * np.arange(40), abs=3)
    assert (rows["office"][20], rows["data_fitted"][20]) == ("=Oslo", "no")
    assert (
        book.get_sheet_by_name("Most below", load_merged_cells=False).to_python()[1][names.index("row_label")] == "P20"
    )


def test_expected_values_are_in_the_units_of_y():
    rows = fitsheet.analyse(staff(), model=MODEL | {"log": "y"}).rows.filter(~pl.col("outlier"), ~pl.col("influential"))
    assert rows["y_expected"].to_numpy() == pytest.approx(np.exp(rows["fitted"].to_numpy()))


def test_a_plan_need_not_have_the_shown_columns_and_the_next_run_is_compared(tmp_path):
    (tmp_path / "plan.csv").write_text("x\n5\n")
    settings = {"model": MODEL, "report": {"show": ["office"], "formats": []}}
    for rows in (39, 40):
        result = fitsheet.analyse(staff().head(rows), predict={"path": str(tmp_path / "plan.csv")}, **settings)
        outcome = result.write(tmp_path / "out")
    assert pl.read_parquet(outcome.folder / "new_rows.parquet")["row_label"].to_list() == ["P39"]


def test_a_shown_column_that_is_absent_is_named():
    with pytest.raises(DataError, match=r"no column 'ofice'; did you mean 'office'"):
        fitsheet.analyse(staff(), model=MODEL, report={"show": "ofice"})

"""Every kind of model in split reports, the workbook, the API and on disk."""

import io

import openpyxl
import polars as pl
import pytest
from polars.testing import assert_frame_equal

import fitsheet
from questions import LAST, MODELS, shops
from reports import all_text

SHOPS = shops()
EARLIER = SHOPS.filter(pl.col("month") < LAST)
TABLES = ("groups", "coefficients", "rows", "findings", "predictions")
every_model = pytest.mark.parametrize("model", MODELS.values(), ids=MODELS)
pytestmark = pytest.mark.usefixtures("only_east")


@pytest.fixture
def job(later_job):
    return later_job


def prying_split(folder):
    """The settings of a split report with a section that prints all that a template can read of the study."""
    (folder / "sections").mkdir()
    (folder / "sections" / "pry.html.j2").write_text("{{ report._context.study }}")
    sections = [*fitsheet.config.report.SECTIONS, "pry"]
    return {"formats": ["html", "xlsx"], "split_by": "store", "templates": folder, "sections": sections}


@every_model
def test_the_api_in_memory_and_a_spilled_run_have_the_same_tables(job, spill, model):
    result = fitsheet.analyse(EARLIER, **job.settings(model))
    spill()
    job.run(EARLIER, model=model)
    for name in TABLES:
        assert_frame_equal(getattr(result, name), job.table(name), check_row_order=False, abs_tol=1e-9)
    assert result.charts("East", response="sales")


@every_model
def test_a_split_report_and_its_workbook_hold_the_run_s_own_figures(job, spill, model):
    spill()
    job.run(EARLIER, model=model)
    split = job.run(SHOPS, model=model, report={"formats": ["html", "xlsx"], "split_by": "store"}).folder / "split"
    book = openpyxl.load_workbook(io.BytesIO((split / "East.xlsx").read_bytes()))
    for sheet, columns in (("Coefficients", ["term", "estimate"]), ("Rows", job.table("rows").columns[:3])):
        header, *rows = book[sheet].values
        shown = pl.DataFrame({name: [row[header.index(name)] for row in rows] for name in columns}, strict=False)
        stored = job.table(sheet.lower()).filter(store="East").select(columns)
        assert_frame_equal(shown, stored, check_row_order=False, check_dtypes=False)
    assert "Yonder" not in all_text(split / "East.html") + all_text(split / "East.xlsx")


@pytest.mark.parametrize(
    "model",
    [
        {"x": "team", "controls": "spend"},
        {"x": "team", "controls": "spend", "baseline": {"team": "shared"}},
        {"controls": "team"},
        {"controls": "team", "baseline": {"team": "Zebulon 1"}},
    ],
    ids=["x, a foreign baseline", "x, a shared baseline", "control", "control, a foreign baseline"],
)
def test_a_split_report_names_no_level_of_other_groups(job, tmp_path, model):
    """East is one area of two stores, so that its report compares groups."""
    own = pl.format("Alpha {}", pl.col("kind").rank("dense"))
    theirs = pl.when(pl.col("kind") == "c").then(pl.lit("Zebulon 2")).otherwise(pl.lit("Zebulon 1"))
    team = pl.when(pl.col("store") == "East").then(own).otherwise(theirs)
    team = pl.when(pl.col("month").dt.month() <= 2).then(pl.lit("shared")).otherwise(team)
    rows = SHOPS.with_columns(team=team, half=pl.col("month").dt.year() % 2)
    report = prying_split(tmp_path)
    model = model | {"by": ["store", "half"]}
    job.run(rows, model=model | {"baseline": {"team": "Zebulon 2"}})
    folder = job.run(rows, model=model, report=report).folder
    assert "Zebulon" in all_text(folder / "report.html")
    for name in ("East.html", "East.xlsx"):
        assert "Zebulon" not in all_text(folder / "split" / name)


@pytest.mark.parametrize("model", [{"x": "team", "baseline": {"team": "shared"}}, {"controls": "team"}])
def test_a_split_report_names_no_level_of_other_groups_that_is_predicted_at(job, tmp_path, model):
    team = pl.when(pl.col("kind") == "c").then(pl.lit("shared"))
    team = team.when(pl.col("store") == "East").then(pl.lit("Alpha")).otherwise(pl.lit("Zebulon"))
    spend = {} if "x" in model else {"spend": 30}
    predict = {"at": [{"team": level, **spend} for level in ("Zebulon", "Alpha", "Slip")]}
    predict["scenarios"] = {"moved": {"team": "Zebulon"}}
    report = prying_split(tmp_path)
    folder = job.run(SHOPS.with_columns(team=team), model=model, predict=predict, report=report).folder
    for name in ("East.html", "East.xlsx"):
        text = all_text(folder / "split" / name)
        assert "Alpha" in text and "Slip" in text
        assert "Zebulon" not in text


def test_a_split_report_s_totals_are_its_own_for_each_response(job, tmp_path):
    plan = pl.DataFrame({"store": ["East", "Yonder"], "spend": 30, "response": ["mild", "Yonder's"]})
    plan.write_csv(tmp_path / "plan.csv")
    model = {"y": ["sales", "price"], "intervention": "2024-01-01"}
    predict = {"path": str(tmp_path / "plan.csv"), "totals": True, "scenarios": {"more": {"spend": "+10%"}}}
    report = {"formats": ["html", "xlsx"], "split_by": "store"}
    split = job.run(SHOPS, model=model, predict=predict, report=report).folder / "split"
    shown = pl.read_excel(split / "East.xlsx", sheet_name="Totals", engine="openpyxl")
    own = job.table("totals").filter(store="East")
    columns = ["response", "kind", "reported_estimate"]
    assert set(own["kind"]) >= {"plan", "scenario", "intervention"} and set(own["response"]) == {"sales", "price"}
    assert_frame_equal(shown.select(columns).unique(), own.select(columns), check_row_order=False)
    assert "Yonder" not in all_text(split / "East.html") + all_text(split / "East.xlsx")
    assert job.table("predictions").filter(store="East")["data_response"].to_list() == ["mild", "mild"]

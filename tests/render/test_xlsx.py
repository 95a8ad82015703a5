import io
from dataclasses import replace
from datetime import date, datetime

import openpyxl
import polars as pl
import pytest
from python_calamine import CalamineWorkbook

from fitsheet.config import make_config
from fitsheet.render import xlsx as writer
from fitsheet.run.report_inputs import edition
from fitsheet.run.stages import run_config
from fitsheet.tables.exports import exported_tables

LABELS = ["=1+1", "<b>R&D</b>", "http://example.invalid", "007", "a\x0bb\x00", "_x0041_", "CO₂ 東京", 'say "$1"']


def sheets(content):
    book = CalamineWorkbook.from_filelike(io.BytesIO(content))
    return {name: book.get_sheet_by_name(name, load_merged_cells=False).to_python() for name in book.sheet_names}


@pytest.fixture(scope="module")
def awkward(analysed):
    days = [date(1899, 12, 31), date(1900, 2, 28), date(1900, 3, 1), date(1900, 4, 30)]
    frame = pl.DataFrame(
        [(label, day, 1e-9 * place**2) for label in LABELS for place, day in enumerate(days)],
        schema=["=by", "day", "y"],
        orient="row",
    )
    analysis = analysed(make_config({"model": {"y": "y", "x": "day", "by": "=by"}}), frame)
    labels = analysis.dataset.labels.with_columns(by_0=pl.Series(LABELS))  # Loading takes control characters out.
    return writer.workbook(edition(replace(analysis, dataset=replace(analysis.dataset, labels=labels))))


def test_the_sheets_hold_the_tables_exactly(sales):
    found = sheets(writer.workbook(edition(sales)))
    for name, table in exported_tables(sales).items():
        frame = (table.sort("row") if name == "rows" else table).collect()
        cells = [["" if value is None else value for value in row] for row in frame.rows()]
        if name != "totals":  # It has a sheet only where it has rows.
            assert found[name.capitalize()] == [frame.columns, *cells]
    assert len(found["Flagged rows"]) == sales.results.flags.height + 1
    assert found["About"][0][0] == "Home prices and living area in Ames, Iowa"


def test_text_stays_text(awkward):
    assert {row[0] for row in sheets(awkward)["Groups"]} == {"=by", *LABELS}
    groups = openpyxl.load_workbook(io.BytesIO(awkward))["Groups"]
    assert {(cell.data_type, cell.hyperlink) for cell in groups["A"]} == {("s", None)}


def test_cells_are_formatted_and_dates_that_excel_lacks_are_text(awkward):
    rows = openpyxl.load_workbook(io.BytesIO(awkward))["Rows"]
    columns = {column[0].value: column[1:5] for column in rows.columns}
    days = [cell.value for cell in columns["day"]]
    assert days == ["1899-12-31", "1900-02-28", datetime(1900, 3, 1), datetime(1900, 4, 30)]
    assert (columns["fitted"][3].number_format, columns["leverage"][0].number_format) == ("0.00E+00", "0.0000")
    assert (rows.freeze_panes, rows.auto_filter.ref) == ("B2", rows.dimensions)


def test_rows_past_excels_limit_are_owned_up_to(sales, monkeypatch):
    monkeypatch.setattr(writer, "MOST_ROWS", 1000)
    found = sheets(writer.workbook(edition(sales)))
    assert len(found["Rows (incomplete)"]) == 1001
    assert (
        "only the first 1,000 of 2,927 rows. rows.parquet holds them all" in dict(found["About"])["Rows (incomplete)"]
    )


def test_rows_that_were_left_out_are_counted(housing):
    header, *rows = sheets(writer.workbook(edition(housing)))["Left out"]
    assert sum(row[header.index("rows")] for row in rows) == 568


def test_changes_name_their_groups_even_those_that_are_gone(example, tmp_path):
    for gone in ("Veenker", "Sawyer"):
        run = run_config(example("sales", "report.formats=xlsx", f"data.where=neighborhood != '{gone}'"), tmp_path)
    changes = sheets((run.folder / "report.xlsx").read_bytes())["Changes"]
    assert {("Sawyer", "missing_group"), ("Veenker", "new_group")} <= {(row[0], row[1]) for row in changes}

from datetime import timedelta

import openpyxl
import pytest
import xlsxwriter
import xlwt
from odf import opendocument, table, text

from fitsheet.errors import DataError
from fitsheet.load.sources.source_table import cell_text
from loading import loaded

XY = {"y": "y", "x": "x"}


class Percent(float):
    pass


def xlsx(path, rows, merged, hidden):
    with xlsxwriter.Workbook(path) as book:
        book.add_worksheet("Notes").write(0, 0, 0.5, percent := book.add_format({"num_format": "0.0%;[Red]-0.0%"}))
        sheet, shown = book.add_worksheet("Data"), book.add_format({"num_format": '0"%"'})
        for top, bottom, column in merged:
            sheet.merge_range(top, column + 1, bottom, column + 1, "")
        for index, row in enumerate(rows):
            sheet.set_row(index, options={"hidden": index in hidden})
            for column, cell in enumerate(row, 1):
                sheet.write(index, column, cell, percent if isinstance(cell, Percent) else shown)


def xls(path, rows, merged, hidden):
    book = xlwt.Workbook()
    sheet = book.add_sheet("Data", cell_overwrite_ok=True)
    for top, bottom, column in merged:
        sheet.merge(top, bottom, column + 1, column + 1)
    for index, row in enumerate(rows):
        sheet.row(index).hidden = index in hidden
        for column, cell in enumerate(row, 1):
            if isinstance(cell, Percent):
                sheet.write(index, column, float(cell), xlwt.easyxf(num_format_str="0%"))
            else:
                sheet.write(index, column, cell)
    book.save(path)


def ods(path, rows, merged, hidden):
    book, sheet = opendocument.OpenDocumentSpreadsheet(), table.Table(name="Data")
    heights = {(top, column): bottom - top + 1 for top, bottom, column in merged}
    for index, row in enumerate(rows):
        sheet.addElement(line := table.TableRow(visibility="collapse" if index in hidden else "visible"))
        line.addElement(table.TableCell(numbercolumnsrepeated=2))
        for column, cell in enumerate(row):
            span = {"numberrowsspanned": heights.get((index, column), 1)}
            if cell is None:
                element = table.CoveredTableCell()
            elif str(cell).startswith("="):
                element = table.TableCell(formula=f"of:{cell}")
            elif isinstance(cell, str):
                element = table.TableCell(valuetype="string", **span)
                element.addElement(text.P(text=cell))
            else:
                kind = "percentage" if isinstance(cell, Percent) else "float"
                element = table.TableCell(valuetype=kind, value=cell, **span)
            line.addElement(element)
    sheet.addElement(empty := table.TableRow(numberrowsrepeated=1_000_000))
    empty.addElement(table.TableCell(numbercolumnsrepeated=1000))
    book.spreadsheet.addElement(sheet)
    book.save(str(path))


def by_openpyxl(path, rows, merged, hidden):
    book = openpyxl.Workbook()
    for row in rows:
        book.active.append(row)
    book.save(path)


@pytest.fixture
def sheet(tmp_path):
    def read(write, rows, model=XY, merged=(), hidden=(), **data):
        write(tmp_path / "book", rows, merged, hidden)
        return loaded(tmp_path, {"path": "book", **data}, model)

    return read


FORMATS = pytest.mark.parametrize("write", [xlsx, xls, ods])


@FORMATS
def test_a_percent_cell_is_the_number_shown_at_full_precision(sheet, write):
    rows = [("x", "y"), (Percent(0.07), 1), (Percent(0.12345), 2), (Percent(-1e-9), 3), (Percent(12), 0.5)]
    result = sheet(write, rows)
    assert result.rows.select("x_0", "y_value").rows() == [(7, 1), (12.345, 2), (-1e-7, 3), (1200, 0.5)]
    assert "%" in result.dataset.ledger.readings["x"]


@FORMATS
def test_hidden_rows_are_used_and_need_attention(sheet, write):
    result = sheet(write, [("x", "y"), (1, 2), (2, 3), (3, 5)], hidden=[2])
    assert result.rows.height == 3
    assert "Hidden in the workbook, but read like any other: 1 line (book, line 3)" in result.warnings


@FORMATS
def test_a_merged_label_holds_for_each_row_and_a_merged_amount_is_refused(sheet, write):
    rows = [("g", "x", "y", "budget"), (7, 1, 2, 50), (None, 2, 3, None), ("b", 3, 5, 60), (None, 4, 6, 70)]
    merged = [(1, 2, 0), (3, 4, 0), (1, 2, 3)]
    assert sheet(write, rows, XY | {"by": "g"}, merged).groups == {"7": 2, "b": 2}
    with pytest.raises(DataError, match="line 3: budget is a number merged over several rows"):
        sheet(write, rows, {"y": "budget", "x": "x"}, merged)
    with pytest.raises(DataError, match="budget is a number merged"):
        sheet(write, rows, XY, merged, query="SELECT sum(x) AS x, sum(budget) AS y FROM data")


@FORMATS
def test_a_row_made_taller_by_merging_counts_once(sheet, write):
    rows = [("g", "x", "y"), ("a", 1, 2), (None, None, None), ("b", 3, 5)]
    assert sheet(write, rows, merged=[(1, 2, column) for column in range(3)]).rows["y_value"].to_list() == [2, 5]


@pytest.mark.parametrize("write", [xlsx, by_openpyxl, ods])
def test_uncalculated_formulas_are_refused_where_they_are_used(sheet, write):
    rows = [("x", "y", "z"), (1, 2, 4), (2, 3, "=1+1"), (3, 5, 6)]
    assert sheet(write, rows).rows.height == 3
    with pytest.raises(DataError, match="line 3: z is a formula that was never calculated"):
        sheet(write, rows, {"y": "z", "x": "x"})


def test_an_uncalculated_total_and_a_calculated_zero_do_no_harm(sheet, tmp_path):
    result = sheet(xlsx, [("g", "x", "y"), ("a", 1, 2), ("b", 2, 3), ("Both", "=SUM(C2:C3)", "=SUM(D2:D3)")])
    assert (result.rows.height, result.dropped) == (2, {})
    with xlsxwriter.Workbook(tmp_path / "book") as book:
        cells = book.add_worksheet()
        cells.write_column(0, 0, ["x", 0, 1])
        cells.write(0, 1, "y")
        for x in (0, 1):
            cells.write_formula(x + 1, 1, f"=2*A{x + 2}", value=2 * x)
    assert loaded(tmp_path, {"path": "book"}, XY).rows["y_value"].to_list() == [0, 2]


def test_a_duration_is_the_text_shown(sheet):
    rows = [("g", "x", "y"), (timedelta(hours=36, minutes=5), 1, 2)]
    assert sheet(by_openpyxl, rows, XY | {"by": "g"}).groups == {"36:05:00": 1}
    assert cell_text(-timedelta(seconds=61.5)) == "-0:01:01.500000"

"""What a sheet says beside its values: percent formats, hidden rows, merged cells and formulas with no result."""

import re
import zipfile
from collections import defaultdict
from collections.abc import Iterator
from dataclasses import dataclass, field
from functools import cache
from io import StringIO
from pathlib import Path
from xml.etree.ElementTree import Element, fromstring, iterparse

import xlrd

Place = tuple[int, int]
"""A row and a column, from 0."""

_BUILT_IN_PERCENTS = {"9", "10"}  # ECMA-376, part 1, 18.8.30.
_XLSX_SIGNS = re.compile(rb"""[<:]f[ >/]|[<:]row [^>]*hidden=["'][1t]""")
_PIECE = 8 << 20
_LONGEST_TAG = 1000
_TABLE = "{urn:oasis:names:tc:opendocument:xmlns:table:1.0}"
_OFFICE = "{urn:oasis:names:tc:opendocument:xmlns:office:1.0}"


@dataclass
class Marks:
    percents: dict[int, list[int]] = field(default_factory=lambda: defaultdict(list))
    """For each row, its columns."""
    hidden_rows: list[int] = field(default_factory=list)
    merged: list[tuple[Place, Place]] = field(default_factory=list)
    uncalculated: dict[Place, str] = field(default_factory=dict)
    """Each formula's text."""


def read_marks(path: Path, sheet: str, last: Place) -> Marks:
    """`last` is the corner of the cells with values. Merged cells are given only where calamine has none: for ODS."""
    if not zipfile.is_zipfile(path):
        return _xls_marks(path, sheet)
    with zipfile.ZipFile(path) as archive:
        if "content.xml" in archive.namelist():
            return _ods_marks(archive, sheet, last)
        return _xlsx_marks(archive, sheet) if "xl/workbook.xml" in archive.namelist() else Marks()


@cache
def column_index(letters: str) -> int:
    return sum((ord(letter) - 64) * 26**place for place, letter in enumerate(reversed(letters))) - 1


def _is_percent(number_format: str) -> bool:
    """A sign in quotes, in brackets or after an escape is only shown, and scales nothing."""
    return "%" in re.sub(r'"[^"]*"|\[[^\]]*\]|[\\_*].', "", number_format)


def _xls_marks(path: Path, name: str) -> Marks:
    marks = Marks()
    with xlrd.open_workbook(
        path, StringIO(), formatting_info=True, on_demand=True, ragged_rows=True, ignore_workbook_corruption=True
    ) as book:
        formats = {key for key, known in book.format_map.items() if _is_percent(known.format_str or "")}
        sheet = book.sheet_by_name(name)
        for index in range(sheet.nrows):
            for column, cell in enumerate(sheet.row(index)):
                if cell.ctype == xlrd.XL_CELL_NUMBER and book.xf_list[cell.xf_index].format_key in formats:
                    marks.percents[index].append(column)
        marks.hidden_rows = sorted(index for index, row in sheet.rowinfo_map.items() if row.hidden)
    return marks


def _xlsx_marks(archive: zipfile.ZipFile, name: str) -> Marks:
    book = fromstring(archive.read("xl/workbook.xml"))
    member, percent_styles, marks = _sheet_member(archive, book, name), _percent_styles(archive), Marks()
    if not percent_styles and not _has_signs(archive, member):
        return marks
    zeros: dict[Place, str] = {}
    calculated_columns = set()
    for index, row in _xlsx_rows(archive, member):
        if row.get("hidden") in ("1", "true"):
            marks.hidden_rows.append(index)
        column = -1
        for cell in row:
            letters = cell.get("r", "").rstrip("0123456789")
            column = column_index(letters) if letters else column + 1
            if cell.get("s", "0") in percent_styles:
                marks.percents[index].append(column)
            if len(cell) and cell[0].tag.endswith("}f"):
                result, formula = cell.findtext("{*}v"), cell[0].text or ""
                if result == "0":
                    zeros[index, column] = formula
                elif result or cell.get("t") in ("str", "inlineStr"):
                    calculated_columns.add(column)
                else:
                    marks.uncalculated[index, column] = formula
    # A program that cannot calculate stores 0 for every formula, and asks the spreadsheet to do it on opening.
    if any(settings.get("fullCalcOnLoad") in ("1", "true") for settings in book.iterfind("{*}calcPr")):
        marks.uncalculated |= {place: text for place, text in zeros.items() if place[1] not in calculated_columns}
    return marks


def _sheet_member(archive: zipfile.ZipFile, book: Element, name: str) -> str:
    sheet = next(sheet for sheet in book.iterfind("{*}sheets/{*}sheet") if sheet.get("name") == name)
    link = next(value for key, value in sheet.items() if key.endswith("}id"))
    links = fromstring(archive.read("xl/_rels/workbook.xml.rels"))
    target = next(other.attrib["Target"] for other in links if other.get("Id") == link)
    return "xl/" + target.removeprefix("/").removeprefix("xl/")


def _percent_styles(archive: zipfile.ZipFile) -> set[str]:
    if "xl/styles.xml" not in archive.namelist():
        return set()
    styles = fromstring(archive.read("xl/styles.xml"))
    custom = styles.iterfind("{*}numFmts/{*}numFmt")
    formats = _BUILT_IN_PERCENTS | {own.get("numFmtId") for own in custom if _is_percent(own.get("formatCode", ""))}
    in_cells = enumerate(styles.iterfind("{*}cellXfs/{*}xf"))
    return {str(index) for index, style in in_cells if style.get("numFmtId") in formats}


def _has_signs(archive: zipfile.ZipFile, member: str) -> bool:
    """Whether the sheet may have a formula or a hidden row. This spares a plain sheet a second parse."""
    with archive.open(member) as xml:
        tail = b""
        while piece := xml.read(_PIECE):
            if _XLSX_SIGNS.search(tail + piece):
                return True
            tail = piece[-_LONGEST_TAG:]
    return False


def _xlsx_rows(archive: zipfile.ZipFile, member: str) -> Iterator[tuple[int, Element]]:
    number = 0
    with archive.open(member) as xml:
        for _, element in iterparse(xml):
            if element.tag.endswith("}row"):
                number = int(element.get("r", number + 1))
                yield number - 1, element
                element.clear()


def _ods_marks(archive: zipfile.ZipFile, name: str, last: Place) -> Marks:
    marks, first_row = Marks(), 0
    with archive.open("content.xml") as xml:
        for _, element in iterparse(xml):
            if element.tag == f"{_TABLE}table-row":
                end = first_row + int(element.get(f"{_TABLE}number-rows-repeated", 1))
                # One element may stand for a million empty rows.
                for index in range(first_row, min(end, max(last[0], first_row) + 1)):
                    _mark_ods_row(marks, element, index, last[1])
                first_row = end
                element.clear()
            elif element.tag == f"{_TABLE}table":
                if element.get(f"{_TABLE}name") == name:
                    break
                marks, first_row = Marks(), 0
    return marks


def _mark_ods_row(marks: Marks, row: Element, index: int, last_column: int) -> None:
    if row.get(f"{_TABLE}visibility", "visible") != "visible":
        marks.hidden_rows.append(index)
    column = 0
    for cell in row:
        kind, formula = cell.get(f"{_OFFICE}value-type"), cell.get(f"{_TABLE}formula")
        end = column + int(cell.get(f"{_TABLE}number-columns-repeated", 1))
        height = int(cell.get(f"{_TABLE}number-rows-spanned", 1))
        if kind == "percentage":
            marks.percents[index] += range(column, min(end, last_column + 1))
        if formula and not len(cell) and cell.get(f"{_OFFICE}value") is None:
            marks.uncalculated[index, column] = formula
        if height > 1:
            marks.merged.append(((index, column), (index + height - 1, column)))
        column = end

"""Excel and OpenDocument workbooks."""

import io
import zipfile
import zlib
from collections.abc import Iterator, Sequence
from itertools import islice
from typing import IO
from xml.etree.ElementTree import ParseError

import polars as pl
from python_calamine import CalamineError, CalamineSheet, CalamineWorkbook, SheetTypeEnum, SheetVisibleEnum
from xlrd import XLRDError

from fitsheet.config.problems import did_you_mean
from fitsheet.errors import DataError
from fitsheet.load.cells.labels import column_key
from fitsheet.load.remarks import Remarks
from fitsheet.load.request import Request, check_width
from fitsheet.load.sources.files import File
from fitsheet.load.sources.header import LATEST_HEADER_LINE, Header, find_header
from fitsheet.load.sources.sheet_marks import column_index, read_marks
from fitsheet.load.sources.sheet_rows import SheetRows, merged_rows
from fitsheet.load.sources.source_table import SourceTable, cell_text, chunk_rows, from_cells, numbered

LARGEST_UNPACKED = 1_000_000_000
MOST_SHEET_CELLS = 25_000_000
_PIECE = 8 << 20
_FILLED_CELL = r'<(?:\w+:)?c\s(?:[^>]*\s)?r="[A-Z]+[0-9]+"(?:[^>]*[^/>])?>'
_INSTEAD = "save the data as CSV or Parquet"


class _Sheet:
    def __init__(self, book: CalamineWorkbook, name: str, is_ods: bool, wanted: Request, file: str) -> None:
        self.name = name
        self.cells: CalamineSheet = book.get_sheet_by_name(name, load_merged_cells=not is_ods)
        check_width(self.cells.width, f"{file}, sheet {name!r},")
        self.merged = [] if is_ods else self.cells.merged_cell_ranges
        head = islice(merged_rows(self.cells, self.merged), LATEST_HEADER_LINE)
        self.header = find_header([[cell_text(cell) or "" for cell in row] for row, _ in head], wanted)


def workbook_table(file: File, sheet_name: str | None, wanted: Request, setting: str, remarks: Remarks) -> SourceTable:
    try:
        is_ods = _check_size(file)
        book = CalamineWorkbook.from_filelike(io.BytesIO(file.path.read_bytes()))
        sheet, header = _choose(book, file.name, sheet_name, is_ods, wanted, setting)
        marks = read_marks(file.path, sheet.name, sheet.cells.end or (0, 0))
    except (CalamineError, zipfile.BadZipFile, zlib.error, EOFError, ParseError, KeyError, XLRDError) as error:
        raise DataError(
            f"{file.name} is cut short, damaged or protected by a password ({error}); save it again from its program"
        ) from None
    marks.merged += sheet.merged

    def chunks(_: Sequence[int]) -> Iterator[pl.DataFrame]:
        rows = SheetRows(file.name, sheet.cells, marks, header, wanted).rows(remarks)
        size = chunk_rows(4 * len(header.names))
        return numbered(map(from_cells, iter(lambda: list(islice(rows, size)), [])), header.index + 2)

    form = f"a workbook, with the header in row {header.index + 1} of sheet {sheet.name!r}"
    return SourceTable(file.name, header.names, chunks, lambda: form, is_laid_out=True, usual_decimal=None)


def _choose(
    book: CalamineWorkbook, file: str, name: str | None, is_ods: bool, wanted: Request, setting: str
) -> tuple[_Sheet, Header]:
    worksheets = [sheet for sheet in book.sheets_metadata if sheet.typ == SheetTypeEnum.WorkSheet]
    everything = [sheet.name for sheet in worksheets]
    if name is None:
        names = [sheet.name for sheet in worksheets if sheet.visible == SheetVisibleEnum.Visible]
    elif not (names := [name] if name in everything else [n for n in everything if column_key(n) == column_key(name)]):
        hint = did_you_mean(name, everything) or "."
        raise DataError(f"{setting}.sheet: {file} has no sheet {name!r}{hint} Its sheets are {', '.join(everything)}.")
    best: tuple[_Sheet, Header] | None = None
    best_rank = (False, -1, False)
    equals: list[str] = []
    for sheet in (_Sheet(book, name, is_ods, wanted, file) for name in names):
        if header := sheet.header:
            is_table = len(header.names) > 1 and (sheet.cells.end or (0, 0))[0] > header.index
            rank = (header.is_complete, header.score[0], is_table)
            if rank > best_rank:
                best, best_rank, equals = (sheet, header), rank, []
            if rank == best_rank:
                equals.append(sheet.name)
    if best is None:
        raise DataError(f"{file} is empty: it has no visible sheet with a value in it")
    if len(equals) > 1 and (best[1].is_complete or not wanted.required):
        raise DataError(f"{file} has several sheets that could be the data: {', '.join(equals)}. Set {setting}.sheet.")
    return best


def _check_size(file: File) -> bool:
    """Refuses what would exhaust memory, before the library lays out its grid. True if the file is OpenDocument."""
    if not zipfile.is_zipfile(file.path):
        return False
    with zipfile.ZipFile(file.path) as archive:
        if sum(member.file_size for member in archive.infolist()) > LARGEST_UNPACKED:
            raise DataError(f"{file.name} unpacks to over the limit of {LARGEST_UNPACKED / 1e9:g} GB; {_INSTEAD}")
        for member in archive.namelist():
            if "worksheets/" in member and member.endswith(".xml"):
                with archive.open(member) as xml:
                    _check_area(xml, file.name)
        return "mimetype" in archive.namelist()


def _check_area(xml: IO[bytes], file: str) -> None:
    rows, columns = 0, 0
    while piece := xml.read(_PIECE):
        tags = pl.Series([piece.decode("utf-8", "ignore")]).str.extract_all(_FILLED_CELL).explode(empty_as_null=False)
        if tags.is_empty():
            continue
        cells = tags.str.split_exact(' r="', 1).struct[1].str.split_exact('"', 1).struct[0]
        for letters in cells.str.strip_chars_end("0123456789").unique().drop_nulls():
            columns = max(columns, column_index(letters) + 1)
        rows = max(rows, int("".join(filter(str.isdigit, cells[-1] or "")) or 0))
        if rows * columns > MOST_SHEET_CELLS:
            raise DataError(
                f"{file} has a sheet that spans {rows:,} rows and {columns:,} columns, over the limit of "
                f"{MOST_SHEET_CELLS:,} cells; delete any stray cell far from the table, or {_INSTEAD}"
            )

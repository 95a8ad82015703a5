"""Fills an XlsxWriter workbook's sheets from Polars frames.

XlsxWriter lays out the workbook, but it writes one cell per Python call. So the body of each table is built here, a
column at a time, as the cell markup of ECMA-376 part 1, section 18.3.1.4, and set into the finished archive.
"""

import io
import re
import zipfile
from collections.abc import Iterator, Mapping
from dataclasses import dataclass

import polars as pl
from xlsxwriter import Workbook
from xlsxwriter.utility import xl_col_to_name
from xlsxwriter.worksheet import Worksheet

from fitsheet.days import MILLISECONDS_PER_DAY

MOST_ROWS = 1_048_575
"""Excel's limit, less the header."""
MOST_CHARACTERS = 32_767

_STYLES: dict[str, dict[str, object]] = {
    "text": {"quote_prefix": True, "indent": 1},  # Stays text even after someone edits the cell.
    "flag": {"num_format": '"TRUE";;"FALSE"', "align": "right"},
    "date": {"num_format": "yyyy-mm-dd"},
    "timestamp": {"num_format": "yyyy-mm-dd hh:mm:ss"},
    "extreme": {"num_format": "0.00E+00"},
    "large": {"num_format": "#,##0"},
    "middling": {"num_format": "0.00"},
    "small": {"num_format": "0.0000"},
}
_ESCAPES = {"&": "&amp;", "<": "&lt;", ">": "&gt;"} | {
    chr(code): f"_x{code:04X}_" for code in (*range(9), *range(11, 32), 0xFFFE, 0xFFFF)
}
_SERIAL_OF_1970 = 25_569
_FIRST_TRUE_SERIAL = 61  # Excel counts a 29 February 1900, and has no dates before that year.
_ROWS_PER_BATCH = 20_000
_CELLS_NEEDING_ZIP64 = 25_000_000  # Their markup may pass 2 GB. Not every reader takes ZIP64, so it is not the rule.


@dataclass(frozen=True)
class Body:
    """The rows under one sheet's header."""

    frame: pl.DataFrame
    as_typed: frozenset[str]
    """Columns of the user's own numbers, which are shown unrounded."""


def reserve_body(book: Workbook, sheet: Worksheet) -> None:
    """Leave a row of empty cells, which shows `fill` where the body goes and what number each style was given."""
    for column, style in enumerate(_STYLES.values()):
        sheet.write_blank(1, column, None, book.add_format(style))


def fill(archive: io.BytesIO, bodies: Mapping[int, Body]) -> bytes:
    """The closed workbook with each body in place. The keys are the sheets' indexes."""
    by_part = {f"xl/worksheets/sheet{index + 1}.xml": body for index, body in bodies.items()}
    filled = io.BytesIO()
    with (
        zipfile.ZipFile(archive) as source,
        zipfile.ZipFile(filled, "w", zipfile.ZIP_DEFLATED, compresslevel=1) as target,
    ):
        for name in source.namelist():
            content, body = source.read(name), by_part.get(name)
            is_huge = body is not None and body.frame.height * body.frame.width > _CELLS_NEEDING_ZIP64
            with target.open(name, "w", force_zip64=is_huge) as part:
                for piece in _sheet(content.decode(), body) if body else [content]:
                    part.write(piece)
    return filled.getvalue()


def _sheet(markup: str, body: Body) -> Iterator[bytes]:
    frame = body.frame
    head, reserved, tail = re.split(r'(<row r="2".*?</row>)', markup)
    styles = dict(zip(_STYLES, re.findall(r' s="(\d+)"', reserved), strict=True))
    corner = f"{xl_col_to_name(frame.width - 1)}{frame.height + 1}"
    yield re.sub(r'<dimension ref=".*?"', f'<dimension ref="A1:{corner}"', head).encode()
    number = pl.nth(frame.width)
    cells = [
        pl.concat_str(
            pl.lit(f'<c r="{xl_col_to_name(place)}'),
            number,
            *_cell(pl.nth(place), dtype, name in body.as_typed, styles),
        )
        for place, (name, dtype) in enumerate(frame.schema.items())
    ]
    row = pl.concat_str(pl.lit('<row r="'), number, pl.lit('">'), *cells, pl.lit("</row>"), ignore_nulls=True)
    numbered = frame.select(pl.nth(place).alias(str(place)) for place in range(frame.width))
    numbered = numbered.with_columns(number=pl.int_range(2, frame.height + 2).cast(pl.String))
    for batch in numbered.iter_slices(_ROWS_PER_BATCH):
        yield batch.select(row.str.join().cast(pl.Binary)).item()
    yield tail.encode()


def _cell(value: pl.Expr, dtype: pl.DataType, as_typed: bool, styles: dict[str, str]) -> list[pl.Expr]:
    """What follows a cell's address. A null value makes the whole cell null, so it is left out."""
    if dtype == pl.String:
        return [_text(value, styles)]
    if dtype == pl.Boolean:
        return [pl.lit(f'" s="{styles["flag"]}" t="b"><v>'), value.cast(pl.UInt8), pl.lit("</v></c>")]
    if dtype.is_temporal():
        serial = value.dt.epoch("ms") / MILLISECONDS_PER_DAY + _SERIAL_OF_1970
        style = styles["date" if dtype == pl.Date else "timestamp"]
        dated = pl.concat_str(pl.lit(f'" s="{style}"><v>'), serial, pl.lit("</v></c>"))
        return [pl.when(serial >= _FIRST_TRUE_SERIAL).then(dated).otherwise(_text(value.cast(pl.String), styles))]
    if as_typed or dtype.is_integer():
        return [pl.lit('"><v>'), value, pl.lit("</v></c>")]
    size = value.abs()
    by_size = (
        pl.when((size >= 1e10) | size.is_between(0, 1e-3, closed="none"))
        .then(pl.lit(styles["extreme"]))
        .when(size >= 1e3)
        .then(pl.lit(styles["large"]))
        .when(size >= 10)
        .then(pl.lit(styles["middling"]))
        .otherwise(pl.lit(styles["small"]))
    )
    return [pl.lit('" s="'), by_size, pl.lit('"><v>'), value, pl.lit("</v></c>")]


def _text(value: pl.Expr, styles: dict[str, str]) -> pl.Expr:
    # Excel reads `_x0041_` as "A", so text that looks like such an escape has its underscore escaped.
    literal = value.str.head(MOST_CHARACTERS).str.replace_all(r"_(x[0-9A-Fa-f]{4})", "_x005F_${1}")
    opening = pl.lit(f'" s="{styles["text"]}" t="inlineStr"><is><t xml:space="preserve">')
    return pl.concat_str(opening, literal.str.replace_many(_ESCAPES), pl.lit("</t></is></c>"))

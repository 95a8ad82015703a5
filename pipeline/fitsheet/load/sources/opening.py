"""Chooses each file's reader by its content. The heavier readers are imported only when they are needed."""

import re
import zipfile
from collections.abc import Iterator, Sequence
from contextlib import closing
from dataclasses import replace
from typing import Any

import polars as pl

from fitsheet.config.data import Source
from fitsheet.errors import DataError
from fitsheet.load.remarks import Remarks
from fitsheet.load.request import Request, positions
from fitsheet.load.sources.arrow_types import admit_all_types
from fitsheet.load.sources.databases import database_kind
from fitsheet.load.sources.decoding import Text
from fitsheet.load.sources.delimited import delimited_table
from fitsheet.load.sources.files import File
from fitsheet.load.sources.label_columns import ROWS_TO_REPEAT, could_be_label
from fitsheet.load.sources.parquet_input import parquet_table
from fitsheet.load.sources.source_table import SourceTable, chunk_rows, damaged, frame_table, named, numbered
from fitsheet.load.workplace import Workplace

_JSON = r'\s*(?:(?:```|//).*\n\s*)*(?:\[\s*(?:\{|\]|\[)|\{\s*["}])'
_MARKUP = r"(?i)\s*<(?:!doctype|html|\?xml|table)"
_SNIFFED = 1 << 16


def open_file(
    file: File, source: Source, setting: str, work: Workplace, wanted: Request, remarks: Remarks
) -> SourceTable:
    partitions = file.partitions
    in_path = [
        replace(want, is_optional=True) if positions(want.name, [*partitions]) else want for want in wanted.columns
    ]
    remarks.passed_over.add(file.passed_over)
    with file.unchanged():
        table = _open(file, source, replace(wanted, columns=tuple(in_path)), setting, work, remarks)
    constants = {key: value for key, value in partitions.items() if not positions(key, table.names)}
    width = len(table.names)
    from_path = {str(width + index): pl.lit(value, pl.String) for index, value in enumerate(constants.values())}

    def chunks(wanted: Sequence[int]) -> Iterator[pl.DataFrame]:
        with file.unchanged():
            for chunk in table.chunks([at for at in wanted if at < width] or [0]):
                file.check_version()
                yield chunk.with_columns(**from_path) if from_path else chunk

    def label_places(among: list[int]) -> list[int]:
        assert table.label_places
        return [*table.label_places([at for at in among if at < width]), *(at for at in among if at >= width)]

    opened = replace(
        table, names=[*named(table.names), *constants], chunks=chunks, choice=source.table, setting=setting
    )
    return replace(opened, label_places=label_places) if table.label_places else opened


def _open(file: File, source: Source, wanted: Request, setting: str, work: Workplace, remarks: Remarks) -> SourceTable:
    with file.path.open("rb") as content:
        start = content.read(8)
    if start.startswith(b"PAR1"):
        return parquet_table(file, work)
    if start.startswith(b"\xd0\xcf\x11\xe0") or (start.startswith(b"PK\3\4") and _is_workbook(file)):
        from fitsheet.load.sources.workbook import workbook_table

        return workbook_table(file, source.sheet, wanted, setting, remarks)
    if kind := database_kind(file.path):
        raise DataError(f"{file.name} is a {kind} database; name it under {setting}.database, with a {setting}.query")
    if start.startswith(b"%PDF"):
        raise DataError(f"{file.name} is a PDF; export the data as CSV, Parquet or a workbook")
    with closing(Text(file.path, file.name, source.encoding, setting, _SNIFFED).pieces()) as pieces:
        opening = next(pieces)[:_SNIFFED].decode(errors="ignore")
    text = Text(file.path, file.name, source.encoding, setting, work.piece_size)
    if re.match(_MARKUP, opening):
        raise DataError(f"{file.name} is a web page or XML, not a table; export the data as CSV, Parquet or a workbook")
    if re.match(_JSON, opening):
        from fitsheet.load.sources.json_records import json_table

        return json_table(text, work, remarks)
    table = delimited_table(text, wanted, remarks)
    return replace(table, chunks=lambda wanted: work.ahead(table.chunks(wanted)))


def _is_workbook(file: File) -> bool:
    try:
        with zipfile.ZipFile(file.path) as archive:
            return not {"[Content_Types].xml", "mimetype"}.isdisjoint(archive.namelist())
    except zipfile.BadZipFile as error:
        raise damaged(file.name, error) from None


def open_frame(frame: Any) -> SourceTable:
    """A Polars or pandas frame, a DuckDB relation, or anything else that offers an Arrow stream."""
    name, library = "the frame", type(frame).__module__.partition(".")[0]
    if isinstance(frame, pl.DataFrame):
        return frame_table(name, frame.lazy(), "a Polars frame")
    if isinstance(frame, pl.LazyFrame):
        table = frame_table(name, frame, "a Polars frame", may_peek=False)
        return replace(table, is_stream="PYTHON SCAN" in frame.explain(optimized=False))
    if library == "pandas" and hasattr(frame, "columns"):
        return _pandas_table(name, frame)
    if "duckdb" in library and hasattr(frame, "project"):
        from fitsheet.load.sources.duck import explained, relation_table

        table = relation_table(name, lambda: frame, "a DuckDB relation", name)
        with explained(name):
            return replace(table, is_stream="ARROW_SCAN" in frame.explain())
    if hasattr(frame, "__arrow_c_stream__"):
        admit_all_types()
        return frame_table(name, pl.DataFrame(frame).lazy(), "an Arrow table")
    raise DataError(f"Expected a Polars or pandas frame or a DuckDB relation, not {type(frame).__name__}")


def _pandas_table(name: str, frame: Any) -> SourceTable:
    """Column by column, as Polars' own conversion needs PyArrow."""
    named_levels = [level for level in frame.index.names if level is not None and level not in frame.columns]
    frame = frame.reset_index(named_levels) if named_levels else frame

    def chunks(wanted: Sequence[int]) -> Iterator[pl.DataFrame]:
        columns = pl.DataFrame({str(position): _converted(frame.iloc[:, position]) for position in wanted})
        return numbered(columns.iter_slices(chunk_rows(len(wanted))))

    def label_places(among: list[int]) -> list[int]:
        start = frame.head(ROWS_TO_REPEAT)
        return [position for position in among if could_be_label(_converted(start.iloc[:, position]))]

    names = [str(column) for column in frame.columns]
    return SourceTable(name, names, chunks, lambda: "a pandas frame", label_places=label_places)


def _converted(column: Any) -> pl.Series:
    # Times with a zone go as text, which keeps each one's offset whatever library made the zone.
    if column.dtype.kind == "M" and column.dt.tz is None:
        return pl.Series(column.to_numpy("datetime64[us]"))
    if column.dtype.kind == "m":
        return pl.Series(column.to_numpy("timedelta64[us]"))
    if column.dtype.kind == "f":
        return pl.Series(column.to_numpy(float, na_value=float("nan")))
    if column.dtype.kind in "iub" and not column.hasnans:
        return pl.Series(column.to_numpy())
    return pl.Series(column.astype("string").to_numpy(object, na_value=None).tolist(), dtype=pl.String)

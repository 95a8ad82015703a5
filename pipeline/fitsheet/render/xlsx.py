"""The tables as a formatted Excel workbook."""

import io
from collections.abc import Iterator, Sequence
from dataclasses import dataclass

import polars as pl
from xlsxwriter import Workbook
from xlsxwriter.worksheet import Worksheet

from fitsheet.language.report import several_responses
from fitsheet.render.sheets import MOST_ROWS, Body, fill, reserve_body
from fitsheet.render.views.appendix import provenance
from fitsheet.render.views.context import ReportContext
from fitsheet.tables.alternatives import ALTERNATIVES, alternatives_table
from fitsheet.tables.dataset import Dataset
from fitsheet.tables.exports import RESPONSE, TIME_COLUMNS, export, own_columns
from fitsheet.tables.extremes import furthest_rows
from fitsheet.tables.report_input import Comparison, ReportInput
from fitsheet.tables.schemas import CHANGES, COEFFICIENTS, FINDINGS, GROUPS, PREDICTIONS, ROWS, TOTALS, TableSchema

_ALARM, _DOUBT = {"font_color": "#8A1C14", "bg_color": "#FBE4E1"}, {"font_color": "#6B4A00", "bg_color": "#FDF1D3"}
_HIGHLIGHTS = {
    "verdict": {"unreliable": _ALARM, "caution": _DOUBT},
    "level": {"warning": _ALARM, "note": _DOUBT},
    "extrapolation": {"outside": _ALARM, "hidden": _ALARM, "gap": _DOUBT},
}
_WIDEST_COLUMN = 70
_DROPPED = TableSchema(
    "dropped",
    "group and reason for leaving rows out",
    ("reason",),
    {
        "reason": (pl.String(), "Why the rows were left out."),
        "rows": (pl.Int64(), "How many."),
        "first_rows": (pl.String(), "The first few row numbers."),
    },
)


@dataclass(frozen=True)
class _Part:
    """One response's share of a sheet."""

    name: str
    table: TableSchema
    grain: str
    frame: pl.LazyFrame
    dataset: Dataset


@dataclass(frozen=True)
class _TableSheet:
    name: str
    table: TableSchema
    grain: str
    frame: pl.DataFrame
    total: int
    """The table's rows, of which the sheet holds as many as Excel allows."""


def workbook(*inputs: ReportInput) -> bytes:
    """An About sheet, one sheet per table, and a glossary. Text is never a formula or a link.

    There is an input for each y, and they share the sheets.
    """
    report_input = inputs[0]
    sheets = [_sheet(parts) for parts in zip(*map(_parts, inputs), strict=True)]
    sheets = [sheet for sheet in sheets if sheet.total]
    archive, bodies = io.BytesIO(), {}
    options = {"in_memory": True, "strings_to_formulas": False, "strings_to_urls": False}
    with Workbook(archive, options) as book:
        book.set_properties({"created": report_input.created.replace(tzinfo=None)})
        _write_about(book, inputs, sheets)
        for sheet in sheets:
            ours = own_columns(sheet.table)
            as_typed = {name for name in sheet.frame.columns if name not in ours} | TIME_COLUMNS | {"y_value"}
            bodies[_lay_out(book, sheet.name, sheet.frame, report_input).index] = Body(sheet.frame, frozenset(as_typed))
        glossary = pl.DataFrame(
            [
                (sheet.name, name, meaning.replace("`", ""))
                for sheet in sheets
                for name, (_, meaning) in own_columns(sheet.table).items()
            ],
            schema=["sheet", "column", "meaning"],
            orient="row",
        )
        bodies[_lay_out(book, "Columns", glossary, report_input).index] = Body(glossary, frozenset())
    return fill(archive, bodies)


def _sheet(parts: Sequence[_Part]) -> _TableSheet:
    shown, total = [], 0
    for part in parts:
        room = max(0, MOST_ROWS - total)
        shown.append(export(part.table, part.frame.head(room).collect(), part.dataset))
        total += part.frame.select(pl.len()).collect().item()
    first, frame = parts[0], pl.concat(shown)
    name, grain = first.name if total <= MOST_ROWS else f"{first.name} (incomplete)", first.grain
    if len(parts) > 1:
        frame = frame.select(frame[RESPONSE], *frame.drop(RESPONSE))
        grain += ", for each y"
    return _TableSheet(name, first.table, grain, frame, total)


def _parts(report_input: ReportInput) -> Iterator[_Part]:
    analysis = report_input.analysis
    dataset, results = analysis.dataset, analysis.results

    def sheet(name: str, table: TableSchema, frame: pl.DataFrame | pl.LazyFrame, grain: str = "") -> _Part:
        return _Part(name, table, grain or table.grain, frame.lazy(), dataset)

    if report_input.comparison:
        yield sheet("Changes", CHANGES, _with_labels(report_input.comparison, dataset))
    yield sheet("Groups", GROUPS, results.groups)
    yield sheet("Coefficients", COEFFICIENTS, results.coefficients)
    yield sheet("Predictions", PREDICTIONS, results.predictions)
    if results.totals.height:
        yield sheet("Totals", TOTALS, results.totals)
    if dataset.study.config.report.extremes:
        for side, rows in zip(("above", "below"), furthest_rows(analysis), strict=True):
            yield sheet(f"Most {side}", ROWS, rows, f"row far {side} its expected value, the furthest first")
    yield sheet("Findings", FINDINGS, results.findings)
    yield sheet("Alternatives", ALTERNATIVES, alternatives_table(dataset.study.lessons))
    yield sheet("Flagged rows", ROWS, results.flags, "outlier or influential row, the one that matters most first")
    yield sheet("Rows", ROWS, analysis.rows.sort("row"))
    first_rows = pl.col("first_rows").cast(pl.List(pl.String)).list.join(", ")
    yield sheet("Left out", _DROPPED, dataset.ledger.dropped.with_columns(first_rows))


def _with_labels(comparison: Comparison, dataset: Dataset) -> pl.DataFrame:
    """The changes with their `by` values, which for a missing group are not among the dataset's."""
    changes = comparison.changes.join(dataset.labels, on="group_id", how="left", maintain_order="left")
    places = changes["kind"].eq("missing_group").arg_true()
    return changes.with_columns(changes[gone.name].scatter(places, gone) for gone in comparison.missing_labels)


def _write_about(book: Workbook, inputs: Sequence[ReportInput], sheets: list[_TableSheet]) -> None:
    contexts = [ReportContext(report_input) for report_input in inputs]
    config, split_value = contexts[0].study.config, inputs[0].split_value
    title = several_responses.title(contexts[0].words, [context.words.y for context in contexts])
    about = book.add_worksheet("About")
    about.hide_gridlines(2)
    about.set_column(0, 0, 24)
    about.set_column(1, 1, 110)
    heading = book.add_format({"bold": True, "font_size": 16, "font_color": config.report.accent})
    name = book.add_format({"bold": True, "valign": "top"})
    link = book.add_format({"bold": True, "valign": "top", "underline": True, "font_color": config.report.accent})
    text = book.add_format({"text_wrap": True, "valign": "top"})
    about.write_string(0, 0, title if split_value is None else f"{title}: {split_value}", heading)
    for row, sheet in enumerate(sheets, 2):
        about.write_url(row, 0, f"internal:'{sheet.name}'!A1", link, sheet.name)
        about.write_string(row, 1, f"One row per {sheet.grain}. {_extent(sheet)}", text)
    facts = [("Columns", "Those without any value are hidden. The last sheet says what each column means.")]
    for context in contexts:
        facts += [("Note", note.text) for note in context.dataset.ledger.notes if note.needs_attention]
        facts += [(item.text, value.text) for (item, _), (value, _) in provenance(context).rows]
    for row, (key, value) in enumerate(dict.fromkeys(facts), len(sheets) + 3):
        about.write_string(row, 0, key, name)
        about.write_string(row, 1, value, text)


def _extent(sheet: _TableSheet) -> str:
    if sheet.frame.height == sheet.total:
        return f"Rows: {sheet.total:,}."
    return (
        f"INCOMPLETE: Excel has room for only the first {sheet.frame.height:,} of {sheet.total:,} rows."
        f" {sheet.table.name}.parquet holds them all."
    )


def _lay_out(book: Workbook, name: str, frame: pl.DataFrame, report_input: ReportInput) -> Worksheet:
    config = report_input.analysis.dataset.study.config
    sheet = book.add_worksheet(name)
    header = {"bold": True, "bottom": 2, "bottom_color": config.report.accent, "bg_color": "#F2F2F2"}
    for place, column in enumerate(frame):
        # The indent on the right makes room for the filter's button.
        side = {"align": "left", "indent": 1} if column.dtype == pl.String else {"align": "right", "indent": 2}
        sheet.write_string(0, place, column.name, book.add_format(header | side))
        width = min(max(len(column.name) + 2, _widest_cell(column)), _WIDEST_COLUMN) + 3
        sheet.set_column(place, place, width, None, {"hidden": column.null_count() == frame.height})
        for value, colours in _HIGHLIGHTS.get(column.name, {}).items():
            rule = {"type": "cell", "criteria": "==", "value": f'"{value}"', "format": book.add_format(colours)}
            sheet.conditional_format(1, place, frame.height, place, rule)
    sheet.freeze_panes(1, 1)
    sheet.autofilter(0, 0, frame.height, frame.width - 1)
    reserve_body(book, sheet)
    return sheet


def _widest_cell(column: pl.Series) -> int:
    """In characters. Excel shows ### for a number or date that does not fit."""
    if column.dtype == pl.String:
        return max(len(text or "") for text in column.head(1000))
    if column.dtype.is_float():
        return len("-9,999,999,999") if (column.abs() >= 1e7).any() else len("-9,999,999")
    return len("2024-12-31 23:59:59") if column.dtype == pl.Datetime else len("2024-12-31")

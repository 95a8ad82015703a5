"""The section that lists the rows most above and most below what was expected."""

from collections.abc import Sequence
from dataclasses import replace

from fitsheet.language.report import selections
from fitsheet.language.report.phrases import Phrases, Record, signed
from fitsheet.render.views import listings
from fitsheet.render.views.context import ReportContext
from fitsheet.render.views.group_lists import Listing
from fitsheet.render.views.table import Table, TableCell, TableColumn
from fitsheet.tables.extremes import furthest_rows

_GROUP_ROOM = 130
_SMALL_SHARE = 0.1  # If all are smaller, whole percentages would hardly tell them apart.


def extremes(context: ReportContext) -> Listing | None:
    if not context.settings.extremes:
        return None
    above, below = (context.labelled(rows) for rows in furthest_rows(context.analysis))
    if not above + below:
        return None
    names, *columns = _columns(above + below, context)  # Together, so that both sides have the same decimals.
    tables = []
    for side, rows in (("above", slice(len(above))), ("below", slice(len(above), None))):
        heading = f"{context.study.id_label}, most {side}" if context.study.id_label else f"Most {side}"
        own = [replace(column, cells=column.cells[rows]) for column in (replace(names, heading=heading), *columns)]
        if own[0].cells:
            tables.append(Table(f"Most {side} expected", own))
    has_outliers = any(row["outlier"] for row in above + below)
    return Listing(selections.extremes_introduction(context.words, has_outliers=has_outliers), tables)


def _columns(rows: Sequence[Record], context: ReportContext) -> list[TableColumn]:
    words = context.words
    columns = [
        *listings.row_columns("", rows, words, with_x=True),
        *listings.expectation_columns(rows, words, "Difference"),
    ]
    if any(_share(row) is not None for row in rows):
        columns.append(in_percent(words, rows))
    if any(row["outlier"] for row in rows):
        columns.append(TableColumn("Unusual", [TableCell("Yes" if row["outlier"] else "", "flag") for row in rows]))
    if context.study.by and not context.is_single:
        columns.insert(1, context.between_group_and_page(rows, [], _GROUP_ROOM)[0])
    return columns


def in_percent(words: Phrases, rows: Sequence[Record]) -> TableColumn:
    shares = [_share(row) for row in rows]
    decimals = 1 if all(abs(share or 0) < _SMALL_SHARE for share in shares) else 0
    texts = [signed(words.numbers.percent(share, decimals), share) for share in shares]
    return TableColumn.of_numbers("In percent", texts, shares)


def _share(row: Record) -> float | None:
    """A percentage of an amount that is not positive would mislead."""
    if row["y_expected"] <= 0 or row["y_value"] < 0:
        return None
    return float(row["y_value"] / row["y_expected"] - 1)

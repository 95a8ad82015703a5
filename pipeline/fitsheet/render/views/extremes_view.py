"""The section that lists the rows most above and most below what was expected."""

from collections.abc import Sequence

from fitsheet.language.report import selections
from fitsheet.language.report.phrases import Phrases, Record, signed
from fitsheet.render.views import listings
from fitsheet.render.views.context import ReportContext
from fitsheet.render.views.group_lists import Listing
from fitsheet.render.views.table import Table, TableCell, TableColumn
from fitsheet.tables.extremes import furthest_rows

_GROUP_ROOM = 130


def extremes(context: ReportContext) -> Listing | None:
    if not context.settings.extremes:
        return None
    sides = zip(("above", "below"), furthest_rows(context.analysis), strict=True)
    tables = [_side(name, context.labelled(rows), context) for name, rows in sides if rows.height]
    return Listing(selections.extremes_introduction(context.words), tables) if tables else None


def _side(side: str, rows: Sequence[Record], context: ReportContext) -> Table:
    words, id_label = context.words, context.study.id_label
    heading = f"{id_label}, most {side}" if id_label else f"Most {side}"
    is_outlier = [row["outlier"] for row in rows]
    columns = [
        *listings.row_columns(heading, rows, words, with_x=True),
        *listings.expectation_columns(rows, words, "Difference"),
        in_percent(words, rows),
    ]
    if any(is_outlier):
        columns.append(TableColumn("Unusual", [TableCell("Yes" if one else "", "flag") for one in is_outlier]))
    if context.study.by and not context.is_single:
        columns.insert(1, context.between_group_and_page(rows, [], _GROUP_ROOM)[0])
    return Table(f"Most {side} expected", columns)


def in_percent(words: Phrases, rows: Sequence[Record]) -> TableColumn:
    shares = [_share(row) for row in rows]
    return TableColumn.of_numbers("In percent", [signed(words.numbers.percent(one), one) for one in shares], shares)


def _share(row: Record) -> float | None:
    """A percentage of an amount that is not positive would mislead."""
    if row["y_expected"] <= 0 or row["y_value"] < 0:
        return None
    return float(row["y_value"] / row["y_expected"] - 1)

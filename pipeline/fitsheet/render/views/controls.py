"""A group's one table of what was held fixed."""

from fitsheet.language.report.held_fixed import control_rows
from fitsheet.language.report.phrases import Phrases, Record
from fitsheet.model import Slope
from fitsheet.render.group_data import Group
from fitsheet.render.views.context import ReportContext
from fitsheet.render.views.table import Table, TableColumn, shortened
from fitsheet.tables.schemas import COEFFICIENTS

_MOST_ROWS = 20
_NAME_ROOM = 200
_NOTE = "These only adjust the comparison. Do not read them as effects in their own right."


def is_of_a_control(words: Phrases, term: Record) -> bool:
    coefficient = words.model.named[term["term"]]
    return isinstance(coefficient, Slope) and coefficient.variable in words.model.controls


def controls_table(group: Group, context: ReportContext) -> Table:
    words = context.words
    estimated = {term["term"]: term for term in group.coefficients if term["reported_estimate"] is not None}
    rows = [
        row
        for control in words.model.controls
        for row in control_rows(words, control, estimated, group.distinct[control.column].tolist())
    ]

    def table(most: int) -> Table:
        names, effects, intervals, p_values = zip(*rows[:most], strict=True)
        columns = [
            TableColumn("Held fixed", shortened(names, _NAME_ROOM)),
            TableColumn(words.y, effects),
            TableColumn(f"{words.level} interval", intervals),
            TableColumn("p-value", p_values, "number"),
        ]
        return Table("Held fixed", columns, _NOTE)

    return context.cut_list(table, _MOST_ROWS, len(rows), "terms", COEFFICIENTS, context.paged.height)

"""The columns that list flagged rows and predictions, alike on a group's page and across groups."""

from collections.abc import Sequence

import polars as pl

from fitsheet.language.grammar import capitalised
from fitsheet.language.report.alignment import LARGEST_PLAIN, aligned, digits_showing
from fitsheet.language.report.forecast_story import FORECAST_NOTE
from fitsheet.language.report.phrases import RISKS, Phrases, Record, flag_kind, signed, with_unit
from fitsheet.model import Variable
from fitsheet.render.views.table import TableCell, TableColumn, estimate_columns, number_column, shortened
from fitsheet.tables.dataset import CARRIED
from fitsheet.tables.schemas import EXTRAPOLATES, SHOWN

RISKY = pl.col("impossible") | EXTRAPOLATES
PREDICTED = ("reported_estimate", "reported_low", "reported_high")
DIGITS, _DIGITS_IN_WORDS = 4, 3
_NARROW = 0.1  # Of the prediction. Such an interval needs one digit more than a forecast's sentences give.
_MOST_X_BESIDE_FLAGS, _MOST_X_BESIDE_PREDICTIONS, _MOST_X_IN_ONE_CELL = 2, 3, 8
_ID_ROOM, _HEADING_ROOM = 220, 170
_MOST_PLAN_LABELS, _LABEL_ROOM = 2, 110
_LONGEST_FLAG = 300  # Characters, with the user's note.


def flag_columns(heading: str, flags: Sequence[Record], words: Phrases, *, with_x: bool = True) -> list[TableColumn]:
    """Each flag carries its group's `time_step`."""
    columns = [
        *row_columns(heading, flags, words, with_x=with_x),
        *expectation_columns(flags, words, "Residual"),
        TableColumn("Flag", [_flag(flag) for flag in flags]),
    ]
    return [*columns, TableColumn("Source", [_place_in_input(flag) for flag in flags])] if with_x else columns


def row_columns(heading: str, rows: Sequence[Record], words: Phrases, *, with_x: bool) -> list[TableColumn]:
    """Which row each is: its name, its time, its x if there are few, and the columns of `report.show`."""
    model, study = words.model, words.study
    variables = [model.time] if study.id_label and model.time else []
    if with_x and len(model.x) <= _MOST_X_BESIDE_FLAGS:
        variables += [x for x in model.x if not x.is_time]
    columns = [TableColumn(heading, [_name(row, words) for row in rows])]
    columns += [_values(variable, rows, words) for variable in variables]
    for place, name in enumerate(study.config.report.show):
        if all(variable.name != name for variable in (*variables, model.response)):
            cells = shortened([row[SHOWN][place] or "" for row in rows], _LABEL_ROOM)
            columns.append(TableColumn(shortened([study.label_of(name)], _LABEL_ROOM)[0], cells))
    return columns


def expectation_columns(rows: Sequence[Record], words: Phrases, difference: str) -> list[TableColumn]:
    """Each row's y, what was expected, and the difference under this heading."""
    count = len(rows)
    actual, expected = [row["y_value"] for row in rows], [row["y_expected"] for row in rows]
    residuals = [None if e is None else a - e for a, e in zip(actual, expected, strict=True)]
    figures = [*actual, *expected, *residuals]
    texts = aligned(figures, words.numbers, digits_showing(residuals, figures))
    if all(value.is_integer() and abs(value) < LARGEST_PLAIN for value in actual):
        texts[:count] = map(words.numbers.fixed, actual)
    return [
        TableColumn.of_numbers(_heading(words.model.response), texts[:count], actual),
        TableColumn.of_numbers("Expected", texts[count : 2 * count], expected),
        TableColumn.of_numbers(difference, list(map(signed, texts[2 * count :], residuals)), residuals),
    ]


def prediction_columns(points: Sequence[Record], words: Phrases) -> list[TableColumn]:
    """Where, the prediction, its interval and its risk. Each point carries its group's `time_step`."""
    model = words.model
    varied = [control for control in model.controls if len({point[control.column] for point in points}) > 1]
    if len(model.x) <= _MOST_X_BESIDE_PREDICTIONS:
        where = [_values(x, points, words) for x in (*model.x, *varied)[:_MOST_X_BESIDE_PREDICTIONS]]
    else:
        cells = [words.point(point, point["time_step"], _MOST_X_IN_ONE_CELL, varied) for point in points]
        where = [TableColumn("At", cells)]
    if model.time and not model.time_as_x and any(point["time_value"] is not None for point in points):
        where.insert(0, _values(model.time, points, words))
    triples = [[point[name] for name in PREDICTED] for point in points]
    at_weight = " at mean weight" if model.weights else ""
    headings = with_unit("Predicted", model.response), f"{words.level} interval{at_weight}"
    risks = [_risk(point) for point in points]
    if all(map(is_plain_forecast, points)):  # Once is enough.
        risks[1:] = [TableCell("") for _ in risks[1:]]
    where = [*plan_label_columns(points), *where]
    is_narrow = any(high - low < _NARROW * abs(middle) for middle, low, high in triples if middle and high and low)
    digits = _DIGITS_IN_WORDS if model.is_forecast and not is_narrow else DIGITS
    figures = estimate_columns(headings, triples, words.numbers, digits)
    return [*where, *figures, TableColumn("Risk", risks)]


def plan_label_columns(points: Sequence[Record]) -> list[TableColumn]:
    """The first of the plan's other columns. The tables have them all."""
    names = [name for name in points[0] if name.startswith(CARRIED) and any(point[name] for point in points)]
    return [
        TableColumn(
            shortened([name.removeprefix(CARRIED)], _LABEL_ROOM)[0],
            shortened([point[name] or "" for point in points], _LABEL_ROOM),
        )
        for name in names[:_MOST_PLAN_LABELS]
    ]


def is_at_risk(point: Record) -> bool:
    return bool(point["impossible"]) or point["extrapolation"] != "none"


def is_plain_forecast(point: Record) -> bool:
    """Its only risk is that it lies ahead."""
    is_forecast = point["point_source"] == "horizon" and point["reported_estimate"] is not None
    return is_forecast and is_at_risk(point) and not point["impossible"]


def _heading(variable: Variable) -> str:
    return with_unit(shortened([variable.label], _HEADING_ROOM)[0], variable)


def _name(flag: Record, words: Phrases) -> TableCell:
    name = words.row(flag, flag["time_step"])
    if flag["row_label"] is not None:
        return TableCell(shortened([name], _ID_ROOM)[0])
    if flag["time_value"] is not None:
        return TableCell(name, order=flag["time_value"])
    return TableCell(capitalised(name), order=flag["row"])


def _values(variable: Variable, records: Sequence[Record], words: Phrases) -> TableColumn:
    values = [record[variable.column] for record in records]
    if variable.is_amount:
        return number_column(_heading(variable), values, words.numbers, DIGITS)
    texts = [words.value(variable, record[variable.column], record["time_step"]) for record in records]
    if variable.is_category:
        return TableColumn(variable.label, shortened(texts, _HEADING_ROOM))
    cells = [TableCell(text, order=value) for text, value in zip(texts, values, strict=True)]
    return TableColumn(variable.label, cells, "number")


def _flag(flag: Record) -> TableCell:
    if flag["acknowledged"] is not None:
        return TableCell(f"{flag_kind(flag)}: {flag['acknowledged']}"[:_LONGEST_FLAG], "quiet")
    return TableCell(flag_kind(flag), "flag" if flag["outlier"] else "")


def _place_in_input(flag: Record) -> TableCell:
    if not flag["source_file"]:
        return TableCell(f"row {flag['row']}", "quiet")
    name = flag["source_file"].replace("\\", "/").rpartition("/")[2]
    place = f"line {flag['source_line']}" if flag["source_line"] else f"row {flag['row']}"
    return TableCell(f"{name}, {place}", "quiet")


def _risk(point: Record) -> TableCell:
    if not is_at_risk(point) and point.get("verdict") == "unreliable":
        return TableCell(f"{RISKS['none']}, but the fit is unreliable.", alert="unreliable")
    if not is_at_risk(point):
        return TableCell(RISKS["none"], "quiet")
    if is_plain_forecast(point):
        return TableCell(FORECAST_NOTE, "quiet")
    message = point["risk_message"] or RISKS.get(point["extrapolation"], "")
    return TableCell(message, alert="unreliable" if point["impossible"] else "caution")

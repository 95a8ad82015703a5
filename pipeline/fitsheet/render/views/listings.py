"""The columns that list flagged rows and predictions, alike on a group's page and across groups."""

from collections.abc import Sequence

import polars as pl

from fitsheet.render import theme
from fitsheet.render.phrases import RISKS, Phrases, Record
from fitsheet.render.text import shorten
from fitsheet.render.views.table import Cell, Column, aligned, estimate_columns, number_column
from fitsheet.tables.schemas import EXTRAPOLATES

DIFFERENCE_NOTE = "Expected is what the unflagged rows predict; a positive residual means the model underestimated."
RISKY = pl.col("impossible") | EXTRAPOLATES
FORECAST_NOTE = "A forecast assumes that the past pattern goes on."
_FORECAST = Cell(FORECAST_NOTE, "quiet")
_MOST_X_COLUMNS, _LONGEST_ID = 2, 220


def flag_columns(heading: str, flags: Sequence[Record], words: Phrases, *, with_x: bool = True) -> list[Column]:
    """Each flag carries its group's `time_step`."""
    model, numbers = words.settings, words.numbers
    actual, expected = [flag["y_value"] for flag in flags], [flag["y_expected"] for flag in flags]
    residuals = [None if e is None else a - e for a, e in zip(actual, expected, strict=True)]
    texts = aligned([*actual, *expected, *residuals], numbers)
    count = len(flags)
    if all(value.is_integer() and abs(value) < 1e13 for value in actual):
        texts[:count] = map(numbers.fixed, actual)
    signed = ["+" * bool(value and value > 0) + text for value, text in zip(residuals, texts[2 * count :], strict=True)]
    columns = [Column(heading, [_name(flag, words) for flag in flags])]
    if model.id and model.time:
        columns.append(_values(model.time, "time_value", flags, words))
    if with_x and len(model.x) <= _MOST_X_COLUMNS:
        columns += [_values(x, f"x_{index}", flags, words) for index, x in enumerate(model.x) if x != model.time]
    for title, shown, values in (
        (words.heading(model.y), texts[:count], actual),
        ("Expected", texts[count : 2 * count], expected),
        ("Residual", signed, residuals),
    ):
        columns.append(Column(title, [Cell(t, order=v) for t, v in zip(shown, values, strict=True)], "number"))
    columns.append(Column("Flag", [_flag(flag, words) for flag in flags]))
    return [*columns, Column("Source", [_source(flag) for flag in flags])] if with_x else columns


def prediction_columns(points: Sequence[Record], words: Phrases) -> list[Column]:
    """Where, the prediction, its interval and its risk. Each point carries its group's `time_step`."""
    model = words.settings
    if len(model.x) <= _MOST_X_COLUMNS + 1:
        where = [_values(x, f"x_{index}", points, words) for index, x in enumerate(model.x)]
    else:
        where = [Column("At", [words.point(point, point["time_step"], most=8) for point in points])]
    if model.time and model.time not in model.x and any(point["time_value"] is not None for point in points):
        where.insert(0, _values(model.time, "time_value", points, words))
    triples = [(point["fitted"], point["reported_low"], point["reported_high"]) for point in points]
    headings = words.heading(model.y, "Predicted"), f"{words.level} interval"
    risks = [_risk(point) for point in points]
    if all(risk is _FORECAST for risk in risks):
        risks[1:] = [Cell("")] * (len(risks) - 1)
    return [*where, *estimate_columns(headings, triples, words.numbers, 4), Column("Risk", risks)]


def is_plain_forecast(point: Record) -> bool:
    return _risk(point) is _FORECAST


def prediction_note(words: Phrases) -> str:
    return "In a model of logs, a prediction estimates the median, not the mean." * (
        words.settings.y in words.settings.log
    )


def is_at_risk(point: Record) -> bool:
    return bool(point["impossible"]) or point["extrapolation"] != "none"


def _name(flag: Record, words: Phrases) -> Cell:
    name = words.row_name(flag, flag["time_step"])
    if words.settings.id and flag["row_label"] is not None:
        return Cell(shorten(name, theme.TABLE_TEXT, _LONGEST_ID))
    return Cell(name.capitalize() if name.startswith("row") else name, order=flag["time_value"] or flag["row"])


def _values(column: str, key: str, records: Sequence[Record], words: Phrases) -> Column:
    values = [record[key] for record in records]
    if words.study.kinds[column] == "number" and column != words.settings.time and "year" not in column.lower():
        return number_column(words.heading(column), values, words.numbers, 4)
    cells = [Cell(words.value(column, record[key], record["time_step"]), order=record[key]) for record in records]
    return Column(words.label(column), cells, "number")


def _flag(flag: Record, words: Phrases) -> Cell:
    if flag["acknowledged"] is not None:
        return Cell(f"{words.flag_kind(flag)}: {flag['acknowledged']}"[:300], "quiet")
    return Cell(words.flag_kind(flag), "flag" if flag["outlier"] else "")


def _source(flag: Record) -> Cell:
    if not flag["source_file"]:
        return Cell(f"row {flag['row']}", "quiet")
    name = flag["source_file"].replace("\\", "/").rpartition("/")[2]
    return Cell(f"{name}, line {flag['source_line']}" if flag["source_line"] else f"{name}, row {flag['row']}", "quiet")


def _risk(point: Record) -> Cell:
    if not is_at_risk(point):
        return Cell(RISKS["none"], "quiet")
    if point["point_source"] == "horizon" and point["fitted"] is not None and not point["impossible"]:
        return _FORECAST
    message = point["risk_message"] or RISKS.get(point["extrapolation"], "")
    return Cell(message, alert="unreliable" if point["impossible"] else "caution")

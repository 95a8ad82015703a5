"""The commented config that `fitsheet init DATA` writes."""

import re
from collections.abc import Iterator, Mapping
from typing import Any

import polars as pl

from fitsheet.config.form import KEYS
from fitsheet.config.yaml_text import flow
from fitsheet.load.cells.dates import to_days
from fitsheet.load.cells.labels import as_text
from fitsheet.load.guessing import clues
from fitsheet.load.guessing.reshaping import Shaped
from fitsheet.load.guessing.roles import Roles
from fitsheet.load.sources.duck import quoted
from fitsheet.load.survey import Column
from fitsheet.model.variable import is_temperature

_COMMENT_COLUMN = 34
_MOST_COLUMNS_LISTED = 40
_MOST_CONTROLS_SUGGESTED = 4
_SEASONS = {"hour": 1, "weekday": 7, "week": 28, "month": 89, "quarter": 180}


def config_text(
    source: Mapping[str, str], model: Mapping[str, Any], roles: Roles, shaped: Shaped, problem: str | None
) -> str:
    listed = [f"#   {flow(column.name)}: {column.kind}" for column in shaped.columns[:_MOST_COLUMNS_LISTED]]
    if more := len(shaped.columns) - len(listed):
        listed.append(f"#   and {more} more")
    described = [column for column in roles.used if column not in (roles.switch, roles.id)]
    described += roles.spare[:_MOST_CONTROLS_SUGGESTED]
    lines = [
        "# `fitsheet check` shows how the data are read, and `fitsheet run` writes the report.",
        "# The data have these columns:",
        *listed,
        "",
        "# title: My report",
        "",
        "data:",
        *_data_lines(source, model["y"], shaped, problem),
        "",
        "columns:".ljust(_COMMENT_COLUMN) + "# for the report, such as {label: Sales, unit: $}",
        *(f"  {flow(column.name)}: {flow(_description(column))}" for column in described),
        "",
        "model:",
        *_role_lines(model, roles),
        *_shape_lines(model, roles),
        "",
        "predict:",
        *_prediction_lines(roles),
        "",
        "report:",
        _line("formats", ["html", "pdf"], "add xlsx for the tables in Excel"),
    ]
    return "\n".join(lines) + "\n"


def _data_lines(source: Mapping[str, str], y: str, shaped: Shaped, problem: str | None) -> Iterator[str]:
    for key, value in source.items():
        if key == "query":
            yield from (f"  # {' '.join(remark.split())}" for remark in shaped.remarks)
        if key == "query" and value.isprintable():
            yield f"  query: >-\n    {value.strip()}"
        else:
            yield f"  {key}: {flow(value)}"
    if "where" not in source:
        yield _line(
            "where", None, "an SQL condition that rows must meet", f"{y if y.isidentifier() else quoted(y)} > 0"
        )
    if problem:
        yield f"  # To settle: {' '.join(problem.split())}"


def _role_lines(model: Mapping[str, Any], roles: Roles) -> Iterator[str]:
    yield _line("y", model["y"], "the column to explain")
    yield _line("x", model["x"], "the columns that explain it")
    spare = [column.name for column in roles.spare[:_MOST_CONTROLS_SUGGESTED]]
    if roles.controls and spare:
        yield _line("controls", model["controls"], f"held fixed; you could add {', '.join(map(flow, spare))}")
    elif roles.controls or spare:
        yield _line("controls", model.get("controls"), "held fixed", spare)
    yield _line("by", model.get("by"), "one regression for each value", ["region"])
    yield _line("time", model.get("time"), "makes it a time series", "date")
    yield _line("id", model.get("id"), "names a row in the report", "order_id")
    comments = {
        "categories": "numbers that are labels",
        "baseline": "the level that the others are compared with",
        "cluster": "rows that share it are not independent",
        "intervention": "compares the rows since then with what the earlier ones predict",
    }
    yield from (_line(key, model[key], comment) for key, comment in comments.items() if key in model)


def reason_for_form(roles: Roles) -> str:
    if roles.x == [roles.time] and not roles.controls:
        return "clearly makes a better trend line; a forecast does not need it"
    return "clearly predicts held-out rows better"


def _shape_lines(model: Mapping[str, Any], roles: Roles) -> Iterator[str]:
    """The form that predicted best, then other settings that suit these columns."""
    yield from (_line(key, model[key], reason_for_form(roles)) for key in KEYS if key in model)
    amounts = _amounts(roles)
    positive = [column.name for column in amounts if (clues.numbers(column) > 0).all()]
    offers: dict[str, tuple[str, object]] = {
        "log": ("for an elasticity" if positive else "for effects in percent", [model["y"], *positive])
    }
    if roles.time and roles.time.kind == "date" and (season := _season(roles.time)):
        offers["season"] = "allows for a repeating pattern", season
    if roles.time and roles.time not in (*roles.x, *roles.controls):
        offers["trend"] = "allows for steady growth or decline", True
    shaped = {name for key in ("bend", "lags", "carryover") for name in model.get(key, ())}
    unshaped = [column for column in amounts if column.name not in shaped and "degree" not in model]
    if roles.time and (spending := {c.name: "auto" for c in unshaped if clues.says(c, clues.SPENDING)}):
        offers["carryover"] = "lets its effect last into later periods", spending
    if temperatures := {c.name: "auto" for c in unshaped if clues.says(c, clues.TEMPERATURE)}:
        offers["bend"] = "lets the slope change at some value", temperatures
    yield from (_line(key, None, *offer) for key, offer in offers.items() if key not in model)


def _prediction_lines(roles: Roles) -> Iterator[str]:
    if roles.x == [roles.time] and not roles.controls:
        yield _line("horizon", None, "forecasts this many periods", 6)
        return
    point = {column.name: _typical(column) for column in (*roles.x, *roles.controls)}
    yield _line("at", None, "values to predict at", [point])
    if amounts := _amounts(roles):
        x = amounts[0]
        has_negatives = (x.cells.cast(pl.Float64, strict=False) < 0).any()
        rise = "1" if has_negatives or x.unit == "%" or is_temperature(x.name, x.unit or "") else "10%"
        name = f"{_description(x)['label']} up {rise}"
        yield _line("scenarios", None, "what a change would bring", {name: {x.name: f"+{rise}"}})


def _amounts(roles: Roles) -> list[Column]:
    return [c for c in roles.x if c.kind == "number" and c is not roles.time and not clues.is_label(c)]


def _line(key: str, value: object, comment: str, example: object = None) -> str:
    setting = f"  {key}: {flow(value)}" if value else f"  # {key}: {flow(example)}"
    return f"{setting:{_COMMENT_COLUMN - 1}} # {comment}"


def _season(time: Column) -> str | None:
    """The one that suits the usual days between dates."""
    days = to_days(time.cells) if time.cells.dtype.is_temporal() else time.cells.cast(pl.Float64, strict=False)
    step = days.unique().sort().diff().median()
    return next((name for name, longest in _SEASONS.items() if isinstance(step, float) and step < longest), None)


def _description(column: Column) -> dict[str, str]:
    words = re.sub(r"(?<=[a-z]{2})[A-Z](?=[a-z])", lambda capital: f" {capital[0].lower()}", column.name)
    words = re.sub(r"_|(?<=[A-Za-z])\.(?=[A-Za-z]{2})", " ", words).strip() or column.name
    return {"label": words[:1].upper() + words[1:]} | ({"unit": column.unit} if column.unit else {})


def _typical(column: Column) -> str:
    if column.kind == "date":
        return "2030-01-01"
    if clues.is_label(column):
        return str(as_text(column.cells).drop_nulls().mode().min())
    middle = clues.numbers(column).median()
    return f"{float(f'{middle:.3g}'):.15g}" if isinstance(middle, float) else "100"

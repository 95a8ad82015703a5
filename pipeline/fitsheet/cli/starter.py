"""The commented config that `fitsheet init DATA` writes."""

import json
import re
import tempfile
from collections import deque
from collections.abc import Sequence
from pathlib import Path
from typing import Any

import polars as pl

from fitsheet.config import Config, make_config
from fitsheet.config.origin import without_secrets
from fitsheet.errors import ConfigError, DataError
from fitsheet.load import load
from fitsheet.load.cells.dates import to_days
from fitsheet.load.request import ColumnRequest, Role
from fitsheet.load.sources.databases import database_kind
from fitsheet.load.sources.duck import quoted
from fitsheet.load.survey import Column, guess_model, only_table_query, survey
from fitsheet.load.workplace import workplace

_MEMORY = 1 << 30
_COMMENT_COLUMN = 34
_MOST_COLUMNS_LISTED = 40
_SEASONS = {"hour": 1, "weekday": 7, "week": 28, "month": 89, "quarter": 180}
_ANY_MODEL = {"y": "y", "x": "x"}


def starter(
    data: str, settings: Sequence[str], y: str | None, x: list[str], by: list[str], time: str | None
) -> tuple[str, str, list[str]]:
    """The config's file name and text, and what to tell the user."""
    source = _source(data, settings)
    options: list[tuple[str, Sequence[str | None], Role]] = [
        ("--y", [y], "number"), ("--x", x, "measure"), ("--by", by, "label"), ("--time", [time], "time")
    ]  # fmt: skip
    named = [ColumnRequest(name, name, role, option) for option, names, role in options for name in names if name]
    try:
        columns, found = _survey(source, named)
    except DataError as error:
        is_settable = re.search(r"(?i)set data\.", str(error))
        raise DataError(f"{error}{' With init, add --set data.KEY=VALUE.' if is_settable else ''}") from None
    spelled = {want.name: name for want, name in found.items()}
    model = guess_model(
        columns, y and spelled[y], [spelled[n] for n in x], [spelled[n] for n in by], time and spelled[time]
    )
    problem = _first_problem(make_config({"data": source, "model": model}))
    used = [column for column in columns if column.name in (model["y"], *model["x"], model["time"])]
    roles = "; ".join(f"{key}: {_yaml(value)}" for key, value in model.items() if value)
    remarks = [f"Its model is a guess, so correct it in the file if need be:\n  {roles}"]
    if problem:
        remarks.append(f"To settle before it runs: {problem}")
    stem = re.sub(r"[*?]|\$\{\w+\}", "", without_secrets(data)).rstrip("/").rpartition("/")[2].partition(".")[0]
    name = f"{stem.strip('-_ ') or 'report'}.yaml"
    return name, _text(source, model, columns, used, problem), remarks


def _source(data: str, settings: Sequence[str]) -> dict[str, str]:
    is_database = re.match(r"postgres\S*://", data) or (Path(data).is_file() and database_kind(Path(data)))
    source = {"database" if is_database else "path": data}
    for setting in settings:
        if not (parts := re.fullmatch(r"data\.(\w+)=(.*)", setting, re.DOTALL)):
            raise ConfigError("--set needs data.KEY=VALUE here, such as --set data.sheet=Weekly")
        source[parts[1]] = parts[2]
    if "query" in source and not is_database:
        raise ConfigError("init looks at a file as it is; add data.query to the config afterwards")
    return source


def _survey(source: dict[str, str], named: list[ColumnRequest]) -> tuple[list[Column], dict[ColumnRequest, str]]:
    with tempfile.TemporaryDirectory(prefix="fitsheet-") as scratch:
        if "://" not in source.get("database", "://") and "query" not in source:
            config = make_config({"data": source | {"query": "?"}, "model": _ANY_MODEL})
            with workplace(config, Path(scratch), _MEMORY, threads=1) as work:
                source["query"] = only_table_query(work)
        config = make_config({"data": source, "model": _ANY_MODEL})
        if any(config.origin.conceal(value) != value for value in source.values()):
            raise ConfigError("A config should hold no secret. Write ${NAME} in its place, inside single quotes.")
        with workplace(config, Path(scratch), _MEMORY, threads=1) as work:
            return survey(named, work)


def _first_problem(config: Config) -> str | None:
    """What would stop a run. The survey cannot tell, as it reads only the first rows, and with no model."""
    with tempfile.TemporaryDirectory(prefix="fitsheet-") as scratch:
        try:
            load(config, deque[pl.DataFrame](maxlen=0), scratch=Path(scratch), memory=_MEMORY, threads=1)
        except DataError as error:
            return str(error)
    return None


def _text(
    source: dict[str, str], model: dict[str, Any], columns: list[Column], used: list[Column], problem: str | None
) -> str:
    y, x = model["y"], model["x"]
    is_forecast, dates = x == [model["time"]], {column.name: column for column in used if column.kind == "date"}
    logged = [y, *(name for name in x if name not in (model["time"], *dates))]
    season = _season(dates[model["time"]]) if model["time"] in dates else None
    condition = f"{y if y.isidentifier() else quoted(y)} > 0"
    listed = [f"#   {_yaml(column.name)}: {column.kind}" for column in columns[:_MOST_COLUMNS_LISTED]]
    listed += [f"#   and {more} more" for more in [len(columns) - len(listed)] if more]
    lines = [
        "# `fitsheet check` shows how the data are read, and `fitsheet run` writes the report.",
        "# The data have these columns:",
        *listed,
        "",
        "# title: My report",
        "",
        "data:",
        *(f"  {key}: {_yaml(value)}" for key, value in source.items()),
        *([] if "where" in source else [_line("where", None, "an SQL condition that rows must meet", condition)]),
        *([f"  # To settle: {' '.join(problem.split())}"] if problem else []),
        "",
        "columns:".ljust(_COMMENT_COLUMN) + "# for the report, such as {label: Sales, unit: $}",
        *(f"  {_yaml(column.name)}: {_yaml(_description(column))}" for column in used),
        "",
        "model:",
        _line("y", y, "the column to explain"),
        _line("x", x, "the columns that explain it"),
        _line("by", model["by"], "one regression for each value", ["region"]),
        _line("time", model["time"], "makes it a time series", "date"),
        _line("id", model["id"], "names a row in the report", "order_id"),
        _line("log", None, "for an elasticity" if logged[1:] else "for growth in percent", logged),
        *([_line("season", None, "allows for a repeating pattern", season)] if season else []),
        "",
        "predict:",
        _line("horizon", None, "forecasts this many periods", 6)
        if is_forecast
        else _line("at", None, "values of x to predict at", [_typical_point(x, used)]),
        "",
        "report:",
        _line("formats", ["html", "pdf"], "add xlsx for the tables in Excel"),
    ]
    return "\n".join(lines) + "\n"


def _line(key: str, value: object, comment: str, example: object = None) -> str:
    setting = f"  {key}: {_yaml(value)}" if value else f"  # {key}: {_yaml(example)}"
    return f"{setting:{_COMMENT_COLUMN - 1}} # {comment}"


def _season(time: Column) -> str | None:
    """The one that suits the usual days between dates."""
    days = to_days(time.cells) if time.cells.dtype.is_temporal() else time.cells.cast(pl.Float64, strict=False)
    step = days.unique().sort().diff().median()
    return next((name for name, longest in _SEASONS.items() if isinstance(step, float) and step < longest), None)


def _description(column: Column) -> dict[str, str]:
    words = column.name.replace("_", " ")
    return {"label": words[:1].upper() + words[1:]} | ({"unit": column.unit} if column.unit else {})


def _typical_point(x: list[str], used: list[Column]) -> dict[str, str]:
    def typical(column: Column) -> str:
        if column.kind == "date" or column.problem:
            return "2030-01-01" if column.kind == "date" else "100"
        return f"{float(f'{column.cells.median():.3g}'):.15g}"  # type: ignore[str-bytes-safe]

    return {column.name: typical(column) for column in used if column.name in x}


def _yaml(value: object) -> str:
    """Flow style, with quotes wherever text could be taken for anything else."""
    if isinstance(value, dict):
        return "{" + ", ".join(f"{_yaml(key)}: {_yaml(item)}" for key, item in value.items()) + "}"
    if isinstance(value, list):
        return f"[{', '.join(map(_yaml, value))}]"
    is_plain = re.fullmatch(r"\w(?:[\w ./-]*\w)?", str(value)) and str(value).lower() != "null"
    if '"' in str(value) and str(value).isprintable():
        return "'" + str(value).replace("'", "''") + "'"
    return str(value) if is_plain else json.dumps(value, ensure_ascii=not str(value).isprintable())

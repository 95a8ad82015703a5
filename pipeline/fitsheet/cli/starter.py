"""What `fitsheet init DATA` does: looks at the data, guesses a model and tries it."""

import re
import tempfile
from collections.abc import Mapping, Sequence
from dataclasses import replace
from pathlib import Path
from typing import Any

from fitsheet.cli.starter_text import config_text, reason_for_form
from fitsheet.config import Config, make_config
from fitsheet.config.form import KEYS
from fitsheet.config.origin import without_secrets
from fitsheet.config.yaml_text import flow
from fitsheet.errors import ConfigError, DataError
from fitsheet.execution.spool import Spool, scan
from fitsheet.load import load
from fitsheet.load.cells.dates import to_moments
from fitsheet.load.cells.labels import as_text
from fitsheet.load.cells.numerals import CURRENCY_WORDS
from fitsheet.load.guessing import clues
from fitsheet.load.guessing.reshaping import Shaped, made_long, with_date
from fitsheet.load.guessing.roles import Roles, fill_roles
from fitsheet.load.request import ColumnRequest, Role
from fitsheet.load.sources.databases import database_kind
from fitsheet.load.survey import Column, only_table_query, survey
from fitsheet.load.workplace import workplace
from fitsheet.run.pilot import with_lessons

_MEMORY = 1 << 30
_ANY_MODEL = {"y": "y", "x": "x"}
_OPTIONS: dict[str, tuple[str, Role]] = {
    "y": ("--y", "number"),
    "x": ("--x", "measure"),
    "controls": ("--control", "measure"),
    "by": ("--by", "label"),
    "time": ("--time", "time"),
}
_REASONS = {
    "y": "the amount to explain",
    "x": "what may explain it",
    "controls": "categories, held fixed",
    "categories": "their values are labels",
    "baseline": "a flag is compared with its being off",
    "by": "one regression for each",
    "time": "each series has one row for each",
    "cluster": "several rows share each",
    "id": "differs in every row",
}


def starter(data: str, settings: Sequence[str], chosen: Mapping[str, Sequence[str]]) -> tuple[str, str, list[str]]:
    """The config's file name and text, and what to tell the user. `chosen` has the user's columns for each role."""
    source = _source(data, settings)
    columns, given = _columns(source, chosen)
    shaped = Shaped(columns) if "database" in source else _reshaped(columns, given)
    named = {column.name: column for column in shaped.columns}
    picked = {key: [named[name] for name in names] for key, names in given.items()}
    roles = Roles(x=picked["x"], controls=picked["controls"], by=picked["by"])
    roles.y = next(iter(picked["y"]), named.get(shaped.value or ""))
    roles.time = next(iter(picked["time"]), None)
    fill_roles(roles, shaped.columns)
    if shaped.query:
        source["query"] = shaped.query
    model = _model(roles)
    form, problem = _tried(make_config({"data": source, "model": model | {"form": "auto"}}))
    model |= form
    if problem and shaped.value:  # The query's own complaint would not name the cell.
        problem = named[shaped.value].problem or problem
    remarks = [*shaped.remarks, *_guesses(model, roles, given)]
    for column in shaped.columns:
        if column.kind == "text" and clues.says(column, CURRENCY_WORDS) and clues.levels(column) > 1:
            remarks.append(
                f"Take care: {column.name} differs between rows, and amounts are added and fitted as written."
            )
    if problem:
        remarks.append(f"To settle before it runs: {problem}")
    stem = re.sub(r"[*?]|\$\{\w+\}", "", without_secrets(data)).rstrip("/").rpartition("/")[2].partition(".")[0]
    name = f"{stem.strip('-_ ') or 'report'}.yaml"
    return name, config_text(source, model, roles, replace(shaped, columns=columns), problem), remarks


def _columns(source: dict[str, str], chosen: Mapping[str, Sequence[str]]) -> tuple[list[Column], dict[str, list[str]]]:
    """The data's columns, and the user's choices as the data spell them."""
    wants = {
        key: [ColumnRequest(name, name, role, option) for name in chosen[key]]
        for key, (option, role) in _OPTIONS.items()
    }
    try:
        columns, found = _survey(source, [want for each in wants.values() for want in each])
    except DataError as error:
        if re.search(r"(?i)set data\.", str(error)):
            raise DataError(f"{error} With init, add --set data.KEY=VALUE.") from None
        raise
    return columns, {key: [found[want] for want in each] for key, each in wants.items()}


def _reshaped(columns: list[Column], given: Mapping[str, list[str]]) -> Shaped:
    shaped = Shaped(columns) if given["y"] else made_long(columns)
    if not {name for names in given.values() for name in names} <= {column.name for column in shaped.columns}:
        shaped = Shaped(columns)
    return shaped if given["time"] else with_date(shaped)


def _model(roles: Roles) -> dict[str, Any]:
    """The keys of `model` that have a value."""
    coded = [column for column in (*roles.x, *roles.controls) if _is_coded(column, roles)]
    single = {"y": roles.y, "time": roles.time, "cluster": roles.cluster, "id": roles.id}
    several = {"x": roles.x, "controls": roles.controls, "categories": coded, "by": roles.by}
    model: dict[str, Any] = {key: column.name for key, column in single.items() if column}
    model |= {key: [column.name for column in columns] for key, columns in several.items() if columns}
    if flags := [column for column in roles.x if clues.is_flag(column) and column is not roles.time]:
        model["baseline"] = {flag.name: as_text(flag.cells).filter(clues.flags(flag) == 0)[0] for flag in flags}
    if roles.switch and roles.time:
        first = roles.time.cells.filter(clues.flags(roles.switch) == 1).drop_nulls().sort().head(1)
        if roles.time.kind == "date" and first.dtype.is_numeric():
            first = to_moments(first)
        model["intervention"] = as_text(first).item()
    return model


def _is_coded(column: Column, roles: Roles) -> bool:
    if column is roles.time:
        return False
    if clues.is_flag(column):
        return column.kind == "number" and column in roles.x  # As a control, 0 and 1 serve as they are.
    is_repeated = clues.levels(column) < len(column.cells)
    return column.kind == "number" and clues.is_label(column) and is_repeated


def _guesses(model: Mapping[str, Any], roles: Roles, given: Mapping[str, list[str]]) -> list[str]:
    reasons = _REASONS | dict.fromkeys(KEYS, reason_for_form(roles))
    if roles.switch:
        reasons["intervention"] = f"{roles.switch.name} is on from then"
    guessed = {f"{key}: {flow(model[key])}": why for key, why in reasons.items() if key in model and not given.get(key)}
    if not guessed:
        return []
    width = max(map(len, guessed))
    lines = (f"  {setting:{width}}  {why}" for setting, why in guessed.items())
    return ["It guessed these. Correct them in the file, or choose with --y, --x, --control, --by and --time:", *lines]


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


def _tried(config: Config) -> tuple[dict[str, Any], str | None]:
    """The settings of a form that clearly predicts better, and what would stop a run.

    The survey can tell neither, as it reads only the first rows, and with no model.
    """
    with tempfile.TemporaryDirectory(prefix="fitsheet-") as scratch:
        store = Spool(Path(scratch, "rows"), _MEMORY // 4)
        try:
            dataset = load(config, store, scratch=Path(scratch), memory=_MEMORY, threads=1)
        except (ConfigError, DataError) as error:
            return {}, str(error)
        choice = with_lessons(dataset, scan(store.kept), None).study.lessons.form
        assert choice
        return choice.settings, None

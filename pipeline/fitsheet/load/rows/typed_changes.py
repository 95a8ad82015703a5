"""Reads `predict.scenarios`, and holds each change against the data."""

import re

import numpy as np
import polars as pl

from fitsheet.config.problems import did_you_mean
from fitsheet.errors import ConfigError
from fitsheet.load.remarks import some
from fitsheet.load.rows.observations import Observations
from fitsheet.load.rows.values import Values
from fitsheet.model import Variable
from fitsheet.model.scenario import Change, Scenario
from fitsheet.tables.dataset import Study

_CHANGE = re.compile(r"\s*(?P<sign>[-+−–=x×*]?)\s*(?P<size>[^%％]*?[0-9][^%％]*?)\s*(?P<percent>[%％]?)\s*")
_FORMS = "+5% or -5%, x1.05 to multiply, +100 or -100 to add, or =100 to set"


def read_scenarios(study: Study, rows: Observations, points: pl.DataFrame) -> tuple[Scenario, ...]:
    inputs, plan = {one.name: one for one in study.model.inputs}, points.filter(point_source="path")

    def read(scenario: str, name: str, text: str) -> Change:
        variable, place = inputs[name], study.config.origin.place("predict", "scenarios", scenario, name)
        if variable.is_category:
            code = rows.categories[variable.column].typed(pl.Series([text.removeprefix("=")])).item()
            return _level(study, variable, code, text, place)
        if variable.is_date:
            raise ConfigError(f"{place}: {name} holds dates, and a scenario changes amounts and categories")
        change = _amount(variable, text, name in study.percentages, rows.values, place)
        lowest = plan[variable.column].to_numpy().min() if plan.height else variable.low
        if variable.is_logged and change.applied(np.array([lowest])).item() <= 0:
            raise ConfigError(
                f"{place}: {text} takes {name} to zero or below, which has no logarithm; make a smaller change"
            )
        return change

    return tuple(
        Scenario(scenario, tuple(read(scenario, name, text) for name, text in changes.items()))
        for scenario, changes in study.config.predict.scenarios.items()
    )


def _level(study: Study, category: Variable, code: float | None, text: str, place: str) -> Change:
    levels = category.levels
    if category in study.model.absorbed:
        raise ConfigError(
            f"{place}: {category.name} has too many levels for each to get an effect; change another column"
        )
    if code is None or code not in levels.order:
        known = [levels.names[one] for one in levels.order]
        hint = did_you_mean(text, known) or "."
        raise ConfigError(
            f"{place}: no usable row has {text!r}{hint} The levels are {some(map(repr, known), len(known))}."
        )
    return Change(category.name, "set", code)


def _amount(variable: Variable, text: str, is_percentage: bool, values: Values, place: str) -> Change:
    name, typed = variable.name, _CHANGE.fullmatch(text)
    if not typed:
        raise ConfigError(f"{place}: found {text!r}, expected a change: {_FORMS}")
    size: float = values.read([typed["size"]], False, [place]).item()
    sign, is_percentage = typed["sign"], is_percentage or variable.unit == "%"
    if sign in ("", "="):
        if typed["percent"] and not is_percentage:
            raise ConfigError(f"{place}: {text} does not say which way {name} moves; write {_FORMS}")
        return Change(name, "set", size)
    if sign in "x×*":
        if typed["percent"] or size < 0:
            raise ConfigError(f"{place}: found {text!r}, expected a change: {_FORMS}")
        return Change(name, "times", size)
    step = size if sign == "+" else -size
    if not typed["percent"]:
        return Change(name, "plus", step)
    if is_percentage:
        raise ConfigError(
            f"{place}: {name} is a percentage, so {text} has two meanings; "
            f"write {step:+g} for points, or x{1 + step / 100:g} for a share of its value"
        )
    if step < -100:
        raise ConfigError(f"{place}: {name} cannot fall by more than 100%")
    return Change(name, "times", 1 + step / 100)

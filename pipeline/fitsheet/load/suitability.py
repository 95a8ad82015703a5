"""Holds the model's settings against what the data turned out to be."""

from collections.abc import Iterator, Mapping

from fitsheet.config import Config
from fitsheet.errors import ConfigError
from fitsheet.load.rows.values import Values
from fitsheet.model import ColumnKind
from fitsheet.model.configured import Landmarks


def check_kinds(config: Config, kinds: Mapping[str, ColumnKind]) -> None:
    if problems := [f"{config.origin.place('model', key)}: {text}" for key, text in _misfits(config, kinds)]:
        raise ConfigError("\n".join(problems))


def _misfits(config: Config, kinds: Mapping[str, ColumnKind]) -> Iterator[tuple[str, str]]:
    model = config.model
    for name in (name for name in model.log if kinds[name] in ("date", "timestamp")):
        yield "log", f"{name} holds dates, which have no logarithm"
    for name in (name for name in (*model.x, *model.controls) if kinds[name] == "category"):
        for key in (key for key in ("log", "lags", "carryover", "bend") if name in getattr(model, key)):
            yield key, f"{name} is a category, and `{key}` needs numbers. Make a column of 0 and 1 in data.query."
        if model.degree > 1 and name in model.x:
            yield "degree", f"{name} is a category, which has no curve; remove `degree`"
        if not model.intercept:
            yield "intercept", f"{name} is a category, whose baseline is the intercept; remove `intercept: false`"
    if model.season and model.time and kinds[model.time] == "number":
        fix = "Set data.date_format, or build a date in data.query, as with make_date(year, month, 1)."
        yield "season", f"needs dates, but {model.time} holds numbers. {fix}"
    if model.season == "hour" and model.time and kinds[model.time] == "date":
        yield "season", f"hour needs times of day, but {model.time} holds only dates"


def read_marks(
    config: Config, kinds: Mapping[str, ColumnKind], ranges: Mapping[str, tuple[float, float]], values: Values
) -> Landmarks:
    """Each must have rows on both sides."""

    def inside(text: str, column: str, *key: str) -> float:
        place, (low, high) = config.origin.place("model", *key), ranges[column]
        value: float = values.read([text], kinds[column] != "number", [place]).item()
        if not low < value <= high:
            side = "after the last" if value > high else "not after the first"
            raise ConfigError(
                f"{place}: {text} is outside the data, as it is {side} {column}. `fitsheet check` shows the range."
            )
        return value

    model = config.model
    bends = {name: inside(text, name, "bend", name) for name, text in model.bend.items() if text != "auto"}
    if model.intervention and model.time:
        return Landmarks(bends, inside(model.intervention, model.time, "intervention"))
    return Landmarks(bends)

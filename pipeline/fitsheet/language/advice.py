"""Advice that several findings give. Config lines stand between backticks."""

import json
from typing import NamedTuple

from fitsheet.model import Model, Variable

_ALLOWED_FOR = "The reported intervals allow for this."
_NO_WIDER = "Intervals that allow for this are hardly wider, if at all, so the classical ones stand."


class Said(NamedTuple):
    message: str
    advice: str | None = None


def log_line(model: Model, *added: Variable) -> str:
    """The `log` setting with these variables added."""
    logged = [variable for variable in model.measures if variable.is_logged]
    names = dict.fromkeys(variable.name for variable in (*logged, *added))
    return f"`log: [{', '.join(map(config_value, names))}]`"


def config_value(name: str) -> str:
    return name if name.isidentifier() else json.dumps(name, ensure_ascii=False)


def allowed_for(model: Model) -> str:
    if model.intervals == "auto":
        return _ALLOWED_FOR
    return "Set `intervals: auto` for intervals that allow for this."


def beside_classical_intervals(advice: str) -> str:
    """A check is worded apart from the intervals, so it cannot know that none had to be widened."""
    return advice.replace(_ALLOWED_FOR, _NO_WIDER)

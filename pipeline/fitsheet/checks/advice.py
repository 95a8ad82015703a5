"""Advice that several checks give."""

import json

from fitsheet.checks.finding import ALLOWED_FOR, WARNING
from fitsheet.config.model import ModelSettings


def log_line(model: ModelSettings, *columns: str) -> str:
    """The `log` setting with these columns added."""
    names = dict.fromkeys((*model.log, *columns))
    return (
        f"`log: [{', '.join(name if name.isidentifier() else json.dumps(name, ensure_ascii=False) for name in names)}]`"
    )


def interval_grade(model: ModelSettings) -> int:
    """The grade of a fault that harms only the classical intervals."""
    return ALLOWED_FOR if model.intervals == "auto" else WARNING


def allowed_for(model: ModelSettings) -> str:
    if model.intervals == "auto":
        return "The reported intervals allow for this."
    return "Set `intervals: auto` for intervals that allow for this."

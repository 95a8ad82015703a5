"""Regression reports for analysts.

The names below are imported on first use, so that `fitsheet --help` and worker processes start quickly.
"""

from importlib import import_module
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from fitsheet.api import Regression, analyse, run_report
    from fitsheet.config import Config, read_config
    from fitsheet.errors import FitsheetError
    from fitsheet.run.outcome import Outcome

__all__ = ["Config", "FitsheetError", "Outcome", "Regression", "analyse", "read_config", "run_report"]

_MODULES = {
    "Config": "config",
    "FitsheetError": "errors",
    "Outcome": "run.outcome",
    "Regression": "api",
    "analyse": "api",
    "read_config": "config",
    "run_report": "api",
}

if not TYPE_CHECKING:  # Seen by a type checker, this would make every misspelt name valid.

    def __getattr__(name: str) -> object:
        if name not in _MODULES:
            raise AttributeError(f"module 'fitsheet' has no attribute {name!r}")
        return getattr(import_module(f"fitsheet.{_MODULES[name]}"), name)

    def __dir__() -> list[str]:
        return __all__

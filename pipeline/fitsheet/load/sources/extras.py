"""Imports what only an extra installs."""

import importlib
from types import ModuleType

from fitsheet.errors import SetupError


def extra(module: str, name: str, purpose: str) -> ModuleType:
    try:
        return importlib.import_module(module)
    except ImportError:
        package = module.partition(".")[0].replace("_", "-")
        raise SetupError(
            f"Reading {purpose} needs the {name} extra. In fitsheet's checkout, run:"
            f' pip install -c requirements/dev.txt ".[{name}]"\n'
            f"Elsewhere, run: pip install {package}"
        ) from None

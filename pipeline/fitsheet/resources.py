"""Finds the files that ship with fitsheet."""

from pathlib import Path
from typing import Literal

_PACKAGE = Path(__file__).resolve().parent


def bundled(folder: Literal["templates", "configs"]) -> Path:
    """The folder inside an installed wheel, or at the top of the checkout in an editable install."""
    installed = _PACKAGE / "bundled" / folder
    return installed if installed.is_dir() else _PACKAGE.parents[1] / folder

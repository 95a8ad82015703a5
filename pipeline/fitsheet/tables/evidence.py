"""What the fit and the checks saw, as typed values. `language/` makes the sentences."""

from typing import NamedTuple


class RowName(NamedTuple):
    """All that a row may be called by."""

    number: int
    label: str | None
    time: float | None
    """None where other rows share it."""
    step: str | None
    """The frequency of its series."""

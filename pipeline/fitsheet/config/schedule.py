"""Settings for runs that nobody watches."""

from typing import Literal

from pydantic import Field, PositiveFloat, PositiveInt

from fitsheet.config.section import Section

# In the order of their claim on the reader's attention.
ChangeKind = Literal[
    "missing_period",
    "missing_group",
    "unfinished_period",
    "off_forecast",
    "new_outlier",
    "slope_moved",
    "model_changed",
    "revised_rows",
    "new_group",
    "verdict_changed",
    "cleared_outlier",
]
NEWS_KINDS = ("missing_period", "missing_group", "unfinished_period", "off_forecast", "new_outlier", "slope_moved")
"""Data that did not arrive, figures far from what was expected, and effects that moved."""
Gate = Literal[ChangeKind, "unreliable", "skipped_group", "extrapolation"]


class Guards(Section):
    """An input that fails a guard is refused with status 2, and the last good run stays."""

    max_age_days: PositiveFloat | None = None
    """The most days from the last date in the data, or else the newest file's change, to now or `data.as_of`."""
    max_shrink: float | None = Field(default=None, ge=0, le=1)
    """The largest share of the previous run's usable rows that may be gone, such as 0.2."""
    max_dropped: float | None = Field(default=None, ge=0, le=1)
    """The largest share of rows that may be unusable, such as 0.1. Rows that the config leaves out do not count."""


class History(Section):
    keep: PositiveInt | None = None
    """How many runs to keep, not counting backfills. Without it, nothing is deleted."""
    take_over: bool = False
    """Carry on in an output folder that holds another config's runs. Pass it once, with `--set`."""

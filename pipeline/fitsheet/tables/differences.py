"""What comparing two runs takes and hands on."""

from dataclasses import dataclass, field
from datetime import datetime
from typing import Any

import polars as pl

from fitsheet.tables.schemas import COUNT, FLAG, FLOAT, ID, OBSERVATIONS, PREDICTIONS, TEXT, TableSchema

NEW_ROWS = TableSchema(
    "new_rows",
    "row that is new since the previous run, in a group that both runs fitted",
    ("row",),
    {
        **OBSERVATIONS.columns,
        "fitted": (FLOAT, "What the previous run's line predicts, in y's units."),
        "reported_estimate": (FLOAT, "The previous run's prediction: for a later period, its forecast."),
        "reported_low": (FLOAT, "Its prediction interval, lower end."),
        "reported_high": (FLOAT, "Its prediction interval, upper end."),
        "outside_interval": (FLAG, "y fell outside that interval."),
        "extrapolation": PREDICTIONS.columns["extrapolation"],
    },
    has_x=True,
)

# Sums that a database adds in another order differ by about 1e-13 of their size. That is no revision.
NO_REVISION = 1e-12

_QUORUM = 0.1  # One early or mistyped date must not make every other group late.


def latest_period(ends: pl.Expr) -> pl.Expr:
    """The latest of the groups' last times that enough of them have reached."""
    return ends.quantile(1 - _QUORUM, "higher")


TALLIES = pl.Schema(
    {"group_id": ID}
    | dict.fromkeys(("new", "revised", "removed", "aged_out", "borderline"), COUNT)
    | dict.fromkeys(("scored", "above", "below", "extrapolated"), COUNT)
)
"""Rows by what became of them, for each group whose data changed."""

FORMER_FIGURES = pl.Schema({"group_id": ID, "time_value": FLOAT, "former_value": FLOAT})
"""For a brief, the y that each revised row of a series had in the previous run."""

FORECAST_MOVES = pl.Schema(
    {"group_id": ID}
    | dict.fromkeys(("kind", "name", "time_step"), TEXT)
    | dict.fromkeys(("time_min", "time_max", "was", "now"), FLOAT)
)
"""What a group's forecast `was`, and the figure `now`.

The `kind` is `newest` for the period that has come, `year` for one with that `name`, or `periods` still to come.
"""


@dataclass(frozen=True)
class Snapshot:
    """A stored run. Its tables have `by_0`, ..., `x_0`, ... in its own config's order, and no `group_id`."""

    created: datetime
    is_of_other_version: bool
    fingerprints: tuple[str | None, ...]
    """Of its inputs."""
    config: dict[str, Any]
    all_responses: tuple[str, ...]
    """Every y of its run. The config and the tables are those of one."""
    column_kinds: dict[str, str]
    baselines: dict[str, str]
    groups: pl.DataFrame
    coefficients: pl.DataFrame
    rows: pl.LazyFrame
    forecasts: tuple[pl.DataFrame, pl.DataFrame] | None
    """Its predictions and totals, if it had a horizon and today's methods."""


@dataclass(frozen=True)
class Differences:
    """How a whole run differs from the one before. Each report takes its own share as a `Comparison`."""

    every_change: pl.DataFrame
    """`CHANGES` with by_0, by_1, ... and label, the most important first.

    `news` words a change for the report's audience, and is null for one that is no headline. `is_local` marks a
    surprise that stands out only within its `split_by` value: it is in that report, and in no table.
    `missed_rows` are the rows that an `off_forecast` change names.
    """
    new_rows: pl.LazyFrame
    """`NEW_ROWS`."""
    tallies: pl.DataFrame = field(default_factory=TALLIES.to_frame)
    forecast_moves: pl.DataFrame = field(default_factory=FORECAST_MOVES.to_frame)
    former_figures: pl.DataFrame = field(default_factory=FORMER_FIGURES.to_frame)
    previous_time: datetime | None = None
    row_choices_changed: tuple[str, ...] = ()
    """The keys of `data` that choose other rows than last time."""
    is_upgrade_alone: bool = False
    """The previous run had the same data and model, and another version of fitsheet."""
    failure: str | None = None
    """Why the previous run could not be compared."""

    @property
    def changes(self) -> pl.DataFrame:
        """Those of the run as a whole."""
        return self.every_change.filter(~pl.col("is_local"))

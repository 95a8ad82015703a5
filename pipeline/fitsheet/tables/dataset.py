"""What loading hands on."""

import re
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import Protocol

import polars as pl

from fitsheet.config import Config
from fitsheet.model import ColumnKind as ColumnKind
from fitsheet.model import Levels, Model, Variable
from fitsheet.model.configured import Landmarks, configured_model
from fitsheet.model.scenario import Scenario
from fitsheet.tables.lessons import Lessons
from fitsheet.tables.spare import SpareSample

OF_EVERY_GROUP = ()
"""The `group_ids` of a note that speaks only of the config or of a column, and so belongs in every split report."""
OF_NO_GROUP = (-1,)
"""The `group_ids` of a note that shows labels which are not in the data, and so belongs in no split report."""
PLAN_KEY = pl.Schema({"group_id": pl.UInt32, "point_number": pl.Int64})
CARRIED = "plan:"
FIGURES = pl.Schema({"group_id": pl.UInt32, "time_value": pl.Float64, "y_value": pl.Float64})


def no_value(name: str) -> str:
    """Why a row with an empty cell is dropped."""
    return f"{name} is missing"


def no_logarithm(name: str) -> str:
    """A reason in `Ledger.dropped`."""
    return f"{name} is not positive, so it has no logarithm"


_NAMES_NO_AMOUNT = re.compile(
    r"(?i)[%/°]|(?<![a-z])(share|proportion|fraction|rate|ratio|pct|percent|percentage|per|average|avg|mean|median"
    r"|prices?|index|score|rating|temperature|incidence|prevalence|probability|density)(?![a-z])"
)


def by_column(index: int) -> str:
    return f"by_{index}"


@dataclass(frozen=True)
class Study:
    """The config, and what the data say of its columns. Small enough to send with every task."""

    config: Config
    kinds: dict[str, ColumnKind]
    """For y, the inputs and time, by the config's name."""
    ranges: dict[str, tuple[float, float]]
    """The same columns' smallest and largest usable value."""
    percentages: frozenset[str] = frozenset()
    """Those that the data write with a % sign, so that 12% is 12."""
    levels: dict[str, Levels] = field(default_factory=dict)
    """For the inputs that are categories."""
    marks: Landmarks = field(default_factory=Landmarks)
    scenarios: tuple[Scenario, ...] = ()
    groups_add_up: bool = True
    """False where they are in different currencies."""
    switches: frozenset[str] = frozenset()
    """The numbers that are only ever 0 or 1."""
    lessons: Lessons = field(default_factory=Lessons)

    @cached_property
    def model(self) -> Model:
        return configured_model(
            self.config, self.kinds, self.ranges, self.levels, self.marks, self.percentages, self.switches
        )

    @cached_property
    def for_workers(self) -> "Study":
        """A task may cross a network, so it carries no secret."""
        return replace(self, config=self.config.without_source())

    @property
    def contributors(self) -> tuple[Variable, ...]:
        """The x whose contributions to the sum of y are given: the amounts, if there are several and y adds up."""
        amounts, predict = tuple(x for x in self.model.x if x.is_amount), self.config.predict
        return amounts if len(amounts) > 1 and (predict.totals or predict.scenarios) else ()

    @cached_property
    def is_averaged(self) -> bool:
        """y is a share, a rate or the like, so a difference made to it is a mean of rows and not their sum."""
        y = self.model.response
        if "totals" in self.config.predict.model_fields_set:
            return not self.config.predict.totals
        is_fraction = 0 <= y.low <= y.high <= 1 and not y.is_switch
        words = re.sub(r"(?<=[a-z])(?=[A-Z])", " ", f"{y.name} {y.label} {y.unit}")
        return is_fraction or y.name in self.percentages or bool(_NAMES_NO_AMOUNT.search(words))

    @property
    def baselines(self) -> dict[str, str]:
        """Of each x that is a category."""
        return {x.name: x.levels.names[x.levels.baseline] for x in self.model.x if x.is_category}

    @property
    def by(self) -> tuple[str, ...]:
        """The columns that make the groups, by the config's name."""
        return self.config.model.by

    @property
    def by_columns(self) -> list[str]:
        """The same, in our own tables."""
        return [by_column(index) for index in range(len(self.by))]

    @property
    def split_column(self) -> str:
        """That of `report.split_by`, which must be set."""
        return by_column(self.by.index(self.config.report.split_by or ""))

    @property
    def by_labels(self) -> list[str]:
        return [self.label_of(name) for name in self.by]

    @property
    def id_label(self) -> str | None:
        """Of the column that names a row."""
        return self.config.model.id and self.label_of(self.config.model.id)

    def label_of(self, name: str) -> str:
        described = self.config.columns.get(name)
        return (described and described.label) or name


class RowSink(Protocol):
    """Takes the usable rows, so that loading never has to hold them all."""

    def append(self, chunk: pl.DataFrame) -> None:
        """Add `OBSERVATIONS` rows, in input order. Columns that the config does not use may be left out."""

    def clear(self) -> None:
        """Forget what was appended: the input is being read again."""


@dataclass(frozen=True)
class InputFile:
    name: str
    """A path, or an address without its secrets."""
    size: int | None
    modified: float | None
    fingerprint: str | None


@dataclass(frozen=True)
class Note:
    """Something that the reader should know of the input."""

    text: str
    needs_attention: bool = False
    group_ids: tuple[int, ...] | None = None
    """The groups that it is about. None is for the input as a whole, and keeps it out of every split report."""
    gist: str = "some lines of the data may have been misread or left out"
    """For a brief, if it needs attention: no label, file or key. Empty if the brief tells it in another way."""


@dataclass(frozen=True)
class Ledger:
    """Accounts for every input row: rows read = usable rows + rows dropped."""

    inputs: tuple[InputFile, ...]
    notes: tuple[Note, ...]
    """How the input was read, and anything odd in it."""
    readings: dict[str, str]
    """How each configured column was understood, such as "number, decimal comma"."""
    dropped: pl.DataFrame
    """group_id (null if the row is in no group), reason, rows, first_rows (a short list of row numbers), deliberate.

    `deliberate` is true for rows that were never wanted (`where`, `window`, `as_of`, `exclude`), and false for
    rows lost to a fault in the data. `last_time` is the latest time among a group's rows, if any is known.
    """
    origins: pl.DataFrame
    """first_row, source_file, first_line: one row per stretch of rows on consecutive lines, ascending."""
    unusable_figures: pl.DataFrame = field(default_factory=FIGURES.to_frame)
    """For a brief, the unusable rows that still say what y was at some time, such as zeros under a logarithm."""

    @property
    def reasons(self) -> dict[str, int]:
        """How many rows were dropped for each."""
        return dict(self.dropped.group_by("reason").agg(pl.sum("rows")).sort("reason").iter_rows())

    def locate(self, rows: pl.DataFrame) -> pl.DataFrame:
        """The frame with `source_file` and `source_line` for each `row`; null where the input has none."""
        if self.origins.is_empty():
            return rows.with_columns(source_file=pl.lit(None, pl.String), source_line=pl.lit(None, pl.Int64))
        stretch = self.origins
        if stretch.height > 1:
            stretch = stretch[stretch["first_row"].search_sorted(rows["row"], side="right") - 1]
        line = rows["row"] + (stretch["first_line"] - stretch["first_row"])
        file = stretch["source_file"].new_from_index(0, rows.height) if stretch.height == 1 else stretch["source_file"]
        return rows.hstack([file, line.alias("source_line")])


@dataclass(frozen=True)
class Dataset:
    study: Study
    labels: pl.DataFrame
    """One row per group, in reading order (natural order of labels): group_id, by_0, by_1, ..., label, n.

    Ids run from 0 without holes but need not follow that order. `label` joins the by values for display, and `n`
    counts usable rows, so it may be 0. Without `by` there is one group, labelled "All data".
    """
    points: pl.DataFrame
    """`POINTS` from `predict.at` and `predict.path`."""
    ledger: Ledger
    time_range: tuple[float, float] | None
    """The first and last time among the usable rows."""
    as_of: float | None = None
    """`data.as_of` on the scale of the time column."""
    window_start: float | None = None
    """The time after which rows are in `data.window`."""
    plan_labels: pl.DataFrame = field(default_factory=PLAN_KEY.to_frame)
    """`PLAN_KEY`, then the plan's other columns as text, each named `CARRIED` and its own name."""
    spare: SpareSample = field(default_factory=SpareSample)
    """Emptied once the pilot has learnt from it."""

    @property
    def rows_wanted(self) -> int:
        """The usable and the unusable."""
        return int(self.labels["n"].sum()) + int(self.ledger.dropped.filter(~pl.col("deliberate"))["rows"].sum())

    def with_plan_labels(self, predictions: pl.DataFrame) -> pl.DataFrame:
        return predictions.join(self.plan_labels, PLAN_KEY.names(), "left", maintain_order="left")

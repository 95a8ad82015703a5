"""What a report is made from."""

from dataclasses import dataclass
from datetime import datetime
from typing import NamedTuple

import polars as pl

from fitsheet.tables.analysis import Analysis
from fitsheet.tables.form_choice import BeforeAndAfter


class CheckTitle(NamedTuple):
    title: str
    question: str
    fault: str
    """What to call its warning. Some titles name the assumption, and would say the opposite."""
    is_particular: bool = False
    """It names a group's own rows or dates, so it is told for each group even if nearly all have it."""


class Period(NamedTuple):
    time: float
    step: str


@dataclass(frozen=True)
class Comparison:
    """This run beside the earlier ones."""

    previous_time: datetime | None
    """When the previous run was made; None on a first run, or if it could not be read."""
    changes: pl.DataFrame
    """`CHANGES`, the most important first. `group_id` is null for a missing group or a changed model."""
    missing_labels: pl.DataFrame
    """by_0, by_1, ..., label of each `missing_group` change, in the same order."""
    slope_history: pl.DataFrame
    """group_id, term, run_time, data_end, estimate, reported_low, reported_high: oldest first, this run last."""
    summary: tuple[str, ...]
    """Sentences to follow the news: new rows, how the previous model did on them, or why nothing was compared."""
    news: pl.DataFrame
    """group_id, label, kind, news: the changes that are headlines, in order, worded for the report's audience."""
    has_nothing_new: bool = False
    """There was a previous run, and no row has come or changed since."""
    missed_rows: tuple[int, ...] = ()
    """The rows that the changes name as outside the previous run's forecast."""
    warnings: tuple[str, ...] = ()
    """What the guards found of the whole input. They also open the `summary`."""
    revision: str = ""
    """How the forecast has moved. It is in the `summary` too."""


@dataclass(frozen=True)
class ReportInput:
    """One report: the whole run, or one `split_by` value's share of it."""

    analysis: Analysis
    comparison: Comparison | None
    created: datetime
    provenance: tuple[tuple[str, str], ...]
    """Names and values for the appendix. They hold no secret."""
    methods: tuple[tuple[str, str], ...]
    """A title and a paragraph for each method that this run used."""
    check_titles: dict[str, CheckTitle]
    """The checks that apply to the model, by name, in reading order."""
    split_value: str | None = None
    before_and_after: BeforeAndAfter | None = None
    split_values: tuple[str, ...] = ()
    """In the whole run's report, those that have a report of their own."""
    latest: pl.DataFrame | None = None
    """For a brief, each series' last `time_value` and `y_value`, the `reported_*` that were expected of it, an
    `earlier_time` and `earlier_value` to set beside it, that figure's `former_value` if it has been revised, and
    perhaps the forecast that comes `next`."""
    period: Period | None = None
    """The latest that the run's series have reached, which a split report's own may lack."""
    group_id: int | None = None
    """Set for a split brief on one group. To cut the tables to size would take longer than the brief, so `analysis`
    then holds no group at all, and `render/brief/answer_of_one.py` looks this one up in `whole_run`."""
    whole_run: "ReportInput | None" = None


@dataclass(frozen=True)
class Digest:
    """One report in a few lines of plain text, for a message. Users' text is not escaped."""

    title: str
    split_value: str | None
    lines: tuple[str, ...]
    """The headline, the news, then each y's answer, with what to do."""
    news: tuple[str, ...]
    """Those of the lines that tell of missing data, a surprise or a moved effect."""

    @property
    def has_news(self) -> bool:
        return bool(self.news)

    @property
    def text(self) -> str:
        return "\n\n".join(self.lines)

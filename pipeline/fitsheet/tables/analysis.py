"""What fitting and checking hand on."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import NamedTuple

import numpy as np
import polars as pl

from fitsheet.model import Slope
from fitsheet.stats.algebra import Floats, Ints
from fitsheet.tables.dataset import Dataset
from fitsheet.tables.schemas import COEFFICIENTS, FINDINGS, GROUPS, PREDICTIONS, ROWS, TOTALS

FEWEST_FOR_QUARTILES = 8  # Two groups in each quarter.
UNFITTED_ROWS = pl.Schema({"group_id": pl.UInt32, "x_0": pl.Float64, "y_value": pl.Float64})
SUMMED_REACH = pl.Schema(dict.fromkeys(("time_value", "below", "above"), pl.Float64))
"""For each period ahead, how far the interval reaches from the summed forecast of the groups that are up to date."""


def among(group_ids: Sequence[int] | Ints) -> pl.Expr:
    return pl.col("group_id").is_in(pl.Series(group_ids, dtype=pl.UInt32).implode())


@dataclass(frozen=True)
class Detail:
    """What the charts of some groups need."""

    rows: pl.DataFrame
    """`ROWS`, in time or file order, with the columns of `fit.curves.partial_responses`."""
    curves: pl.DataFrame
    """`CURVES`."""


@dataclass(frozen=True)
class Part:
    """The tables of some whole groups, before anything that spans groups is known."""

    groups: pl.DataFrame
    coefficients: pl.DataFrame
    rows: pl.DataFrame
    predictions: pl.DataFrame
    findings: pl.DataFrame
    totals: pl.DataFrame
    courses: pl.DataFrame
    traces: pl.DataFrame
    moments: pl.DataFrame
    """Per fitted group, the sums from which pooled fits and rankings are made."""
    unfitted_rows: pl.DataFrame
    """`UNFITTED_ROWS`: each skipped group's first rows, for its chart."""
    detail: Detail | None


class Sums(NamedTuple):
    """Of a line in one predictor, on the model's scale. Without an intercept they are about zero."""

    x_mean: float
    y_mean: float
    sxx: float
    sxy: float
    syy: float
    sse: float


@dataclass(frozen=True)
class Results:
    """The finished tables that are small enough to hold: everything but the unflagged rows."""

    groups: pl.DataFrame
    """In the order of `Dataset.labels`, as are the coefficients, predictions and findings."""
    coefficients: pl.DataFrame
    predictions: pl.DataFrame
    findings: pl.DataFrame
    totals: pl.DataFrame
    """The groups' own, then those of all groups."""
    courses: pl.DataFrame
    traces: pl.DataFrame
    flags: pl.DataFrame
    """The `ROWS` that are outliers or influential, the one that matters most first."""
    moments: pl.DataFrame
    unfitted_rows: pl.DataFrame
    summed_reach: pl.DataFrame = field(default_factory=SUMMED_REACH.to_frame)

    def verify(self) -> None:
        for table in (GROUPS, COEFFICIENTS, PREDICTIONS, FINDINGS, TOTALS):
            table.verify(getattr(self, table.name))
        ROWS.verify(self.flags)

    @property
    def verdict_counts(self) -> dict[str, int]:
        counts = dict(self.groups["verdict"].fill_null("skipped").value_counts().iter_rows())
        return {name: counts.get(name, 0) for name in ("sound", "caution", "unreliable", "skipped")}

    @property
    def new_outliers(self) -> pl.DataFrame:
        """The `flags` that are outliers, and that the config does not acknowledge."""
        return self.flags.filter("outlier", pl.col("acknowledged").is_null())

    def sums(self, group_id: int) -> Sums:
        means, (sxx, sxy, _, syy), rss = (
            self.moments.filter(group_id=group_id).select("means", "products", "rss").row(0)
        )
        return Sums(means[0], means[1], sxx, sxy, syy, rss)


@dataclass(frozen=True)
class Subgroups:
    """One slope across the values of one `by` column."""

    label: str
    values: tuple[tuple[str, float, int], ...]
    """Each with its groups' common slope, and their number."""
    p_value: float
    """Of the test that all share one slope."""


@dataclass(frozen=True)
class SlopeSummary:
    """One predictor's slope across groups."""

    slope: Slope
    common: float
    """The groups' own slopes, averaged by their precision."""
    common_is_typical: bool
    """If not, as where groups clearly run both ways, the median leads."""
    common_interval: tuple[float, float] | None
    subgroups: tuple[Subgroups, ...]
    pooled: float | None
    """The slope of one fit to all the fitted groups' rows, where their sums give it."""
    median: float
    lower_quartile: float
    upper_quartile: float
    positive: int
    """Groups with a significant positive slope."""
    negative: int
    differ_p: float | None
    """Cochran's Q test that all groups share one slope; None with one group."""
    slopes_differ: bool | None
    pooled_contradicts: bool
    """Simpson's paradox: the pooled slope has the opposite sign to the groups'."""
    pooled_misleads: bool
    """It contradicts them, or is far from them."""


@dataclass(frozen=True)
class Event:
    """Outliers in one period across many groups."""

    time_value: float
    group_ids: tuple[int, ...]
    above: int
    """How many of them lie above the expected value."""


@dataclass(frozen=True)
class Overview:
    slopes: tuple[SlopeSummary, ...]
    """One for each that some group estimates; none for a polynomial, which has no single slope."""
    chance_outliers: float
    """How many outliers the rule would flag if the data were clean."""
    events: tuple[Event, ...]
    """The widest first."""
    pooled_line: tuple[Floats, Floats] | None
    """x and y along one line through all the rows, where the model is a simple one and that line misleads."""


@dataclass(frozen=True)
class Piece:
    """The rows of some whole groups, which may be on disk, and perhaps their `CURVES`."""

    group_ids: Ints
    rows: pl.LazyFrame
    curves: pl.LazyFrame | None = None

    def own(self, group_ids: Sequence[int]) -> list[int]:
        """Those of these groups that it holds."""
        held: list[int] = np.intersect1d(self.group_ids, group_ids, assume_unique=True).tolist()
        return held


@dataclass(frozen=True)
class Analysis:
    """Everything known of one input, or of the groups of one `split_by` value."""

    dataset: Dataset
    results: Results
    overview: Overview
    kept_pieces: tuple[Piece, ...] | None
    """Of `ROWS`. None in a run that has no use for them once they are written."""
    details: tuple[Piece, ...]
    """Of `Detail`, for the groups that may be drawn."""
    spill_folder: Path | None
    """Where tables that are as long as the input belong; None if they fit in memory."""

    @property
    def pieces(self) -> tuple[Piece, ...]:
        if self.kept_pieces is None:
            raise TypeError("the rows were not kept")
        return self.kept_pieces

    @property
    def rows(self) -> pl.LazyFrame:
        """All `ROWS`. They may be larger than memory."""
        none = pl.LazyFrame(schema=ROWS.schema(len(self.dataset.study.model.inputs)))
        return pl.concat([piece.rows for piece in self.pieces] or [none])

    def detail(self, group_ids: Sequence[int]) -> Detail:
        rows, curves = [], []
        for piece in self.details:
            if (own := piece.own(group_ids)) and piece.curves is not None:
                rows.append(piece.rows.filter(among(own)).collect())
                curves.append(piece.curves.filter(among(own)).collect())
        return Detail(pl.concat(rows), pl.concat(curves))

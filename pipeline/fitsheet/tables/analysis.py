"""What fitting and checking hand on."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass

import polars as pl

from fitsheet.tables.dataset import Dataset


@dataclass(frozen=True)
class Detail:
    """What the charts of some groups need."""

    rows: pl.DataFrame
    """`ROWS`, in time or file order, plus `partial_0`, `partial_1`, ...: y with the other terms held at their means."""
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
    moments: pl.DataFrame
    """Per fitted group, the sums from which pooled fits and rankings are made."""
    detail: Detail | None


@dataclass(frozen=True)
class Results:
    """The finished tables that are small enough to hold: everything but the unflagged rows."""

    groups: pl.DataFrame
    """In the order of `Dataset.labels`, as are the coefficients, predictions and findings."""
    coefficients: pl.DataFrame
    predictions: pl.DataFrame
    findings: pl.DataFrame
    flags: pl.DataFrame
    """The `ROWS` that are outliers or influential, the one that matters most first."""
    moments: pl.DataFrame


@dataclass(frozen=True)
class SlopeSummary:
    """One predictor's slope across groups."""

    term: str
    x_index: int
    pooled: float | None
    """The slope of one fit to all the fitted groups' rows."""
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
    """One per predictor; none for a polynomial, which has no single slope."""
    chance_outliers: float
    """How many outliers the rule would flag if the data were clean."""
    events: tuple[Event, ...]
    """The widest first."""


@dataclass(frozen=True)
class Analysis:
    """Everything known of one input, or of the groups of one `split_by` value."""

    dataset: Dataset
    results: Results
    overview: Overview
    rows: pl.LazyFrame
    """All `ROWS`. They may be larger than memory."""
    detail: Callable[[Sequence[int]], Detail]
    """For these fitted group ids. It does not pickle: call it first, and send workers their slices."""

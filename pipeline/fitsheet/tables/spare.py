"""The label columns that the config does not use, and what trying them showed. The lessons hold no label's text."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass, field
from typing import NamedTuple

import polars as pl

from fitsheet.stats.algebra import Floats, Ints

LARGE_CHANGE = 1 / 3
"""Of the larger of two slopes, so that one is half as large again as the other."""
MUCH_NARROWER = 1.5
"""An interval that narrows so many times gains as much as from over twice the rows."""
FEWEST_UNITS = 5
"""In a group. With fewer, an interval across them is wide only because so few tell so little."""
MANY_LEVELS = 10
"""From here on, levels may be units such as people or stores. Fewer are kinds, which are held fixed instead."""


@dataclass(frozen=True, eq=False)
class SpareLabel:
    name: str
    codes: Ints
    """The level of each of the sample's rows, from 0; or -1 where it is missing."""
    numbers: Floats | None
    """Each row's value, if they are whole numbers that may as well be a count or an age."""
    is_named_a_thing: bool
    """Such as a store or a species, which no y can bring about."""
    is_named_a_grade: bool
    needs_listing: Callable[[], bool]
    """As a control, it is read as labels only if `categories` names it. That is slow to tell."""


@dataclass(frozen=True)
class SpareSample:
    rows: pl.DataFrame = field(default_factory=pl.DataFrame)
    """`OBSERVATIONS`: all of a small input."""
    labels: tuple[SpareLabel, ...] = ()
    is_unreadable: bool = False
    """The source failed to give its other columns."""


class HeldSlope(NamedTuple):
    """A group's slope that moves when the spare labels are held fixed."""

    place: int
    """Among `Model.slopes`."""
    plain: float
    held: float
    by_first: float | None
    """With only the first of several held fixed, if that moves it too."""
    size: float
    """The change, over the larger of the two."""
    is_overturned: bool
    """The plain slope is clear of zero, and the other is not, or has the other sign."""
    is_sampled: bool = False
    """The sample has only some of the group's rows."""


class HiddenSlope(NamedTuple):
    """A group's slope that is clear of zero only when a spare label is held fixed."""

    place: int
    held: float
    narrowing: float
    """The plain interval's width over the new one's."""
    strength: float
    """From 1, it is well clear of zero."""
    is_sampled: bool = False


class ClusteredSlope(NamedTuple):
    """A group's slope whose interval widens when the units are allowed for."""

    place: int
    ratio: float
    rows: int
    units: int
    loses_claim: bool
    is_sampled: bool = False


@dataclass(frozen=True)
class SpareLessons:
    """The mappings go by `group_id`, and hold only the groups that have something to report."""

    has_labels: bool = False
    is_unreadable: bool = False
    seen: frozenset[int] | None = None
    """The groups in the sample, if it is not the whole input."""
    categories: tuple[str, ...] = ()
    """The columns to hold fixed. One choice serves all groups, as one config does."""
    to_list: tuple[str, ...] = ()
    """Those of them that `categories` must name."""
    possible_outcomes: tuple[str, ...] = ()
    """Those of them that could be a result of x or y, as a state or a store is not."""
    held: Mapping[int, HeldSlope] = field(default_factory=dict)
    hidden: Mapping[int, HiddenSlope] = field(default_factory=dict)
    """Only where no slope is `held`."""
    parted: frozenset[int] = frozenset()
    """Places among `Model.slopes` where the groups clearly differ only with the one of `categories` held fixed."""
    unit: str = ""
    """The column to cluster by."""
    clustered: Mapping[int, ClusteredSlope] = field(default_factory=dict)

    def without_groups(self) -> "SpareLessons":
        return SpareLessons(self.has_labels, self.is_unreadable)

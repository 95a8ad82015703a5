"""What is learnt before the main fit, from a sample of all the groups and from the previous run."""

from dataclasses import dataclass, field
from math import inf
from typing import NamedTuple

from fitsheet.tables.spare import SpareLessons


class ErrorLesson(NamedTuple):
    """What the groups' errors have in common."""

    slopes: tuple[float, ...]
    """Of the log spread, in the features of `fit/error_shape.py`."""
    tails: tuple[float, float]
    """How far an interval reaches down and up, as normal deviates."""


class Bounds(NamedTuple):
    """Of y, in its own units."""

    floor: float = -inf
    ceiling: float = inf
    is_binary: bool = False


@dataclass(frozen=True)
class Lessons:
    """The same for every task, so no result depends on how the groups are divided. The defaults are to know nothing."""

    errors: ErrorLesson | None = None
    bounds: Bounds = field(default_factory=Bounds)
    spare: SpareLessons = field(default_factory=SpareLessons)

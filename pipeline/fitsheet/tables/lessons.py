"""What is learnt before the main fit, from a sample of all the groups and from the previous run."""

from dataclasses import dataclass, field
from math import inf
from typing import NamedTuple

from fitsheet.tables.form_choice import FormChoice
from fitsheet.tables.line_prior import LinePrior, PoolingScore
from fitsheet.tables.spare import SpareLessons

# Without the lowest twentieth of a bell curve, its variance is a fifth smaller, and so is a weak slope.
MANY_LOST = 0.05
FEWEST_LOST = 3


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


class Tail(NamedTuple):
    """One side of the errors, in typical errors: from `start` on, it is Student's t."""

    start: float
    scale: float
    df: float
    trust: float
    """From 0, where the errors may as well be normal, to 1."""


class Tails(NamedTuple):
    below: Tail
    above: Tail


class CutPeriod(NamedTuple):
    """A last period that looks unfinished in the input as a whole."""

    time: float
    share: float
    """How much of it a typical series has."""


VERDICTS = ("sound", "caution", "unreliable")


class LastVerdicts(NamedTuple):
    """A signed byte for each `group_id`, as they travel with every task. It is -1 for a group that had no verdict."""

    verdicts: bytes
    """A place in `VERDICTS`."""
    reasons: bytes
    """A place in `checks`."""
    checks: tuple[str, ...]


@dataclass(frozen=True)
class Lessons:
    """The same for every task, so no result depends on how the groups are divided. The defaults are to know nothing."""

    errors: ErrorLesson | None = None
    bounds: Bounds = field(default_factory=Bounds)
    spare: SpareLessons = field(default_factory=SpareLessons)
    tails: Tails | None = None
    has_whole_periods: bool = False
    """Most series end at their usual level, so one that ends far below it may really have fallen."""
    cut: CutPeriod | None = None
    lost_zeros: dict[int, tuple[int, float]] = field(default_factory=dict)
    """For each group whose y has no logarithm in some rows: how many, and what share of its rows they are."""
    last_verdicts: LastVerdicts | None = None
    form: FormChoice | None = None
    prior: LinePrior | None = None
    """Only under `model.pool`."""
    pooling: PoolingScore | None = None

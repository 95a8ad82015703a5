"""What the fit and the checks saw, as typed values. `language/sentences.py` has the words for each kind.

Sizes are on the model's scale, unless a field says otherwise.
"""

from collections.abc import Callable, Sequence
from typing import Any, Literal, NamedTuple

import numpy as np
import polars as pl
from numpy.typing import NDArray

from fitsheet.config.model import Season
from fitsheet.model import Coefficient, Slope, Variable
from fitsheet.stats.algebra import Ints

Evidence = tuple[Any, ...]
"""One of the kinds below, or of the slopes in `spare.py`."""
Unfit = Literal[
    "repeated_periods", "few_rows", "overflow", "few_values", "constant", "no_baseline", "one_sided", "collinear"
]
Shortage = Literal["uncheckable", "overfitted", "unclear", "modest"]
Obstacle = (
    Literal["exact", "few_rows", "few_values", "one_term", "powers", "two_values", "no_own_line"]
    | Literal["no_labels", "unreadable_columns", "not_sampled"]
    | Literal[
        "untimed", "undated", "only_time", "few_periods", "no_cycle", "no_holdout", "nothing_since", "no_forecast"
    ]
)


class EvidenceLog:
    """Until they are worded, tables have an `evidence` column of places in this log. Place 0 holds nothing."""

    def __init__(self) -> None:
        self.entries: list[Evidence] = []

    def add(self, evidence: Evidence) -> int:
        self.entries.append(evidence)
        return len(self.entries)

    def add_each(self, rows: Ints, make: Callable[[int], Evidence], alike: Sequence[NDArray[Any]] = ()) -> Ints:
        """The place of each row's evidence. Rows that agree in all of `alike` share one entry."""
        which = np.arange(len(rows))
        if alike:
            keys = pl.DataFrame([values[rows] for values in alike], orient="col")
            twins = keys.with_row_index().select(pl.first("index").over(keys.columns)).to_series().to_numpy()
            distinct, which = np.unique(twins, return_inverse=True)
            rows = rows[distinct]
        first = len(self.entries) + 1
        self.entries += map(make, rows.tolist())
        return first + which


class RowName(NamedTuple):
    """All that a row may be called by."""

    number: int
    label: str | None
    time: float | None
    """None where other rows share it."""
    step: str | None
    """The frequency of its series."""


class Unfitted(NamedTuple):
    cause: Unfit
    rows: int
    terms: int
    culprit: Coefficient
    has_rows_set_aside: bool


class Sound(NamedTuple):
    bearing: str | None
    """Of its gravest warning, if it has any."""


class KeptVerdict(NamedTuple):
    """It is nearer to the previous run's than the checks alone would have it, as a finding is near its limit."""

    fault: str
    seen: Evidence | None
    """The finding that is near its limit, if the check still has one."""
    is_past: bool
    is_unchanged: bool


class NotChecked(NamedTuple):
    obstacle: Obstacle


class LeftOut(NamedTuple):
    constant: tuple[Variable, ...]
    redundant: tuple[Slope, ...]


class FewRows(NamedTuple):
    rows: int
    terms: int
    upshot: Shortage


class ThinSide(NamedTuple):
    """Of a gap between levels."""

    x: Variable
    level: str
    rows: int


class NoScatter(NamedTuple):
    is_constant: bool


class InfluentialRows(NamedTuple):
    rows: int
    first: RowName
    slope: Slope
    estimate: float
    without: float
    """NaN if the other rows cannot give the slope."""
    loses_claim: bool
    gains_claim: bool
    standing: Literal["acknowledged", "harmful", "harmless"]


class DecidingRow(NamedTuple):
    row: RowName
    slope: Slope
    estimate: float
    without: float
    is_clear: bool


class OutlyingRows(NamedTuple):
    rows: int
    worst: RowName
    excess: float
    """Of the worst over what is expected, in y's units."""
    sigma: float
    sigma_without: float
    is_beside_shift: bool
    standing: Literal["acknowledged", "second_pattern", "harmful", "harmless"]


class Curvature(NamedTuple):
    variable: Variable
    share: float
    size: float
    matters: bool
    has_level_shift: bool


class Misshapen(NamedTuple):
    """The slope hangs on rows that a better form explains."""

    slope: Slope


class UnequalSpread(NamedTuple):
    driver: Variable | None
    """None for the fitted value."""
    at_low_end: float
    at_high_end: float


class OddErrors(NamedTuple):
    shape: Literal["skewed", "heavy_tailed", "two_banded"]
    skewness: float
    kurtosis: float
    matters: bool
    is_allowed_for: bool


class Collinearity(NamedTuple):
    variable: Variable
    vif: float
    matters: bool


class TwoValues(NamedTuple):
    low: float
    high: float
    """Both in y's units."""
    share_beyond: float
    """Of the rows, whose fitted value lies outside them."""


class PileAtLimit(NamedTuple):
    floor: tuple[float, float] | None
    cap: tuple[float, float] | None
    """Each in y's units, with its share of the rows."""
    share_beyond: float


class LostZeros(NamedTuple):
    rows: int
    share: float


class ExplainedRows(NamedTuple):
    """They lie in a pile at the limit of y, or else a category that was left out moves the slope as they do."""

    seen: InfluentialRows
    is_at_limit: bool


class ForcedOrigin(NamedTuple):
    slope: Slope
    forced: float
    free: float
    is_clear: bool
    """Of the slope with a free intercept."""
    is_refuted: bool


class SerialErrors(NamedTuple):
    correlation: float
    periods: int
    effective_periods: float
    standing: Literal["refit", "wandering", "harmful", "harmless"]


class RefitDiffers(NamedTuple):
    slope: Slope
    refitted: float
    plain: float


class SeasonLeft(NamedTuple):
    season: Season
    share: float


class LevelShift(NamedTuple):
    time: float
    step: str
    size: float
    overturned: Slope | None
    estimate: float
    after_allowing: float


class SharedTrend(NamedTuple):
    slope: Slope
    estimate: float
    remaining: float
    set_aside: Literal["trend", "trend_and_season", "levels"]


class MissedHoldout(NamedTuple):
    periods: int
    misses: int


class VagueBaseline(NamedTuple):
    pass


class BaselineAtBound(NamedTuple):
    is_floor: bool


class BeatenByNaive(NamedTuple):
    periods: int
    error: float
    naive_error: float
    """Both in y's units."""
    is_seasonal: bool


class Replayed(NamedTuple):
    """The forecast's own backtest."""

    periods: int
    misses: int
    """Zero unless they are too many."""
    error: float
    naive_error: float
    """Both in y's units."""
    is_seasonal: bool
    step: str


class LastLeap(NamedTuple):
    time: float
    step: str
    latest: float
    usual: float
    """Both in y's units."""
    is_unfinished: bool


class AbsentPeriods(NamedTuple):
    share: float


class SharedPeriods(NamedTuple):
    pass


class OfTheLine(NamedTuple):
    """A fault of the line, where the report is about a forecast that does not depend on it."""

    seen: Evidence


class Risk(NamedTuple):
    """Of a prediction."""

    kind: str
    """Its `extrapolation`."""
    variable: Variable | None
    """The one furthest out; None for a season that the data lack."""
    beyond: float
    """For a category, the code of the level that the data lack."""
    low: float
    high: float
    impossibly: Literal["low", "high"] | None

"""What fitting a batch hands to the checks. NaN marks an undefined value until the tables are made."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple

import numpy as np

from fitsheet.batch.padding import Batch
from fitsheet.model import Model
from fitsheet.stats.algebra import Flags, Floats, Ints
from fitsheet.stats.calendar import Calendar
from fitsheet.tables.evidence import RowName
from fitsheet.tables.lessons import Lessons

# Below this, residuals cannot tell an odd row or a broken assumption from chance.
FEWEST_ROWS_TO_JUDGE = 8
FEWEST_SPARE_ROWS = 5
FEWEST_ROWS_FOR_QUANTILES = 20  # With fewer, quantiles of the errors cover less than Student's t does.
FEWEST_PERIODS_FOR_SHIFT = 16
SHORTEST_STRETCH = 4
CLEAR_OF_NOISE = 2  # Standard errors.
FEWEST_HELD_OUT, MOST_HELD_OUT = 3, 12
ORIGINS = 3
# Of the rows at y's lowest or highest. On 84 published data sets, these two found only real floors and caps.
FEWEST_IN_A_PILE, SHARE_IN_A_PILE = 8, 0.03


@dataclass(frozen=True)
class Solution:
    """The least-squares fit, in an orthonormal basis of the design. Rows are scaled by the roots of their weights."""

    basis: Floats
    """(G, p, N), with zero padding. A term that a group lacks is a zero column."""
    scale: Floats
    """(G, N): those roots, for weights that average one; zero for padding."""
    trial_columns: Callable[[Floats], Floats]
    """Readies (G, c, N) columns to be tried beside the basis: scales them, and takes out any absorbed levels."""
    has_constant: bool
    """The basis' first column is the same in every row."""
    coordinates: Floats
    """(G, p): the centred response in that basis."""
    response: Floats
    """(G, N): y on the model's scale. It and the `fitted` values are not scaled."""
    fitted: Floats
    residual: Floats
    """(G, N), with zero padding."""
    leverage: Floats
    rank: Ints
    level_rank: Ints
    """The part of the rank that is spent on the levels of controls."""
    df: Ints
    rss: Floats
    tss: Floats
    exact: Flags
    """The fit leaves nothing but rounding error."""
    to_slopes: Floats
    """(G, k, p): turns coordinates into each predictor's slope; zero for one that the checks need not guard."""
    slopes: Floats
    """(G, k)."""
    vif: Floats
    """(G, k)."""
    judged: Flags
    """There are enough rows, and enough scatter, to judge the residuals."""


@dataclass(frozen=True)
class Spread:
    """The typical error as a straight line in one driver, relative to its mean: 1 + slope (driver - centre)."""

    driver: Ints
    """A place in `Model.spread_drivers`."""
    values: Floats
    """(G, N): that driver."""
    centre: Floats
    slope: Floats
    """Shrunk towards zero, and zero without evidence."""
    full_slope: Floats
    p_value: Floats


@dataclass(frozen=True)
class Screening:
    """The rows judged against a high-breakdown fit."""

    outlier: Flags
    kept: Floats
    """(G, N): one for the other rows, zero for outliers and padding."""
    residual: Floats
    """(G, N), from the fit to the kept rows."""
    score: Floats
    """(G, N): that residual in typical errors at its place."""
    sigma: Floats
    """Of the kept rows."""
    spread: Spread
    relative_spread: Floats
    """(G, N)."""


@dataclass(frozen=True)
class Influence:
    rows: Flags
    """(G, N): the rows that drive a slope."""
    predictor: Ints
    """The predictor whose slope they move most or, without such rows, the clearest."""
    change: Floats
    """(G, p): what leaving them out adds to the coordinates. NaN where the other rows cannot be fitted."""
    errors_without: Floats
    """(G, k): the slopes' standard errors without them."""
    decider: Ints
    """A row without which the slope's interval would cross, or clear, zero; or -1."""
    slope_without_decider: Floats
    misfit: Floats | None = None
    """(G, k): what the slopes would gain without the rows that a better form explains, which are not among `rows`."""


@dataclass(frozen=True)
class Shift:
    """The likeliest lasting step in the residuals."""

    tested: Flags
    found: Flags
    p_value: Floats
    """Allowing for the dates tried. One where the step does not last."""
    over_drift: Floats
    """What it explains, over what a smooth drift would."""
    first_row: Ints
    size: Floats
    """On the model's scale."""
    in_errors: Floats
    """Its size over the typical error that remains."""
    slopes_after: Floats
    """(G, k): the slopes once the step is allowed for."""


@dataclass(frozen=True)
class Persistence:
    tested: Flags
    rho: Floats
    p_value: Floats


class Backtest(NamedTuple):
    """NaN where the series is too short."""

    periods: Floats
    error: Floats
    naive_error: Floats
    seasonal: Floats
    """One if the yardstick is the value a cycle earlier, and zero if it is the last value."""
    coverage: Floats
    least_ratio: Floats
    """Of the error to the naive one, among the origins."""


@dataclass(frozen=True)
class RecentPast:
    """As the forecast saw it."""

    is_forecast: Flags
    """False for a group whose predictions all lie on the line."""
    is_unfinished: Flags
    latest: Floats
    usual: Floats
    """The latest value without its leap, if it has one."""
    absent_share: Floats
    recurring_absence: Floats
    """The same without the longest gap or, if that is less, in the later half."""
    is_crowded: Flags
    """Several rows share each period."""


@dataclass(frozen=True)
class Series:
    calendar: Calendar
    shift: Shift
    persistence: Persistence
    backtest: Backtest
    recent: RecentPast | None = None


class BaselineDoubts(NamedTuple):
    """(G,) each, and NaN where no row follows the intervention."""

    vagueness: Floats
    """From 1, the difference's interval is too wide to mean anything."""
    held: Floats
    """How far y's bounds raise the baseline, over the larger of the difference and half its interval."""


@dataclass(frozen=True)
class Fitted:
    batch: Batch
    model: Model
    solution: Solution
    screening: Screening
    influence: Influence
    x: Floats
    """(G, k, N): the predictors on the model's scale."""
    active: Flags
    """(G, r): which of the model's `reported` coefficients each group has."""
    to_terms: Floats
    """(G, p, p): turns coordinates into the coefficients of the centred columns."""
    is_refit: Flags
    """(G,): the report leads with a refit that allows for carry-over."""
    slopes: Floats
    """(G, k): those that the report leads with."""
    slope_error: Floats
    """(G, k): their classical standard errors."""
    slope_margin: Floats
    """(G, k): half the width of the reported interval."""
    plain_margin: Floats
    """(G, k): the same for the plain slope, where a refit leads."""
    series: Series | None
    lessons: Lessons
    baseline: BaselineDoubts | None = None
    """Under an intervention."""

    @cached_property
    def rows_at_ends(self) -> tuple[Ints, Ints]:
        """(G,) each: how many have the lowest y, and how many the highest."""
        batch = self.batch
        low, high = (
            ((batch.y == end[:, None]) & batch.real).sum(axis=1) for end in batch.range_of(self.model.response)
        )
        return low, high

    @property
    def is_two_valued(self) -> Flags:
        at_low, at_high = self.rows_at_ends
        return np.asarray(at_low + at_high == self.batch.n)

    def row_name(self, group: int, place: int) -> RowName:
        number, label = self.batch.identity(group, place)
        if self.series is None or self.series.calendar.repeats[group]:
            return RowName(number, label, None, None)
        calendar = self.series.calendar
        return RowName(number, label, calendar.time[group, place], calendar.names[group])

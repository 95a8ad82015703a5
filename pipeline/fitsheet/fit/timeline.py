"""A batch's series laid out period by period, as the forecaster takes them."""

from collections.abc import Iterator
from dataclasses import dataclass, replace

import numpy as np

from fitsheet.batch.padding import Batch
from fitsheet.days import DAYS_PER_YEAR
from fitsheet.fit.bounds import bounds_of_y
from fitsheet.fit.least_squares import LeastSquares
from fitsheet.forecast.ensemble import cleaned_past, forecast
from fitsheet.forecast.outlook import Outlook
from fitsheet.forecast.past import Past
from fitsheet.model import Model, Points
from fitsheet.stats.algebra import Flags, Floats, Ints, dot
from fitsheet.stats.calendar import Calendar
from fitsheet.stats.distributions import t_cutoff
from fitsheet.tables.dataset import Study

MOST_PERIODS = 3000
"""The forecast reads this many periods back, and reaches as far ahead: eight years of days, or 17 weeks of hours."""
# Older seasons are unlike today's. On 145 US employment series, leaving them out improves the interval score by 5%.
_MOST_SEASONAL_YEARS = 40
_CROWDED = 0.1  # With more repeats than this share of the rows, a row is not its period.


def regressor_places(model: Model) -> list[int]:
    """The design's columns that are not made of time. The forecaster has a trend and seasons of its own."""
    places = (place for term, place in zip(model.terms, model.places, strict=True) if not term.variable.is_time)
    return [column for place in places for column in range(place.start, place.stop)]


def regressors_at(fit: LeastSquares, at: Points) -> Floats:
    """(G, k, M); NaN where a point leaves a control out."""
    if places := regressor_places(fit.model):
        return fit.design.shifted(at)[:, places]
    groups, points = at["time_value"].shape
    return np.zeros((groups, 0, points))


@dataclass(frozen=True)
class PeriodGrid:
    past: Past
    """Without its cycles, which differ between groups."""
    cycles: Floats
    """(G, 2)."""
    within: Floats
    """(G,): the standard deviation of the rows that share a period, where that is the rule."""
    confidence: float

    def take(self, groups: Ints) -> "PeriodGrid":
        return replace(self, past=self.past.take(groups), cycles=self.cycles[groups], within=self.within[groups])

    def _by_calendar(self) -> Iterator[tuple[Ints, Past]]:
        kinds, kind = np.unique(self.cycles, axis=0, return_inverse=True)
        for index, lengths in enumerate(kinds.tolist()):
            own = np.flatnonzero(kind == index)
            yield own, replace(self.past.take(own), cycles=tuple(filter(None, lengths)))

    def unfinished_shares(self) -> Floats:
        """(G,): the latest value over the usual one, where it looks unfinished; else NaN."""
        shares = np.full(len(self.cycles), np.nan)
        for own, past in self._by_calendar():
            cleaned = cleaned_past(past)
            shares[own] = np.where(cleaned.unfinished, past.values[:, -1] / cleaned.usual, np.nan)
        return shares

    def outlook(self, steps: Ints, planned: Floats) -> Outlook:
        """Groups with like calendars are forecast together."""
        alike = list(self._by_calendar())
        parts = [forecast(past, steps[own], planned[own], self.confidence, int(steps.max())) for own, past in alike]
        outlook = Outlook.joined(parts).take(np.argsort(np.concatenate([own for own, _ in alike])))
        if not self.within.any():
            return outlook
        # The forecast is of a period's mean, and the interval is for one of its rows.
        periods = (~np.isnan(self.past.values)).sum(axis=1)
        reach = (self.within * t_cutoff(periods, 1 - self.confidence))[:, None]
        low = outlook.estimate - np.hypot(outlook.estimate - outlook.low, reach)
        high = outlook.estimate + np.hypot(outlook.high - outlook.estimate, reach)
        return replace(outlook, low=np.maximum(low, self.past.floor), high=np.minimum(high, self.past.ceiling))


def is_crowded(calendar: Calendar) -> Flags:
    return np.asarray(calendar.repeats > _CROWDED * calendar.real.sum(axis=1))


def lay_out(
    fit: LeastSquares, calendar: Calendar, silent: Ints, study: Study, whole: Batch | None = None
) -> PeriodGrid:
    """Each series goes on for so many `silent` periods after its last row. Rows of one period are averaged.

    `whole` takes the place of the fitted rows, and gets no regressors.
    """
    batch, groups = whole or fit.batch, len(fit.batch)
    age = (calendar.position[:, -1:] - calendar.position).astype(np.int64) + silent[:, None]
    periods = min(int(age.max()) + 1, MOST_PERIODS)
    # A row at a closed time has the position of the period before, and is no part of it.
    is_new_position = np.diff(calendar.position, axis=1, prepend=-1) > 0
    opener = np.maximum.accumulate(np.where(is_new_position, calendar.period, 0), axis=1)
    used = batch.real & (age < periods) & ((calendar.period == opener) | ~calendar.regular[:, None])
    cells = (np.arange(groups)[:, None] * periods + periods - 1 - age)[used]
    counts = np.bincount(cells, minlength=groups * periods)

    def means(values: Floats) -> Floats:
        return (np.bincount(cells, values[used], groups * periods) / counts).reshape(groups, periods)

    values = means(batch.y)
    apart = np.zeros(batch.y.shape)
    apart[used] = batch.y[used] - values.ravel()[cells]
    within = np.where(is_crowded(calendar), np.sqrt(dot(apart, apart) / calendar.repeats), 0)

    at_rows = np.zeros((groups, 0, 0)) if whole else regressors_at(fit, batch.values)
    regressors = np.empty((groups, at_rows.shape[1], periods))
    for index in range(at_rows.shape[1]):
        regressors[:, index] = np.where(np.isnan(values), at_rows[:, index, -1:], means(at_rows[:, index]))
    is_logged = fit.model.response.is_logged
    if study.config.predict.absent == "zero":
        has_begun = np.arange(periods) >= periods - 1 - age[:, :1]
        values, is_logged = np.where(has_begun & np.isnan(values), 0, values), False
    cycles = np.where(calendar.cycle_lengths < MOST_PERIODS, calendar.cycle_lengths, 0)
    days_back = np.arange(periods)[::-1] * calendar.step[:, None]
    values[cycles.any(axis=1, keepdims=True) & (days_back >= _MOST_SEASONAL_YEARS * DAYS_PER_YEAR)] = np.nan
    past = Past(values, (), regressors, is_logged, *bounds_of_y(study))
    if cut := study.lessons.cut:
        past = replace(past, arrived=np.where((calendar.time[:, -1] == cut.time) & (silent == 0), cut.share, 1))
    return PeriodGrid(past, cycles, within, fit.model.confidence)

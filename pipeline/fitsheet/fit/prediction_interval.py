"""Where a new row may lie, about the reported line."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from fitsheet.fit.intervals import Uncertainty
from fitsheet.fit.persistence import Autocorrelation
from fitsheet.fit.spread import chosen_values, driver_values, relative
from fitsheet.model import Points
from fitsheet.stats.algebra import Floats, combine, dot, quadratic
from fitsheet.stats.calendar import Calendar


@dataclass(frozen=True)
class PredictionInterval:
    """At (G, M) points. An array that is (2, G, M) has the lower side, then the upper."""

    uncertainty: Uncertainty
    located: Floats
    """(G, p, M): the points in the basis."""
    at: Points

    def span(self, line: Floats, other: Floats | None = None) -> Floats:
        """(3, G, M): the estimate and its interval in y's units, from the `line`. It covers an `other` line's too.

        A line beyond a bound of y is wrong by an unknown amount, so the interval then reaches from the bound.
        """
        model, bounds = self.uncertainty.fit.model, self.uncertainty.lessons.bounds
        floor, ceiling = model.response.on_scale(np.array([bounds.floor, bounds.ceiling]))
        lines = np.clip([line, line if other is None else other], np.fmax(floor, -np.inf), ceiling)
        below, above = self.reach
        span = model.response.in_units(np.stack([lines[0], lines.min(axis=0) - below, lines.max(axis=0) + above]))
        if bounds.is_binary:
            # The estimate is a chance, and an interval that stops short of an outcome rules it out.
            span[1] = np.where(span[0] < 1 - model.rate / 2, 0, span[1])
            span[2] = np.where(span[0] > model.rate / 2, 1, span[2])
        return np.clip(span, bounds.floor, bounds.ceiling)

    @cached_property
    def reach(self) -> Floats:
        """(2, G, M): from the line, on the model's scale."""
        uncertainty, fit = self.uncertainty, self.uncertainty.fit
        variance = fit.sigma[:, None] ** 2 * fit.own_variance(self.at)
        if fit.model.intervals != "auto":
            margin = uncertainty.margin(self.located)
            reach = np.sqrt(variance + margin.error**2) * uncertainty.cutoff(margin.df)
            return np.stack([reach, reach])
        own = np.sqrt(variance * self.relative_variance) * uncertainty.cutoff(fit.solution.df)[:, None]
        of_line = uncertainty.margin(self.located, serial=False).half_width
        reach = np.maximum(np.hypot(own, of_line) * self.stretch, of_line)
        calendar, carryover = uncertainty.calendar, uncertainty.carryover
        if not (calendar and carryover and fit.model.time):
            return np.asarray(reach)
        steps = (self.at[fit.model.time.column] - calendar.time[:, -1:]) / calendar.step[:, None]
        return self._ahead(calendar, carryover, steps, reach)

    @cached_property
    def stretch(self) -> Floats:
        """(2, G, M): each tail's length over that of Student's t."""
        uncertainty, df = self.uncertainty, self.uncertainty.fit.solution.df
        student = uncertainty.cutoff(df)[:, None]
        if uncertainty.shape:
            cutoffs = uncertainty.shape.cutoffs(self._drivers, df, uncertainty.fit.model.rate)
            return np.where(uncertainty.fit.solution.judged[:, None], cutoffs / student, 1)
        # A fitted spread is itself uncertain, about as if half the rows had gone into it.
        cutoff = uncertainty.cutoff(np.where(self._spread_slope != 0, df / 2, df))[:, None]
        return np.broadcast_to(cutoff / student, (2, *self.located[:, 0].shape))

    @cached_property
    def relative_variance(self) -> Floats:
        """(G, M): of a new error, over the group's mean variance."""
        return self._variance_at(self._drivers)

    @cached_property
    def _drivers(self) -> list[Floats]:
        fit = self.uncertainty.fit
        return driver_values(fit.model, self.at, fit.line(self.located, self.at))

    @cached_property
    def _spread_slope(self) -> Floats:
        return np.where(self.uncertainty.fit.solution.judged, self.uncertainty.spread.slope, 0)

    def _variance_at(self, drivers: list[Floats]) -> Floats:
        """Beyond the data the spread may keep growing in a straight line, but nothing shows that it keeps shrinking."""
        fit, spread, shape = self.uncertainty.fit, self.uncertainty.spread, self.uncertainty.shape
        at_rows = relative(spread.values, spread.centre, self._spread_slope)
        values = chosen_values(drivers, spread.driver)
        there = np.nan_to_num(relative(values, spread.centre, self._spread_slope), nan=1)
        if shape:
            growth = np.maximum(there / at_rows.max(axis=1, keepdims=True), 1)
            return np.where(fit.solution.judged[:, None], shape.variance(drivers) * growth**2, 1)
        there = np.maximum(there, at_rows.min(axis=1, keepdims=True))
        return np.asarray(there**2 / (dot(at_rows**2, fit.batch.mask) / fit.batch.n)[:, None])

    def _ahead(self, calendar: Calendar, carryover: Autocorrelation, steps: Floats, reach: Floats) -> Floats:
        """Widen the reach for periods after the last, where errors carry over.

        The line stays the prediction, so the interval covers both where errors usually lie about it and where the
        last error is likely to carry the next ones.
        """
        fit, cutoff, located = self.uncertainty.fit, self.uncertainty.cutoff, self.located
        applies = (steps > 0.5) & carryover.summary.tested[:, None] & (carryover.summary.rho > 0)[:, None]
        steps, within = np.maximum(steps, 1), carryover.within[:, None]
        variances, fading = [], []
        for case in carryover.cases:
            kept = np.maximum(case.rho, 0)[:, None] ** steps
            shared = 2 * kept * combine(case.with_last, located)
            variances.append(case.variance[:, None] + within + quadratic(case.covariance, located) - shared)
            fading.append(case.variance[:, None] * (1 - kept**2) + within)
        variance, df = carryover.blend(*variances)
        # Errors that wander show less than their full range, so they lend their lean and not their length.
        lean = self.stretch / self.stretch.mean(axis=0)
        usual = np.fmax(reach, np.sqrt(variance * self.relative_variance) * cutoff(df) * lean)
        carried = carryover.last_error[:, None] * np.maximum(carryover.summary.rho, 0)[:, None] ** steps
        # An error made where errors are large carries over in proportion, not whole, to where they are small.
        latest = fit.batch.mask * (calendar.time == calendar.time[:, -1:])
        drivers = driver_values(fit.model, fit.batch.values, fit.solution.fitted)
        at_last = [dot(values, latest / latest.sum(axis=1, keepdims=True))[:, None] for values in drivers]
        carried *= np.sqrt(self.relative_variance / self._variance_at(at_last))
        fresh = np.sqrt(carryover.blend(*fading)[0] * self.relative_variance) * cutoff(carryover.df[:, None]) * lean
        following = np.minimum(fresh, usual) + np.stack([-carried, carried])
        return np.where(applies, np.fmax(usual, following), reach)

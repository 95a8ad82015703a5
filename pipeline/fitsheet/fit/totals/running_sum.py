"""What the model expects of rows that it was not fitted to, summed row by row, with a prediction interval."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from fitsheet.fit.absorption import Cells
from fitsheet.fit.intervals import Uncertainty
from fitsheet.fit.pooling.pooled_line import PooledLine
from fitsheet.fit.prediction_interval import PredictionInterval
from fitsheet.fit.totals.sum_error import SumError
from fitsheet.model import Points
from fitsheet.stats.algebra import Flags, Floats, combine, dot, project
from fitsheet.stats.autoregression import by_period
from fitsheet.stats.calendar import Calendar
from fitsheet.stats.wandering import Wandering, weigh_models

_CLEAR_CARRYOVER, _EVIDENCE = 0.3, 0.01  # Below these the latest errors say next to nothing of a sum.


@dataclass(frozen=True)
class RunningSum:
    """The arrays are (G, M), with each group's rows in order of time."""

    uncertainty: Uncertainty
    at: Points
    located: Floats
    """(G, p, M): the rows in the basis."""
    counts: Flags
    steps: Floats
    """Each row's periods after the last fitted one."""
    may_follow: bool = False
    """Where errors carry over, start from their latest level and let it fade (Goldberger, 1962)."""

    @cached_property
    def expected(self) -> Floats:
        """Each row's mean, in y's units. Under a log the line is a median, which Duan's (1983) smearing raises."""
        fit = self.uncertainty.fit
        carried = self._kept * self._spread * dot(self.residual, self._following[0])[:, None]
        line = self.uncertainty.line(self.located, self.at) + carried
        if fit.model.response.is_logged:
            smearing = dot(np.exp(self.residual), fit.batch.mask) / fit.batch.n
            if isinstance(self.uncertainty, PooledLine):
                smearing = self.uncertainty.smearing
            line = np.exp(line) * smearing[:, None] ** ((1 - self._kept**2) * self._spread**2)
        return np.where(self.counts, line, 0)

    @cached_property
    def total(self) -> Floats:
        return np.cumsum(self.expected, axis=1)

    @cached_property
    def residual(self) -> Floats:
        """(G, N): of the reported fit."""
        solution = self.uncertainty.fit.solution
        return solution.residual - combine(self.uncertainty.change, solution.basis)

    def interval(self, actual: Floats | None = None) -> tuple[Floats, Floats]:
        """Of each `total`. With clusters, the rows' `actual` values show how far whole clusters stray."""
        reach = self._reach(actual)
        return self._ends(reach, reach)

    def whole(self) -> Floats:
        """(3, G): the whole sum and its interval, with the tails and bounds that its rows' own intervals have."""
        floor, ceiling, _ = self.uncertainty.lessons.bounds
        stretch = np.ones((2, len(self.counts)))
        if self.uncertainty.shape:
            # The rows' skewness lives on in their sum by this share, which falls as one over the root of their number.
            shares = self._own**3 / dot(self._own, self._own)[:, None] ** 1.5
            stretch += np.where(self.counts, (self._rows.stretch - 1) * shares, 0).sum(axis=2)
        below, above = self._reach(None) * stretch[:, :, None]
        held = np.where(self.counts, np.clip(self.expected, floor, ceiling) - self.expected, 0).sum(axis=1)
        span = np.array([self.total, *self._ends(below, above)])[:, :, -1] + held
        rows = np.maximum(self.counts.sum(axis=1), 1)
        return np.asarray(np.clip(span, floor * rows, ceiling * rows))

    def _ends(self, below: Floats, above: Floats) -> tuple[Floats, Floats]:
        if self.uncertainty.fit.model.response.is_logged:
            down, up = np.exp(np.nan_to_num(np.array([below, above]) / self.total))
            return self.total / down, self.total * up
        return self.total - below, self.total + above

    def _reach(self, actual: Floats | None) -> Floats:
        uncertainty, model = self.uncertainty, self.uncertainty.fit.model
        reach = np.where(self.follows[:, None], 0, self._independent_reach())
        if self._models and uncertainty.calendar and uncertainty.carryover:
            error = SumError(
                uncertainty.fit, uncertainty.calendar, self._own, self.steps, *self._past(uncertainty.calendar)
            )
            reach = np.fmax(
                reach, np.where(uncertainty.carryover.summary.tested[:, None], error.reach(self._models), 0)
            )
        if model.cluster:
            reach = reach * np.fmax(self._cluster_reach(actual) / reach[:, -1], 1)[:, None]
        return reach

    @cached_property
    def _models(self) -> Wandering | None:
        fit, calendar, carryover = self.uncertainty.fit, self.uncertainty.calendar, self.uncertainty.carryover
        if not (calendar and carryover and fit.model.intervals in ("auto", "hac")):
            return None
        columns = np.concatenate([fit.solution.basis, fit.solution.residual[:, None]], axis=1)
        columns = by_period(columns, fit.batch.mask, calendar.period)
        return weigh_models(columns, calendar.periods, carryover.df, fit.model.follows_time and fit.model.has_intercept)

    @cached_property
    def follows(self) -> Flags:
        """(G,): the expectation starts from the level of the latest errors."""
        calendar, carryover = self.uncertainty.calendar, self.uncertainty.carryover
        if not (self.may_follow and calendar and carryover and self.uncertainty.fit.model.intervals == "auto"):
            return np.zeros(len(self.counts), dtype=np.bool_)
        is_clear = (carryover.summary.rho >= _CLEAR_CARRYOVER) & (carryover.summary.p_value < _EVIDENCE)
        return np.asarray(is_clear & (calendar.repeats == 0))

    @cached_property
    def _following(self) -> tuple[Floats, Floats]:
        """Each fitted row's weight in that level (G, N), and the share of it that lasts a period (G, 1)."""
        batch = self.uncertainty.fit.batch
        if not (self.follows.any() and self._models):
            return np.zeros_like(batch.mask), np.zeros((len(batch), 1))
        gain, rho = (np.where(self.follows, values, 0)[:, None] for values in self._models.smoothing())
        age = np.maximum(batch.n[:, None] - 1 - np.arange(batch.mask.shape[1]), 0)
        return gain * (rho * (1 - gain)) ** age * batch.mask, rho

    @cached_property
    def _kept(self) -> Floats:
        """The share of the level that each new row keeps."""
        return np.asarray(self._following[1] ** self.steps)

    @cached_property
    def _spread(self) -> Floats:
        """Each row's typical error over that of a row of mean weight."""
        return np.sqrt(self.uncertainty.fit.weight_variance(self.at))

    @cached_property
    def _pull(self) -> Floats:
        """What each row's share of the sum gains when its value on the model's scale gains one."""
        return self.expected if self.uncertainty.fit.model.response.is_logged else self.counts.astype(np.float64)

    @cached_property
    def _own(self) -> Floats:
        """The weight of each new row's error in the sum."""
        uncertainty, own = self.uncertainty, self._pull * self._spread
        if uncertainty.fit.model.intervals != "auto":
            return own
        return own * np.where(self.follows[:, None], 1, np.sqrt(self._rows.relative_variance))

    @cached_property
    def _rows(self) -> PredictionInterval:
        return PredictionInterval(self.uncertainty, self.located, self.at)

    @cached_property
    def vectors(self) -> Floats:
        """(G, p, M): each running sum as a function of the coordinates."""
        return np.cumsum(np.where(self.counts[:, None], self.located * self._pull[:, None], 0), axis=2)

    def _independent_reach(self) -> Floats:
        uncertainty, fit = self.uncertainty, self.uncertainty.fit
        variance = fit.sigma**2
        if fit.model.response.is_logged and not fit.model.weights:
            variance = np.expm1(variance)  # That of a log-normal error, over its squared mean.
        squares = np.cumsum(self._own**2, axis=1)
        own = (
            np.sqrt(variance[:, None] * (squares + self._level_variance()))
            * uncertainty.cutoff(fit.solution.df)[:, None]
        )
        return np.hypot(own, uncertainty.margin(self.vectors, serial=False).half_width)

    def _level_variance(self) -> Floats | float:
        """What absorbed levels' means add, over sigma squared. It is exact for the whole sum, and scaled before."""
        absorption = self.uncertainty.fit.design.absorption
        if not absorption:
            return 0.0
        so_far = np.cumsum(self._pull, axis=1)
        variance = np.zeros(len(so_far))
        for cells in absorption.categories:
            sums = np.bincount(cells.find(self.at)[0].ravel(), self._pull.ravel(), len(cells.keys))
            variance += np.bincount(cells.owners, sums**2 / cells.sums(absorption.weights))
            variance -= so_far[:, -1] ** 2 / absorption.weights.sum(axis=1)
        return np.asarray(np.maximum(variance, 0)[:, None] * (so_far / so_far[:, -1:]) ** 2)

    def _past(self, calendar: Calendar) -> tuple[Floats, Floats]:
        """(G, q, N) and (G, q, M): sums of the fitted rows' errors, and each running sum as a function of them."""
        fit, refit = self.uncertainty.fit, self.uncertainty.refit
        basis = fit.solution.basis
        latest = self._following[0]
        of_level = np.cumsum(self._pull * self._kept * self._spread, axis=1)[:, None]
        vectors = self.vectors - of_level * project(basis, latest)[:, :, None]
        weights = refit.whitened.row_weights(basis, calendar) if refit else basis
        return np.concatenate([weights, latest[:, None]], axis=1), np.concatenate([vectors, of_level], axis=1)

    def _cluster_reach(self, actual: Floats | None) -> Floats:
        """(G,): of the whole sum."""
        fit = self.uncertainty.fit
        assert fit.model.cluster is not None
        cells, groups = Cells.of(fit.model.cluster, fit.batch), len(fit.batch)
        cutoff = self.uncertainty.cutoff(np.bincount(cells.owners) - 1)
        if actual is not None:
            # Each cluster's part in the error, as in a regression on a flag for the new rows with clustered errors.
            strays = np.where(self.counts, actual - self.expected, 0)
            strays -= self._pull * (strays.sum(axis=1) / self._pull.sum(axis=1))[:, None]
            past = combine(self.vectors[:, :, -1], fit.solution.basis) * fit.solution.residual
            labels = np.concatenate([self.at[cells.variable.column], fit.batch.values[cells.variable.column]], axis=1)
            pairs = np.stack([np.indices(labels.shape)[0].ravel(), labels.ravel()])
            (owners, _), cell = np.unique(pairs, axis=1, return_inverse=True)
            owners = owners.astype(np.int64)
            parts, count = np.bincount(cell.ravel(), np.hstack([strays, -past]).ravel()), np.bincount(owners)
            return np.asarray(np.sqrt(np.bincount(owners, parts**2) * count / (count - 1)) * cutoff)
        # A plan names no clusters, so its rows are taken to come in clusters like the data's.
        sums = cells.sums(fit.solution.residual)
        per_row = np.bincount(cells.owners, sums**2, groups) / fit.batch.n
        line = self.uncertainty.margin(self.vectors[:, :, -1:], serial=False).half_width[:, 0]
        return np.hypot(np.sqrt(per_row * dot(self._own, self._own)) * cutoff, line)


def periods_after(time: Floats, first: Floats | float = 1) -> Floats:
    """(G, M): counts the distinct times on from `first`. As in the fit, a missing period is passed over."""
    return np.asarray(first + np.cumsum(np.diff(time, axis=1, prepend=time[:, :1]) != 0, axis=1), np.float64)

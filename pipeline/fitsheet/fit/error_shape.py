"""The errors as they really are: where they are wide, and how far each tail reaches.

The typical error is log-quadratic in the rank of each driver, so no wild x can bend it. A tail is a quantile of the
leave-one-out errors, each over its typical size. A group leans on all groups, and they on Student's t.
"""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import cached_property

import numpy as np
from scipy import special

from fitsheet.batch.fitted import FEWEST_ROWS_FOR_QUANTILES
from fitsheet.fit.absorption import Cells
from fitsheet.fit.classical import hc3_covariance, left_out_errors
from fitsheet.fit.least_squares import LeastSquares
from fitsheet.fit.robust_start import even_sample
from fitsheet.fit.spread import driver_values
from fitsheet.stats.algebra import (
    Flags,
    Floats,
    Ints,
    ascending,
    combine,
    diagonal,
    dot,
    gram,
    project,
    quadratic,
    quantile,
)
from fitsheet.stats.autoregression import by_period
from fitsheet.stats.distributions import normal_to_t, t_to_normal
from fitsheet.tables.lessons import ErrorLesson

# Chosen by the held-out interval score on published regressions. benchmarks/calibration.py measures their coverage.
_NOISE_OF_SPREAD = 1.5  # Slopes that differ by less than this many times their noise are taken to be alike.
_LEAST_VARIANCE, _MOST_VARIANCE = 1 / 500, 1 / 20  # Of a slope about the shared one, per standard deviation of rank.
_BEND = 0.6  # A bend in the spread is expected to be this much smaller than its slope.
_NOISE_OF_SHARED_TAILS, _NOISE_OF_OWN_TAILS = 0.5, 8  # Tails whose difference is this many times its noise count half.
_SHORTEST_TAIL = 0.3  # Of a normal one.
_LARGEST_SIZE = 8  # In typical errors. One wild row may not set the spread.
_WILDEST_SCORE = 2  # Beyond the normal cut-off. Nor may it drag a quantile that is interpolated towards it.
_INFORMATION = 1.3  # One over the squared coefficient of variation of an absolute error: normal 1.75, Laplace 1.

_MOST_ROWS = 4000  # Of a group. So many put a 2.5% tail within a tenth of itself.
_RANK_STEPS, _OVERLAP = 12, 3  # Each step is drawn out over its neighbours, or the band would be lumpy.
_FEWEST_DF = 4  # Below this `normal_to_t` overshoots.
_ROUNDS = 4  # Of Fisher scoring.
_MOST_CARRYOVER = 0.95  # Even a random walk shows a little of its errors.
_TIED = 1e-9  # Of a driver's range.
_LEAST_LEFT = 1e-3  # Of the squared errors, without one row.


class ErrorSample:
    """The rows of a batch that have an error to show, (G, N) each. A long group is thinned."""

    def __init__(self, fit: LeastSquares) -> None:
        solution, batch = fit.solution, fit.batch
        is_long = batch.real.shape[1] > _MOST_ROWS
        places = even_sample(batch, fit.model, _MOST_ROWS)[0] if is_long else np.indices(batch.real.shape)[1]

        def thinned(values: Floats) -> Floats:
            return np.take_along_axis(values, places if values.ndim == 2 else places[:, None], -1)

        left_out = left_out_errors(solution)
        covariance = hc3_covariance(solution, np.nan_to_num(left_out))
        left_out, basis, leverage = thinned(left_out), thinned(solution.basis), thinned(solution.leverage)
        self.used: Flags = batch.real[:, :_MOST_ROWS] & np.isfinite(left_out) & solution.judged[:, None]
        self.count = self.used.sum(axis=1)
        self.df = solution.df.astype(np.float64)
        self.worth_in_cluster = _worth_in_cluster(fit)
        self.worth = np.minimum(self.worth_in_cluster, _worth_in_time(fit))
        """(G,): of a row, in independent rows."""
        self.room = np.where(self.used, 1 - leverage, 1)
        self.error = np.where(self.used, left_out * np.sqrt(self.room) / fit.sigma[:, None], 0)
        """In residual standard errors."""
        of_others = quadratic(covariance, basis) - (left_out * (basis**2).sum(axis=1)) ** 2
        self.line_variance = np.fmax(of_others / self.room / fit.sigma[:, None] ** 2, leverage)

        drivers = driver_values(fit.model, batch.at(places), thinned(solution.fitted))
        self._knots = [self._quantiles(values) for values in drivers]
        raw = self._ranked(drivers)
        self._centre = project(raw, self.used.astype(np.float64)) / np.maximum(self.count, 1)[:, None]
        self.features = np.where(self.used[:, None], raw - self._centre[:, :, None], 0)
        """(G, F, N)."""
        self.information = gram(self.features, self.features) * (_INFORMATION * self.worth)[:, None, None]

    def features_at(self, drivers: list[Floats]) -> Floats:
        """(G, F, M). An unknown driver is taken to be typical."""
        features: Floats = self._ranked(drivers) - self._centre[:, :, None]
        return np.nan_to_num(features)

    def gradient(self, slopes: Floats) -> Floats:
        """(G, F): of the quasi-likelihood of a gamma regression of the errors' sizes (McCullagh and Nelder, 1989)."""
        size = np.abs(self.error) / np.exp(combine(slopes, self.features))
        size = np.minimum(size / self.mean(size), _LARGEST_SIZE)
        gradient: Floats = project(self.features, size / self.mean(size)) * (_INFORMATION * self.worth)[:, None]
        return np.nan_to_num(gradient)

    def mean(self, values: Floats) -> Floats:
        """(G, 1)."""
        return np.asarray(np.where(self.used, values, 0).sum(axis=1, keepdims=True) / self.count[:, None])

    def _quantiles(self, values: Floats) -> Floats:
        ordered = ascending(values, self.used)
        return np.stack([quantile(ordered, self.count, share) for share in np.linspace(0, 1, _RANK_STEPS + 1)])

    def _ranked(self, drivers: list[Floats]) -> Floats:
        """The first two Legendre polynomials of each driver's rank, which is interpolated between its quantiles."""
        features = []
        for values, knots in zip(drivers, self._knots, strict=True):
            # Tied values get their middle rank, even where rounding has parted them.
            slack = _TIED * (knots[-1] - knots[0])[:, None]
            rank = np.zeros_like(values)
            for step in range(_RANK_STEPS):
                low, high = knots[[max(step - _OVERLAP, 0), min(step + 1 + _OVERLAP, _RANK_STEPS)], :, None]
                rank += np.clip((values - low + slack) / (high - low + 2 * slack), 0, 1)
            rank = np.where(slack > 0, 2 * rank / _RANK_STEPS - 1, 0)
            features += [3**0.5 * rank, _BEND * 5**0.5 * (1.5 * rank**2 - 0.5)]
        return np.stack(features, axis=1)


@dataclass(frozen=True)
class ErrorShape:
    """Of each group of a batch. Its values mean nothing for a group that has too few rows to be `judged`."""

    sample: ErrorSample
    lesson: ErrorLesson

    def variance(self, drivers: list[Floats]) -> Floats:
        """(G, M): of a new error, over sigma squared. It stays within what the rows have."""
        logs = combine(self._spread[0], self.sample.features_at(drivers))
        least = np.where(self.sample.used, self._log_spread, np.inf).min(axis=1, keepdims=True)
        most = np.where(self.sample.used, self._log_spread, -np.inf).max(axis=1, keepdims=True)
        return np.asarray(np.exp(2 * np.clip(logs, least, most)) * self._central_variance)

    def cutoffs(self, drivers: list[Floats], df: Floats | Ints, rate: float) -> Floats:
        """(2, G, M): how many of its standard deviations a new row may lie below the line, and above it."""
        # A few clusters tell little of the errors' size, and the doubt about the spread there costs freedom too.
        df = np.clip(df * self.sample.worth_in_cluster, _FEWEST_DF, df)
        doubt = quadratic(self._spread[1], self.sample.features_at(drivers))
        return normal_to_t(self.tails(rate)[:, :, None], 1 / (1 / df[:, None] + doubt))

    def tails(self, rate: float) -> Floats:
        """(2, G): the normal deviates that reach as far as the lower and the upper tail."""
        sample, shared = self.sample, np.array(self.lesson.tails)[:, None]
        own = _tails(self.scores, sample.used, rate)
        tails = _leaning_on(shared, own, sample.count * sample.worth / _NOISE_OF_OWN_TAILS, rate)
        tails = np.where(sample.count >= FEWEST_ROWS_FOR_QUANTILES, tails, shared)
        return np.asarray(np.maximum(tails, _SHORTEST_TAIL * _normal_cutoff(rate)))

    @cached_property
    def scores(self) -> Floats:
        """(G, N): each leave-one-out error, on a scale where normal errors are standard normal in any size of group."""
        sample = self.sample
        own = self._central_variance * np.exp(2 * self._log_spread)
        standardised = sample.error / np.sqrt(own * sample.room + sample.line_variance)
        df = sample.df[:, None]
        studentised = standardised * np.sqrt((df - 1) / np.maximum(df - standardised**2, _LEAST_LEFT * df))
        return t_to_normal(studentised, df - 1)

    @cached_property
    def _spread(self) -> tuple[Floats, Floats]:
        shared = np.tile(self.lesson.slopes, (len(self.sample.df), 1))
        return _fit_slopes(shared, self.sample.gradient, self.sample.information)

    @cached_property
    def _log_spread(self) -> Floats:
        return combine(self._spread[0], self.sample.features)

    @cached_property
    def _central_variance(self) -> Floats:
        return self.sample.mean((self.sample.error / np.exp(self._log_spread)) ** 2)


def learn_errors(fits: Sequence[LeastSquares]) -> ErrorLesson | None:
    """What the errors of all these groups have in common. None if they are too few to tell."""
    samples = [ErrorSample(fit) for fit in fits if fit.model.intervals == "auto" and fit.solution.judged.any()]
    if sum(sample.count.sum() for sample in samples) < FEWEST_ROWS_FOR_QUANTILES:
        return None
    rate = fits[0].model.rate
    normal = np.full((2, 1), _normal_cutoff(rate))

    def gradient(slopes: Floats) -> Floats:
        each = [sample.gradient(np.repeat(slopes, len(sample.df), axis=0)) for sample in samples]
        return np.asarray(np.concatenate(each).sum(axis=0, keepdims=True))

    information = np.concatenate([sample.information for sample in samples]).sum(axis=0, keepdims=True)
    slopes, _ = _fit_slopes(np.zeros(information.shape[:2]), gradient, information)
    lesson = ErrorLesson(tuple(slopes[0].tolist()), (normal[0, 0], normal[1, 0]))
    scores = np.concatenate([ErrorShape(sample, lesson).scores[sample.used] for sample in samples])[None]
    rows = np.concatenate([sample.count * sample.worth for sample in samples]).sum(keepdims=True)
    seen = _tails(scores, np.isfinite(scores), rate)
    below, above = _leaning_on(normal, seen, rows / _NOISE_OF_SHARED_TAILS, rate)[:, 0].tolist()
    return lesson._replace(tails=(below, above))


def _fit_slopes(prior: Floats, gradient: Callable[[Floats], Floats], information: Floats) -> tuple[Floats, Floats]:
    """The slopes of the log spread (G, F) and their covariance. They leave the `prior` only on evidence."""
    # A gradient's expected square is its information, plus the square of that times the slopes' variance.
    pull = gradient(prior)
    excess = dot(pull, pull) - _NOISE_OF_SPREAD * diagonal(information).sum(axis=1)
    variance = np.clip(np.nan_to_num(excess / (information**2).sum(axis=(1, 2))), _LEAST_VARIANCE, _MOST_VARIANCE)
    covariance = np.asarray(np.linalg.inv(information + np.eye(prior.shape[1]) / variance[:, None, None]))
    slopes = prior + project(covariance, pull)
    for _ in range(_ROUNDS - 1):
        slopes += project(covariance, gradient(slopes) - (slopes - prior) / variance[:, None])
    return slopes, covariance


def _leaning_on(prior: Floats, seen: Floats, rows: Floats, rate: float) -> Floats:
    """(2, G): tails that are nearer to those `seen` the more these differ from the `prior`, beside their noise."""
    density = np.exp(-(_normal_cutoff(rate) ** 2) / 2) / np.sqrt(2 * np.pi)
    noise = rate / 2 * (1 - rate / 2) / (rows * density**2)
    difference = ((seen - prior) ** 2).mean(axis=0)
    return np.asarray(prior + (seen - prior) * difference / (difference + noise))


def _normal_cutoff(rate: float) -> float:
    return float(-special.ndtri(rate / 2))


def _tails(scores: Floats, used: Flags, rate: float) -> Floats:
    """(2, G): how far down and up the scores reach, but for `rate` of them. Beyond the last they go on as if normal.

    A new score falls below the k-th of n with a chance of k / (n + 1), whatever their distribution.
    """
    wildest = _normal_cutoff(rate) + _WILDEST_SCORE
    count, ordered = used.sum(axis=1), ascending(np.clip(scores, -wildest, wildest), used)
    chance = np.maximum(rate / 2, 1 / (count + 1))
    share = np.clip((chance * (count + 1) - 1) / np.maximum(count - 1, 1), 0, 1)
    ends = np.stack([-quantile(ordered, count, share), quantile(ordered, count, 1 - share)])
    return np.asarray(ends * _normal_cutoff(rate) / -special.ndtri(chance))


def _worth_in_time(fit: LeastSquares) -> Floats:
    """The rows of one period have no order, so they are summed, and count as a cluster."""
    time, rss = fit.batch.time, fit.solution.rss
    if time is None:
        return np.ones(len(rss))
    period = (np.diff(time, axis=1, prepend=time[:, :1]) > 0).cumsum(axis=1)
    sums = by_period(fit.solution.residual[:, None], fit.batch.mask, period)[:, 0]
    squares = dot(sums, sums)
    rho = np.clip(np.nan_to_num(dot(sums[:, 1:], sums[:, :-1]) / squares), 0, _MOST_CARRYOVER)
    within = np.fmin(rss / fit.batch.n * (period[:, -1] + 1) / squares, 1)
    return np.asarray(within * (1 - rho) / (1 + rho))


def _worth_in_cluster(fit: LeastSquares) -> Floats:
    """One over the design effect (Kish, 1965)."""
    residual, rss = fit.solution.residual, fit.solution.rss
    if not fit.model.cluster:
        return np.ones(len(rss))
    cells = Cells.of(fit.model.cluster, fit.batch)
    return np.fmin(rss / np.bincount(cells.owners, cells.sums(residual) ** 2, len(rss)), 1)

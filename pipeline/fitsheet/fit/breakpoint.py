"""Looks for one lasting step in a series' residuals: the best date by least squares, as in Bai (1997)."""

import numpy as np

from fitsheet.batch.fitted import FEWEST_PERIODS_FOR_SHIFT, SHORTEST_STRETCH, Shift
from fitsheet.batch.padding import Batch
from fitsheet.config.model import CheckSettings
from fitsheet.fit.least_squares import LeastSquares
from fitsheet.stats.algebra import Flags, Floats, Ints, combine, dot, pick, project, remainder
from fitsheet.stats.autoregression import LagProducts, by_period, gain
from fitsheet.stats.calendar import Calendar

# Choosing the best date soaks up as much autocorrelation as this many terms. See benchmarks/calibration.py.
_TERMS_WORTH = 5
_NO_LENGTH = 1e-6  # What is left of a column that the model holds already.


def _from_here_on(values: Floats) -> Floats:
    return np.cumsum(values[..., ::-1], axis=-1)[..., ::-1]


def _smooth_gain(fit: LeastSquares, calendar: Calendar) -> Floats:
    """What a drift would explain instead: a line in time, or a curve if the model has the line."""
    solution = fit.solution
    time = calendar.time - calendar.time[:, :1]
    time = 2 * time / time[:, -1:] - 1
    shape = time**2 if fit.model.follows_time else time
    drift, _ = remainder(solution.basis, solution.trial_columns(shape[:, None])[:, 0])
    length = dot(drift, drift)
    return np.where(length > _NO_LENGTH**2, dot(drift, solution.residual) ** 2 / length, 0)


def _shorter_stretch(batch: Batch, row: Ints) -> tuple[Flags, Flags]:
    """(G, N): its rows, for a step at this `row`; and (G, 1): whether it is the later one."""
    is_late = (2 * row >= batch.n)[:, None]
    return batch.real & ((np.arange(batch.real.shape[1]) >= row[:, None]) == is_late), is_late


def is_mostly_flagged(shift: Shift, batch: Batch, outlier: Flags) -> Flags:
    """(G,): most rows of the step's shorter stretch are outliers."""
    stretch, _ = _shorter_stretch(batch, shift.first_row)
    return np.asarray(2 * (stretch & outlier).sum(axis=1) > stretch.sum(axis=1))


def _is_lasting(fit: LeastSquares, row: Ints, size: Floats, left: Floats) -> Flags:
    """Most rows of the shorter stretch lie nearer to its level than to the other. A spike near an end is no step."""
    stretch, is_late = _shorter_stretch(fit.batch, row)
    towards_other = np.where(is_late, -left, left) * np.sign(size)[:, None]
    stayed = stretch & (towards_other > np.abs(size)[:, None] * fit.solution.scale / 2)
    return np.asarray(2 * stayed.sum(axis=1) < stretch.sum(axis=1))


def find_shift(fit: LeastSquares, calendar: Calendar, settings: CheckSettings) -> tuple[Shift, Floats]:
    """The step, and the residuals with it taken out where one was found."""
    batch, solution = fit.batch, fit.solution
    period, periods = calendar.period, calendar.periods
    tested = solution.judged & (periods >= FEWEST_PERIODS_FOR_SHIFT) & (periods - solution.rank > 2 * SHORTEST_STRETCH)
    inside = _from_here_on(solution.basis * solution.scale[:, None])
    outside = _from_here_on(solution.scale**2) - np.einsum("gpn,gpn->gn", inside, inside)
    after = _from_here_on(solution.residual * solution.scale)
    allowed = (np.diff(period, axis=1, prepend=0) > 0) & (outside > _NO_LENGTH)
    allowed &= (period >= SHORTEST_STRETCH) & (period <= periods[:, None] - SHORTEST_STRETCH)
    gains = np.where(allowed, after**2 / outside, 0)
    row = gains.argmax(axis=1)
    best, size = pick(gains, row), pick(after, row) / pick(outside, row)

    is_after = np.arange(period.shape[1]) >= row[:, None]
    step = solution.trial_columns(is_after[:, None].astype(np.float64))[:, 0]
    if fit.model.absorbed:  # The running sums count what the levels hold of a step as unexplained.
        new, _ = remainder(solution.basis, step)
        size = dot(new, solution.residual) / dot(new, new)
        best = size * dot(new, solution.residual)
    columns = np.concatenate([solution.basis, step[:, None], solution.residual[:, None]], axis=1)
    products = LagProducts.of(by_period(columns, batch.mask, period), periods)
    rho = products.correlation(absorbed=_TERMS_WORTH)
    test = gain(products, solution.basis.shape[1], np.ones_like(periods), periods - solution.rank - 1, rho)
    in_errors = np.abs(size) / np.sqrt(np.maximum(solution.rss - best, 0) / (solution.df - 1))

    absorbed = project(solution.basis, step) * size[:, None]
    slopes_after = solution.slopes - project(solution.to_slopes, absorbed)
    left = solution.residual - step * size[:, None] + combine(absorbed, solution.basis)
    p_value = np.where(tested & _is_lasting(fit, row, size, left), test.p_value * periods, 1)
    # A drift explains three quarters of even a pure step in the middle, so what each leaves is compared too.
    drift = _smooth_gain(fit, calendar)
    over_drift = np.fmax(best / drift, (solution.rss - drift) / (solution.rss - best))
    found = (p_value < settings.significance) & (over_drift > 1) & (in_errors >= settings.shift_size)
    shift = Shift(tested, found, p_value, over_drift, row, size, in_errors, slopes_after)
    return shift, np.where(found[:, None], left, solution.residual)

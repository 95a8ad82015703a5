"""Learns from all the groups together how far their errors reach.

One group cannot tell heavy tails from a few bad rows. Many can: heavy tails also show in the shoulders of the errors,
well short of any outlier, and bad rows do not, however many groups have them.
"""

from collections.abc import Sequence

import numpy as np

from fitsheet.config.model import CheckSettings
from fitsheet.fit.least_squares import LeastSquares
from fitsheet.fit.screening import resolution, screen
from fitsheet.stats.algebra import Flags, Floats
from fitsheet.tables.lessons import Tail, Tails

# benchmarks/calibration.py measures the false flags and the finds that these give.
FEWEST_GROUPS = 5
SHOULDER = 3.0  # Typical errors. What lies further out is in question, and teaches nothing.
_MOST_ROWS_OF_A_GROUP = 300  # A longer group counts as this many, so that it cannot speak for all.
_COARSE = 0.25  # A step between the values of y, in typical errors.
_BY_CHANCE = 7  # Twice the log likelihood ratio that normal errors pass about once in 250.
_BEYOND_THE_SHOULDER = 0.0027  # The share of normal errors there.
_EDGES = np.linspace(0, SHOULDER, 31)
_DFS = 1 / np.linspace(1e-4, 1 / 3, 41)
_SCALES = np.geomspace(0.25, 2, 120)


def learn_tails(fits: Sequence[LeastSquares], settings: CheckSettings) -> Tails | None:
    """None where the groups are too few, or give no sign of heavy tails."""
    if settings.outlier_rule != "robust" or sum(len(fit.batch) for fit in fits) < FEWEST_GROUPS:
        return None
    teaching = [(fit, rows) for fit in fits if (rows := _teaching_rows(fit)).any()]
    if sum(rows.any(axis=1).sum() for _, rows in teaching) < FEWEST_GROUPS:
        return None
    # Screening is slow, and is spared where no more rows lie far out than chance would put there.
    plain = np.concatenate([_deviates(fit, fit.solution.residual, rows)[0] for fit, rows in teaching])
    expected = _BEYOND_THE_SHOULDER * plain.size
    if (np.abs(plain) > SHOULDER).sum() < expected + 2 * np.sqrt(expected):
        return None

    pieces = []
    for fit, rows in teaching:
        screening = screen(fit, fit.solution.residual, settings)
        pieces.append(_deviates(fit, screening.residual / screening.relative_spread, rows & ~screening.outlier))
    deviates, weights = (np.concatenate(each) for each in zip(*pieces, strict=True))
    if not deviates.size:  # But for their outliers, the groups fit exactly.
        return None
    middle = float(np.median(deviates))
    return Tails(below=_tail(-deviates, weights, -middle), above=_tail(deviates, weights, middle))


def _teaching_rows(fit: LeastSquares) -> Flags:
    """The errors of small counts stand in a few spikes, of which the tallest would pass for a sign of heavy tails."""
    batch = fit.batch
    error = fit.sigma * np.exp(fit.level) if fit.model.response.is_logged else fit.sigma
    is_smooth = resolution(batch.y, batch.n) < _COARSE * error
    return batch.real & (fit.solution.judged & is_smooth)[:, None]


def _deviates(fit: LeastSquares, residual: Floats, used: Flags) -> tuple[Floats, Floats]:
    """The used rows' residuals, made standard normal if the errors are normal (Wallace, 1959); and their weights."""
    count, solution = used.sum(axis=1, keepdims=True), fit.solution
    df = count - solution.rank[:, None]
    squares = residual * residual * used
    share = squares / squares.sum(axis=1, keepdims=True) / (1 - solution.leverage)
    size = np.sqrt(-(df - 1) * np.log1p(-share)) * (8 * df - 7) / (8 * df - 5)
    used = used & np.isfinite(size)
    weight = np.broadcast_to(np.minimum(_MOST_ROWS_OF_A_GROUP / count, 1), used.shape)
    return np.copysign(size, residual)[used], weight[used]


def _tail(deviates: Floats, weights: Floats, middle: float) -> Tail:
    """The likeliest Student's t for those between the middle and the shoulder."""
    counts, _ = np.histogram(deviates - middle, _EDGES, weights=weights)
    sizes, df = (_EDGES[1:] + _EDGES[:-1]) / 2 / _SCALES[:, None], _DFS[:, None, None]
    log_density = -(df + 1) / 2 * np.log1p(sizes * sizes / df)
    likelihood = log_density @ counts - counts.sum() * np.log(np.exp(log_density).sum(axis=2))
    best_df, best_scale = np.unravel_index(likelihood.argmax(), likelihood.shape)
    evidence = 2 * (likelihood.max() - likelihood[0].max())
    trust = 1 - _BY_CHANCE / max(evidence, _BY_CHANCE)
    return Tail(middle, float(_SCALES[best_scale]), float(_DFS[best_df]), float(trust))

"""Series that share their periods share their shocks too, and no number of them averages those away."""

from collections.abc import Sequence

import numpy as np
from scipy import special

from fitsheet.fit import calendar_of, diagnose, part_of
from fitsheet.fit.least_squares import LeastSquares
from fitsheet.stats.algebra import Floats, Ints
from fitsheet.tables.dataset import Study


def shared_in_time(attempts: Sequence[LeastSquares], study: Study) -> tuple[Floats, Floats]:
    """(p,) each. Of a coordinate's error: the share that groups have in common, and its variance over the classical.

    The share is the correlation between groups of their errors, times that of their columns (Moulton, 1986).
    """
    assert study.model.time
    fits = [fit for attempt in attempts if (fit := part_of(attempt, attempt.usable & ~attempt.solution.exact))]
    owners = np.concatenate([np.repeat(fit.batch.group_ids, fit.batch.n) for fit in fits])
    times = np.concatenate([fit.batch.values[study.model.time.column][fit.batch.real] for fit in fits])
    cells, cell = np.unique(np.stack([owners, times]), axis=1, return_inverse=True)
    owner, period = (np.unique(keys, return_inverse=True)[1] for keys in cells)

    def correlation(values: Floats) -> float:
        return _mean_correlation(np.asarray(np.bincount(cell.ravel(), values), np.float64), owner, period)

    of_errors = correlation(np.concatenate([fit.solution.residual[fit.batch.real] for fit in fits]))
    columns = np.concatenate([fit.solution.basis.mT[fit.batch.real] for fit in fits])
    widening = np.nanmedian(np.concatenate([_widening(fit, study) for fit in fits]), axis=0)
    return of_errors * np.array([correlation(column) for column in columns.T]), np.fmax(widening, 1)


def _mean_correlation(values: Floats, owner: Ints, period: Ints) -> float:
    """Over all pairs of groups, from one value for each group and period."""
    lengths = np.sqrt(np.bincount(owner, values**2))
    count = np.count_nonzero(lengths)
    sums = np.bincount(period, np.nan_to_num(values / lengths[owner]))
    return float(np.clip((sums @ sums - count) / max(count * (count - 1), 1), 0, 1))


def _widening(fit: LeastSquares, study: Study) -> Floats:
    """(G, p): for errors that carry over, and for periods too few to show their size."""
    _, uncertainty = diagnose(fit, study, calendar_of(fit, study))
    groups, p = fit.solution.coordinates.shape
    reach = uncertainty.margin(np.tile(np.eye(p), (groups, 1, 1))).half_width
    return np.asarray((reach / fit.sigma[:, None] / special.ndtri(fit.model.rate / 2)) ** 2)

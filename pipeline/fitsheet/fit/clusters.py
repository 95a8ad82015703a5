"""The covariance of the coefficients when rows of one cluster may be alike in any way.

It is the jackknife that leaves out one cluster at a time, which MacKinnon, Nielsen and Webb (2023) recommend.
"""

from dataclasses import dataclass

import numpy as np

from fitsheet.fit.absorption import Cells
from fitsheet.fit.least_squares import LeastSquares
from fitsheet.model import Variable
from fitsheet.stats.algebra import Floats

_CELLS_AT_ONCE = 4_000_000
_OWN_COLUMN = 1e-9  # Keeps the fit without a cluster solvable where a column belongs to that cluster alone.


@dataclass(frozen=True)
class Clustering:
    covariance: Floats
    """(G, p, p), in the basis. NaN with only one cluster."""
    df: Floats


def cluster_covariance(fit: LeastSquares, cluster: Variable) -> Clustering:
    solution, cells = fit.solution, Cells.of(cluster, fit.batch)
    groups, p, _ = solution.basis.shape
    order = np.argsort(cells.of_rows.ravel(), kind="stable")
    rows, residual = solution.basis.mT.reshape(-1, p)[order], solution.residual.ravel()[order]
    starts = np.searchsorted(cells.of_rows.ravel()[order], np.arange(len(cells.keys) + 1))
    scores = np.add.reduceat(rows * residual[:, None], starts[:-1])

    covariance = np.zeros((groups, p, p))
    step = max(1, _CELLS_AT_ONCE // p**2)
    for first in range(0, len(cells.keys), step):
        some = slice(first, min(first + step, len(cells.keys)))
        own, cuts = rows[starts[some.start] : starts[some.stop]], starts[some] - starts[some.start]
        products = np.stack([np.add.reduceat(own * column[:, None], cuts) for column in own.T], axis=1)
        moves = np.linalg.solve((1 + _OWN_COLUMN) * np.eye(p) - products, scores[some, :, None])
        np.add.at(covariance, cells.owners[some], moves * moves.mT)
    count = np.bincount(cells.owners, minlength=groups)
    covariance *= np.where(count > 1, (count - 1) / count, np.nan)[:, None, None]
    return Clustering(covariance, np.maximum(np.fmin(count - 1, _effective_df(fit, cells)), 1))


def _effective_df(fit: LeastSquares, cells: Cells) -> Floats:
    """Satterthwaite's, where a few clusters hold most of what is known of a slope."""
    fewest = np.full(len(fit.batch), np.inf)
    for pull in np.moveaxis(fit.solution.to_slopes @ fit.solution.basis, 1, 0):
        shares = cells.sums(pull * pull)
        effective = np.bincount(cells.owners, shares) ** 2 / np.bincount(cells.owners, shares * shares)
        fewest = np.fmin(fewest, 2 * effective)
    return fewest

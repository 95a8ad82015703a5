"""OLS for every group of a batch at once.

The design is factored as QR, never squared into X'X, which would lose half the digits on collinear data.
"""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from fitsheet.batch.fitted import FEWEST_ROWS_TO_JUDGE, FEWEST_SPARE_ROWS, Solution
from fitsheet.batch.padding import Batch
from fitsheet.fit.design import Design, build_design
from fitsheet.model import Model
from fitsheet.stats.algebra import Flags, Floats, Ints, combine, dot, project, remainder

_EPSILON = float(np.finfo(np.float64).eps)
_COLLINEAR = 1e-10  # Of a column's length. R's lm stops at 1e-7, but centred columns keep more digits.
# Numbers saved with 15 digits are off by up to 23 times the machine's epsilon.
_ROUNDING = 32 * _EPSILON
# A fit is exact if it leaves under the first share of the variation, or under the second and no more than rounding.
_SURELY_EXACT, _PERHAPS_EXACT = 1e-24, 1e-16


@dataclass(frozen=True)
class LeastSquares:
    batch: Batch
    design: Design
    solution: Solution
    dependent: Ints
    """The first term that the earlier ones determine, or -1. Such a group's other values mean nothing."""
    factor_inverse: Floats
    """(G, p, p): the inverse of R."""
    to_estimates: Floats
    """(G, p, p): turns coordinates into the coefficients of the user's terms."""
    estimates: Floats
    vif: Floats
    level: Floats
    """The mean that was taken off the response."""
    centred_design: Floats
    """(G, p, p): the centred columns in the basis, omitted seasons included."""

    @property
    def model(self) -> Model:
        return self.design.model

    @cached_property
    def x(self) -> Floats:
        """(G, k, N): what each slope multiplies."""
        return self.model.slope_values(self.batch.values)

    @property
    def usable(self) -> Flags:
        solution = self.solution
        finite = np.isfinite(self.estimates).all(axis=1) & np.isfinite(solution.tss)
        return np.asarray((solution.df > 0) & (self.dependent < 0) & finite)

    @property
    def sigma(self) -> Floats:
        return np.sqrt(self.solution.rss / self.solution.df)

    def locate(self, centred: Floats) -> Floats:
        """(G, p, M) centred columns to their place in the basis."""
        return self.factor_inverse.mT @ centred

    def line(self, located: Floats) -> Floats:
        """(G, M) fitted values on the model's scale."""
        return self.level[:, None] + combine(self.solution.coordinates, located)


def _factor(columns: Floats, active: Flags, offsets: Floats) -> tuple[Floats, Ints]:
    """Turn the columns into Q in place. Gives R, and the first dependent column or -1."""
    groups, p, _ = columns.shape
    factor, dependent = np.zeros((groups, p, p)), np.full(groups, -1)
    for j in range(p):
        column = columns[:, j]
        before = np.sqrt(dot(column, column))
        if j:
            column, factor[:, :j, j] = remainder(columns[:, :j], column)
        size = np.sqrt(dot(column, column))
        is_new = active[:, j] & ~(size <= np.maximum(_COLLINEAR * before, _EPSILON * offsets[:, j]))
        dependent = np.where((dependent < 0) & active[:, j] & ~is_new, j, dependent)
        factor[:, j, j] = np.where(is_new, size, 1)
        np.multiply(column, (is_new / factor[:, j, j])[:, None], out=columns[:, j])
    return factor, dependent


def _invert_upper(factor: Floats) -> Floats:
    inverted = np.zeros_like(factor)
    for j in range(factor.shape[1]):
        inverted[:, j, j] = 1 / factor[:, j, j]
        inverted[:, :j, j] = -project(inverted[:, :j, :j], factor[:, :j, j]) * inverted[:, j, j, None]
    return inverted


def solve(batch: Batch, model: Model) -> LeastSquares:
    design, basis = build_design(batch, model)
    root_n, asked = np.sqrt(batch.n), model.slope_places
    offsets = design.offsets * root_n[:, None]
    omitted = np.flatnonzero(~design.active.all(axis=0))
    omitted_columns = basis[:, omitted]
    factor, dependent = _factor(basis, design.active, offsets)
    centred_design = factor.copy()
    centred_design[:, :, omitted] = basis @ omitted_columns.mT
    factor_inverse = _invert_upper(factor) * design.active[:, None]

    response = model.response.on_scale(batch.y)
    level, centred = np.zeros(len(batch)), response * batch.mask
    if model.has_intercept:
        shifted = response - response[:, :1]
        mean = dot(shifted, batch.mask) / batch.n
        level, centred = response[:, 0] + mean, (shifted - mean[:, None]) * batch.mask
    residual, coordinates = remainder(basis, centred)
    rss, tss = dot(residual, residual), dot(centred, centred)
    to_estimates = design.to_raw @ factor_inverse
    estimates = project(to_estimates, coordinates)
    estimates[:, 0] += level

    to_slopes = factor_inverse[:, asked]
    slopes = project(to_slopes, coordinates)
    magnitude = np.sqrt(tss) + np.abs(level) * root_n + dot(np.abs(slopes), offsets[:, asked])
    exact = (rss <= _SURELY_EXACT * tss) | ((rss <= _PERHAPS_EXACT * tss) & (rss <= (_ROUNDING * magnitude) ** 2))
    residual[exact], rss[exact] = 0, 0

    raw_columns = factor @ _invert_upper(design.to_raw)
    vif = dot(to_estimates, to_estimates) * (raw_columns[:, int(model.has_intercept) :] ** 2).sum(axis=1)
    rank = design.active.sum(axis=1)
    df = batch.n - rank
    solution = Solution(
        basis=basis,
        coordinates=coordinates,
        response=response,
        residual=residual,
        leverage=np.minimum(np.einsum("gpn,gpn->gn", basis, basis), 1),
        rank=rank,
        df=df,
        rss=rss,
        tss=tss,
        exact=exact,
        to_slopes=to_slopes,
        slopes=slopes,
        vif=vif[:, asked],
        judged=(batch.n >= FEWEST_ROWS_TO_JUDGE) & (df >= FEWEST_SPARE_ROWS) & ~exact,
    )
    return LeastSquares(
        batch, design, solution, dependent, factor_inverse, to_estimates, estimates, vif, level, centred_design
    )

"""Least squares for every group of a batch at once."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from fitsheet.batch.fitted import FEWEST_ROWS_TO_JUDGE, FEWEST_SPARE_ROWS, Solution
from fitsheet.batch.padding import Batch
from fitsheet.fit.design import Design, build_design
from fitsheet.model import Level, Model, Points
from fitsheet.stats.algebra import (
    Flags,
    Floats,
    Ints,
    SubsetFit,
    any_along,
    combine,
    diagonal,
    dot,
    downdate,
    index_of,
    inverse,
    project,
    refit,
    remainder,
)
from fitsheet.stats.factoring import invert_upper, orthonormalise

_EPSILON = float(np.finfo(np.float64).eps)
_COLLINEAR = 1e-10  # Of a column's length. R's lm stops at 1e-7, but centred columns keep more digits.
_COLLINEAR_AFTER_ITERATING = 1e-7
_INVOLVED = 1e-6  # The share of a redundant control that an x must make up for its slope to be in doubt.
# Numbers saved with 15 digits are off by up to 23 times the machine's epsilon.
ROUNDING = 32 * _EPSILON
# A fit is exact if it leaves under the first share of the variation, or under the second and no more than rounding.
_SURELY_EXACT, _PERHAPS_EXACT = 1e-24, 1e-16
_ROWS_WORTH_A_DOWNDATE = 200  # A batch of shorter groups nearly always has one that needs the full refit.


@dataclass(frozen=True)
class LeastSquares:
    """r counts the model's `reported` coefficients: its p columns, then the combinations of them."""

    batch: Batch
    design: Design
    solution: Solution
    dependent: Ints
    """A column of an x that the others determine, or -1. Such a group's other values mean nothing."""
    active: Flags
    """(G, r): estimated in this group."""
    factor_inverse: Floats
    """(G, p, p): the inverse of R."""
    to_estimates: Floats
    """(G, r, p): turns coordinates into coefficients."""
    estimates: Floats
    vif: Floats
    level: Floats
    """The mean that was taken off the response."""
    level_effects: list[Floats]
    """What was absorbed from it."""
    centred_design: Floats
    """(G, p, p): the centred columns in the basis, omitted ones included."""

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
        """Of a row of mean weight."""
        return np.sqrt(self.solution.rss / self.solution.df)

    def on_rows(self, groups: Ints, target: Floats, kept: Floats) -> SubsetFit:
        """The fit of `target` to the `kept` rows of these ascending groups. Both arrays are of those groups alone."""
        g = index_of(groups, len(self.batch))
        basis, line = self.solution.basis[g], None
        if basis.shape[2] >= _ROWS_WORTH_A_DOWNDATE:
            line = downdate(basis, self.active[g, : basis.shape[1]], target, self.batch.mask[g] > kept)
        return refit(basis, target, kept, self.solution.has_constant) if line is None else line

    def locate(self, centred: Floats) -> Floats:
        """(G, p, M) centred columns to their place in the basis."""
        return self.factor_inverse.mT @ centred

    def line(self, located: Floats, at: Points | None = None) -> Floats:
        """(G, M) fitted values on the model's scale. Only with the points themselves do absorbed levels count."""
        line = self.level[:, None] + combine(self.solution.coordinates, located)
        if at and self.design.absorption:
            line += self.design.absorption.at_points(self.level_effects, at)
        return line

    def weight_variance(self, at: Points) -> Floats:
        """(G, M): of a new row's error, over sigma squared."""
        if self.model.weights:
            return np.nan_to_num(self.design.mean_weight[:, None] / at[self.model.weights.column], nan=1)
        return np.ones(at[self.model.x[0].column].shape)

    def own_variance(self, at: Points) -> Floats:
        """(G, M): of a new row's error and its absorbed levels' means, over sigma squared."""
        variance = self.weight_variance(at)
        return variance + self.design.absorption.variance_at(at) if self.design.absorption else variance


def solve(batch: Batch, model: Model) -> LeastSquares:
    design, basis = build_design(batch, model)
    root_n = np.sqrt(batch.n)
    offsets = design.offsets * root_n[:, None]
    tolerance = _COLLINEAR_AFTER_ITERATING if len(model.absorbed) > 1 else _COLLINEAR
    omitted = np.flatnonzero(~design.wanted.all(axis=0))
    omitted_columns = basis[:, omitted]
    factor, is_new = orthonormalise(basis, design.wanted, np.maximum(tolerance * design.lengths, _EPSILON * offsets))
    factor_inverse = invert_upper(factor) * is_new[:, None]
    centred_design = factor * is_new[:, :, None]
    centred_design[:, :, omitted] = basis @ omitted_columns.mT
    dependent = _undetermined(batch, design, is_new, factor_inverse @ centred_design)

    response = model.response.on_scale(batch.y)
    centred, level, level_effects = design.like_a_column(response)
    residual, coordinates = remainder(basis, centred)
    if searched := model.places_of_kind("parameter"):
        residual += combine(coordinates[:, searched], basis[:, searched])
        coordinates[:, searched] = 0
    if design.absorption:
        centred = (response - level[:, None]) * design.scale
    rss, tss = dot(residual, residual), dot(centred, centred)
    magnitude = np.sqrt(tss) + np.abs(level) * root_n + dot(np.abs(project(factor_inverse, coordinates)), offsets)
    is_rounding = (rss <= _PERHAPS_EXACT * tss) & (rss <= (ROUNDING * magnitude) ** 2)
    exact = (rss <= _SURELY_EXACT * tss) | is_rounding
    residual[exact], rss[exact] = 0, 0

    to_combinations, has_combinations = combinations(design, factor_inverse, is_new)
    to_estimates = np.concatenate([design.to_raw @ factor_inverse, to_combinations], axis=1)
    estimates = project(to_estimates, coordinates)
    estimates[:, 0] += level
    active = np.concatenate([is_new, has_combinations], axis=1)
    vif = _inflation_factors(design, factor, to_estimates)

    to_slopes = np.concatenate([factor_inverse, to_combinations], axis=1)[:, model.slope_places]
    to_slopes *= (active[:, model.slope_places] & ~_is_rare(batch, model))[:, :, None]
    leverage = np.einsum("gpn,gpn->gn", basis, basis)
    level_rank = is_new[:, model.places_of_kind("level", model.adjustments)].sum(axis=1)
    rank = np.where(dependent < 0, is_new.sum(axis=1), design.wanted.sum(axis=1))
    if design.absorption:
        leverage += design.absorption.variance_at() * design.absorption.weights
        level_rank, rank = level_rank + design.absorption.rank, rank + design.absorption.rank
    df = batch.n - rank
    solution = Solution(
        basis=basis,
        scale=design.scale,
        trial_columns=design.trial_columns,
        has_constant=model.has_intercept and not model.weights,
        coordinates=coordinates,
        response=response,
        fitted=response - (np.nan_to_num(residual / design.scale) if model.weights else residual),
        residual=residual,
        leverage=np.minimum(leverage, 1),
        rank=rank,
        level_rank=level_rank,
        df=df,
        rss=rss,
        tss=tss,
        exact=exact,
        to_slopes=to_slopes,
        slopes=project(to_slopes, coordinates),
        vif=_slope_vifs(model, centred_design, is_new),
        judged=(batch.n >= FEWEST_ROWS_TO_JUDGE) & (df >= FEWEST_SPARE_ROWS) & ~exact,
    )
    return LeastSquares(
        batch, design, solution, dependent, active, factor_inverse, to_estimates, estimates, vif, level, level_effects,
        centred_design,
    )  # fmt: skip


def _undetermined(batch: Batch, design: Design, is_new: Flags, made_of: Floats) -> Ints:
    """The first column of an x whose effect the rows cannot tell, or -1. `made_of` gives each column by the others.

    A redundant control is just left out, unless an x is part of it: then nothing can hold it fixed while x moves.
    An x that never varies, or a level that never occurs, is left out too, if something else is left to ask.
    """
    model, is_redundant = design.model, design.wanted & ~is_new
    is_lost, is_idle = np.zeros_like(is_new), np.zeros_like(is_new)
    for term, place in zip(model.questions, model.places, strict=False):
        low, high = batch.range_of(term.variable)
        if term.variable.is_category:
            is_idle[:, place] = design.averages[:, place] == 0
        else:
            is_idle[:, place] = (low == high)[:, None]
        is_lost[:, place] = is_redundant[:, place]
    asked = slice(int(model.has_intercept), model.places[len(model.questions) - 1].stop)
    is_lost &= ~(is_idle & any_along(is_new[:, asked])[:, None])

    is_redundant[:, : asked.stop] = is_redundant[:, model.places_of_kind("parameter")] = False
    share = np.abs(made_of[:, asked]) * design.lengths[:, asked, None] / design.lengths[:, None]
    is_lost[:, asked] |= ((share > _INVOLVED) & is_redundant[:, None]).any(axis=2)
    return np.where(any_along(is_lost), is_lost.argmax(axis=1), -1)


def combinations(design: Design, factor_inverse: Floats, is_new: Flags) -> tuple[Floats, Flags]:
    """(G, r - p, p) vectors for the sums of coefficients that the terms report, and whether each group has them."""
    places = {coefficient.name: place for place, coefficient in enumerate(design.model.coefficients)}
    sums = [one for term in design.model.terms for one in term.combinations(design.parameters)]
    weights = np.zeros((len(is_new), len(sums), len(places)))
    is_estimated = np.zeros(weights.shape[:2], dtype=np.bool_)
    for index, combination in enumerate(sums):
        parts = [(places[name], weight) for name, weight in combination.weights.items() if name in places]
        is_estimated[:, index] = is_new[:, parts[0][0]]
        for place, weight in parts:
            weights[:, index, place] = weight
    return weights @ factor_inverse, is_estimated


def _inflation_factors(design: Design, factor: Floats, to_estimates: Floats) -> Floats:
    """(G, r): each coefficient's variance over what it would be alone. NaN for the combinations."""
    p = factor.shape[1]
    raw_columns = (factor @ invert_upper(design.to_raw))[:, int(design.model.has_intercept) :]
    vif = np.full(to_estimates.shape[:2], np.nan)
    vif[:, :p] = dot(to_estimates, to_estimates)[:, :p] * (raw_columns**2).sum(axis=1)
    return vif


def _slope_vifs(model: Model, centred_design: Floats, is_new: Flags) -> Floats:
    """(G, k), among the user's own columns. Those that we derive from them or from time overlap by design."""
    own = model.own_columns
    vif = np.ones(is_new.shape)
    if len(own) > 1:
        columns = centred_design[:, :, own] * is_new[:, None, own]
        products = columns.mT @ columns
        vif[:, own] = np.maximum(diagonal(inverse(products)) * diagonal(products), 1)
    vifs = []
    for term, place in zip(model.questions, model.places, strict=False):
        # So do the levels of one category.
        has_levels = term.variable.is_category and len(term.coefficients) != 1
        vifs += [np.ones(len(vif)) if has_levels else vif[:, place.start] for _ in term.slopes]
    return np.column_stack(vifs)


def _is_rare(batch: Batch, model: Model) -> Flags:
    """(G, k): a level of so few rows that its difference plainly rests on them. The checks let it be."""
    is_rare = np.zeros((len(batch), len(model.slopes)), dtype=np.bool_)
    for index, slope in enumerate(model.slopes):
        if isinstance(slope, Level):
            is_rare[:, index] = dot(slope.values(batch.values), batch.mask) < FEWEST_ROWS_TO_JUDGE
    return is_rare

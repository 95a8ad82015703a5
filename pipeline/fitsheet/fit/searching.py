"""Finds what a shaped term leaves open: a bend's place, a carry-over's share, and the stock that it opens with."""

from collections.abc import Callable
from dataclasses import dataclass, replace
from functools import partial
from itertools import product

import numpy as np

from fitsheet.batch.padding import Batch
from fitsheet.fit.least_squares import LeastSquares, solve
from fitsheet.fit.persistence import estimate_carryover
from fitsheet.fit.whitening import calls_for_refit, may_refit, whiten
from fitsheet.model import Model, Points
from fitsheet.model.term import ShapedTerm
from fitsheet.model.terms.carryover import Carryover
from fitsheet.stats.algebra import Flags, Floats, combine, dot, pick, remainder
from fitsheet.stats.calendar import infer_calendar
from fitsheet.stats.factoring import orthonormalise

_CANDIDATES, _ZOOMS = 13, 4  # Each zoom narrows the range sixfold, which ends within 0.04% of it.
_TURNS = 3  # For several parameters, each is searched for so many times with the others fixed.
_NO_NEW_DIRECTION = 1e-9
_PLAINLY = 3.0  # Standard errors. Short of this a stock opens at nothing, as in R's recursive `filter`.

Filter = Callable[[Floats], Floats]


def with_parameters(whole: Batch, is_wanted: Flags, model: Model) -> Batch:
    """`whole` has all the rows, since those that are not fitted still add to a stock."""
    search = _Search(is_wanted, model)
    stocks = [term for term in model.shaped if isinstance(term, Carryover)]
    if not (stocks or search.terms):
        return whole
    whole = search.parameters(whole)
    if whitened := search.whitened(whole):
        whole = whitened.parameters(whole)
    opened = (whitened or search).openings(whole, stocks)
    if opened is whole or not search.terms:
        return opened
    search = search.whitened(opened) or search
    return search.openings(search.parameters(opened), stocks)


def _with_value(whole: Batch, term: ShapedTerm, key: str, value: Floats) -> Batch:
    """The rows with one of the term's (G,) settings changed."""
    values = whole.values | {key: np.broadcast_to(value[:, None], whole.source.shape)}
    return replace(whole, values=values | term.history(values, whole.mask))


@dataclass(frozen=True)
class _Search:
    is_wanted: Flags
    model: Model
    filtered: Filter = np.asarray

    @property
    def terms(self) -> list[ShapedTerm]:
        return [term for term in self.model.shaped if term.is_searched]

    def _fit(self, whole: Batch) -> LeastSquares:
        return solve(whole.where(self.is_wanted), self.model.without_searches)

    def whitened(self, whole: Batch) -> "_Search | None":
        """For the groups whose errors wander. A search on their plain rows would bend the term to follow that drift."""
        if not (self.model.time and may_refit(self.model)):
            return None
        fit, time = self._fit(whole), self.model.time
        calendar = infer_calendar(fit.batch.values[time.column], fit.batch.real, time.is_date)
        carryover = estimate_carryover(fit, calendar.period)
        rho = np.where(calls_for_refit(carryover, calendar), carryover.summary.rho, 0)
        if not rho.any():
            return None
        return replace(self, filtered=partial(whiten, rho=rho, calendar=calendar, mask=fit.batch.mask))

    def parameters(self, whole: Batch) -> Batch:
        turns = _TURNS if len(self.terms) > 1 else 1
        for _, term in product(range(turns), self.terms):
            profile = _Profile(self._fit(whole), term, self.filtered)
            lowest, highest = low, high = term.bounds(profile.fit.batch.values, profile.fit.batch.mask)
            for _ in range(_ZOOMS):
                candidates = np.linspace(low, high, _CANDIDATES, axis=1)
                gains = [profile.gain(_with_value(whole, term, term.parameter_key, one).values) for one in candidates.T]
                best = pick(candidates, np.column_stack(gains).argmax(axis=1))
                step = (high - low) / (_CANDIDATES - 1)
                low, high = np.maximum(best - step, lowest), np.minimum(best + step, highest)
            whole = _with_value(whole, term, term.parameter_key, best)
        return whole

    def openings(self, whole: Batch, stocks: list[Carryover]) -> Batch:
        """The same batch if no group's first rows show a stock from before the data."""
        for term in stocks:
            opening = _Profile(self._fit(whole), term, self.filtered).opening(whole.values, term)
            if opening.any():
                whole = _with_value(whole, term, term.opening_key, opening)
        return whole


class _Profile:
    """What the other columns leave of y, to be explained by the term's last column. Only that has a parameter."""

    def __init__(self, fit: LeastSquares, term: ShapedTerm, filtered: Filter) -> None:
        self.fit, self.term, self.filtered = fit, term, filtered
        self.index = fit.model.terms.index(term)
        # The direction that only this column brings to the basis. Without it, the basis is that of the other columns.
        own = fit.factor_inverse[:, fit.model.places[self.index].stop - 1]
        own = np.nan_to_num(own / np.sqrt(dot(own, own))[:, None])
        own_column = combine(own, fit.solution.basis)
        self.others = filtered(fit.solution.basis - own[:, :, None] * own_column[:, None])
        orthonormalise(self.others, np.ones(own.shape, dtype=np.bool_), np.full(own.shape, _NO_NEW_DIRECTION))
        residual = fit.solution.residual + own_column * dot(own, fit.solution.coordinates)[:, None]
        self.residual, _ = remainder(self.others, filtered(residual[:, None])[:, 0])

    def _new_part(self, values: Floats) -> Floats:
        """Of a column with a value for all the rows, what the other columns do not hold."""
        assert self.fit.batch.places is not None
        column, _, _ = self.fit.design.like_a_column(np.take_along_axis(values, self.fit.batch.places, 1))
        column = self.filtered(column[:, None])[:, 0]
        part, _ = remainder(self.others, column)
        return np.where((dot(part, part) > _NO_NEW_DIRECTION * dot(column, column))[:, None], part, 0)

    def _column(self, values: Points) -> Floats:
        return self._new_part(self.term.columns(values, self.fit.design.origins[self.index])[:, -1])

    def gain(self, values: Points) -> Floats:
        """The squared error that the column saves. A stock that has an opening may choose it afresh."""
        column = self._column(values)
        gain = _share(self.residual, column) * dot(self.residual, column)
        if isinstance(self.term, Carryover) and self.term.opening_key in values:
            remaining = _without(self._new_part(values[self.term.remaining_key]), column)
            more = _share(self.residual, remaining) * dot(self.residual, remaining)
            gain += np.where(values[self.term.opening_key][:, 0] != 0, more, 0)
        return gain

    def opening(self, values: Points, term: Carryover) -> Floats:
        """(G,). What remains of the opening is one more column, whose coefficient is the opening times the slope."""
        column, remaining = self._column(values), self._new_part(values[term.remaining_key])
        residual, own = _without(self.residual, column), _without(remaining, column)
        coefficient = _share(residual, own)
        slope = _share(self.residual - coefficient[:, None] * remaining, column)
        gain, solution = coefficient * dot(residual, own), self.fit.solution
        is_plain = solution.judged & (gain * (solution.df - 1) > _PLAINLY**2 * (dot(residual, residual) - gain))

        so_far = values.get(term.opening_key, np.zeros_like(residual))[:, 0]
        settled = term.slope.values(values) / (1 - values[term.parameter_key])
        opening = np.clip(so_far + coefficient / slope, np.minimum(settled.min(axis=1), 0), settled.max(axis=1))
        return np.where((is_plain | (so_far != 0)) & np.isfinite(opening), opening, so_far)


def _share(values: Floats, column: Floats) -> Floats:
    """The coefficient of the values on the column; zero on an empty one."""
    return np.nan_to_num(dot(values, column) / dot(column, column))


def _without(values: Floats, column: Floats) -> Floats:
    return values - _share(values, column)[:, None] * column

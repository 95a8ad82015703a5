"""Readies a batch for terms that remember earlier periods or have a parameter, and picks the rows to fit."""

from collections.abc import Callable
from dataclasses import replace
from functools import partial

import numpy as np

from fitsheet.batch.padding import Batch
from fitsheet.fit.least_squares import solve
from fitsheet.fit.persistence import estimate_carryover
from fitsheet.fit.whitening import calls_for_refit, may_refit, whiten
from fitsheet.model import Model, Points
from fitsheet.model.term import POSITION, Shaped
from fitsheet.stats.algebra import Floats, combine, dot, pick, project, remainder
from fitsheet.stats.calendar import infer_calendar
from fitsheet.stats.factoring import orthonormalise

_CANDIDATES, _ZOOMS = 13, 4  # Each zoom narrows the range sixfold, which ends within 0.04% of it.
_TURNS = 3  # For several parameters, each is searched for so many times with the others fixed.
_NO_NEW_DIRECTION, _NO_NEW_COLUMN = 1e-9, 1e-7

Filter = Callable[[Floats], Floats]


def prepared(batch: Batch, model: Model) -> Batch:
    """The rows to fit, with all that the model's terms read. Those without their lags, or too late, are set aside."""
    if not (model.has_memory or model.shaped or model.intervention is not None):
        return batch
    values, is_wanted = dict(batch.values), batch.real.copy()
    if model.time and model.has_memory:
        calendar = infer_calendar(values[model.time.column], batch.real, model.time.is_date)
        values[POSITION] = np.where(calendar.regular[:, None], calendar.position, calendar.period)
        is_wanted &= (calendar.repeats == 0)[:, None]
    if model.time and model.intervention is not None:
        is_wanted &= values[model.time.column] < model.intervention
    for term in model.shaped:
        given = np.mean(term.bounds(values, batch.mask), axis=0) if term.parameter is None else term.parameter
        values[term.parameter_key] = _for_each_row(np.broadcast_to(given, len(batch)), batch)
    for name, earlier in history(model, values, batch.mask).items():
        values[name] = earlier
        is_wanted &= ~np.isnan(earlier)
    whole = replace(batch, values=values)

    searched = [term for term in model.shaped if term.is_searched]
    for term in searched * (_TURNS if len(searched) > 1 else 1):
        whole = _with_parameter(whole, term, _best_parameter(whole.where(is_wanted), model, term))
    if searched and (filtered := _whitening(whole.where(is_wanted), model)):
        for term in searched * (_TURNS if len(searched) > 1 else 1):
            whole = _with_parameter(whole, term, _best_parameter(whole.where(is_wanted), model, term, filtered))
    return whole.where(is_wanted)


def history(model: Model, sequence: Points, mask: Floats) -> Points:
    """What the terms remember at each row of these series, whose periods are counted under `POSITION`."""
    return {name: values for term in model.terms for name, values in term.history(sequence, mask).items()}


def _for_each_row(parameter: Floats, batch: Batch) -> Floats:
    return np.broadcast_to(parameter[:, None], batch.source.shape)


def _with_parameter(whole: Batch, term: Shaped, parameter: Floats) -> Batch:
    values = whole.values | {term.parameter_key: _for_each_row(parameter, whole)}
    return replace(whole, values=values | term.history(values, whole.mask))


def _whitening(batch: Batch, model: Model) -> Filter | None:
    """For the groups whose errors wander. A search on their plain rows would bend the term to follow that drift."""
    if not (model.time and may_refit(model)):
        return None
    calendar = infer_calendar(batch.values[model.time.column], batch.real, model.time.is_date)
    fit = solve(batch, model.without_searches)
    carryover = estimate_carryover(fit, calendar.period)
    rho = np.where(calls_for_refit(carryover, calendar), carryover.summary.rho, 0)
    return partial(whiten, rho=rho, calendar=calendar, mask=batch.mask) if rho.any() else None


def _best_parameter(batch: Batch, model: Model, term: Shaped, filtered: Filter = np.asarray) -> Floats:
    """The one that leaves the least squared error. Only the term's last column depends on it."""
    assert batch.whole is not None
    assert batch.places is not None
    whole, places = batch.whole, batch.places
    fit = solve(batch, model.without_searches)
    basis, index = fit.solution.basis, model.terms.index(term)
    # The direction that only this column brings to the basis. Without it, the basis is that of the other columns.
    own = fit.factor_inverse[:, model.places[index].stop - 1]
    own = np.nan_to_num(own / np.sqrt(dot(own, own))[:, None])
    own_column = combine(own, basis)
    residual = fit.solution.residual + own_column * dot(own, fit.solution.coordinates)[:, None]
    others = filtered(basis - own[:, :, None] * own_column[:, None])
    orthonormalise(others, np.ones(own.shape, dtype=np.bool_), np.full(own.shape, _NO_NEW_COLUMN))
    residual, _ = remainder(others, filtered(residual[:, None])[:, 0])

    def gain(parameter: Floats) -> Floats:
        column = term.columns(_with_parameter(whole, term, parameter).values, fit.design.origins[index])[:, -1]
        column, _, _ = fit.design.like_a_column(np.take_along_axis(column, places, 1))
        column = filtered(column[:, None])[:, 0]
        inside, length = project(others, column), dot(column, column)
        outside = length - dot(inside, inside)
        return np.where(outside > _NO_NEW_DIRECTION * length, dot(column, residual) ** 2 / outside, 0)

    lowest, highest = low, high = term.bounds(batch.values, batch.mask)
    for _ in range(_ZOOMS):
        candidates = np.linspace(low, high, _CANDIDATES, axis=1)
        best = pick(candidates, np.column_stack([gain(candidate) for candidate in candidates.T]).argmax(axis=1))
        step = (high - low) / (_CANDIDATES - 1)
        low, high = np.maximum(best - step, lowest), np.minimum(best + step, highest)
    return best

"""Readies a batch for terms that remember earlier periods or have a parameter, and picks the rows to fit."""

from dataclasses import replace

import numpy as np

from fitsheet.batch.padding import Batch
from fitsheet.fit.searching import with_parameters
from fitsheet.model import Model, Points
from fitsheet.model.term import POSITION
from fitsheet.stats.algebra import Floats
from fitsheet.stats.calendar import infer_calendar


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
        values[term.parameter_key] = np.broadcast_to(np.reshape(given, (-1, 1)), batch.source.shape)
    for name, earlier in history(model, values, batch.mask).items():
        values[name] = earlier
        is_wanted &= ~np.isnan(earlier)
    whole = replace(batch, values=values)

    return with_parameters(whole, is_wanted, model).where(is_wanted)


def history(model: Model, sequence: Points, mask: Floats) -> Points:
    """What the terms remember at each row of these series, whose periods are counted under `POSITION`."""
    return {name: values for term in model.terms for name, values in term.history(sequence, mask).items()}

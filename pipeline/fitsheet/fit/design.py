"""A model's columns for one batch, at its rows or at any other points."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from fitsheet.batch.padding import Batch
from fitsheet.fit.absorption import Absorption, Cells
from fitsheet.model import Model, Points
from fitsheet.stats.algebra import Flags, Floats, dot, project

_ALL_ABSORBED = 1e-14  # Of a column's squared length. Less is only rounding.


@dataclass(frozen=True)
class Design:
    """Each term measures from an origin inside the data. Its columns are then centred, and scaled by the weights."""

    model: Model
    parameters: Points
    """(G, 1) for each term that has one."""
    origins: list[Floats]
    """(G,) for each term."""
    averages: Floats
    """(G, p): the weighted means of the columns as the terms give them."""
    present: Flags
    """(G, p): false for a season that the group lacks."""
    wanted: Flags
    """(G, p): the columns to estimate, unless others determine them."""
    lengths: Floats
    """(G, p), of the centred columns, before any absorption."""
    mean_weight: Floats
    scale: Floats
    """(G, N): the root of each row's weight over the mean weight; zero for padding."""
    absorption: Absorption | None
    level_effects: list[list[Floats]]
    """For each column, what was absorbed."""

    @cached_property
    def means(self) -> Floats:
        """(G, p): what centring takes off."""
        return _centres(self.averages, self.model)

    def shifted(self, at: Points) -> Floats:
        return _columns(self.model, self.parameters | at, self.origins)

    def centred(self, at: Points) -> Floats:
        """(G, p, M). A control that a point leaves out is at its mean."""
        columns = self.shifted(at)
        columns = np.where(np.isnan(columns), self.averages[:, :, None], columns) - self.means[:, :, None]
        if self.absorption:
            columns -= np.stack([self.absorption.at_points(effects, at) for effects in self.level_effects], axis=1)
        return columns

    def like_a_column(self, values: Floats) -> tuple[Floats, Floats, list[Floats]]:
        """(G, N) values as the columns were treated; the mean that was taken off; and what was absorbed."""
        mean, effects = np.zeros(len(values)), []
        if self.model.has_intercept:
            weights = self.scale * self.scale if self.model.weights else self.scale
            first, values = values[:, 0], values - values[:, :1]
            offset = dot(values, weights) / weights.sum(axis=1)
            mean, values = first + offset, values - offset[:, None]
        if self.absorption:
            effects = self.absorption.effects(values)
            values = values - self.absorption.at_rows(effects)
        return values * self.scale, mean, effects

    def trial_columns(self, columns: Floats) -> Floats:
        """(G, c, N) columns to be tried beside the model's: scaled, and without what the absorbed levels hold."""
        scaled = columns * self.scale[:, None]
        if not self.absorption:
            return scaled
        within = np.stack([self.like_a_column(column)[0] for column in np.moveaxis(columns, 1, 0)], axis=1)
        is_left = dot(within, within) > _ALL_ABSORBED * dot(scaled, scaled)
        return np.where(is_left[:, :, None], within, 0)

    @cached_property
    def to_raw(self) -> Floats:
        """(G, p, p): turns coefficients of the centred columns into the model's `coefficients`."""
        groups, p = self.means.shape
        transform = np.tile(np.eye(p), (groups, 1, 1))
        for term, place, origin in zip(self.model.terms, self.model.places, self.origins, strict=True):
            expansion = term.from_origin(origin)
            transform[:, place, place] = expansion[:, 1:]
            if self.model.has_intercept:
                transform[:, 0, place] = expansion[:, 0] - self.means[:, place]
        return transform

    @property
    def offsets(self) -> Floats:
        """(G, p): the size that was taken off each term's first column. Its values are rounded on that scale."""
        offsets = np.zeros(self.means.shape)
        for term, place, origin in zip(self.model.terms, self.model.places, self.origins, strict=True):
            if term.is_smooth:
                offsets[:, place.start] = np.abs(origin)
        return offsets


def build_design(batch: Batch, model: Model) -> tuple[Design, Floats]:
    """The design and its columns (G, p, N), with zero padding."""
    groups, weights, scale, mean_weight = len(batch), batch.mask, batch.mask, np.ones(len(batch))
    if model.weights:
        mean_weight = dot(batch.values[model.weights.column], batch.mask) / batch.n
        weights = batch.values[model.weights.column] * batch.mask / mean_weight[:, None]
        scale = np.sqrt(weights)
    origins = [
        term.origin(batch.values, batch.mask) if model.has_intercept else np.zeros(groups) for term in model.terms
    ]
    columns = _columns(model, batch.values, origins)
    averages = project(columns, weights) / batch.n[:, None]

    present = np.ones(averages.shape, dtype=np.bool_)
    wanted = present.copy()
    for term, place in zip(model.terms, model.places, strict=True):
        if term.has_every_level:
            present[:, place] = wanted[:, place] = averages[:, place] > 0
            if model.has_intercept:
                wanted[np.arange(groups), place.start + present[:, place].argmax(axis=1)] = False

    columns -= _centres(averages, model)[:, :, None]
    absorption, effects, absorbed_lengths = None, [], np.zeros(averages.shape)
    if model.absorbed:
        absorption = Absorption(tuple(Cells.of(variable, batch) for variable in model.absorbed), weights)
        absorbed_lengths = np.sqrt(project(columns * columns, weights))
        effects = [absorption.effects(np.zeros_like(weights))]  # The intercept stays a column of its own.
        for column in np.moveaxis(columns[:, 1:], 1, 0):
            effects.append(absorption.effects(column))
            column -= absorption.at_rows(effects[-1])
    columns *= scale[:, None]
    lengths = np.maximum(np.sqrt(dot(columns, columns)), absorbed_lengths)
    parameters = {term.parameter_key: batch.values[term.parameter_key][:, :1] for term in model.shaped}
    design = Design(
        model, parameters, origins, averages, present, wanted, lengths, mean_weight, scale, absorption, effects
    )
    return design, columns


def _centres(averages: Floats, model: Model) -> Floats:
    centres = np.zeros(averages.shape)
    if model.has_intercept:
        centres[:, 1:] = averages[:, 1:]
    return centres


def _columns(model: Model, at: Points, origins: list[Floats]) -> Floats:
    """Each term's are copied in as they are made, so that a wide design is not held twice."""
    groups, points = at[model.x[0].column].shape
    columns = np.empty((groups, len(model.coefficients), points))
    columns[:, : int(model.has_intercept)] = 1
    for term, place, origin in zip(model.terms, model.places, origins, strict=True):
        columns[:, place] = term.columns(at, origin)
    return columns

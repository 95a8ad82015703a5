"""A model's columns for one batch, at its rows or at any other points."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from fitsheet.batch.padding import Batch
from fitsheet.model import Model, Points
from fitsheet.stats.algebra import Flags, Floats, project


@dataclass(frozen=True)
class Design:
    """Each term measures from an origin inside the data, and its columns are then centred."""

    model: Model
    origins: list[Floats]
    """(G,) for each term."""
    means: Floats
    """(G, p), of the columns as the terms give them; zero without an intercept."""
    present: Flags
    """(G, p): false for a level that the group lacks."""
    active: Flags
    """(G, p): the columns that are estimated."""

    def shifted(self, at: Points) -> Floats:
        return _columns(self.model, at, self.origins)

    def centred(self, at: Points) -> Floats:
        return self.shifted(at) - self.means[:, :, None]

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
        """(G, p): the size that was taken off each slope's column. Its values are rounded on that scale."""
        offsets = np.zeros(self.means.shape)
        for place, origin in zip(self.model.places, self.origins[: len(self.model.questions)], strict=False):
            offsets[:, place.start] = np.abs(origin)
        return offsets


def build_design(batch: Batch, model: Model) -> tuple[Design, Floats]:
    """The design and its centred columns (G, p, N), with zero padding."""
    groups = len(batch)
    if model.has_intercept:
        origins = [term.origin(batch.values, batch.mask) for term in model.terms]
    else:
        origins = [np.zeros(groups) for _ in model.terms]
    columns = _columns(model, batch.values, origins)
    means = project(columns, batch.mask) / batch.n[:, None]

    present = np.ones(means.shape, dtype=np.bool_)
    active = present.copy()
    for term, place in zip(model.terms, model.places, strict=True):
        if term.has_levels:
            present[:, place] = active[:, place] = means[:, place] > 0
            if model.has_intercept:
                active[np.arange(groups), place.start + present[:, place].argmax(axis=1)] = False

    if model.has_intercept:
        means[:, 0] = 0
    else:
        means[:] = 0
    columns -= means[:, :, None]
    columns *= batch.mask[:, None]
    return Design(model, origins, means, present, active), columns


def _columns(model: Model, at: Points, origins: list[Floats]) -> Floats:
    columns = [term.columns(at, origin) for term, origin in zip(model.terms, origins, strict=True)]
    if model.has_intercept:
        columns.insert(0, np.ones_like(columns[0][:, :1]))
    return np.concatenate(columns, axis=1)

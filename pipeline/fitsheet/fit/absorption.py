"""Holds categories of very many levels fixed without a column for each, by taking out each level's mean.

The other coefficients and the residuals are those of the full model (Frisch and Waugh, 1933; Lovell, 1963).
"""

from dataclasses import dataclass
from functools import cached_property
from typing import TYPE_CHECKING

import numpy as np
import polars as pl

from fitsheet.batch.padding import Batch
from fitsheet.model import Points, Variable
from fitsheet.stats.algebra import Flags, Floats, Ints

if TYPE_CHECKING:
    from scipy.sparse import csr_array

_TOLERANCE, _MOST_STEPS = 1e-12, 2000
# The categories share a mean, so their equations are singular without a ridge. Refinement takes out its bias.
_RIDGE, _REFINEMENTS = 1e-12, 3
_KEYS_PER_GROUP = 2.0**33  # Room for every code. Those of levels that only a stored run has are negative.


@dataclass(frozen=True)
class Cells:
    """The levels of one category that each group has. A cell is a level within a group."""

    variable: Variable
    keys: Floats
    """Ascending: the group's place and the level's code, as one number."""
    of_rows: Ints
    """(G, N): each row's cell."""

    @classmethod
    def of(cls, variable: Variable, batch: Batch) -> "Cells":
        keys, cells = np.unique(_keys(variable, batch.values), return_inverse=True)
        return cls(variable, keys, cells.reshape(batch.source.shape))

    @cached_property
    def owners(self) -> Ints:
        owners = np.zeros(len(self.keys), dtype=np.int64)
        owners[self.of_rows] = np.arange(len(self.of_rows))[:, None]
        return owners

    def sums(self, values: Floats) -> Floats:
        return np.asarray(np.bincount(self.of_rows.ravel(), values.ravel(), len(self.keys)), np.float64)

    def medians(self, values: Floats, rows: Flags) -> Floats:
        """(G, N): for these rows, the median of the values of their cell; else zero."""
        own = pl.DataFrame({"cell": self.of_rows[rows], "value": values[rows]})
        medians = np.zeros_like(values)
        medians[rows] = own.select(pl.median("value").over("cell")).to_series().to_numpy()
        return medians

    def find(self, at: Points) -> tuple[Ints, Flags]:
        """(G, M): each point's cell, and whether its group has that level at all."""
        keys = _keys(self.variable, at)
        cells = np.minimum(self.keys.searchsorted(keys), len(self.keys) - 1)
        return cells, self.keys[cells] == keys


def _keys(variable: Variable, at: Points) -> Floats:
    codes = at[variable.column]
    return np.asarray(codes + _KEYS_PER_GROUP * np.arange(len(codes))[:, None])


@dataclass(frozen=True)
class Absorption:
    categories: tuple[Cells, ...]
    weights: Floats
    """(G, N), with zero padding."""

    @cached_property
    def _sizes(self) -> list[Floats]:
        return [cells.sums(self.weights) for cells in self.categories]

    def effects(self, values: Floats) -> list[Floats]:
        """The least-squares effect of each cell on these (G, N) values."""
        sums = [cells.sums(values * self.weights) for cells in self.categories]
        if len(sums) == 1:
            return [sums[0] / self._sizes[0]]
        # One system serves all groups, so each is brought to the same size first.
        length = np.sqrt((values * values * self.weights).sum(axis=1))
        length = np.where(length > 0, length, 1)
        lengths = np.concatenate([length[cells.owners] for cells in self.categories])
        scaled = self._solve(np.nan_to_num(np.concatenate(sums) / self._roots / lengths))
        return np.split(scaled * lengths / self._roots, self._starts[1:])

    @cached_property
    def _roots(self) -> Floats:
        return np.sqrt(np.concatenate(self._sizes))

    @cached_property
    def _starts(self) -> Ints:
        """Of each category, among the cells of all."""
        return np.cumsum([0, *(len(cells.keys) for cells in self.categories[:-1])])

    @cached_property
    def _normal_equations(self) -> "csr_array":
        """Of a flag for each cell, scaled to a unit diagonal."""
        from scipy.sparse import csr_array

        places = [cells.of_rows.ravel() + start for cells, start in zip(self.categories, self._starts, strict=True)]
        columns = np.column_stack(places)
        entries = np.sqrt(self.weights).reshape(-1, 1) / self._roots[columns]
        flags = csr_array((entries.ravel(), columns.ravel(), np.arange(0, columns.size + 1, len(places))))
        return csr_array(flags.T @ flags)

    def _solve(self, target: Floats) -> Floats:
        """Conjugate gradients are quick unless the levels overlap only as a long chain does, which factors cheaply."""
        from scipy.sparse import eye_array
        from scipy.sparse.linalg import cg, splu

        system = self._normal_equations
        solution, is_unfinished = cg(system, target, rtol=0, atol=_TOLERANCE, maxiter=_MOST_STEPS)
        if is_unfinished:
            factors = splu((system + _RIDGE * eye_array(len(target))).tocsc(), permc_spec="MMD_AT_PLUS_A")
            for _ in range(_REFINEMENTS):
                solution += factors.solve(target - system @ solution)
        return np.asarray(solution)

    def at_rows(self, effects: list[Floats]) -> Floats:
        return np.asarray(sum(effect[cells.of_rows] for cells, effect in zip(self.categories, effects, strict=True)))

    def at_points(self, effects: list[Floats], at: Points) -> Floats:
        """(G, M). A point that names no level gets the average one."""
        total = np.zeros(at[self.categories[0].variable.column].shape)
        for cells, effect, size in zip(self.categories, effects, self._sizes, strict=True):
            place, is_known = cells.find(at)
            average = np.bincount(cells.owners, effect * size) / np.bincount(cells.owners, size)
            total += np.where(is_known, effect[place], average[:, None])
        return total

    def variance_at(self, at: Points | None = None) -> Floats:
        """(G, M): what the levels' own means add to a fitted value's variance, over that of an error.

        It is exact for one category, and for several that are balanced. Without points, it is at the rows.
        """
        total = np.zeros((len(self.weights), 1))
        for cells, size in zip(self.categories, self._sizes, strict=True):
            place, is_known = cells.find(at) if at else (cells.of_rows, True)
            total = total + np.where(is_known, 1 / size[place] - 1 / self.weights.sum(axis=1, keepdims=True), 0)
        return total

    @cached_property
    def rank(self) -> Ints:
        """(G,): the coefficients that the levels stand for, beside the intercept."""
        groups, first = len(self.weights), self.categories[0]
        rank = np.bincount(first.owners, minlength=groups) - 1
        for place, cells in enumerate(self.categories[1:], 1):
            # Each set of levels that shares no row with the others costs one (Abowd, Creecy and Kramarz, 2002).
            redundant = np.max([_separate_sets(earlier, cells) for earlier in self.categories[:place]], axis=0)
            rank += np.bincount(cells.owners, minlength=groups) - redundant
        return rank


def _separate_sets(one: Cells, other: Cells) -> Ints:
    from scipy.sparse import coo_array
    from scipy.sparse.csgraph import connected_components

    count = len(one.keys) + len(other.keys)
    ends = one.of_rows.ravel(), other.of_rows.ravel() + len(one.keys)
    _, sets = connected_components(coo_array((np.ones(len(ends[0])), ends), shape=(count, count)), directed=False)
    firsts = np.unique(sets[: len(one.keys)], return_index=True)[1]
    return np.bincount(one.owners[firsts], minlength=len(one.of_rows))

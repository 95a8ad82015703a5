"""How a spare label divides each group's rows, and whether it does so by more than chance."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np
import polars as pl

from fitsheet.fit.spare.refits import SampleFit
from fitsheet.stats.algebra import Floats, Ints
from fitsheet.stats.distributions import f_tail
from fitsheet.tables.spare import SpareLabel

MOST_TRIED = 6
"""Of the labels that pass the screen, the likeliest that are fitted."""


@dataclass(frozen=True, eq=False)
class Strata:
    """A stratum is a level within a group. The rows that lack the label make one more."""

    fit: SampleFit
    label: SpareLabel

    @cached_property
    def codes(self) -> Ints:
        return self.label.codes[self.fit.places]

    @cached_property
    def of_rows(self) -> Ints:
        keys = self.fit.group * (self.codes.max() + 2) + self.codes + 1
        return np.asarray(pl.Series(keys).rank("dense").to_numpy() - 1, np.int64)

    @cached_property
    def sizes(self) -> Ints:
        return np.bincount(self.of_rows)

    @cached_property
    def owners(self) -> Ints:
        owners = np.zeros(len(self.sizes), np.int64)
        owners[self.of_rows] = self.fit.group
        return owners

    @cached_property
    def count(self) -> Ints:
        """(G,): of each group's strata."""
        return np.bincount(self.owners)

    def within(self, values: Floats) -> Floats:
        """(N,) values, less the mean of their stratum."""
        return np.asarray(values - (np.bincount(self.of_rows, values) / self.sizes)[self.of_rows])

    def clustered_variance(self, influence: Floats) -> Floats:
        """From each row's share of an error (N, k) to that error's variance (G, k), if a stratum errs as one."""
        return np.column_stack([np.bincount(self.owners, np.bincount(self.of_rows, one) ** 2) for one in influence.T])

    def share(self, values: Floats) -> Floats:
        """(G,): of their variation in each group, that which lies between its strata."""
        total, inside = self._squares(values)
        return np.asarray(np.nan_to_num(1 - inside / total))

    def p_values(self, ranks: Floats) -> tuple[Floats, float]:
        """That the strata differ in these `ranks_in_groups`: in each group, and anywhere (Kruskal and Wallis, 1952)."""
        total, inside = self._squares(ranks)
        is_tested = (self.count > 1) & (self.count < self.fit.n) & (total > 0)
        if not is_tested.any():
            return np.ones(len(total)), 1.0
        parts = np.stack([np.maximum(total - inside, 0), inside, self.count - 1, self.fit.n - self.count])
        between, inside, spent, left = np.column_stack([parts, parts[:, is_tested].sum(axis=1)])
        *each, pooled = np.nan_to_num(f_tail(between / spent / (inside / left), spent.astype(np.int64), left), nan=1)
        p = np.where(is_tested, each, 1)
        return p, 2 * min(pooled, is_tested.sum() * p.min())

    def _squares(self, values: Floats) -> tuple[Floats, Floats]:
        return self.fit.sums(centred(self.fit, values) ** 2), self.fit.sums(self.within(values) ** 2)


def centred(fit: SampleFit, values: Floats) -> Floats:
    return np.asarray(values - (fit.sums(values) / fit.n)[fit.group])


def ranks_in_groups(fit: SampleFit, values: Floats) -> Floats:
    """From 0 to 1. Unlike the values, they let no wild row make a level look special."""
    rows = pl.DataFrame({"group": fit.group, "value": values})
    return np.asarray(rows.select(pl.col("value").rank().over("group")).to_series().to_numpy() / fit.n[fit.group])

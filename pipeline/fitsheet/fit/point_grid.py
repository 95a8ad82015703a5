"""Lays a batch's points to predict at into (G, M) arrays."""

from dataclasses import dataclass

import numpy as np
import polars as pl

from fitsheet.stats.algebra import Floats, Ints


@dataclass(frozen=True)
class PointGrid:
    groups: int
    cells: tuple[Ints, Ints]
    """Each point's group, and its place within that."""

    @classmethod
    def of(cls, points: pl.DataFrame, groups: int) -> "PointGrid":
        return cls(groups, (points["owner"].to_numpy(), points["place"].to_numpy()))

    def spread_out(self, values: pl.Series, padding: float = np.nan) -> Floats:
        wide = np.full((self.groups, self.cells[1].max() + 1), padding, dtype=np.float64)
        wide[self.cells] = values.to_numpy()
        return wide

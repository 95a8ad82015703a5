"""A finished forecast, and the sums of its periods."""

from collections.abc import Sequence
from dataclasses import dataclass, fields
from typing import NamedTuple

import numpy as np

from fitsheet.stats.algebra import Flags, Floats, Ints


class Span(NamedTuple):
    estimate: Floats
    low: Floats
    high: Floats


@dataclass(frozen=True)
class Outlook:
    """(G, M), in y's units, unless a field says otherwise."""

    steps: Ints
    """How many periods ahead each point lies."""
    estimate: Floats
    low: Floats
    high: Floats
    width: Floats
    """Of the interval, before y's bounds cut it."""
    responses: Floats
    """(G, H): the share of an error that is still there 0, 1, ... periods later."""
    shared: Floats
    """The share of each point's variance that is common to all the points."""
    unfinished: Flags
    """(G,): the latest period was left out."""
    usual: Floats
    """(G,): what a whole such period would have been."""
    steady: Floats
    """(G, T): the past without its gaps, its spikes and the effects of its regressors."""

    @staticmethod
    def joined(parts: Sequence["Outlook"]) -> "Outlook":
        return Outlook(*(np.concatenate([getattr(part, field.name) for part in parts]) for field in fields(Outlook)))

    def take(self, groups: Ints) -> "Outlook":
        return Outlook(*(getattr(self, field.name)[groups] for field in fields(Outlook)))

    def total(self, chosen: Flags) -> Span:
        """(G,): the sum of the chosen points. Its errors cancel only as far as they do not carry over."""
        groups, horizon = self.responses.shape
        estimate, low, high, width = (
            np.where(chosen, values, 0) for values in (self.estimate, self.low, self.high, self.width)
        )
        own_size = np.take_along_axis(np.sqrt(np.cumsum(self.responses**2, axis=1)), self.steps - 1, 1)
        cells = np.arange(groups)[:, None] * horizon + self.steps - 1
        loads = np.where(chosen, width * np.sqrt(1 - self.shared) / own_size, 0)
        by_step = np.bincount(cells.ravel(), loads.ravel(), groups * horizon).reshape(groups, horizon)
        # Each period's error reaches all the later points: a correlation, which the Fourier transform makes quick.
        waves = np.fft.rfft(by_step, 2 * horizon) * np.fft.rfft(self.responses, 2 * horizon).conj()
        reached = np.fft.irfft(waves)[:, :horizon]
        common = np.where(chosen, width * np.sqrt(self.shared), 0).sum(axis=1)
        uncancelled = np.sqrt(np.vecdot(reached, reached) + common**2)
        uncancelled = np.minimum(uncancelled / np.maximum(width.sum(axis=1), np.finfo(np.float64).tiny), 1)

        total, half = estimate.sum(axis=1), width.sum(axis=1) / 2
        # A sum is less lopsided than its parts, by as much as they cancel.
        lean = uncancelled * ((high + low).sum(axis=1) / 2 - total)
        lowest = np.maximum(total - uncancelled * (half - lean), low.sum(axis=1))
        return Span(total, lowest, np.minimum(total + uncancelled * (half + lean), high.sum(axis=1)))

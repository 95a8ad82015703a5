"""Finds subtotals that no word gives away, such as a region above its towns, by the way they divide a whole table."""

import numpy as np
from numpy.typing import NDArray

ROUNDING = 0.003
"""How far a published total may lie from the sum of its rounded parts."""
_FEWEST_SECTIONS = 2
_ROUND_STEP, _FEWEST_ROUND_SECTIONS = 5, 4  # Budgets and doses such as 100, 40 and 60 often add up by chance.
_FEWEST_ROWS_PER_SECTION = 3  # With its subtotal.
_SMALLEST_TELLING_SUM = 20


def section_sums(values: NDArray[np.float64]) -> list[int]:
    """The indexes of the subtotals, if every row but a grand total is one or is summed by one. They head or close."""
    if len(values) < _FEWEST_SECTIONS * _FEWEST_ROWS_PER_SECTION or values.min() < 0:
        return []
    is_round = (values % _ROUND_STEP == 0).all()
    fewest = _FEWEST_ROUND_SECTIONS if is_round else _FEWEST_SECTIONS
    for order in (np.arange(len(values)), np.arange(len(values))[::-1]):
        for start in (0, 1):
            heads = _heads(values[order[start:]])
            is_likely = fewest <= len(heads) <= len(values) / _FEWEST_ROWS_PER_SECTION
            if is_likely and len(np.unique(values)) > len(values) / 2:
                return sorted(order[start:][heads].tolist())
    return []


def _heads(values: NDArray[np.float64]) -> list[int]:
    running = np.cumsum(values)
    heads, head = [], 0
    while head < len(values):
        target, slack = running[head] + values[head], ROUNDING * values[head]
        first, end = np.searchsorted(running, [target - slack, target + slack])
        if first == end or values[head] < _SMALLEST_TELLING_SUM:
            return []
        nearest = first + np.abs(running[first:end] - target).argmin()
        heads.append(head)
        head = int(np.searchsorted(running, running[nearest], side="right"))
    return heads

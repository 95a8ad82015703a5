"""Figures that stand in one column or row of a table."""

import math
import statistics
from collections.abc import Sequence

from fitsheet.language.numbers import Numbers

_MOST_DECIMALS = 7
LARGEST_PLAIN = 1e13  # From here `Numbers` writes a power of ten.
_MANY_DECIMALS, _LARGE = 3, 1e4  # Together they would make figures of nine digits or more.


def digits_alike(values: Sequence[float], digits: int) -> list[int]:
    """The digits that bring each to the decimal place of the largest: "$74 to $187", not "$73.62 to $187"."""
    if not all(0 < abs(value) < math.inf for value in values):
        return [digits for _ in values]
    powers = [math.floor(math.log10(abs(value))) for value in values]
    return [max(1, digits - max(powers) + power) for power in powers]


def digits_showing(differences: Sequence[float | None], values: Sequence[float | None]) -> int:
    """For `aligned` to leave two digits of the differences, which are among the values, however close the rest are."""
    small, usual = _sizes(differences), _sizes(values)
    return max(3, _usual_power(usual) - _usual_power(small) + 2) if small else 3


def _sizes(values: Sequence[float | None]) -> list[float]:
    return [abs(value) for value in values if value and math.isfinite(value)]


def _usual_power(sizes: Sequence[float]) -> int:
    return math.floor(math.log10(statistics.median_low(sizes)))


def aligned(values: Sequence[float | None], numbers: Numbers, digits: int = 3) -> list[str]:
    """The same decimals for all, so that they line up, unless their sizes are too far apart for that."""
    sizes = _sizes(values)
    if not sizes:
        return [numbers.number(value) for value in values]
    decimals = max(0, digits - 1 - _usual_power(sizes))
    if decimals > _MOST_DECIMALS or max(sizes) >= LARGEST_PLAIN or (decimals > _MANY_DECIMALS and max(sizes) > _LARGE):
        return [numbers.number(value, digits) for value in values]
    while decimals and all(math.isclose(size, round(size, decimals - 1), rel_tol=1e-12) for size in sizes):
        decimals -= 1
    unseen = 10.0 ** -(decimals + 2)  # Would pass for an exact zero.
    return [numbers.number(v) if v and abs(v) < unseen else numbers.fixed(v, decimals) for v in values]

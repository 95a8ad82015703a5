"""An intervention's difference: which values it can take, and when its interval is too wide to mean anything."""

from collections.abc import Mapping
from typing import Any

import numpy as np

from fitsheet.stats.algebra import Floats
from fitsheet.tables.dataset import Study

# An interval clear of zero can be wide and still say much, as "75% to 95% lower" does.
LEEWAY_IF_CLEAR = 5
_OF_A_WHOLE = 0.25  # An interval that reaches so far each way holds half of all that a share can be.


def within_bounds(path: Mapping[str, Floats], study: Study) -> dict[str, Floats]:
    """Columns of `TRACES`, with the difference taken from the bounded `base` and the interval cut to what is possible.

    The interval is stretched by as much as the estimate moves, and never shifted, so no possible value leaves it.
    """
    floor, ceiling, _ = study.lessons.bounds
    actual, free = path["actual"], path["reported_estimate"]
    count = 1 if study.is_averaged else np.maximum(path["rows"], 1)
    estimate = np.where(free == 0, 0, actual - path["base"])
    low = path["reported_low"] + np.minimum(estimate - free, 0)
    high = path["reported_high"] + np.maximum(estimate - free, 0)
    low, high = np.clip([low, high], actual - ceiling * count, actual - floor * count)
    return {**path, "reported_estimate": estimate, "reported_low": low, "reported_high": high}


def vagueness(total: Mapping[str, Any], study: Study) -> Floats:
    """Half the interval over the size of y itself, so that it is too wide from 1. For a row of `TOTALS`, or arrays."""
    actual, base, low, high, rows = (
        np.asarray(total[name], np.float64) for name in ("actual", "base", "reported_low", "reported_high", "rows")
    )
    y, count = study.model.response, 1 if study.is_averaged else rows
    size = np.maximum(np.abs(actual), np.abs(base))
    if y.low < 0:
        size = np.maximum(size, count * y.span)  # Gains and losses may add up to nothing.
    leeway = np.where((low > 0) | (high < 0), LEEWAY_IF_CLEAR, 1)
    with np.errstate(all="ignore"):
        size = np.minimum(size, count * _OF_A_WHOLE * study.lessons.bounds.ceiling)
        return np.where(high == low, 0, (high - low) / 2 / (leeway * size))

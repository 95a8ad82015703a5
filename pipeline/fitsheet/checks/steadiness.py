"""Keeps a group's last verdict while the finding that would change it is near its limit."""

import numpy as np

from fitsheet.checks.finding import Grade
from fitsheet.stats.algebra import Floats, Ints

# In the Texas replay, most months move even the backtest's error, the most restless measure, by less than this factor.
NEAR = 1.25


def verdict_of(grade: Ints) -> Ints:
    """Places in `VERDICTS`."""
    return np.maximum(grade - Grade.HARMLESS, 0)


def steadied(grade: Ints, harm: Floats, ruin: Floats, last_verdict: Ints, last_check: Ints) -> Ints:
    """(G, checks): the grades as they bear on the verdict. `last_verdict` and `last_check` are from `LastVerdicts`."""
    last = np.where(last_verdict < 0, -1, Grade.HARMLESS + last_verdict)[:, None]
    was_the_reason = np.arange(grade.shape[1]) == last_check[:, None]
    standing = grade.copy()
    for level, strength in ((Grade.SEVERE, ruin), (Grade.WARNING, harm)):
        is_barely_past = (standing == level) & (strength >= 1) & (strength < NEAR)
        standing[is_barely_past & (last >= 0) & (last < level)] = level - 1
        is_barely_short = (standing < level) & (strength > 1 / NEAR) & (strength < 1)
        is_needed = (standing.max(axis=1, keepdims=True) < level) & (last >= level)
        standing[is_barely_short & was_the_reason & is_needed] = level
    return standing

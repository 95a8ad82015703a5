"""What a check is, and what it returns for a batch of groups."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from enum import IntEnum
from typing import Any

import numpy as np
from numpy.typing import NDArray

from fitsheet.batch.fitted import Fitted
from fitsheet.checks.stakes import all_of
from fitsheet.config.model import CheckSettings
from fitsheet.model import Model
from fitsheet.stats.algebra import Flags, Floats
from fitsheet.tables.evidence import Evidence, EvidenceLog, NotChecked, Obstacle, OfTheLine
from fitsheet.tables.report_input import CheckTitle


class Grade(IntEnum):
    PASS = 0
    SKIPPED = 1
    NOTE = 2
    ALLOWED_FOR = 3
    """A warning that the intervals allow for, so it leaves its group sound."""
    HARMLESS = 4
    """A warning that could not change what the report claims, so it too leaves its group sound."""
    WARNING = 5
    SEVERE = 6
    """It makes its group unreliable."""


class Findings:
    """One finding per group. Each starts as a pass, and the first grade that a group is given stands."""

    def __init__(self, fitted: Fitted, log: EvidenceLog) -> None:
        groups = len(fitted.batch)
        self._fitted, self._log = fitted, log
        self.grade = np.full(groups, Grade.PASS)
        self.evidence = np.zeros(groups, dtype=np.int64)
        self.measured, self.threshold = np.full(groups, np.nan), np.nan
        self.urgency = np.zeros(groups)
        self.harm, self.ruin = np.zeros(groups), np.zeros(groups)
        """How near `weigh` came to a WARNING and to a SEVERE one, which each start at 1."""
        self.doubted = np.zeros(fitted.slopes.shape)
        """(G, k): a p-value that a slope's own must not undercut, where the check withdraws the claim."""
        self.is_curved = np.zeros(fitted.slopes.shape, np.bool_)
        """(G, k): y changes with this x along a curve, so a slope near zero does not show that it has no effect."""

    def measure(self, measured: Floats, threshold: float, urgency: Floats) -> None:
        """`urgency`, from 0 to 1, ranks findings of one grade. Each check's scale is a judgement of its harm."""
        self.measured, self.threshold, self.urgency = measured, threshold, np.nan_to_num(urgency)

    def add(
        self, grade: Grade, where: Flags | bool, seen: Callable[[int], Evidence], alike: Sequence[NDArray[Any]] = ()
    ) -> None:
        """`seen` takes a group's place in the batch. It is asked once for all groups that agree in `alike`."""
        if (chosen := np.flatnonzero(where & (self.grade == Grade.PASS))).size:
            self.grade[chosen] = grade
            self.evidence[chosen] = self._log.add_each(chosen, seen, alike)

    def weigh(
        self,
        fault: Floats | Flags,
        harm: Floats,
        seen: Callable[[int], Evidence],
        ruin: Floats | Flags | float = 0,
        alike: Sequence[NDArray[Any]] = (),
    ) -> None:
        """Warn of a `fault`. It calls for caution if it does `harm` to a claim, and with `ruin` it overturns one.

        Each is a ratio to its own limit, as in `stakes.py`, so that a verdict can be kept while they are near 1.
        """
        # A fault that is only just past one limit may be far past another.
        is_open = (self.grade == Grade.PASS) | (self.harm >= 1)
        harm = all_of(fault, harm, is_open)
        ruin = all_of(harm, ruin)
        self.harm, self.ruin = np.maximum(self.harm, harm), np.maximum(self.ruin, ruin)
        for grade, strength in ((Grade.SEVERE, ruin), (Grade.WARNING, harm), (Grade.HARMLESS, all_of(fault))):
            self.add(grade, strength >= 1, seen, alike)

    def set_aside(self, where: Flags) -> None:
        """These groups are judged by their forecast, so a fault of their line is a note."""
        chosen, entries = np.flatnonzero(where & (self.grade >= Grade.NOTE)), self._log.entries
        self.grade[chosen] = Grade.NOTE
        self.harm[where] = self.ruin[where] = 0
        self.evidence[chosen] = self._log.add_each(
            chosen, lambda g: OfTheLine(entries[self.evidence[g] - 1]), [self.evidence]
        )

    def skip(self, where: Flags | bool, obstacle: Obstacle) -> None:
        chosen = where & (self.grade == Grade.PASS)
        self.grade[chosen], self.evidence[chosen] = Grade.SKIPPED, self._log.add(NotChecked(obstacle))

    def skip_unjudged(self) -> bool:
        """Skip the groups whose residuals say nothing. True if that is all of them."""
        solution = self._fitted.solution
        self.skip(solution.exact, "exact")
        self.skip(~solution.judged, "few_rows")
        return not solution.judged.any()


def interval_grade(model: Model) -> Grade:
    """The grade of a fault that harms only the classical intervals."""
    return Grade.ALLOWED_FOR if model.intervals == "auto" else Grade.WARNING


@dataclass(frozen=True)
class Check:
    name: str
    title: CheckTitle
    run: Callable[[Fitted, CheckSettings, Findings], None]
    method: Callable[[CheckSettings], str]
    """For the manual: how it decides, with the thresholds and the source."""
    needs_time: bool = False
    needs_labels: bool = False
    """It tries the unused label columns. Where there are none, a report need not say that it was skipped."""
    bears_on_forecast: bool = False
    applies: Callable[[Model], bool] = lambda model: True
    """Where it does not, a report need not say that it was skipped."""
    is_extra: bool = False
    """Where it does not apply, the findings table has no row for it either."""

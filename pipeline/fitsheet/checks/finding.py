"""What a check is, and what it returns for a batch of groups."""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np

from fitsheet.batch.fitted import Fitted
from fitsheet.config.model import CheckSettings
from fitsheet.language import Vocabulary
from fitsheet.stats.algebra import Flags, Floats

PASS, SKIPPED, NOTE, ALLOWED_FOR, WARNING, SEVERE = range(6)
"""Grades. A warning that the intervals allow for leaves its group sound; a severe one makes it unreliable."""
LEVELS = ("pass", "skipped", "note", "warning", "warning", "warning")

Text = str | Callable[[int], str]
"""A sentence, or a function from a group's place in the batch to its sentence."""


class Findings:
    """One finding per group. Each starts as a pass, and the first statement made of a group stands."""

    def __init__(self, fitted: Fitted) -> None:
        groups = len(fitted.batch)
        self._fitted = fitted
        self.grade = np.zeros(groups, dtype=np.int64)
        self.texts: list[str | None] = [None]
        self.message, self.advice = np.zeros(groups, dtype=np.int64), np.zeros(groups, dtype=np.int64)
        self.measured, self.threshold = np.full(groups, np.nan), np.nan
        self.weight = np.zeros(groups)
        """From 0 to 1: ranks groups that have the same grade."""
        self.doubted: Floats | None = None
        """(G, k): a p-value that a slope's own must not undercut, where the check withdraws the claim."""

    def measure(self, measured: Floats, threshold: float, weight: Floats | None = None) -> None:
        self.measured, self.threshold = measured, threshold
        self.weight = np.nan_to_num(1 - 1 / (1 + np.abs(measured) / threshold) if weight is None else weight)

    def say(self, grade: int, where: Flags | bool, message: Text, advice: Text | None = None) -> None:
        chosen = np.flatnonzero(where & (self.grade == PASS))
        self.grade[chosen] = grade
        for places, text in ((self.message, message), (self.advice, advice)):
            if isinstance(text, str):
                places[chosen] = len(self.texts)
                self.texts.append(text)
            elif text is not None:
                places[chosen] = len(self.texts) + np.arange(len(chosen))
                self.texts += map(text, chosen.tolist())

    def warn(self, where: Flags, severe: Flags, message: Text, advice: Text) -> None:
        self.say(SEVERE, where & severe, message, advice)
        self.say(WARNING, where, message, advice)

    def skip_unjudged(self) -> bool:
        """Skip the groups whose residuals say nothing. True if that is all of them."""
        solution = self._fitted.solution
        self.say(SKIPPED, solution.exact, "The fit is exact, so there are no errors to check.")
        self.say(SKIPPED, ~solution.judged, "Too few rows to judge.")
        return not solution.judged.any()

    def skip_untimed(self) -> "Findings":
        self.say(SKIPPED, True, "Not a time series.", "If the rows follow one another in time, set `model.time`.")
        return self


@dataclass(frozen=True)
class Check:
    name: str
    title: str
    question: str
    method: Callable[[CheckSettings], str]
    """How it decides, with the thresholds in force and the source."""
    run: Callable[[Fitted, Vocabulary], Findings]
    needs_time: bool = False

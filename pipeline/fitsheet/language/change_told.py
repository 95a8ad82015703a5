"""An intervention's row of `TOTALS` in words: a sum, or an average where y does not add up."""

import math
from dataclasses import dataclass

from fitsheet.language.differences_told import ToldDifference, direction
from fitsheet.tables.interventions import vagueness

TOO_WIDE = "too wide to mean anything"
_NEGLIGIBLE = 0.001  # Of the interval's reach. So small a figure may be shown as zero.


@dataclass(frozen=True)
class ToldChange(ToldDifference):
    """Its `amount` is that of a difference; `levels` gives the two figures that differ."""

    @property
    def is_vague(self) -> bool:
        """Neither the difference nor its interval is then worth quoting."""
        return bool(vagueness(self.total, self.words.study) >= 1)

    @property
    def size(self) -> str:
        """Such as "17% higher"."""
        return f"{self.share} {direction(self.estimate)}" if self.share else self.directed(self.estimate)

    @property
    def directed_span(self) -> str:
        return TOO_WIDE if self.is_vague else super().directed_span

    def rounded(self, value: float, parts: int = 1) -> float:
        if parts > 1 or not self.estimate:
            return super().rounded(value, parts)
        decimals = self._decimals if abs(value) == abs(self.estimate) else self._fewest_decimals
        return round(value, decimals) or float(f"{value:.1g}")

    @property
    def levels(self) -> tuple[str, str]:
        """The actual and the baseline, rounded so that one less the other is the difference as it is shown."""
        if not self.estimate:
            return (self.words.y_amount(self.total["actual"]),) * 2
        actual = round(self.total["actual"], self._decimals)
        base = round(actual - self.rounded(self.estimate), self._decimals)
        return self.written(actual), self.written(base)

    @property
    def _fewest_decimals(self) -> int:
        """Those of any sum, or more where the actual or the baseline would be rounded away."""
        decimals = _decimals_for(self.precision, 2)
        for level in (self.total["actual"], self.total["base"]):
            if abs(level) > _NEGLIGIBLE * self.precision:
                decimals = max(decimals, _decimals_for(level, 2))
        return decimals

    @property
    def _decimals(self) -> int:
        return max(self._fewest_decimals, _decimals_for(self.estimate, 1))


def _decimals_for(value: float, digits: int) -> int:
    return digits - 1 - math.floor(math.log10(abs(value)))

"""What a chart shows, for a reader who cannot see it."""

from collections.abc import Mapping
from typing import Any

from fitsheet.language.wording import Wording
from fitsheet.model import Slope, Variable

_SUBJECTS = {
    "fit": "{y} against {x}, with the fitted line",
    "over_time": "Actual and fitted {y} over time",
    "actual_against_fitted": "Actual against fitted {y}",
    "thumbnail": "The fit in small",
    "residuals": "Residuals against fitted values",
    "residuals_over_time": "Residuals over time",
    "normal_quantiles": "Standardised residuals against the quantiles of a normal distribution",
    "influence": "Cook’s distance against leverage",
}


class Captions(Wording):
    def of_group(self, chart: str, facts: Mapping[str, Any], x: Variable | None = None) -> str:
        """`facts` is the group's row of its table, with its label."""
        count = self.numbers.count
        subject = _SUBJECTS[chart].format(y=self.y, x=x and x.label)
        outliers = count(facts["outlier_count"], "outlier")
        influential = count(facts["influential_count"], "influential row")
        return f"{subject}: {facts['label']}, {count(facts['n'], 'row')}, with {outliers} and {influential}."

    def of_lines(self, groups: int) -> str:
        return f"{self.y} against {self.model.x[0].label}, with the fitted line of each of {groups} groups."

    def of_slopes(self, groups: int, lowest: str, highest: str) -> str:
        return f"The slopes of {groups} groups in order, from {lowest} to {highest}."

    def of_histogram(self, groups: int, figure: str, lower_quartile: float, upper_quartile: float) -> str:
        lower, upper = self.numbers.number(lower_quartile), self.numbers.number(upper_quartile)
        return f"Histogram over {groups} groups of {figure}: half lie between {lower} and {upper}."

    def of_runs(self, runs: int, slope: Slope, first: float | None, last: float | None) -> str:
        sizes = f"from {self.effect(slope, first)} to {self.effect(slope, last)}"
        return f"The slope over the last {runs} runs, {sizes} {self.step(slope)}."

    def run_tip(self, day: str, slope: Slope, estimate: float | None) -> str:
        return f"{day}: {self.effect(slope, estimate)} {self.step(slope)}"

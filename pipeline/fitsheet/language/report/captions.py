"""What a chart shows, for a reader who cannot see it."""

from collections.abc import Sequence

from fitsheet.language.report.phrases import Phrases, Record
from fitsheet.model import Slope, Variable

_SUBJECTS = {
    "fit": "{y} against {x}, with the fitted line",
    "levels": "{y} for each level of {x}, with the differences from the baseline",
    "over_time": "Actual and fitted {y} over time",
    "actual_against_fitted": "Actual against fitted {y}",
    "thumbnail": "The fit in small",
    "residuals": "Residuals against fitted values",
    "residuals_over_time": "Residuals over time",
    "normal_quantiles": "Standardised residuals against the quantiles of a normal distribution",
    "influence": "Cook’s distance against leverage",
}


def of_group(words: Phrases, chart: str, facts: Record, x: Variable) -> str:
    """`facts` is the group's row of its table, with its label."""
    count = words.numbers.count
    subject = _SUBJECTS[chart].format(y=words.y, x=x.label)
    flagged = f"{count(facts['outlier_count'], 'outlier')} and {count(facts['influential_count'], 'influential row')}"
    return f"{subject}: {facts['label']}, {count(facts['n'], 'row')}, with {flagged}."


def of_forecast(words: Phrases, subject: str, periods: int) -> str:
    return f"Recent {words.y} and the forecast for {words.numbers.count(periods, 'period')}: {subject}."


def of_lines(words: Phrases, groups: int) -> str:
    return f"{words.y} against {words.model.x[0].label}, with the fitted line of each of {groups} groups."


def of_slopes(groups: int, lowest: str, highest: str) -> str:
    return f"The slopes of {groups} groups in order, from {lowest} to {highest}."


def of_histogram(words: Phrases, groups: int, figure: str, lower_quartile: float, upper_quartile: float) -> str:
    lower, upper = words.numbers.number(lower_quartile), words.numbers.number(upper_quartile)
    return f"Histogram over {groups} groups of {figure}: half lie between {lower} and {upper}."


def of_runs(words: Phrases, slope: Slope, runs: Sequence[Record]) -> str:
    first, last = (words.effect(slope, run["estimate"]) for run in (runs[0], runs[-1]))
    return f"The slope over the last {len(runs)} runs, from {first} to {last} {words.step(slope)}."


def run_tip(words: Phrases, slope: Slope, run: Record) -> str:
    return f"{words.day(run['run_time'])}: {words.effect(slope, run['estimate'])} {words.step(slope)}"


def of_unfitted(words: Phrases, label: str) -> str:
    return f"{words.y} in the rows of {label}, which could not be fitted."

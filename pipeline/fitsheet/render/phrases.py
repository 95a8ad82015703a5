"""The report's own wording, on top of what it shares with the findings. It claims association, never cause."""

import math
from collections.abc import Iterable
from datetime import datetime
from functools import cached_property
from typing import Any

from babel.dates import format_date

from fitsheet.language import Vocabulary
from fitsheet.language.numbers import UNDEFINED
from fitsheet.render import theme
from fitsheet.render.text import shorten

Record = dict[str, Any]

VERDICT_SIGNS = {"sound": "●", "caution": "▲", "unreliable": "■", "skipped": "○"}
RISKS = {"none": "In range", "gap": "In a gap", "hidden": "Unseen combination", "outside": "Outside the data"}
CHANGE_KINDS = {
    "new_group": "New group",
    "missing_group": "Group gone",
    "slope_moved": "Slope moved",
    "verdict_changed": "Verdict changed",
    "new_outlier": "New outlier",
    "cleared_outlier": "Outlier cleared",
    "revised_rows": "Rows revised",
    "off_forecast": "Off forecast",
    "model_changed": "Model changed",
}
_FAULTS = {
    "sample_size": "Too little data",
    "linearity": "Curved",
    "independence": "Errors carry over",
    "normality": "Errors not normal",
    "equal_variance": "Unequal spread",
    "influence": "Influential rows",
    "backtest": "Poor forecasts",
}
_FREQUENCIES = {
    "hour": "hourly",
    "day": "daily",
    "week": "weekly",
    "month": "monthly",
    "quarter": "quarterly",
    "year": "yearly",
    "irregular": "irregular",
}
_MOST_VALUES_NAMED, _LONGEST_HEADING = 3, 170


def listed(names: Iterable[str], most: int = 6, joint: str = "and") -> str:
    """ "a, b and c", or "a, b, c and 4 more"."""
    *others, last = items = list(names)
    if len(items) > most:
        others, last = items[: most - 1], f"{len(items) - most + 1:,} more"
    return f"{', '.join(others)} {joint} {last}" if others else last


def verdict_text(verdict: str) -> str:
    return f"{VERDICT_SIGNS[verdict]}\N{NO-BREAK SPACE}{verdict.capitalize()}"


def fault(check: str, title: str) -> str:
    """What to call a check's warning. Some titles name the assumption, and "▲ Equal spread" would say the opposite."""
    return _FAULTS.get(check, title)


def naive_guess(method: str) -> str:
    return "repeating the last cycle" if method.startswith("seasonal") else "repeating the last value"


class Phrases(Vocabulary):
    @cached_property
    def accent(self) -> str:
        return theme.palette(self.study.config.report.accent).accent

    @cached_property
    def level(self) -> str:
        return f"{self.numbers.number(round(100 * self.settings.confidence, 4))}%"

    @cached_property
    def is_all_time(self) -> bool:
        return self.settings.x == (self.settings.time,)

    @cached_property
    def has_other_terms(self) -> bool:
        return len(self.settings.x) > 1 or self.settings.trend or self.settings.season is not None

    @cached_property
    def adjustment(self) -> str:
        """What to add to y's name where it is drawn against one predictor."""
        if len(self.settings.x) > 1:
            return ", other terms held fixed"
        removed = ["trend"] * self.settings.trend + ["season"] * (self.settings.season is not None)
        return f", adjusted for {listed(removed)}" if removed else ""

    @cached_property
    def y(self) -> str:
        return self.label(self.settings.y)

    @cached_property
    def predictors(self) -> str:
        return listed((self.label(x) for x in self.settings.x), 4)

    @cached_property
    def title(self) -> str:
        against = "over time" if self.is_all_time else f"against {self.predictors}"
        return self.study.config.title or f"{self.y} {against}"

    @cached_property
    def slope_unit(self) -> str:
        return "%" if self.settings.y in self.settings.log else self.unit(self.settings.y)

    def heading(self, column: str, name: str = "") -> str:
        """A table heading with the column's unit."""
        name = name or shorten(self.label(column), theme.TABLE_TEXT, _LONGEST_HEADING)
        return f"{name} ({self.unit(column)})" if self.unit(column) else name

    def slope_title(self, x: str) -> str:
        return f"{self.y}, {self.slope_measure(x)}" if self.slope_unit else self.slope_measure(x)

    def slope_measure(self, x: str) -> str:
        return f"{self.slope_unit or self.y} {self.step(x)}"

    def signed_slope(self, x: str, slope: float, digits: int = 3) -> str:
        return "+" * (slope > 0) + self.slope(x, slope, digits)

    def slope_interval(self, x: str, coefficient: Record) -> str:
        return " to ".join(self.slope_pair(x, coefficient["reported_low"], coefficient["reported_high"]))

    def slope_pair(self, x: str, *ends: float | None) -> list[str]:
        """A range's ends to the same decimal place: "$74" and "$187", not "$73.62" and "$187"."""
        sizes = [abs(self.effect(x, end or 0)) for end in ends]
        if not all(0 < size < math.inf for size in sizes):
            return [self.slope(x, end) for end in ends]
        powers = [math.floor(math.log10(size)) for size in sizes]
        return [self.slope(x, end, max(1, 3 - max(powers) + power)) for end, power in zip(ends, powers, strict=True)]

    def direction(self, x: str, is_positive: bool) -> str:
        """A clause that can open a sentence once its first letter is raised."""
        if x == self.settings.time or self.study.kinds[x] != "number":
            along = "" if x == self.settings.time else f" by {self.label(x)}"
            return f"the trend in {self.y}{along} is {'upward' if is_positive else 'downward'}"
        return f"higher {self.label(x)} went with {'higher' if is_positive else 'lower'} {self.y}"

    def no_direction(self, x: str) -> str:
        if x == self.settings.time:
            return f"there is no clear trend in {self.y}"
        return f"there is no clear link between {self.label(x)} and {self.y}"

    def doubt(self, term: Record) -> str:
        """Why a slope is not claimed, as a clause."""
        x, low, high = self.settings.x[term["x_index"]], term["reported_low"], term["reported_high"]
        if low is None:
            return "these rows cannot say how sure the slope is"
        has_moved = term["p_value"] is not None and term["p_value"] < 1 - self.settings.confidence
        if x == self.settings.time and has_moved and term["interval_method"].startswith("ar1"):
            verb = "rose" if term["estimate"] > 0 else "fell"
            return f"over the period {self.y} {verb}, but too unevenly to call it a trend"
        if low <= 0 <= high:
            return self.no_direction(x)
        if term["q_value"] is not None and term["q_value"] <= 1 - self.settings.confidence:
            return f"the link with {self.label(x)} may be no more than a shared trend"
        return "among so many groups, chance could give a slope like this"

    def when(self, time: float | None, step: str | None) -> str:
        return UNDEFINED if time is None else self.moment(time, step)

    def frequency(self, step: str) -> str:
        """A `time_step` in words. That of a plain number is bare."""
        if step[-1].isdigit():
            if "year" not in (self.settings.time or "").lower():
                return f"in steps of {step}"
            step = "year" if step == "1" else f"{step} years"
        return _FREQUENCIES.get(step, f"every {step}")

    def rhythm(self, step: str | None) -> list[str]:
        """The frequency, where it is worth a mention."""
        return [text for text in [self.frequency(step)] if text != "in steps of 1"] if step else []

    def is_elasticity(self, x: str) -> bool:
        return x in self.settings.log and self.settings.y in self.settings.log

    def day(self, moment: datetime) -> str:
        return format_date(moment, "medium", locale=self.numbers.locale)

    def row_name(self, row: Record, step: str | None) -> str:
        """Its `id`, else its period, else its place in the input."""
        if row["row_label"] is not None:
            return str(row["row_label"])
        return self.when(row["time_value"], step) if self.settings.time else f"row {row['row']}"

    def flag_kind(self, flag: Record) -> str:
        outlier = "Known outlier" if flag["acknowledged"] is not None else "Outlier"
        if not flag["outlier"]:
            return "Influential"
        return f"{outlier}, influential" if flag["influential"] else outlier

    def flag_tip(self, flag: Record, step: str | None) -> str:
        name = self.row_name(flag, step)
        name = f"{self.label(self.settings.id)} {name}" if self.settings.id and flag["row_label"] is not None else name
        place = "" if name.startswith("row ") else f" (row {flag['row']})"
        actual, expected = (self.amount(self.settings.y, flag[key]) for key in ("y_value", "y_expected"))
        values = f"{self.y} {actual}, expected {expected}, at {self.point(flag, step)}"
        return f"{self.flag_kind(flag)}: {name}{place}. {values}."

    def prediction_tip(self, point: Record) -> str:
        fitted, low, high = (
            self.amount(self.settings.y, point[key]) for key in ("fitted", "reported_low", "reported_high")
        )
        risk = RISKS.get(point["extrapolation"], "")
        return f"Predicted at {self.point(point, None)}: {fitted} ({low} to {high}). {risk}."

    def point(self, record: Record, step: str | None, most: int = _MOST_VALUES_NAMED) -> str:
        """The predictors' values, with their names."""
        values = [
            f"{self.label(x)} = {self.value(x, record[f'x_{i}'], step)}" for i, x in enumerate(self.settings.x[:most])
        ]
        return ", ".join(values) + (", …" if len(self.settings.x) > most else "")


def sentence(clause: str) -> str:
    return f"{clause[0].upper()}{clause[1:]}."

"""What several parts of the report say alike."""

import math
from collections.abc import Sequence
from dataclasses import replace
from datetime import datetime
from typing import Any

from fitsheet.language.grammar import capitalised, listed
from fitsheet.language.report.alignment import digits_alike
from fitsheet.language.wording import Wording, level_name
from fitsheet.model import Level, Slope, Variable
from fitsheet.tables.evidence import RowName

Record = dict[str, Any]
"""One row of a table."""

RISKS = {"none": "In range", "gap": "In a gap", "hidden": "Unseen combination", "outside": "Outside the data"}
_FREQUENCIES = {
    "hour": "hourly",
    "day": "daily",
    "week": "weekly",
    "month": "monthly",
    "quarter": "quarterly",
    "year": "yearly",
    "irregular": "irregular",
}
_SMALLEST_P = 0.001


class Phrases(Wording):
    @property
    def adjustment(self) -> str:
        """What to add to y's name where it is drawn against one predictor."""
        if len(self.model.x) > 1:
            return ", other terms held fixed"
        if self.model.controls:
            return self.other_things_equal
        return f", adjusted for {listed(self.terms_of_time)}" if self.terms_of_time else ""

    @property
    def terms_of_time(self) -> list[str]:
        """Those that are held fixed."""
        return [name for name, term in (("trend", self.model.trend), ("season", self.model.season)) if term]

    @property
    def curve_with_others(self) -> str:
        """What R² is of, where x has a curve."""
        others = [*(one.label for one in (*self.model.x[1:], *self.model.controls)), *self.terms_of_time]
        curve = f"a curve in {self.model.x[0].label}"
        return f"the fit of {curve} together with {listed(others, 3)}" if others else curve

    @property
    def has_more_than_lines(self) -> bool:
        """The config asks about x with controls, or as a category, a bend or an effect over time."""
        return bool(self.model.controls) or not self.model.is_polynomial

    @property
    def other_things_equal(self) -> str:
        return ", other things equal" if self.model.controls else ""

    @property
    def predictors(self) -> str:
        return listed((x.label for x in self.model.x), 4)

    @property
    def title(self) -> str:
        return self.title_for(self.y)

    def title_for(self, responses: str) -> str:
        against = "over time" if self.model.is_all_time else f"against {self.predictors}"
        if all(x.is_category for x in self.model.x):
            against = f"by {self.predictors}"
        if self.model.intervention is not None:
            against = f"before and after {self.moment(self.model.intervention, None)}"
        if responses.partition(" ")[0].islower():  # A label such as pH keeps its case.
            responses = capitalised(responses)
        return self.study.config.title or f"{responses} {against}"

    def slope(self, term: str) -> Slope:
        """By its `term` in the tables."""
        slope = self.model.named[term]
        assert isinstance(slope, Slope)
        return slope

    def noun(self, slope: Slope) -> str:
        if isinstance(slope, Level):
            return "difference"
        if slope.is_elasticity:
            return "total elasticity" if slope.kind == "total" else "elasticity"
        return "total effect" if slope.kind == "total" else "slope"

    def level_name(self, level: Level) -> str:
        return level_name(level.variable, level.label)

    def slope_heading(self, slope: Slope) -> str:
        """Tells it from the model's other slopes."""
        if slope.side:
            return f"{slope.variable.label}, {slope.side} the bend"
        return f"{slope.variable.label}, in total" if slope.kind == "total" else self.subject(slope)

    def gap_title(self, name: str) -> str:
        """For an axis of differences in y."""
        return f"{name} (points)" if self.is_in_points else with_unit(name, self.model.response)

    @property
    def _effect_unit(self) -> str:
        if self.model.response.is_logged:
            return "%"
        return "points" if self.is_in_points else self.model.response.unit

    def slope_measure(self, slope: Slope) -> str:
        if isinstance(slope, Level):
            return f"{self._effect_unit or self.y} for {self.level_name(slope)} {self.step(slope)}"
        return f"{self._effect_unit or self.y} {self.step(slope)}"

    def slope_title(self, slope: Slope) -> str:
        return f"{self.y}, {self.slope_measure(slope)}" if self._effect_unit else self.slope_measure(slope)

    def title_for_each_x(self, slope: Slope) -> str:
        """For an axis that several x share, as their slopes are measured alike."""
        title = self.slope_title(replace(slope, variable=replace(slope.variable, label="each")))
        return f"{title}, in total" if slope.kind == "total" else title

    def digits_borne(self, slope: Slope, estimate: float, ends: tuple[float, float] | None) -> int:
        """An estimate that is lost in its interval gets no finer a last digit than the interval's ends have."""
        size = abs(slope.effect(estimate))
        if not (size and ends and ends[0] < 0 < ends[1]):
            return 3
        reach = min(abs(slope.effect(end)) for end in ends)
        return min(max(3 + math.floor(math.log10(size)) - math.floor(math.log10(reach)), 1), 3)

    def signed_effect(self, slope: Slope, estimate: float, digits: int = 3) -> str:
        return signed(self.effect(slope, estimate, digits), estimate)

    def effect_per_step(self, slope: Slope, estimate: float, digits: int = 3) -> str:
        if isinstance(slope, Level):
            return f"{self.difference(slope, estimate)} than {self.baseline_name(slope.variable)}"
        return f"{self.signed_effect(slope, estimate, digits)} {self.step(slope)}"

    def difference(self, slope: Slope, estimate: float) -> str:
        """Of a level: "4.5% lower"."""
        size = self.effect(slope, estimate, 2 if slope.response.is_logged else 3).removeprefix("−")
        return f"{size} {'lower' if estimate < 0 else 'higher'}"

    def interval(self, slope: Slope, low: float, high: float, digits: int = 3) -> str:
        """That of a level reads "10% lower to 1.5% higher", or "3% to 10% lower"."""
        if not isinstance(slope, Level):
            return self.effect_range(slope, low, high, digits=digits)
        if low < 0 <= high:
            return f"{self.difference(slope, low)} to {self.difference(slope, high)}"
        near, far = sorted((low, high), key=abs)
        return f"{self.difference(slope, near).rpartition(' ')[0]} to {self.difference(slope, far)}"

    def effect_range(
        self, slope: Slope, low: float | None, high: float | None, joint: str = "to", digits: int = 3
    ) -> str:
        first, last = digits_alike([slope.effect(end or 0) for end in (low, high)], digits)
        return f"{self.effect(slope, low, first)} {joint} {self.effect(slope, high, last)}"

    def share(self, value: float | None) -> str:
        """A percentage that reads 100% only when it is."""
        decimals = next((places for places in range(5) if round(100 * (value or 0), places) < 100), 0)
        return self.numbers.percent(value, decimals)

    def p_value(self, value: float | None, equals: str = "") -> str:
        """`equals` stands before a value that is given exactly."""
        if value is not None and value < _SMALLEST_P:
            return f"< {self.numbers.fixed(_SMALLEST_P, 3)}"
        if value is not None and value > 1 - _SMALLEST_P:
            return f"> {self.numbers.fixed(1 - _SMALLEST_P, 3)}"
        return equals + self.numbers.fixed(value, 3)

    def frequency(self, step: str) -> str:
        """A `time_step` in words. That of a plain number is bare."""
        if step[-1].isdigit():
            if not (self.model.time and self.model.time.is_year):
                return f"in steps of {step}"
            step = "year" if step == "1" else f"{step} years"
        return _FREQUENCIES.get(step, f"every {step}")

    def period_noun(self, step: str | None) -> str:
        return step if step and step in _FREQUENCIES and step != "irregular" else "period"

    def period(self, start: float, end: float, step: str | None) -> str:
        """With its frequency, where that is worth a mention."""
        period = f"{self.moment(start, step)} to {self.moment(end, step)}"
        is_a_count = step == "1" and not (self.model.time and self.model.time.is_year)
        return f"{period} · {self.frequency(step)}" if step and not is_a_count else period

    def day(self, moment: datetime) -> str:
        return self.numbers.day(moment)

    def row(self, row: Record, step: str | None, *, bare: bool = True) -> str:
        return self.row_name(RowName(row["row"], row["row_label"], row["time_value"], step), bare=bare)

    def flag_tip(self, flag: Record, step: str | None) -> str:
        name = self.row(flag, step, bare=False)
        if flag["row_label"] is not None or flag["time_value"] is not None:
            name += f" (row {flag['row']})"
        values = f"{self.y} {self.y_amount(flag['y_value'])}, expected {self.y_amount(flag['y_expected'])}"
        return f"{flag_kind(flag)}: {name}. {values}, at {self.point(flag, step)}."

    def prediction_tip(self, point: Record) -> str:
        fitted, low, high = (
            self.y_amount(point[key]) for key in ("reported_estimate", "reported_low", "reported_high")
        )
        risk = RISKS.get(point["extrapolation"], "")
        return f"Predicted at {self.point(point, None)}: {fitted} ({low} to {high}). {risk}."

    def point(self, record: Record, step: str | None, most: int = 3, controls: Sequence[Variable] = ()) -> str:
        """The first few values of the predictors and these controls, with their names."""
        named = (*self.model.x, *controls)
        values = [f"{x.label} = {self.value(x, record[x.column], step)}" for x in named[:most]]
        return ", ".join(values) + (", …" if len(named) > most else "")


def flag_kind(flag: Record) -> str:
    if flag.get("off_forecast") and not flag["outlier"]:
        return "Outside the last run’s forecast"
    if not flag["outlier"]:
        return "Influential" if flag["influential"] else "Tips the result"
    outlier = "Outlier" if flag["acknowledged"] is None else "Known outlier"
    return f"{outlier}, influential" if flag["influential"] else outlier


def with_unit(name: str, variable: Variable) -> str:
    return f"{name} ({variable.unit})" if variable.unit else name


def on_scale(variable: Variable) -> str:
    return f"log({variable.label})" if variable.is_logged else variable.label


def signed(text: str, value: float | None) -> str:
    return f"+{text}" if value and value > 0 else text

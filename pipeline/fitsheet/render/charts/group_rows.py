"""Puts one group's rows on a chart, so that every chart flags and names them alike."""

from dataclasses import replace
from functools import cached_property

import numpy as np

from fitsheet.render.charts import symbols
from fitsheet.render.charts.canvas import Canvas, Floats, Key
from fitsheet.render.charts.plot import Plot, is_wide
from fitsheet.render.charts.ticks import Axis, column_axis
from fitsheet.render.group_data import Group
from fitsheet.render.phrases import Phrases, Record

_LABELS_ON_MAIN = 8


class GroupRows:
    def __init__(self, group: Group, words: Phrases) -> None:
        self.group, self.words, self.model, self.rows = group, words, words.settings, group.rows

    @property
    def is_exact(self) -> bool:
        """The residuals are rounding error, and a chart of them would show patterns that are not there."""
        return not self.group.facts["sigma"] or bool(
            np.abs(self.rows["residual"]).max() <= 1e-13 * np.abs(self.rows["fitted"]).max()
        )

    @cached_property
    def fitted(self) -> Floats:
        fitted: Floats = np.exp(self.rows["fitted"]) if self.model.y in self.model.log else self.rows["fitted"]
        return fitted

    def flag_keys(self) -> list[Key]:
        return [(symbol, name) for symbol, name, _ in self._flagged]

    def scatter(self, canvas: Canvas, x: Floats, y: Floats, labels: int = 0, dot_size: float | None = None) -> None:
        plain = ~self.rows["outlier"]
        canvas.dots(x[plain], y[plain], dot_size)
        is_main = is_wide(canvas.width)
        for symbol, _, places in self._flagged:
            sized = symbol.scaled((1 if is_main else 0.6) * min(1, max(0.2, (20 / len(places)) ** 0.5)))
            for place in places:
                canvas.mark(sized, x[place], y[place], self.tips.get(place, ""))
        for place, flag in list(self._named.items())[: _LABELS_ON_MAIN if is_main else labels]:
            canvas.label(self.words.row_name(flag, self.group.facts["time_step"]), x[place], y[place])

    def trail(self, canvas: Canvas, y: Floats) -> None:
        if not self.group.is_sampled and not self.group.facts["repeated_periods"]:
            canvas.path("trail", *self.broken_at_gaps(y))

    def broken_at_gaps(self, y: Floats) -> tuple[Floats, Floats]:
        time = self.rows["time_value"]
        if self.group.is_sampled or not self.group.facts["missing_periods"]:
            return time, y
        steps = np.diff(time)
        gaps = np.flatnonzero(steps > 1.5 * np.median(steps[steps > 0])) + 1
        return np.insert(time, gaps, np.nan), np.insert(y, gaps, np.nan)

    def time_axis(self, *times: Floats) -> Axis:
        """Dates and years need no title."""
        axis = column_axis(self.words, self.model.time or "", *times)
        is_plain = self.words.study.kinds[self.model.time or ""] == "number" and "year" not in axis.title.lower()
        return axis if is_plain else replace(axis, title="")

    def finish(self, canvas: Canvas, subject: str) -> Plot:
        facts, count = self.group.facts, self.words.numbers.count
        flagged = (
            f"{count(facts['outlier_count'], 'outlier')} and {count(facts['influential_count'], 'influential row')}"
        )
        return canvas.finish(f"{subject}: {facts['label']}, {count(facts['n'], 'row')}, with {flagged}.")

    @cached_property
    def _named(self) -> dict[int, Record]:
        """The flags that matter most, first, by their place among the rows."""
        order = np.argsort(self.rows["row"])
        places = order[np.searchsorted(self.rows["row"], [flag["row"] for flag in self.group.flags], sorter=order)]
        return dict(zip(places.tolist(), self.group.flags, strict=True))

    @cached_property
    def tips(self) -> dict[int, str]:
        return {place: self.words.flag_tip(flag, self.group.facts["time_step"]) for place, flag in self._named.items()}

    @cached_property
    def _flagged(self) -> list[tuple[symbols.Symbol, str, list[int]]]:
        outlier, known = self.rows["outlier"], self.rows["acknowledged"]
        kinds = [
            (symbols.OUTLIER, "Outlier", outlier & ~known),
            (symbols.ACKNOWLEDGED, "Known outlier", outlier & known),
            (symbols.INFLUENTIAL, "Influential", self.rows["influential"]),
        ]
        return [(symbol, name, np.flatnonzero(chosen).tolist()) for symbol, name, chosen in kinds if chosen.any()]

"""Puts one group's rows on a chart, so that every chart flags and names them alike."""

from collections.abc import Mapping, Sequence
from dataclasses import replace
from functools import cached_property

import numpy as np
from numpy.typing import NDArray

from fitsheet.language.report import captions
from fitsheet.language.report.phrases import Phrases, Record
from fitsheet.render.charts import layers
from fitsheet.render.charts.axes import time_axis
from fitsheet.render.charts.layers import layer
from fitsheet.render.charts.layout import Label, arranged
from fitsheet.render.charts.plot import Axis, Layer, Plot, Size, Style, is_wide
from fitsheet.render.group_data import Group
from fitsheet.render.text import printable
from fitsheet.stats.algebra import Floats

FLAG_KEYS = {layers.OUTLIERS: "Outlier", layers.KNOWN_OUTLIERS: "Known outlier", layers.INFLUENTIAL: "Influential"}
FLAG_KEYS[layers.SINGLED_OUT] = "Tips the result"
FLAG_KEYS[layers.OFF_FORECAST] = "Missed by the last run"
_HEAVY = 2  # Times the mean weight: such rows get larger dots.
_HEAVY_AREA, _HEAVY_AREA_ON_NARROW = 42, 20
_NARROW_MARKS = 0.6  # Of their usual area.
_LABELS_ON_WIDE = 8
_MOST_AT_FULL_SIZE = 20
_ROUNDING_ERROR = 1e-13
_GAP = 1.5  # In usual steps of time.


class GroupRows:
    def __init__(self, group: Group, words: Phrases) -> None:
        self.group, self.words, self.model, self.rows = group, words, words.model, group.rows

    @property
    def is_exact(self) -> bool:
        """The residuals are rounding error, and a chart of them would show patterns that are not there."""
        return not self.group.facts["sigma"] or bool(
            np.abs(self.rows["residual"]).max() <= _ROUNDING_ERROR * np.abs(self.rows["fitted"]).max()
        )

    @cached_property
    def fitted(self) -> Floats:
        return self.model.response.in_units(self.rows["fitted"])

    def points(self, index: int = 0) -> tuple[Floats, Floats]:
        """The rows as they stand around a predictor's curve."""
        is_adjusted = self.model.has_other_terms or self.model.has_memory
        return self.rows[f"along_{index}"], self.rows[f"partial_{index}" if is_adjusted else "y_value"]

    def scatter(
        self,
        name: str,
        size: Size,
        axes: tuple[Axis, Axis],
        points: tuple[Floats, Floats],
        others: Sequence[Layer] = (),
        keys: Mapping[Style, str] | None = None,
        *,
        dots: Style = layers.ROWS,
        labels: Sequence[Label] = (),
        labels_on_narrow: int = 0,
        x_index: int = 0,
    ) -> Plot:
        """The rows at these `points` among `others`, the flagged ones marked and named. `name` picks the caption."""
        (x, y), wide = points, is_wide(size[0])
        row, plain = self.rows["row"], ~self.rows["outlier"]
        heavier = []
        if self.model.weights:
            is_heavy = plain & (self.rows["weight"] >= _HEAVY)
            large = replace(dots, name="heavy_rows", size=_HEAVY_AREA if wide else _HEAVY_AREA_ON_NARROW)
            heavier = [layer(large, x=x[is_heavy], y=y[is_heavy], row=row[is_heavy])]
            plain = plain & ~is_heavy
            keys = keys and {**keys, large: f"{_HEAVY} times the mean weight or more"}
        in_front = [one for one in others if one.style.mark in ("line", "point") and one.style != layers.TRAIL]
        behind = [one for one in others if one not in in_front]
        drawn = [*behind, layer(dots, x=x[plain], y=y[plain], row=row[plain]), *heavier, *in_front]
        drawn += self.flag_layers(x, y, wide=wide)
        named = list(self._named.items())[: _LABELS_ON_WIDE if wide else labels_on_narrow]
        names = [(self.words.row(flag, self.group.facts["time_step"]), x[at], y[at]) for at, flag in named]
        caption = captions.of_group(self.words, name, self.group.facts, self.model.x[x_index])
        return arranged(size, *axes, drawn, caption, self.words.numbers, keys if wide else None, [*names, *labels])

    def flag_layers(self, x: Floats, y: Floats, *, wide: bool = True) -> list[Layer]:
        """The marks of the rows that findings name. `x` and `y` place all the rows; one at NaN is not drawn."""
        drawn = []
        for style, places in self._flagged.items():
            if not places.size:  # As most are. It stays, so that groups share one compiled chart.
                drawn.append(Layer(style, {"x": [], "y": [], "row": [], "note": []}))
                continue
            area = min(1, max(0.2, (_MOST_AT_FULL_SIZE / places.size) ** 0.5))
            if not wide:
                area *= _NARROW_MARKS
            rows, notes = self.rows["row"][places], [self._tips.get(place, "") for place in places]
            drawn.append(layer(style.scaled(area), x=x[places], y=y[places], row=rows, note=notes))
        return drawn

    def trail(self, y: Floats) -> Layer:
        """Joins the rows in order of time, if each period has one and all are drawn."""
        if self.group.is_sampled or self.group.facts["repeated_periods"]:
            return layer(layers.TRAIL, x=[], y=[])
        time, y = self.broken_at_gaps(y)
        return layer(layers.TRAIL, x=time, y=y)

    def broken_at_gaps(self, y: Floats) -> tuple[Floats, Floats]:
        time = self.rows["time_value"]
        if self.group.is_sampled or not self.group.facts["missing_periods"]:
            return time, y
        steps = np.diff(time)
        gaps = np.flatnonzero(steps > _GAP * np.median(steps[steps > 0])) + 1
        return np.insert(time, gaps, np.nan), np.insert(y, gaps, np.nan)

    def time_axis(self, *times: Floats) -> Axis:
        return time_axis(self.model, *times)

    @cached_property
    def _named(self) -> dict[int, Record]:
        """The flags that matter most, first, by their place among the rows."""
        order, flags = np.argsort(self.rows["row"]), self.group.singled_out + self.group.flags
        places = order[np.searchsorted(self.rows["row"], [flag["row"] for flag in flags], sorter=order)]
        return dict(zip(places.tolist(), flags, strict=True))

    @cached_property
    def _tips(self) -> dict[int, str]:
        step = self.group.facts["time_step"]
        return {place: printable(self.words.flag_tip(flag, step)) for place, flag in self._named.items()}

    @cached_property
    def _flagged(self) -> dict[Style, NDArray[np.intp]]:
        outlier, known = self.rows["outlier"], self.rows["acknowledged"]
        return {
            layers.OUTLIERS: np.flatnonzero(outlier & ~known),
            layers.KNOWN_OUTLIERS: np.flatnonzero(outlier & known),
            layers.INFLUENTIAL: np.flatnonzero(self.rows["influential"]),
            layers.SINGLED_OUT: np.flatnonzero(self.rows["tips_result"] & ~outlier),
            layers.OFF_FORECAST: np.flatnonzero(self.rows["off_forecast"] & ~outlier),
        }

"""One group's page."""

import math
from collections.abc import Iterator, Sequence
from functools import partial

from fitsheet.render import theme
from fitsheet.render.charts.comparisons import slope_history
from fitsheet.render.charts.group_charts import MOST_PARTIALS, GroupCharts, Maker
from fitsheet.render.gallery import Figure, Heights, Place, side_by_side
from fitsheet.render.group_data import MOST_FLAGS_DRAWN, SAMPLE_ROWS, Group
from fitsheet.render.phrases import Phrases, Record, verdict_text
from fitsheet.render.views import forecasts, listings
from fitsheet.render.views.cards import changes_card, checks_card
from fitsheet.render.views.coefficients import coefficient_table, equation
from fitsheet.render.views.context import ReportContext
from fitsheet.render.views.key_figures import key_figures
from fitsheet.render.views.summary import PAGE_ONE_CHART
from fitsheet.render.views.table import Column, Table

_MAIN_CHART, _SMALL_CHART = Heights(190, 350), Heights(98, 190)
_SMALL_CHART_OF_ONLY_GROUP = Heights(165, 165)
_USUAL_CHARTS, _MOST_IN_A_ROW = ("residuals", "normal_quantiles", "influence"), 4
_MOST_LISTED = (10, 6, 3)
"""Flagged rows, and predictions, on a page with nothing extra to show, with one extra and with several."""
_MOST_LISTED_OF_ONLY_GROUP = 25


class GroupPage:
    def __init__(self, group: Group, source: ReportContext, changes: Sequence[Record], runs: Sequence[Record]) -> None:
        self._group, self._source, self._words = group, source, source.words
        facts = group.facts
        self.anchor, self.label = source.anchor(facts["group_id"]), facts["label"]
        self.verdict, self.reason = facts["verdict"], facts["reason"] or "No check found a problem."
        self.verdict_text = verdict_text(self.verdict)
        self.scope = _scope(facts, source.words)
        self.equation = equation(group, source.words)
        self.key_figures = key_figures(group, source.words)

        charts = GroupCharts(group, source.words)
        self.chart_note = " ".join(_left_out(charts, source.words))
        makers = charts.makers()
        has_moved = any(change["kind"] == "slope_moved" for change in changes)
        if len({run["estimate"] for run in runs}) > (1 if has_moved else 2):
            makers["runs"] = partial(slope_history, runs, source.words.model.slopes[0], source.words)
        self._main = makers.pop(next(iter(makers)))
        self._grid = _grid(makers)
        self.cards = [*([changes_card(changes, source.words)] if changes else []), checks_card(group, source.checks)]
        extras = [group.flags and group.predictions, changes, *self._grid[1:]]
        most = _MOST_LISTED[min(len([extra for extra in extras if extra]), len(_MOST_LISTED) - 1)]
        if source.is_single:
            most = _MOST_LISTED_OF_ONLY_GROUP
        self.tables = [
            coefficient_table(group, source.words, is_alone=source.is_single),
            *_flags(group, most, source.words),
        ]
        self.predictions = next(iter(_predictions(group, most, source.words)), None)

    def main_chart(self) -> Figure:
        heights = PAGE_ONE_CHART if self._source.is_single else _MAIN_CHART
        return self._source.gallery.reserve(self._main, theme.MAIN_WIDTH, heights)

    def chart_rows(self) -> list[list[Place]]:
        heights = _SMALL_CHART_OF_ONLY_GROUP if self._source.is_single else _SMALL_CHART
        reserve = self._source.gallery.reserve
        return [side_by_side([reserve(make, width, heights) for make, width in row]) for row in self._grid]


def _grid(makers: dict[str, Maker]) -> list[list[tuple[Maker, int]]]:
    """The small charts in rows, with their widths. The three that every model has share the last row."""
    usual = [name for name in _USUAL_CHARTS if name in makers]
    others = [name for name in makers if name not in usual]
    if len(others) == 1 and others != ["over_time"]:
        others, usual = [], sorted(others + usual, key=lambda name: name == "runs")
    count = math.ceil(len(others) / _MOST_IN_A_ROW)
    rows = [others[len(others) * row // count : len(others) * (row + 1) // count] for row in range(count)]
    grid = []
    for row in filter(None, [*rows, usual]):
        places = [2 if name == "over_time" and len(row) < 3 else 1 for name in row]
        step = (theme.TEXT_WIDTH + theme.CHART_GAP) // max(2, sum(places))
        grid.append([(makers[name], n * step - theme.CHART_GAP) for name, n in zip(row, places, strict=True)])
    return grid


def _scope(facts: Record, words: Phrases) -> str:
    count = words.numbers.count
    parts = [" and ".join(words.label(column) for column in words.settings.by), count(facts["n"], "row")]
    if facts["time_min"] is not None:
        step = facts["time_step"]
        parts += [f"{words.when(facts['time_min'], step)} to {words.when(facts['time_max'], step)}"]
        parts += words.rhythm(step)
        parts += [count(facts["missing_periods"], "missing period")] if facts["missing_periods"] else []
        parts += [count(facts["repeated_periods"], "repeated period")] if facts["repeated_periods"] else []
        parts += ["has stopped reporting"] if facts["stopped_reporting"] else []
    return " · ".join(filter(None, parts))


def _left_out(charts: GroupCharts, words: Phrases) -> Iterator[str]:
    group, fixed = charts.group, words.numbers.fixed
    if group.is_sampled:
        flags = f"{MOST_FLAGS_DRAWN} of the {fixed(group.flag_count)}" if group.flag_count > MOST_FLAGS_DRAWN else "all"
        yield (
            f"The charts show a random {fixed(SAMPLE_ROWS)} of the {fixed(group.facts['n'])} rows, with the extremes "
            f"and {flags} flagged rows. The fit uses every row."
        )
    if len(words.settings.x) > MOST_PARTIALS:
        yield f"The first {MOST_PARTIALS} of the {len(words.settings.x)} predictors have a chart."
    if unseen := charts.predictions_out_of_reach:
        yield f"{words.numbers.count(unseen, 'prediction lies', 'predictions lie')} too far beyond the data to draw."


def _flags(group: Group, most: int, words: Phrases) -> list[Table]:
    if not group.flags:
        return []
    flags = [flag | {"time_step": group.facts["time_step"]} for flag in group.flags[:most]]
    note = listings.DIFFERENCE_NOTE
    if group.flag_count > len(flags):
        note += f" These {len(flags)} of {words.numbers.fixed(group.flag_count)} matter most; all are in rows.parquet."
    return [Table("Flagged rows", listings.flag_columns("Flagged rows", flags, words), note)]


def _predictions(group: Group, most: int, words: Phrases) -> list[Table]:
    if not group.predictions:
        return []
    step, note = {"time_step": group.facts["time_step"]}, listings.prediction_note(words)
    if forecast := forecasts.of_group([point | step for point in group.predictions], words):
        return [forecast]
    most += len(group.predictions) == most + 1  # A note on the one left out would take as much room.
    worst = sorted(group.predictions, key=lambda point: (not point["impossible"], not listings.is_at_risk(point)))
    chosen = sorted(worst[:most], key=lambda point: point["point_number"])
    points = [point | step for point in chosen]
    if len(points) < len(group.predictions):
        note += f" These are {len(points)} of {words.numbers.fixed(len(worst))}; all are in predictions.parquet."
    first, *others = listings.prediction_columns(points, words)
    if words.is_all_time:
        columns = [Column("Predictions", first.cells), *others]
    elif len(words.settings.x) == 1 and all(point["time_value"] is None for point in points):
        at = [f"At {words.value(words.settings.x[0], point['x_0'], digits=4)}" for point in points]
        columns = [Column("Predictions", at), *others]
    else:
        columns = [Column("Predictions", [f"Point {point['point_number']}" for point in points]), first, *others]
    return [Table("Predictions", columns, note.strip())]

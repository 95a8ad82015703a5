"""One group's page, sized so that it fills a sheet and, where that can be done, no more."""

import math
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import partial

from fitsheet.render import theme
from fitsheet.render.charts.comparisons import slope_history
from fitsheet.render.charts.group_charts import MOST_PARTIALS, GroupCharts, Maker
from fitsheet.render.charts.plot import Figure, Place
from fitsheet.render.group_data import MOST_FLAGS_DRAWN, SAMPLE_ROWS, Group
from fitsheet.render.phrases import Phrases, Record, verdict_text
from fitsheet.render.text import line_count
from fitsheet.render.views import forecasts, listings
from fitsheet.render.views.cards import changes_card, checks_card
from fitsheet.render.views.coefficients import coefficient_table, equation
from fitsheet.render.views.context import ReportContext
from fitsheet.render.views.key_figures import key_figures
from fitsheet.render.views.table import Column, Table


@dataclass(frozen=True)
class _Plan:
    main_height: int
    small_height: int
    listed: int
    """The most flagged rows, and the most predictions."""


_LARGEST = _Plan(350, 190, 15)
_SMALLEST = (_Plan(270, 145, 10), _Plan(225, 118, 6), _Plan(205, 108, 4), _Plan(190, 98, 3))
"""The charts may shrink this far to make room for so many rows."""
_TWO_SHEETS = _Plan(190, 98, 15)
_WHOLE_REPORT = _Plan(290, 165, 25)
_USUAL_CHARTS, _MOST_IN_A_ROW = ("residuals", "normal_quantiles", "influence"), 4
_HEAD_SPACING = 50
_HEIGHT_STEP = 6  # Charts of one size share their styles.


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
            makers["runs"] = partial(slope_history, runs, source.words.settings.x[0], source.words)
        self._main = makers.pop(next(iter(makers)))
        self._grid = _grid(makers)
        self.cards = [*([changes_card(changes, source.words)] if changes else []), checks_card(group, source.checks)]
        self._coefficients = coefficient_table(group, source.words, is_alone=source.is_single)
        self._listings: dict[int, list[Table]] = {}
        plan = _WHOLE_REPORT if source.is_single else self._on_one_sheet()
        if plan is None and len(makers) == _MOST_IN_A_ROW + 1 and "over_time" not in makers:
            self._grid = _grid(makers, in_one_row=True)
            if (plan := self._on_one_sheet()) is None:
                self._grid = _grid(makers)
        self.takes_two_sheets = plan is None
        self._plan = plan or self._stretched(_TWO_SHEETS, charts_only=True) or _TWO_SHEETS
        self.tables = self._tables(self._plan)
        self.predictions = self.tables.pop() if group.predictions else None

    def main_chart(self, height: int = 0) -> Figure:
        return self._source.gallery.add(self._main((theme.MAIN_WIDTH, height or self._plan.main_height)))

    def chart_rows(self) -> list[list[Place]]:
        add, height = self._source.gallery.add_row, self._plan.small_height
        return [add([make((width, height)) for make, width in row]) for row in self._grid]

    def _tables(self, plan: _Plan) -> list[Table]:
        group = self._group
        most = min(plan.listed, max(len(group.flags), len(group.predictions)))
        if most not in self._listings:
            self._listings[most] = [*_flags(group, most, self._words), *_predictions(group, most, self._words)]
        return [self._coefficients, *self._listings[most]]

    def _on_one_sheet(self) -> _Plan | None:
        return next(filter(None, map(self._stretched, _SMALLEST)), None)

    def _stretched(self, least: _Plan, *, charts_only: bool = False) -> _Plan | None:
        """The plan with its charts grown to fill one sheet, if it fits on one.

        The heights are estimates that follow styles/base.css.j2. If they are out, the page runs on or ends early.
        """
        texts = [
            (self.label, 26, 28),
            (self.scope, 11, 14),
            (f"{self.verdict_text}   {self.reason}", 13.2, 17),
            (self.equation, 13.4, 18),
        ]
        used: float = _HEAD_SPACING + sum(line * line_count(text, size, theme.TEXT_WIDTH) for text, size, line in texts)
        used += 16 * line_count(self.chart_note, 10, theme.TEXT_WIDTH) * bool(self.chart_note)
        if not charts_only:
            used += sum(card.height for card in self.cards) + sum(table.height for table in self._tables(least))
        main, rows = max(least.main_height, sum(figure.height for figure in self.key_figures)), len(self._grid)
        spare = self._source.paper.text_height - used - main - rows * (least.small_height + theme.CHART_GAP)
        if spare < 0:
            return None
        growth = spare / (2 + rows) // _HEIGHT_STEP * _HEIGHT_STEP
        main, small = (
            min(_LARGEST.main_height, main + 2 * growth),
            min(_LARGEST.small_height, least.small_height + growth),
        )
        return _Plan(int(main), int(small), least.listed)


def _grid(makers: dict[str, Maker], *, in_one_row: bool = False) -> list[list[tuple[Maker, int]]]:
    """The small charts in rows, with their widths. The three that every model has share the last row."""
    usual = [name for name in _USUAL_CHARTS if name in makers]
    others = [name for name in makers if name not in usual]
    if in_one_row or (len(others) == 1 and others != ["over_time"]):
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

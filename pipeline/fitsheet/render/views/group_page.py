"""One group's page."""

import math
from collections.abc import Sequence
from dataclasses import replace
from functools import partial

from fitsheet.language.report import selections
from fitsheet.language.report.answers import KeyFigure
from fitsheet.language.report.equation import equation
from fitsheet.language.report.forecast_story import FOLLOWS_THE_LEVEL, forecast_figures, line_aside, what_makes_it
from fitsheet.language.report.one_fit import group_scope, key_figures, unadjusted_figure
from fitsheet.language.report.phrases import Phrases, Record
from fitsheet.render import theme
from fitsheet.render.charts.comparisons import slope_history
from fitsheet.render.charts.group_charts import MOST_PARTIALS, GroupCharts
from fitsheet.render.gallery import Figure, Heights, Maker, Place, side_by_side
from fitsheet.render.group_data import MOST_FLAGS_DRAWN, SAMPLE_ROWS, Group
from fitsheet.render.views import forecasts, listings
from fitsheet.render.views.cards import changes_card, checks_card
from fitsheet.render.views.coefficients import coefficient_table
from fitsheet.render.views.context import MOST_ON_SCREEN, ReportContext
from fitsheet.render.views.controls import controls_table, is_of_a_control
from fitsheet.render.views.intervention_view import InterventionView
from fitsheet.render.views.summary import PAGE_ONE_CHART
from fitsheet.render.views.table import Table, TableColumn, verdict_text
from fitsheet.tables.schemas import PREDICTIONS, ROWS

_MAIN_CHART, _SMALL_CHART, _SMALL_CHART_OF_ONLY_GROUP = Heights(190, 350), Heights(98, 190), Heights(165, 165)
_USUAL_CHARTS, _MOST_IN_A_ROW = ("residuals", "normal_quantiles", "influence"), 4
# The most flagged rows, and the most predictions, that a page lists.
_MOST_LISTED_OF_ONLY_GROUP, _MOST_LISTED, _MOST_LISTED_IF_BUSY, _MOST_LISTED_IF_CROWDED = 25, 10, 6, 3


class GroupPage:
    def __init__(self, group: Group, context: ReportContext, changes: Sequence[Record], runs: Sequence[Record]) -> None:
        self._context, words, facts = context, context.words, group.facts
        self.anchor, self.label = context.anchor(facts["group_id"]), facts["label"]
        self.verdict, self.verdict_text, self.reason = facts["verdict"], verdict_text(facts["verdict"]), facts["reason"]
        self.scope = group_scope(words, facts)
        terms = _terms(group, words)
        self.controls = controls_table(group, context) if context.model.controls else None
        self.equation, self.line_aside = equation(words, terms, facts["time_step"]), ""
        if any(point["is_forecast"] for point in group.ahead):  # The page leads with what makes its figures.
            self.equation, self.line_aside = what_makes_it(words), line_aside(self.equation)
        intervention = InterventionView.of(context, facts)
        self.key_figures = intervention.key_figures if intervention else figures_of(group, words)

        charts = GroupCharts(group, words)
        self.chart_note = selections.undrawn_note(words, MOST_PARTIALS, charts.predictions_out_of_reach)
        if group.is_sampled:
            sample = selections.sample_note(words, SAMPLE_ROWS, facts["n"], MOST_FLAGS_DRAWN, group.flag_count)
            self.chart_note = f"{sample} {self.chart_note}".strip()
        makers = charts.makers()
        if intervention:
            makers = {"cumulative": intervention.cumulative_chart(), **makers}
        has_moved = any(change["kind"] == "slope_moved" for change in changes)
        if len({run["estimate"] for run in runs}) > (1 if has_moved else 2):
            makers["runs"] = partial(slope_history, runs, context.analysis.overview.slopes[0].slope, words)
        self._main = makers.pop(next(iter(makers)))
        self._grid = _grid(makers)

        self.cards = [changes_card(changes, context)] if changes else []
        self.cards.append(checks_card(group, context))
        most = _MOST_LISTED_OF_ONLY_GROUP if context.is_single else _most_listed(group, changes, len(self._grid))
        self.tables = [coefficient_table(terms, words, is_alone=context.is_single)]
        if group.flags:
            self.tables.append(_flags(group, most, context))
        self.predictions = _predictions(group, most, context) if group.predictions else None

    def main_chart(self, heights: Heights | None = None) -> Figure:
        usual = PAGE_ONE_CHART if self._context.is_single else _MAIN_CHART
        return self._context.gallery.reserve(self._main, theme.MAIN_WIDTH, heights or usual)

    def chart_rows(self) -> list[list[Place]]:
        heights = _SMALL_CHART_OF_ONLY_GROUP if self._context.is_single else _SMALL_CHART
        reserve = self._context.gallery.reserve
        return [side_by_side([reserve(make, width, heights) for make, width in row]) for row in self._grid]


def figures_of(group: Group, words: Phrases) -> list[KeyFigure]:
    """What stands beside a group's main chart."""
    if group.ahead:
        return forecast_figures(words, group.facts, group.ahead, group.totals)
    figures = key_figures(words, group.facts, _terms(group, words))
    if group.facts["verdict"] == "unreliable":
        figures[:1] = [replace(figure, heading="Unreliable") for figure in figures[:1]]
    if raw := group.raw_gap(words.model):
        return [*figures[:1], unadjusted_figure(words, *raw), *figures[1:]]
    return figures


def _terms(group: Group, words: Phrases) -> list[Record]:
    terms = [
        term for term in group.coefficients if term["term_kind"] != "season" and term["reported_estimate"] is not None
    ]
    return [term for term in terms if not is_of_a_control(words, term)]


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


def _most_listed(group: Group, changes: Sequence[Record], chart_rows: int) -> int:
    """Fewer where the page has more to show, so that it keeps to one sheet."""
    has_two_lists = group.flags and group.predictions
    if chart_rows > 2:  # It takes a second sheet anyway.
        return _MOST_LISTED
    if chart_rows == 2 or (has_two_lists and changes):
        return _MOST_LISTED_IF_CROWDED
    return _MOST_LISTED_IF_BUSY if has_two_lists or changes else _MOST_LISTED


def lists_on_screen(group: Group, most: int, context: ReportContext) -> list[Table]:
    """The flagged rows and the predictions of a group that has no page."""
    words, points, tables = context.words, _points(group), []
    most = min(most, MOST_ON_SCREEN)
    if group.flags:
        note = context.cut_note(most, group.flag_count, selections.FLAGGED_ROWS, ROWS)
        tables.append(_flags_table(group, context, min(most, group.flag_count)).noted(note))
    if points:
        make = forecasts.by_period if forecasts.is_listed_in_bands(points, words) else _points_table
        tables.append(make(points, words, most).noted(context.cut_note(most, len(points), "predictions", PREDICTIONS)))
    return tables


def _printed(most: int, total: int) -> int:
    """A note on one more would take as much room as its row."""
    return most if total > most + 1 else total


def _flags(group: Group, most: int, context: ReportContext) -> Table:
    table, total = partial(_flags_table, group, context), group.flag_count
    return context.cut_list(table, _printed(most, total), total, selections.FLAGGED_ROWS, ROWS, context.paged.height)


def _flags_table(group: Group, context: ReportContext, most: int) -> Table:
    shown = group.flags[:most]
    if len(shown) < most:
        own = context.results.flags.filter(group_id=group.facts["group_id"]).head(most)
        shown = context.dataset.ledger.locate(own).to_dicts()
    flags = [flag | {"time_step": group.facts["time_step"]} for flag in shown]
    return Table("Flagged rows", listings.flag_columns("Flagged rows", flags, context.words), selections.EXPECTED)


def _points(group: Group) -> list[Record]:
    return [point | {name: group.facts[name] for name in ("time_step", "verdict")} for point in group.predictions]


def _predictions(group: Group, most: int, context: ReportContext) -> Table:
    words, points = context.words, _points(group)
    if forecasts.is_listed_in_bands(points, words):
        return forecasts.of_group(points, context)
    table, total = partial(_points_table, points, words), len(points)
    return context.cut_list(table, _printed(most, total), total, "predictions", PREDICTIONS, context.paged.height)


def _points_table(points: list[Record], words: Phrases, most: int) -> Table:
    """Those at risk are the last to be left out."""
    model = words.model
    if len(points) > most:
        points = sorted(points, key=lambda point: (not point["impossible"], not listings.is_at_risk(point)))
        points = sorted(points[:most], key=lambda point: point["point_number"])
    first, *others = listings.prediction_columns(points, words)
    heading = "Predictions"
    if listings.plan_label_columns(points):
        heading, names = f"Predictions by {first.heading}", first.cells
    elif model.is_all_time:
        names = first.cells
    elif len(model.x) == 1 and all(point["time_value"] is None for point in points):
        names = [f"At {words.value(model.x[0], point[model.x[0].column], digits=listings.DIGITS)}" for point in points]
    else:
        names, others = [f"Point {point['point_number']}" for point in points], [first, *others]
    note = FOLLOWS_THE_LEVEL if any(point["is_forecast"] for point in points) else selections.median_note(words)
    return Table("Predictions", [TableColumn(heading, names), *others], note)

"""`report` in the templates. Each part is worked out when a template first asks for it."""

from collections.abc import Callable, Iterator
from functools import cached_property
from typing import TypeVar

import polars as pl

from fitsheet.language.report.front_page import data_scope, subtitle
from fitsheet.language.report.phrases import Record
from fitsheet.language.report.time_series import series_findings
from fitsheet.render import theme
from fitsheet.render.gallery import Gallery
from fitsheet.render.group_data import by_group
from fitsheet.render.prerequisites import logo_address
from fitsheet.render.text import shorten
from fitsheet.render.views import appendix, extremes_view, forecasts, group_lists, listings, slopes, steps
from fitsheet.render.views.attention import Changes, attention_table
from fitsheet.render.views.better_form import BetterForm
from fitsheet.render.views.context import ReportContext
from fitsheet.render.views.group_page import GroupPage
from fitsheet.render.views.group_views import GroupView, group_views
from fitsheet.render.views.summary import Summary
from fitsheet.render.views.sums_view import Sums
from fitsheet.render.views.table import Table
from fitsheet.render.views.top_bar import split_links
from fitsheet.tables.report_input import ReportInput
from fitsheet.tables.schemas import COEFFICIENTS

Part = TypeVar("Part")
_MOST_ROWS_ON_PAGE_ONE = 7
_RUNNING_TITLE_ROOM = theme.MAIN_WIDTH - 30


def _part(make: Callable[[ReportContext], Part]) -> cached_property[Part]:
    return cached_property(lambda report: make(report._context))


class ReportView:
    forecasts = _part(forecasts.of_groups)
    extremes = _part(extremes_view.extremes)
    fits = _part(group_lists.small_multiples)
    ranking = _part(group_lists.ranking)
    outliers = _part(group_lists.outliers)
    risks = _part(group_lists.predictions_at_risk)
    steps = _part(steps.steps)
    sums = _part(Sums)
    better_form = _part(BetterForm)
    data = _part(appendix.data_account)
    calculation = _part(appendix.calculation)
    provenance = _part(appendix.provenance)

    def __init__(
        self, report_input: ReportInput, sections: tuple[str, ...] | None = None, gallery: Gallery | None = None
    ) -> None:
        self._context = context = ReportContext(report_input, sections, gallery)
        words, model, predictions = context.words, context.model, context.results.predictions
        self.sections, self.settings, self.gallery = context.sections, context.settings, context.gallery
        self.paper = theme.PAPERS[self.settings.paper]
        self.is_restyled = self.settings.templates is not None and any(self.settings.templates.glob("styles/*"))
        self.methods, self.checks = report_input.methods, report_input.check_titles
        self.numbers, self.groups_noun = words.numbers, words.groups
        self.summary = Summary(context)

        self.split_value = report_input.split_value
        self.name_as(words.title)
        groups = context.groups.height
        self.subtitle = subtitle(words, groups)
        method = subtitle(words, groups, names_variables=bool(context.study.config.title))
        self.data_scope = data_scope(words, context.dataset, context.fitted, groups, context.time_step)
        self.scope = f"{method} · {self.data_scope}"
        self.byline = " · ".join(filter(None, [self.settings.author, words.day(report_input.created)]))
        self.footer = " · ".join(filter(None, [self.split_value, self.byline]))

        self.is_single, self.compares_groups = context.is_single, context.fitted_count > 1
        self.page_count = context.paged.height
        self.view_count = context.unpaged.height
        self.response, self.split_links = words.y, split_links(report_input)
        self.has_slopes = self.compares_groups and bool(context.analysis.overview.slopes)
        self.has_controls = bool(model.controls)
        self.has_time = model.time is not None
        self.has_series = self.compares_groups and self.has_time
        self.has_forecasts = self.compares_groups and not context.ahead.is_empty()
        self.has_outliers = self.compares_groups and bool(context.results.flags["outlier"].any())
        self.has_risks = self.compares_groups and not predictions.filter(listings.RISKY).is_empty()
        is_one_line = model.is_polynomial and model.degree == 1 and not (model.has_other_terms or model.weights)
        self.has_calculation = is_one_line and context.at_a_glance["residual_df"].count() > 0

    def name_as(self, title: str) -> None:
        self.title = title
        self.full_title = title if self.split_value is None else f"{title}: {self.split_value}"
        self.running_title = shorten(title, theme.CHART_TEXT, _RUNNING_TITLE_ROOM)

    @cached_property
    def logo(self) -> str | None:
        return logo_address(self.settings.logo) if self.settings.logo else None

    @cached_property
    def changes(self) -> Changes | None:
        comparison = self._context.input.comparison
        if comparison and (comparison.previous_time or comparison.summary or comparison.changes.height):
            return Changes(self._context, comparison)
        return None

    @cached_property
    def attention(self) -> Table | None:
        after_changes, shows_predictions = bool(self.changes and self.changes.leading), bool(self.leading_predictions)
        return attention_table(
            self._context,
            [step for step, _ in self.steps],
            after_changes=after_changes,
            shows_predictions=shows_predictions,
        )

    @cached_property
    def leading_predictions(self) -> Table | None:
        """A single regression's predictions are part of its answer, so they go on page one where there is room."""
        has_room = self.is_single and "summary" in self.sections and not (self.changes and self.changes.leading)
        table = self.only_page.predictions if has_room and not self.sums.fills_page_one else None
        return table if table and len(table.rows) <= _MOST_ROWS_ON_PAGE_ONE else None

    @cached_property
    def leading_controls(self) -> Table | None:
        """What was held fixed goes there too, if nothing else has taken the room."""
        has_room = self.is_single and "summary" in self.sections and not (self.changes and self.changes.leading)
        table = self.only_page.controls if has_room and not (self.leading_predictions or self.sums.exist) else None
        return table if table and len(table.rows) <= _MOST_ROWS_ON_PAGE_ONE else None

    @cached_property
    def slopes(self) -> list[slopes.SlopeComparison]:
        charted = self._context.analysis.overview.slopes[: slopes.MOST_PREDICTORS_CHARTED]
        return [slopes.compare_slopes(slope, self._context) for slope in charted]

    @property
    def slopes_left_out(self) -> str:
        total = len(self._context.analysis.overview.slopes)
        return self._context.cut_note(len(self.slopes), total, "slopes", COEFFICIENTS)

    @cached_property
    def series(self) -> Table:
        return Table.of_facts("Time series", list(series_findings(self._context.words, self._context.fitted)))

    @cached_property
    def only_page(self) -> GroupPage:
        """Of a report on one regression."""
        (group,) = self._context.featured.values()
        key = group.facts["group_id"]
        _, runs = self._history([key])
        return GroupPage(group, self._context, [], runs.get(key, []))

    def pages(self) -> Iterator[GroupPage]:
        """One at a time, as there may be thousands."""
        changes, runs = self._history(self._context.paged["group_id"].to_list())
        for group in self._context.paged_groups():
            key = group.facts["group_id"]
            yield GroupPage(group, self._context, changes.get(key, []), runs.get(key, []))

    def views(self) -> Iterator[GroupView]:
        """Of the groups that have no page, for the HTML."""
        return group_views(self._context)

    def _history(self, ids: list[int]) -> tuple[dict[int, list[Record]], dict[int, list[Record]]]:
        """Each group's changes, and its first slope in each run."""
        comparison, summaries = self._context.input.comparison, self._context.analysis.overview.slopes
        if not comparison:
            return {}, {}
        is_first_slope = pl.col("term") == summaries[0].slope.name if summaries else pl.lit(False)
        runs = comparison.slope_history.filter(is_first_slope, pl.col("estimate").is_not_null())
        return by_group(comparison.changes, ids), by_group(runs, ids)

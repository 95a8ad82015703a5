"""`report` in the templates. Each part is worked out when a template first asks for it."""

from collections.abc import Iterator
from functools import cached_property

import polars as pl

from fitsheet.render import theme
from fitsheet.render.group_data import by_group
from fitsheet.render.phrases import Record, listed
from fitsheet.render.prerequisites import logo_address
from fitsheet.render.text import shorten
from fitsheet.render.views import appendix, attention, forecasts, group_lists, listings, slopes
from fitsheet.render.views.context import ReportContext
from fitsheet.render.views.group_page import GroupPage
from fitsheet.render.views.summary import Summary
from fitsheet.render.views.table import Table
from fitsheet.tables.report_input import ReportInput

_MOST_PREDICTION_ROWS_ON_PAGE_ONE = 7


class ReportView:
    def __init__(self, edition: ReportInput, sections: tuple[str, ...] | None = None) -> None:
        self._source = source = ReportContext(edition, sections)
        self.sections = source.sections
        self.edition, self.words, self.gallery, self.paper = edition, source.words, source.gallery, source.paper
        self.settings, model = source.config.report, source.config.model
        self.summary = Summary(source)

        self.title = self.words.title
        self.split_value = edition.split_value
        self.full_title = self.title if self.split_value is None else f"{self.title}: {self.split_value}"
        self.running_title = shorten(self.title, theme.CHART_TEXT, theme.MAIN_WIDTH - 30)
        groups = f", for each {listed(self.words.label(column) for column in model.by)}" if model.by else ""
        self.subtitle = f"Regression of {self.words.y} on {self.words.predictors}{groups * (source.groups.height > 1)}"
        method = (
            self.subtitle if source.config.title else f"Regression{groups.lstrip(',') * (source.groups.height > 1)}"
        )
        self.scope = f"{method} · {self.summary.scope}"
        self.byline = " · ".join(filter(None, [self.settings.author, self.words.day(edition.created)]))
        self.footer = " · ".join(filter(None, [self.split_value, self.byline]))

        self.is_single, self.compares_groups = source.is_single, source.fitted_count > 1
        self.page_count = source.paged.height
        self.has_slopes = self.compares_groups and bool(source.analysis.overview.slopes)
        self.has_time = model.time is not None
        self.has_series = self.compares_groups and self.has_time
        self.has_forecasts = self.compares_groups and not source.results.predictions.filter(forecasts.AHEAD).is_empty()
        self.has_outliers = self.compares_groups and bool(source.results.flags["outlier"].any())
        self.has_risks = self.compares_groups and not source.results.predictions.filter(listings.RISKY).is_empty()
        self.has_calculation = appendix.can_be_worked(source)

    @cached_property
    def logo(self) -> str | None:
        return logo_address(self.settings.logo) if self.settings.logo else None

    @property
    def is_restyled(self) -> bool:
        return self.settings.templates is not None and any(self.settings.templates.glob("styles/*"))

    @cached_property
    def changes(self) -> attention.Changes | None:
        comparison = self.edition.comparison
        has_news = comparison and (comparison.previous_time or comparison.summary)
        return attention.Changes(self._source) if has_news else None

    @cached_property
    def attention(self) -> Table | None:
        after_changes, shows_predictions = bool(self.changes and self.changes.leading), bool(self.leading_predictions)
        return attention.attention_table(self._source, after_changes=after_changes, shows_predictions=shows_predictions)

    @cached_property
    def leading_predictions(self) -> Table | None:
        """A single regression's predictions are part of its answer, so they go on page one where there is room."""
        has_room = self.is_single and "summary" in self.sections and not (self.changes and self.changes.leading)
        table = self.only_page.predictions if has_room else None
        return table if table and len(table.rows) <= _MOST_PREDICTION_ROWS_ON_PAGE_ONE else None

    @cached_property
    def slopes(self) -> list[slopes.SlopeComparison]:
        charted = self._source.analysis.overview.slopes[: slopes.MOST_PREDICTORS_CHARTED]
        return [slopes.compare_slopes(slope, self._source) for slope in charted]

    @property
    def slopes_left_out(self) -> int:
        return len(self._source.analysis.overview.slopes) - len(self.slopes)

    @cached_property
    def forecasts(self) -> group_lists.Listing:
        return forecasts.of_groups(self._source)

    @cached_property
    def fits(self) -> group_lists.Multiples:
        return group_lists.small_multiples(self._source)

    @cached_property
    def ranking(self) -> group_lists.Listing:
        return group_lists.ranking(self._source)

    @cached_property
    def series(self) -> Table:
        return group_lists.series(self._source)

    @cached_property
    def outliers(self) -> group_lists.Listing:
        return group_lists.outliers(self._source)

    @cached_property
    def risks(self) -> group_lists.Listing:
        return group_lists.predictions_at_risk(self._source)

    @cached_property
    def only_page(self) -> GroupPage:
        """Of a report on one regression."""
        (group,) = self._source.featured.values()
        key = group.facts["group_id"]
        _, runs = self._history([key])
        return GroupPage(group, self._source, [], runs.get(key, []))

    def pages(self) -> Iterator[GroupPage]:
        """One at a time, as there may be thousands."""
        changes, runs = self._history(self._source.paged["group_id"].to_list())
        for group in self._source.paged_groups():
            key = group.facts["group_id"]
            yield GroupPage(group, self._source, changes.get(key, []), runs.get(key, []))

    @cached_property
    def data(self) -> appendix.DataAccount:
        return appendix.data_account(self._source)

    @cached_property
    def calculation(self) -> appendix.Calculation:
        return appendix.calculation(self._source)

    @cached_property
    def provenance(self) -> Table:
        return appendix.provenance(self._source)

    def _history(self, ids: list[int]) -> tuple[dict[int, list[Record]], dict[int, list[Record]]]:
        """Each group's changes, and its first slope in each run."""
        comparison, summaries = self.edition.comparison, self._source.analysis.overview.slopes
        if not comparison:
            return {}, {}
        is_first_slope = pl.col("term") == summaries[0].term if summaries else pl.lit(False)
        runs = comparison.slope_history.filter(is_first_slope, pl.col("estimate").is_not_null())
        return by_group(comparison.changes, ids), by_group(runs, ids)

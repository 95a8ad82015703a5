"""Page one: what was found, and how far to trust it."""

from dataclasses import dataclass
from functools import partial

import numpy as np
import polars as pl

from fitsheet.language.report.answers import MOST_SLOPES_TOLD, KeyFigure
from fitsheet.language.report.forecast_story import finding_of_one_forecast, total_figures
from fitsheet.language.report.intervention_story import NOTHING_SINCE, since
from fitsheet.language.report.joint_finding import MOST_GROUPS_NAMED, finding_of_many
from fitsheet.language.report.one_fit import finding_of_one
from fitsheet.language.report.sum_notes import intervention_by_group
from fitsheet.render import theme
from fitsheet.render.charts import comparisons, overviews
from fitsheet.render.charts.group_charts import GroupCharts
from fitsheet.render.gallery import Figure, Heights
from fitsheet.render.views import forecast_summary
from fitsheet.render.views.context import MOST_GROUPS_AT_A_GLANCE, ReportContext
from fitsheet.render.views.intervention_view import InterventionView
from fitsheet.render.views.slopes import all_slopes_chart, are_measured_alike, slopes_chart
from fitsheet.render.views.table import shortened, verdict_text

PAGE_ONE_CHART = Heights(200, 420)
NAME_ROOM = 150
_MOST_FIGURES_OF_INTERVENTION = 2  # The verdicts need the rest of the column.
_MOST_SLOPES_TOGETHER = 18  # Their names take about the height of the figures beside them.
# Among this many lines, one this many times as high as the median would press the rest flat along the axis.
_MANY_LINES, _DWARFING = 10, 15


@dataclass(frozen=True)
class VerdictCount:
    verdict: str
    text: str
    count: str
    percent: float
    """Of all groups, for the length of its bar."""


class Summary:
    def __init__(self, context: ReportContext) -> None:
        self._context, self._words = context, context.words
        self._intervention = InterventionView.of_report(context)

    @property
    def finding(self) -> str:
        context = self._context
        if self._intervention:
            return self._intervention.finding
        own = context.results.totals.filter(kind="intervention")
        if own.height and not context.study.groups_add_up:
            return intervention_by_group(context.words, since(context.words, context.time_step), context.labelled(own))
        if context.model.intervention is not None and context.fitted_count:
            return NOTHING_SINCE
        if context.is_single:
            (group,) = context.featured.values()
            if group.ahead:
                return finding_of_one_forecast(self._words, group.facts, group.ahead, group.totals)
            others_skipped, shown = context.groups.height > 1, context.input.before_and_after
            tally = shown.tally if shown else None
            return finding_of_one(self._words, group.facts, group.coefficients, tally, others_skipped=others_skipped)
        if context.periods_ahead:
            return forecast_summary.finding(context)
        slopes = [context.across_groups(slope) for slope in context.analysis.overview.slopes]
        first = context.fitted.head(MOST_GROUPS_NAMED)
        names = dict(zip(first["group_id"], shortened(first["label"].to_list(), NAME_ROOM), strict=True))
        return finding_of_many(self._words, context.fitted, slopes, names)

    @property
    def key_figures(self) -> list[KeyFigure]:
        context = self._context
        if self._intervention:
            return self._intervention.key_figures[:_MOST_FIGURES_OF_INTERVENTION]
        if context.periods_ahead or not self._words.has_more_than_lines:
            return total_figures(self._words, context.grand_totals, context.periods_ahead, context.time_step)
        summaries = context.analysis.overview.slopes[:MOST_SLOPES_TOLD]
        return [context.across_groups(summary).leading_figure() for summary in summaries]

    @property
    def verdicts(self) -> list[VerdictCount]:
        groups = self._context.groups
        return [
            VerdictCount(name, verdict_text(name), self._words.numbers.fixed(count), 100 * count / groups.height)
            for name, count in self._context.results.verdict_counts.items()
            if count or name != "skipped"
        ]

    @property
    def tallies(self) -> list[tuple[str, str]]:
        fitted, fixed = self._context.fitted, self._words.numbers.fixed
        if self._context.periods_ahead or len(self.key_figures) > 1:
            return []
        tallies = [("Outliers", fixed(int(fitted["outlier_count"].sum())))]
        tallies.append(("Influential rows", fixed(int(fitted["influential_count"].sum()))))
        if isinstance(median := fitted["r_squared"].median(), float):
            name = "Median R²" if self._words.model.has_intercept else "Median R² from a forced origin"
            tallies.append((name, self._words.share(median)))
        return tallies

    def chart(self, heights: Heights = PAGE_ONE_CHART) -> Figure:
        """Every group's line while they can be told apart, else how the slopes are spread."""
        context, words = self._context, self._words
        overview = context.analysis.overview
        count = sum(context.estimates(summary.slope.name).height for summary in overview.slopes)
        if self._intervention:
            make = self._intervention.cumulative_chart()
        elif context.periods_ahead:
            make = forecast_summary.chart(context)
        elif words.has_more_than_lines and count <= _MOST_SLOPES_TOGETHER and are_measured_alike(context):
            make = partial(all_slopes_chart, context)
            heights = heights._replace(least=max(heights.least, comparisons.height_with_names(count)))
        elif context.model.x[0].is_category and overview.slopes:
            clearest = max(overview.slopes, key=lambda summary: summary.positive + summary.negative)
            make = partial(slopes_chart, clearest, context)
        elif context.fitted_count <= MOST_GROUPS_AT_A_GLANCE and self._lines_can_be_compared():
            groups = [GroupCharts(group, words) for group in context.featured.values()]
            make = partial(overviews.all_lines, groups, overview.pooled_line, words)
        elif overview.slopes:
            slope = overview.slopes[0].slope
            terms = context.estimates(slope.name)
            effects = np.array([slope.effect(estimate) for estimate in terms["reported_estimate"]])
            is_clear = terms["significant"].fill_null(False).cast(pl.Float64).to_numpy()
            make = partial(comparisons.histogram, effects, is_clear, words.slope_title(slope), words)
        else:
            explained = 100 * context.fitted["r_squared"].fill_null(0).to_numpy()
            make = partial(comparisons.histogram, explained, None, "R² (%)", words)
        return context.gallery.reserve(make, theme.MAIN_WIDTH, heights)

    def _lines_can_be_compared(self) -> bool:
        if self._context.model.x[0].is_category:
            return False
        sizes = sorted(self._context.fitted["y_mean"].abs())
        if self._context.model.response.is_logged or len(sizes) < _MANY_LINES:
            return True
        return bool(sizes[-1] < _DWARFING * sizes[len(sizes) // 2])

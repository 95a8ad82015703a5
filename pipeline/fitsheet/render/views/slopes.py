"""How the slopes compare across groups."""

import math
from dataclasses import dataclass

import numpy as np

from fitsheet.language.report.answers import KeyFigure
from fitsheet.language.report.many_fits import SlopeAcrossGroups
from fitsheet.language.report.phrases import Record
from fitsheet.language.report.subgroups import whether_they_differ
from fitsheet.render.charts.comparisons import MOST_SLOPES_DRAWN, DrawnSlope, sorted_slopes
from fitsheet.render.charts.plot import Plot, Size
from fitsheet.render.gallery import Figure
from fitsheet.render.views.context import ReportContext
from fitsheet.render.views.table import Table, TableColumn, number_column
from fitsheet.tables.analysis import SlopeSummary, Subgroups

MOST_PREDICTORS_CHARTED = 6
ESTIMATED = ("reported_estimate", "reported_low", "reported_high")


@dataclass(frozen=True)
class SlopeComparison:
    predictor: str
    chart: Figure
    key_figures: list[KeyFigure]
    note: str
    tables: list[Table]


def compare_slopes(summary: SlopeSummary, context: ReportContext) -> SlopeComparison:
    across, heading = context.across_groups(summary), context.words.slope_heading(summary.slope)
    chart = context.gallery.add(slopes_chart(summary, context))
    note = across.chart_note(min(MOST_SLOPES_DRAWN, context.estimates(summary.slope.name).height))
    tables = [_by_value(summary, by, context) for by in summary.subgroups]
    return SlopeComparison(heading, chart, across.key_figures(), note, tables)


def slopes_chart(summary: SlopeSummary, context: ReportContext, size: Size | None = None) -> Plot:
    across, words, slope = context.across_groups(summary), context.words, summary.slope
    terms = context.estimates(slope.name).sort("reported_estimate", "group_id")
    if terms.height > MOST_SLOPES_DRAWN:
        terms = terms[np.linspace(0, terms.height - 1, MOST_SLOPES_DRAWN).round().astype(int)]
    drawn = [_drawn(term, across) for term in context.labelled(terms)]
    return sorted_slopes(drawn, slope.effect(summary.common), slope, words, size)


def are_measured_alike(context: ReportContext) -> bool:
    """There are several x, and one axis can hold all their slopes."""
    slopes = [summary.slope for summary in context.analysis.overview.slopes]
    measures = {(one.variable.unit, one.variable.is_logged, one.step, one.kind) for one in slopes}
    return len(slopes) > 1 and len(measures) == 1 and all(one.variable.is_amount and not one.side for one in slopes)


def all_slopes_chart(context: ReportContext, size: Size) -> Plot:
    """Each x in each group, the first x on top."""
    summaries, drawn = context.analysis.overview.slopes, []
    for summary in reversed(summaries):
        across, name = context.across_groups(summary), summary.slope.variable.label
        terms = context.labelled(context.estimates(summary.slope.name).sort("reported_estimate", "group_id"))
        drawn += [_drawn(term | {"label": f"{name}: {term['label']}"}, across) for term in terms]
    return sorted_slopes(drawn, None, summaries[0].slope, context.words, size)


def _by_value(summary: SlopeSummary, by: Subgroups, context: ReportContext) -> Table:
    words, slope = context.words, summary.slope
    names, estimates, groups = zip(*by.values, strict=True)
    effects = [words.effect_per_step(slope, estimate) for estimate in estimates]
    columns = [
        TableColumn(f"By {by.label}", names),
        number_column("Groups", groups, words.numbers),
        TableColumn(f"Common {words.noun(slope)}", effects),
    ]
    return Table(f"By {by.label}", columns, whether_they_differ(words, by))


def _drawn(term: Record, across: SlopeAcrossGroups) -> DrawnSlope:
    effect, low, high = (math.nan if term[name] is None else across.slope.effect(term[name]) for name in ESTIMATED)
    return DrawnSlope(term["label"], effect, low, high, bool(term["significant"]), across.tip(term))

"""How the slopes compare across groups."""

import math
from dataclasses import dataclass

import numpy as np

from fitsheet.language.report.many_fits import SlopeAcrossGroups
from fitsheet.language.report.one_fit import KeyFigure
from fitsheet.language.report.phrases import Record
from fitsheet.render.charts.comparisons import MOST_SLOPES_DRAWN, DrawnSlope, sorted_slopes
from fitsheet.render.gallery import Figure
from fitsheet.render.views.context import ReportContext
from fitsheet.tables.analysis import SlopeSummary

MOST_PREDICTORS_CHARTED = 6
ESTIMATED = ("estimate", "reported_low", "reported_high")


@dataclass(frozen=True)
class SlopeComparison:
    predictor: str
    chart: Figure
    key_figures: list[KeyFigure]
    note: str


def compare_slopes(summary: SlopeSummary, context: ReportContext) -> SlopeComparison:
    across, words = context.across_groups(summary), context.words
    terms = context.estimates(summary.slope.name).sort("estimate", "group_id")
    if terms.height > MOST_SLOPES_DRAWN:
        terms = terms[np.linspace(0, terms.height - 1, MOST_SLOPES_DRAWN).round().astype(int)]
    drawn = [_drawn(term, across) for term in context.labelled(terms)]
    pooled = None if summary.pooled is None else summary.slope.effect(summary.pooled)
    chart = context.gallery.add(sorted_slopes(drawn, pooled, words.slope_title(across.slope), words))
    return SlopeComparison(across.slope.variable.label, chart, across.key_figures(), across.chart_note(len(drawn)))


def _drawn(term: Record, across: SlopeAcrossGroups) -> DrawnSlope:
    effect, low, high = (math.nan if term[name] is None else across.slope.effect(term[name]) for name in ESTIMATED)
    return DrawnSlope(term["label"], effect, low, high, bool(term["significant"]), across.tip(term))

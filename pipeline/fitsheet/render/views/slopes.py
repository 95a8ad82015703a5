"""How the slopes compare across groups."""

import math
from dataclasses import dataclass

import numpy as np
import polars as pl

from fitsheet.render import theme
from fitsheet.render.charts import comparisons
from fitsheet.render.gallery import Figure
from fitsheet.render.phrases import Phrases, Record, listed
from fitsheet.render.text import shorten_all
from fitsheet.render.views.coefficients import METHODS, p_value
from fitsheet.render.views.context import ReportContext
from fitsheet.render.views.key_figures import KeyFigure
from fitsheet.stats.algebra import Floats
from fitsheet.tables.analysis import SlopeSummary

MOST_PREDICTORS_CHARTED = 6
_MOST_NAMED, _LONGEST_NAME = 3, 150


@dataclass(frozen=True)
class SlopeComparison:
    predictor: str
    chart: Figure
    key_figures: list[KeyFigure]
    note: str


def compare_slopes(slope: SlopeSummary, source: ReportContext) -> SlopeComparison:
    words, x = source.words, source.words.settings.x[slope.x_index]
    terms = source.slopes(slope.x_index).sort("estimate", "group_id")
    total = terms.height
    methods = terms["interval_method"].drop_nulls().value_counts().sort("count", "interval_method", descending=True)
    used = [f"{METHODS[name]} ({words.numbers.count(n, 'group')})" for name, n in methods.iter_rows()]
    note = "A slope is “clear” if chance is an unlikely explanation, even among this many groups."
    note += f" Intervals: {'; '.join(used)}." * bool(used)
    if total > comparisons.MOST_SLOPES_DRAWN:
        terms = terms[np.linspace(0, total - 1, comparisons.MOST_SLOPES_DRAWN).round().astype(int)]
        note += f" The chart shows {terms.height} of the {words.numbers.fixed(total)} slopes, evenly spaced by rank."
    pooled = None if slope.pooled is None else words.effect(x, slope.pooled)
    drawn = [_drawn(term, x, words) for term in source.labelled(terms)]
    plot = comparisons.sorted_slopes(drawn, pooled, words.slope_title(x), words)
    return SlopeComparison(words.label(x), source.gallery.add(plot), _key_figures(slope, source), note)


def effects(estimates: pl.Series, x: str, words: Phrases) -> Floats:
    return np.array([words.effect(x, estimate) for estimate in estimates.to_list()])


def spread_sentence(slope: SlopeSummary, source: ReportContext) -> str:
    words = source.words
    x = words.settings.x[slope.x_index]
    noun = "elasticity" if words.is_elasticity(x) else "slope"
    if source.fitted_count <= _MOST_NAMED:
        terms = source.labelled(source.slopes(slope.x_index))
        names = shorten_all([term["label"] for term in terms], theme.TABLE_TEXT, _LONGEST_NAME)
        sizes = [words.signed_slope(x, term["estimate"]) for term in terms]
        sizes[0] += f" {words.step(x)}"
        each = listed(f"{size} in {name}" for size, name in zip(sizes, names, strict=True))
        return f"The {noun} is {each}{'; chance could explain the difference' * (slope.slopes_differ is False)}."
    median = f"The median {noun} is {words.signed_slope(x, slope.median)} {words.step(x)}"
    if not slope.slopes_differ:
        return f"{median}, and the groups could all share one slope." if slope.slopes_differ is False else f"{median}."
    if source.fitted_count < 8:
        estimates = source.slopes(slope.x_index)["estimate"].to_list()
        lowest, highest = words.slope_pair(x, min(estimates), max(estimates))
        return f"{median}, but the groups differ, from {lowest} to {highest}."
    return f"{median}, but the groups differ: half lie between {_quartiles(slope, x, words)}."


def contradiction(slope: SlopeSummary, source: ReportContext) -> str:
    words = source.words
    x = words.settings.x[slope.x_index]
    return (
        f"One line through all the rows gives {words.signed_slope(x, slope.pooled or 0)} {words.step(x)}, the opposite "
        "sign to the groups’ own slopes (Simpson’s paradox). Use the groups’ slopes."
    )


def _quartiles(slope: SlopeSummary, x: str, words: Phrases) -> str:
    return " and ".join(words.slope_pair(x, slope.lower_quartile, slope.upper_quartile))


def _key_figures(slope: SlopeSummary, source: ReportContext) -> list[KeyFigure]:
    words = source.words
    x, fixed = words.settings.x[slope.x_index], words.numbers.fixed
    half = f" Half of the groups lie between {_quartiles(slope, x, words)}." * (source.fitted_count >= 8)
    figures = [KeyFigure.of_slope(slope.median, x, f"The median group’s slope.{half}", words)]
    if slope.pooled is not None:
        meaning = "The pooled slope: one line through all the rows, as if there were no groups."
        if slope.pooled_contradicts:
            meaning += " Its sign contradicts the groups’, so do not use it."
        elif source.fitted_count >= 8 and not slope.lower_quartile <= slope.pooled <= slope.upper_quartile:
            meaning += " It also picks up differences between the groups, and is not typical of them."
        figures.append(KeyFigure.of_slope(slope.pooled, x, meaning, words))
    if slope.slopes_differ is not None:
        p = p_value(slope.differ_p, words)
        test = "(Cochran’s Q, " + f"p {p if p[0] in '<>' else '= ' + p})".replace(" ", "\N{NO-BREAK SPACE}")
        figures.append(
            KeyFigure("The slopes differ", f"They are further apart than chance explains {test}.")
            if slope.slopes_differ
            else KeyFigure("One slope could do", f"Chance can explain the differences between them {test}.")
        )
    unclear = source.fitted_count - slope.positive - slope.negative
    if unclear == source.fitted_count:
        return [*figures, KeyFigure("No clear slope", "In no group can chance be ruled out.")]
    signs = f"{fixed(slope.positive)} up, {fixed(slope.negative)} down"
    rest = f"; {words.numbers.count(unclear, 'more is', 'more are')} unclear" * (unclear > 0)
    return [*figures, KeyFigure(signs, f"Groups whose slope is clearly above or below zero{rest}.")]


def _drawn(term: Record, x: str, words: Phrases) -> comparisons.DrawnSlope:
    effect, low, high = (
        math.nan if term[name] is None else words.effect(x, term[name])
        for name in ("estimate", "reported_low", "reported_high")
    )
    tip = f"{term['label']}: {words.slope(x, term['estimate'])} {words.step(x)} ({words.slope_interval(x, term)})"
    return comparisons.DrawnSlope(term["label"], effect, low, high, bool(term["significant"]), tip)

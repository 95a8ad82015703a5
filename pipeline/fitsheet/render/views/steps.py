"""Chooses what page one tells its reader to do."""

from collections.abc import Iterator
from itertools import islice

import polars as pl

from fitsheet.language.change_told import ToldChange
from fitsheet.language.report import next_steps
from fitsheet.language.report.claims import hidden_link
from fitsheet.language.report.forecast_story import beaten_by_guess, guess_tried, stretch_told
from fitsheet.language.report.form_story import link_in_better_form
from fitsheet.language.report.next_steps import Step
from fitsheet.language.report.phrases import Record
from fitsheet.model import Variable
from fitsheet.render.group_data import Group
from fitsheet.render.views.context import ReportContext
from fitsheet.render.views.intervention_view import InterventionView
from fitsheet.tables.schemas import HOLDS_ZERO

_MOST_STEPS = 3
# Of an x with several slopes, the first of these that any of them has. The claims that are not here read as unclear.
_LEADING_CLAIMS = ("clear", "shared_trend", "uneven", "curved", "unclear", "negligible")


def steps(context: ReportContext) -> list[tuple[Step, str]]:
    """The first few, each with the anchor of the section that has more, if the report has that section."""
    return [(step, context.section(step.section)) for step in islice(filter(None, _steps(context)), _MOST_STEPS)]


def _steps(context: ReportContext) -> Iterator[Step | None]:
    words, fitted = context.words, context.fitted.sort("attention_rank")
    if fitted.is_empty():
        return
    unreliable, rough = (fitted.filter(verdict=name)["label"] for name in ("unreliable", "caution"))
    if unreliable.len() == fitted.height:
        yield next_steps.HOLD_BACK
        return
    yield from _of_answer(context, is_rough=2 * (unreliable.len() + rough.len()) > fitted.height)
    if not context.is_single:
        yield next_steps.of_verdicts(words, unreliable, rough)
        yield _of_missing_data(context)
        yield _of_beaten_forecasts(context)
    if context.settings.extremes and context.section("extremes"):
        yield next_steps.of_extremes(words, context.settings.extremes)


def _of_answer(context: ReportContext, *, is_rough: bool) -> Iterator[Step | None]:
    words = context.words
    if context.model.intervention is not None:
        if view := InterventionView.of_report(context):
            yield from next_steps.of_intervention(words, ToldChange(words, view.total), view.step, is_rough=is_rough)
    elif context.periods_ahead:
        yield _of_forecast(context, is_rough=is_rough)
    elif context.model.degree > 1:
        yield next_steps.of_claim(words, "curved", context.model.x[:1])
    elif context.is_single:
        (group,) = context.featured.values()
        yield from _of_one_fit(context, group, is_rough=is_rough)
    else:
        yield from _of_many_fits(context, is_rough=is_rough)


def _of_forecast(context: ReportContext, *, is_rough: bool) -> Step:
    words, periods, totals = context.words, context.periods_ahead, context.grand_totals
    if context.is_single:
        (group,) = context.featured.values()
        totals = [total for total in group.totals if total["kind"] == "forecast"]
        if not totals:
            totals, periods = [group.ahead[0]], periods[:1]
    if not totals:
        return next_steps.of_own_forecasts(words)
    when = stretch_told(words, periods[0], periods[-1], context.time_step)
    return next_steps.of_forecast(words, totals[0], when, is_rough=is_rough)


def _of_one_fit(context: ReportContext, group: Group, *, is_rough: bool) -> Iterator[Step | None]:
    words, shown = context.words, context.input.before_and_after
    names = {slope.name for slope in context.model.slopes}
    terms = [term for term in group.coefficients if term["term"] in names and term["reported_estimate"] is not None]
    is_unclear = any(term["claim"] in HOLDS_ZERO for term in terms)
    has_better_form = is_unclear and shown and link_in_better_form(words, shown.tally)
    if has_better_form or any(hidden_link(words, term) for term in terms):
        yield next_steps.REFIT
    elif len(terms) == 1:
        yield next_steps.of_one_slope(words, terms[0], is_rough=is_rough)
        if raw := group.raw_gap(context.model):
            level, _, gap = raw
            yield next_steps.of_raw_gap(words, level, gap, terms[0]["reported_estimate"])
    else:
        claims = [(words.slope(term["term"]).variable, _claim_of(context, term)) for term in terms]
        yield from next_steps.of_claims(words, _by_variable(claims), is_rough=is_rough)


def _claim_of(context: ReportContext, term: Record) -> str:
    """A category may be clear as a whole where none of its levels is."""
    differs = term["category_p_value"] is not None and term["category_p_value"] < context.model.rate
    return "clear" if differs else str(term["claim"])


def _of_many_fits(context: ReportContext, *, is_rough: bool) -> Iterator[Step]:
    words, summaries = context.words, context.analysis.overview.slopes
    claims = [(summary.slope.variable, context.across_groups(summary).usual_claim) for summary in summaries]
    if len(summaries) == 1:
        (summary,), ((_, claim),) = summaries, claims
        together = context.across_groups(summary)
        if together.parting_label:
            yield next_steps.of_hidden_difference(words, together)
            return
        if claim == "clear":
            has_unreliable = "unreliable" in context.fitted["verdict"]
            yield next_steps.of_clear_groups(words, together, is_rough=is_rough, has_unreliable=has_unreliable)
            return
        if together.clear:
            clear = context.fitted.join(context.estimates(summary.slope.name).filter("significant"), "group_id", "semi")
            yield next_steps.of_few_clear_groups(words, clear["label"].sort())
            return
    yield from next_steps.of_claims(words, _by_variable(claims), is_rough=is_rough)


def _by_variable(claims: list[tuple[Variable, str]]) -> dict[Variable, str]:
    found: dict[Variable, set[str]] = {}
    for variable, claim in claims:
        found.setdefault(variable, set()).add(claim if claim in _LEADING_CLAIMS else "unclear")
    return {variable: min(own, key=_LEADING_CLAIMS.index) for variable, own in found.items()}


def _of_missing_data(context: ReportContext) -> Step | None:
    comparison = context.input.comparison
    groups = comparison.changes.filter(kind="missing_period")["group_id"].n_unique() if comparison else 0
    return next_steps.of_missing_data(context.words, groups) if groups else None


def _of_beaten_forecasts(context: ReportContext) -> Step | None:
    if not context.periods_ahead:
        return None
    remarked = context.results.findings.filter(pl.col("level").is_in(["note", "warning"]), check="backtest")
    beaten = beaten_by_guess(context.fitted)
    if beaten.join(remarked, "group_id", "semi").is_empty():  # Chance alone would give some narrow losses.
        return None
    return next_steps.of_beaten(context.words, beaten["label"], guess_tried(beaten.row(0, named=True)))

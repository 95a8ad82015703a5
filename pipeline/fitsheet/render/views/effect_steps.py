"""Chooses what page one says to do with the effects of x."""

import math
from collections.abc import Iterator

import polars as pl

from fitsheet.language.report import next_steps
from fitsheet.language.report.claims import hidden_link
from fitsheet.language.report.form_story import link_in_better_form
from fitsheet.language.report.many_fits import SlopeAcrossGroups
from fitsheet.language.report.next_steps import Step
from fitsheet.language.report.phrases import Record
from fitsheet.model import Variable
from fitsheet.render.group_data import Group
from fitsheet.render.views.context import ReportContext
from fitsheet.tables.schemas import HOLDS_ZERO

# Of an x with several slopes, the first of these that any of them has. The claims that are not here read as unclear.
_LEADING_CLAIMS = ("clear", "in_few", "shared_trend", "uneven", "curved", "unclear", "negligible")
_LEFT_OF_RAW_GAP = 0.75  # With less of it left, what is held fixed matters to the answer.
_BEYOND_CHANCE = 2  # Standard errors.


def of_effects(context: ReportContext, *, is_rough: bool) -> Iterator[Step | None]:
    model = context.model
    if first := _what_comes_first(context):
        yield first
    elif model.degree > 1:
        tests = context.results.coefficients.filter(term=model.slopes[0].name)["joint_p_value"].drop_nulls()
        has_pattern = 2 * (tests < model.rate).sum() >= tests.len()
        yield next_steps.of_claim(context.words, "curved" if has_pattern else "unclear", model.x[:1])
    elif context.is_single:
        (group,) = context.featured.values()
        yield from _of_one_fit(context, group, is_rough=is_rough)
    else:
        yield from _of_many_fits(context, is_rough=is_rough)


def _what_comes_first(context: ReportContext) -> Step | None:
    """Where most groups' effects are of no use until the data or the config are put right."""
    words, half, shown = context.words, context.fitted_count / 2, context.input.before_and_after
    if context.fitted.filter(pl.col("residual_df") > 0, sigma=0).height > half:
        return next_steps.CHECK_THE_DATA
    unclaimed = context.results.coefficients.filter(pl.col("claim").is_in(HOLDS_ZERO), pl.col("x_index").is_not_null())
    if unclaimed["group_id"].n_unique() >= half and shown and link_in_better_form(words, shown.tally):
        return next_steps.HIDDEN_LINK
    suspects = unclaimed.filter(pl.col("group_id").is_in(list(context.study.lessons.spare.hidden)))
    if len({term["group_id"] for term in suspects.iter_rows(named=True) if hidden_link(words, term)}) >= half:
        return next_steps.HIDDEN_LINK
    if context.results.findings.filter(check="omitted_category", bearing="counts").height >= half:
        return next_steps.UNLIKE_ROWS
    if shown and shown.tally and shown.tally.moved_slope is not None:
        return next_steps.OTHER_FORM
    return None


def _of_one_fit(context: ReportContext, group: Group, *, is_rough: bool) -> Iterator[Step | None]:
    words, names = context.words, {slope.name for slope in context.model.slopes}
    terms = [term for term in group.coefficients if term["term"] in names and term["reported_estimate"] is not None]
    if len(terms) == 1:
        yield next_steps.of_one_slope(words, terms[0], is_rough=is_rough)
        yield _of_raw_gap(context, group, terms[0]["reported_estimate"])
    else:
        claims = [(words.slope(term["term"]).variable, _claim_of(context, term)) for term in terms]
        yield from next_steps.of_claims(words, _by_variable(claims), is_rough=is_rough)


def _claim_of(context: ReportContext, term: Record) -> str:
    """A category may be clear as a whole where none of its levels is."""
    differs = term["joint_p_value"] is not None and term["joint_p_value"] < context.model.rate
    return "clear" if differs else str(term["claim"])


def _of_raw_gap(context: ReportContext, group: Group, adjusted: float) -> Step | None:
    sigma, explained = group.facts["sigma"], group.facts["r_squared"]
    if not ((raw := group.raw_gap(context.model)) and sigma and explained):
        return None
    level, counts, gap = raw
    error = sigma * math.sqrt(sum(1 / count for count in counts) / (1 - explained))
    is_telling = abs(gap) > _BEYOND_CHANCE * error and adjusted / gap < _LEFT_OF_RAW_GAP
    return next_steps.of_raw_gap(context.words, level, gap) if is_telling else None


def _of_many_fits(context: ReportContext, *, is_rough: bool) -> Iterator[Step]:
    slopes = [context.across_groups(summary) for summary in context.analysis.overview.slopes]
    if len(slopes) == 1 and (step := _of_only_slope(context, slopes[0], is_rough=is_rough)):
        yield step
        return
    claims = []
    for each in slopes:
        is_in_few = each.usual_claim != "clear" and _trusted_clear(context, each).height
        claims.append((each.slope.variable, "in_few" if is_in_few else each.usual_claim))
    yield from next_steps.of_claims(context.words, _by_variable(claims), is_rough=is_rough)


def _of_only_slope(context: ReportContext, together: SlopeAcrossGroups, *, is_rough: bool) -> Step | None:
    words = context.words
    if together.parting_label:
        return next_steps.of_hidden_difference(words, together)
    if together.usual_claim == "clear":
        has_unreliable = "unreliable" in context.fitted["verdict"]
        return next_steps.of_clear_groups(words, together, is_rough=is_rough, has_unreliable=has_unreliable)
    if (clear := _trusted_clear(context, together)).is_empty():
        return None
    rises = pl.col("reported_estimate") > 0
    positive, negative = (clear.filter(way)["label"] for way in (rises, ~rises))
    return next_steps.of_few_clear_groups(words, words.noun(together.slope), positive, negative)


def _trusted_clear(context: ReportContext, together: SlopeAcrossGroups) -> pl.DataFrame:
    """The label and estimate of each group that has the slope clearly, and is not unreliable."""
    clear = context.estimates(together.slope.name).filter("significant").select("group_id", "reported_estimate")
    trusted = context.fitted.filter(pl.col("verdict") != "unreliable").select("group_id", "label")
    return trusted.join(clear, "group_id", maintain_order="left")


def _by_variable(claims: list[tuple[Variable, str]]) -> dict[Variable, str]:
    found: dict[Variable, set[str]] = {}
    for variable, claim in claims:
        found.setdefault(variable, set()).add(claim if claim in _LEADING_CLAIMS else "unclear")
    return {variable: min(own, key=_LEADING_CLAIMS.index) for variable, own in found.items()}

"""Page one's answer for several groups."""

from collections.abc import Mapping

import polars as pl

from fitsheet.language.grammar import capitalised, listed, sentence
from fitsheet.language.report.answers import MOST_SLOPES_TOLD
from fitsheet.language.report.many_fits import SlopeAcrossGroups
from fitsheet.language.report.phrases import Phrases

MOST_GROUPS_NAMED = 3


def finding_of_many(
    words: Phrases, fitted: pl.DataFrame, slopes: list[SlopeAcrossGroups], names: Mapping[int, str]
) -> str:
    """Page one's answer, unless there is just one regression. `names` are those of the first few groups."""
    if fitted.is_empty():
        return "No group could be fitted, so there is no finding. The reasons are listed with the data."
    if len(slopes) == 1:
        (only,) = slopes
        held = "other things equal, " if words.model.controls else ""
        parts = [
            sentence(held + only.directions()),
            only.spread(names),
            only.plain_beside(),
            only.sharpest_contrast(),
            only.shape(),
        ]
        finding = " ".join(filter(None, parts))
    elif len(words.model.x) > 1 and words.has_more_than_lines and 1 < len(slopes) <= MOST_SLOPES_TOLD:
        finding = _side_by_side(words, slopes, fitted.height)
    elif slopes:
        finding = _of_several_slopes(words, slopes)
    else:
        explained = fitted["r_squared"].median()
        amount = words.share(explained) if isinstance(explained, float) else "none"
        curve = capitalised(words.curve_with_others)
        finding = f"{curve} accounts for {amount} of the variation in {words.y} in the median {words.group}."
        if not words.model.has_intercept:
            finding = f"{curve}, forced through the origin, is fitted to {words.y} in each {words.group}."
    borrowing = ""
    if words.study.config.model.pool:
        borrowing = (
            slopes[0].borrowing() if slopes else f"The curves are pooled: each borrows from the other {words.groups}."
        )
    return " ".join(filter(None, [finding, borrowing, _trust(words, fitted)]))


def _side_by_side(words: Phrases, slopes: list[SlopeAcrossGroups], groups: int) -> str:
    """Each x is a question, so each gets an answer: first those that the groups bear out together."""
    parts = []
    for each in (each for each in slopes if each.is_clear_in_common):
        parts += [sentence(each.in_common()), each.shape()]
    others = [each for each in slopes if not each.is_clear_in_common]
    answered = {each.slope.variable for each in slopes if not each.cannot_be_told}
    parts += [sentence(each.directions()) for each in others if each.slope.variable in answered]
    if untold := dict.fromkeys(each.slope.variable.label for each in others if each.slope.variable not in answered):
        parts.append(f"The data cannot tell whether {words.y} changes with {listed(untold, joint='or')}.")
    for each in slopes:
        if (lacking := groups - each.groups_with_it) and each.slope.variable.is_amount and each.slope.side != "above":
            parts.append(sentence(f"{each.slope.variable.label} never varies in {words.group_count(lacking)}"))
    return " ".join(filter(None, [*parts, "Each is judged with the other terms held fixed."]))


def _of_several_slopes(words: Phrases, slopes: list[SlopeAcrossGroups]) -> str:
    """The slopes that are clear in most groups come first, and the x that are clear in none share a clause."""
    clear = sorted((each for each in slopes if each.clear or each.is_mostly_curved), key=lambda each: -each.clear)
    if len(words.model.x) == 1 and len(slopes) <= MOST_SLOPES_TOLD:
        clear = slopes  # The sides of a bend, or a few levels.
    told = clear[:MOST_SLOPES_TOLD]
    clauses = [f"{each.directions()} ({each.usual})" for each in told]
    if others := [words.slope_heading(each.slope) for each in clear[MOST_SLOPES_TOLD:]]:
        clauses.append(f"some {words.groups} also show a link with {listed(others, 3)}")
    linked = {each.slope.variable for each in clear}
    if unclear := dict.fromkeys(each.slope.variable.label for each in slopes if each.slope.variable not in linked):
        clauses.append(f"no {words.group} shows a clear link between {words.y} and {listed(unclear, 4, 'or')}")
    if len(words.model.x) > 1:
        clauses[0] = f"with the other terms held fixed, {clauses[0]}"
    elif words.model.controls:
        clauses[0] = f"other things equal, {clauses[0]}"
    shape = slopes[0].shape() if len(words.model.x) == 1 else ""
    return " ".join(filter(None, [*map(sentence, clauses), shape]))


def _trust(words: Phrases, fitted: pl.DataFrame) -> str:
    count = words.numbers.count
    unreliable, caution = (fitted.filter(verdict=name).height for name in ("unreliable", "caution"))
    if unreliable == fitted.height:
        return "None of the fits is reliable as it stands."
    if caution == fitted.height:
        return "Every fit needs caution."
    if unreliable:
        others = f", and {count(caution, 'more needs', 'more need')} caution" if caution else ""
        return f"The fit is unreliable in {words.group_count(unreliable)}{others}."
    return f"The fit needs caution in {words.group_count(caution)}." if caution else "Every fit is sound."

"""What one group's fit answers about each x: sentences for page one, and figures to stand beside the chart."""

import math
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace

from fitsheet.language.grammar import capitalised, sentence
from fitsheet.language.report.borrowing import borrowed_by_one
from fitsheet.language.report.claims import but_if_held_fixed, claim
from fitsheet.language.report.phrases import Phrases, Record
from fitsheet.model import Level, Slope, Term
from fitsheet.model.terms.bend import Bend
from fitsheet.model.terms.carryover import LARGEST_SHARE, Carryover
from fitsheet.model.terms.lags import Lags
from fitsheet.tables.schemas import HOLDS_ZERO

MOST_SLOPES_TOLD = 3
REFIT = "prais-winsten"
_LONGEST_VALUE = 26  # Characters: about a line of the column beside the chart.
_MOST_OF_IT = 0.9  # A carry-over never quite ends, so it is said to last until this share has come.


@dataclass(frozen=True)
class KeyFigure:
    value: str
    meaning: str
    advice: str = field(default="", kw_only=True)
    """Config lines stand between backticks."""
    heading: str = field(default="", kw_only=True)
    """Stands above the value: its period, or a doubt that the large type would hide."""


@dataclass(frozen=True)
class Answer:
    clauses: list[str]
    """Each makes a sentence."""
    figures: list[KeyFigure]
    is_clear: bool


def answers(words: Phrases, group: Record, coefficients: Sequence[Record]) -> list[Answer]:
    """For the few x that are put in words: where there are more, the clear ones first. A curve has none."""
    if words.model.degree > 1:
        return []
    estimated = {term["term"]: term for term in coefficients if term["reported_estimate"] is not None}
    found = []
    for question in words.model.questions:
        slopes = [estimated[slope.name] for slope in question.slopes if slope.name in estimated]
        if not slopes:
            found.append(Answer([f"{question.variable.label} never varies here, so it has no estimate"], [], False))
        elif question.variable.is_category:
            found.append(_of_category(words, slopes))
        elif isinstance(question, Bend):
            found.append(_of_bend(words, question, slopes, estimated))
        else:
            found.append(_of_line(words, slopes[0], _duration(words, question, estimated, group["time_step"])))
    found.sort(key=lambda answer: not answer.figures)
    if len(found) > MOST_SLOPES_TOLD:
        found.sort(key=lambda answer: not answer.is_clear)
    return found[:MOST_SLOPES_TOLD]


def slope_figure(words: Phrases, slope: Slope, estimate: float, meaning: str, digits: int = 3) -> KeyFigure:
    """The step in x moves down to the small type if it is long."""
    if len(value := words.effect_per_step(slope, estimate, digits)) <= _LONGEST_VALUE:
        return KeyFigure(value, meaning)
    if slope.variable.is_category:
        return KeyFigure(words.difference(slope, estimate), f"than {words.baseline_name(slope.variable)}. {meaning}")
    return KeyFigure(words.signed_effect(slope, estimate, digits), f"{words.step(slope)}. {meaning}")


def carried_for(words: Phrases, share: float, step: str | None) -> str:
    """How long a carry-over lasts."""
    period, percent = words.period_noun(step), words.numbers.percent
    if 1 - share >= _MOST_OF_IT:
        return f"nearly all of it comes in the same {period}"
    periods = words.numbers.count(math.ceil(math.log(1 - _MOST_OF_IT) / math.log(share)), period)
    return f"{percent(1 - share)} of it comes in the same {period}, and {percent(_MOST_OF_IT)} within {periods}"


def lagged_over(words: Phrases, lags: Lags, step: str | None) -> str:
    following = "next" if lags.count == 1 else f"next {lags.count}"
    return f"the same {words.period_noun(step)} and the {following}"


def _of_line(words: Phrases, term: Record, duration: str) -> Answer:
    clauses, figure = [_sized_claim(words, term)], _figure(words, term)
    if duration and len(words.model.x) == 1:
        clauses.append(duration)
    elif duration and term["significant"]:
        clauses[0] += f"; {duration}"
    return Answer(clauses, [figure], term["significant"])


def _duration(words: Phrases, question: Term, estimated: Mapping[str, Record], step: str | None) -> str:
    if not isinstance(question, Lags | Carryover):
        return ""
    total, first = estimated[question.slopes[0].name], estimated[question.coefficients[0].name]
    if isinstance(question, Lags):
        span = f"that adds up {lagged_over(words, question, step)}"
        at_once = words.signed_effect(question.slope, first["reported_estimate"])
        return f"{span}, and {at_once} of it comes at once" if total["significant"] else span
    if question.is_searched and not total["significant"]:
        return ""  # The share of an effect that may not exist is noise.
    if question.is_searched and math.isclose(total["parameter"], LARGEST_SHARE):
        return "it fades too slowly for these data to say how long it lasts"
    assumed = "" if question.is_searched else "by the share that the config sets, "
    return assumed + carried_for(words, total["parameter"], step)


def _of_bend(words: Phrases, bend: Bend, sides: list[Record], estimated: Mapping[str, Record]) -> Answer:
    x = bend.variable
    place = words.value(x, sides[0]["parameter"])
    if bend.is_searched:
        place = f"about {place}"
    change = estimated.get(bend.coefficients[-1].name)
    if change and change["significant"]:
        clauses = [f"the slope changes where {x.label} is {place}"]
    else:
        clauses = [f"there is no clear change of slope where {x.label} is {place}"]
    figures = []
    for term in sides:
        side = words.slope(term["term"]).side
        clauses.append(f"{side} that, {_side(words, term)}")
        figures.append(_figure(words, term, f"{side} the bend, "))
    return Answer(clauses, figures, any(term["significant"] for term in sides))


def _side(words: Phrases, term: Record) -> str:
    """Shorter than a whole claim, as x has just been named."""
    if not term["significant"]:
        return _sized_claim(words, term)
    slope, estimate = words.slope(term["term"]), term["reported_estimate"]
    size = words.effect(slope, estimate).removeprefix("−")
    return f"{words.y} {'rises' if estimate > 0 else 'falls'} by {size} {words.step(slope)}"


def _of_category(words: Phrases, levels: list[Record]) -> Answer:
    """The category as a whole, then its levels: all of a few, else the highest and the lowest."""
    x, p_value = words.slope(levels[0]["term"]).variable, levels[0]["joint_p_value"]
    is_clear = any(level["significant"] for level in levels)
    test = f"p {words.p_value(p_value, '= ')}".replace(" ", "\N{NO-BREAK SPACE}")
    if len(levels) == 1 or p_value is None:
        lead = claim(words, levels[0]) + but_if_held_fixed(words, levels[0])
    elif p_value < words.model.rate:
        lead = f"{words.y} differs by {x.label} ({test} for its {len(levels) + 1} levels together)"
    elif all(level["claim"] == "negligible" for level in levels):
        lead = f"{words.y} differs little or not at all by {x.label} ({test})"
    else:
        lead = f"the data cannot tell whether {words.y} differs by {x.label} ({test})"
    most = MOST_SLOPES_TOLD if len(words.model.x) == 1 else 2
    told = sorted(levels, key=lambda level: -level["reported_estimate"])
    if len(told) > most:
        told = [told[0], told[-1]]
        lead += f"; these are the highest and the lowest, compared with {words.baseline_name(x)}"
    clauses, figures = [lead], []
    for level in told:
        slope, estimate = words.slope(level["term"]), level["reported_estimate"]
        assert isinstance(slope, Level)
        name, meaning = words.level_name(slope), ""
        clause = f"{name}: {words.effect_per_step(slope, estimate)}"
        if level["reported_low"] is not None:
            interval = words.interval(slope, level["reported_low"], level["reported_high"])
            clause += f"; from {interval}" if len(clauses) > 1 else f"; its {words.level} interval is {interval}"
            meaning = f" The {words.level} interval is {interval}."
        clauses.append(clause)
        meaning = f"{capitalised(name)}{words.other_things_equal}.{meaning}{_plain_estimate(words, level)}"
        figures.append(_with_doubt(slope_figure(words, slope, estimate, meaning), level))
    return Answer(clauses, figures, is_clear)


def _sized_claim(words: Phrases, term: Record) -> str:
    slope = words.slope(term["term"])
    size = words.effect_per_step(slope, term["reported_estimate"], digits_shown(slope, term))
    if words.is_switch(slope) and term["significant"]:  # The claim has said where.
        size = words.signed_effect(slope, term["reported_estimate"], digits_shown(slope, term))
    if slope.kind == "total":
        size = f"a total effect of {size}"
    if term["significant"]:
        return f"{claim(words, term)}: {'' if slope.kind == 'total' else 'on average '}{size}"
    return f"{claim(words, term)} (the estimate is {size}){but_if_held_fixed(words, term)}"


def _figure(words: Phrases, term: Record, where: str = "") -> KeyFigure:
    slope, clause = words.slope(term["term"]), where + claim(words, term)
    if term["significant"] and len(words.model.x) > 1:
        clause += ", other terms held fixed"
    elif term["significant"]:
        clause += words.other_things_equal
    digits = digits_shown(slope, term)
    meaning = sentence(f"in total over time, {clause}" if slope.kind == "total" else clause)
    if term["reported_low"] is not None:
        interval = words.interval(slope, term["reported_low"], term["reported_high"], digits)
        meaning += f" The {words.level} interval is {interval}."
    if slope.is_elasticity:
        meaning += f" The elasticity is {words.numbers.number(term['reported_estimate'], digits)}."
    figure = slope_figure(words, slope, term["reported_estimate"], meaning + _plain_estimate(words, term), digits)
    return _with_doubt(figure, term)


def _with_doubt(figure: KeyFigure, term: Record) -> KeyFigure:
    return replace(figure, heading="Could be zero") if term["claim"] in HOLDS_ZERO else figure


def digits_shown(slope: Slope, term: Record) -> int:
    """Those of `shown_terms`, where the effect is the very figure that the equation has."""
    is_the_same = slope.is_elasticity or not (slope.response.is_logged or slope.variable.is_logged)
    return int(term.get("digits", 3)) if is_the_same else 3


def _plain_estimate(words: Phrases, term: Record) -> str:
    if borrowed := borrowed_by_one(words, term):
        return f" {borrowed}"
    if term["interval_method"] != REFIT:
        return ""
    return f" A plain fit gives {words.signed_effect(words.slope(term['term']), term['estimate'])}."

"""What each x goes with, in one group or in all."""

from collections.abc import Mapping, Sequence

import numpy as np
import polars as pl

from fitsheet.language.brief import everyday
from fitsheet.language.brief.passage import Passage, paragraph
from fitsheet.language.grammar import capitalised, listed, sentence
from fitsheet.language.report.answers import MOST_SLOPES_TOLD, KeyFigure, carried_for, lagged_over
from fitsheet.language.report.claims import hidden_link
from fitsheet.language.report.phrases import Phrases, Record
from fitsheet.model import Level, Slope
from fitsheet.model.terms.carryover import LARGEST_SHARE, Carryover
from fitsheet.model.terms.lags import Lags
from fitsheet.stats.algebra import Floats
from fitsheet.tables.analysis import SlopeSummary

_MOST_HELD_NAMED = 6
_MUCH_BORROWED = 0.2  # Less seldom moves an effect by its last digit.
_HIDDEN = "That does not show when all the records are taken together, as they are here."

Curve = Mapping[str, Floats]


def leading_terms(words: Phrases, coefficients: Sequence[Record]) -> list[Record]:
    """One group's slopes, in the config's order; but the clear ones come first, and any x before time."""
    estimated = {term["term"]: term for term in coefficients if term["reported_estimate"] is not None}
    terms = [estimated[slope.name] for slope in words.model.slopes if slope.name in estimated]
    return sorted(terms, key=lambda term: (words.slope(term["term"]).variable.is_time, not term["significant"]))


def effects_of_one(words: Phrases, coefficients: Sequence[Record], step: str | None) -> Passage:
    terms = leading_terms(words, coefficients)
    told = sum((_of_one(words, term, step) for term in terms[:MOST_SLOPES_TOLD]), Passage())
    estimated = {words.slope(term["term"]).variable for term in terms}
    idle = [f"{x.label} never varied, so nothing can be said of it." for x in words.model.x if x not in estimated]
    return told + paragraph([*_untold(words, len(terms)), *idle, *like_for_like(words)])


def _of_one(words: Phrases, term: Record, step: str | None) -> Passage:
    slope, estimate = words.slope(term["term"]), term["reported_estimate"]
    low, high = term["reported_low"], term["reported_high"]
    span = "" if low is None or low == high else everyday.effect_span(words, slope, low, high)
    where, condition = side_of_bend(words, slope, term["parameter"]), everyday.condition(words, slope)
    effect = everyday.effect(words, slope, estimate, term["x_min"])
    if term["significant"] or term["claim"] == "borrowed":
        clause = where + effect
        sentences = [sentence(clause if slope.variable.is_time else clause + everyday.likely(span))]
        sentences += _duration(words, slope, term["parameter"], step)
        figure = KeyFigure(
            everyday.signed_size(words, slope, estimate), capitalised(where + everyday.caption(words, slope))
        )
        return paragraph(sentences, [figure])
    if hidden := hidden_link(words, term):
        label, link = hidden
        return paragraph([sentence(f"{where}among records with the same {label}, {link}"), _HIDDEN])
    doubt = sentence(where + _doubt(words, slope, term["claim"]))
    if term["claim"] == "uneven":
        doubt = sentence(f"{effect}, but not steadily")
    if isinstance(slope, Level) and term["claim"] != "negligible":
        doubt = sentence(f"{effect}, but that could be chance")
    if span and term["claim"] in ("unclear", "negligible") and not slope.variable.is_time:
        span += "" if isinstance(slope, Level) else f" {condition}"
        return paragraph([doubt, f"The true figure could be anywhere from {span}."])
    return paragraph([doubt])


def _doubt(words: Phrases, slope: Slope, claim: str) -> str:
    x, y = slope.variable.label, words.y
    if claim == "shared_trend":
        return f"{x} and {y} moved over time, but that alone does not show a link between them"
    if claim == "curved":
        return f"{y} seems to change with {x} along a curve, so no one figure sums it up"
    extent = "little or no" if claim == "negligible" else "no clear"
    if isinstance(slope, Level):
        names = (words.level_name(slope), words.baseline_name(slope.variable))
        return f"the figures show {extent} gap in {y} between {listed(names)}"
    if slope.variable.is_time:
        return f"the figures show {extent} long-run trend in {y}"
    if claim != "negligible":
        return f"the figures cannot tell whether {x} makes a difference to {y}"
    return f"the figures show {extent} link between {x} and {y}"


def side_of_bend(words: Phrases, slope: Slope, place: float | None) -> str:
    if not slope.side:
        return ""
    point = "its turning point" if place is None else f"about {words.value(slope.variable, place)}"
    return f"with {slope.variable.label} {slope.side} {point}, "


def _duration(words: Phrases, slope: Slope, share: float | None, step: str | None) -> list[str]:
    term = words.model.term_of(slope)
    if isinstance(term, Lags):
        return [f"That adds up {lagged_over(words, term, step)}."]
    if not isinstance(term, Carryover) or share is None:
        return []
    if np.isclose(share, LARGEST_SHARE):
        return ["That is the total over time, and it builds up slowly."]
    return [f"That is the total over time: {carried_for(words, share, step)}."]


def _untold(words: Phrases, slopes: int) -> list[str]:
    if slopes <= MOST_SLOPES_TOLD:
        return []
    return [f"These are {MOST_SLOPES_TOLD} of {words.numbers.count(slopes, 'comparison')}, the clear ones first."]


def like_for_like(words: Phrases) -> list[str]:
    if held := [control.label for control in words.model.controls]:
        return [f"This compares like with like in {listed(held, _MOST_HELD_NAMED)}."]
    return ["Each figure allows for the others."] if len(words.model.x) > 1 else []


def borrowing(words: Phrases, coefficients: Sequence[Record]) -> list[str]:
    """Under `pool`, a reader must not take the others' experience for their own."""
    share = max((term["borrowed"] or 0 for term in leading_terms(words, coefficients)), default=0)
    if share < _MUCH_BORROWED:
        return []
    extent = "mostly" if share > 1 / 2 else "partly"
    if share == 1:
        extent = "wholly"
    return [f"This rests {extent} on what was seen elsewhere."]


def curve_of_one(words: Phrases, coefficients: Sequence[Record], curve: Curve) -> Passage:
    """A polynomial, by its ends and its turn."""
    variable = words.model.x[0]
    if (_joint_test(coefficients) or 0) >= words.model.rate:
        return paragraph([_no_pattern(words)])

    def at(place: int) -> str:
        height = words.y_amount(float(f"{curve['fitted'][place]:.3g}"))
        return f"{height} at {words.value(variable, float(curve['x_value'][place]))}"

    sentences = [f"Along {variable.label}, {words.y} followed a curve, from about {at(0)} to {at(-1)}."]
    sentences += [f"Its {name} is about {at(place)}." for name, place in _turns(curve).items()]
    return paragraph(sentences + like_for_like(words))


def curves_of_all(words: Phrases, curves: Sequence[tuple[Sequence[Record], Curve]]) -> Passage:
    """By the shape that most groups' polynomials have. `curves` is empty if they are too many to read."""
    tested = [(p_value, curve) for coefficients, curve in curves if (p_value := _joint_test(coefficients)) is not None]
    x, clear = words.model.x[0], [curve for p_value, curve in tested if p_value < words.model.rate]
    groups, fixed = words.group_count(len(curves)), words.numbers.fixed
    for name in ("peak", "low point"):
        places = [curve["x_value"][turns[name]] for curve in clear if name in (turns := _turns(curve))]
        if 2 * len(places) > len(tested):
            usual = f"In a typical {words.group}, {words.y} had its {name} with {x.label} at about"
            extent = f"There is such a {name} in {fixed(len(places))} of {groups}."
            return paragraph([f"{usual} {words.value(x, float(np.median(places)))}.", extent])
    rises = [bool(curve["fitted"][-1] > curve["fitted"][0]) for curve in clear]
    for way, count in (("higher", rises.count(True)), ("lower", rises.count(False))):
        if 2 * count > len(tested):
            extent = f"in {fixed(count)} of {groups}, along a curve"
            return paragraph([f"{words.y} came out {way} at the highest {x.label} than at the lowest {extent}."])
    is_beyond_chance = any(p_value * len(tested) < words.model.rate for p_value, _ in tested)
    if tested and 2 * len(clear) < len(tested) and not is_beyond_chance:
        return paragraph([_no_pattern(words)])
    return paragraph([f"No one figure sums up how {words.y} goes with {x.label}: see the curves."])


def _no_pattern(words: Phrases) -> str:
    return f"the figures cannot tell whether {words.model.x[0].label} makes a difference to {words.y}."


def _joint_test(coefficients: Sequence[Record]) -> float | None:
    """Of x's powers. None for a pooled group that is too small for a test of its own."""
    return next((term["joint_p_value"] for term in coefficients if term["x_index"] is not None), None)


def _turns(curve: Curve) -> dict[str, int]:
    y = curve["fitted"]
    ends = {"peak": int(y.argmax()), "low point": int(y.argmin())}
    return {name: place for name, place in ends.items() if 0 < place < len(y) - 1}


def effects_of_all(words: Phrases, summaries: Sequence[SlopeSummary], terms: pl.DataFrame, step: str | None) -> Passage:
    """`terms` are `COEFFICIENTS` with each group's `label`."""
    told = Passage()
    for summary in in_order(summaries)[:MOST_SLOPES_TOLD]:
        own = terms.filter(pl.col("reported_estimate").is_not_null(), term=summary.slope.name)
        told += _of_all(words, summary, own, step, names_ends=len(summaries) == 1)
    return told + paragraph([*_untold(words, len(summaries)), *like_for_like(words)])


def in_order(summaries: Sequence[SlopeSummary]) -> list[SlopeSummary]:
    return sorted(summaries, key=lambda one: (one.slope.variable.is_time, not one.positive + one.negative))


def _of_all(words: Phrases, summary: SlopeSummary, own: pl.DataFrame, step: str | None, *, names_ends: bool) -> Passage:
    slope, fixed, groups = summary.slope, words.numbers.fixed, words.group_count(own.height)
    usual = summary.common if summary.common_is_typical else summary.median
    alike, opposite = summary.positive, summary.negative
    if usual < 0:
        alike, opposite = opposite, alike
    low, high = summary.common_interval or (0, 0)
    holds_together = low * high > 0 and summary.common_is_typical and "shared_trend" not in own["claim"]
    parameter = own.select(pl.median("parameter")).item()
    where = side_of_bend(words, slope, parameter)
    claim = own.filter(~pl.col("significant"))["claim"].mode().min()
    # Groups may show together what none can alone, unless their doubt is not for lack of rows.
    is_shown = alike > 0 or claim not in ("uneven", "negligible", "curved")
    if not (2 * alike > own.height or (is_shown and holds_together)):
        if claim == "uneven":
            rose, fell = int((own["reported_estimate"] > 0).sum()), int((own["reported_estimate"] < 0).sum())
            way, count = "rose" if rose >= fell else "fell", f"{fixed(max(rose, fell))} of {groups}"
            return paragraph([f"Over the whole period, {words.y} {way} in {count}, though mostly not steadily."])
        sentences = _mixed(words, summary, where + _doubt(words, slope, str(claim)), own.height)
        is_open = claim in ("unclear", "negligible") and not alike + opposite and low < 0 < high
        if is_open and summary.common_is_typical and not slope.variable.is_time:
            span = f"{everyday.effect_span(words, slope, low, high)} {everyday.condition(words, slope)}"
            sentences.append(f"Taking the {groups} together, it could be anywhere from {span}.")
        return paragraph(sentences)

    effect = everyday.effect(words, slope, usual, own.select(pl.min("x_min")).item())
    sentences = [f"In a typical {words.group}, {where}{effect}."]
    sentences += _duration(words, slope, parameter, step)
    extent = f"all {groups}" if alike == own.height else f"{fixed(alike)} of {groups}"
    extent = extent.replace("all 2 ", "both ")
    contrary = f", and the opposite in {fixed(opposite)}" if opposite else ""
    if not alike:
        extent = f"the {groups} taken together, though in none alone"
    sentences.append(f"The direction is clear in {extent}{contrary}.")
    clear = own.filter("significant").sort("reported_estimate", "group_id")
    if names_ends and summary.slopes_differ and clear.height > 1 and not slope.variable.is_time:
        ends = clear[[0, -1]].select("reported_estimate", "label").rows()
        named = (f"{everyday.directed(words, slope, estimate)} in {label}" for estimate, label in ends)
        sentences.append(f"Where it is clear, it runs from {' to '.join(named)}.")
    figure = KeyFigure(everyday.signed_size(words, slope, usual), capitalised(where + everyday.caption(words, slope)))
    return paragraph(sentences, [figure])


def _mixed(words: Phrases, summary: SlopeSummary, doubt: str, groups: int) -> list[str]:
    """Where no one figure speaks for the groups."""
    slope, fixed = summary.slope, words.numbers.fixed
    counts = {"higher": summary.positive, "lower": summary.negative}
    if not any(counts.values()):
        return [sentence(doubt)]
    ways = listed(f"{way} in {fixed(count)}" for way, count in counts.items() if count)
    clear = f"{words.y} came out clearly {ways} of {words.group_count(groups)} {everyday.condition(words, slope)}."
    if slope.variable.is_time:
        clear = f"Over the whole period, {words.y} moved steadily {ways} of {words.group_count(groups)}."
    return [clear, sentence(f"in the others, {doubt}")] if sum(counts.values()) < groups else [clear]

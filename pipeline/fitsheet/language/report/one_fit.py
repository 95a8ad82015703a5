"""What one group's fit says: its slopes, whether they are claimed, and the few figures beside its chart."""

from collections.abc import Sequence
from dataclasses import dataclass

from fitsheet.language.forecast_findings import naive_guess
from fitsheet.language.grammar import capitalised, sentence
from fitsheet.language.report.phrases import Phrases, Record
from fitsheet.model import Slope

MOST_SLOPES_TOLD = 3
_LONGEST_VALUE = 26  # Characters: about a line of the column beside the chart.
_TRUST = {
    "sound": "The checks found no reason to doubt the fit.",
    "caution": "Use it with caution, for the reasons below.",
    "unreliable": "The fit is unreliable, so do not act on it as it stands.",
}


@dataclass(frozen=True)
class KeyFigure:
    value: str
    meaning: str


def slope_figure(words: Phrases, slope: Slope, estimate: float, meaning: str) -> KeyFigure:
    """The step in x moves down to the small type if it is long."""
    if len(value := words.effect_per_step(slope, estimate)) <= _LONGEST_VALUE:
        return KeyFigure(value, meaning)
    return KeyFigure(words.signed_effect(slope, estimate), f"{words.step(slope)}. {meaning}")


def direction(words: Phrases, slope: Slope, *, is_positive: bool) -> str:
    x = slope.variable
    if x.is_time or x.is_date:
        along = "" if x.is_time else f" by {x.label}"
        return f"the trend in {words.y}{along} is {'upward' if is_positive else 'downward'}"
    return f"higher {x.label} went with {'higher' if is_positive else 'lower'} {words.y}"


def no_direction(words: Phrases, slope: Slope) -> str:
    if slope.variable.is_time:
        return f"there is no clear trend in {words.y}"
    return f"there is no clear link between {slope.variable.label} and {words.y}"


def finding_of_one(words: Phrases, group: Record, coefficients: Sequence[Record], *, others_skipped: bool) -> str:
    """Page one's answer, where there is one regression."""
    clauses = []
    for term in _slopes_told(words, coefficients):
        size = words.effect_per_step(words.slope(term["term"]), term["estimate"])
        estimate = f": on average {size}" if term["significant"] else f" (the estimate is {size})"
        clauses.append(_claim(words, term) + estimate)
    if clauses and len(words.model.x) > 1:
        clauses[0] = f"with the other terms held fixed, {clauses[0]}"
    if group["r_squared"] is not None:
        fit = f"a curve in {words.model.x[0].label}" if words.model.degree > 1 else "the fit"
        error = f", and a typical row lies {words.error(group['sigma'])} from it" if group["sigma"] else ""
        clauses.append(f"{fit} accounts for {words.share(group['r_squared'])} of the variation{error}")
    if clauses and others_skipped:
        clauses[0] = f"in {group['label']}, the only group that could be fitted, {clauses[0]}"
    return " ".join([*map(sentence, clauses), _TRUST[group["verdict"]]])


def key_figures(words: Phrases, group: Record, coefficients: Sequence[Record]) -> list[KeyFigure]:
    model, numbers = words.model, words.numbers
    figures = [_claimed_figure(words, term) for term in _slopes_told(words, coefficients)]
    if model.degree > 1:
        figures.append(KeyFigure("A curve", f"The slope changes with {model.x[0].label}, so no one figure sums it up."))
    if group["r_squared"] is not None:
        scale = ", on the log scale" if model.response.is_logged else ""
        centre = "" if model.has_intercept else ", about zero"
        meaning = f"Share of the variation accounted for{scale}{centre}."
        figures.append(KeyFigure(f"R² {words.share(group['r_squared'])}", meaning))
    if group["sigma"] is not None:
        meaning = "How far rows tend to be off the fit."
        figures.append(KeyFigure(f"Typical error {words.error(group['sigma'])}", meaning))
    if group["backtest_error"] is not None:
        guess = capitalised(naive_guess(group["time_step"], group["backtest_naive_method"].startswith("seasonal")))
        meaning = (
            f"Backtest of {numbers.count(group['backtest_periods'], 'period')}, "
            f"{numbers.percent(group['backtest_coverage'])} within the interval. "
            f"{guess} was off by {words.y_amount(group['backtest_naive_error'])}."
        )
        figures.append(KeyFigure(f"Forecast error {words.y_amount(group['backtest_error'])}", meaning))
    return figures


def group_scope(words: Phrases, group: Record) -> str:
    count = words.numbers.count
    parts = [" and ".join(words.study.by_labels), count(group["n"], "row")]
    if group["time_min"] is not None:
        parts.append(words.period(group["time_min"], group["time_max"], group["time_step"]))
    if group["missing_periods"]:
        parts.append(count(group["missing_periods"], "missing period"))
    if group["repeated_periods"]:
        parts.append(count(group["repeated_periods"], "repeated period"))
    if group["stopped_reporting"]:
        parts.append("has stopped reporting")
    return " · ".join(filter(None, parts))


def _slopes_told(words: Phrases, coefficients: Sequence[Record]) -> list[Record]:
    """The few to put in words: where there are more, the clear ones first. A curve has none."""
    names = {slope.name for slope in words.model.slopes if words.model.degree == 1}
    terms = [term for term in coefficients if term["term"] in names and term["estimate"] is not None]
    if len(terms) > MOST_SLOPES_TOLD:
        terms.sort(key=lambda term: not term["significant"])
    return terms[:MOST_SLOPES_TOLD]


def _claim(words: Phrases, term: Record) -> str:
    """Which way a slope runs, or why that is not claimed."""
    slope, is_positive = words.slope(term["term"]), term["estimate"] > 0
    clauses = {
        "clear": direction(words, slope, is_positive=is_positive),
        "unclear": no_direction(words, slope),
        "uneven": f"over the period {words.y} {'rose' if is_positive else 'fell'}, but too unevenly to call it a trend",
        "shared_trend": f"the link with {slope.variable.label} may be no more than a shared trend",
        "chance": "among so many groups, chance could give a slope like this",
        "unmeasured": "these rows cannot say how sure the slope is",
    }
    return clauses[term["claim"]]


def _claimed_figure(words: Phrases, term: Record) -> KeyFigure:
    slope, claim = words.slope(term["term"]), _claim(words, term)
    if term["significant"] and len(words.model.x) > 1:
        claim += ", other terms held fixed"
    meaning = sentence(claim)
    if term["reported_low"] is not None:
        interval = words.effect_range(slope, term["reported_low"], term["reported_high"])
        meaning += f" The {words.level} interval is {interval}."
    if slope.is_elasticity:
        meaning += f" The elasticity is {words.numbers.number(term['estimate'])}."
    return slope_figure(words, slope, term["estimate"], meaning)

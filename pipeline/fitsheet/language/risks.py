"""Words for a prediction that the data do not support."""

from math import isfinite

from fitsheet.days import DAYS_PER_YEAR, longest_unit
from fitsheet.language.advice import Said
from fitsheet.language.wording import Wording
from fitsheet.model import Variable
from fitsheet.tables.evidence import Risk

_SHORT_MONTH = 1.1  # So that 28 days read as a month.


def risk(seen: Risk, words: Wording) -> Said:
    sentences = [] if seen.kind == "none" else [_extrapolation(seen, words)]
    if seen.impossibly:
        sentences.append(_impossibility(seen.impossibly == "low", words))
    return Said(" ".join(sentences))


def _impossibility(is_low: bool, words: Wording) -> str:
    side, bounds = "negative" if is_low else "above 100%", words.study.lessons.bounds
    if isfinite(bounds.floor if is_low else bounds.ceiling):
        return f"The line is {side} here, which {words.y} never is in the data, so the prediction stops at the limit."
    return f"The prediction is {side}, which {words.y} never is in the data."


def _extrapolation(seen: Risk, words: Wording) -> str:
    variable = seen.variable
    if variable is None:
        return f"The data hold no row from this {words.model.season}."
    if variable.is_category and words.study.config.report.split_by:  # The level may be another report's.
        return f"The data hold no row with this level of {variable.label}."
    if variable.is_category:
        return f"The data hold no row whose {variable.label} is {words.value(variable, seen.beyond)}."
    if seen.kind == "hidden":
        return "Each value is within its own range, but the data hold no combination like this one."
    if seen.kind == "gap" and len(words.model.x) > 1:
        return "The values are within range, but no row lies near this combination."
    span = f"{words.value(variable, seen.low)} to {words.value(variable, seen.high)}"
    if seen.kind == "gap":
        return f"{variable.label} is within the data ({span}), but no row lies near it."
    under, over = ("before", "after") if variable.is_time or variable.is_date else ("below", "above")
    side = over if seen.beyond > 0 else under
    return f"{variable.label} is {_distance(variable, abs(seen.beyond), words)} {side} the data ({span})."


def _distance(variable: Variable, size: float, words: Wording) -> str:
    if variable.is_year and size == int(size):
        return words.numbers.count(int(size), "year")
    if not variable.is_date:
        return words.gap(variable, size)
    is_years = size >= 2 * DAYS_PER_YEAR
    unit, days = longest_unit(size if is_years else min(size * _SHORT_MONTH, DAYS_PER_YEAR - 1))
    return words.numbers.count(max(round(size / days), 1), unit)

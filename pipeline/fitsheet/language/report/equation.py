"""A group's equation, and what its table of coefficients calls them and notes about them."""

import math
from collections.abc import Mapping, Sequence
from dataclasses import replace

from fitsheet.language.grammar import listed, plural
from fitsheet.language.report.phrases import Phrases, Record, on_scale
from fitsheet.model import Coefficient, Level, Slope, Variable
from fitsheet.stats.algebra import Floats

INTERVAL_METHODS = {
    "classical": "classical",
    "hc3": "HC3, allowing for unequal spread",
    "hac": "Newey–West, allowing for unequal spread and autocorrelation",
    "ar1": "AR(1), allowing for autocorrelation",
    "ar1+hc3": "AR(1) with HC3, allowing for autocorrelation and unequal spread",
    "cluster": "clustered, allowing for rows that belong together",
    "prais-winsten": "from a Prais–Winsten refit, allowing for errors that carry over",
}
_PARTS = {"total": "in total", "carryover": "in the same period", "bend": "change of slope"}
_POWERS = " ¹²³⁴⁵⁶"
_TIMES = "\N{NO-BREAK SPACE}×\N{NO-BREAK SPACE}"
_SUMS_OF_OTHERS = ("total", "above")
_MOST_TERMS = 8
_FEWEST_DIGITS, _MOST_DIGITS = 4, 10
# Rounding may move a fitted value by this share of the typical error or, in an exact fit, of the largest value.
_SLACK_IN_ERRORS, _SLACK_IN_VALUES = 1 / 20, 1e-6
_ROUNDING_NOISE = 1e-13  # A term that adds less than this share of the largest fitted value is zero.


def equation(words: Phrases, terms: Sequence[Record], sigma: float | None, rows: Mapping[str, Floats]) -> str:
    """With enough digits that a reader who works it through lands close to the fitted value."""
    scale = float(abs(rows["fitted"]).max())
    slack = max((sigma or 0) * _SLACK_IN_ERRORS, scale * _SLACK_IN_VALUES) or 1
    parts: list[str] = []
    terms = [term for term in terms if term["term_kind"] not in _SUMS_OF_OTHERS]
    for term in terms[:_MOST_TERMS]:
        coefficient = words.model.named[term["term"]]
        reach = abs(term["reported_estimate"]) * _largest_value(coefficient, rows)
        needed = math.ceil(math.log10(reach / slack)) if 0 < reach < math.inf else 0
        estimate = term["reported_estimate"] * per_date_unit(coefficient) if reach > scale * _ROUNDING_NOISE else 0
        size = _trimmed(words, abs(estimate), min(_MOST_DIGITS, max(_FEWEST_DIGITS, needed)))
        if coefficient.kind != "intercept":
            size += _TIMES + _factor(words, coefficient, term)
        if parts:
            parts.append(f"− {size}" if estimate < 0 else f"+ {size}")
        else:
            parts.append(f"−{size}" if estimate < 0 else size)
    if len(terms) > _MOST_TERMS:
        parts.append(f"+ {words.numbers.count(len(terms) - _MOST_TERMS, 'more term')}")
    if words.model.controls:
        parts.append("+ what is held fixed")
    if words.model.season:
        parts.append("+ a seasonal effect")
    return f"{on_scale(words.model.response)} = {' '.join(parts)}"


def term_name(coefficient: Coefficient) -> str:
    if not isinstance(coefficient, Slope):
        return "Intercept" if coefficient.kind == "intercept" else coefficient.name
    x = coefficient.variable
    name = on_scale(x)
    if isinstance(coefficient, Level):
        return f"{name}: {coefficient.label}"
    if x.is_date:
        counted = f"{x.date_unit[0]}s since 1970"
        name = counted if x.is_time else f"{name} in {counted}"
    if coefficient.side:
        return f"{name}, {coefficient.side} the bend"
    if coefficient.lag:
        return f"{name}, {coefficient.lag} {plural(coefficient.lag, 'period')} before"
    if coefficient.kind in _PARTS:
        return f"{name}, {_PARTS[coefficient.kind]}"
    if coefficient.power == 1:
        return name
    base = f"({name})" if " " in name and not name.endswith(")") else name
    return base + _POWERS[coefficient.power]


def per_date_unit(coefficient: Coefficient) -> float:
    """What to multiply it by: a date's coefficient is stored per day, but shown per the unit that its name gives."""
    if isinstance(coefficient, Slope) and coefficient.variable.is_date:
        return coefficient.variable.date_unit[1] ** coefficient.power
    return 1


def coefficients_note(words: Phrases, terms: Sequence[Record]) -> str:
    model = words.model
    methods: dict[str, list[str]] = {}
    for term in terms:
        if term["interval_method"]:
            name = term_name(model.named[term["term"]])
            methods.setdefault(INTERVAL_METHODS[term["interval_method"]], []).append(name)
    named = [f"{method} ({listed(names, 3)})" if len(methods) > 1 else method for method, names in methods.items()]
    notes = [f"Intervals: {'; '.join(named)}."] if named else []
    if model.cluster:
        notes.append(f"Rows that share their {model.cluster.label} form a cluster.")
    if model.weights:
        notes.append(f"Rows are weighted by {model.weights.label}.")
    categories = [x for x in model.x if x.is_category]
    for x in categories:
        notes.append(_category_note(words, x, terms))
    if model.has_intercept and (model.controls or categories or not terms[0]["interpretable"]):
        when = ", in 1970" if any(x.is_date for x in model.x) else ""
        notes.append(f"The intercept only anchors the line{when}.")
    elif model.has_intercept and not model.season and not any(each.is_logged for each in model.measures):
        zero = "every term" if model.has_other_terms else model.x[0].label
        notes.append(f"Where {zero} is 0, the fitted {words.y} is {words.y_amount(terms[0]['reported_estimate'])}.")
    if model.season:
        notes.append("Seasonal terms: see coefficients.parquet.")
    return " ".join(notes)


def _category_note(words: Phrases, x: Variable, terms: Sequence[Record]) -> str:
    tests = [term["category_p_value"] for term in terms if term["x_index"] == words.model.x.index(x)]
    note = f"{x.label} is compared with {words.baseline(x)}"
    if len(tests) > 1:
        note += f"; for all its levels together, p {words.p_value(tests[0], '= ')}"
    return f"{note}."


def _factor(words: Phrases, coefficient: Coefficient, term: Record) -> str:
    """What it multiplies, as a reader would work it out."""
    assert isinstance(coefficient, Slope)
    x = coefficient.variable
    if coefficient.side:
        return term_name(replace(coefficient, side=None))
    if coefficient.kind == "bend":
        return f"({on_scale(x)} beyond {words.value(x, term['parameter'], digits=_FEWEST_DIGITS)})"
    if coefficient.kind == "carryover":
        return f"(stock of {on_scale(x)}, keeping {words.numbers.percent(term['parameter'])} a period)"
    return f"({term_name(coefficient)})" if coefficient.lag or x.is_category else term_name(coefficient)


def _largest_value(coefficient: Coefficient, rows: Mapping[str, Floats]) -> float:
    if not isinstance(coefficient, Slope) or isinstance(coefficient, Level):
        return 1
    largest = float(abs(coefficient.variable.on_scale(rows[coefficient.variable.column])).max())
    return math.prod(largest for _ in range(coefficient.power))  # Unlike **, it overflows to infinity.


def _trimmed(words: Phrases, value: float, digits: int) -> str:
    """0.88, not 0.8800."""
    rounded = float(f"{value:.{digits}g}")
    needed = len(f"{rounded:.{digits}e}".partition("e")[0].replace(".", "").rstrip("0"))
    return words.numbers.number(value if value >= 10**digits else rounded, max(1, needed))

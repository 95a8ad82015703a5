"""A group's equation, and what its table of coefficients calls them and notes about them."""

from collections.abc import Sequence
from dataclasses import replace

from fitsheet.language.grammar import listed, plural
from fitsheet.language.report.phrases import Phrases, Record, on_scale
from fitsheet.language.report.shown_terms import per_date_unit
from fitsheet.model import Coefficient, Level, Slope, Variable

INTERVAL_METHODS = {
    "classical": "classical",
    "hc3": "HC3, allowing for unequal spread",
    "hac": "Newey–West, allowing for unequal spread and autocorrelation",
    "ar1": "AR(1), allowing for autocorrelation",
    "ar1+hc3": "AR(1) with HC3, allowing for autocorrelation and unequal spread",
    "cluster": "clustered, allowing for rows that belong together",
    "prais-winsten": "from a Prais–Winsten refit, allowing for errors that carry over",
    "pooled": "pooled, allowing for how far the groups differ",
}
_PARTS = {"total": "in total", "carryover": "in the same period", "bend": "change of slope"}
_POWERS = " ¹²³⁴⁵⁶"
_TIMES = "\N{NO-BREAK SPACE}×\N{NO-BREAK SPACE}"
_SUMS_OF_OTHERS = ("total", "above")
_MOST_TERMS = 8
_DIGITS_OF_A_BEND = 4


def equation(words: Phrases, terms: Sequence[Record], step: str | None) -> str:
    """Of `shown_terms`."""
    parts: list[str] = []
    terms = [term for term in terms if term["term_kind"] not in _SUMS_OF_OTHERS]
    for term in terms[:_MOST_TERMS]:
        coefficient = words.model.named[term["term"]]
        estimate = term["factor"] * per_date_unit(coefficient)
        size = coefficient_figure(words, coefficient, abs(estimate), term["digits"])
        if coefficient.kind != "intercept":
            size += _TIMES + _factor(words, coefficient, term, step)
        if parts:
            parts.append(f"{'−' if estimate < 0 else '+'}\N{NO-BREAK SPACE}{size}")
        else:
            parts.append(f"−{size}" if estimate < 0 else size)
    if len(terms) > _MOST_TERMS:
        parts.append(f"+ {words.numbers.count(len(terms) - _MOST_TERMS, 'more term')}")
    if words.model.controls:
        parts.append("+ what is held fixed")
    if words.model.season:
        parts.append("+ a seasonal effect")
    return f"{on_scale(words.model.response)} = {' '.join(parts)}"


def coefficient_figure(words: Phrases, coefficient: Coefficient, value: float, digits: int) -> str:
    """As a sentence gives it, without the unit."""
    if words.model.response.is_logged or not isinstance(coefficient, Slope):
        return words.numbers.number(value, digits)
    return words.figure(coefficient.response, value, digits)


def term_name(coefficient: Coefficient, name: str | None = None) -> str:
    """`name` stands for its variable."""
    if not isinstance(coefficient, Slope):
        return "Intercept" if coefficient.kind == "intercept" else coefficient.name
    x = coefficient.variable
    if name is None:
        name = f"{x.label}, in {x.date_unit[0]}s" if x.is_date else on_scale(x)
    if isinstance(coefficient, Level):
        return f"{name}: {coefficient.label}"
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
    has_intercept = bool(terms) and terms[0]["term_kind"] == "intercept"
    if has_intercept and (model.controls or categories or not terms[0]["interpretable"]):
        notes.append("The intercept only anchors the line.")
    elif has_intercept and not model.season and not any(each.is_logged for each in model.measures):
        zero = "every term" if model.has_other_terms else model.x[0].label
        notes.append(f"Where {zero} is 0, the fitted {words.y} is {words.y_amount(terms[0]['reported_estimate'])}.")
    return " ".join(notes)


def _category_note(words: Phrases, x: Variable, terms: Sequence[Record]) -> str:
    tests = [term["joint_p_value"] for term in terms if term["x_index"] == words.model.x.index(x)]
    note = f"{x.label} is compared with {words.baseline(x)}"
    if len(tests) > 1:
        note += f"; for all its levels together, p {words.p_value(tests[0], '= ')}"
    return f"{note}."


def _factor(words: Phrases, coefficient: Coefficient, term: Record, step: str | None) -> str:
    """What it multiplies, as a reader would work it out."""
    assert isinstance(coefficient, Slope)
    x, name = coefficient.variable, None
    if x.is_date or term["origin"] is not None:
        unit = x.date_unit[0] if x.is_date else "year"
        name = f"{unit}s since {words.value(x, term['origin'] or 0, step if x.is_time else None)}"
        name = name if x.is_time or len(words.model.x) == 1 else f"{x.label} in {name}"
    if coefficient.side:
        return term_name(replace(coefficient, side=None), name)
    if coefficient.kind == "bend":
        beyond = f"{x.date_unit[0]}s" if x.is_date else on_scale(x)
        return f"({beyond} beyond {words.value(x, term['parameter'], digits=_DIGITS_OF_A_BEND)})"
    if coefficient.kind == "carryover":
        return f"(stock of {on_scale(x)}, keeping {words.numbers.percent(term['parameter'])} a period)"
    name = term_name(coefficient, name)
    return f"({name})" if coefficient.lag or x.is_category else name

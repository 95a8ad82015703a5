"""A group's equation and its table of coefficients."""

import math

from fitsheet.language.numbers import UNDEFINED
from fitsheet.render.group_data import Group
from fitsheet.render.phrases import Phrases, Record, listed
from fitsheet.render.views.table import Column, Table, aligned, span

METHODS = {
    "classical": "classical",
    "hc3": "HC3, allowing for unequal spread",
    "hac": "Newey–West, allowing for unequal spread and autocorrelation",
    "ar1": "AR(1), allowing for autocorrelation",
    "ar1+hc3": "AR(1) with HC3, allowing for autocorrelation and unequal spread",
}
_POWERS = " ¹²³⁴⁵⁶"
_MOST_EQUATION_TERMS = 8
_EXACT = 1e8  # An estimate this many times its standard error has only rounding for an error.


def equation(group: Group, words: Phrases) -> str:
    """With enough digits that a reader who works it through lands close to the fitted value."""
    model, terms = words.settings, _shown_terms(group)
    scale = float(abs(group.rows["fitted"]).max())
    tolerance = max((group.facts["sigma"] or 0) / 20, scale * 1e-6) or 1
    parts: list[str] = []
    for term in terms[:_MOST_EQUATION_TERMS]:
        reach = abs(term["estimate"]) * _largest_value(term, group, words)
        digits = min(10, max(4, math.ceil(math.log10(reach / tolerance)))) if 0 < reach < math.inf else 4
        estimate = term["estimate"] * _per_date_unit(term, words) if reach > scale * 1e-13 else 0
        size = _trimmed(abs(estimate), digits, words)
        factor = (
            "" if term["term_kind"] == "intercept" else f"\N{NO-BREAK SPACE}×\N{NO-BREAK SPACE}{_name(term, words)}"
        )
        sign = ("− " if estimate < 0 else "+ ") if parts else "−" * (estimate < 0)
        parts.append(sign + size + factor)
    if len(terms) > _MOST_EQUATION_TERMS:
        parts.append(f"+ {words.numbers.count(len(terms) - _MOST_EQUATION_TERMS, 'more term')}")
    if model.season:
        parts.append("+ a seasonal effect")
    return f"{_logged(model.y, words)} = {' '.join(parts)}"


def coefficient_table(group: Group, words: Phrases, *, is_alone: bool) -> Table:
    terms, numbers = _shown_terms(group), words.numbers

    def figures(term: Record) -> list[str]:
        """To the same decimals along the row, and enough of them to show the standard error."""
        values = [term[name] for name in ("estimate", "reported_std_error", "reported_low", "reported_high")]
        precision = abs(values[0]) / values[1] if values[1] else 0
        digits = max(4, math.ceil(math.log10(precision)) + 2) if 0 < precision < _EXACT else 4
        return aligned([None if v is None else v * _per_date_unit(term, words) for v in values], numbers, digits)

    rows = [figures(term) for term in terms]
    is_adjusted = not is_alone or any(term["q_value"] != term["reported_p_value"] for term in terms)
    columns = [
        Column("Coefficients", [_name(term, words) for term in terms]),
        Column("Estimate", [row[0] for row in rows], "number"),
        Column("Standard error", [row[1] for row in rows], "number"),
        Column(f"{words.level} interval", [span(*row[2:]) for row in rows], "number"),
        Column(
            "Adjusted p" if is_adjusted else "p-value", [p_value(term["q_value"], words) for term in terms], "number"
        ),
    ]
    if len(words.settings.x) > 1:
        columns.append(Column("VIF", [numbers.fixed(term["vif"], 1) for term in terms], "number"))
    if len(words.settings.x) > 1 and (
        words.settings.log or any(words.study.kinds[x] != "number" for x in words.settings.x)
    ):
        columns.append(Column("Reads as", [_reading(term, words) for term in terms]))
    return Table("Coefficients", columns, _note(group, words))


def p_value(value: float | None, words: Phrases) -> str:
    if value is not None and not 0.001 <= value <= 0.999:
        return f"< {words.numbers.fixed(0.001, 3)}" if value < 0.5 else f"> {words.numbers.fixed(0.999, 3)}"
    return words.numbers.fixed(value, 3)


def _shown_terms(group: Group) -> list[Record]:
    return [term for term in group.coefficients if term["term_kind"] != "season" and term["estimate"] is not None]


def _column(term: Record, words: Phrases) -> str | None:
    if term["term_kind"] == "intercept":
        return None
    return words.settings.time if term["term_kind"] == "trend" else str(words.settings.x[term["x_index"]])


def _power(term: Record) -> int:
    return int(term["term"].rpartition("^")[2]) if term["term_kind"] == "power" else 1


def _per_date_unit(term: Record, words: Phrases) -> float:
    """A date's coefficient is stored per day."""
    column = _column(term, words)
    return words.date_unit(column)[1] ** _power(term) if column and words.study.kinds[column] != "number" else 1


def _logged(column: str, words: Phrases) -> str:
    return f"log({words.label(column)})" if column in words.settings.log else words.label(column)


def _name(term: Record, words: Phrases) -> str:
    if not (column := _column(term, words)):
        return "Intercept"
    name = _logged(column, words)
    if words.study.kinds[column] != "number":
        counted = f"{words.date_unit(column)[0]}s since 1970"
        name = counted if column == words.settings.time else f"{name} in {counted}"
    if _power(term) > 1:
        return (f"({name})" if " " in name and not name.endswith(")") else name) + _POWERS[_power(term)]
    return name


def _largest_value(term: Record, group: Group, words: Phrases) -> float:
    if not (column := _column(term, words)):
        return 1
    values = group.rows["time_value" if term["term_kind"] == "trend" else f"x_{term['x_index']}"]
    ends = [float(values.min()), float(values.max())]
    return math.prod([max(abs(math.log(end) if column in words.settings.log else end) for end in ends)] * _power(term))


def _trimmed(value: float, digits: int, words: Phrases) -> str:
    """0.88, not 0.8800."""
    rounded = float(f"{value:.{digits}g}")
    needed = len(f"{rounded:.{digits}e}".partition("e")[0].replace(".", "").rstrip("0"))
    return words.numbers.number(value if value >= 10**digits else rounded, max(1, needed))


def _reading(term: Record, words: Phrases) -> str:
    column = _column(term, words)
    return f"{words.signed_slope(column, term['estimate'])} {words.step(column)}" if column else UNDEFINED


def _note(group: Group, words: Phrases) -> str:
    model, terms = words.settings, group.coefficients
    methods: dict[str, list[str]] = {}
    for term in _shown_terms(group):
        if term["interval_method"]:
            methods.setdefault(METHODS[term["interval_method"]], []).append(_name(term, words))
    named = [f"{method} ({listed(names, 3)})" if len(methods) > 1 else method for method, names in methods.items()]
    notes = [f"Intervals: {'; '.join(named)}."] if named else []
    if model.intercept and not terms[0]["interpretable"]:
        in_1970 = any(words.study.kinds[x] != "number" for x in model.x)
        notes.append(f"The intercept only anchors the line{', in 1970' * in_1970}.")
    elif model.intercept and not model.log and not model.season:
        zero = f"{words.label(model.x[0])} is 0" if not words.has_other_terms else "every term is 0"
        notes.append(f"Where {zero}, the fitted {words.y} is {words.amount(model.y, terms[0]['estimate'])}.")
    if any(term["term_kind"] == "season" for term in terms):
        notes.append("Seasonal terms: see coefficients.parquet.")
    return " ".join(notes)

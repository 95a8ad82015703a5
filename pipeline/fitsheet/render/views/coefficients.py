"""A group's table of coefficients."""

import math
from collections.abc import Sequence

from fitsheet.language.numbers import UNDEFINED
from fitsheet.language.report.alignment import aligned
from fitsheet.language.report.answers import REFIT
from fitsheet.language.report.equation import coefficients_note, per_date_unit, term_name
from fitsheet.language.report.phrases import Phrases, Record
from fitsheet.model import Slope
from fitsheet.render.views.table import Table, TableColumn, span

_DIGITS = 4
_EXACT = 1e8  # An estimate this many times its standard error has only rounding for an error.


def coefficient_table(terms: Sequence[Record], words: Phrases, *, is_alone: bool) -> Table:
    model = words.model
    estimates, errors, lows, highs, plain = zip(*(_figures(term, words) for term in terms), strict=True)
    is_adjusted = not is_alone or any(term["q_value"] != term["reported_p_value"] for term in terms)
    columns = [
        TableColumn("Coefficients", [term_name(model.named[term["term"]]) for term in terms]),
        TableColumn("Estimate", estimates, "number"),
        TableColumn("Standard error", errors, "number"),
        TableColumn(f"{words.level} interval", list(map(span, lows, highs)), "number"),
        TableColumn("Adjusted p" if is_adjusted else "p-value", [words.p_value(t["q_value"]) for t in terms], "number"),
    ]
    if any(term["interval_method"] == REFIT for term in terms):
        columns.insert(2, TableColumn("Plain fit", plain, "number"))
    if len(model.x) > 1:
        columns.append(TableColumn("VIF", [words.numbers.fixed(term["vif"], 1) for term in terms], "number"))
    is_transformed = model.response.is_logged or any(x.is_logged or x.is_date for x in model.x)
    if is_transformed and (len(model.x) > 1 or model.x[0].is_category):
        columns.append(TableColumn("Reads as", [_reading(term, words) for term in terms]))
    return Table("Coefficients", columns, coefficients_note(words, terms))


def _figures(term: Record, words: Phrases) -> list[str]:
    """To the same decimals along the row, and enough of them to show two digits of the standard error."""
    values = [
        term[name] for name in ("reported_estimate", "reported_std_error", "reported_low", "reported_high", "estimate")
    ]
    precision = abs(values[0]) / values[1] if values[1] else 0
    digits = max(_DIGITS, math.ceil(math.log10(precision)) + 2) if 0 < precision < _EXACT else _DIGITS
    factor = per_date_unit(words.model.named[term["term"]])
    return aligned([None if value is None else value * factor for value in values], words.numbers, digits)


def _reading(term: Record, words: Phrases) -> str:
    slope = words.model.named[term["term"]]
    return words.effect_per_step(slope, term["reported_estimate"]) if isinstance(slope, Slope) else UNDEFINED

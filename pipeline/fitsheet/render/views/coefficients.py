"""A group's table of coefficients."""

from collections.abc import Sequence

from fitsheet.language.numbers import UNDEFINED
from fitsheet.language.report.alignment import digits_alike
from fitsheet.language.report.answers import REFIT
from fitsheet.language.report.equation import coefficient_figure, coefficients_note, term_name
from fitsheet.language.report.phrases import Phrases, Record
from fitsheet.language.report.shown_terms import per_date_unit
from fitsheet.model import Slope
from fitsheet.render.views.table import Table, TableColumn, span

_DIGITS_OF_AN_ERROR = 2


def coefficient_table(terms: Sequence[Record], words: Phrases, *, is_alone: bool) -> Table:
    """Of `shown_terms`. One that only says where a calendar starts is left out."""
    model = words.model
    terms = [term for term in terms if not term["is_moved"]] or terms
    estimates, errors, lows, highs, plain = zip(*(_figures(term, words) for term in terms), strict=True)

    def column(heading: str, texts: Sequence[str], *names: str) -> TableColumn:
        values = ([_value(term, name, words) for term in terms] for name in names)
        return TableColumn.of_numbers(heading, texts, *values)

    is_adjusted = not is_alone or any(term["q_value"] != term["reported_p_value"] for term in terms)
    columns = [
        TableColumn("Coefficients", [term_name(model.named[term["term"]]) for term in terms]),
        column("Estimate", estimates, "reported_estimate"),
        column("Standard error", errors, "reported_std_error"),
        column(f"{words.level} interval", list(map(span, lows, highs)), "reported_low", "reported_high"),
        TableColumn("Adjusted p" if is_adjusted else "p-value", [words.p_value(t["q_value"]) for t in terms], "number"),
    ]
    if any(term["interval_method"] == REFIT for term in terms):
        columns.insert(2, TableColumn("Plain fit", plain, "number"))
    if words.study.config.model.pool:
        borrowed = [words.numbers.percent(term["borrowed"]) for term in terms]
        columns[2:2] = [TableColumn("Own rows", plain, "number"), TableColumn("Borrowed", borrowed, "number")]
    if len(model.x) > 1:
        columns.append(TableColumn("VIF", [words.numbers.fixed(term["vif"], 1) for term in terms], "number"))
    is_transformed = model.response.is_logged or any(x.is_logged for x in model.x)
    if is_transformed and (len(model.x) > 1 or model.x[0].is_category):
        columns.append(TableColumn("Reads as", [_reading(term, words) for term in terms]))
    return Table("Coefficients", columns, coefficients_note(words, terms))


def _figures(term: Record, words: Phrases) -> list[str]:
    """The estimate, its standard error, its interval's ends and the plain estimate, as the sentences give them."""
    coefficient, digits = words.model.named[term["term"]], term["digits"]

    def figure(name: str, digits: int) -> str:
        value = _value(term, name, words)
        return UNDEFINED if value is None else coefficient_figure(words, coefficient, value, digits)

    low, high = digits_alike([_value(term, end, words) or 0 for end in ("reported_low", "reported_high")], digits)
    return [
        figure("reported_estimate", digits),
        words.numbers.number(_value(term, "reported_std_error", words), _DIGITS_OF_AN_ERROR),
        figure("reported_low", low),
        figure("reported_high", high),
        figure("estimate", digits),
    ]


def _value(term: Record, name: str, words: Phrases) -> float | None:
    return None if term[name] is None else float(term[name] * per_date_unit(words.model.named[term["term"]]))


def _reading(term: Record, words: Phrases) -> str:
    slope = words.model.named[term["term"]]
    return words.effect_per_step(slope, term["reported_estimate"]) if isinstance(slope, Slope) else ""

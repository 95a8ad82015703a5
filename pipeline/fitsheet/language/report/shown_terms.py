"""A group's coefficients as its page shows them: counted from its own first date, and each to one precision."""

import math
from collections.abc import Mapping, Sequence

from numpy.polynomial import Polynomial

from fitsheet.language.report.phrases import Record
from fitsheet.model import Coefficient, Level, Model, Slope, Variable
from fitsheet.stats.algebra import Floats

_FEWEST_DIGITS, _MOST_DIGITS = 3, 10
# Rounding may move a fitted value by this share of the typical error or, in an exact fit, of the largest value.
_SLACK_IN_ERRORS, _SLACK_IN_VALUES = 1 / 5, 1e-6
_ROUNDING_NOISE = 1e-13  # A term that adds less than this share of the largest fitted value is zero.
_EXACT = 1e-8  # A standard error under this share of its estimate is only rounding.
_NOT_A_POWER = ("total", "above", "bend", "carryover")


def shown_terms(model: Model, terms: Sequence[Record], sigma: float | None, rows: Mapping[str, Floats]) -> list[Record]:
    """Each gains the `origin` that its date or year counts from, the `factor` in the equation, and its `digits`.

    One that `is_moved` depends on the origin. With those digits, the equation gives nearly the fitted value.
    """
    as_fitted: Record = {"origin": None, "is_moved": False, "digits": _FEWEST_DIGITS}
    terms = [term | as_fitted | {"factor": term["reported_estimate"]} for term in terms]
    estimated = [term for term in terms if term["factor"] is not None]
    for variable in (*model.x, *filter(None, [model.time])):
        if (variable.is_date or variable.is_year) and not variable.is_logged:
            origin = float(rows[variable.column].min())
            _count_from(origin, variable, estimated, model)

    scale = float(abs(rows["fitted"]).max())
    slack = max((sigma or 0) * _SLACK_IN_ERRORS, scale * _SLACK_IN_VALUES) or 1
    for term in estimated:
        reach = _largest_value(model.named[term["term"]], term["origin"] or 0, rows)
        if abs(term["factor"]) * reach <= scale * _ROUNDING_NOISE and not term["borrowed"]:
            term["factor"] = 0
        elif 0 < reach < math.inf:
            error = term["reported_std_error"] if sigma and not term["is_moved"] else None
            unit = per_date_unit(model.named[term["term"]])
            term["digits"] = _digits(term["factor"] * unit, slack / reach * unit, error and error * unit)
    return terms


def per_date_unit(coefficient: Coefficient) -> float:
    """What to multiply it by: a date's coefficient is stored per day, but shown per the unit that its name gives."""
    if isinstance(coefficient, Slope) and coefficient.variable.is_date:
        return coefficient.variable.date_unit[1] ** coefficient.power
    return 1


def _digits(value: float, tolerance: float, error: float | None) -> int:
    """The fewest that round it by no more than the tolerance, and still tell the ends of its interval apart."""
    for digits in range(_FEWEST_DIGITS, _MOST_DIGITS):
        last_place = 10.0 ** (math.floor(math.log10(abs(value))) + 1 - digits)
        hides_the_error = error and _EXACT * abs(value) < error < last_place / 2
        if abs(float(f"{value:.{digits}g}") - value) <= tolerance and not hides_the_error:
            return digits
    return _MOST_DIGITS


def _count_from(origin: float, variable: Variable, terms: Sequence[Record], model: Model) -> None:
    """Rewrites the intercept and the powers of this variable. Without an intercept, its zero is part of the model."""
    powers: dict[int, Record] = {}
    for term in terms:
        own = model.named[term["term"]]
        if own.kind == "intercept":
            powers[0] = term
        elif isinstance(own, Slope) and own.variable == variable and not own.lag and own.kind not in _NOT_A_POWER:
            powers[own.power] = term
    if len(powers) < 2 or len(powers) != max(powers) + 1 or powers[1]["origin"] is not None:
        return
    moved = Polynomial([powers[power]["factor"] for power in sorted(powers)])(Polynomial([origin, 1]))
    for power, term in powers.items():
        factor = float(moved.coef[power]) if power < len(moved.coef) else 0
        term.update(origin=origin, factor=factor, is_moved=power < max(powers))


def _largest_value(coefficient: Coefficient, origin: float, rows: Mapping[str, Floats]) -> float:
    if not isinstance(coefficient, Slope) or isinstance(coefficient, Level):
        return 1
    largest = float(abs(coefficient.variable.on_scale(rows[coefficient.variable.column]) - origin).max())
    return math.prod(largest for _ in range(coefficient.power))  # Unlike **, it overflows to infinity.

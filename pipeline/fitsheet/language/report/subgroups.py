"""How a slope varies with each of several columns that make the groups."""

from fitsheet.language.report.phrases import Phrases
from fitsheet.model import Slope
from fitsheet.tables.analysis import Subgroups


def contrast(words: Phrases, slope: Slope, by: Subgroups) -> str:
    """As a clause, on the two values that lie furthest apart."""
    ordered = sorted(by.values, key=lambda value: value[1])
    (low_name, low, _), (high_name, high, _) = ordered[0], ordered[-1]
    is_clear = by.p_value < words.model.rate
    if is_clear and slope.is_elasticity and len(ordered) == 2 and low * high > 0:
        weak, strong = sorted(ordered, key=lambda value: abs(value[1]))
        sizes = " against ".join(words.signed_effect(slope, value[1]) for value in (strong, weak))
        return f"by {by.label}, {strong[0]} is more elastic than {weak[0]} ({sizes})"
    lowest = f"{words.signed_effect(slope, low)} for {low_name}"
    highest = f"{words.signed_effect(slope, high)} for {high_name}"
    if len(ordered) == 2:
        doubt = "" if is_clear else ", a gap that chance could explain"
        return f"by {by.label}, the {words.noun(slope)} is {highest} and {lowest}{doubt}"
    return f"by {by.label}, the {words.noun(slope)} runs from {lowest} to {highest}"


def whether_they_differ(words: Phrases, by: Subgroups) -> str:
    test = f"p {words.p_value(by.p_value, '= ')}"
    if by.p_value < words.model.rate:
        return f"They differ by {by.label} more than chance explains ({test})."
    return f"Chance could explain the differences by {by.label} ({test})."

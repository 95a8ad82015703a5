"""What the table of controls says of each."""

from collections.abc import Mapping, Sequence
from typing import NamedTuple

from fitsheet.language.report.phrases import Phrases, Record
from fitsheet.language.wording import level_name
from fitsheet.model import Level, Slope, Variable

_MOST_LEVELS_LISTED = 3


class ControlRow(NamedTuple):
    name: str
    effect: str
    interval: str = ""
    p_value: str = ""


def control_rows(
    words: Phrases, control: Variable, estimated: Mapping[str, Record], distinct: Sequence[float]
) -> list[ControlRow]:
    """`estimated` are the group's coefficients by term, and `distinct` its levels, or its least and largest value."""
    if len(distinct) == 1:
        return [ControlRow(control.label, "Left out: it never varies here")]
    if control in words.model.absorbed:
        return [ControlRow(control.label, f"Absorbed: {words.numbers.count(len(distinct), 'level')} held fixed")]
    term = next(term for term in words.model.adjustments if term.variable == control)
    slopes = [slope for slope in term.slopes if slope.name in estimated]
    if not slopes:
        return [ControlRow(control.label, "Left out: the other terms determine it")]
    if list(distinct) == [0, 1] and slopes[0].kind == "control" and len(slopes) == 1 and slopes[0].step == 1:
        size = words.difference(slopes[0], estimated[slopes[0].name]["reported_estimate"])
        return [_row(words, slopes[0], estimated, f"{size} when it is 1")]
    if not control.is_category:
        effects = (words.effect_per_step(slope, estimated[slope.name]["reported_estimate"]) for slope in slopes)
        return [_row(words, slope, estimated, effect) for slope, effect in zip(slopes, effects, strict=True)]

    # A group that lacks the baseline compares with the one level of its own that has no coefficient.
    others = set(distinct) - {slope.code for slope in slopes if isinstance(slope, Level)}
    test = words.p_value(estimated[slopes[0].name]["joint_p_value"])
    if len(others) != 1:
        return [ControlRow(control.label, f"{len(distinct)} levels, some determined by the other terms", "", test)]
    than = f"than {level_name(control, words.value(control, others.pop()))}"
    sizes = [estimated[slope.name]["reported_estimate"] for slope in slopes]
    if len(slopes) > _MOST_LEVELS_LISTED:
        extent = words.interval(slopes[0], min(sizes), max(sizes))
        return [ControlRow(f"{control.label} ({len(distinct)} levels)", f"{extent} {than}", "", test)]
    return [
        _row(words, slope, estimated, f"{words.difference(slope, size)} {than}")
        for slope, size in zip(slopes, sizes, strict=True)
    ]


def _row(words: Phrases, slope: Slope, estimated: Mapping[str, Record], effect: str) -> ControlRow:
    term = estimated[slope.name]
    interval = (
        "" if term["reported_low"] is None else words.interval(slope, term["reported_low"], term["reported_high"])
    )
    return ControlRow(words.slope_heading(slope), effect, interval, words.p_value(term["reported_p_value"]))

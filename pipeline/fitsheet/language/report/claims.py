"""Which way an effect runs, or why the report does not say."""

from fitsheet.language.grammar import with_article
from fitsheet.language.report.phrases import Phrases, Record
from fitsheet.language.wording import is_bare
from fitsheet.model import Level, Slope
from fitsheet.tables.schemas import HOLDS_ZERO


def direction(words: Phrases, slope: Slope, *, is_positive: bool) -> str:
    x, higher = slope.variable, "higher" if is_positive else "lower"
    if isinstance(slope, Level) and is_bare(slope.label):
        return f"{words.y} is {higher} where {x.label} is {slope.label} than where it is {words.baseline(x)}"
    if isinstance(slope, Level):
        return f"{words.y} is {higher} for {slope.label} than for {words.baseline_name(x)}"
    if words.is_switch(slope):
        return f"{words.y} is {higher} where {x.label} is 1 than where it is 0"
    if x.is_time or x.is_date:
        along = "" if x.is_time else f" by {x.label}"
        return f"the trend in {words.y}{along} is {'upward' if is_positive else 'downward'}"
    return f"higher {x.label} went with {higher} {words.y}"


def no_direction(words: Phrases, slope: Slope) -> str:
    """Where the reasons are mixed."""
    if isinstance(slope, Level):
        return f"there is no clear difference in {words.y} between {_pair(words, slope)}"
    if slope.variable.is_time:
        return f"there is no clear trend in {words.y}"
    return f"there is no clear link between {slope.variable.label} and {words.y}"


def cannot_tell(words: Phrases, slope: Slope) -> str:
    """The interval holds both zero and effects that would matter."""
    if isinstance(slope, Level):
        return f"the data cannot tell whether {words.y} differs between {_pair(words, slope)}"
    if slope.variable.is_time:
        return f"the data cannot tell whether {words.y} has a trend"
    choice = words.study.lessons.form
    # A split report has no error ratio, as the better form may be only other groups'.
    is_advised = choice and choice.is_advised and choice.error_ratio is not None
    subject = "this form of the model" if is_advised else "the data"
    return f"{subject} cannot tell whether {words.y} changes with {slope.variable.label}"


def little_or_none(words: Phrases, slope: Slope) -> str:
    """The interval holds only zero and small effects."""
    if isinstance(slope, Level):
        return f"there is little or no difference in {words.y} between {_pair(words, slope)}"
    if slope.variable.is_time:
        return f"{words.y} shows little or no trend"
    return f"{slope.variable.label} shows little or no effect on {words.y}"


def curved(words: Phrases, slope: Slope) -> str:
    """The interval holds zero, but the linearity check found a bend."""
    return f"{words.y} seems to change with {slope.variable.label} along a curve, with no clear slope overall"


def hidden_link(words: Phrases, term: Record) -> tuple[str, str] | None:
    """For an unclaimed slope that holding an unused column fixed makes clear: that column's label, and the link."""
    spare, slope = words.study.lessons.spare, words.slope(term["term"])
    hidden = spare.hidden.get(term["group_id"])
    if not hidden or words.model.slopes[hidden.place] != slope or term["claim"] not in HOLDS_ZERO:
        return None
    return words.study.label_of(spare.categories[0]), direction(words, slope, is_positive=hidden.held > 0)


def but_if_held_fixed(words: Phrases, term: Record) -> str:
    """To follow a `claim`. It is empty unless there is a `hidden_link`."""
    if not (hidden := hidden_link(words, term)):
        return ""
    label, link = hidden
    return f", but with {label} held fixed it is clear that {link}"


def claim(words: Phrases, term: Record) -> str:
    """`term` is a slope's row of `COEFFICIENTS`."""
    slope, is_positive = words.slope(term["term"]), term["reported_estimate"] > 0
    if hidden_link(words, term):
        return f"as configured, {no_direction(words, slope)}"
    rivals = "levels and groups" if isinstance(slope, Level) else "groups"
    clauses = {
        "clear": direction(words, slope, is_positive=is_positive),
        "unclear": cannot_tell(words, slope),
        "negligible": little_or_none(words, slope),
        "curved": curved(words, slope),
        "uneven": f"over the period {words.y} {'rose' if is_positive else 'fell'}, but too unevenly to call it a trend",
        "shared_trend": f"the link with {slope.variable.label} may be no more than a shared trend",
        "chance": f"among so many {rivals}, chance could give {with_article(words.noun(slope))} like this",
        "borrowed": f"going by the other groups, {direction(words, slope, is_positive=is_positive)}, but this one’s "
        "rows cannot confirm it",
        "unmeasured": f"these rows cannot say how sure the {words.noun(slope)} is",
    }
    return clauses[term["claim"]]


def _pair(words: Phrases, level: Level) -> str:
    return f"{words.level_name(level)} and {words.baseline_name(level.variable)}"

"""Words for what the unused columns, the limits of y and a forced origin show. No label's value is ever quoted."""

from collections.abc import Iterable

from fitsheet.config.yaml_text import flow
from fitsheet.language.advice import Said
from fitsheet.language.grammar import listed, sentence
from fitsheet.language.wording import Wording
from fitsheet.model import Slope
from fitsheet.tables.evidence import ExplainedRows, ForcedOrigin, PileAtLimit, TwoValues
from fitsheet.tables.spare import ClusteredSlope, HeldSlope, HiddenSlope

_WORTH_A_MENTION = 0.01  # Of the rows.


def omitted_category(seen: HeldSlope, words: Wording) -> Said:
    spare, slope, model = words.study.lessons.spare, words.model.slopes[seen.place], words.study.config.model
    first, *others = labels = [words.study.label_of(name) for name in spare.categories]
    opening = "in a sample of the rows, " if seen.is_sampled else ""
    if model.pool:
        opening += "before pooling and "
    held, estimate = (labels, seen.held) if seen.by_first is None else ([first], seen.by_first)
    text = sentence(f"{opening}with {listed(held)} held fixed, {words.other_slope(slope, estimate, seen.plain)}")
    if seen.by_first is not None:
        text += f" With {listed(others)} too, it is {words.effect(slope, seen.held)}."
    return Said(text, hold_fixed(slope, words))


def hidden_slope(seen: HiddenSlope, words: Wording) -> Said:
    (column,) = words.study.lessons.spare.categories
    slope, label = words.model.slopes[seen.place], words.study.label_of(column)
    opening = "in a sample of the rows, " if seen.is_sampled else ""
    outcome = f"{words.slope_name(slope)} is {words.effect(slope, seen.held)} {words.step(slope)}"
    text = sentence(f"{opening}with {label} held fixed, {outcome}, and clear of zero")
    times = words.numbers.fixed(seen.narrowing, 1)
    cause = f"As it stands, differences by {label} make its interval {times} times as wide."
    return Said(f"{text} {cause}", hold_fixed(slope, words))


def hold_fixed(slope: Slope, words: Wording) -> str:
    spare, model = words.study.lessons.spare, words.study.config.model
    lines = [_list_line("controls", (*model.controls, *spare.categories))]
    if spare.to_list:
        lines.append(_list_line("categories", (*model.categories, *spare.to_list)))
    advice = f"To compare like with like, set {listed(lines)}"
    if spare.possible_outcomes:
        outcomes = listed(map(words.study.label_of, spare.possible_outcomes), joint="or")
        advice += f", unless {outcomes} is itself a result of {slope.variable.label} or {words.y}"
    afresh = " The form is then chosen afresh, which may move the slope again." if model.form == "auto" else ""
    return f"{advice}.{afresh}"


def _list_line(key: str, names: Iterable[str]) -> str:
    return f"`{key}: [{', '.join(map(flow, names))}]`"


def repeated_units(seen: ClusteredSlope, words: Wording) -> Said:
    column, slope = words.study.lessons.spare.unit, words.model.slopes[seen.place]
    numbers, unit = words.numbers, words.study.label_of(column)
    rows = f"a sample of {numbers.fixed(seen.rows)}" if seen.is_sampled else f"the {numbers.fixed(seen.rows)}"
    interval = f"the interval of {words.slope_name(slope)}"
    if len(words.model.x) > 1 and slope.variable.label not in interval:
        interval += f" of {slope.variable.label}"
    times = f"{'at least ' if seen.is_sampled else ''}{numbers.fixed(seen.ratio, 1)} times"
    text = (
        f"Rows with the same {unit} err alike, and {rows} rows have only {numbers.fixed(seen.units)} values of it. "
        f"Allowing for that makes {interval} {times} as wide{', and it then holds zero' if seen.loses_claim else ''}."
    )
    in_the_way = {"`intervals`": words.model.intervals != "auto", "`pool`": words.study.config.model.pool}
    keys = [key for key, is_set in in_the_way.items() if is_set]
    removal = f", and remove {listed(keys)}" if keys else ""
    return Said(text, f"Set `cluster: {flow(column)}`{removal}.")


def two_values(seen: TwoValues, words: Wording) -> Said:
    low, high = words.y_amount(seen.low), words.y_amount(seen.high)
    if (seen.low, seen.high) == (0, 1):
        text = f"{words.y} is only ever {low} or {high}, so the line gives the chance of a {high}, or a yes."
        meaning = "the average change in that chance"
    else:
        text = f"{words.y} is only ever {low} or {high}, so the line only reflects how often each occurs."
        meaning = "an average change"
    if seen.share_beyond >= _WORTH_A_MENTION:
        text += f" It leaves that range for {words.numbers.percent(seen.share_beyond)} of the rows."
    return Said(text, f"Read a slope as {meaning}. The line cannot predict single rows: a logistic model suits that.")


def pile_at_limit(seen: PileAtLimit, words: Wording) -> Said:
    ends = {name: end for name, end in (("floor", seen.floor), ("cap", seen.cap)) if end}
    piles = [
        f"a {name} of {words.y_amount(value)} in {words.numbers.percent(share)} of the rows"
        for name, (value, share) in ends.items()
    ]
    text = f"{words.y} sits at {listed(piles)}, where it can move no further."
    limit = f"the {' or '.join(ends)}"
    if seen.share_beyond >= _WORTH_A_MENTION:
        text += f" The line runs past {limit} for {words.numbers.percent(seen.share_beyond)}."
    return Said(
        text,
        f"Read a slope as the average over all rows: away from {limit}, the effect tends to be larger. The line "
        "cannot tell which rows will sit there, or what lies beyond.",
    )


def explained_rows(explained: ExplainedRows, words: Wording) -> Said:
    seen = explained.seen
    rows, outcome = words.numbers.fixed(seen.rows), words.other_slope(seen.slope, seen.without, seen.estimate)
    if explained.is_at_limit:
        cause = f"Most sit at the limit of {words.y}, and so they belong"
    else:
        labels = listed(map(words.study.label_of, words.study.lessons.spare.categories))
        cause = f"Holding {labels} fixed moves it the same way, so do that before doubting them"
    return Said(f"Without {rows} influential rows, {outcome}. {cause}.")


def forced_origin(seen: ForcedOrigin, words: Wording) -> Said:
    verdict = "the data do not pass there" if seen.is_refuted else "the slope rests on that alone"
    unclear = "" if seen.is_clear else ", and is not clear of zero"
    text = (
        f"The line is forced through the origin, and {verdict}. "
        f"With an intercept, {words.other_slope(seen.slope, seen.free, seen.forced)}{unclear}."
    )
    return Said(text, f"Remove `intercept: false`, unless {words.y} must be proportional even so.")

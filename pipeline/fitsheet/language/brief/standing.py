"""Where a series stands, and what comes next."""

from collections.abc import Sequence

import polars as pl

from fitsheet.days import WEEKS_OF_A_YEAR
from fitsheet.language.brief.everyday import against, as_recorded, bare, change_on, estimated, likely, percent
from fitsheet.language.brief.passage import Passage, paragraph
from fitsheet.language.brief.prospects import BEYOND
from fitsheet.language.grammar import capitalised, listed
from fitsheet.language.report.answers import KeyFigure
from fitsheet.language.report.phrases import Phrases, Record
from fitsheet.tables.report_input import Period

_MOST_NAMED, _FEWEST_WITH_A_MIDDLE = 4, 3
_CLOSE = 1 / 3  # Of the way to the end of the likely range. About half of all figures land so near.
_SMALL_MARGIN = 0.1
_ROUNDING = 0.005  # The most by which three digits can be off. A smaller miss could seem to go the other way.
_ACTUAL, _EXPECTED, _EARLIER = pl.col("y_value"), pl.col("reported_estimate"), pl.col("earlier_value")


def latest_of_one(words: Phrases, latest: Record, facts: Record) -> Passage:
    """`latest` is the group's row of `ReportInput.latest`."""
    step, value = facts["time_step"], latest["y_value"]
    when, earlier = words.moment(latest["time_value"], step), earlier_period(words, latest, step)
    opening = f"{words.y} came in at {as_recorded(words, value)} for {when}"
    figures = [KeyFigure(as_recorded(words, value), capitalised(when))]
    clauses = [against(words, value, latest["earlier_value"], earlier)]
    if latest["reported_estimate"] is not None:
        expected, _ = estimated(words, latest)
        clauses.append(_beside_expected(latest, f"the {bare(words, expected)} expected"))
        figures.append(KeyFigure(expected, "Expected"))
    figures.append(KeyFigure(as_recorded(words, latest["earlier_value"]), capitalised(earlier)))
    sentences = [f"{opening}: {', and '.join(clauses)}."]
    if latest["former_value"] is not None:
        sentences += _revision(words, latest["former_value"], latest["earlier_value"], earlier)
    if facts["unfinished_time"] == latest["time_value"]:
        sentences = [f"{opening}, which looks incomplete.", "The forecast leaves that figure out."]
    if facts["stopped_reporting"] and latest["time_value"] == facts["time_max"]:
        sentences.append("There are no usable figures since.")
    return paragraph(sentences, figures)


def _revision(words: Phrases, former: float, now: float, earlier: str) -> list[str]:
    """A reader may remember the figure that the latest is compared with."""
    if abs(now - former) <= 2 * _ROUNDING * max(abs(now), abs(former)):
        return []
    was = bare(words, as_recorded(words, former))
    return [f"The figure for {earlier} has been revised from {was} to {as_recorded(words, now)}."]


def earlier_period(words: Phrases, latest: Record, step: str | None) -> str:
    """A date alone would not show that a day or a week is last year's."""
    if step in ("day", "week") and latest["time_value"] - latest["earlier_time"] == WEEKS_OF_A_YEAR:
        # A day 52 weeks back has another date, and may even be of the same year.
        return "the same week last year" if step == "week" else "the same weekday 52 weeks earlier"
    return words.moment(latest["earlier_time"], step)


def is_surprise(latest: Record) -> bool:
    low, high = latest["reported_low"], latest["reported_high"]
    return low is not None and high is not None and low < high and not low <= latest["y_value"] <= high


def _beside_expected(latest: Record, expected: str) -> str:
    miss = latest["y_value"] - latest["reported_estimate"]
    side, end = ("above", latest["reported_high"]) if miss > 0 else ("below", latest["reported_low"])
    if end is None or latest["reported_low"] == latest["reported_high"]:
        return f"against {expected}"
    reach = abs(end - latest["reported_estimate"])
    if abs(miss) <= _CLOSE * reach:
        return f"close to {expected}"
    return f"well {side} {expected}" if is_surprise(latest) else f"{side} {expected}, but not unusually so"


def outlook_of_one(
    words: Phrases, ahead: Sequence[Record], totals: Sequence[Record], step: str | None, period: Period | None
) -> Passage:
    """`ahead` are the predictions for later periods, in order."""
    if not ahead:
        return Passage()
    sentences, figures = [], []
    # The other groups have reported these periods, so they are over.
    overdue = [point for point in ahead if period and point["time_value"] <= period.time]
    for point in overdue[-1:]:
        amount, span = estimated(words, point, ahead[0])
        sentences.append(f"{words.moment(point['time_value'], step)} was probably about {amount}{likely(span)}.")
    coming = ahead[len(overdue) :]
    for point in coming[:1]:
        (amount, span), when = estimated(words, point, ahead[0]), words.moment(point["time_value"], step)
        sentences.append(f"For {when}, expect about {amount}{likely(span)}.")
        figures.append(KeyFigure(amount, f"Next: {when}"))
    total = next((one for one in totals if one["kind"] == "forecast"), None)
    if total and len(ahead) > 1:
        sentences += forecast_total(words, total, total["time_min"], total["time_max"], step).paragraphs[0]
    elif len(coming) > 1:
        amount, span = estimated(words, ahead[-1], ahead[0])
        sentences.append(
            f"By {words.moment(ahead[-1]['time_value'], step)}, about {bare(words, amount)}{likely(span)}."
        )
    if any(point.get("point_source") in ("at", "path") and point["extrapolation"] != "none" for point in ahead):
        sentences.append(BEYOND)
    return paragraph(sentences, figures)


def forecast_total(words: Phrases, total: Record, first: float, last: float, step: str | None) -> Passage:
    (amount, span), growth = estimated(words, total), total["growth"]
    stretch = " to ".join(dict.fromkeys(words.moment(time, step) for time in (first, last)))
    change = "" if growth is None else f", {change_on(words, growth, 'a year earlier')}"
    sentence = f"For {stretch} in all, expect about {amount}{likely(span)}{change}."
    return paragraph([sentence], [KeyFigure(amount, f"Next: {stretch}")])


def latest_of_all(words: Phrases, current: pl.DataFrame, groups: int, step: str | None) -> Passage:
    """`current` are one period's `ReportInput.latest`, with `label` and `unfinished_time`, of so many `groups`."""
    study, when = words.study, words.moment(current["time_value"][0], step)
    earlier_time = current.select(pl.col("earlier_time").mode().min()).item()
    alike = current.filter(earlier_time=earlier_time)
    earlier = earlier_period(words, alike.row(0, named=True), step)
    if study.config.predict.totals and study.groups_add_up:
        where = f"across {words.group_count(groups)}"
        if current.height < groups:
            where = f"in {words.numbers.fixed(current.height)} of {words.group_count(groups)}"
        passage = _summed(words, current, alike, f"{when} {where}", (when, earlier))
    else:
        passage = _counted(words, alike, when, earlier)
        if revised := alike.filter((pl.col("former_value") - _EARLIER).abs() > _ROUNDING * _EARLIER.abs()).height:
            revision = f"The figure for {earlier} has been revised in {words.group_count(revised)}."
            passage = paragraph([*passage.paragraphs[0], revision], passage.figures)
    is_unfinished = pl.col("unfinished_time").eq_missing(pl.col("time_value"))
    if unfinished := current.filter(is_unfinished).height:
        (opening,) = passage.paragraphs
        doubt = f"But {when} looks incomplete in {words.group_count(unfinished)}, so do not judge by it yet."
        passage = paragraph([opening[0], doubt, *opening[1:]], passage.figures)
    return passage + paragraph(_outside_their_range(words, current.remove(is_unfinished)))


def _summed(words: Phrases, current: pl.DataFrame, alike: pl.DataFrame, where: str, names: tuple[str, str]) -> Passage:
    actual, expected = current.select(_ACTUAL.sum(), _EXPECTED.sum()).row(0)
    now, before = alike.select(_ACTUAL.sum(), _EARLIER.sum()).row(0)
    figures = [KeyFigure(words.y_amount(actual), capitalised(names[0]))]
    clauses = [against(words, now, before, names[1])]
    if not current["reported_estimate"].has_nulls():
        is_close = abs(actual - expected) < _ROUNDING * abs(expected)
        # A reader will check the percentage against the figure shown, and a small one needs a further digit.
        digits = 4 if abs(actual - expected) < _SMALL_MARGIN * abs(expected) else 3
        expected = float(f"{expected:.{digits}g}")
        rounded = words.y_amount(expected)
        margin = "close to" if is_close else _margin(words, actual, expected)
        clauses.insert(0, f"{margin} the {bare(words, rounded)} expected")
        figures.append(KeyFigure(rounded, "Expected"))
    if alike.height == current.height:
        figures.append(KeyFigure(words.y_amount(before), capitalised(names[1])))
    else:
        clauses[-1] += ", like for like"
    opening = f"{words.y} came in at {words.y_amount(actual)} for {where}: {', and '.join(clauses)}."
    former = alike.select(pl.col("former_value").fill_null(_EARLIER).sum()).item()
    revision = _revision(words, former, before, names[1]) if alike.height == current.height else []
    return paragraph([opening, *revision], figures)


def _margin(words: Phrases, actual: float, expected: float) -> str:
    side = "above" if actual > expected else "below"
    if min(actual, expected) <= 0:
        return "against" if actual == expected else side
    return f"{percent(words, actual / expected - 1)} {side}"


def _counted(words: Phrases, alike: pl.DataFrame, when: str, earlier: str) -> Passage:
    """For a y that does not add up."""
    up, down = alike.select(up=(_ACTUAL > _EARLIER).sum(), down=(_ACTUAL < _EARLIER).sum()).row(0)
    way, fixed = "higher" if up >= down else "lower", words.numbers.fixed
    count = f"{fixed(max(up, down))} of {words.group_count(alike.height)}"
    figures = [KeyFigure(f"{fixed(up)} up", f"On {earlier}"), KeyFigure(f"{fixed(down)} down", f"On {earlier}")]
    if level := alike.height - up - down:
        figures.append(KeyFigure(f"{fixed(level)} level", f"With {earlier}"))
    has_middle = alike.height >= _FEWEST_WITH_A_MIDDLE
    # Where the question is the effect of an x, large figures on one period would pass for the answer.
    figures = figures if has_middle and (words.model.is_all_time or words.model.is_forecast) else []
    opening = f"For {when}, {words.y} came in {way} than for {earlier} in {count}"
    if not up + down:
        return paragraph([f"For {when}, {words.y} came in level with {earlier} in every {words.group}."], figures)
    if up == down:  # Neither way is typical.
        return paragraph([f"{opening}, and lower in {fixed(down)}."], figures)
    if not has_middle:
        return paragraph([f"{opening}."])
    median = alike.select(change_in_latest(words, alike).median()).item()
    if is_told_in_percent(words, alike):
        typical = change_on(words, median / 100, earlier)
    else:
        typical = against(words, median, 0, earlier)
    return paragraph([f"{opening}.", f"The typical {words.group} was {typical}."], figures)


def is_told_in_percent(words: Phrases, latest: pl.DataFrame) -> bool:
    return not words.is_in_points and latest.select(((_EARLIER > 0) & (_ACTUAL >= 0)).all()).item()


def change_in_latest(words: Phrases, latest: pl.DataFrame) -> pl.Expr:
    return 100 * (_ACTUAL / _EARLIER - 1) if is_told_in_percent(words, latest) else _ACTUAL - _EARLIER


def _outside_their_range(words: Phrases, current: pl.DataFrame) -> list[str]:
    sentences = []
    for side, end in (("above", pl.col("reported_high")), ("below", pl.col("reported_low"))):
        reach = (_ACTUAL - _EXPECTED) / (end - _EXPECTED)
        beyond = current.filter(reach > 1, end != _EXPECTED).sort(reach, descending=True, maintain_order=True)
        if beyond.height:
            sentences.append(f"{side.capitalize()} their likely range: {listed(beyond['label'], _MOST_NAMED)}.")
    return sentences

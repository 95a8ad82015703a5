"""What a forecast says: its total, its growth, and how it has fared against the guess that needs no model."""

from collections.abc import Sequence

import numpy as np
import polars as pl

from fitsheet.language.forecast_findings import naive_guess
from fitsheet.language.grammar import capitalised, listed, plural, sentence
from fitsheet.language.news import named_or_counted
from fitsheet.language.report.alignment import digits_alike
from fitsheet.language.report.answers import KeyFigure
from fitsheet.language.report.phrases import Phrases, Record, signed, with_unit

FORECAST_NOTE = "A forecast assumes that the past pattern goes on."
FOLLOWS_THE_LEVEL = (
    "A prediction for a later period starts from where the series stands now, so it may lie off the line."
)
_METHOD = "follows the series’ recent level, its trend and any season, by exponential smoothing"
_TRUST = {
    "sound": "",
    "caution": "Use it with caution, for the reasons below.",
    "unreliable": "It is unreliable, so do not act on it as it stands.",
}
_MOST_NAMED = 3
_NO_GROWTH = 0.0005  # It would read as 0.0%.


def growth(words: Phrases, share: float | None) -> str:
    return signed(words.numbers.percent(share, 1), share)


def range_of(words: Phrases, record: Record) -> str:
    low, high = record["reported_low"], record["reported_high"]
    return words.y_range(low, high, digits_alike([low or 0, high or 0], 3))


def _interval(words: Phrases, record: Record) -> str:
    return f"The {words.level} interval is {range_of(words, record)}."


def stretch_told(words: Phrases, first: float, last: float, step: str | None) -> str:
    start, end = words.moment(first, step), words.moment(last, step)
    return f"for {end}" if first == last else f"from {start} to {end}"


def _against_last_year(words: Phrases, share: float | None) -> str:
    if share is None:
        return ""
    if abs(share) < _NO_GROWTH:
        return ", the same as a year earlier"
    return f", {words.numbers.percent(abs(share), 1)} {'more' if share > 0 else 'less'} than a year earlier"


def total_sentence(
    words: Phrases, total: Record, stretch: tuple[float, float], step: str | None, whose: str = ""
) -> str:
    amount, change = words.y_amount(total["reported_estimate"]), _against_last_year(words, total["growth"])
    return f"The forecast of {words.y}{whose} totals {amount} {stretch_told(words, *stretch, step)}{change}."


def other_periods(words: Phrases, parts: Sequence[Record], step: str | None) -> str:
    """To follow a total of all groups. `parts` are the `TOTALS` in it that cover other periods."""
    if not parts:
        return ""
    who = named_or_counted(words, pl.Series([part["label"] for part in parts]))
    stretches = {stretch_told(words, part["time_min"], part["time_max"], step) for part in parts}
    when = stretches.pop() if len(stretches) == 1 else "for other periods"
    return f" For {who}, whose data end at another time, it counts the forecast {when}."


def those_up_to_date(words: Phrases, count: int, fitted: int) -> str:
    return (
        f"the {words.numbers.fixed(count)} of {words.group_count(fitted)} that {plural(count, 'is', 'are')} up to date"
    )


def guess_tried(facts: Record) -> str:
    return naive_guess(facts["time_step"], facts["backtest_naive_method"].startswith("seasonal"))


def finding_of_one_forecast(words: Phrases, facts: Record, ahead: Sequence[Record], totals: Sequence[Record]) -> str:
    step, ends = facts["time_step"], {point["time_value"]: point for point in (ahead[0], ahead[-1])}
    values = (
        f"{words.y_amount(point['reported_estimate'])} for {words.moment(time, step)}" for time, point in ends.items()
    )
    said = [f"The forecast of {words.y} is {listed(values)}."]
    if total := next((one for one in totals if one["kind"] == "forecast"), None):
        said = [total_sentence(words, total, (total["time_min"], total["time_max"]), step)]
    if facts["backtest_error"] is not None:
        ours, theirs = words.y_gap(facts["backtest_error"]), words.y_gap(facts["backtest_naive_error"])
        said.append(f"Tried on earlier periods, it was off by {ours} on average, and {guess_tried(facts)} by {theirs}.")
    return " ".join(filter(None, [*said, _TRUST[facts["verdict"]]]))


def range_sentence(words: Phrases, points: Sequence[Record]) -> str:
    """Of the groups' forecasts for one period, each with its `label`, the lowest first."""
    each = [
        f"{words.y_amount(point['reported_estimate'])} in {point['label']}"
        for point in points[:: max(len(points) - 1, 1)]
    ]
    opening = f"The forecast of {words.y} for {words.moment(points[0]['time_value'], points[0]['time_step'])}"
    return f"{opening} runs from {each[0]} to {each[1]}." if len(each) > 1 else f"{opening} is {each[0]}."


def beaten_by_guess(fitted: pl.DataFrame) -> pl.DataFrame:
    """The groups in which the naive guess came at least as close as the forecast, the worst first."""
    ours, theirs = pl.col("backtest_error"), pl.col("backtest_naive_error")
    return fitted.filter(ours >= theirs).sort(theirs / ours, maintain_order=True)


def backtests(words: Phrases, fitted: pl.DataFrame) -> tuple[str, str] | None:
    """Two clauses on the groups' backtests: how often they beat the naive guess, and how their intervals held."""
    tested = fitted.drop_nulls(["backtest_error", "backtest_naive_error"])
    if tested.is_empty():
        return None
    better = tested.height - beaten_by_guess(tested).height
    guess = guess_tried(
        tested.select(pl.col("time_step", "backtest_naive_method").mode().sort().first()).row(0, named=True)
    )
    held = float(np.average(tested["backtest_coverage"].fill_null(0), weights=tested["backtest_periods"]))
    return (
        f"came closer than repeating {guess} in {words.numbers.fixed(better)} of {words.group_count(tested.height)}",
        f"its {words.level} interval held {words.numbers.percent(held)} of the time",
    )


def finding_of_many_forecasts(words: Phrases, opening: str, fitted: pl.DataFrame) -> str:
    said = [opening]
    if tried := backtests(words, fitted):
        said.append(f"Tried on earlier periods, it {tried[0]}.")
    if unreliable := fitted.filter(verdict="unreliable").height:
        said.append(f"It is unreliable in {words.group_count(unreliable)}.")
    if doubtful := fitted.filter(verdict="caution").height:
        said.append(f"It needs caution in {words.group_count(doubtful)}.")
    return " ".join(said)


def total_figures(
    words: Phrases, totals: Sequence[Record], periods: Sequence[float], step: str | None
) -> list[KeyFigure]:
    """The total of the `periods` ahead, and that of the first whole year that is not the same sum."""
    figures: dict[tuple[float, float], KeyFigure] = {}
    for total in totals:
        if total["kind"] == "forecast":
            heading = " to ".join(dict.fromkeys(words.moment(time, step) for time in (periods[0], periods[-1])))
        elif total["kind"] == "year" and total["complete"] and len(figures) == 1:
            heading = f"The year {total['name']}"
        else:
            continue
        meaning = f"In all{_against_last_year(words, total['growth'])}. {_interval(words, total)}"
        if total["kind"] == "year" and total["actual"]:
            meaning += f" Actual so far: {words.y_amount(total['actual'])}."
        figure = KeyFigure(words.y_amount(total["reported_estimate"]), meaning, heading=heading)
        figures.setdefault((total["time_min"], total["time_max"]), figure)
    return list(figures.values())


def forecast_figures(
    words: Phrases, facts: Record, ahead: Sequence[Record], totals: Sequence[Record]
) -> list[KeyFigure]:
    """Beside one group's chart."""
    step = facts["time_step"]
    figures = total_figures(words, totals, [point["time_value"] for point in ahead], step)
    for point in ahead[:1] if figures else ahead[:: max(len(ahead) - 1, 1)]:
        amount, when = words.y_amount(point["reported_estimate"]), words.moment(point["time_value"], step)
        figures.append(KeyFigure(amount, _interval(words, point), heading=when))
    if facts["backtest_error"] is not None:
        meaning = (
            f"On {words.numbers.count(facts['backtest_periods'], 'earlier period')}, "
            f"{words.numbers.percent(facts['backtest_coverage'])} of them within the interval. "
            f"{capitalised(guess_tried(facts))} was off by {words.y_gap(facts['backtest_naive_error'])}."
        )
        figures.append(KeyFigure(f"Mean error {words.y_gap(facts['backtest_error'])}", meaning))
    return figures


def forecast_tip(words: Phrases, point: Record, step: str | None) -> str:
    when, amount = words.moment(point["time_value"], step), words.y_amount(point["reported_estimate"])
    return f"Forecast for {when}: {amount}. {_interval(words, point)}"


def course_tip(words: Phrases, label: str, time: float, estimate: float, step: str | None) -> str:
    return f"Forecast for {words.moment(time, step)} in {label}: {words.y_amount(estimate)}."


def unfinished(words: Phrases, fitted: pl.DataFrame, step: str | None) -> tuple[str, str] | None:
    """The period that most often looks unfinished, and where."""
    groups = fitted.drop_nulls("unfinished_time")
    if groups.is_empty():
        return None
    time = groups["unfinished_time"].mode().max()
    assert isinstance(time, float)
    labels = groups.filter(unfinished_time=time)["label"]
    where = f" in {listed(labels, _MOST_NAMED)}" if fitted.height > 1 else ""
    return words.moment(time, step), f"This period looks unfinished{where}, so the forecast leaves it out."


def what_makes_it(words: Phrases) -> str:
    """Of a forecast that does not lie on the line."""
    return f"The forecast {_METHOD}." + (" Controls act on it where they are planned." if words.model.controls else "")


def line_aside(equation: str) -> str:
    return f"The charts and coefficients below are of a line that does not make the forecast: {equation}"


def forecasts_introduction(words: Phrases, *, is_smoothed: bool) -> str:
    text = f"{with_unit(words.y, words.model.response)}, if the past pattern goes on."
    return f"{text} Each forecast {_METHOD}. The fitted lines do not make it." if is_smoothed else text


def forecasts_note(words: Phrases, forecast: int, fitted: int, *, has_gaps: bool) -> str:
    """The counts are of groups."""
    notes = ["A dash means that the group’s data end at another time, and so does its forecast."] if has_gaps else []
    if forecast < fitted:
        notes.append(f"Left out: {words.group_count(fitted - forecast)} with no forecast for these periods.")
    return " ".join(notes)


def totals_note(words: Phrases, offset: int, left_out: int) -> str:
    """The counts are of groups."""
    notes = ["Growth is on the same periods a year earlier."]
    if offset:
        ends = plural(offset, "ends at another time, so its", "end at another time, so their")
        notes.append(sentence(f"{words.group_count(offset)} {ends} total covers other periods"))
    if left_out:
        notes.append(f"Not in the sum: {words.group_count(left_out)} with no forecast to add.")
    return " ".join(notes)

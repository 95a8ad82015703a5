"""How regular the time series are, and what is to be known of their forecasts."""

from collections.abc import Iterator

import numpy as np
import polars as pl

from fitsheet.language.grammar import listed, sentence
from fitsheet.language.report.phrases import Phrases, naive_guess, with_unit

FORECAST_NOTE = "A forecast assumes that the past pattern goes on."
_MOST_EXAMPLES = 3


def series_findings(words: Phrases, fitted: pl.DataFrame) -> Iterator[tuple[str, str]]:
    """Each subject with its sentence. `fitted` are rows of `GROUPS`, with their `label`."""
    count, fixed = words.numbers.count, words.numbers.fixed
    steps = fitted["time_step"].drop_nulls().value_counts().sort("count", "time_step", descending=True)
    rhythm = [f"{words.frequency(step)} in {count(groups, 'group')}" for step, groups in steps.iter_rows()]
    yield "Frequency", sentence(listed(rhythm)) if rhythm else "None could be made out."
    for title, column, what in (("Gaps", "missing_periods", "missing"), ("Repeats", "repeated_periods", "repeated")):
        if (affected := fitted.filter(pl.col(column) > 0).sort(column, descending=True, maintain_order=True)).height:
            worst = listed(f"{name} ({fixed(n)})" for name, n in affected["label", column].head(_MOST_EXAMPLES).rows())
            periods = count(int(affected[column].sum()), "period is", "periods are")
            yield title, f"{periods} {what}, in {count(affected.height, 'group')}; most in {worst}."
    if stopped := stopped_reporting(fitted, most=6):
        yield "Stopped", stopped
    if (shifted := fitted.drop_nulls("shift_time").sort("attention_rank")).height:
        named = shifted["label", "shift_time", "time_step"].head(_MOST_EXAMPLES).rows()
        examples = listed(f"{label} ({words.moment(time, step)})" for label, time, step in named)
        yield "Level shifts", f"The level shifts in {count(shifted.height, 'group')}, such as {examples}."
    if (tested := fitted.drop_nulls(["backtest_error", "backtest_naive_error"])).height:
        better = tested.filter(pl.col("backtest_error") < pl.col("backtest_naive_error")).height
        guess = naive_guess(tested["backtest_naive_method"].mode().sort()[0])
        held = float(np.average(tested["backtest_coverage"].fill_null(0), weights=tested["backtest_periods"]))
        beat = f"the model beat {guess} in {fixed(better)} of {count(tested.height, 'group')}"
        coverage = f"its {words.level} interval held {words.numbers.percent(held)} of the time"
        yield "Backtest", f"With the latest periods held out, {beat}, and {coverage}."


def stopped_reporting(fitted: pl.DataFrame, most: int) -> str:
    labels = fitted.filter("stopped_reporting")["label"]
    return f"{listed(labels, most)} stopped reporting before the end of the data." if labels.len() else ""


def forecasts_introduction(words: Phrases, last: str, shown: int, periods: int) -> str:
    text = f"{with_unit(words.y, words.model.response)}, if the past pattern goes on. The interval is for {last}."
    if shown < periods:
        text += f" These are {shown} of the {words.numbers.fixed(periods)} periods; a group’s page has more."
    return text


def forecasts_note(words: Phrases, shown: int, forecast: int, fitted: int, *, has_gaps: bool) -> str:
    """The counts are of groups."""
    notes = ["A dash means that the group’s data end at another time, and so does its forecast."] if has_gaps else []
    if forecast < fitted:
        notes.append(f"Left out: {words.numbers.count(fitted - forecast, 'group')} with no forecast for these periods.")
    if shown < forecast:
        notes.append(f"These are the {shown} largest groups; predictions.parquet has them all.")
    return " ".join(notes)

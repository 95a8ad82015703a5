"""How regular the time series are."""

from collections.abc import Iterator

import polars as pl

from fitsheet.language.grammar import listed, sentence
from fitsheet.language.report.forecast_story import backtests, beaten_by_guess
from fitsheet.language.report.phrases import Phrases

_MOST_EXAMPLES, _MOST_BEATEN = 3, 20


def series_findings(words: Phrases, fitted: pl.DataFrame) -> Iterator[tuple[str, str]]:
    """Each subject with its sentence. `fitted` are rows of `GROUPS`, with their `label`."""
    count, fixed = words.numbers.count, words.numbers.fixed
    steps = fitted["time_step"].drop_nulls().value_counts().sort("count", "time_step", descending=True)
    rhythm = [f"{words.frequency(step)} in {words.group_count(groups)}" for step, groups in steps.iter_rows()]
    yield "Frequency", sentence(listed(rhythm)) if rhythm else "None could be made out."
    for title, column, what in (
        ("Gaps", "missing_periods", "without a usable row"),
        ("Repeats", "repeated_periods", "repeated"),
    ):
        if (affected := fitted.filter(pl.col(column) > 0).sort(column, descending=True, maintain_order=True)).height:
            worst = listed(f"{name} ({fixed(n)})" for name, n in affected["label", column].head(_MOST_EXAMPLES).rows())
            periods = count(int(affected[column].sum()), "period is", "periods are")
            yield title, f"{periods} {what}, in {words.group_count(affected.height)}; most in {worst}."
    if stopped := stopped_reporting(fitted, most=6):
        yield "Stopped", stopped
    if (shifted := fitted.drop_nulls("shift_time").sort("attention_rank")).height:
        named = shifted["label", "shift_time", "time_step"].head(_MOST_EXAMPLES).rows()
        examples = listed(f"{label} ({words.moment(time, step)})" for label, time, step in named)
        if len(named) < shifted.height:
            examples = f"{words.group_count(shifted.height)}, such as {examples}"
        yield "Level shifts", f"The level shifts in {examples}."
    if tried := backtests(words, fitted):
        text = f"With the latest periods held out, the model {tried[0]}, and {tried[1]}."
        if (beaten := beaten_by_guess(fitted)["label"]).len():
            text += f" It came no closer in {listed(beaten, _MOST_BEATEN)}."
        yield "Backtest", text


def stopped_reporting(fitted: pl.DataFrame, most: int) -> str:
    labels = fitted.filter("stopped_reporting")["label"]
    return f"The usable rows of {listed(labels, most)} stop before the end of the data." if labels.len() else ""

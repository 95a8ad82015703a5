"""The few sentences that end a run."""

import polars as pl

from fitsheet.compare import share_of
from fitsheet.language import Vocabulary
from fitsheet.publish.record import Record
from fitsheet.tables.analysis import Analysis
from fitsheet.tables.differences import Differences

_CHANGES_SHOWN = 3


def summarise(analysis: Analysis, differences: Differences, record: Record) -> tuple[str, ...]:
    words, counts = Vocabulary(analysis.dataset.study), record.counts
    count = words.numbers.count
    verdicts = ", ".join(f"{words.numbers.fixed(n)} {name}" for name, n in counts.verdicts.items() if n)
    flags = [count(counts.outliers, "outlier")]
    forecasts = analysis.results.predictions.filter(point_source="horizon").height
    if predictions := analysis.results.predictions.height - forecasts:
        flags.append(f"{words.numbers.fixed(counts.extrapolations)} of {count(predictions, 'prediction')} extrapolated")
    if forecasts:
        flags.append(count(forecasts, "forecast"))
    lines = [
        *_slopes(analysis, words),
        f"{count(counts.groups, 'group')}: {verdicts}. {'; '.join(flags)}.",
        f"{words.numbers.fixed(counts.rows_usable)} of {count(counts.rows_read, 'row')} usable.",
    ]
    if differences.previous_time:
        lines += share_of(differences, analysis.dataset).summary
        changes = differences.changes
        for label, message in changes.head(_CHANGES_SHOWN).select("label", "message").iter_rows():
            lines.append(f"- {label}: {message}" if label and words.settings.by else f"- {message}")
        if changes.height > _CHANGES_SHOWN:
            lines.append(f"- and {count(changes.height - _CHANGES_SHOWN, 'more change')} in changes.parquet")
    return tuple(lines)


def _slopes(analysis: Analysis, words: Vocabulary) -> list[str]:
    fitted = analysis.results.groups.filter(pl.col("status") == "fitted").height
    lines = []
    for slope in analysis.overview.slopes[:_CHANGES_SHOWN]:
        x, clear = words.settings.x[slope.x_index], slope.positive + slope.negative
        against = "over time" if x == words.settings.time else f"on {words.label(x)}"
        size = f"{words.label(words.settings.y)} {against}: {words.slope(x, slope.median)} {words.step(x)}"
        if fitted == 1:
            lines.append(f"{size}, {'significant' if clear else 'not significant'}.")
        else:
            share = f"{words.numbers.fixed(clear)} of {words.numbers.fixed(fitted)}"
            lines.append(f"{size} in the median group, significant in {share}.")
    return lines

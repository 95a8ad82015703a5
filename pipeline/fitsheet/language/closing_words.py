"""The few sentences that end a run."""

import polars as pl

from fitsheet.language.differences_told import ToldSum
from fitsheet.language.report.phrases import Phrases
from fitsheet.model import Level
from fitsheet.tables.analysis import Analysis
from fitsheet.tables.schemas import EXTRAPOLATES

_MOST_SHOWN = 3
_CLAIMS = {
    "clear": "significant",
    "negligible": "not significant: little or no effect",
    "unclear": "not significant: the data cannot tell",
}


def closing_words(analysis: Analysis, changes: pl.DataFrame, since_last_run: tuple[str, ...]) -> tuple[str, ...]:
    """`changes` have their groups' labels."""
    words = Phrases(analysis.dataset.study)
    heading = [f"{words.y}:"] if len(words.study.config.all_responses) > 1 else []
    lines = [
        *heading,
        *_total(analysis, words),
        *_sums(analysis, words),
        *_slopes(analysis, words),
        *_counts(analysis, words),
        *since_last_run,
    ]
    for label, message in changes.head(_MOST_SHOWN).select("label", "message").iter_rows():
        lines.append(f"- {label}: {message}" if label and words.study.by else f"- {message}")
    if changes.height > _MOST_SHOWN:
        lines.append(f"- and {words.numbers.count(changes.height - _MOST_SHOWN, 'more change')} in changes.parquet")
    return tuple(lines)


def _total(analysis: Analysis, words: Phrases) -> list[str]:
    """The last row is that of all groups."""
    totals = analysis.results.totals.filter(kind="forecast").tail(1)
    return [
        f"{words.y}, forecast total: {words.y_amount(estimate)} ({words.y_range(low, high)})."
        for estimate, low, high in totals.select("reported_estimate", "reported_low", "reported_high").iter_rows()
    ]


def _sums(analysis: Analysis, words: Phrases) -> list[str]:
    """Of all groups, or of the only one."""
    totals, lines = analysis.results.totals.drop_nulls("reported_estimate"), []
    scenarios = {scenario.name: scenario for scenario in words.study.scenarios[:_MOST_SHOWN]}
    for total in (totals.filter(pl.col("group_id").is_null()) if words.study.by else totals).to_dicts():
        told = ToldSum(words, total)
        if total["kind"] == "intervention":
            lines.append(f"{words.y} since {total['name']}: {told.directed(told.estimate)} ({told.directed_span}).")
        elif total["kind"] == "plan":
            lines.append(f"{words.y}, plan total: {told.amount(told.estimate)} ({told.span}).")
        elif total["kind"] == "scenario" and total["name"] in scenarios:
            lines.append(f"{told.if_changed(scenarios[total['name']])}.")
    return lines


def _slopes(analysis: Analysis, words: Phrases) -> list[str]:
    fitted, fixed = analysis.results.groups.filter(status="fitted").height, words.numbers.fixed
    lines = []
    for summary in analysis.overview.slopes[:_MOST_SHOWN]:
        slope, clear = summary.slope, summary.positive + summary.negative
        usual, where = summary.common, "within groups"
        if not summary.common_is_typical:
            usual, where = summary.median, "in the median group"
        against = "over time" if slope.variable.is_time else f"on {words.slope_heading(slope)}"
        size = f"{words.effect(slope, usual)} {words.step(slope)}"
        if isinstance(slope, Level):
            against, size = f"for {words.level_name(slope)}", words.effect_per_step(slope, usual)
        lead = f"{words.y} {against}: {size}"
        terms = analysis.results.coefficients.filter(term=slope.name)
        if fitted > 1:
            count = f"{fixed(clear)} of {fixed(terms.height)}"
            lines.append(f"{lead} {where}{words.other_things_equal}, significant in {count}.")
        else:
            lines.append(f"{lead}{words.other_things_equal}, {_CLAIMS.get(terms['claim'][0], 'not significant')}.")
    return lines


def _counts(analysis: Analysis, words: Phrases) -> list[str]:
    results, dataset, count, fixed = analysis.results, analysis.dataset, words.numbers.count, words.numbers.fixed
    verdicts = ", ".join(f"{fixed(groups)} {name}" for name, groups in results.verdict_counts.items() if groups)
    flags = [count(results.new_outliers.height, "outlier")]
    forecasts = results.predictions.filter(point_source="horizon").height
    if predictions := results.predictions.height - forecasts:
        extrapolated = results.predictions.filter(EXTRAPOLATES).height
        flags.append(f"{fixed(extrapolated)} of {count(predictions, 'prediction')} extrapolated")
    if forecasts:
        flags.append(count(forecasts, "forecast"))
    usable = int(dataset.labels["n"].sum())
    read = usable + int(dataset.ledger.dropped["rows"].sum())
    return [
        f"{count(results.groups.height, 'group')}: {verdicts}. {'; '.join(flags)}.",
        f"{fixed(usable)} of {count(read, 'row')} usable.",
    ]

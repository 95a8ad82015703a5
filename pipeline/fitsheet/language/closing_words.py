"""The few sentences that end a run."""

from itertools import islice

import polars as pl

from fitsheet.language import lost_zeros
from fitsheet.language.change_told import TOO_WIDE, ToldChange
from fitsheet.language.differences_told import ToldSum, ToldWhatIf
from fitsheet.language.news import news_items
from fitsheet.language.report.borrowing import pooling_advice
from fitsheet.language.report.claims import hidden_link
from fitsheet.language.report.form_story import form_story
from fitsheet.language.report.phrases import Phrases, Record
from fitsheet.model import Level
from fitsheet.tables.analysis import Analysis
from fitsheet.tables.report_input import Comparison
from fitsheet.tables.schemas import EXTRAPOLATES

_MOST_SHOWN = 3
_CLAIMS = {
    "clear": "significant",
    "negligible": "not significant: little or no effect",
    "unclear": "not significant: the data cannot tell",
    "curved": "not significant: the link seems to be a curve",
}


def closing_words(analysis: Analysis, comparison: Comparison) -> tuple[str, ...]:
    """The news, then what was found, then what became of the rows."""
    words = Phrases(analysis.dataset.study)
    heading = [f"{words.y}:"] if len(words.study.config.all_responses) > 1 else []
    return (
        *heading,
        *_news(comparison, words),
        *_total(analysis, words),
        *_sums(analysis, words),
        *_slopes(analysis, words),
        *_form(words),
        *_counts(analysis, words),
        *lost_zeros.of_dataset(words, analysis.dataset),
        *(comparison.summary if comparison.previous_time else ()),
        *_minor_changes(comparison, words),
    )


def _news(comparison: Comparison, words: Phrases) -> list[str]:
    shown = list(
        islice(news_items(words, comparison.news.iter_rows(named=True), names_groups=bool(words.study.by)), _MOST_SHOWN)
    )
    lines = [f"- {item.line}" for item in shown]
    others = comparison.changes.height - sum(item.changes for item in shown)
    if lines and others:
        lines.append(f"- and {words.numbers.count(others, 'more change')} in changes.parquet")
    return lines


def _minor_changes(comparison: Comparison, words: Phrases) -> list[str]:
    """Where there is no news to count them after."""
    if comparison.news.height or comparison.changes.is_empty():
        return []
    return [
        f"{words.numbers.count(comparison.changes.height, 'minor change is', 'minor changes are')} in changes.parquet."
    ]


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
            lines.append(f"{words.y} since {total['name']}: {_change(ToldChange(words, total))}.")
        elif total["kind"] == "plan":
            lines.append(f"{words.y}, plan total: {told.amount(told.estimate)} ({told.span}).")
        elif total["kind"] == "scenario" and total["name"] in scenarios:
            lines.append(f"{ToldWhatIf.of(words, total).if_changed(scenarios[total['name']])}.")
    return lines


def _change(told: ToldChange) -> str:
    if told.is_vague:
        return f"the interval of the change is {TOO_WIDE}"
    extent = " on average" if told.words.study.is_averaged else " in all"
    return f"{told.directed(told.estimate)}{extent} ({told.directed_span})"


def _slopes(analysis: Analysis, words: Phrases) -> list[str]:
    fitted, fixed = analysis.results.groups.filter(status="fitted").height, words.numbers.fixed
    lines = []
    for summary in analysis.overview.slopes[:_MOST_SHOWN]:
        slope, clear = summary.slope, summary.positive + summary.negative
        usual, where = summary.common, "within groups"
        digits = words.digits_borne(slope, usual, summary.common_interval)
        if not summary.common_is_typical:
            usual, where, digits = summary.median, "in the median group", 3
        against = "over time" if slope.variable.is_time else f"on {words.slope_heading(slope)}"
        size = f"{words.effect(slope, usual, digits)} {words.step(slope)}"
        if isinstance(slope, Level):
            against, size = f"for {words.level_name(slope)}", words.effect_per_step(slope, usual)
        lead = f"{words.y} {against}: {size}"
        terms = analysis.results.coefficients.filter(term=slope.name)
        if fitted > 1:
            count = f"{fixed(clear)} of {fixed(terms.height)}"
            lines.append(f"{lead} {where}{words.other_things_equal}, significant in {count}.")
        else:
            lines.append(f"{lead}{words.other_things_equal}, {_claim(words, terms.row(0, named=True))}.")
    if (others := len(analysis.overview.slopes) - _MOST_SHOWN) > 0:
        lines.append(f"{words.numbers.count(others, 'more effect is', 'more effects are')} in coefficients.parquet.")
    return lines


def _claim(words: Phrases, term: Record) -> str:
    if hidden := hidden_link(words, term):
        return f"significant only with {hidden[0]} held fixed"
    return _CLAIMS.get(term["claim"], "not significant")


def _form(words: Phrases) -> list[str]:
    choice = words.study.lessons.form
    story = form_story(words, choice.error_ratio) if choice else None
    return list(filter(None, [story, pooling_advice(words)]))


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
    dropped = dataset.ledger.dropped
    read = usable + int(dropped["rows"].sum())
    unwanted = int(dropped.filter("deliberate")["rows"].sum())
    by_choice = f"; the config leaves out {fixed(unwanted)}" if unwanted else ""
    return [
        f"{count(results.groups.height, 'group')}: {verdicts}. {'; '.join(flags)}.",
        f"{fixed(usable)} of {count(read, 'row')} usable{by_choice}.",
    ]

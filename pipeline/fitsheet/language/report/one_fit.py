"""What one group's fit says: its slopes, whether they are claimed, and the few figures beside its chart."""

from collections.abc import Sequence

from fitsheet.language.forecast_findings import naive_guess
from fitsheet.language.grammar import capitalised, sentence
from fitsheet.language.report.answers import REFIT, KeyFigure, answers
from fitsheet.language.report.borrowing import borrowed_by_one
from fitsheet.language.report.form_story import link_in_better_form
from fitsheet.language.report.phrases import Phrases, Record
from fitsheet.model import Level
from fitsheet.tables.form_choice import VerdictTally
from fitsheet.tables.schemas import HOLDS_ZERO

_MOST_FIGURES_BESIDE_OTHERS = 2  # With more, the column would be taller than the chart.
_TRUST = {
    "sound": "The checks found no reason to doubt the result.",
    "caution": "Use it with caution, for the reasons below.",
    "unreliable": "The fit is unreliable, so do not act on it as it stands.",
}
_UNSETTLED = "The checks found no fault in the model: there are just too few data to settle it."


def finding_of_one(
    words: Phrases, group: Record, coefficients: Sequence[Record], tally: VerdictTally | None, *, others_skipped: bool
) -> str:
    """Page one's answer, where there is one regression. `tally` is that of a better form."""
    clauses = [clause for answer in answers(words, group, coefficients) for clause in answer.clauses]
    asked = [term for term in coefficients if term["x_index"] is not None]
    is_unclear = any(term["claim"] in HOLDS_ZERO for term in asked)
    fit = words.curve_with_others if words.model.degree > 1 else "the fit"
    if is_unclear and (link := link_in_better_form(words, tally)):
        clauses, fit = [link], "the configured fit"
    if clauses and len(words.model.x) > 1:
        clauses[0] = f"with the other terms held fixed, {clauses[0]}"
    elif clauses and words.model.controls:
        clauses[0] = f"other things equal, {clauses[0]}"
    if clauses and any(term["interval_method"] == REFIT for term in coefficients):
        period = words.period_noun(group["time_step"])
        clauses.append(f"as errors carry over, this rests on changes from one {period} to the next")
        first = asked[0]
        is_opposed = first["significant"] and first["estimate"] * first["reported_estimate"] < 0
        fit = "a plain fit, which runs the other way," if is_opposed else "a plain fit"
    rows = "rows of average weight" if words.model.weights else "rows"
    error = f", and most {rows} lie {_within_error(words, group, 'it')}" if group["sigma"] else ""
    is_unreliable = group["verdict"] == "unreliable"
    if words.study.config.model.pool:
        clauses += [borrowed_by_one(words, term).removesuffix(".") for term in asked[:1]]
    elif not words.model.has_intercept:  # R² is then about zero, and near 100% for any data that lie far from it.
        clauses.append(f"{fit} is forced through the origin{error}")
    # With controls R² is mostly about them, and in an unreliable fit it would lend false credit.
    elif group["r_squared"] is not None and not (clauses and (words.model.controls or is_unreliable)):
        clauses.append(f"{fit} accounts for {words.share(group['r_squared'])} of the variation{error}")
    if clauses and others_skipped:
        clauses[0] = f"in {group['label']}, the only {words.group} that could be fitted, {clauses[0]}"
    sentences, trust = list(map(sentence, clauses)), _TRUST[group["verdict"]]
    if is_unreliable:  # A reader may stop at the first figure.
        return " ".join([trust, *sentences])
    claims = {term["claim"] for term in asked}
    is_clear_as_a_whole = any((term["joint_p_value"] or 1) < words.model.rate for term in asked)
    if (
        group["verdict"] == "sound"
        and claims == {"unclear"}
        and not (is_clear_as_a_whole or link_in_better_form(words, tally))
    ):
        trust = _UNSETTLED
    return " ".join([*sentences, trust])


def key_figures(words: Phrases, group: Record, coefficients: Sequence[Record]) -> list[KeyFigure]:
    model, numbers = words.model, words.numbers
    figures = [figure for answer in answers(words, group, coefficients) for figure in answer.figures]
    if model.degree > 1:
        figures.append(KeyFigure("A curve", f"The slope changes with {model.x[0].label}, so no one figure sums it up."))
    if len(figures) > _MOST_FIGURES_BESIDE_OTHERS and not words.model.is_polynomial:
        return figures
    if group["r_squared"] is not None:
        scale = ", on the log scale" if model.response.is_logged else ""
        line = " by its own line" if words.study.config.model.pool else ""
        meaning = f"Share of the variation accounted for{line}{scale}."
        if not model.has_intercept:
            meaning = "Measured from zero, as the fit is forced through the origin. Even unrelated data score high."
        figures.append(KeyFigure(f"R² {words.share(group['r_squared'])}", meaning))
    if group["sigma"] is not None:
        within = _within_error(words, group, "the fit") if model.response.is_logged else "closer than this to the fit"
        meaning = f"Most rows{' of average weight' if model.weights else ''} lie {within}."
        figures.append(KeyFigure(f"Typical error {words.error(group['typical_error'])}", meaning))
    if group["backtest_error"] is not None and (words.study.config.looks_ahead or not words.has_more_than_lines):
        guess = capitalised(naive_guess(group["time_step"], group["backtest_naive_method"].startswith("seasonal")))
        meaning = (
            f"Backtest of {numbers.count(group['backtest_periods'], 'period')}, "
            f"{numbers.percent(group['backtest_coverage'])} within the interval. "
            f"{guess} was off by {words.y_gap(group['backtest_naive_error'])}."
        )
        figures.append(KeyFigure(f"Forecast error {words.y_gap(group['backtest_error'])}", meaning))
    return figures


def _within_error(words: Phrases, group: Record, fit: str) -> str:
    """One standard deviation is a bound for most rows, and well over the usual miss. In logs it is lopsided."""
    above = words.error(group["typical_error"])
    if not words.model.response.is_logged:
        return f"within {above} of {fit}"
    below = words.error(-group["typical_error"]).removeprefix("−")
    return f"within {above} of {fit}" if below == above else f"between {below} below {fit} and {above} above"


def unadjusted_figure(words: Phrases, level: Level, counts: tuple[int, int], gap: float) -> KeyFigure:
    """The raw `gap` between a level and the baseline, on the model's scale, and the rows of each."""
    own, others = words.numbers.count(counts[0], "row"), words.numbers.fixed(counts[1])
    rows = f"{own} of {words.level_name(level)} against {others} of {words.baseline_name(level.variable)}"
    return KeyFigure(words.difference(level, gap), f"With nothing held fixed: {rows}.")


def group_scope(words: Phrases, group: Record) -> str:
    count = words.numbers.count
    parts = [" and ".join(words.study.by_labels), count(group["n"], "row")]
    if group["rows_set_aside"]:
        parts[-1] += f" ({words.numbers.fixed(group['rows_set_aside'])} more set aside)"
    if group["time_min"] is not None:
        parts.append(words.period(group["time_min"], group["time_max"], group["time_step"]))
    if group["missing_periods"]:
        parts.append(f"{count(group['missing_periods'], 'period')} without a usable row")
    if group["repeated_periods"]:
        parts.append(count(group["repeated_periods"], "repeated period"))
    if group["stopped_reporting"]:
        parts.append("no recent usable rows")
    return " · ".join(filter(None, parts))

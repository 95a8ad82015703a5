"""What each list and chart holds, what it leaves out, and where the rest is."""

import polars as pl

from fitsheet.language.grammar import listed, plural
from fitsheet.language.report.phrases import Phrases, with_unit
from fitsheet.model import Level, Slope

EVENTS = "Outliers in one period across many groups are best read as one event."
EXPECTED = "Expected is what the unflagged rows predict; a positive residual means the model underestimated."
FLAGGED_ROWS = "rows, those that matter most"
_ABOUT_ONE = 0.75


def multiples_introduction(words: Phrases, shown: int, groups: int, *, shares_scales: bool) -> str:
    y, x = (with_unit(variable.label, variable) for variable in (words.model.response, words.model.x[0]))
    scales = "All panels share their scales" if shares_scales else "Each panel has its own scales"
    text = f"{y} against {x}{words.adjustment}. {scales}. Diamonds are outliers, and rings influential rows."
    if shown < groups:
        text += f" These are the {shown} of {words.numbers.fixed(groups)} that most need attention."
    return text


def ranking_introduction(words: Phrases, slope: Slope) -> str:
    text = "Those that most need attention come first."
    if isinstance(slope, Level):
        text += f" Differences are in {words.slope_measure(slope)}."
    elif slope.side or slope.kind == "total":
        text += f" The figures are for {words.slope_heading(slope)}, in {words.slope_measure(slope)}."
    elif words.model.degree == 1:
        text += f" {'Elasticities' if slope.is_elasticity else 'Slopes'} are in {words.slope_measure(slope)}."
    return text


def pages_note(words: Phrases, paged: int, groups: int) -> str:
    note = f"Pages follow for {words.numbers.fixed(paged)}, as `report.group_pages` allows."
    return note if 0 < paged < groups else ""


def cut_note(words: Phrases, shown: int, total: int, what: str, where: str) -> str:
    """`what` is such as "groups, the largest". Nothing is said of a list that is whole."""
    fixed = words.numbers.fixed
    return f"These are {fixed(shown)} of {fixed(total)} {what}; all are in {where}." if shown < total else ""


def views_note(words: Phrases, viewed: int, listed: int) -> str:
    """`viewed` of the `listed` groups have a page or a view of their own."""
    if viewed == listed:
        return "A name leads to its chart."
    return f"The {words.numbers.fixed(viewed)} names that are underlined lead to a chart." if viewed else ""


def bookmarks_note(words: Phrases, unprinted: int) -> str:
    return f"The other {words.numbers.fixed(unprinted)} are in the bookmarks, by name."


def outliers_introduction(words: Phrases, outliers: pl.DataFrame, by_chance: float) -> str:
    count, fixed = words.numbers.count, words.numbers.fixed
    expected = "less than one" if by_chance < _ABOUT_ONE else f"about {fixed(by_chance)}"
    yardstick = f"chance alone would give {expected}, if the errors are bell-shaped"
    if any(tail.trust for tail in words.study.lessons.tails or ()):
        yardstick = "the errors have heavy tails, so only the wildest are listed, and some may still be chance"
    text = (
        f"{count(outliers.height, 'row')} in {words.group_count(outliers['group_id'].n_unique())} "
        f"{plural(outliers.height, 'lies', 'lie')} far from the pattern of the rest; {yardstick}. "
        "No row was removed."
    )
    if known := outliers["acknowledged"].count():
        text += f" The config acknowledges {fixed(known)}, which this list leaves out."
    return text


def extremes_introduction(words: Phrases, *, has_outliers: bool) -> str:
    model = words.model
    allowed_for = listed([variable.label for variable in (*model.x, *model.controls)] + words.terms_of_time, 6)
    among = f" and its {listed(words.study.by_labels)}" if words.study.by else ""
    order = "percentage" if model.response.is_logged else "amount"
    unusual = "those that lie beyond chance are marked as unusual" if has_outliers else "none lies beyond chance"
    return (
        f"Each row's {words.y} beside what is expected from its {allowed_for}{among}, the largest {order} first. "
        f"Some rows are bound to be furthest out; {unusual}. A difference may come from something that is not allowed "
        "for here."
    )


def risks_introduction(words: Phrases, risky: int, predictions: int) -> str:
    return (
        f"Of {words.numbers.count(predictions, 'prediction')}, {words.numbers.count(risky, 'is', 'are')} at risk. "
        "Their intervals assume that the pattern goes on where there are no data to confirm it."
    )


def median_note(words: Phrases) -> str:
    is_logged = words.model.response.is_logged
    return "In a model of logs, a prediction estimates the median, not the mean." if is_logged else ""


def sample_note(words: Phrases, sampled: int, rows: int, most_flags: int, flagged: int) -> str:
    fixed = words.numbers.fixed
    flags = f"{most_flags} of the {fixed(flagged)}" if flagged > most_flags else "all"
    return (
        f"The charts show a random {fixed(sampled)} of the {fixed(rows)} rows, with the extremes "
        f"and {flags} flagged rows. The fit uses every row."
    )


def first_rows_note(words: Phrases, drawn: int, rows: int) -> str:
    return f"The chart shows the first {drawn} of the {words.numbers.fixed(rows)} rows." if drawn < rows else ""


def undrawn_note(words: Phrases, most_predictors: int, predictions: int) -> str:
    notes = []
    if len(words.model.x) > most_predictors:
        notes.append(f"The first {most_predictors} of the {len(words.model.x)} predictors have a chart.")
    if predictions:
        unseen = words.numbers.count(predictions, "prediction lies", "predictions lie")
        notes.append(f"{unseen} too far beyond the data to draw.")
    return " ".join(notes)


def and_more(words: Phrases, left_out: int, noun: str, where: str) -> str:
    """As in "And 3 more files, in run.json.", or nothing if none is left out."""
    return f"And {words.numbers.count(left_out, f'more {noun}')}, in {where}." if left_out > 0 else ""

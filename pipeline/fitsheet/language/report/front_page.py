"""What page one says around its finding: the scope of the report, and what needs attention."""

from collections.abc import Sequence

import polars as pl

from fitsheet.language.forecast_findings import NO_BEARING
from fitsheet.language.grammar import listed, plural
from fitsheet.language.report.phrases import Phrases, Record
from fitsheet.tables.analysis import Event
from fitsheet.tables.dataset import Dataset

CHANGE_KINDS = {
    "new_group": "New group",
    "missing_period": "No usable data",
    "missing_group": "Group gone",
    "unfinished_period": "Looks unfinished",
    "slope_moved": "Slope moved",
    "verdict_changed": "Verdict changed",
    "new_outlier": "New outlier",
    "cleared_outlier": "Outlier cleared",
    "revised_rows": "Rows revised",
    "off_forecast": "Off forecast",
    "model_changed": "Model changed",
}
MOST_LABELS_LISTED = 4
KEYS_IN_COLOUR = "Words in colour are settings in the report’s config file."
HARMLESS = "No claim above depends on that."
AS_IN_NEARLY_ALL = "{}, as in nearly all groups: see the summary."


def subtitle(words: Phrases, groups: int, *, names_variables: bool = True) -> str:
    each = f" for each {listed(words.study.by_labels)}" if groups > 1 else ""
    model = words.model
    method = "Regression" if model.intervention is None else "Baseline from a regression"
    if names_variables:
        method += f" of {words.y} on {words.predictors}{',' if each else ''}"
    method += each
    if model.controls:
        held = [*(control.label for control in model.controls), *words.terms_of_time]
        method += f", holding {listed(held, MOST_LABELS_LISTED)} fixed"
    elif words.terms_of_time and not model.is_all_time:
        method += f", adjusted for {listed(words.terms_of_time)}"
    if model.weights:
        method += f", weighted by {model.weights.label}"
    if model.cluster:
        method += f", clustered by {model.cluster.label}"
    return method


def data_scope(words: Phrases, dataset: Dataset, fitted: pl.DataFrame, groups: int, step: str | None) -> str:
    """The data's size and period."""
    count, fixed = words.numbers.count, words.numbers.fixed
    scope = count(int(fitted["n"].sum()), "row")
    if words.model.intervention is not None:
        scope += " in the baseline"
    if unusable := int(dataset.ledger.dropped.filter(~pl.col("deliberate"))["rows"].sum()):
        scope += f" ({fixed(unusable)} more unusable)"
    if fitted.height < groups and groups > 1:
        scope += f" · {fixed(fitted.height)} of {words.group_count(groups)} fitted"
    elif groups > 1:
        scope += f" · {words.group_count(groups)}"
    return f"{scope} · {words.period(*dataset.time_range, step)}" if dataset.time_range else scope


def shared_warning(words: Phrases, others: Sequence[str], *, are_milder: bool) -> str:
    """`others` are the labels of the other groups with this warning."""
    if len(others) > MOST_LABELS_LISTED:
        return f"One of {words.group_count(len(others) + 1)} with this warning."
    what = "a milder case of this" if are_milder else "this warning too"
    return f"{listed(others)} {plural(len(others), 'has', 'have')} {what}." if others else ""


def common_finding(words: Phrases, example: Record, groups: int, of: int, counted: int, *, is_alike: bool) -> str:
    """`example` is one group's finding, with its label. It has `counted` against so many of the `groups`' verdicts."""
    fixed = words.numbers.fixed
    text = f"In all {fixed(of)} {words.groups}" if groups == of else f"In {fixed(groups)} of {fixed(of)} {words.groups}"
    if 0 < counted < groups:
        text += f", and it could change the result in {fixed(counted)}"
    elif not counted and example["level"] == "warning":
        text += ", but it changes no result"
    if example["advice"] == NO_BEARING:
        return f"{text}. This concerns only the fitted lines. {NO_BEARING}"
    text += "." if is_alike else f". In {example['label']}, for one:"
    return " ".join(filter(None, [text, example["message"], example["advice"]]))


def common_event(words: Phrases, event: Event, *, matters: bool) -> str:
    upshot = "Find out what happened then." if matters else "It changes no result."
    return f"Outliers in {words.group_count(len(event.group_ids))} at once, which points to one common event. {upshot}"


def predictions_beyond(words: Phrases, risky: pl.DataFrame, predictions: int) -> str:
    numbers = words.numbers
    text = f"{numbers.fixed(risky.height)} of the {numbers.count(predictions, 'prediction')} of {words.y} asked for "
    if predictions == 1:
        text = f"The prediction of {words.y} "
    text += f"{plural(risky.height, 'reaches', 'reach')} beyond what the data support"
    if impossible := int(risky["impossible"].sum()):
        text += f"; {numbers.count(impossible, 'is', 'are')} impossible"
    return f"{text}. Do not rely on {plural(risky.height, 'it', 'those')}."


def not_fitted(labels: pl.Series) -> str:
    return f"{listed(labels, MOST_LABELS_LISTED)} could not be fitted."

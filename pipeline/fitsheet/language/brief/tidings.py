"""The changes that are news to a manager, in everyday words."""

from collections.abc import Callable

import polars as pl

from fitsheet.language.brief import everyday
from fitsheet.language.changes import WORDED_IN_FULL, Record, absent_periods, unfinished_period
from fitsheet.language.grammar import capitalised
from fitsheet.language.wording import Wording
from fitsheet.model import Slope
from fitsheet.tables.dataset import no_logarithm, no_value
from fitsheet.tables.evidence import RowName

_CLEAR = 2  # Standard errors: about the reach of a 95% interval.


def everyday_news(kind: str, changes: pl.DataFrame, words: Wording) -> pl.Series:
    """One for each row, as for `change_messages`; null where a manager need not hear of it."""
    if kind not in _WORDS:
        return pl.repeat(None, changes.height, dtype=pl.String, eager=True)
    # Each of a split's readers gets their own in full.
    most = changes.height if words.study.config.report.split_by else WORDED_IN_FULL
    in_full, in_brief = _WORDS[kind]
    told = [in_full(change, words) for change in changes.head(most).iter_rows(named=True)]
    return pl.Series(told, dtype=pl.String).extend_constant(in_brief, changes.height - len(told))


def _missing_period(group: Record, words: Wording) -> str:
    when, data = absent_periods(group, words), words.study.config.data
    if group["dropped_for"] == no_logarithm(words.model.response.name):
        return f"Figures {when} arrived, but this analysis cannot use {words.y} of zero or less."
    if group["dropped_for"] == no_value(words.model.response.name):
        return f"Records {when} arrived without their figures."
    if group["dropped_for"]:
        return f"Records {when} arrived, but could not be used."
    # The rows that SQL takes out belong to no group, so they may have been this one's.
    return f"No usable figures {when}." if data.where or data.query else f"No figures arrived {when}."


def _far_from_expected(row: Record, expected: str, is_above: bool, change: Record, words: Wording) -> str:
    name = words.row_name(RowName(row["row"], row["row_label"], row["time_value"], change["time_step"]))
    if row["row_label"] is None and row["time_value"] is None:
        name = "a new record"
    actual = everyday.as_recorded(words, row["y_value"])
    text = f"Unusually {'high' if is_above else 'low'} {words.y} for {name}: {actual}, against {expected} expected."
    if others := change["count"] - 1:
        text += f" {words.numbers.count(others, 'more figure was', 'more figures were')} far from expected."
    return text


def _off_forecast(change: Record, words: Wording) -> str:
    row = change["examples"][0]
    expected = everyday.bare(words, everyday.estimated(words, row)[0])
    return _far_from_expected(row, expected, row["y_value"] > row["reported_estimate"], change, words)


def _new_outlier(change: Record, words: Wording) -> str | None:
    """An old row that only now stands out is the analyst's business."""
    row = change["examples"][0]
    if row["fate"] == "kept" or row["y_expected"] is None:
        return None
    expected = everyday.bare(words, words.y_amount(row["y_expected"]))
    return _far_from_expected(row, expected, row["y_value"] > row["y_expected"], change, words)


def _slope_moved(change: Record, words: Wording) -> str | None:
    """A move between two figures that could both be nothing is no news to a manager."""
    if all(abs(change[f"estimate{run}"]) < _CLEAR * (change[f"shown_error{run}"] or 0) for run in ("", "_old")):
        return None
    slope = words.model.named[change["term"]]
    assert isinstance(slope, Slope)
    lead = f"The link between {slope.variable.label} and {words.y} has changed"
    if slope.variable.is_time:
        lead = f"The trend in {words.y} has changed"
    if words.model.degree > 1:
        return f"{lead} shape."
    was, now = (everyday.directed(words, slope, change[name]) for name in ("estimate_old", "estimate"))
    side = f", {slope.side} the turning point" if slope.side else ""
    return f"{capitalised(lead)}{side}: it is now {now} {everyday.condition(words, slope)}, and was {was}."


_WORDS: dict[str, tuple[Callable[[Record, Wording], str | None], str]] = {
    "missing_period": (_missing_period, "No usable figures for the latest period."),
    "missing_group": (lambda group, words: "No longer in the data.", "No longer in the data."),
    "unfinished_period": (unfinished_period, "The latest period looks incomplete."),
    "off_forecast": (_off_forecast, "A new figure is far from what was expected."),
    "new_outlier": (_new_outlier, "A figure is far from what was expected."),
    "slope_moved": (_slope_moved, "An effect has changed."),
}

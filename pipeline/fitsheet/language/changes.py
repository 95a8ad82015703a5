"""Words for what changed since the previous run, at a cost that stays bounded however many groups changed."""

import math
from collections.abc import Callable
from typing import Any

import polars as pl

from fitsheet.config.schedule import ChangeKind
from fitsheet.language.grammar import listed, plural
from fitsheet.language.row_tallies import removal
from fitsheet.language.wording import Wording
from fitsheet.model import Slope, Variable
from fitsheet.tables.differences import NO_REVISION
from fitsheet.tables.evidence import RowName

Record = dict[str, Any]

WORDED_IN_FULL = 2_000  # Far more than anyone reads.
_DIGITS = range(3, 13)
_EDITS_SHOWN = 2


def change_messages(kind: ChangeKind, changes: pl.DataFrame, words: Wording) -> pl.Series:
    """One for each row, which has the values that `compare/` gives for this kind. The first are worded in full."""
    in_full, in_brief = _WORDS[kind]
    full = [in_full(change, words) for change in changes.head(WORDED_IN_FULL).iter_rows(named=True)]
    brief = changes.slice(WORDED_IN_FULL).with_columns(brief=in_brief)["brief"]
    return pl.Series("message", full, pl.String).append(brief)


def _model_changed(change: Record, words: Wording) -> str:
    if moved := change.get("baselines"):
        names = listed(x.label for x in words.model.x if x.name in moved)
        return (
            f"Another level of {names} is now the commonest, and so the baseline. The differences from it start afresh "
            "with this run. Set `model.baseline` to keep one."
        )
    edits = (f"{edit['subject']} from {edit['was']} to {edit['now']}" for edit in change["edits"])
    return f"The model changed: {'; '.join(edits)}. Slopes, verdicts and outliers start afresh with this run."


def absent_periods(group: Record, words: Wording) -> str:
    """Of a `missing_period`: "for Jul 2015", or "after May 2015"."""
    latest, last = (words.moment(group[name], group["time_step"]) for name in ("latest", "last"))
    return f"for {latest}" if group["missed"] == 1 else f"after {last}"


def _missing_period(group: Record, words: Wording) -> str:
    if reason := group["dropped_for"]:
        return f"Data {absent_periods(group, words)} arrived, but were left out: {reason}."
    return f"No usable data {absent_periods(group, words)}."


def _missing_group(group: Record, words: Wording) -> str:
    return f"No longer in the data. It had {words.numbers.count(group['n'], 'usable row')}."


def _new_group(group: Record, words: Wording) -> str:
    state = f"Verdict: {group['verdict']}." if group["verdict"] else f"Skipped. {group['reason']}"
    return f"New, with {words.numbers.count(group['n'], 'usable row')}. {state}"


def _verdict_changed(group: Record, _: Wording) -> str:
    text = f"The verdict {'worsened' if group['is_worse'] else 'improved'} from {group['was']} to {group['now']}."
    return text if group["now"] == "sound" else f"{text} {group['reason']}"


def _slope_moved(change: Record, words: Wording) -> str:
    was, now, slope = change["estimate_old"], change["estimate"], words.model.named[change["term"]]
    assert isinstance(slope, Slope)
    verb = "rose" if now > was else "fell"
    if slope == words.model.trend:
        subject = "trend"
    elif words.model.degree > 1:
        return f"The coefficient of {slope.name} {verb} {_from_to(words.numbers.number, was, now)}."
    else:
        subject = "slope" if len(words.model.x) == 1 else f"slope on {slope.variable.label}"
    if slope.kind not in ("predictor", "trend") or slope.side:
        subject = words.slope_name(slope).removeprefix("the ")
    move = _from_to(lambda value, digits: words.effect(slope, value, digits), was, now)
    return f"The {subject} {verb} {move} {words.step(slope)}."


def _new_outlier(change: Record, words: Wording) -> str:
    def describe(row: Record) -> str:
        text = words.y_amount(row["y_value"])
        if row["y_expected"] is not None:
            text += f", expected about {words.y_amount(row['y_expected'])}"
        return f"{text}; not a new row" if row["fate"] == "kept" else text

    lead = plural(change["count"], "New outlier", words.numbers.count(change["count"], "new outlier"))
    return f"{lead}: {_examples(change, describe, words)}."


def _cleared_outlier(change: Record, words: Wording) -> str:
    causes = {"kept": "unchanged, but now within the pattern", "revised": "revised", "removed": "removed"}
    lead = plural(change["count"], "No longer an outlier", "No longer outliers")
    return f"{lead}: {_examples(change, lambda row: causes[row['fate']], words)}."


def _revised_rows(change: Record, words: Wording) -> str:
    def edit(variable: Variable, was: float, now: float) -> str:
        return (
            f"{variable.label} {_from_to(lambda value, digits: words.value(variable, value, None, digits), was, now)}"
        )

    def describe(row: Record) -> str:
        if row["fate"] == "removed":
            return ""
        edits = {}
        for variable in words.model.measures:
            was, now = row[f"{variable.column}_old"], row[variable.column]
            if not math.isclose(was, now, rel_tol=NO_REVISION):
                edits[variable.name] = edit(variable, was, now)
        return ", ".join(list(edits.values())[:_EDITS_SHOWN])

    fates = {"revised": "revised", "removed": removal(has_unusable=change["has_unusable"])}
    what = " or ".join(text for fate, text in fates.items() if change[fate])
    lead = words.numbers.count(change["count"], "earlier row was", "earlier rows were")
    return f"{lead} {what}: {_examples(change, describe, words)}."


def unfinished_period(group: Record, words: Wording) -> str:
    """Without the group's own figure, so that several can share a line."""
    return f"The figures for {words.moment(group['time_value'], group['time_step'])} look incomplete."


def _off_forecast(change: Record, words: Wording) -> str:
    def describe(row: Record) -> str:
        text = f"{words.y_amount(row['y_value'])}, forecast {words.y_range(row['reported_low'], row['reported_high'])}"
        return f"{text}, an extrapolation" if row["unfamiliar"] else text

    lead = "Outside"
    if change["scored"] > 1:
        lead = (
            f"{words.numbers.fixed(change['count'])} of {words.numbers.count(change['scored'], 'new row')} fell outside"
        )
    return f"{lead} the previous model's forecast: {_examples(change, describe, words)}."


def _examples(change: Record, describe: Callable[[Record], str], words: Wording) -> str:
    """Such as: Mar 2012 (412, expected about 290), Apr 2012 (398, expected about 301) and 3 more."""
    shown = []
    for row in change["examples"]:
        is_gone = row["row"] is None
        number, label, time = (row[f"{key}_old" if is_gone else key] for key in ("row", "row_label", "time_value"))
        name = words.row_name(RowName(number, label, time, change["time_step"]))
        if is_gone and label is None and time is None:
            name = f"former {name}"
        shown.append(f"{name} ({detail})" if (detail := describe(row)) else name)
    return listed(shown, total=change["count"])


def _from_to(word: Callable[[float, int], str], was: float, now: float) -> str:
    """Two values with just enough digits to differ."""
    digits = next((digits for digits in _DIGITS if word(was, digits) != word(now, digits)), _DIGITS[-1])
    return f"from {word(was, digits)} to {word(now, digits)}"


_WAS, _NOW = pl.col("estimate_old").round_sig_figs(4), pl.col("estimate").round_sig_figs(4)
_WORDS: dict[ChangeKind, tuple[Callable[[Record, Wording], str], pl.Expr]] = {
    "model_changed": (_model_changed, pl.lit("The model changed.")),
    "missing_period": (_missing_period, pl.lit("No usable data for the latest period.")),
    "missing_group": (_missing_group, pl.lit("No longer in the data.")),
    "unfinished_period": (unfinished_period, pl.lit("The latest period looks incomplete.")),
    "slope_moved": (_slope_moved, pl.format("The coefficient of {} moved from {} to {}.", "term", _WAS, _NOW)),
    "new_outlier": (_new_outlier, pl.format("New outliers: {}. See the rows table.", "count")),
    "verdict_changed": (_verdict_changed, pl.format("The verdict went from {} to {}.", "was", "now")),
    "off_forecast": (
        _off_forecast,
        pl.format("New rows outside the previous model's forecast: {} of {}.", "count", "scored"),
    ),
    "revised_rows": (_revised_rows, pl.format("Earlier rows revised or removed: {}.", "count")),
    "new_group": (_new_group, pl.format("New. Verdict: {}.", pl.col("verdict").fill_null("skipped"))),
    "cleared_outlier": (_cleared_outlier, pl.format("Rows that are no longer outliers: {}.", "count")),
}

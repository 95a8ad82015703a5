"""Refuses an input that should not replace the last good report."""

from datetime import datetime

import polars as pl

from fitsheet.config import Config
from fitsheet.days import SECONDS_PER_DAY
from fitsheet.errors import DataError, naming_response
from fitsheet.language import Numbers
from fitsheet.run.baseline import Baseline
from fitsheet.tables.analysis import Analysis
from fitsheet.tables.dataset import Dataset

_SHRINK_WORTH_A_WARNING = 0.5
_REASONS_SHOWN = 10


def guard_input(dataset: Dataset, baseline: Baseline, now: datetime) -> tuple[str, ...]:
    """Raise if a guard fails. Give the warnings that need no guard."""
    config = dataset.study.config
    guards, numbers = config.guards, Numbers(config.report.locale)
    usable = int(dataset.labels["n"].sum())
    failed, warnings = {}, []
    if guards.max_age_days is not None and usable:
        failed["max_age_days"] = _staleness(dataset, guards.max_age_days, now, numbers)
    if guards.max_dropped is not None:
        unusable = dataset.ledger.dropped.filter(~pl.col("deliberate"))
        lost = int(unusable["rows"].sum())
        if lost and lost / (lost + usable) > guards.max_dropped:
            share = f"{numbers.fixed(lost)} of {numbers.count(lost + usable, 'row')}"
            failed["max_dropped"] = f"{share} cannot be used: {_by_reason(unusable, numbers)}."
    if usable < (before := _usable_before(baseline, config)):
        shrink = (before - usable) / before
        text = f"The input has {numbers.count(usable, 'usable row')}, {numbers.percent(shrink)} fewer than last time."
        if guards.max_shrink is None:
            warnings += [f"{text} Check that it is complete."] if shrink > _SHRINK_WORTH_A_WARNING else []
        elif shrink > guards.max_shrink:
            failed["max_shrink"] = text
    if lines := [f"  guards.{key} is {getattr(guards, key):g}. {text}" for key, text in failed.items() if text]:
        advice = "Mend the input or, if it is right, pass a wider limit once with --set guards.KEY=VALUE."
        _refuse(config, ["The input failed a guard, so nothing was published.", *lines, advice])
    return tuple(warnings)


def _usable_before(baseline: Baseline, config: Config) -> int:
    """Zero without a previous run, or for a y that has just joined others, whose rows say nothing of its own."""
    if baseline.previous is None:
        return 0
    record = baseline.previous.record
    has_joined = len(config.all_responses) > 1 and config.model.response not in record.all_responses
    return 0 if has_joined else record.counts.rows_usable


def _staleness(dataset: Dataset, limit: float, now: datetime, numbers: Numbers) -> str | None:
    time, today = dataset.study.config.model.time, now.timestamp() / SECONDS_PER_DAY
    if time and dataset.time_range and dataset.study.kinds[time] != "number":
        last, event = dataset.time_range[1], "The data end on"
        today = today if dataset.as_of is None else min(today, dataset.as_of)
        # A date stands for its whole day.
        age = (today // 1 if dataset.study.kinds[time] == "date" else today) - last
    elif stamps := [file.modified for file in dataset.ledger.inputs if file.modified is not None]:
        last, event = max(stamps) / SECONDS_PER_DAY, "The newest input file was last changed on"
        age = today - last
    else:
        return "This input has no file time, so its age is unknown; set `model.time` to a date column."
    return f"{event} {numbers.date(last)}, which is {numbers.number(age, 2)} days old." if age > limit else None


def _by_reason(dropped: pl.DataFrame, numbers: Numbers) -> str:
    reasons = dropped.group_by("reason").agg(pl.sum("rows")).sort("rows", "reason", descending=[True, False])
    return ", ".join(f"{reason} ({numbers.fixed(rows)})" for reason, rows in reasons.head(_REASONS_SHOWN).iter_rows())


def require_a_fit(analysis: Analysis) -> None:
    groups, dataset = analysis.results.groups, analysis.dataset
    if (groups["status"] == "fitted").any():
        return
    numbers = Numbers(dataset.study.config.report.locale)
    skipped = groups.join(dataset.labels.select("group_id", "label"), on="group_id", maintain_order="left")
    reasons = skipped.group_by("reason", maintain_order=True).agg(pl.first("label"), pl.len())
    lines = ["No group could be fitted, so nothing was published."]
    for reason, label, count in reasons.head(_REASONS_SHOWN).iter_rows():
        lines.append(f"  {label}{f' and {numbers.fixed(count - 1)} more' if count > 1 else ''}: {reason}")
    if others := int(reasons["len"].slice(_REASONS_SHOWN).sum()):
        lines.append(f"  {numbers.count(others, 'more group')}, for other reasons.")
    if not dataset.ledger.dropped.is_empty():
        lines.append(f"Rows left out: {_by_reason(dataset.ledger.dropped, numbers)}.")
    lines.append("`fitsheet check` shows how the data were read. Fewer terms, or fewer `by` columns, need fewer rows.")
    _refuse(dataset.study.config, lines)


def _refuse(config: Config, lines: list[str]) -> None:
    with naming_response(config.model.response, config.all_responses):
        raise DataError("\n".join(lines))

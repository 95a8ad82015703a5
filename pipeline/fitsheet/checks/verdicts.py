"""Runs the checks on a batch and gives each group one verdict."""

from dataclasses import dataclass

import numpy as np
import polars as pl

from fitsheet.batch.fitted import Fitted
from fitsheet.checks import (
    backtest,
    baseline,
    collinearity,
    equal_variance,
    forced_origin,
    independence,
    influence,
    left_out,
    level_shift,
    limits,
    linearity,
    lost_zeros,
    normality,
    omitted_category,
    outliers,
    recent_past,
    repeated_units,
    sample_size,
    seasonality,
    spurious_trend,
)
from fitsheet.checks.finding import Check, Findings, Grade
from fitsheet.checks.steadiness import steadied, verdict_of
from fitsheet.config.model import CheckSettings
from fitsheet.model import Model
from fitsheet.stats.algebra import Flags, Floats, Ints, pick
from fitsheet.tables.arrays import Columns, choose, frame
from fitsheet.tables.evidence import EvidenceLog, KeptVerdict, Sound
from fitsheet.tables.lessons import VERDICTS, LastVerdicts
from fitsheet.tables.schemas import WORD

CHECKS = (
    sample_size.CHECK,
    lost_zeros.CHECK,
    limits.CHECK,
    forced_origin.CHECK,
    omitted_category.CHECK,
    repeated_units.CHECK,
    linearity.CHECK,
    influence.CHECK,
    outliers.CHECK,
    equal_variance.CHECK,
    normality.CHECK,
    collinearity.CHECK,
    left_out.CHECK,
    independence.CHECK,
    seasonality.CHECK,
    level_shift.CHECK,
    spurious_trend.CHECK,
    backtest.CHECK,
    baseline.CHECK,
    recent_past.CHECK,
)
_LEVEL_BY_GRADE = ("pass", "skipped", "note", "warning", "warning", "warning", "warning")
_BEARING_BY_GRADE = (None, None, None, "allowed_for", "harmless", "counts", "counts")
# The parts of a group's attention beyond its worst grade. They add up to under 1, so none passes a worse grade.
_FOR_ANY_FINDING, _FOR_URGENCY, _FOR_OTHER_FINDINGS = 0.05, 0.8, 0.14
LEAST_ATTENTION_FOR_CAUTION = float(Grade.WARNING - Grade.NOTE)


@dataclass(frozen=True)
class Judgement:
    findings: pl.DataFrame
    """`FINDINGS`, with `evidence` in place of the message and advice."""
    verdicts: pl.DataFrame
    """Per group of the batch, in order: verdict, verdict_check and `evidence`."""
    attention: Floats
    """Higher for a group that needs more."""
    doubted: Floats
    """(G, k): the least p-value that each slope may be given; above zero where a check withdrew the claim."""
    is_curved: Flags
    """(G, k), as in `Findings`."""


def checks_of(model: Model) -> list[Check]:
    """Those that have a row in the findings table."""
    return [check for check in CHECKS if not check.is_extra or check.applies(model)]


def judge(fitted: Fitted, settings: CheckSettings, log: EvidenceLog) -> Judgement:
    checks = checks_of(fitted.model)
    recent = fitted.series.recent if fitted.series else None
    found = [Findings(fitted, log) for _ in checks]
    for check, findings in zip(checks, found, strict=True):
        if check.needs_time and fitted.series is None:
            findings.skip(True, "untimed")
        else:
            check.run(fitted, settings, findings)
        if recent and fitted.model.is_forecast and not check.bears_on_forecast:
            findings.set_aside(recent.is_forecast)

    ids, names = fitted.batch.group_ids, [check.name for check in checks]
    grade = np.column_stack([findings.grade for findings in found])
    evidence = np.column_stack([findings.evidence for findings in found])
    measured = np.column_stack([findings.measured for findings in found])
    table: Columns = {
        "group_id": np.repeat(ids, len(checks)),
        "check": choose(names, np.tile(np.arange(len(checks)), len(ids)), WORD),
        "level": choose(_LEVEL_BY_GRADE, grade.ravel(), WORD),
        "bearing": choose(_BEARING_BY_GRADE, grade.ravel(), WORD),
        "evidence": evidence.ravel(),
        "measured": np.where(grade == Grade.SKIPPED, np.nan, measured).ravel(),
        "threshold": np.tile([findings.threshold for findings in found], len(ids)),
    }

    last_verdict, last_check = _last(fitted.lessons.last_verdicts, ids, names)
    harm, ruin = np.column_stack([one.harm for one in found]), np.column_stack([one.ruin for one in found])
    standing = steadied(grade, harm, ruin, last_verdict, last_check) if fitted.lessons.last_verdicts else grade
    main, attention = _concerns(standing, np.column_stack([findings.urgency for findings in found]))
    worst = standing.max(axis=1)
    is_warned = worst >= Grade.WARNING
    if_sound = np.array([log.add(Sound(bearing)) for bearing in _BEARING_BY_GRADE[: Grade.WARNING]])
    reason = np.where(is_warned, pick(evidence, main), if_sound[np.minimum(worst, Grade.HARMLESS)])
    verdict, unsteadied = verdict_of(worst), verdict_of(grade.max(axis=1))
    for g in np.flatnonzero(verdict != unsteadied):
        is_past = unsteadied[g] > verdict[g]
        place = grade[g].argmax() if is_past else main[g]
        seen = log.entries[evidence[g, place] - 1] if grade[g, place] >= Grade.NOTE else None
        reason[g] = log.add(KeptVerdict(checks[place].title.fault, seen, is_past, verdict[g] == last_verdict[g]))
    verdicts: Columns = {
        "verdict": choose(VERDICTS, verdict),
        "verdict_check": choose([*names, None], np.where(is_warned, main, len(names))),
        "evidence": reason,
    }
    doubted = np.max([findings.doubted for findings in found], axis=0)
    is_curved = np.max([findings.is_curved for findings in found], axis=0)
    return Judgement(frame(table), frame(verdicts), attention, doubted, is_curved)


def _last(last: LastVerdicts | None, ids: Ints, names: list[str]) -> tuple[Ints, Ints]:
    """These groups' last verdicts, and the place among `names` of the check behind each. Both are -1 for none."""
    if last is None:
        return np.full(len(ids), -1), np.full(len(ids), -1)
    verdicts, reasons = (np.frombuffer(each, np.int8)[ids].astype(np.int64) for each in (last.verdicts, last.reasons))
    places = [names.index(name) if name in names else -1 for name in last.checks]
    return verdicts, np.array([*places, -1])[reasons]


def _concerns(grade: Ints, urgency: Floats) -> tuple[Ints, Floats]:
    """Each group's main concern, and the attention that it needs. Its other concerns only break near-ties."""
    within_grade = _FOR_ANY_FINDING + _FOR_URGENCY * np.clip(urgency, 0, 1)
    concern = np.where(grade >= Grade.NOTE, grade - Grade.NOTE + within_grade, 0)
    main = concern.max(axis=1)
    others = np.tanh((concern.sum(axis=1) - main) / 4)
    return concern.argmax(axis=1), main + _FOR_OTHER_FINDINGS * others

"""Runs the checks on a batch and gives each group one verdict."""

from dataclasses import dataclass

import numpy as np
import polars as pl

from fitsheet.batch.fitted import Fitted
from fitsheet.checks import (
    backtest,
    collinearity,
    equal_variance,
    independence,
    influence,
    level_shift,
    linearity,
    normality,
    outliers,
    sample_size,
    seasonality,
    spurious_trend,
)
from fitsheet.checks.finding import ALLOWED_FOR, LEVELS, NOTE, SEVERE, SKIPPED, WARNING
from fitsheet.language import Vocabulary
from fitsheet.stats.algebra import Floats
from fitsheet.tables.arrays import choose, frame

CHECKS = (
    sample_size.CHECK,
    linearity.CHECK,
    influence.CHECK,
    outliers.CHECK,
    equal_variance.CHECK,
    normality.CHECK,
    collinearity.CHECK,
    independence.CHECK,
    seasonality.CHECK,
    level_shift.CHECK,
    spurious_trend.CHECK,
    backtest.CHECK,
)
_SOUND = ("The intervals allow for what the checks found.", "The checks found nothing that matters.")


@dataclass(frozen=True)
class Judgement:
    findings: pl.DataFrame
    verdicts: pl.DataFrame
    """Per group of the batch, in order: verdict, reason and verdict_check."""
    attention: Floats
    """Higher for a group that needs more."""
    doubted: Floats
    """(G, k): the least p-value that each slope may be given; above zero where a check withdrew the claim."""


def judge(fitted: Fitted, words: Vocabulary) -> Judgement:
    found = [check.run(fitted, words) for check in CHECKS]
    ids, k = fitted.batch.group_ids, fitted.x.shape[1]
    texts = pl.Series([*(text for findings in found for text in findings.texts), *_SOUND], dtype=pl.String)
    starts = np.cumsum([0, *(len(findings.texts) for findings in found[:-1])])
    grade, weight, measured, message, advice = (
        np.column_stack([getattr(findings, name) for findings in found])
        for name in ("grade", "weight", "measured", "message", "advice")
    )
    names = [check.name for check in CHECKS]
    table = frame(
        {
            "group_id": np.repeat(ids, len(CHECKS)),
            "check": choose(names, np.tile(np.arange(len(CHECKS)), len(ids))),
            "level": choose(LEVELS, grade.ravel()),
            "message": choose(texts, (message + starts).ravel()),
            "advice": choose(texts, (advice + starts).ravel()),
            "measured": np.where(grade == SKIPPED, np.nan, measured).ravel(),
            "threshold": np.tile([findings.threshold for findings in found], len(ids)),
        }
    )

    concern = np.where(grade >= NOTE, grade - NOTE + 0.05 + 0.8 * np.clip(weight, 0, 1), 0)
    main, worst = concern.argmax(axis=1), grade.max(axis=1)
    warned = worst >= WARNING
    # The main concern sets the rank; the others break near-ties and never lift a group past a worse verdict.
    attention = concern.max(axis=1) + 0.14 * np.tanh((concern.sum(axis=1) - concern.max(axis=1)) / 4)
    reason = np.where(warned, (message + starts)[np.arange(len(ids)), main], len(texts) - 1 - (worst == ALLOWED_FOR))
    verdicts = {
        "verdict": choose(["sound", "caution", "unreliable"], warned.astype(np.int64) + (worst == SEVERE)),
        "reason": choose(texts, reason),
        "verdict_check": choose([*names, None], np.where(warned, main, len(names))),
    }
    doubt = np.max([np.zeros((len(ids), k)), *(f.doubted for f in found if f.doubted is not None)], axis=0)
    return Judgement(table, frame(verdicts), attention, doubt)

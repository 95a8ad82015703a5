"""Finds the words for each kind of evidence."""

from collections.abc import Callable
from typing import Any

import polars as pl

from fitsheet.language import (
    column_findings,
    forecast_findings,
    lost_zeros,
    risks,
    row_findings,
    shape_findings,
    time_findings,
)
from fitsheet.language.advice import Said
from fitsheet.language.grammar import with_single_stops
from fitsheet.language.wording import Wording
from fitsheet.tables import evidence, spare

_OBSTACLES: dict[evidence.Obstacle, Said] = {
    "exact": Said("The fit is exact, so there are no errors to check."),
    "few_rows": Said("Too few rows to judge."),
    "no_own_line": Said("Its rows give no line of their own to check."),
    "few_periods": Said("Too few periods to judge."),
    "few_values": Said("Too few distinct values of x to show a curve."),
    "one_term": Said("There is only one predictor."),
    "powers": Said("The powers of x overlap by design."),
    "only_time": Said("Time is the only predictor, so the trend is the finding."),
    "two_values": Said("With only two values of y, the errors cannot be bell-shaped."),
    "no_labels": Said("The data have no unused column with a label in nearly every row."),
    "unreadable_columns": Said("The source's other columns could not be read."),
    "not_sampled": Said(
        "The input is large, and this group is not in the sample, where an unused column matters.",
        "See this check's advice for the sampled groups.",
    ),
    "untimed": Said("Not a time series.", "If the rows follow one another in time, set `model.time`."),
    "undated": Said("Time is a plain number, so it has no seasons."),
    "no_cycle": Said("The dates are too coarse, or span too little, to show a season."),
    "no_holdout": Said("Too few periods to hold some back."),
    "nothing_since": Said("No row since the intervention can be compared with the baseline."),
    "no_forecast": Said("The predictions lie on the line."),
}
_SOUND = {
    None: "The checks found nothing that matters.",
    "allowed_for": "The intervals allow for what the checks found.",
    "harmless": "What the checks found does not change the result.",
}


def _not_checked(seen: evidence.NotChecked, _: Wording) -> Said:
    return _OBSTACLES[seen.obstacle]


def _sound(seen: evidence.Sound, _: Wording) -> Said:
    return Said(_SOUND[seen.bearing])


def _kept_verdict(kept: evidence.KeptVerdict, words: Wording) -> Said:
    text = f"The earlier warning ({kept.fault.lower()}) has eased only to just under its limit"
    if kept.is_past:
        text = "That is only just past the limit"
    if kept.seen is not None:
        text = f"{SENTENCES[type(kept.seen)](kept.seen, words).message} {text}"
    return Said(f"{text}, so the verdict stays as it was." if kept.is_unchanged else f"{text}.")


def _of_the_line(fault: evidence.OfTheLine, words: Wording) -> Said:
    return Said(SENTENCES[type(fault.seen)](fault.seen, words).message, forecast_findings.NO_BEARING)


SENTENCES: dict[type, Callable[[Any, Wording], Said]] = {
    evidence.NotChecked: _not_checked,
    evidence.Sound: _sound,
    evidence.KeptVerdict: _kept_verdict,
    evidence.Unfitted: row_findings.unfitted,
    evidence.LeftOut: shape_findings.left_out,
    evidence.FewRows: row_findings.few_rows,
    evidence.ThinSide: row_findings.thin_side,
    evidence.NoScatter: row_findings.no_scatter,
    evidence.InfluentialRows: row_findings.influential_rows,
    evidence.DecidingRow: row_findings.deciding_row,
    evidence.OutlyingRows: row_findings.outlying_rows,
    evidence.Curvature: shape_findings.curvature,
    evidence.Misshapen: shape_findings.misshapen,
    evidence.UnequalSpread: shape_findings.unequal_spread,
    evidence.OddErrors: shape_findings.odd_errors,
    evidence.Collinearity: shape_findings.collinearity,
    spare.HeldSlope: column_findings.omitted_category,
    spare.HiddenSlope: column_findings.hidden_slope,
    spare.ClusteredSlope: column_findings.repeated_units,
    evidence.TwoValues: column_findings.two_values,
    evidence.PileAtLimit: column_findings.pile_at_limit,
    evidence.LostZeros: lost_zeros.of_group,
    evidence.ExplainedRows: column_findings.explained_rows,
    evidence.ForcedOrigin: column_findings.forced_origin,
    evidence.SerialErrors: time_findings.serial_errors,
    evidence.RefitDiffers: time_findings.refit_differs,
    evidence.SeasonLeft: time_findings.season_left,
    evidence.LevelShift: time_findings.level_shift,
    evidence.SharedTrend: time_findings.shared_trend,
    evidence.MissedHoldout: time_findings.missed_holdout,
    evidence.VagueBaseline: time_findings.vague_baseline,
    evidence.BaselineAtBound: time_findings.baseline_at_bound,
    evidence.BeatenByNaive: time_findings.beaten_by_naive,
    evidence.Replayed: forecast_findings.replayed,
    evidence.LastLeap: forecast_findings.last_leap,
    evidence.AbsentPeriods: forecast_findings.absent_periods,
    evidence.SharedPeriods: forecast_findings.shared_periods,
    evidence.OfTheLine: _of_the_line,
    evidence.Risk: risks.risk,
}


def in_words(log: evidence.EvidenceLog, words: Wording) -> pl.DataFrame:
    """message and advice: one row for each place in the log."""
    said = [SENTENCES[type(seen)](seen, words) for seen in log.entries]
    return pl.DataFrame(
        [
            pl.Series("message", [None, *(with_single_stops(one.message) for one in said)], pl.String),
            pl.Series("advice", [None, *(one.advice and with_single_stops(one.advice) for one in said)], pl.String),
        ]
    )

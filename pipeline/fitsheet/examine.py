"""The unit of work: fits, checks, predicts and words any set of whole groups, and needs nothing else."""

from collections import defaultdict
from collections.abc import Iterator
from dataclasses import replace

import numpy as np
import polars as pl

from fitsheet.batch.fitted import Influence
from fitsheet.checks import judge
from fitsheet.checks.verdicts import LEAST_ATTENTION_FOR_CAUTION, checks_of
from fitsheet.fit import attempts, calendar_of, diagnose, part_of, tabulate, usable_part
from fitsheet.fit.curves import curves, partial_responses
from fitsheet.fit.estimates import coefficients_table
from fitsheet.fit.intervals import Uncertainty
from fitsheet.fit.least_squares import LeastSquares
from fitsheet.fit.pooling import pooled_tables
from fitsheet.fit.pooling.pooled_influence import no_influence, with_pooled_slopes
from fitsheet.fit.pooling.pooled_line import PooledLine, borrowers, pooled_line
from fitsheet.fit.predictions import Wanted, predict, wanted_points
from fitsheet.fit.sums import courses_table, forecast_totals
from fitsheet.fit.totals import summed_tables
from fitsheet.fit.totals.intervention import since_intervention
from fitsheet.language import Wording
from fitsheet.language.sentences import in_words
from fitsheet.tables.analysis import UNFITTED_ROWS, Detail, Part, among
from fitsheet.tables.dataset import Study
from fitsheet.tables.evidence import EvidenceLog
from fitsheet.tables.schemas import (
    COEFFICIENTS,
    COURSES,
    CURVES,
    FINDINGS,
    GROUPS,
    PREDICTIONS,
    ROWS,
    TOTALS,
    TRACES,
    TableSchema,
)

_MOST_UNFITTED_ROWS = 200  # Of one group: enough to see why it was skipped.
# NumPy copies a group's value out to each of its rows, unless they fill its buffer. That costs long groups a tenth.
_UFUNC_BUFFER = 512


def examine(rows: pl.DataFrame, points: pl.DataFrame, study: Study, *, with_detail: bool = False) -> Part:
    """The tables of the whole groups in `rows` (`OBSERVATIONS`, in any order). Other groups' `points` are ignored."""
    log, pieces = EvidenceLog(), defaultdict(list)
    # An undefined statistic is NaN here and null in the tables, so division by zero is no fault.
    with np.errstate(all="ignore"):
        np.setbufsize(_UFUNC_BUFFER)  # Until the `errstate` ends.
        for attempt in attempts(rows, study.model):
            for name, piece in _tables(attempt, points, study, log, with_detail):
                pieces[name].append(piece)
    said = in_words(log, Wording(study))

    def whole(table: TableSchema, **worded: str) -> pl.DataFrame:
        """`worded` names the columns that take the evidence's message or advice."""
        frames = []
        for piece in pieces[table.name] or [pl.DataFrame()]:
            if "evidence" in piece:
                texts = [said[part][piece["evidence"]].alias(name) for name, part in worded.items()]
                piece = piece.drop("evidence").hstack(texts)
            frames.append(table.conform(piece, len(study.model.inputs)))
        return pl.concat(frames)

    all_rows, detail = whole(ROWS), None
    if with_detail and pieces["partials"]:
        detail = Detail(all_rows.filter("in_fit").hstack(pl.concat(pieces["partials"])), whole(CURVES))
    groups = whole(GROUPS, reason="message")
    return Part(
        groups=groups,
        coefficients=whole(COEFFICIENTS),
        rows=all_rows,
        predictions=whole(PREDICTIONS, risk_message="message"),
        findings=whole(FINDINGS, message="message", advice="advice"),
        totals=whole(TOTALS),
        courses=whole(COURSES),
        traces=whole(TRACES),
        moments=pl.concat(pieces["moments"] or [pl.DataFrame()]),
        unfitted_rows=_unfitted_rows(rows, groups),
        detail=detail,
    )


def slope_weights(rows: pl.DataFrame, study: Study) -> pl.DataFrame:
    """row, group_id, term, weight: each slope is the sum of weight times y."""
    with np.errstate(all="ignore"):
        fits = filter(None, map(usable_part, attempts(rows, study.model)))
        pieces = [tabulate.weights_table(diagnose(fit, study, calendar_of(fit, study))[1]) for fit in fits]
    schema = {"row": pl.Int64(), "group_id": pl.UInt32(), "term": pl.String(), "weight": pl.Float64()}
    return pl.concat([pl.DataFrame(schema=schema), *pieces])


def predictions_from(rows: pl.DataFrame, points: pl.DataFrame, study: Study) -> pl.DataFrame:
    """`PREDICTIONS` at the points alone, without their words, and with each group's `residual_df`."""
    settings, pieces = study.config.checks, []
    latest = rows["time_value"].to_numpy().max() if study.model.time and rows.height else np.nan
    with np.errstate(all="ignore"):
        for line in (line for attempt in attempts(rows, study.model) for line in _lines(attempt, study)):
            fit = line.fit
            wanted = wanted_points(fit, line.calendar, points, study, 0, latest)
            spare = pl.DataFrame({"group_id": fit.batch.group_ids.astype(np.uint32), "residual_df": fit.solution.df})
            for piece in _predictions(line, wanted, settings.gap_size, EvidenceLog()):
                pieces.append(
                    PREDICTIONS.conform(piece.drop("evidence"), len(study.model.inputs)).join(spare, "group_id")
                )
    schema = PREDICTIONS.schema(len(study.model.inputs)) | {"residual_df": pl.Int64()}
    return pl.concat([pl.DataFrame(schema=schema), *pieces])


def _unfitted_rows(rows: pl.DataFrame, groups: pl.DataFrame) -> pl.DataFrame:
    skipped = groups.filter(status="skipped")["group_id"]
    if skipped.is_empty():
        return pl.DataFrame(schema=UNFITTED_ROWS)
    own = rows.filter(among(skipped.to_numpy())).sort("row")
    return own.select(UNFITTED_ROWS.names()).filter(pl.int_range(pl.len()).over("group_id") < _MOST_UNFITTED_ROWS)


def _latest(study: Study) -> float:
    return study.model.time.high if study.model.time else np.nan


def _lines(attempt: LeastSquares, study: Study) -> Iterator[Uncertainty]:
    """The reported lines of this batch's groups."""
    if fit := usable_part(attempt):
        own = diagnose(fit, study, calendar_of(fit, study))[1]
        yield pooled_line(fit, own, study) or own
    if fit := part_of(attempt, borrowers(attempt, study.lessons)):
        yield from filter(None, [pooled_line(fit, None, study)])


def _tables(
    attempt: LeastSquares, points: pl.DataFrame, study: Study, log: EvidenceLog, with_detail: bool
) -> Iterator[tuple[str, pl.DataFrame]]:
    borrows = borrowers(attempt, study.lessons)
    if (is_skipped := ~attempt.usable & ~borrows).any():
        yield "groups", tabulate.skipped_table(attempt, is_skipped, log)
    if fit := usable_part(attempt):
        yield from _tables_of_fit(fit, points, study, log, with_detail)
    if (fit := part_of(attempt, borrows)) and (line := pooled_line(fit, None, study)):
        unchecked = [check.name for check in checks_of(fit.model)]
        yield from pooled_tables.of_borrowers(fit, line, unchecked, LEAST_ATTENTION_FOR_CAUTION, log)
        wanted = None
        if with_detail or points.height:
            wanted = wanted_points(fit, line.calendar, points, study, 0, _latest(study))
        yield from _tables_of_line(line, no_influence(fit), wanted, study, log, with_detail)


def _tables_of_fit(
    fit: LeastSquares, points: pl.DataFrame, study: Study, log: EvidenceLog, with_detail: bool
) -> Iterator[tuple[str, pl.DataFrame]]:
    settings, horizon = study.config.checks, study.config.predict.horizon
    calendar, wanted = calendar_of(fit, study), None
    if with_detail or points.height or horizon:
        wanted = wanted_points(fit, calendar, points, study, horizon, _latest(study))
    fitted, uncertainty = diagnose(fit, study, calendar, wanted.forecasts if wanted else None)
    if pooled := pooled_line(fit, uncertainty, study):
        fitted = with_pooled_slopes(fitted, pooled, settings)
    if fit.model.intervention is not None:
        since = since_intervention(uncertainty, study)
        fitted = replace(fitted, baseline=since.doubts)
        yield from since.tables
    judgement = judge(fitted, settings, log)
    yield "groups", tabulate.groups_table(fitted, uncertainty).hstack(judgement.verdicts)
    yield "findings", judgement.findings
    yield "moments", tabulate.moments_table(fit, fitted.series).hstack([pl.Series("attention", judgement.attention)])
    coefficients = coefficients_table(uncertainty, fitted.influence.change, judgement.doubted, judgement.is_curved)
    rows = tabulate.rows_table(fitted, uncertainty)
    if pooled:
        coefficients = pooled_tables.pooled_coefficients(pooled, fitted.influence.change, coefficients)
        rows = pooled_tables.pooled_rows(pooled, fitted.influence.change, rows)
    yield "coefficients", coefficients
    yield "rows", rows
    if fit.batch.whole:
        yield "rows", tabulate.rows_set_aside(fit)
    yield from _tables_of_line(pooled or uncertainty, fitted.influence, wanted, study, log, with_detail)


def _predictions(line: Uncertainty, wanted: Wanted, gap_size: float, log: EvidenceLog) -> Iterator[pl.DataFrame]:
    if isinstance(line, PooledLine):
        return pooled_tables.pooled_predictions(line, wanted, gap_size, log)
    return predict(line, wanted, gap_size, log)


def _curves(line: Uncertainty, influence: Influence, points: pl.DataFrame) -> Iterator[pl.DataFrame]:
    if isinstance(line, PooledLine):
        return pooled_tables.pooled_curves(line, influence, points)
    return curves(line, influence, points)


def _tables_of_line(
    uncertainty: Uncertainty,
    influence: Influence,
    wanted: Wanted | None,
    study: Study,
    log: EvidenceLog,
    with_detail: bool,
) -> Iterator[tuple[str, pl.DataFrame]]:
    """Its predictions, its sums and what charts draw of it."""
    fit, calendar, horizon = uncertainty.fit, uncertainty.calendar, study.config.predict.horizon
    made = list(_predictions(uncertainty, wanted, study.config.checks.gap_size, log)) if wanted else []
    yield from summed_tables(uncertainty, wanted, made, study)
    if wanted is None:
        return
    for piece in made:
        yield "predictions", piece
    if calendar and horizon and study.config.predict.totals:
        ahead = pl.concat(made).filter(point_source="horizon")
        ahead = wanted.points.select("group_id", "point_number").join(
            ahead, ["group_id", "point_number"], maintain_order="left"
        )
        absent_is_zero = study.config.predict.absent == "zero"
        for piece in forecast_totals(fit.batch, calendar, ahead, wanted.forecasts, absent_is_zero):
            yield "totals", piece
        if wanted.forecasts and study.by:
            yield "courses", courses_table(fit.batch, wanted.forecasts)
    if with_detail:
        yield "partials", partial_responses(uncertainty, influence)
        for piece in _curves(uncertainty, influence, wanted.points):
            yield "curves", piece

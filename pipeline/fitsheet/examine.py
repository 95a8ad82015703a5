"""The unit of work: fits, checks, predicts and words any set of whole groups, and needs nothing else."""

from collections import defaultdict
from collections.abc import Iterator

import numpy as np
import polars as pl

from fitsheet.checks import judge
from fitsheet.fit import attempts, calendar_of, diagnose, tabulate, usable_part
from fitsheet.fit.curves import curves, partial_responses
from fitsheet.fit.estimates import coefficients_table
from fitsheet.fit.least_squares import LeastSquares
from fitsheet.fit.predictions import predict, wanted_points
from fitsheet.fit.sums import courses_table, forecast_totals
from fitsheet.fit.totals import summed_tables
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


def examine(rows: pl.DataFrame, points: pl.DataFrame, study: Study, *, with_detail: bool = False) -> Part:
    """The tables of the whole groups in `rows` (`OBSERVATIONS`, in any order). Other groups' `points` are ignored."""
    log, pieces = EvidenceLog(), defaultdict(list)
    # An undefined statistic is NaN here and null in the tables, so division by zero is no fault.
    with np.errstate(all="ignore"):
        for attempt in attempts(rows, study.model):
            fit = usable_part(attempt)
            if fit is not attempt:
                pieces["groups"].append(tabulate.skipped_table(attempt, log))
            for name, piece in _tables(fit, points, study, log, with_detail) if fit else ():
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
        for fit in filter(None, map(usable_part, attempts(rows, study.model))):
            calendar = calendar_of(fit, study)
            wanted = wanted_points(fit, calendar, points, study, 0, latest)
            spare = pl.DataFrame({"group_id": fit.batch.group_ids.astype(np.uint32), "residual_df": fit.solution.df})
            for piece in predict(diagnose(fit, study, calendar)[1], wanted, settings.gap_size, EvidenceLog()):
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


def _tables(
    fit: LeastSquares, points: pl.DataFrame, study: Study, log: EvidenceLog, with_detail: bool
) -> Iterator[tuple[str, pl.DataFrame]]:
    settings, horizon = study.config.checks, study.config.predict.horizon
    calendar, wanted = calendar_of(fit, study), None
    if with_detail or points.height or horizon:
        wanted = wanted_points(fit, calendar, points, study, horizon, _latest(study))
    fitted, uncertainty = diagnose(fit, study, calendar, wanted.forecasts if wanted else None)
    judgement = judge(fitted, settings, log)
    yield "groups", tabulate.groups_table(fitted, uncertainty).hstack(judgement.verdicts)
    yield "coefficients", coefficients_table(fitted, uncertainty, judgement.doubted)
    yield "findings", judgement.findings
    yield "moments", tabulate.moments_table(fitted, fit).hstack([pl.Series("attention", judgement.attention)])
    yield "rows", tabulate.rows_table(fitted, uncertainty)
    if fit.batch.whole:
        yield "rows", tabulate.rows_set_aside(fit)
    made = list(predict(uncertainty, wanted, settings.gap_size, log)) if wanted else []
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
        yield "partials", partial_responses(uncertainty, fitted.influence)
        for piece in curves(uncertainty, fitted.influence, wanted.points):
            yield "curves", piece

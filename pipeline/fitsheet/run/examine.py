"""The task that a partition of whole groups goes through: fit, check, predict."""

from collections import defaultdict
from collections.abc import Iterator

import numpy as np
import polars as pl

from fitsheet.batch.padding import batches
from fitsheet.checks import judge
from fitsheet.fit import diagnose, tabulate
from fitsheet.fit.design import model_terms
from fitsheet.fit.least_squares import LeastSquares, solve
from fitsheet.fit.predictions import curves, partial_responses, predict, wanted_points
from fitsheet.language import Vocabulary
from fitsheet.tables.analysis import Detail, Part
from fitsheet.tables.dataset import Study
from fitsheet.tables.schemas import COEFFICIENTS, CURVES, FINDINGS, GROUPS, PREDICTIONS, ROWS, TableSchema


def _fits(rows: pl.DataFrame, study: Study) -> Iterator[tuple[LeastSquares, LeastSquares | None]]:
    """For each batch: its first fit, and the fit of the groups that it found usable, if any."""
    for batch in batches(rows, study, len(model_terms(study.config.model))):
        first = solve(batch)
        usable = first.usable
        yield first, first if usable.all() else solve(batch.take(usable)) if usable.any() else None


def _tables(
    fit: LeastSquares, points: pl.DataFrame, words: Vocabulary, with_detail: bool
) -> Iterator[tuple[str, pl.DataFrame]]:
    batch = fit.batch
    fitted, uncertainty = diagnose(fit)
    judgement = judge(fitted, words)
    yield "groups", tabulate.groups_table(fitted, uncertainty).hstack(judgement.verdicts)
    yield "coefficients", tabulate.coefficients_table(fitted, uncertainty, judgement.doubted)
    yield "findings", judgement.findings
    yield "moments", tabulate.moments_table(fitted, fit).hstack([pl.Series("attention", judgement.attention)])
    statistics = tabulate.rows_table(fitted, uncertainty, partial_responses(uncertainty) if with_detail else {})
    yield "rows", batch.rows[batch.source[batch.real]].hstack(statistics)
    if with_detail or points.height or words.study.config.predict.horizon:
        wanted = wanted_points(uncertainty, points)
        yield from (("predictions", piece) for piece in predict(uncertainty, wanted, words))
        if with_detail:
            yield from (("curves", piece) for piece in curves(uncertainty, fitted.influence, wanted))


def examine(rows: pl.DataFrame, points: pl.DataFrame, study: Study, *, with_detail: bool = False) -> Part:
    """The tables of the whole groups in `rows` (`OBSERVATIONS`, in any order). Other groups' `points` are ignored."""
    words, k = Vocabulary(study), len(study.config.model.x)
    rows, pieces = rows.rechunk(), defaultdict(list)
    # An undefined statistic is NaN here and null in the tables, so division by zero is no fault.
    with np.errstate(all="ignore"):
        for first, fit in _fits(rows, study):
            if fit is not first:
                pieces["groups"].append(tabulate.skipped_table(first, words))
            for name, piece in _tables(fit, points, words, with_detail) if fit else ():
                pieces[name].append(piece)

    def whole(table: TableSchema, leave_out: tuple[str, ...] = ()) -> pl.DataFrame:
        frames = (piece.drop(leave_out) if leave_out else piece for piece in pieces[table.name])
        return pl.concat([table.conform(frame, k) for frame in frames] or [table.conform(pl.DataFrame(), k)])

    partials = tuple(f"partial_{index}" for index in range(k) if with_detail)
    all_rows, detail = whole(ROWS, partials), None
    if with_detail:
        empty = pl.DataFrame(schema=dict.fromkeys(partials, pl.Float64))
        detail = Detail(
            all_rows.hstack(pl.concat([empty, *(p.select(partials) for p in pieces["rows"])])), whole(CURVES)
        )
    moments = pl.concat(pieces["moments"] or [pl.DataFrame()])
    return Part(whole(GROUPS), whole(COEFFICIENTS), all_rows, whole(PREDICTIONS), whole(FINDINGS), moments, detail)


def slope_weights(rows: pl.DataFrame, study: Study) -> pl.DataFrame:
    """row, group_id, term, weight: each predictor, power or trend coefficient is the sum of weight times y."""
    with np.errstate(all="ignore"):
        pieces = [tabulate.weights_table(fit) for _, fit in _fits(rows.rechunk(), study) if fit]
    schema = {"row": pl.Int64(), "group_id": pl.UInt32(), "term": pl.String(), "weight": pl.Float64()}
    return pl.concat([pl.DataFrame(schema=schema), *pieces])

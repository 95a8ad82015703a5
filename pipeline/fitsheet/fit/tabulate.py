"""Lays a batch's arrays out as tables of groups and of rows."""

import numpy as np
import polars as pl

from fitsheet.batch.fitted import Fitted, Series
from fitsheet.batch.padding import Batch
from fitsheet.fit.classical import group_statistics, row_statistics
from fitsheet.fit.intervals import Uncertainty
from fitsheet.fit.least_squares import LeastSquares
from fitsheet.stats.algebra import Flags, Floats, any_along, combine, dot, pick, places
from fitsheet.tables.arrays import Columns, choose, frame
from fitsheet.tables.evidence import EvidenceLog, Unfit, Unfitted

_CONSTANT = 1e-15  # A range this small beside the values is rounding.


def skipped_table(fit: LeastSquares, skipped: Flags, log: EvidenceLog) -> pl.DataFrame:
    """These groups of the batch, which are not `usable`, each with the `evidence` of why."""
    batch, rank, dependent = fit.batch, fit.solution.rank, fit.dependent
    is_constant = np.zeros(len(batch), dtype=np.bool_)
    lacks_baseline = is_constant.copy()
    for term, place in zip(fit.model.questions, fit.model.places, strict=False):
        x, is_culprit = term.variable, (place.start <= dependent) & (dependent < place.stop)
        low, high = batch.range_of(x)
        is_constant |= is_culprit & (high - low <= _CONSTANT * np.abs(high))
        if x.is_category:
            lacks_baseline |= is_culprit & ~any_along(batch.values[x.column] == x.levels.baseline)
    whole = batch.whole or batch
    has_repeats = np.zeros_like(is_constant)
    if fit.model.has_memory and whole.time is not None:
        has_repeats = any_along((np.diff(whole.time, axis=1) == 0) & whole.real[:, 1:])

    def why(g: int) -> Unfitted:
        culprit = fit.model.coefficients[dependent[g]]
        causes: dict[Unfit, bool] = {
            "repeated_periods": has_repeats[g],
            "few_rows": batch.n[g] <= rank[g],
            "overflow": dependent[g] < 0,
            "few_values": culprit.kind == "power",
            "constant": is_constant[g],
            "no_baseline": lacks_baseline[g],
            "one_sided": culprit.kind == "bend",
            "collinear": True,
        }
        cause = next(cause for cause, holds in causes.items() if holds)
        return Unfitted(cause, batch.n[g], rank[g], culprit, whole.n[g] > batch.n[g])

    alike = [
        np.minimum(batch.n, rank + 1),
        rank,
        dependent,
        is_constant,
        lacks_baseline,
        has_repeats,
        whole.n > batch.n,
    ]
    evidence = log.add_each(np.flatnonzero(skipped), why, alike)
    return frame({**_extent(batch.take(skipped)), "evidence": evidence}).with_columns(status=pl.lit("skipped"))


def groups_table(fitted: Fitted, uncertainty: Uncertainty) -> pl.DataFrame:
    columns: Columns = {
        **_extent(fitted.batch),
        **group_statistics(uncertainty.fit, uncertainty.left_out),
        "status": choose(["fitted"], np.zeros(len(fitted.batch))),
        "residual_df": fitted.solution.df,
        "outlier_count": fitted.screening.outlier.sum(axis=1),
        "influential_count": fitted.influence.rows.sum(axis=1),
    }
    if series := fitted.series:
        calendar, tested = series.calendar, series.backtest
        columns |= {
            "autocorrelation": series.persistence.rho,
            "time_step": pl.Series(calendar.names),
            "missing_periods": calendar.missing,
            "repeated_periods": calendar.repeats,
            "shift_time": np.where(series.shift.found, pick(calendar.time, series.shift.first_row), np.nan),
            "backtest_periods": tested.periods,
            "backtest_error": tested.error,
            "backtest_naive_error": tested.naive_error,
            "backtest_naive_method": choose(["naive", "seasonal naive", None], np.nan_to_num(tested.seasonal, nan=2)),
            "backtest_coverage": tested.coverage,
        }
        if series.recent:
            columns["unfinished_time"] = np.where(series.recent.is_unfinished, calendar.time[:, -1], np.nan)
    return frame(columns)


def rows_table(fitted: Fitted, uncertainty: Uncertainty) -> pl.DataFrame:
    """Each row's own values and its statistics."""
    batch, solution, screening, influence = fitted.batch, fitted.solution, fitted.screening, fitted.influence
    flags = {"in_fit": batch.real, "outlier": screening.outlier, "influential": influence.rows}
    wide = row_statistics(solution, uncertainty.left_out)

    group, row = places(screening.outlier | influence.rows)
    without_influential = solution.residual[group, row] - dot(solution.basis[group, :, row], influence.change[group])
    residual = np.where(screening.outlier[group, row], screening.residual[group, row], without_influential)
    expected = uncertainty.at_rows.copy()
    expected[group, row] = solution.response[group, row] - residual / solution.scale[group, row]
    wide["y_expected"] = fitted.model.response.in_units(expected)
    measures = {name: values for name, values in batch.values.items() if name in batch.rows}
    table = frame(_unpadded(wide | measures, batch) | {name: values[batch.real] for name, values in flags.items()})

    is_scored = solution.judged[group] & np.isfinite(residual)
    (scores,) = frame({"outlier_score": np.where(is_scored, screening.score[group, row], np.nan)})
    in_table = (np.cumsum(batch.n) - batch.n)[group] + row
    sparse = scores.clear(table.height).scatter(in_table, scores)
    # The batch has the rest in order already, and gathering from all over the input is slow.
    others = batch.rows.drop("group_id", *measures)[batch.source[batch.real]]
    return others.hstack([pl.Series("group_id", np.repeat(batch.group_ids.astype(np.uint32), batch.n)), *table, sparse])


def _unpadded(statistics: dict[str, Floats], batch: Batch) -> Columns:
    """They share one block, as NumPy asks for huge pages for a large array, and these may be kept to the end."""
    if batch.real.all():
        return {name: values.ravel() for name, values in statistics.items()}
    real = np.flatnonzero(batch.real)
    block = np.empty((len(statistics), len(real)))
    for values, column in zip(statistics.values(), block, strict=True):
        values.take(real, out=column, mode="clip")  # The default mode writes to a buffer first.
    return dict(zip(statistics, block, strict=True))


def rows_set_aside(fit: LeastSquares) -> pl.DataFrame:
    """The rows that only gave others their lags, or that follow an intervention. The latter have fitted values."""
    aside = fit.batch.set_aside()
    line = fit.line(fit.locate(fit.design.centred(aside.values)), aside.values)
    has_history = np.all([~np.isnan(values) for values in aside.values.values()], axis=0)
    fitted = np.where(has_history, line, np.nan)
    y = fit.model.response
    statistics = {"fitted": fitted, "residual": y.on_scale(aside.y) - fitted, "y_expected": y.in_units(fitted)}
    table = frame({name: values[aside.real] for name, values in statistics.items()})
    return (
        aside.rows[aside.source[aside.real]].hstack(table).with_columns(in_fit=False, outlier=False, influential=False)
    )


def moments_table(fit: LeastSquares, series: Series | None) -> pl.DataFrame:
    """Each group's size, means and centred cross-products of the terms and y, which give one fit to all rows."""
    batch, solution = fit.batch, fit.solution
    first = int(fit.model.has_intercept)
    columns = np.concatenate([fit.centred_design[:, :, first:], solution.coordinates[:, :, None]], axis=2)
    products = columns.mT @ columns
    products[:, -1, -1] = solution.tss
    term_means = -fit.design.to_raw[:, 0, 1:] if fit.model.has_intercept else fit.design.means
    return pl.DataFrame(
        {
            "group_id": batch.group_ids.astype(np.uint32),
            "n": batch.n,
            "step": series.calendar.step if series else np.full(len(batch), np.nan),
            "closed": series.calendar.closed_next if series else np.zeros(len(batch)),
            "due": series.calendar.ahead(np.array([1]))[:, 0] if series else np.full(len(batch), np.nan),
            "means": np.column_stack([term_means, fit.level]),
            "products": products.reshape(len(batch), -1),
            "rss": solution.rss,
        }
    )


def weights_table(uncertainty: Uncertainty) -> pl.DataFrame:
    """row, group_id, term, weight: each reported slope is the sum of weight times y, as scaled and whitened."""
    fit, refit = uncertainty.fit, uncertainty.refit
    batch, vectors = fit.batch, fit.to_estimates @ refit.whitened.to_plain if refit else fit.to_estimates
    basis = (refit.whitened.fit if refit else fit).solution.basis
    rows = batch.rows.select("row", "group_id")[batch.source[batch.real]]
    tables = []
    for place, coefficient in enumerate(fit.model.reported):
        if coefficient in fit.model.watched:
            weights = combine(vectors[:, place], basis)
            tables.append(rows.with_columns(term=pl.lit(coefficient.name), weight=weights[batch.real]))
    return pl.concat(tables)


def _extent(batch: Batch) -> Columns:
    columns: Columns = {"group_id": batch.group_ids, "n": batch.n, "y_mean": dot(batch.y, batch.mask) / batch.n}
    if batch.whole:
        columns["rows_set_aside"] = batch.whole.n - batch.n
    if batch.time is not None:
        columns |= {"time_min": batch.time[:, 0], "time_max": batch.time[:, -1]}
    return columns

"""Lays a batch's arrays out as the groups, coefficients and rows tables."""

import numpy as np
import polars as pl

from fitsheet.batch.fitted import Fitted
from fitsheet.batch.padding import Batch
from fitsheet.fit.classical import group_statistics, row_statistics
from fitsheet.fit.design import in_y_units, on_model_scale
from fitsheet.fit.intervals import METHODS, Uncertainty
from fitsheet.fit.least_squares import LeastSquares
from fitsheet.language import Vocabulary
from fitsheet.stats.algebra import Floats, any_along, combine, dot, pick, places, project, quadratic
from fitsheet.stats.distributions import t_tail
from fitsheet.tables.arrays import Columns, choose, frame


def _extent(batch: Batch) -> Columns:
    columns: Columns = {"group_id": batch.group_ids, "n": batch.n, "y_mean": dot(batch.y, batch.weight) / batch.n}
    if batch.time is not None:
        columns |= {"time_min": batch.time[:, 0], "time_max": batch.time[:, -1]}
    return columns


def _skip_reason(fit: LeastSquares, words: Vocabulary, n: int, rank: int, dependent: int, constant: bool) -> str:
    if n <= rank:
        rows, terms = words.numbers.count(n, "usable row"), words.numbers.count(rank, "term")
        return f"Too few rows: {rows}, and a model with {terms} needs at least {rank + 1}."
    if dependent < 0:
        return "The values are too large to compute with; rescale them in `data.query`."
    term, model = fit.design.terms[dependent], fit.design.model
    name = term.name if term.x_index is None else words.label(model.x[term.x_index])
    if term.kind == "power":
        return f"{name} has too few distinct values for a polynomial of degree {model.degree}."
    if constant:
        return f"{name} is constant, so its slope cannot be estimated."
    return f"{name} is collinear with the other terms: they determine it exactly, so their slopes cannot be told apart."


def skipped_table(fit: LeastSquares, words: Vocabulary) -> pl.DataFrame:
    """The groups of this batch that are not `usable`, each with its reason."""
    batch, skipped = fit.batch, ~fit.usable
    low, high = batch.x_range
    x_index = np.array([term.x_index if term.kind == "predictor" else -1 for term in fit.design.terms])[fit.dependent]
    constant = (x_index >= 0) & (pick(high - low, x_index) <= 1e-15 * np.abs(pick(high, x_index)))
    facts = np.column_stack([np.minimum(batch.n, fit.solution.rank + 1), fit.solution.rank, fit.dependent, constant])
    distinct, place = np.unique(facts[skipped], axis=0, return_inverse=True)
    reasons = [_skip_reason(fit, words, *fact) for fact in distinct.tolist()]
    return frame({**_extent(batch.take(skipped)), "reason": choose(reasons, place)}).with_columns(
        status=pl.lit("skipped")
    )


def groups_table(fitted: Fitted, uncertainty: Uncertainty) -> pl.DataFrame:
    columns: Columns = {
        **_extent(fitted.batch),
        **group_statistics(uncertainty.fit, uncertainty.left_out),
        "status": choose(["fitted"], np.zeros(len(fitted.batch))),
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
    return frame(columns)


def coefficients_table(fitted: Fitted, uncertainty: Uncertainty, doubted: Floats) -> pl.DataFrame:
    """`doubted` (G, k) is the least p-value that the checks allow each slope."""
    fit, batch, solution = uncertainty.fit, fitted.batch, fitted.solution
    terms, model, estimates, vectors = fit.design.terms, fit.design.model, fit.estimates, fit.to_estimates.mT
    error, df = np.sqrt(uncertainty.classical_variance(vectors)), solution.df[:, None]
    reach, reported = error * uncertainty.cutoff(df), uncertainty.margin(vectors)
    t = np.where(solution.exact[:, None], np.nan, estimates / error)
    # An exact fit has no error to test against: a term counts if it does more than rounding would.
    needed = np.abs(estimates) > 1e-9 * np.sqrt(solution.tss[:, None] * dot(fit.to_estimates, fit.to_estimates))
    reported_p = np.where(solution.exact[:, None], 1.0 - needed, t_tail(estimates / reported.error, reported.df))
    slopes = slice(int(model.intercept), model.intercept + len(model.x))
    reported_p[:, slopes] = np.maximum(reported_p[:, slopes], doubted)
    ends = on_model_scale(np.stack(batch.x_range, axis=2), model)
    zero_inside = ~any_along((ends[:, :, 0] > 0) | (ends[:, :, 1] < 0))
    zero_inside &= all(batch.study.kinds[x] == "number" for x in model.x) and not model.trend
    is_intercept = np.array([term.kind == "intercept" for term in terms])
    x_index = np.array([np.nan if term.x_index is None else term.x_index for term in terms], dtype=np.float64)
    x_min, x_max = (bound[:, np.nan_to_num(x_index).astype(np.int64)] + 0 * x_index for bound in batch.x_range)
    has_vif = ~is_intercept & (solution.rank[:, None] - model.intercept >= 2)
    wide = {
        "group_id": batch.group_ids[:, None],
        "x_index": x_index,
        "estimate": estimates + 0.0,  # No negative zero.
        "std_error": error,
        "t_value": t,
        "p_value": t_tail(t, df),
        "ci_low": estimates - reach,
        "ci_high": estimates + reach,
        "std_error_hc3": np.sqrt(quadratic(uncertainty.hc3, vectors)),
        "std_error_hac": np.sqrt(quadratic(uncertainty.hac, vectors)),
        "vif": np.where(has_vif, fit.vif, np.nan),
        "reported_std_error": reported.error,
        "reported_p_value": reported_p,
        "reported_low": estimates - reported.half_width,
        "reported_high": estimates + reported.half_width,
        "estimate_without_influential": estimates + project(fit.to_estimates, fitted.influence.change),
        "interpretable": ~is_intercept | zero_inside[:, None],
        "x_min": x_min,
        "x_max": x_max,
    }
    active = fit.design.active
    term = np.nonzero(active)[1]
    return frame(
        {
            "term": choose([term.name for term in terms], term),
            "term_kind": choose([term.kind for term in terms], term),
            "interval_method": choose(METHODS, reported.method[active]),
            **{name: np.broadcast_to(values, active.shape)[active] for name, values in wide.items()},
        }
    )


def rows_table(fitted: Fitted, uncertainty: Uncertainty, extra: dict[str, Floats]) -> pl.DataFrame:
    """The statistics and values of each row, in the order of `batch.source[batch.real]`."""
    batch, solution, screening, influence = fitted.batch, fitted.solution, fitted.screening, fitted.influence
    wide = {**row_statistics(solution, uncertainty.left_out), **extra}
    table = frame({name: values[batch.real] for name, values in wide.items()})
    group, row = places(screening.outlier | influence.rows)
    without = dot(solution.basis[group, :, row], influence.change[group])
    residual = np.where(
        screening.outlier[group, row], screening.residual[group, row], solution.residual[group, row] - without
    )
    flagged = {
        "y_expected": in_y_units(solution.response[group, row] - residual, batch.study.config.model),
        "outlier_score": np.where(solution.judged[group] & np.isfinite(residual), screening.score[group, row], np.nan),
    }
    in_table = (np.cumsum(batch.n) - batch.n)[group] + row
    blank = pl.Series(dtype=pl.Float64).clear(table.height)
    return table.hstack(
        [
            pl.Series("outlier", screening.outlier[batch.real]),
            pl.Series("influential", influence.rows[batch.real]),
            *(blank.alias(values.name).scatter(in_table, values) for values in frame(flagged)),
        ]
    )


def moments_table(fitted: Fitted, fit: LeastSquares) -> pl.DataFrame:
    """Each group's size, means and centred cross-products of the terms and y, from which a pooled fit is made."""
    solution, first = fit.solution, int(fit.design.model.intercept)
    columns = np.concatenate([fit.centred_design[:, :, first:], solution.coordinates[:, :, None]], axis=2)
    products = columns.mT @ columns
    products[:, -1, -1] = solution.tss
    means = np.column_stack([-fit.design.to_raw()[:, 0, first:] * first, fit.level])
    step = fitted.series.calendar.step if fitted.series else np.full(len(means), np.nan)
    table = {"group_id": fit.batch.group_ids.astype(np.uint32), "n": fit.batch.n, "step": step, "means": means}
    return pl.DataFrame({**table, "products": products.reshape(len(means), -1)})


def weights_table(fit: LeastSquares) -> pl.DataFrame:
    batch = fit.batch
    rows = batch.rows.select("row", "group_id")[batch.source[batch.real]]
    return pl.concat(
        rows.with_columns(
            term=pl.lit(term.name), weight=combine(fit.to_estimates[:, j], fit.solution.basis)[batch.real]
        )
        for j, term in enumerate(fit.design.terms)
        if term.kind not in ("intercept", "season")
    )

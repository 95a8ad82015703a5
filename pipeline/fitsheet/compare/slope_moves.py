"""Tells a slope that moved from one that wobbled.

A slope is a weighted sum of y. Between two runs, the noise in a shared row counts only as far as the row's weight
changed, so the difference has variance s² Σ (w_new − w_old)², with a weight of 0 where a run lacks the row. For added
rows this is the test of Chow (1960) applied to one coefficient. s comes from the reported standard error, and so
allows for autocorrelation and unequal spread.
"""

import numpy as np
import polars as pl
from scipy import special

from fitsheet.model import Model
from fitsheet.tables.analysis import Analysis
from fitsheet.tables.line_prior import own_slopes

# Shared among all the slopes that could have moved (Bonferroni). It is set below the promised 5% of runs, since real
# errors have heavier tails than the t distribution.
_FALSE_ALARMS_PER_RUN = 0.01
# One odd new row can make a tiny move certain. A move matters only from this many standard errors.
_SMALLEST_MOVE = 1.0
# Rows that came or went may be noisier than the rest, as at the wide end of a fan. They are allowed up to this
# factor, and all of it if they are too few to show their scatter.
_MOST_SCATTER = 2.0
_FEWEST_FOR_SCATTER = 4
_ROUNDING = 1e-13
_SLOPE = ["group_id", "term"]
_MOSTLY = 0.5
REPORTED = pl.coalesce("reported_estimate", "estimate")
"""A stored run may have only the latter."""


def is_slope(model: Model) -> pl.Expr:
    """Of `COEFFICIENTS`."""
    return pl.col("term").is_in([slope.name for slope in model.watched])


def pair_slopes(old_coefficients: pl.DataFrame, old_groups: pl.DataFrame, analysis: Analysis) -> pl.DataFrame:
    """This run's slopes beside the previous run's, whose columns end in `_old`.

    A pooled slope also moves with the other groups. So the group's own is tested, and the pooled one is `shown`.
    """

    def slopes(coefficients: pl.DataFrame, groups: pl.DataFrame) -> pl.DataFrame:
        is_refit = pl.col("interval_method") == "prais-winsten"
        own = own_slopes(coefficients.with_columns(shown=REPORTED, shown_error="reported_std_error"))
        wanted = own.select(
            *_SLOPE, "reported_std_error", "df", "shown", "shown_error", estimate=REPORTED, is_refit=is_refit
        )
        errors = groups.select("group_id", sigma=pl.coalesce("typical_error", "sigma"))
        # A refit's rows have a smaller error than the plain fit's, and only its standard error tells of it.
        return wanted.join(errors, on="group_id").with_columns(sigma=pl.when("is_refit").then(0).otherwise("sigma"))

    results = analysis.results
    new = slopes(results.coefficients.filter(is_slope(analysis.dataset.study.model)), results.groups)
    # The step between a plain slope and a refit is no news of the data.
    return new.join(slopes(old_coefficients, old_groups), on=[*_SLOPE, "is_refit"], suffix="_old")


def worth_testing(slopes: pl.DataFrame) -> pl.DataFrame:
    error = pl.min_horizontal(pl.col("shown_error", "shown_error_old").replace(0, None)).fill_null(0)
    move = (pl.col("shown") - pl.col("shown_old")).abs()
    return slopes.filter(move > _SMALLEST_MOVE * error).with_columns(weight=move / error)


def _weight_sums(rows: pl.DataFrame, old: pl.DataFrame, new: pl.DataFrame) -> pl.DataFrame:
    """By group and term. `shift` is Σ (w_new − w_old)², and `size` is each run's √Σ w²."""
    is_kept = pl.col("fate") == "kept"
    new = new.join(rows.select("row", "residual", "y_value", twin=pl.when(is_kept).then("row_old")), on="row")
    old = old.join(rows.select(row="row_old", residual="residual_old"), on="row").rename({"row": "twin"})
    both = new.join(old, on=[*_SLOPE, "twin"], how="full", coalesce=True, suffix="_old")
    now, was = pl.col("weight"), pl.col("weight_old")
    sums = both.group_by(_SLOPE).agg(
        size=now.pow(2).sum().sqrt(),
        size_old=was.pow(2).sum().sqrt(),
        shift=(now.fill_null(0) - was.fill_null(0)).pow(2).sum(),
        shift_new=pl.when(was.is_null()).then(now).pow(2).sum(),
        shift_old=pl.when(now.is_null()).then(was).pow(2).sum(),
        retained=(now + was).count() / was.count(),
        magnitude=pl.col("y_value").abs().mean(),
    )
    came = _scatter(both.filter(was.is_null()).select(*_SLOPE, "weight", "residual"))
    went = _scatter(both.filter(now.is_null()).select(*_SLOPE, weight=was, residual="residual_old"))
    return sums.join(came, on=_SLOPE, how="left").join(went, on=_SLOPE, how="left", suffix="_old")


def _scatter(rows: pl.DataFrame) -> pl.DataFrame:
    """The variance that rows of only one run bring, by HC3 around a line of their own: a new slope is not scatter."""
    weight, residual = (pl.col(name) - pl.col(name).mean().over(_SLOPE) for name in ("weight", "residual"))
    rows = rows.filter(pl.len().over(_SLOPE) >= _FEWEST_FOR_SCATTER).with_columns(w=weight, e=residual)
    w, e, squares = pl.col("w"), pl.col("e"), pl.col("w").pow(2).sum().over(_SLOPE)
    left_out = (e - w * (w * e).sum().over(_SLOPE) / squares) / (1 - 1 / pl.len().over(_SLOPE) - w**2 / squares)
    parts = rows.with_columns(scatter=(pl.col("weight") * left_out).pow(2).fill_nan(0))
    return parts.group_by(_SLOPE).agg(pl.sum("scatter"))


def judge_slopes(slopes: pl.DataFrame, rows: pl.DataFrame, old: pl.DataFrame, new: pl.DataFrame) -> pl.DataFrame:
    """The slopes with `p_value`. `rows` are the matched rows; `old` and `new` are each run's weights."""
    tested = slopes.join(_weight_sums(rows, old, new), on=_SLOPE, how="left", maintain_order="left")
    now, was = (
        pl.max_horizontal(f"sigma{side}", pl.col(f"reported_std_error{side}") / pl.col(f"size{side}"), 0) ** 2
        for side in ("", "_old")
    )
    # A real change swells the noise of the run that straddles it, so the earlier run is the judge. But a corrected
    # typo swelled the earlier run's, a perfect fit shows none, and where most rows are replaced each run has its own.
    mostly_kept = pl.col("retained") >= _MOSTLY
    by_this_run = (mostly_kept & (now * _MOST_SCATTER**2 < was) & (now > 0)) | (was == 0)
    before = pl.when(by_this_run).then(now).otherwise(was)
    after = pl.when(mostly_kept | (now == 0)).then(before).otherwise(now)
    freedom = pl.when(by_this_run).then("df").otherwise(pl.coalesce("df_old", "df"))

    def unshared(scatter: str, usual: pl.Expr) -> pl.Expr:
        return pl.col(scatter).fill_null(np.inf).clip(usual, usual * _MOST_SCATTER**2)

    variance = (
        before * (pl.col("shift") - pl.col("shift_new") - pl.col("shift_old")).clip(0)
        + unshared("scatter_old", before * pl.col("shift_old"))
        + unshared("scatter", after * pl.col("shift_new"))
    )
    move = (pl.col("estimate") - pl.col("estimate_old")).abs()
    is_real = move > _ROUNDING * pl.col("magnitude") * pl.col("size")
    t, df = tested.select(t=pl.when(is_real).then(move / variance.sqrt()).fill_null(0), df=freedom)
    return slopes.with_columns(p_value=2 * special.stdtr(df.to_numpy(), -t.to_numpy()))


def moved_slopes(slopes: pl.DataFrame, tests: int) -> pl.DataFrame:
    moved = slopes.filter(pl.col("p_value") * tests < _FALSE_ALARMS_PER_RUN).sort(_SLOPE)
    return moved.with_columns(estimate="shown", estimate_old="shown_old")

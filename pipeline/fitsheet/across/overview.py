"""What the groups say together: one slope or many, the pooled slope, and outliers that are one event."""

import numpy as np
import polars as pl
from scipy import special

from fitsheet.batch.fitted import FEWEST_ROWS_TO_JUDGE
from fitsheet.config import Config
from fitsheet.stats.algebra import Floats, solve_normal
from fitsheet.stats.distributions import t_cutoff
from fitsheet.tables.analysis import Event, Overview, Results, SlopeSummary
from fitsheet.tables.dataset import Dataset

EVENT_FEWEST_GROUPS, EVENT_SHARE_OF_GROUPS = 3, 0.05


def _pooled_slopes(moments: pl.DataFrame) -> Floats:
    """The coefficients of one fit to all these groups' rows, without the intercept, from their cross-products."""
    n, means = moments["n"].to_numpy(), moments["means"].to_numpy()
    offsets = means - means[0]
    offsets = offsets - n @ offsets / n.sum()
    terms = means.shape[1]
    products = moments["products"].to_numpy().sum(axis=0).reshape(terms, terms) + offsets.T @ (offsets * n[:, None])
    return solve_normal(products[:-1, :-1], products[:-1, -1])


def _slopes_differ_p(slopes: pl.DataFrame, df: Floats, rate: float) -> float | None:
    """Cochran's Q, with each term first made normal, since t from a small group has far heavier tails."""
    estimate = slopes["estimate"].to_numpy()
    # Read from the interval, the error includes the doubt about autocorrelation, which `df` does not know of.
    error = (slopes["reported_high"].to_numpy() - estimate) / t_cutoff(df, rate)
    measured = error > 0
    if measured.sum() < 2:
        return None
    estimate, error, df = estimate[measured], error[measured], df[measured]
    # A small group's error may be tiny by luck; it must not set the common slope.
    weight = np.maximum(df - 2, 0.1) / df / error**2
    t = (estimate - weight @ estimate / weight.sum()) / error
    z = special.ndtri(np.maximum(special.stdtr(df, -np.abs(t)), 1e-300))
    return float(special.chdtrc(len(z) - 1, z @ z))


def _summarise(slopes: pl.DataFrame, pooled: float, rate: float) -> SlopeSummary:
    estimate = slopes["estimate"].to_numpy()
    significant = slopes["significant"].to_numpy()
    positive, negative = int((significant & (estimate > 0)).sum()), int((significant & (estimate < 0)).sum())
    lower, median, upper = np.quantile(estimate, [0.25, 0.5, 0.75]).tolist()
    differ_p = _slopes_differ_p(slopes, slopes["df"].to_numpy().astype(np.float64), rate)
    against, along = (negative, positive) if pooled > 0 else (positive, negative)
    return SlopeSummary(
        term=slopes["term"][0],
        x_index=slopes["x_index"][0],
        pooled=pooled if np.isfinite(pooled) else None,
        median=median,
        lower_quartile=lower,
        upper_quartile=upper,
        positive=positive,
        negative=negative,
        differ_p=differ_p,
        slopes_differ=None if differ_p is None else differ_p < rate,
        pooled_contradicts=pooled * median < 0 and against >= max(2 * along + 1, len(estimate) / 4),
    )


def _chance_outliers(groups: pl.DataFrame, config: Config) -> float:
    settings = config.checks
    if settings.outlier_rule == "residual":
        return float(groups["n"].sum()) * float(2 * special.ndtr(-settings.residual_limit))
    return settings.false_alarm_rate * groups.filter(pl.col("n") >= FEWEST_ROWS_TO_JUDGE).height


def _events(flags: pl.DataFrame, groups: pl.DataFrame) -> tuple[Event, ...]:
    """Periods with far more flagged groups than if the flags fell on periods at random."""
    outliers = flags.filter("outlier", pl.col("time_value").is_not_null()).unique(
        ["group_id", "time_value"], keep="first"
    )
    if outliers.is_empty():
        return ()
    periods = int(groups.select((pl.col("n") - pl.col("repeated_periods")).max()).item())
    counts = outliers.group_by("time_value").agg(
        pl.col("group_id").sort(), count=pl.len(), above=(pl.col("y_value") > pl.col("y_expected")).sum()
    )
    count = counts["count"].to_numpy()
    by_chance = special.pdtrc(count - 1, (outliers.height - count + 1) / periods) * periods
    wide = (count >= max(EVENT_FEWEST_GROUPS, EVENT_SHARE_OF_GROUPS * groups.height)) & (by_chance < 0.01)
    chosen = counts.filter(wide).sort("count", "time_value", descending=True)
    return tuple(Event(time, tuple(ids), above) for time, ids, _, above in chosen.iter_rows())


def overview(results: Results, dataset: Dataset) -> Overview:
    config = dataset.study.config
    groups = results.groups.filter(status="fitted")
    slopes: list[SlopeSummary] = []
    if config.model.degree == 1 and groups.height:
        sizes = (
            results.coefficients.group_by("group_id").len("terms").join(groups.select("group_id", "n"), on="group_id")
        )
        predictors = results.coefficients.filter(term_kind="predictor").join(
            sizes.select("group_id", df=pl.col("n") - pl.col("terms")), on="group_id", maintain_order="left"
        )
        with np.errstate(all="ignore"):
            pooled = _pooled_slopes(
                groups.select("group_id").join(results.moments, on="group_id", maintain_order="left")
            )
            for index in range(len(config.model.x)):
                own = predictors.filter(x_index=index)
                together = own["estimate"][0] if own.height == 1 else float(pooled[index])
                slopes.append(_summarise(own, together, 1 - config.model.confidence))
    return Overview(tuple(slopes), _chance_outliers(groups, config), _events(results.flags, groups))

"""What the groups say together: one slope or many, the pooled slope, and outliers that are one event."""

import numpy as np
import polars as pl
from scipy import special

from fitsheet.batch.fitted import FEWEST_ROWS_TO_JUDGE
from fitsheet.config import Config
from fitsheet.model import Slope
from fitsheet.stats.algebra import Floats, solve_normal
from fitsheet.tables.analysis import Event, Overview, Results, SlopeSummary
from fitsheet.tables.dataset import Dataset

EVENT_FEWEST_GROUPS, EVENT_SHARE_OF_GROUPS = 3, 0.05
_EVENT_BY_CHANCE = 0.01
_CONTRADICTING_SHARE = 0.25  # Of the groups: so many must clearly oppose the pooled slope.
_LINE_POINTS = 60


def _pooled_fit(moments: pl.DataFrame) -> tuple[Floats, Floats]:
    """One fit to all these groups' rows: its coefficients but the intercept, and the means that it passes through."""
    n, means = moments["n"].to_numpy(), moments["means"].to_numpy()
    offsets = means - means[0]
    offsets = offsets - n @ offsets / n.sum()
    terms = means.shape[1]
    products = moments["products"].to_numpy().sum(axis=0).reshape(terms, terms) + offsets.T @ (offsets * n[:, None])
    return solve_normal(products[:-1, :-1], products[:-1, -1]), n @ means / n.sum()


def _pooled_line(slope: Slope, slopes: pl.DataFrame, estimate: float, means: Floats) -> tuple[Floats, Floats]:
    ends = slope.variable.on_scale(slopes.select(pl.min("x_min"), pl.max("x_max")).to_numpy()[0])
    x = np.linspace(ends[0], ends[1], _LINE_POINTS)
    return slope.variable.in_units(x), slope.response.in_units(means[1] + estimate * (x - means[0]))


def _slopes_differ_p(slopes: pl.DataFrame) -> float | None:
    """Cochran's Q, with each term first made normal, since t from a small group has far heavier tails."""
    estimate, error, df = (slopes[name].to_numpy() for name in ("reported_estimate", "reported_std_error", "df"))
    measured = error > 0
    if measured.sum() < 2:
        return None
    estimate, error, df = estimate[measured], error[measured], df[measured]
    # A small group's error may be tiny by luck; it must not set the common slope.
    weight = np.maximum(df - 2, 0.1) / df / error**2
    t = (estimate - weight @ estimate / weight.sum()) / error
    z = special.ndtri(np.maximum(special.stdtr(df, -np.abs(t)), 1e-300))
    return float(special.chdtrc(len(z) - 1, z @ z))


def _summarise(slope: Slope, slopes: pl.DataFrame, pooled: float, rate: float) -> SlopeSummary:
    estimate = slopes["reported_estimate"].to_numpy()
    significant = slopes["significant"].to_numpy()
    positive, negative = int((significant & (estimate > 0)).sum()), int((significant & (estimate < 0)).sum())
    lower, median, upper = np.quantile(estimate, [0.25, 0.5, 0.75]).tolist()
    differ_p = _slopes_differ_p(slopes)
    against, along = (negative, positive) if pooled > 0 else (positive, negative)
    return SlopeSummary(
        slope=slope,
        pooled=pooled if np.isfinite(pooled) else None,
        median=median,
        lower_quartile=lower,
        upper_quartile=upper,
        positive=positive,
        negative=negative,
        differ_p=differ_p,
        slopes_differ=None if differ_p is None else differ_p < rate,
        pooled_contradicts=pooled * median < 0 and against >= max(2 * along + 1, _CONTRADICTING_SHARE * len(estimate)),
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
    wide = (count >= max(EVENT_FEWEST_GROUPS, EVENT_SHARE_OF_GROUPS * groups.height)) & (by_chance < _EVENT_BY_CHANCE)
    chosen = counts.filter(wide).sort("count", "time_value", descending=True)
    return tuple(Event(time, tuple(ids), above) for time, ids, _, above in chosen.iter_rows())


def overview(results: Results, dataset: Dataset) -> Overview:
    model, groups = dataset.study.model, results.groups.filter(status="fitted")
    summaries, line = [], None
    if model.degree == 1 and groups.height:
        with np.errstate(all="ignore"):
            pooled, means = _pooled_fit(
                groups.select("group_id").join(results.moments, "group_id", maintain_order="left")
            )
            for slope, place in zip(model.slopes, model.slope_places, strict=True):
                own = results.coefficients.filter(term=slope.name)
                if own.is_empty():
                    continue
                together = np.nan
                if own.height == 1:
                    together = own["reported_estimate"][0]
                elif place < len(model.coefficients):
                    together = float(pooled[place - int(model.has_intercept)])
                summaries.append(_summarise(slope, own, together, model.rate))
                if not model.has_other_terms and np.isfinite(together):
                    line = _pooled_line(slope, own, together, means)
    chance = _chance_outliers(groups, dataset.study.config)
    return Overview(tuple(summaries), chance, _events(results.flags, groups), line)

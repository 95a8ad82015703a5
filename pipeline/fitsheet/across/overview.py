"""What the groups say together: one slope or many, the pooled slope, and outliers that are one event."""

import numpy as np
import polars as pl
from scipy import special

from fitsheet.across.common_slope import by_each_column, common_interval, group_weights, quartiles
from fitsheet.batch.fitted import FEWEST_ROWS_TO_JUDGE
from fitsheet.config import Config
from fitsheet.model import Slope
from fitsheet.stats.algebra import Floats, solve_normal
from fitsheet.stats.heterogeneity import differ_p
from fitsheet.tables.analysis import FEWEST_FOR_QUARTILES, Event, Overview, Results, SlopeSummary
from fitsheet.tables.dataset import Dataset
from fitsheet.tables.line_prior import own_slopes

EVENT_FEWEST_GROUPS, EVENT_SHARE_OF_GROUPS = 3, 0.05
_EVENT_BY_CHANCE = 0.01
_CONTRADICTING_SHARE = 0.25  # Of the groups: so many must clearly oppose the pooled slope.
_MINORITY = 0.1  # Of the groups: with so many clearly against the rest, they have no slope in common.
_FAR = 0.5  # Of the common slope, or of the groups' spread: so far off, the pooled slope would change a decision.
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


def _summarise(slope: Slope, slopes: pl.DataFrame, pooled: float, dataset: Dataset) -> SlopeSummary:
    """`pooled` is NaN where it is not known."""
    model, estimate = dataset.study.model, slopes["reported_estimate"].to_numpy()
    significant = slopes["significant"].to_numpy()
    positive, negative = int((significant & (estimate > 0)).sum()), int((significant & (estimate < 0)).sum())
    lower, median, upper = quartiles(slopes)
    own = own_slopes(slopes)
    p_value = differ_p(*(own[name].to_numpy() for name in ("reported_estimate", "reported_std_error", "df")))
    weights = group_weights(own)
    common, interval = median, None  # A split report may have only groups whose slopes are borrowed.
    if own.height:
        common = float(np.average(own["reported_estimate"].to_numpy(), weights=weights))
        interval = common_interval(own, weights, model)
    against, along = (negative, positive) if pooled > 0 else (positive, negative)
    contradicts = pooled * median < 0 and against >= max(2 * along + 1, _CONTRADICTING_SHARE * len(estimate))
    slopes_differ = None if p_value is None else p_value < model.rate
    run_both_ways = min(positive, negative) >= _MINORITY * len(estimate)
    is_off_centre = len(estimate) >= FEWEST_FOR_QUARTILES and not lower <= common <= upper
    usual = [lower, upper, *(interval or ())]
    is_far = abs(pooled - common) > _FAR * max(abs(common), upper - lower) and not min(usual) <= pooled <= max(usual)
    return SlopeSummary(
        slope=slope,
        common=common,
        common_is_typical=not (slopes_differ and (run_both_ways or is_off_centre)),
        common_interval=interval,
        subgroups=by_each_column(own, weights, dataset),
        pooled=pooled if np.isfinite(pooled) else None,
        median=median,
        lower_quartile=lower,
        upper_quartile=upper,
        positive=positive,
        negative=negative,
        differ_p=p_value,
        slopes_differ=slopes_differ,
        pooled_contradicts=contradicts,
        pooled_misleads=contradicts or is_far,
    )


def _slope_summaries(results: Results, dataset: Dataset) -> tuple[list[SlopeSummary], tuple[Floats, Floats] | None]:
    model, summaries, line = dataset.study.model, [], None
    fitted = results.groups.filter(status="fitted").select("group_id")
    pooled, means = _pooled_fit(fitted.join(results.moments, "group_id", maintain_order="left"))
    # Each group scales its weights, absorbs its levels and searches on its own, so these sums do not add up.
    sums_add_up = not (model.weights or model.absorbed or any(term.is_searched for term in model.shaped))
    # A split report's model lacks the columns of other groups' levels, which the sums still have.
    sums_add_up &= len(pooled) + int(model.has_intercept) == len(model.coefficients)
    for slope, place in zip(model.slopes, model.slope_places, strict=True):
        own = results.coefficients.filter(pl.col("reported_estimate").is_not_null(), term=slope.name)
        if own.is_empty():
            continue
        is_known = sums_add_up and own.height > 1 and slope in model.coefficients
        together = float(pooled[place - int(model.has_intercept)]) if is_known else np.nan
        summaries.append(_summarise(slope, own, together, dataset))
        if summaries[-1].pooled_misleads and model.is_polynomial and not model.has_other_terms:
            line = _pooled_line(slope, own, together, means)
    return summaries, line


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
    summaries: list[SlopeSummary] = []
    line = None
    if model.degree == 1 and groups.height:
        with np.errstate(all="ignore"):
            summaries, line = _slope_summaries(results, dataset)
    chance = _chance_outliers(groups, dataset.study.config)
    return Overview(tuple(summaries), chance, _events(results.flags, groups), line)

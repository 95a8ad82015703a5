"""The slope that groups have in common, and how it varies with each column that makes them.

It is the random-effects mean of DerSimonian and Laird (1986): each group's reported slope counts by its precision,
and all count more nearly alike the more they really differ. So it follows the refits, and holds for a total effect.
"""

import numpy as np
import polars as pl
from scipy import special

from fitsheet.model import Model
from fitsheet.stats.algebra import Floats, Ints
from fitsheet.stats.heterogeneity import precisions
from fitsheet.tables.analysis import Subgroups
from fitsheet.tables.dataset import Dataset

_MOST_VALUES = 12  # Of a `by` column. More make no summary.
_ROUNDING = 1e-9
_QUARTILES_APART = 1.349  # Standard deviations of a normal variable.


def quartiles(slopes: pl.DataFrame) -> list[float]:
    """Pooled slopes lie closer together than the true ones, so they are first spread out again (Louis, 1984)."""
    estimate = slopes["reported_estimate"].to_numpy()
    lower, median, upper = np.quantile(estimate, [0.25, 0.5, 0.75]).tolist()
    if slopes["borrowed"].null_count() or upper == lower:
        return [lower, median, upper]
    doubt = _QUARTILES_APART * float(np.median(slopes["reported_std_error"].to_numpy()))
    stretch = float(np.hypot(1, doubt / (upper - lower)))
    return [median + stretch * (lower - median), median, median + stretch * (upper - median)]


def group_weights(slopes: pl.DataFrame) -> Floats:
    """One for each of these rows of `COEFFICIENTS`. They are equal where most errors are zero or unknown."""
    estimate, error, df = (slopes[name].to_numpy() for name in ("reported_estimate", "reported_std_error", "df"))
    is_measured = np.isfinite(error) & (error > 0)
    if slopes.height < 2 or 2 * is_measured.sum() <= slopes.height:
        return np.ones(slopes.height)
    own = precisions(error, df)
    # An exact fit counts as the most precise of the others does, and a fit without an error not at all.
    own = np.where(is_measured, own, np.where(error == 0, own[is_measured].max(), 0))
    scatter = own @ (estimate - np.average(estimate, weights=own)) ** 2
    between = max(0, (scatter - slopes.height + 1) / (own.sum() - own @ own / own.sum()))
    weights = own / (1 + between * own)
    return weights if np.isfinite(weights).all() and weights.any() else np.ones(slopes.height)


def common_interval(slopes: pl.DataFrame, weights: Floats, model: Model) -> tuple[float, float] | None:
    """For the weighted mean of these groups' own slopes. Groups that share periods or clusters may err alike."""
    counted = slopes.filter(weights > 0)
    estimate, error, df = (counted[name].to_numpy() for name in ("reported_estimate", "reported_std_error", "df"))
    shares, level = weights[weights > 0] / weights.sum(), 1 - model.rate / 2
    if model.time or model.cluster:
        reach = float(shares @ (special.stdtrit(df, level) * error))  # As wide as it would be if they erred as one.
    else:
        parts = (shares * error) ** 2
        freedom = parts.sum() ** 2 / (parts**2 / df).sum()  # Satterthwaite (1946).
        reach = float(special.stdtrit(freedom, level) * np.sqrt(parts.sum()))
    centre = float(shares @ estimate)
    return (centre - reach, centre + reach) if np.isfinite(reach) else None


def by_each_column(slopes: pl.DataFrame, weights: Floats, dataset: Dataset) -> tuple[Subgroups, ...]:
    """For each of several `by` columns that has a few values: their common slopes, and a test that they are alike."""
    study = dataset.study
    if len(study.by) < 2:
        return ()
    own = slopes.select("group_id", estimate="reported_estimate", error="reported_std_error")
    own = own.with_columns(weight=weights).filter(pl.col("weight") > 0)
    own = dataset.labels.join(own, on="group_id", maintain_order="left")
    found = []
    for column, label in zip(study.by_columns, study.by_labels, strict=True):
        values = own[column].unique(maintain_order=True)
        if not 1 < values.len() <= _MOST_VALUES or values.len() == own.height:
            continue
        members = np.column_stack([own[column].eq_missing(value).to_numpy() for value in values]).astype(np.float64)
        others = own.select(pl.struct(name for name in study.by_columns if name != column).rank("dense") - 1)
        # Like is compared with like, unless the other columns settle this one, as a store does its region.
        contrast = _contrast(own, members, others.to_series().to_numpy())
        if contrast := contrast or _contrast(own, members, np.zeros(own.height, dtype=np.int64)):
            commons, p_value = contrast
            names, counts = values.cast(pl.String).fill_null("(blank)"), members.sum(axis=0).astype(int).tolist()
            found.append(Subgroups(label, tuple(zip(names, commons.tolist(), counts, strict=True)), p_value))
    return tuple(found)


def _contrast(groups: pl.DataFrame, members: Floats, blocks: Ints) -> tuple[Floats, float] | None:
    """A weighted regression of the slopes on the (G, m) `members` within `blocks`: m common slopes, and its F test."""
    estimate, error, weight = (groups[name].to_numpy() for name in ("estimate", "error", "weight"))

    def within_blocks(values: Floats) -> Floats:
        means = np.bincount(blocks, weight * values) / np.bincount(blocks, weight)
        return np.asarray((values - means[blocks]) * np.sqrt(weight))

    design, target = np.column_stack([within_blocks(column) for column in members.T[1:]]), within_blocks(estimate)
    tested = design.shape[1]
    df = groups.height - int(blocks.max()) - 1 - tested
    if df < 1 or np.linalg.matrix_rank(design, tol=_ROUNDING * np.sqrt(weight.sum())) < tested:
        return None
    gaps = np.linalg.lstsq(design, target)[0]
    explained = design @ gaps
    # Slopes that agree more closely than their errors allow do so by luck (Knapp and Hartung, 2003).
    variance = np.fmax(np.sum((target - explained) ** 2) / df, np.mean(weight * error**2))
    gaps = np.append(0, gaps)
    commons = gaps + np.average(estimate - members @ gaps, weights=weight)
    return commons, float(special.fdtrc(tested, df, explained @ explained / tested / variance))

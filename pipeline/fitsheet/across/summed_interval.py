"""The interval of a sum of groups, between that of groups that err independently and that of groups that err as one."""

import numpy as np
import polars as pl

from fitsheet.stats.algebra import Floats

REPORTED = ("reported_estimate", "reported_low", "reported_high")


def share_of_widths(parts: pl.DataFrame, shocks: Floats | None = None) -> float:
    """The sum's interval over the sum of these `TOTALS`' own.

    Each row of `shocks`, of length one at most, is the part of a group's error that others may share. Errors are never
    taken to offset each other.
    """
    widths = (parts["reported_high"] - parts["reported_low"]).fill_null(0).to_numpy()
    if not widths.any():
        return 1.0
    variance = widths @ widths
    if shocks is not None:
        shared = widths[:, None] * shocks
        variance += max((shared.sum(axis=0) ** 2).sum() - (shared**2).sum(), 0)
    return float(np.sqrt(variance) / widths.sum())


def narrowed(estimate: Floats, low: Floats, high: Floats, share: Floats | float) -> dict[str, Floats]:
    """`REPORTED`, from the plain sums of them. The more the errors cancel, the less lopsided the interval is."""
    half, lean = (high - low) / 2, share * ((high + low) / 2 - estimate)
    low, high = np.maximum(estimate - share * (half - lean), low), np.minimum(estimate + share * (half + lean), high)
    return dict(zip(REPORTED, (estimate, low, high), strict=True))


def summed_interval(parts: pl.DataFrame, share: float) -> list[pl.Series]:
    """`REPORTED`, for the `TOTALS` that have an estimate. If one of them has no interval, neither has the sum."""
    estimate, low, high = parts.drop_nulls("reported_estimate").select(REPORTED).to_numpy().sum(axis=0)[:, None]
    return [pl.Series(name, value, nan_to_null=True) for name, value in narrowed(estimate, low, high, share).items()]

"""Whether several estimates, each with a standard error and degrees of freedom, could be of one value."""

import numpy as np
from scipy import special

from fitsheet.stats.algebra import Floats

_LEAST_DF_OVER_TWO = 0.1


def precisions(error: Floats, df: Floats) -> Floats:
    """One over the variance of a t variable, since a small group's error may be tiny by luck."""
    return np.asarray(np.maximum(df - 2, _LEAST_DF_OVER_TWO) / df / error**2)


def differ_p(estimate: Floats, error: Floats, df: Floats) -> float | None:
    """Cochran's Q, with each term first made normal, since t from a small group has far heavier tails."""
    measured = error > 0
    if measured.sum() < 2:
        return None
    estimate, error, df = estimate[measured], error[measured], df[measured]
    weight = precisions(error, df)
    t = (estimate - weight @ estimate / weight.sum()) / error
    z = special.ndtri(np.maximum(special.stdtr(df, -np.abs(t)), 1e-300))
    return float(special.chdtrc(len(z) - 1, z @ z))

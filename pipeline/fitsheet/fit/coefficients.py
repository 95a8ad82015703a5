"""Lays a batch's estimates out as the coefficients table, with what may be claimed of each."""

import numpy as np
import polars as pl

from fitsheet.batch.fitted import Fitted
from fitsheet.fit.intervals import CARRIES_OVER, METHODS, Margin, Uncertainty
from fitsheet.fit.least_squares import LeastSquares
from fitsheet.model import Slope
from fitsheet.stats.algebra import Flags, Floats, Ints, dot, project, quadratic
from fitsheet.stats.distributions import t_tail
from fitsheet.tables.arrays import choose, frame
from fitsheet.tables.schemas import CLAIMS

_ROUNDING = 1e-9


def coefficients_table(fitted: Fitted, uncertainty: Uncertainty, doubted: Floats) -> pl.DataFrame:
    """`doubted` (G, k) is the least p-value that the checks allow each slope; above zero, they withdrew its claim."""
    fit, solution, model = uncertainty.fit, fitted.solution, fitted.model
    estimates, vectors, exact = fit.estimates, fit.to_estimates.mT, solution.exact[:, None]
    error, df = np.sqrt(uncertainty.classical_variance(vectors)), solution.df[:, None]
    reach, reported = error * uncertainty.cutoff(df), uncertainty.margin(vectors)
    t = np.where(exact, np.nan, estimates / error)
    p_value = t_tail(t, df)

    # An exact fit has no error to test against: a term counts if it does more than rounding would.
    is_needed = np.abs(estimates) > _ROUNDING * np.sqrt(solution.tss[:, None] * dot(fit.to_estimates, fit.to_estimates))
    reported_p = np.where(exact, np.where(is_needed, 0.0, 1.0), t_tail(estimates / reported.error, reported.df))
    least_p = np.zeros(estimates.shape)
    least_p[:, model.slope_places] = doubted

    is_intercept = np.array([coefficient.kind == "intercept" for coefficient in model.coefficients])
    has_vif = ~is_intercept & (solution.rank[:, None] - int(model.has_intercept) >= 2)
    wide = {
        "group_id": fit.batch.group_ids[:, None],
        "estimate": estimates + 0.0,  # No negative zero.
        "std_error": error,
        "t_value": t,
        "p_value": p_value,
        "ci_low": estimates - reach,
        "ci_high": estimates + reach,
        "std_error_hc3": np.sqrt(quadratic(uncertainty.hc3, vectors)),
        "std_error_hac": np.sqrt(quadratic(uncertainty.hac, vectors)),
        "vif": np.where(has_vif, fit.vif, np.nan),
        "reported_std_error": reported.error,
        "df": reported.df,
        "reported_p_value": np.maximum(reported_p, least_p),
        "reported_low": estimates - reported.half_width,
        "reported_high": estimates + reported.half_width,
        "estimate_without_influential": estimates + project(fit.to_estimates, fitted.influence.change),
        "interpretable": ~is_intercept | _zero_is_inside(fit)[:, None],
        **_predictor_ranges(fit),
    }
    active = fit.design.active
    place = np.nonzero(active)[1]
    return frame(
        {
            "term": choose([coefficient.name for coefficient in model.coefficients], place),
            "term_kind": choose([coefficient.kind for coefficient in model.coefficients], place),
            "interval_method": choose(METHODS, reported.method[active]),
            "claim": choose(CLAIMS, _doubts(fit, reported, p_value, least_p > 0)[active]),
            **{name: np.broadcast_to(values, active.shape)[active] for name, values in wide.items()},
        }
    )


def _doubts(fit: LeastSquares, reported: Margin, classical_p: Floats, is_withdrawn: Flags) -> Ints:
    """(G, p) places in `CLAIMS`: why each would not be claimed. Only all groups together can make one `clear`."""
    model = fit.model
    is_of_time = np.array([isinstance(one, Slope) and one.variable.is_time for one in model.coefficients])
    causes = {
        "unmeasured": ~np.isfinite(reported.half_width),
        "uneven": is_of_time & (classical_p < model.rate) & np.isin(reported.method, CARRIES_OVER),
        "unclear": np.abs(fit.estimates) <= reported.half_width,
        "shared_trend": is_withdrawn,
    }
    return np.select(list(causes.values()), [CLAIMS.index(name) for name in causes], CLAIMS.index("chance"))


def _zero_is_inside(fit: LeastSquares) -> Flags:
    """Whether the intercept describes a place within the data."""
    if fit.model.trend or any(x.is_date for x in fit.model.x):
        return np.zeros(len(fit.batch), dtype=np.bool_)
    inside = [
        (x.on_scale(low) <= 0) & (x.on_scale(high) >= 0) for x in fit.model.x for low, high in [fit.batch.range_of(x)]
    ]
    return np.asarray(np.all(inside, axis=0))


def _predictor_ranges(fit: LeastSquares) -> dict[str, Floats]:
    index, low, high = np.full((3, *fit.estimates.shape), np.nan)
    for term, place in zip(fit.model.questions, fit.model.places, strict=False):
        x = term.inputs[0]
        index[:, place] = fit.model.x.index(x)
        low[:, place], high[:, place] = (bound[:, None] for bound in fit.batch.range_of(x))
    return {"x_index": index, "x_min": low, "x_max": high}

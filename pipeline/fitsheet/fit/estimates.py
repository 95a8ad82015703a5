"""Lays a batch's estimates out as the coefficients table, with what may be claimed of each."""

import numpy as np
import polars as pl

from fitsheet.fit.intervals import CARRIES_OVER, METHODS, Margin, Uncertainty
from fitsheet.fit.least_squares import LeastSquares
from fitsheet.model import Level, Slope
from fitsheet.model.terms.polynomial import Polynomial
from fitsheet.stats.algebra import Flags, Floats, Ints, centred_products, dot, project, quadratic, solve_normal
from fitsheet.stats.distributions import f_tail, t_tail
from fitsheet.tables.arrays import choose, frame
from fitsheet.tables.schemas import CLAIMS

_ROUNDING = 1e-9
_NEGLIGIBLE = 0.2  # Typical errors: Cohen's (1988) small effect.


def coefficients_table(
    uncertainty: Uncertainty, without_influential: Floats, doubted: Floats | float = 0, is_curved: Flags | bool = False
) -> pl.DataFrame:
    """`doubted` and `is_curved` are what the checks found of each slope, as in their `Judgement`."""
    fit, solution, model = uncertainty.fit, uncertainty.fit.solution, uncertainty.fit.model
    estimates, vectors, exact = fit.estimates, fit.to_estimates.mT, solution.exact[:, None]
    error, df = np.sqrt(uncertainty.classical_variance(vectors)), solution.df[:, None]
    reach, reported = error * uncertainty.cutoff(df), uncertainty.margin(vectors)
    leading = estimates + project(fit.to_estimates, uncertainty.change)
    t = np.where(exact, np.nan, estimates / error)
    p_value = t_tail(t, df)

    # An exact fit has no error to test against: a term counts if it does more than rounding would.
    is_needed = np.abs(estimates) > _ROUNDING * np.sqrt(solution.tss[:, None] * dot(fit.to_estimates, fit.to_estimates))
    is_rounding = exact & ~is_needed
    leading = np.where(is_rounding, 0, leading)
    reported_p = np.where(exact, np.where(is_needed, 0.0, 1.0), t_tail(leading / reported.error, reported.df))
    least_p, bends = np.zeros(estimates.shape), np.zeros(estimates.shape, np.bool_)
    least_p[:, model.slope_places], bends[:, model.slope_places] = doubted, is_curved
    joint_p = _joint_tests(uncertainty)
    doubts = _doubts(fit, leading, reported, p_value, least_p > 0, bends)
    doubts[is_rounding] = CLAIMS.index("negligible")
    # No level is surer than its category as a whole. An undefined p-value stays so.
    is_level = np.array([isinstance(coefficient, Level) for coefficient in model.reported])
    reported_p = np.maximum(reported_p, np.fmax(least_p, np.where(is_level, joint_p, 0)))

    is_intercept = np.array([coefficient.kind == "intercept" for coefficient in model.reported])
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
        "parameter": _parameters(fit),
        "reported_estimate": leading + 0.0,
        "joint_p_value": joint_p,
        "reported_std_error": reported.error,
        "df": reported.df,
        "reported_p_value": reported_p,
        "reported_low": leading - reported.half_width,
        "reported_high": leading + reported.half_width,
        "estimate_without_influential": leading + project(fit.to_estimates, without_influential),
        "interpretable": ~is_intercept | _zero_is_inside(fit)[:, None],
        **_predictor_ranges(fit),
    }
    active = fit.active & np.array([coefficient.kind != "parameter" for coefficient in model.reported])
    place = np.nonzero(active)[1]
    return frame(
        {
            "term": choose([coefficient.name for coefficient in model.reported], place),
            "term_kind": choose([coefficient.kind for coefficient in model.reported], place),
            "interval_method": choose(METHODS, reported.method[active]),
            "claim": choose(CLAIMS, doubts[active]),
            **{name: np.broadcast_to(values, active.shape)[active] for name, values in wide.items()},
        }
    )


def _doubts(
    fit: LeastSquares, leading: Floats, reported: Margin, classical_p: Floats, is_withdrawn: Flags, bends: Flags
) -> Ints:
    """(G, p) places in `CLAIMS`: why each would not be claimed. Only all groups together can make one `clear`."""
    model = fit.model
    is_of_time = np.array([isinstance(one, Slope) and one.variable.is_time for one in model.reported])
    holds_zero = np.abs(leading) <= reported.half_width
    largest = (np.abs(leading) + reported.half_width) * _usual_moves(fit)
    causes = {
        "unmeasured": ~np.isfinite(reported.half_width),
        "uneven": is_of_time & (classical_p < model.rate) & np.isin(reported.method, CARRIES_OVER),
        "curved": holds_zero & bends,
        "negligible": holds_zero & (largest < _NEGLIGIBLE * fit.sigma[:, None]),
        "unclear": holds_zero,
        "shared_trend": is_withdrawn,
    }
    return np.select(list(causes.values()), [CLAIMS.index(name) for name in causes], CLAIMS.index("chance"))


def _usual_moves(fit: LeastSquares) -> Floats:
    """(G, r): for the slopes, from one level to another or across two standard deviations of x. NaN elsewhere."""
    batch, moves = fit.batch, np.full(fit.estimates.shape, np.nan)
    _, _, squares = centred_products(fit.x, batch.mask, batch.mask)
    is_level = [isinstance(slope, Level) for slope in fit.model.slopes]
    if fit.model.degree == 1:
        moves[:, fit.model.slope_places] = np.where(is_level, 1, 2 * np.sqrt(squares / batch.n[:, None]))
    return moves


def _joint_tests(uncertainty: Uncertainty) -> Floats:
    """(G, r): the F test of all a category's levels, or all a polynomial's powers, at each of them; NaN elsewhere.

    It equals R's `drop1` under classical intervals. Under wider ones it is scaled as Rao and Scott (1981) do.
    It takes the centred columns, so that it does not depend on where x's zero lies.
    """
    fit = uncertainty.fit
    p_values = np.full(fit.estimates.shape, np.nan)
    for term, place in zip(fit.model.terms, fit.model.places, strict=True):
        is_curve = isinstance(term, Polynomial) and term.degree > 1
        if not (is_curve or (term.variable.is_category and term.coefficients)):
            continue
        active, vectors = fit.active[:, place], fit.factor_inverse[:, place]
        count, estimates = active.sum(axis=1), project(vectors, fit.solution.coordinates + uncertainty.change)
        wald = dot(estimates, solve_normal(vectors @ vectors.mT, estimates)) / fit.sigma**2

        reported = uncertainty.margin(vectors.mT)
        ratios = reported.error**2 / uncertainty.classical_variance(vectors.mT)
        widening = np.where(active, ratios, 0).sum(axis=1) / count
        df = np.where(active, reported.df, np.inf).min(axis=1)
        p_values[:, place] = f_tail(wald / count / widening, count, df)[:, None]
    return p_values


def _parameters(fit: LeastSquares) -> Floats:
    parameters = np.full(fit.estimates.shape, np.nan)
    for term in fit.model.shaped:
        places = [fit.model.reported.index(one) for one in (*term.coefficients, *term.slopes)]
        parameters[:, places] = fit.design.parameters[term.parameter_key]
    return parameters


def _zero_is_inside(fit: LeastSquares) -> Flags:
    """Whether the intercept describes a place within the data."""
    model = fit.model
    is_inside = np.full(len(fit.batch), not (model.trend or model.absorbed))
    for x in (*model.x, *model.controls):
        if not x.is_category:
            low, high = fit.batch.range_of(x)
            is_inside &= (x.on_scale(low) <= 0) & (x.on_scale(high) >= 0) & (not x.is_date)
    return is_inside


def _predictor_ranges(fit: LeastSquares) -> dict[str, Floats]:
    index, low, high = np.full((3, *fit.estimates.shape), np.nan)
    for place, coefficient in enumerate(fit.model.reported):
        if isinstance(coefficient, Slope) and coefficient.variable in fit.model.x:
            index[:, place] = fit.model.x.index(coefficient.variable)
            if not coefficient.variable.is_category:
                low[:, place], high[:, place] = fit.batch.range_of(coefficient.variable)
    return {"x_index": index, "x_min": low, "x_max": high}

"""The textbook statistics, under R's definitions (stats, lmtest and sandwich)."""

import numpy as np

from fitsheet.batch.fitted import Solution
from fitsheet.fit.least_squares import LeastSquares
from fitsheet.stats.algebra import Floats, ascending, combine, dot, gram, project, refit, remainder, weighted_gram
from fitsheet.stats.distributions import SHAPIRO_MOST_ROWS, chi_squared_tail, f_tail, shapiro_p

# A row with leverage this near 1 fixes the line, so the fit without it does not exist.
FULL_LEVERAGE = 1e-10
# A sum of squares this small beside its total is rounding: as a difference of sums, and as a sum of differences.
_CANCELLED, _VANISHED = 1e-12, 1e-20


def left_out_errors(solution: Solution) -> Floats:
    """e / (1 - h): each row's error under the fit to the other rows. NaN at leverage 1."""
    room = 1 - solution.leverage
    room[room < FULL_LEVERAGE] = np.nan
    return solution.residual / room


def row_statistics(solution: Solution, left_out: Floats) -> dict[str, Floats]:
    """(G, N) arrays. Formulas: Belsley, Kuh and Welsch (1980), chapter 2."""
    rss, df, h = solution.rss[:, None], solution.df[:, None], solution.leverage
    explained = solution.residual * left_out
    rss_without = rss - explained
    rss_without[(rss_without <= _CANCELLED * rss) | (df < 2)] = np.nan  # The other rows fit exactly.
    precision = (df - 1) / rss_without
    return {
        "fitted": solution.fitted,
        "residual": solution.residual if solution.has_constant else solution.response - solution.fitted,
        "leverage": h,
        "studentized_residual": np.copysign(np.sqrt(explained * precision), left_out),
        "cooks_distance": left_out * left_out * h * (df / (solution.rank[:, None] * rss)),
        "dffits": left_out * np.sqrt(h * precision),
    }


def _breusch_pagan(fit: LeastSquares) -> Floats:
    solution, batch = fit.solution, fit.batch
    if not fit.model.has_intercept or fit.model.absorbed:
        return np.full(len(batch), np.nan)
    squares = solution.residual**2 * (batch.n / solution.rss)[:, None] - batch.mask
    total, inside = dot(squares, squares), project(solution.basis, squares)
    explained = dot(inside, inside)
    if fit.model.weights:  # The weighted residuals are set against the terms as they stand.
        left = refit(np.nan_to_num(solution.basis / solution.scale[:, None]), squares, batch.mask, True).residual
        explained = total - dot(left * left, batch.mask)
    p = chi_squared_tail(batch.n * explained / total, solution.rank - 1)
    return np.where(total > _VANISHED * batch.n, p, np.nan)


def _reset(fit: LeastSquares) -> Floats:
    """Powers of the centred, scaled fitted values span the same space as the raw ones and cannot overflow."""
    solution = fit.solution
    size = np.sqrt(dot(solution.coordinates, solution.coordinates))
    fitted = combine(solution.coordinates / size[:, None], solution.basis)
    if fit.model.weights or fit.model.absorbed:
        fitted = (solution.fitted - fit.level[:, None]) / size[:, None]
    defined = (solution.df >= 3) & (size**2 > _VANISHED * solution.tss)
    square = fitted * fitted
    gained, earlier = np.zeros(len(size)), None
    for power in (square, square * fitted):
        if fit.model.weights or fit.model.absorbed:
            power, _, _ = fit.design.like_a_column(power)
        new, _ = remainder(solution.basis, power)
        if earlier is not None:
            new -= earlier * (dot(new, earlier) / dot(earlier, earlier))[:, None]
        length = dot(new, new)
        defined &= length > _VANISHED * dot(power, power)
        gained += dot(new, solution.residual) ** 2 / length
        earlier = new
    f = gained / 2 / (np.maximum(solution.rss - gained, 0) / (solution.df - 2))
    return np.where(defined, f_tail(f, 2, solution.df - 2), np.nan)


def _serial_tests(fit: LeastSquares) -> dict[str, Floats]:
    solution, n = fit.solution, fit.batch.n
    e = solution.residual
    first, last = e[:, 0], e[np.arange(len(n)), n - 1]
    neighbours = dot(e[:, 1:], e[:, :-1])
    lag_inside = project(solution.basis[:, :, 1:], e[:, :-1])
    lag_outside = solution.rss - last**2 - dot(lag_inside, lag_inside)
    godfrey = chi_squared_tail(n * neighbours**2 / (lag_outside * solution.rss), 1)
    return {
        "durbin_watson": (2 * solution.rss - first**2 - last**2 - 2 * neighbours) / solution.rss,
        "breusch_godfrey_p": np.where((solution.df > 1) & (lag_outside > _CANCELLED * solution.rss), godfrey, np.nan),
    }


def group_statistics(fit: LeastSquares, left_out: Floats) -> dict[str, Floats]:
    solution, batch = fit.solution, fit.batch
    centred = int(fit.model.has_intercept)
    unexplained = np.minimum(solution.rss / solution.tss, 1)
    explained = solution.tss - solution.rss if fit.model.absorbed else dot(solution.coordinates, solution.coordinates)
    f = explained / (solution.rank - centred) / (solution.rss / solution.df)
    f[solution.exact] = np.nan
    normal = np.full(len(batch), np.nan)
    if batch.n.min() <= SHAPIRO_MOST_ROWS:
        normal = shapiro_p(ascending(solution.residual, batch.real), batch.n)
    tests = {"breusch_pagan_p": _breusch_pagan(fit), "reset_p": _reset(fit), "shapiro_p": normal}
    return {
        "r_squared": 1 - unexplained,
        "adj_r_squared": 1 - unexplained * (batch.n - centred) / solution.df,
        "sigma": fit.sigma * np.sqrt(fit.design.mean_weight),
        "typical_error": fit.sigma,
        "f_statistic": f,
        "f_p_value": f_tail(f, solution.rank - centred, solution.df),
        "press": dot(left_out, left_out) * fit.design.mean_weight,
        **{name: np.where(solution.exact, np.nan, p) for name, p in (tests | _serial_tests(fit)).items()},
    }


def hc3_covariance(solution: Solution, left_out: Floats) -> Floats:
    """(G, p, p) in the basis. MacKinnon and White (1985)."""
    return weighted_gram([solution.basis], left_out)


def newey_west_covariance(fit: LeastSquares) -> Floats:
    """(G, p, p) in the basis, with Bartlett weights to lag 4 (n / 100)^(2/9) and the n / (n - p) adjustment."""
    solution, n = fit.solution, fit.batch.n
    scores = solution.basis * solution.residual[:, None]
    lags = np.floor(4 * (n / 100) ** (2 / 9))
    covariance = gram(scores, scores)
    for lag in range(1, min(int(lags.max()), scores.shape[2] - 1) + 1):
        products = gram(scores[:, :, lag:], scores[:, :, :-lag])
        covariance += np.maximum(1 - lag / (lags + 1), 0)[:, None, None] * (products + products.mT)
    return covariance * (n / solution.df)[:, None, None]

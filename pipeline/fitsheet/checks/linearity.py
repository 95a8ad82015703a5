"""Does a curve fit much better than the model's line?

The F test leaves out the outliers, and allows for unequal spread and autocorrelation. A bend counts if it is large
beside x's effect (`stakes.bent`). The group is unreliable if it explains most of the scatter and is dominant in y.
"""

import numpy as np

from fitsheet.batch.fitted import CLEAR_OF_NOISE, Fitted
from fitsheet.checks import stakes
from fitsheet.checks.finding import Check, Findings, Grade
from fitsheet.config.model import CheckSettings
from fitsheet.stats.algebra import (
    Floats,
    Ints,
    combine,
    diagonal,
    dot,
    gram,
    pick,
    project,
    solve_normal,
    weighted_gram,
)
from fitsheet.stats.autoregression import LagProducts, added_rank, gain
from fitsheet.stats.distributions import t_tail
from fitsheet.tables.evidence import Curvature, Misshapen
from fitsheet.tables.report_input import CheckTitle

# The bend's size over the standard deviation of y: below the first it hardly shows, above the second it is the story.
_VISIBLE, _DOMINANT = 0.1, 0.45
_MOST_OF_THE_SCATTER = 0.5
_NOTED = 0.2  # Of `checks.pattern_share`.
_NOTED_WITHOUT_A_SLOPE = 0.01  # Of the scatter. A slope that explained as much would be more than "little or none".
_SMOOTH_TERMS = 3  # A line and its bends soak up autocorrelation.
_FEWEST_SPARE_ROWS = 3
_LEAST_URGENCY = 0.25


def _bends(fitted: Fitted) -> Floats:
    """The next two powers of a single x; or the square of each x and, for interactions, of the fitted value."""
    kept, is_only_x = fitted.screening.kept, fitted.x.shape[1] == 1
    x = np.concatenate([fitted.x] if is_only_x else [fitted.x, fitted.solution.fitted[:, None]], axis=1)
    x -= (project(x, kept) / kept.sum(axis=1)[:, None])[:, :, None]
    x *= kept[:, None]
    x /= np.maximum(np.sqrt(dot(x, x)), np.finfo(np.float64).tiny)[:, :, None]
    if is_only_x:
        power = x ** (fitted.model.degree + 1)
        bends = np.concatenate([power, power * x], axis=1)
    else:
        bends = x
        bends **= fitted.model.degree + 1
    if fitted.model.weights or fitted.model.absorbed:
        return fitted.solution.trial_columns(bends)
    return bends


def _products(fitted: Fitted) -> tuple[LagProducts, Floats]:
    """Of the model, its bends and its residuals, allowing for the spread; and the correlation to allow for."""
    screening, n = fitted.screening, fitted.batch.n
    blocks = [fitted.solution.basis, _bends(fitted), screening.residual[:, None]]
    weight = screening.kept / screening.relative_spread
    if fitted.series is None:
        plain = weighted_gram(blocks, weight)
        return LagProducts(plain, plain, plain, n), np.zeros(len(n))
    columns = np.concatenate(blocks, axis=1)
    columns *= weight[:, None]
    products = LagProducts.of(columns, n)
    return products, np.where(fitted.series.calendar.repeats == 0, products.correlation(_SMOOTH_TERMS), 0)


def _robust_p(fitted: Fitted, groups: Ints, bend: Floats, rho: Floats, df: Ints) -> Floats:
    """For these `groups`: of one `bend` alone, by HC3, which holds whatever the pattern of the spread."""
    solution, screening = fitted.solution, fitted.screening
    columns = np.concatenate([solution.basis[groups], bend[:, None], screening.residual[groups, None]], axis=1)
    columns[:, :, 1:] -= rho[:, None, None] * columns[:, :, :-1]
    columns[:, :, 0] *= np.sqrt(1 - rho * rho)[:, None]
    columns *= screening.kept[groups, None]
    terms, products = columns[:, :-2], gram(columns, columns)
    new, residual = (
        columns[:, last] - combine(solve_normal(products[:, :-2, :-2], products[:, :-2, last]), terms)
        for last in (-2, -1)
    )
    new /= np.sqrt(dot(new, new))[:, None]
    size = dot(new, residual)
    left_out = (residual - size[:, None] * new) / (1 - solution.leverage[groups] - new * new)
    return t_tail(size / np.sqrt(dot(new * new, left_out * left_out)), df)


def _p_of_culprit(fitted: Fitted, groups: Ints, culprit: Ints, rho: Floats, df: Ints) -> Floats:
    """For these `groups`: that this x bends. The test of all bends may have found an interaction, or an odd spread."""
    bends = _bends(fitted)
    own = bends[groups].swapaxes(0, 1) if len(fitted.model.slopes) == 1 else [bends[groups, culprit[groups]]]
    return np.asarray(np.fmin.reduce([_robust_p(fitted, groups, one, rho[groups], df[groups]) for one in own]))


def _misfit(fitted: Fitted) -> Floats:
    """(G, k): the harm that `influence` would have laid on rows, had a better form not explained them."""
    if fitted.influence.misfit is None:
        return np.zeros(fitted.slopes.shape)
    return stakes.moved(fitted, fitted.slopes + fitted.influence.misfit, CLEAR_OF_NOISE * fitted.slope_error)


def run(fitted: Fitted, settings: CheckSettings, findings: Findings) -> None:
    if findings.skip_unjudged():
        return
    model, solution, kept = fitted.model, fitted.solution, fitted.screening.kept
    base, rows = solution.basis.shape[1], kept.sum(axis=1).astype(np.int64)
    products, rho = _products(fitted)
    added = added_rank(products, base)
    df = rows - solution.rank - added
    test = gain(products, base, added, df, rho)

    centred = solution.response - (dot(solution.response, kept) / rows)[:, None]
    bend = np.sqrt(np.maximum(test.share, 0)) * fitted.screening.sigma
    size = bend / np.sqrt(dot(centred * centred, kept) / (rows - 1))
    # A step looks like a bend too, and a curve would be the wrong cure for it.
    has_shift = fitted.series.shift.found if fitted.series else np.zeros(len(rows), dtype=np.bool_)
    urgency = np.where(has_shift, _LEAST_URGENCY * size, _LEAST_URGENCY + size)
    findings.measure(test.share, settings.pattern_share, urgency)

    is_most = test.share >= _MOST_OF_THE_SCATTER
    visibility = size / np.where(is_most, _VISIBLE / 2, _VISIBLE)
    evidence = stakes.evident(test.p_value, settings.significance)
    fault = stakes.all_of(evidence, test.share / settings.pattern_share, visibility)
    matters = fault >= 1
    gain_alone = products.plain[:, base:-1, -1] ** 2 / diagonal(products.plain)[:, base:-1]
    culprit = np.nan_to_num(gain_alone[:, : len(model.slopes)]).argmax(axis=1)

    found = (test.p_value < settings.significance) & (test.share >= _NOTED * settings.pattern_share)
    is_straight = np.array([slope.variable.is_amount and not slope.side for slope in model.slopes])[culprit]
    is_curved = (test.p_value < settings.significance) & (test.share >= _NOTED_WITHOUT_A_SLOPE) & ~has_shift
    is_curved &= is_straight & (pick(stakes.clearness(fitted), culprit) < 1)
    if is_curved.any():
        suspects = np.flatnonzero(is_curved)
        is_curved[suspects] = _p_of_culprit(fitted, suspects, culprit, rho, df) < settings.significance

    misfit = _misfit(fitted)

    def seen(g: int) -> Curvature | Misshapen:
        if misfit[g].max() >= 1 and not matters[g]:
            return Misshapen(model.slopes[misfit[g].argmax()])
        x = model.slopes[culprit[g]].variable
        return Curvature(x, test.share[g], bend[g], matters[g], has_shift[g])

    hangs = misfit.max(axis=1)
    findings.skip((added == 0) & (hangs < 1), "few_values")
    findings.skip((df < _FEWEST_SPARE_ROWS) & (hangs < 1), "few_rows")
    ruin = stakes.all_of(size / _DOMINANT, test.share / _MOST_OF_THE_SCATTER, ~has_shift)
    harm = stakes.any_of(stakes.bent(fitted, bend, culprit), stakes.of_predictions(fitted, fault), ruin, hangs)
    findings.weigh(stakes.any_of(fault, hangs), harm, seen, ruin)
    findings.add(Grade.NOTE, found | is_curved, seen)
    findings.is_curved[np.arange(len(rows)), culprit] = is_curved & (findings.grade > Grade.SKIPPED)


def _method(settings: CheckSettings) -> str:
    return (
        f"Tests further powers of x, as in Ramsey's RESET (1969). It warns if p < {settings.significance:g}, the "
        f"curve explains {settings.pattern_share:.0%} of the residual variance (the measure), and the bend is "
        f"{_VISIBLE:.0%} of the standard deviation of y."
    )


_TITLE = CheckTitle("Linearity", "Does the line follow the shape of the data?", "Curved")
CHECK = Check("linearity", _TITLE, run, _method)

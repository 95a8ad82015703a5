"""Is the relationship more than two series drifting, or following the seasons, together?"""

from dataclasses import dataclass

import numpy as np

from fitsheet.batch.fitted import FEWEST_SPARE_ROWS, Fitted
from fitsheet.checks.finding import SKIPPED, Check, Findings
from fitsheet.config.model import CheckSettings
from fitsheet.language import Vocabulary
from fitsheet.stats.algebra import Flags, Floats, Ints, any_along, dot, inverse, pick, project, quadratic
from fitsheet.stats.autoregression import LagProducts, NormalFit, added_rank, gain, regress
from fitsheet.stats.calendar import Calendar, season_columns
from fitsheet.stats.distributions import t_tail

_WANDERING = 0.7
_SURVIVES, _SURVIVES_IN_CHANGES = 0.05, 0.01
_REMAINING = 0.5


@dataclass(frozen=True)
class _Slopes:
    """(G, k) each."""

    value: Floats
    p_value: Floats
    """One where the sign is not that of the model's slope."""
    undercuts: Flags
    """Far below the model's slope, and by more than its own noise."""


def _slopes(fitted: Fitted, fit: NormalFit, df: Ints) -> _Slopes:
    solution = fitted.solution
    p = solution.basis.shape[1]
    value = solution.slopes + project(solution.to_slopes, fit.coefficients[:, :p])
    error = np.sqrt(quadratic(inverse(fit.products)[:, :p, :p], solution.to_slopes.mT) * (fit.rss / df)[:, None])
    p_value = np.where(value * solution.slopes > 0, t_tail(value / error, df[:, None]), 1)
    return _Slopes(
        value, p_value, (value / solution.slopes < _REMAINING) & (np.abs(value - solution.slopes) > 2 * error)
    )


def _time_terms(fitted: Fitted, calendar: Calendar) -> list[Floats]:
    """A trend, and for each group the longest seasonal cycle that its dates can show."""
    time = calendar.time
    terms = [((time - time[:, :1]) / (time[:, -1:] - time[:, :1]))[:, None]]
    free = np.full(len(time), fitted.batch.study.config.model.season is None)
    for season, possible in calendar.cycles().items():
        if (g := possible & free).any():
            terms.append(season_columns(time, season) * g[:, None, None])
            free &= ~g
    return terms


def _timeless(fitted: Fitted, calendar: Calendar) -> Flags:
    """(G, k): the predictors that are not time itself, under its own name or as a counter of periods."""
    weight, n = fitted.batch.weight, fitted.batch.n
    both = np.concatenate([fitted.batch.x, calendar.time[:, None]], axis=1)
    both = (both - (project(both, weight) / n[:, None])[:, :, None]) * weight[:, None]
    lengths = dot(both, both)
    return ~(project(both[:, :-1], both[:, -1]) ** 2 > 0.9999 * lengths[:, :-1] * lengths[:, -1:])


def run(fitted: Fitted, words: Vocabulary) -> Findings:
    findings, model = Findings(fitted), words.settings
    if fitted.series is None:
        return findings.skip_untimed()
    timeless = _timeless(fitted, fitted.series.calendar)
    findings.say(SKIPPED, ~any_along(timeless), "Time is the only predictor, so the trend is the finding.")
    if findings.skip_unjudged() or not timeless.any():
        return findings
    solution, calendar, weight = fitted.solution, fitted.series.calendar, fitted.batch.weight
    columns = np.concatenate([solution.basis, *_time_terms(fitted, calendar), solution.residual[:, None]], axis=1)
    columns = np.nan_to_num(columns) * weight[:, None]
    base, n = solution.basis.shape[1], fitted.batch.n
    # Where periods repeat, rows within them hold most of the evidence, and their order means nothing.
    single = calendar.repeats == 0
    products = LagProducts.of(columns, n)
    added = added_rank(products, base)
    df = n - solution.rank - added
    time_test = gain(products, base, added, df, products.correlation(absorbed=3) * single)
    adjusted = _slopes(fitted, time_test.fit, df)
    # The reader who adds these terms gets the plain fit, so that is the slope to quote.
    plain = _slopes(fitted, regress(products.plain, columns.shape[1] - 1), df).value
    differenced = _slopes(fitted, regress(products.whitened(np.ones(len(n))), columns.shape[1] - 1), df)

    apparent = timeless & (t_tail(solution.slopes / fitted.slope_error, solution.df[:, None]) < _SURVIVES)
    explained = (
        apparent & adjusted.undercuts & (adjusted.p_value > _SURVIVES) & (time_test.p_value < _SURVIVES)[:, None]
    )
    explained &= plain / solution.slopes < _REMAINING
    wandering = (single & (fitted.series.persistence.rho >= _WANDERING))[:, None]
    drifted = apparent & wandering & differenced.undercuts & (differenced.p_value > _SURVIVES_IN_CHANGES)
    ran = solution.judged & (df >= FEWEST_SPARE_ROWS) & (calendar.periods >= FEWEST_SPARE_ROWS)
    spurious = (explained | drifted) & ran[:, None]
    j = spurious.argmax(axis=1)
    other = np.where(explained, plain, differenced.value)
    share = np.where(ran, pick(np.where(spurious, other, plain) / solution.slopes, j), np.nan)
    findings.measure(share, _REMAINING, weight=np.clip(0.7 - share / 4, 0, 1))
    if model.intervals == "auto":
        findings.doubted = np.where(
            spurious, np.maximum(np.where(explained, adjusted.p_value, differenced.p_value), 0.5), 0
        )

    def seen(g: int) -> str:
        x, allowed = model.x[j[g]], "trend and season" if added[g] > 1 else "a trend"
        how = f"With {allowed} allowed for" if explained[g, j[g]] else "From one period to the next"
        doubt = f"The link with {words.label(x)} may only be that both move with time."
        return f"{doubt} {how}, {words.other_slope(x, other[g, j[g]], solution.slopes[g, j[g]])}."

    seasons = calendar.cycles()

    def advice(g: int) -> str:
        lines = [] if model.trend or model.time in model.x else ["`trend: true`"]
        lines += [f"`season: {season}`" for season, possible in seasons.items() if possible[g] and not model.season][:1]
        return "Do not act on this slope." + (f" Try {' and '.join(lines)}." if lines else "")

    findings.say(SKIPPED, ~ran, "Too few periods to judge.")
    claimed = (spurious & (np.abs(solution.slopes) > fitted.slope_margin)).any(axis=1)
    findings.warn(spurious.any(axis=1), claimed, seen, advice)
    return findings


def _method(_: CheckSettings) -> str:
    return (
        "Two series that drift or follow the seasons look related even when they are not (Granger and Newbold, "
        "1974). A slope that is classically significant is estimated again with trend and season added and, if the "
        f"errors wander (correlation from {_WANDERING:g}), from period-to-period changes. The check warns if less "
        f"than half of the slope remains (the measure) and it is no longer significant (p > {_SURVIVES:g} with trend "
        f"and season, p > {_SURVIVES_IN_CHANGES:g} in changes). Under `intervals: auto` the slope is then never "
        "called significant. The group is unreliable if the reported interval alone would have excluded zero."
    )


CHECK = Check(
    "spurious_trend", "Shared trend", "Does the link hold once trend and season are set aside?", _method, run, True
)

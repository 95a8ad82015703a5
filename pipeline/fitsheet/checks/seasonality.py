"""Is a seasonal pattern left in the residuals?"""

import numpy as np

from fitsheet.batch.fitted import Fitted
from fitsheet.checks import stakes
from fitsheet.checks.finding import Check, Findings, Grade
from fitsheet.checks.stakes import any_of
from fitsheet.config.model import CheckSettings, Season
from fitsheet.stats.algebra import Flags, Floats, project
from fitsheet.stats.autoregression import LagProducts, added_rank, by_period, gain, regress
from fitsheet.stats.calendar import CYCLES, Calendar, season_columns
from fitsheet.tables.evidence import SeasonLeft
from fitsheet.tables.report_input import CheckTitle

_NOTED = 0.2  # Of `checks.pattern_share`.
_CLIPPED_AT = 4  # Typical errors.
_SMOOTH_TERMS = 2  # A level and a drift soak up autocorrelation.
_FEWEST_SPARE_PERIODS = 4
_URGENCY = 0.8


def _test(fitted: Fitted, calendar: Calendar, season: Season, g: Flags) -> tuple[Floats, Floats]:
    """The p-value and the share of residual variance of this season's terms, for the groups `g`."""
    solution, screening = fitted.solution, fitted.screening
    time, weight, period = calendar.time[g], fitted.batch.mask[g], calendar.period[g]
    # A drift that the model lacks would drown the pattern, so it is allowed for first.
    drift = (time - time[:, :1]) / (time[:, -1:] - time[:, :1])
    # Clipping keeps one wild row from making a season, and keeps a yearly peak that was flagged as outliers.
    limit = _CLIPPED_AT * screening.sigma[g, None]
    residual = np.clip(screening.residual[g], -limit, limit)
    tried = np.concatenate([drift[:, None], season_columns(time, season)], axis=1) * solution.scale[g, None]
    columns = np.concatenate([solution.basis[g], tried, residual[:, None]], axis=1)
    products = LagProducts.of(by_period(columns, weight, period), calendar.periods[g])
    base = solution.basis.shape[1] + 1
    added = added_rank(products, base)
    absorbed = np.where(calendar.repeats[g] > 0, solution.level_rank[g], 0)  # Levels that cut across the periods.
    df = calendar.periods[g] - (solution.rank[g] - absorbed) - 1 - added
    test = gain(products, base, added, df, products.correlation(_SMOOTH_TERMS))
    p_value = np.where(added > 0, test.p_value, 1)  # Terms that add nothing are in the model already.
    return np.where(df >= _FEWEST_SPARE_PERIODS, p_value, np.nan), test.share


def _change_of_slopes(fitted: Fitted, season: Season, g: Flags) -> Floats:
    """What this season's terms would add to the reported slopes of the groups `g`."""
    assert fitted.series
    solution = fitted.solution
    tried = solution.trial_columns(season_columns(fitted.series.calendar.time, season))
    columns = np.concatenate([solution.basis[g], tried[g], solution.residual[g, None]], axis=1)
    rho = np.where(fitted.is_refit, fitted.series.persistence.rho, 0)
    products, base = LagProducts.of(columns, fitted.batch.n[g]).whitened(rho[g]), solution.basis.shape[1]
    change = regress(products, columns.shape[1] - 1).coefficients[:, :base] - regress(products, base).coefficients
    return project(solution.to_slopes[g], change)


def run(fitted: Fitted, settings: CheckSettings, findings: Findings) -> None:
    assert fitted.series
    findings.skip_unjudged()
    calendar, modelled, groups = fitted.series.calendar, fitted.model.season, len(fitted.batch)
    cycles = calendar.cycles()
    seasons = list(cycles)
    shares, ran = np.zeros((groups, len(seasons))), np.zeros(groups, dtype=np.bool_)
    for place, season in enumerate(seasons):
        g = cycles[season] & fitted.solution.judged
        # Quarters leave room for a pattern among the months or the weeks.
        if modelled == season or (modelled and modelled != "quarter" and CYCLES[modelled] == CYCLES[season]):
            ran |= g
        elif g.any():
            p_value, share = _test(fitted, calendar, season, g)
            ran[g] |= ~np.isnan(p_value)
            shares[g, place] = np.where(p_value < settings.significance, share, 0)
    best, share = shares.argmax(axis=1), shares.max(axis=1)
    findings.measure(np.where(ran, share, np.nan), settings.pattern_share, _URGENCY * share)
    slopes = fitted.slopes.copy()
    for place, season in enumerate(seasons):
        if (g := (best == place) & (share > 0)).any():
            slopes[g] += _change_of_slopes(fitted, season, g)

    def seen(g: int) -> SeasonLeft:
        return SeasonLeft(seasons[best[g]], share[g])

    findings.skip(not calendar.dated, "undated")
    findings.skip(~ran, "no_cycle")
    fault = share / settings.pattern_share
    harms = [stakes.moved(fitted, slopes), stakes.blurred(fitted, 1 / np.sqrt(1 - share))]
    findings.weigh(fault, any_of(any_of(*harms).max(axis=1), stakes.of_predictions(fitted, fault)), seen)
    findings.add(Grade.NOTE, share >= _NOTED * settings.pattern_share, seen)


def _method(settings: CheckSettings) -> str:
    return (
        "Where the dates cover a cycle at least twice, adds terms for the quarter, month, week, weekday or hour, and "
        "tests them by F after allowing for drift and autocorrelation (Prais and Winsten, 1954). It warns if p < "
        f"{settings.significance:g} and they explain {settings.pattern_share:.0%} of the residual variance (the "
        "measure)."
    )


_TITLE = CheckTitle("Seasonality", "Is any seasonal pattern accounted for?", "Seasonality")
CHECK = Check("seasonality", _TITLE, run, _method, needs_time=True)

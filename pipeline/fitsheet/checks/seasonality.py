"""Is a seasonal pattern left in the residuals?"""

import numpy as np

from fitsheet.batch.fitted import Fitted
from fitsheet.checks.finding import NOTE, SKIPPED, WARNING, Check, Findings
from fitsheet.config.model import CheckSettings, Season
from fitsheet.language import Vocabulary
from fitsheet.stats.algebra import Flags, Floats
from fitsheet.stats.autoregression import LagProducts, added_rank, by_period, gain
from fitsheet.stats.calendar import Calendar, season_columns

_CYCLES: dict[Season, str] = {"quarter": "year", "month": "year", "week": "year", "weekday": "week", "hour": "day"}


def _test(fitted: Fitted, calendar: Calendar, season: Season, g: Flags) -> tuple[Floats, Floats]:
    """The p-value and the share of residual variance of this season's terms, for the groups `g`."""
    solution, screening = fitted.solution, fitted.screening
    time, weight, period = calendar.time[g], fitted.batch.weight[g], calendar.period[g]
    # A drift that the model lacks would drown the pattern, so it is allowed for first.
    drift = (time - time[:, :1]) / (time[:, -1:] - time[:, :1])
    # Clipping keeps one wild row from making a season, and keeps a yearly peak that was flagged as outliers.
    limit = 4 * screening.sigma[g, None]
    residual = np.clip(screening.residual[g], -limit, limit)
    columns = np.concatenate(
        [solution.basis[g], drift[:, None], season_columns(time, season), residual[:, None]], axis=1
    )
    columns *= weight[:, None]
    products = LagProducts.of(by_period(columns, weight, period), calendar.periods[g])
    base = solution.basis.shape[1] + 1
    added = added_rank(products, base)
    df = calendar.periods[g] - solution.rank[g] - 1 - added
    test = gain(products, base, added, df, products.correlation(absorbed=2))
    return np.where((df >= 4) & (added > 0), test.p_value, np.nan), test.share


def run(fitted: Fitted, words: Vocabulary) -> Findings:
    findings, model, settings = Findings(fitted), words.settings, words.study.config.checks
    if fitted.series is None:
        return findings.skip_untimed()
    findings.skip_unjudged()
    calendar, groups = fitted.series.calendar, len(fitted.batch)
    cycles = calendar.cycles()
    seasons = list(cycles)
    shares, ran = np.zeros((groups, len(seasons))), np.zeros(groups, dtype=np.bool_)
    for place, season in enumerate(seasons):
        g = cycles[season] & fitted.solution.judged
        if model.season and _CYCLES[model.season] == _CYCLES[season] and model.season != "quarter":
            ran |= g
        elif g.any():
            p_value, share = _test(fitted, calendar, season, g)
            ran[g] |= ~np.isnan(p_value)
            shares[g, place] = np.where(p_value < settings.significance, share, 0)
    best, share = shares.argmax(axis=1), shares.max(axis=1)
    findings.measure(np.where(ran, share, np.nan), settings.pattern_share, weight=0.8 * share)

    def seen(g: int) -> str:
        cycle = _CYCLES[seasons[best[g]]]
        return (
            f"A pattern that repeats each {cycle} explains {words.numbers.percent(share[g])} of the remaining scatter."
        )

    def advice(g: int) -> str:
        if model.season and _CYCLES[model.season] != _CYCLES[seasons[best[g]]]:
            return "The model takes one season; sum the data to a coarser period in `data.query`."
        return f"Add `season: {seasons[best[g]]}`."

    findings.say(SKIPPED, not calendar.dated, "Time is a plain number, so it has no seasons.")
    findings.say(SKIPPED, ~ran, "The dates are too coarse, or span too little, to show a season.")
    findings.say(WARNING, share >= settings.pattern_share, seen, advice)
    findings.say(NOTE, share >= settings.pattern_share / 5, seen, advice)
    return findings


def _method(settings: CheckSettings) -> str:
    return (
        "Where the dates cover a cycle at least twice, adds terms for the quarter, month, week, weekday or hour, and "
        "tests them by F after allowing for drift and autocorrelation (Prais and Winsten, 1954). It warns if p < "
        f"{settings.significance:g} and they explain {settings.pattern_share:.0%} of the residual variance (the "
        "measure)."
    )


CHECK = Check("seasonality", "Seasonality", "Is any seasonal pattern accounted for?", _method, run, True)

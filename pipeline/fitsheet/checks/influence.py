"""Does the slope rest on a few rows?"""

import numpy as np

from fitsheet.batch.fitted import Fitted
from fitsheet.checks.finding import NOTE, Check, Findings
from fitsheet.config.model import CheckSettings
from fitsheet.language import Vocabulary
from fitsheet.stats.algebra import pick

_LARGE, _DECISIVE = 0.33, 0.4


def run(fitted: Fitted, words: Vocabulary) -> Findings:
    findings, model, settings = Findings(fitted), words.settings, words.study.config.checks
    batch, influence = fitted.batch, fitted.influence
    slope, error, margin = (
        pick(v, influence.predictor) for v in (fitted.solution.slopes, fitted.slope_error, fitted.slope_margin)
    )
    without, count = influence.slope_without, influence.rows.sum(axis=1)
    change = np.abs(without - slope) / np.maximum(np.abs(slope), np.abs(without))
    lost = (count > 0) & np.isnan(without)
    findings.measure(
        np.where(count > 0, change, np.nan), settings.slope_change, np.where(lost, 1, np.minimum(0.4 + change, 1))
    )
    first = influence.rows.argmax(axis=1)
    clear, clear_without = np.abs(slope) > margin, np.abs(without) > 2 * influence.error_without
    reverses = without * slope < 0

    def rows(g: int) -> str:
        if count[g] > 1:
            return f"{words.numbers.fixed(count[g])} influential rows"
        return batch.row_name(g, first[g], words, fitted.time_step(g))

    def cost(g: int, which: str, other: float) -> str:
        return f"Without {which}, {words.other_slope(model.x[influence.predictor[g]], other, slope[g])}"

    def seen(g: int) -> str:
        if lost[g]:
            return f"Without {rows(g)}, {words.slope_name(model.x[influence.predictor[g]])} cannot be estimated at all."
        if reverses[g]:
            return f"{cost(g, rows(g), without[g])}: it changes sign."
        return cost(g, rows(g), without[g]) + ("." if clear_without[g] else ", and no longer clear of zero.")

    def borderline(g: int) -> str:
        name = batch.row_name(g, influence.decider[g], words, fitted.time_step(g))
        upshot = f"its interval would {'include' if clear[g] else 'exclude'} zero"
        return f"One row tips the result. {cost(g, name, influence.slope_without_decider[g])}, and {upshot}."

    known = (count > 0) & ~(influence.rows & ~batch.acknowledged).any(axis=1)
    findings.say(NOTE, known, lambda g: f"{seen(g)} The config acknowledges {'it' if count[g] == 1 else 'them'}.")
    odd = (influence.rows & fitted.screening.outlier).any(axis=1)
    beyond_noise = np.abs(without - slope) > 2 * np.fmin(error, np.where(odd, influence.error_without, np.inf))
    matters = (
        (count > 0)
        & (change >= settings.slope_change)
        & (odd | beyond_noise | (clear & ~clear_without) | (change >= _LARGE))
    )
    decisive = (change >= _DECISIVE) & beyond_noise
    findings.warn(lost, lost, seen, "Collect rows at other values of x before relying on the slope.")
    findings.warn(matters, decisive, seen, "Check the flagged rows. If they do not belong, list them under `exclude`.")
    findings.say(NOTE, count > 0, lambda g: f"{seen(g)} That is within the slope's uncertainty.")
    findings.say(NOTE, influence.decider >= 0, borderline)
    findings.skip_unjudged()
    return findings


def _method(settings: CheckSettings) -> str:
    limit = "4 / n" if settings.cooks_limit is None else f"{settings.cooks_limit:g}"
    rules = {
        "slope": "The model is refitted without the outliers, any single row that moves a slope (DFBETA; Belsley, Kuh "
        "and Welsch, 1980) and any small cluster far out in x that holds most of the information on it. If a slope "
        f"moves by more than one standard error and {settings.slope_change:.0%}, and is clear of zero in either fit, "
        "the rows that pull it hardest are influential.",
        "cooks": f"A row is influential if its Cook's distance is over {limit}.",
    }
    return (
        f"{rules[settings.influence_rule]} The measure is the change as a share of the larger slope. The check warns "
        f"if the rows include outliers, move the slope by two standard errors or {_LARGE:.0%}, or decide whether it "
        f"is clear of zero. The group is unreliable if the change is also {_DECISIVE:.0%}, or if there is no slope "
        "without them."
    )


CHECK = Check("influence", "Influence", "Would the slope hold without its few most influential rows?", _method, run)

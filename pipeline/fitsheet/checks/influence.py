"""Does the slope rest on a few rows?"""

import numpy as np

from fitsheet.batch.fitted import CLEAR_OF_NOISE, Fitted
from fitsheet.checks.finding import Check, Findings, Grade
from fitsheet.config.model import CheckSettings
from fitsheet.stats.algebra import any_along, pick
from fitsheet.tables.evidence import DecidingRow, InfluentialRows
from fitsheet.tables.report_input import CheckTitle

_LARGE, _DECISIVE = 0.33, 0.4  # Shares of the slope.
_LEAST_URGENCY = 0.4


def run(fitted: Fitted, settings: CheckSettings, findings: Findings) -> None:
    influence, worst = fitted.influence, fitted.influence.predictor
    slope, error = pick(fitted.slopes, worst), pick(fitted.slope_error, worst)
    without, count = influence.slope_without, influence.rows.sum(axis=1)
    change = np.abs(without - slope) / np.maximum(np.abs(slope), np.abs(without))
    found = count > 0
    is_lost = found & np.isnan(without)
    urgency = np.where(is_lost, 1, np.minimum(_LEAST_URGENCY + change, 1))
    findings.measure(np.where(found, change, np.nan), settings.slope_change, urgency)

    is_clear = np.abs(slope) > pick(fitted.slope_margin, worst)
    is_clear_without = np.abs(without) > CLEAR_OF_NOISE * influence.error_without
    has_outliers = any_along(influence.rows & fitted.screening.outlier)
    noise = np.where(has_outliers, np.fmin(error, influence.error_without), error)
    is_beyond_noise = np.abs(without - slope) > CLEAR_OF_NOISE * noise
    loses_claim = is_clear & ~is_clear_without
    is_telling = has_outliers | is_beyond_noise | loses_claim | (change >= _LARGE)
    matters = is_lost | (found & (change >= settings.slope_change) & is_telling)
    is_the_answer = is_clear | is_clear_without | (len(fitted.model.slopes) == 1)
    is_decisive = is_lost | ((change >= _DECISIVE) & is_beyond_noise & is_the_answer)
    is_known = found & ~any_along(influence.rows & ~fitted.batch.acknowledged)

    def seen(g: int) -> InfluentialRows:
        first, of = fitted.row_name(g, influence.rows[g].argmax()), fitted.model.slopes[worst[g]]
        return InfluentialRows(count[g], first, of, slope[g], without[g], loses_claim[g], "harmful")

    def decider(g: int) -> DecidingRow:
        row, of = fitted.row_name(g, influence.decider[g]), fitted.model.slopes[worst[g]]
        return DecidingRow(row, of, slope[g], influence.slope_without_decider[g], is_clear[g])

    findings.add(Grade.NOTE, is_known, lambda g: seen(g)._replace(standing="acknowledged"))
    findings.warn(matters, is_decisive, seen)
    findings.add(Grade.NOTE, found, lambda g: seen(g)._replace(standing="harmless"))
    findings.add(Grade.NOTE, influence.decider >= 0, decider)
    findings.skip_unjudged()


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
        "without them. Among several slopes, one that is clear in neither fit calls only for caution."
    )


_TITLE = CheckTitle("Influence", "Would the slope hold without its few most influential rows?", "Influential rows")
CHECK = Check("influence", _TITLE, run, _method)

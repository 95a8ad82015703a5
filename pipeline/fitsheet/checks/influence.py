"""Does the slope rest on a few rows?

A warning counts if a slope loses its claim, gains one without outliers, or moves decisively, or materially and beyond
noise. The group is unreliable if it moves decisively and beyond noise, or if there is no slope without the rows.
"""

import numpy as np

from fitsheet.batch.fitted import CLEAR_OF_NOISE, Fitted
from fitsheet.checks import limits, omitted_category, stakes
from fitsheet.checks.finding import Check, Findings, Grade
from fitsheet.checks.stakes import all_of, any_of
from fitsheet.config.model import CheckSettings
from fitsheet.stats.algebra import any_along, pick, project
from fitsheet.tables.evidence import DecidingRow, ExplainedRows, InfluentialRows
from fitsheet.tables.report_input import CheckTitle

_LARGE, _DECISIVE = 0.33, 0.4  # Shares of the slope.
_LEAST_URGENCY = 0.4


def run(fitted: Fitted, settings: CheckSettings, findings: Findings) -> None:
    influence, slopes, count = fitted.influence, fitted.slopes, fitted.influence.rows.sum(axis=1)
    found = count > 0
    without = slopes + project(fitted.solution.to_slopes, influence.change)
    is_lost = found[:, None] & np.isnan(without)
    change = stakes.share_moved(fitted, without)

    # A robust interval swells with these very rows, so the classical error is the yardstick.
    has_outliers = any_along(influence.rows & fitted.screening.outlier)[:, None]
    noise = CLEAR_OF_NOISE * np.fmin(fitted.slope_error, np.where(has_outliers, influence.errors_without, np.nan))
    beyond_noise = np.abs(without - slopes) / noise
    clearness_without = np.abs(without) / (CLEAR_OF_NOISE * influence.errors_without)
    shows_in_either = any_of(np.abs(slopes) / (CLEAR_OF_NOISE * fitted.slope_error), clearness_without)
    move = all_of(shows_in_either, stakes.moved(fitted, without, noise))
    loss_of_claim = all_of(stakes.clearness(fitted), 1 / clearness_without)
    leap = all_of(stakes.at_stake(fitted), shows_in_either, change / _DECISIVE)
    # To say that an x shows no effect misleads too, where outliers hide one.
    is_hidden = all_of(has_outliers, 1 / stakes.clearness(fitted), beyond_noise)
    gain_of_claim = all_of(is_hidden, np.abs(without) / fitted.slope_margin, clearness_without)
    harms = any_of(move, leap, all_of(any_of(loss_of_claim, gain_of_claim), change / settings.slope_change))
    ruins = all_of(move, change / _DECISIVE)

    # The slope that is told of is the one that the verdict turns on.
    worst = np.where(any_along(harms >= 1), harms.argmax(axis=1), influence.predictor)
    worst = np.where(any_along(ruins >= 1), ruins.argmax(axis=1), worst)
    lost = all_of(any_along(is_lost), pick(stakes.at_stake(fitted), worst))
    harm = any_of(harms.max(axis=1), lost, stakes.off_target(fitted, influence.change))
    share = pick(change, worst)
    urgency = np.where(any_along(is_lost), 1, np.minimum(_LEAST_URGENCY + share, 1))
    findings.measure(np.where(found, share, np.nan), settings.slope_change, urgency)

    is_telling = has_outliers | (beyond_noise > 1) | (loss_of_claim > 1) | (change >= _LARGE)
    matters = found & any_along(is_lost | ((change >= settings.slope_change) & is_telling))
    is_known = found & ~any_along(influence.rows & ~fitted.batch.acknowledged)

    def seen(g: int) -> InfluentialRows:
        first, j = fitted.row_name(g, influence.rows[g].argmax()), worst[g]
        of, loses_claim, gains_claim = fitted.model.slopes[j], loss_of_claim[g, j] > 1, gain_of_claim[g, j] > 1
        seen = InfluentialRows(count[g], first, of, slopes[g, j], without[g, j], loses_claim, gains_claim, "harmful")
        return seen._replace(standing="harmless") if is_lost[g, j] and harm[g] < 1 else seen

    def decider(g: int) -> DecidingRow:
        row, j = fitted.row_name(g, influence.decider[g]), influence.predictor[g]
        is_clear = abs(slopes[g, j]) > fitted.slope_margin[g, j]
        return DecidingRow(row, fitted.model.slopes[j], slopes[g, j], influence.slope_without_decider[g], is_clear)

    findings.add(Grade.NOTE, is_known, lambda g: seen(g)._replace(standing="acknowledged"))
    is_at_limit = limits.explains(fitted, influence.rows)
    is_explained = (is_at_limit | omitted_category.explains(fitted, count, without)) & ~any_along(is_lost)
    findings.add(Grade.NOTE, is_explained, lambda g: ExplainedRows(seen(g), is_at_limit[g]))
    findings.weigh(matters, harm, seen, ruin=any_of(ruins.max(axis=1), lost))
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
        "is clear."
    )


_TITLE = CheckTitle(
    "Influence", "Would the slope hold without its few most influential rows?", "Influential rows", is_particular=True
)
CHECK = Check("influence", _TITLE, run, _method)

"""Is y a yes or no, or does it pile up at a floor or a cap, which a line would run through?

A pile counts against the verdict if it is large, or if the line passes the limit for many rows.
"""

import numpy as np

from fitsheet.batch.fitted import FEWEST_IN_A_PILE, SHARE_IN_A_PILE, Fitted
from fitsheet.checks.finding import Check, Findings
from fitsheet.checks.stakes import all_of, any_of, of_predictions
from fitsheet.config.model import CheckSettings
from fitsheet.stats.algebra import Flags, Floats, Ints
from fitsheet.tables.evidence import PileAtLimit, TwoValues
from fitsheet.tables.report_input import CheckTitle

_OVER_NEIGHBOUR = 2
_COUNT_AT_ZERO = 0.25
# A pile flattens the slope by about its share of the rows (Greene, 1981).
_HARMFUL_SHARE = 0.15
_IMPOSSIBLE_SHARE = 0.05
_MOST_OF_THEM = 2 / 3
_URGENCY = 1.0  # It is the cause of the curve, the skew and the outliers that the other checks see.


def run(fitted: Fitted, settings: CheckSettings, findings: Findings) -> None:
    if findings.skip_unjudged():
        return
    batch, response = fitted.batch, fitted.model.response
    low, high = batch.range_of(response)
    at_low, at_high = fitted.rows_at_ends
    goes_lower = np.isin(batch.group_ids, list(fitted.lessons.lost_zeros))  # In rows that have no logarithm.
    is_two_valued = fitted.is_two_valued & ~goes_lower
    is_floor, is_cap = _is_pile(fitted, low, at_low) & ~goes_lower, _is_pile(fitted, high, at_high)
    is_found = is_two_valued | is_floor | is_cap
    share = (np.where(is_floor, at_low, 0) + np.where(is_cap, at_high, 0)) / batch.n
    share[is_two_valued] = 1
    findings.measure(share, SHARE_IN_A_PILE, np.full(len(batch), _URGENCY))
    if not is_found.any():
        return
    line = response.in_units(fitted.solution.fitted)
    below, above = _count(line < low[:, None], fitted), _count(line > high[:, None], fitted)
    beyond = (np.where(is_two_valued | is_floor, below, 0) + np.where(is_two_valued | is_cap, above, 0)) / batch.n

    def seen(g: int) -> TwoValues | PileAtLimit:
        if is_two_valued[g]:
            return TwoValues(low[g], high[g], beyond[g])
        floor = (low[g], at_low[g] / batch.n[g]) if is_floor[g] else None
        cap = (high[g], at_high[g] / batch.n[g]) if is_cap[g] else None
        return PileAtLimit(floor, cap, beyond[g])

    # For a yes or no, the slope is still the average change in the chance, but no row is ever near its prediction.
    flattening = np.where(is_two_valued, 0, share / _HARMFUL_SHARE)
    harm = any_of(beyond / _IMPOSSIBLE_SHARE, flattening, of_predictions(fitted, all_of(is_two_valued)))
    findings.weigh(is_found, harm, seen)


def explains(fitted: Fitted, rows: Flags) -> Flags:
    """(G,): these are many rows, mostly in a pile that counts against the verdict. The line is at fault, not they."""
    batch = fitted.batch
    is_explained = np.zeros(len(batch), np.bool_)
    if not rows.any():
        return is_explained
    needed = np.maximum(FEWEST_IN_A_PILE, _MOST_OF_THEM * _count(rows, fitted))
    for limit, count in zip(batch.range_of(fitted.model.response), fitted.rows_at_ends, strict=True):
        is_harmful = _is_pile(fitted, limit, count) & (count >= _HARMFUL_SHARE * batch.n)
        is_explained |= is_harmful & (_count(rows & (batch.y == limit[:, None]), fitted) >= needed)
    return is_explained & ~fitted.is_two_valued


def _count(flags: Flags, fitted: Fitted) -> Ints:
    return np.asarray(np.count_nonzero(flags & fitted.batch.real, axis=1))


def _is_pile(fitted: Fitted, limit: Floats, count: Ints) -> Flags:
    """Many rows are at the limit, and far more than at the next value, unlike at the end of a coarse scale."""
    batch = fitted.batch
    is_pile = (count >= FEWEST_IN_A_PILE) & (count >= SHARE_IN_A_PILE * batch.n)
    if (g := np.flatnonzero(is_pile)).size:
        distance = np.where(batch.real[g], np.abs(batch.y[g] - limit[g, None]), 0)
        nearest = np.where(distance > 0, distance, np.inf).min(axis=1, keepdims=True)
        neighbours = np.count_nonzero(distance == nearest, axis=1)
        # A count falls off from zero only in steps, and yet so many zeros are a floor.
        is_commonest_zero = (limit[g] == 0) & (count[g] > neighbours) & (count[g] >= _COUNT_AT_ZERO * batch.n[g])
        is_pile[g] = (count[g] >= _OVER_NEIGHBOUR * neighbours) | is_commonest_zero
    return is_pile


def _method(_: CheckSettings) -> str:
    return (
        f"Warns if y takes only two values, or if {FEWEST_IN_A_PILE} rows and {SHARE_IN_A_PILE:.0%} of all (the "
        "measure) pile up at its lowest or highest value."
    )


_TITLE = CheckTitle("Limits", "Is y free of a floor, a cap or a yes-or-no scale?", "Bounded outcome")
CHECK = Check("limits", _TITLE, run, _method)

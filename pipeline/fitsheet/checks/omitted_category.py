"""Does a label column that the model leaves out change the answer?

A column that only bands or follows from y or x is not tried. The p-value is over all the columns and groups, and the
change is a share of the larger slope. The group is unreliable if a claimed slope reverses or vanishes.
"""

import numpy as np

from fitsheet.batch.fitted import Fitted
from fitsheet.checks.finding import Check, Findings, Grade
from fitsheet.checks.spare_findings import skip_untried
from fitsheet.checks.stakes import all_of, clearness
from fitsheet.config.model import CheckSettings
from fitsheet.stats.algebra import Flags, Floats, Ints
from fitsheet.tables.report_input import CheckTitle
from fitsheet.tables.spare import LARGE_CHANGE, MUCH_NARROWER, HeldSlope

_OVERTURNING = 2 / 3  # Of the slope. With a smaller change, losing the claim is mostly a loss of precision.
_FEWEST_OF_A_KIND = 8  # Fewer rows may as well be slips.


def run(fitted: Fitted, settings: CheckSettings, findings: Findings) -> None:
    spare, ids = fitted.lessons.spare, fitted.batch.group_ids
    skip_untried(fitted, findings, has_lesson=bool(spare.held or spare.hidden))
    size, is_overturned = np.zeros(len(ids)), np.zeros(len(ids), np.bool_)
    for g in np.flatnonzero(np.isin(ids, list(spare.held))):
        size[g], is_overturned[g] = spare.held[ids[g]].size, spare.held[ids[g]].is_overturned
    findings.measure(size, LARGE_CHANGE, np.sqrt(size))

    def seen(g: int) -> HeldSlope:
        return spare.held[ids[g]]

    findings.weigh(size / LARGE_CHANGE, size / LARGE_CHANGE, seen, all_of(is_overturned, size / _OVERTURNING))
    findings.add(Grade.NOTE, size > 0, seen)

    # The report's own slope decides, as all the rows may show what a sample of them did not.
    hiding, is_claimed = np.zeros(len(ids)), clearness(fitted) >= 1
    for g in np.flatnonzero(np.isin(ids, list(spare.hidden))):
        hidden = spare.hidden[ids[g]]
        if not is_claimed[g, hidden.place]:
            hiding[g] = min(hidden.narrowing / MUCH_NARROWER, hidden.strength)
    findings.weigh(hiding, hiding, lambda g: spare.hidden[ids[g]])


def explains(fitted: Fitted, count: Ints, without: Floats) -> Flags:
    """(G,): `count` rows are enough for a kind, and the labels move the slope at least half as far as dropping them."""
    slopes, ids = fitted.lessons.spare.held, fitted.batch.group_ids
    is_explained = np.zeros(len(ids), np.bool_)
    for g in np.flatnonzero(np.isin(ids, list(slopes)) & (count >= _FEWEST_OF_A_KIND)):
        one = slopes[ids[g]]
        share = (one.held - one.plain) / (without[g, one.place] - one.plain)
        is_explained[g] = one.size >= LARGE_CHANGE and share >= 1 / 2
    return is_explained


def _method(settings: CheckSettings) -> str:
    return (
        "Holds each unused column of labels fixed in turn. It warns if a slope moves beyond its interval, with p < "
        f"{settings.significance:g} (Hausman, 1978), and by {LARGE_CHANGE:.0%} (the measure). It also warns if the "
        "column hides a slope, as in paired data."
    )


_TITLE = CheckTitle("Other columns", "Does the slope hold within the file's other categories?", "A category left out")
CHECK = Check(
    "omitted_category",
    _TITLE,
    run,
    _method,
    applies=lambda model: model.has_intercept,
    is_extra=True,
    needs_labels=True,
)

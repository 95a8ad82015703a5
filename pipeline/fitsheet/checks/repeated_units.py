"""Do rows that share a state, a person or a store err alike, so that the intervals are too narrow?

A column is tried only if the ranks of the errors differ among its labels, by a test over all such columns. The group
stays sound unless the interval would double, hold zero or reach materially further.
"""

import numpy as np

from fitsheet.batch.fitted import Fitted
from fitsheet.checks.finding import Check, Findings, Grade
from fitsheet.checks.spare_findings import skip_untried
from fitsheet.checks.stakes import MATERIAL, all_of, any_of
from fitsheet.config.model import CheckSettings
from fitsheet.stats.algebra import pick
from fitsheet.tables.report_input import CheckTitle
from fitsheet.tables.spare import MANY_LEVELS, ClusteredSlope

_MUCH_WIDER = 1.5  # A 95% interval that is this much too narrow misses one time in five.
_MISLEADING = 2  # And then one time in three.
_URGENCY = 0.8


def run(fitted: Fitted, settings: CheckSettings, findings: Findings) -> None:
    spare, ids = fitted.lessons.spare, fitted.batch.group_ids
    if not fitted.model.cluster:
        skip_untried(fitted, findings, has_lesson=bool(spare.clustered))
    ratio, loses_claim = np.ones(len(ids)), np.zeros(len(ids), np.bool_)
    place = np.zeros(len(ids), np.int64)
    for g in np.flatnonzero(np.isin(ids, list(spare.clustered))):
        found = spare.clustered[ids[g]]
        place[g], ratio[g], loses_claim[g] = found.place, found.ratio, found.loses_claim
    findings.measure(ratio, _MUCH_WIDER, _URGENCY * (1 - 1 / ratio))

    def seen(g: int) -> ClusteredSlope:
        return spare.clustered[ids[g]]

    hidden_doubt = (ratio - 1) * pick(fitted.slope_margin / np.abs(fitted.slopes), place)
    fault = any_of(ratio / _MUCH_WIDER, all_of(loses_claim))
    harm = any_of(ratio / _MISLEADING, hidden_doubt / MATERIAL, all_of(loses_claim))
    findings.weigh(fault, harm, seen, all_of(loses_claim, ratio / _MUCH_WIDER))
    findings.add(Grade.NOTE, ratio > 1, seen)


def _method(settings: CheckSettings) -> str:
    return (
        f"Tries each unused column of {MANY_LEVELS} labels or more as the `cluster`. It warns if a slope's interval "
        f"would be {_MUCH_WIDER:g} times as wide (the measure), or would hold zero. With both, the group is "
        "unreliable."
    )


_TITLE = CheckTitle("Separate units", "Does each row stand for a unit of its own?", "Repeated units")
CHECK = Check("repeated_units", _TITLE, run, _method, needs_labels=True)

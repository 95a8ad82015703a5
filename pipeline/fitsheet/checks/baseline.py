"""Can the rows before an intervention tell what would have come after it?

The size of y is the larger of the actual and the baseline. A share's counts as a quarter of the whole at most, and that
of a y with negative values as its range at least. A move at a bound must be material beside half the interval too.
"""

import numpy as np

from fitsheet.batch.fitted import Fitted
from fitsheet.checks.finding import Check, Findings
from fitsheet.checks.stakes import MATERIAL
from fitsheet.config.model import CheckSettings
from fitsheet.tables.evidence import BaselineAtBound, VagueBaseline
from fitsheet.tables.interventions import LEEWAY_IF_CLEAR
from fitsheet.tables.report_input import CheckTitle

_URGENCY = 0.5


def run(fitted: Fitted, settings: CheckSettings, findings: Findings) -> None:
    assert fitted.baseline
    vagueness, held = fitted.baseline
    findings.measure(vagueness, 1, np.full(len(held), _URGENCY))
    findings.skip(np.isnan(vagueness), "nothing_since")
    # A sentence that calls the interval too wide must never stand beside a kept verdict of sound.
    findings.weigh(vagueness >= 1, np.full(len(held), np.inf), lambda g: VagueBaseline(), ruin=np.inf)
    harm = np.abs(held) / MATERIAL
    findings.weigh(harm, harm, lambda g: BaselineAtBound(bool(held[g] > 0)))


def _method(settings: CheckSettings) -> str:
    return (
        "Under `intervention`, the group is unreliable, and its interval is not quoted, if half that interval "
        f"exceeds the size of y (the measure is their ratio), or {LEEWAY_IF_CLEAR} times that if the difference is "
        f"clear. It also warns if holding the baseline within y's bounds moves the difference by {MATERIAL:.0%}."
    )


_TITLE = CheckTitle("Baseline", "Can the earlier rows tell what would have come next?", "Uncertain baseline")
CHECK = Check("baseline", _TITLE, run, _method, applies=lambda model: model.intervention is not None, is_extra=True)

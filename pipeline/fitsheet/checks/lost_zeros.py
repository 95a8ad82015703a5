"""Has the logarithm of y cost a group its lowest rows?"""

import numpy as np

from fitsheet.batch.fitted import Fitted
from fitsheet.checks.finding import Check, Findings
from fitsheet.checks.stakes import all_of
from fitsheet.config.model import CheckSettings
from fitsheet.tables.evidence import LostZeros
from fitsheet.tables.lessons import FEWEST_LOST, MANY_LOST
from fitsheet.tables.report_input import CheckTitle

_RUINOUS = 0.5  # The fit is then of the exceptions.


def run(fitted: Fitted, settings: CheckSettings, findings: Findings) -> None:
    lost = [fitted.lessons.lost_zeros.get(key, (0, 0.0)) for key in fitted.batch.group_ids.tolist()]
    rows, share = np.array(lost).T
    # It is the cause of the skew and the gaps that the other checks see.
    findings.measure(share, MANY_LOST, np.ones(len(share)))
    fault = all_of(rows >= FEWEST_LOST, share / MANY_LOST)
    findings.weigh(fault, fault, lambda g: LostZeros(int(rows[g]), share[g]), ruin=share / _RUINOUS)


def _method(_: CheckSettings) -> str:
    return (
        f"Under a logarithm of y, rows at zero or below are left out. That calls for caution from {FEWEST_LOST} rows "
        f"and {MANY_LOST:.0%} of all (the measure), which can flatten a slope by a fifth. From {_RUINOUS:.0%} the "
        "group is unreliable."
    )


_TITLE = CheckTitle("Zeros", "Does the logarithm of y keep nearly all the rows?", "Zeros left out")
CHECK = Check(
    "lost_zeros",
    _TITLE,
    run,
    _method,
    bears_on_forecast=True,
    applies=lambda model: model.response.is_logged,
    is_extra=True,
)

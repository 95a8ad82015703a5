"""Can the predictors' slopes be told apart?"""

import numpy as np

from fitsheet.batch.fitted import Fitted
from fitsheet.checks.finding import Check, Findings, Grade
from fitsheet.checks.stakes import all_of, at_stake
from fitsheet.config.model import CheckSettings
from fitsheet.tables.evidence import Collinearity
from fitsheet.tables.report_input import CheckTitle

# Times `checks.vif`.
_NOTED, _SEVERE, _HALF_URGENT = 0.5, 10, 5
_URGENCY = 0.6


def run(fitted: Fitted, settings: CheckSettings, findings: Findings) -> None:
    if not fitted.model.has_other_terms or fitted.model.degree > 1:
        findings.skip(True, "powers" if fitted.model.has_other_terms else "one_term")
        return
    vifs = fitted.solution.vif
    worst, vif = vifs.argmax(axis=1), vifs.max(axis=1)
    findings.measure(vif, settings.vif, _URGENCY * vif / (vif + _HALF_URGENT * settings.vif))
    # A slope that is clear in spite of it stands, since its interval is as wide as the overlap makes it.
    hidden = all_of(at_stake(fitted), fitted.slope_margin / np.abs(fitted.slopes))
    harm, ruin = (all_of(hidden, vifs / limit).max(axis=1) for limit in (settings.vif, _SEVERE * settings.vif))
    matters = vif >= settings.vif

    def seen(g: int) -> Collinearity:
        return Collinearity(fitted.model.slopes[worst[g]].variable, vif[g], matters[g])

    findings.weigh(vif / settings.vif, harm, seen, all_of(ruin, fitted.lessons.prior is None))
    findings.add(Grade.NOTE, vif >= _NOTED * settings.vif, seen)


def _method(settings: CheckSettings) -> str:
    return (
        f"Warns if a predictor's variance inflation factor (the measure) is {settings.vif:g} or more, the usual limit "
        f"(Marquardt, 1970). That counts if it leaves the first x's slope unclear, and then the group is unreliable "
        f"from {_SEVERE * settings.vif:g}, unless it is pooled."
    )


_TITLE = CheckTitle("Collinearity", "Can the predictors be told apart?", "Collinearity")
CHECK = Check("collinearity", _TITLE, run, _method, applies=lambda model: model.has_other_terms)

"""Can the predictors' slopes be told apart?"""

import numpy as np

from fitsheet.batch.fitted import Fitted
from fitsheet.checks.finding import Check, Findings, Grade
from fitsheet.config.model import CheckSettings
from fitsheet.stats.algebra import any_along
from fitsheet.tables.evidence import Collinearity
from fitsheet.tables.report_input import CheckTitle

# Times `checks.vif`.
_NOTED, _SEVERE, _HALF_URGENT = 0.5, 10, 5
_URGENCY = 0.6


def run(fitted: Fitted, settings: CheckSettings, findings: Findings) -> None:
    if not fitted.model.has_other_terms or fitted.model.degree > 1:
        findings.skip(True, "one_term")
        return
    vifs = fitted.solution.vif
    worst, vif = vifs.argmax(axis=1), vifs.max(axis=1)
    findings.measure(vif, settings.vif, _URGENCY * vif / (vif + _HALF_URGENT * settings.vif))
    is_blurred = np.abs(fitted.slopes) <= fitted.slope_margin
    matters = vif >= settings.vif

    def seen(g: int) -> Collinearity:
        return Collinearity(fitted.model.slopes[worst[g]].variable, vif[g], matters[g])

    findings.warn(matters, any_along(is_blurred & (vifs >= _SEVERE * settings.vif)), seen)
    findings.add(Grade.NOTE, vif >= _NOTED * settings.vif, seen)


def _method(settings: CheckSettings) -> str:
    return (
        f"Warns if a predictor's variance inflation factor (the measure) is {settings.vif:g} or more, the usual limit "
        f"(Marquardt, 1970). The group is unreliable from {_SEVERE * settings.vif:g} if that slope's "
        "interval includes zero."
    )


_TITLE = CheckTitle("Collinearity", "Can the predictors be told apart?", "Collinearity")
CHECK = Check("collinearity", _TITLE, run, _method, applies=lambda model: model.has_other_terms)

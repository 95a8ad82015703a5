"""Could every term be estimated in this group?"""

from fitsheet.batch.fitted import Fitted
from fitsheet.checks.finding import Check, Findings, Grade
from fitsheet.config.model import CheckSettings
from fitsheet.model import Level, Slope
from fitsheet.stats.algebra import any_along
from fitsheet.tables.evidence import LeftOut
from fitsheet.tables.report_input import CheckTitle


def run(fitted: Fitted, settings: CheckSettings, findings: Findings) -> None:
    model, batch = fitted.model, fitted.batch
    columns = [(place, one) for place, one in enumerate(model.coefficients) if isinstance(one, Slope)]
    is_left_out = ~fitted.active[:, [place for place, _ in columns]]
    is_constant = is_left_out.copy()
    for index, (_, slope) in enumerate(columns):
        low, high = batch.range_of(slope.variable)
        is_constant[:, index] = low == high
        if isinstance(slope, Level):  # A level that the group merely lacks is no news.
            is_left_out[:, index] &= is_constant[:, index] | any_along(slope.values(batch.values) > 0)

    def seen(g: int) -> LeftOut:
        out = [(slope, is_constant[g, index]) for index, (_, slope) in enumerate(columns) if is_left_out[g, index]]
        constant = dict.fromkeys(slope.variable for slope, is_it in out if is_it)
        return LeftOut(tuple(constant), tuple(slope for slope, is_it in out if not is_it))

    findings.add(Grade.NOTE, any_along(is_left_out), seen, alike=[*is_left_out.T, *is_constant.T])


def _method(_: CheckSettings) -> str:
    return (
        "A control that never varies in a group, or that the other controls determine, is left out there with a note. "
        "So is an x that never varies, if another x does. If the controls determine an x, the group is skipped."
    )


_TITLE = CheckTitle("Terms", "Could every term be estimated here?", "Terms left out", is_particular=True)
CHECK = Check(
    "left_out", _TITLE, run, _method, applies=lambda model: len(model.x) > 1 or bool(model.controls), is_extra=True
)

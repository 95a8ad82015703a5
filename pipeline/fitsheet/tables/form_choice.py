"""What the search for a better form of the model found."""

from dataclasses import dataclass
from typing import Any, NamedTuple

from fitsheet.config.form import Form
from fitsheet.config.model import ModelSettings
from fitsheet.model import Variable
from fitsheet.stats.algebra import Floats


class Alternative(NamedTuple):
    form: Form
    error_ratio: float
    """Its held-out error over that of the configured model."""


@dataclass(frozen=True)
class FormChoice:
    configured: ModelSettings
    """As the user wrote it, whichever form is fitted."""
    best: Form
    """It has no edits if nothing clearly beats the configured model."""
    tried: tuple[Alternative, ...]
    """The best first. A split report has none, as they were scored on other groups too."""
    is_kept: bool = False
    """`best` is the previous run's choice, and a search from scratch would have ended elsewhere."""

    @property
    def is_adopted(self) -> bool:
        return bool(self.best.edits) and self.configured.form == "auto"

    @property
    def is_advised(self) -> bool:
        return bool(self.best.edits) and not self.is_adopted

    @property
    def settings(self) -> dict[str, Any]:
        return self.best.settings(self.configured)

    @property
    def error_ratio(self) -> float | None:
        return next((one.error_ratio for one in self.tried if one.form == self.best), None)


class FormPicture(NamedTuple):
    """One group's rows and fitted values under one form, in their own units."""

    response: Variable
    across: Variable | None
    """None where no one column shows the form, and the rows stand at their fitted values."""
    x: Floats
    y: Floats
    fitted: Floats


class VerdictTally(NamedTuple):
    """Of the groups that the search saw."""

    groups: int
    sound_before: int
    sound_after: int
    lost: int
    """Those that the better form cannot be fitted to."""
    is_sample: bool
    clear_sign: int
    """1 or -1 if every slope is then clear and has that sign; else 0."""
    moved_slope: float | None = None
    """What the only slope of the only group would become, if it keeps its meaning and moves by enough to matter."""


@dataclass(frozen=True)
class BeforeAndAfter:
    """What one report shows of the better form. It comes from that report's own groups."""

    error_ratio: float
    tally: VerdictTally | None
    group_id: int
    before: FormPicture
    after: FormPicture

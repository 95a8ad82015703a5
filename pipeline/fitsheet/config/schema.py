"""The whole config."""

from typing import Any, Self

from pydantic import PrivateAttr, ValidationInfo, model_validator

from fitsheet.config.conflicts import conflicts
from fitsheet.config.data import Data
from fitsheet.config.execution import Execution
from fitsheet.config.model import CheckSettings, Column, ModelSettings, Predict
from fitsheet.config.origin import Origin
from fitsheet.config.picks import Acknowledgement, Exclusion
from fitsheet.config.report import Report
from fitsheet.config.schedule import Gate, Guards, History
from fitsheet.config.section import OneOrMore, Section


class Config(Section):
    title: str | None = None
    """The report's title. The default names y and x."""
    data: Data = Data()
    columns: dict[str, Column] = {}  # noqa: RUF012 - pydantic copies defaults
    """Labels and units, by column name."""
    model: ModelSettings
    exclude: OneOrMore[Exclusion] = ()
    """Rows to leave out, each with a reason."""
    acknowledge: OneOrMore[Acknowledgement] = ()
    """Known outliers, each with a note. They stay in the fit and stop asking for attention."""
    predict: Predict = Predict()
    checks: CheckSettings = CheckSettings()
    report: Report = Report()
    fail_on: OneOrMore[Gate] = ()
    """Exit with status 3, after publishing, if the run holds any of these."""
    guards: Guards = Guards()
    history: History = History()
    execution: Execution = Execution()

    _origin: Origin = PrivateAttr(default_factory=Origin)

    @model_validator(mode="after")
    def _sections_agree(self, info: ValidationInfo) -> Self:
        if problems := list(conflicts(self)):
            raise ValueError("\n".join(problems))
        described = {name.casefold(): column for name, column in self.columns.items()}
        for name in (self.model.y, *self.model.inputs, *self.model.by, self.model.time, self.model.id):
            if name and name.casefold() in described:  # Case does not matter in the data's header, so nor does it here.
                self.columns.setdefault(name, described[name.casefold()])
        self._origin = (info.context or {}).get("origin", self._origin)
        return self

    @property
    def origin(self) -> Origin:
        """The config's folder, the line of each key, and its secrets."""
        return self._origin

    def redacted(self) -> dict[str, Any]:
        """Every setting, ready for JSON, with no secret."""
        settings: dict[str, Any] = self._origin.redact(self.model_dump(mode="json"))
        return settings

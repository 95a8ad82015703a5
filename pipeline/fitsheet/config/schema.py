"""The whole config."""

from dataclasses import replace
from typing import Any, Self

from pydantic import PrivateAttr, ValidationInfo, model_validator

from fitsheet.config.conflicts import conflicts
from fitsheet.config.data import Data
from fitsheet.config.delivery import Deliver
from fitsheet.config.execution import Execution
from fitsheet.config.model import CheckSettings, ColumnSettings, ModelSettings, Predict, narrowed
from fitsheet.config.origin import Origin
from fitsheet.config.picks import Acknowledgement, Exclusion
from fitsheet.config.report import Report
from fitsheet.config.schedule import Gate, Guards, History
from fitsheet.config.section import OneOrMore, Section


class Config(Section):
    title: str | None = None
    """The report's title. The default names y and x."""
    data: Data = Data()
    columns: dict[str, ColumnSettings] = {}  # noqa: RUF012 - pydantic copies defaults
    """Labels and units, by column name."""
    model: ModelSettings
    exclude: OneOrMore[Exclusion] = ()
    """Rows to leave out."""
    acknowledge: OneOrMore[Acknowledgement] = ()
    """Known outliers. They stay in the fit and stop asking for attention."""
    predict: Predict = Predict()
    checks: CheckSettings = CheckSettings()
    report: Report = Report()
    deliver: Deliver | None = None
    fail_on: OneOrMore[Gate] = ()
    """Exit with status 3, after publishing, if the run holds any that are listed."""
    guards: Guards = Guards()
    history: History = History()
    execution: Execution = Execution()

    _origin: Origin = PrivateAttr(default_factory=Origin)
    _all_responses: tuple[str, ...] = PrivateAttr(default=())

    @model_validator(mode="after")
    def _sections_agree(self, info: ValidationInfo) -> Self:
        if problems := list(conflicts(self)):
            raise ValueError("\n".join(problems))
        described = {name.casefold(): column for name, column in self.columns.items()}
        for name in (*self.model.responses, *self.model.inputs, *self.model.by, self.model.time, self.model.id):
            if name and name.casefold() in described:  # Case does not matter in the data's header, so nor does it here.
                self.columns.setdefault(name, described[name.casefold()])
        self._origin = (info.context or {}).get("origin", self._origin)
        return self

    @property
    def origin(self) -> Origin:
        """The config's folder, the line of each key, and its secrets."""
        return self._origin

    @property
    def looks_ahead(self) -> bool:
        """Predictions are asked of a time series."""
        return bool(self.model.time and (self.predict.horizon or self.predict.at or self.predict.path))

    @property
    def all_responses(self) -> tuple[str, ...]:
        """Every y of the run, also in a config that is for one of them."""
        return self._all_responses or self.model.responses

    def for_each_response(self) -> list[Self]:
        """A config for each y. Loading, fitting, comparing and wording see only these, which lack `deliver`."""
        configs = []
        for name in self.model.responses:
            model = self.model.model_copy(update=narrowed(dict(self.model), name))
            config = self.model_copy(update={"model": model, "deliver": None})
            config._all_responses = self.all_responses
            config._origin = replace(self._origin, of_delivery=None)
            configs.append(config)
        return configs

    def without_source(self) -> Self:
        """For work on rows that have been read, which needs no address or password."""
        config = self.model_copy(update={"data": Data()})
        config._origin = Origin(self._origin.folder)
        return config

    def redacted(self) -> dict[str, Any]:
        """Every setting, ready for JSON, with no secret. `deliver` is left out, as it is all addresses."""
        settings: dict[str, Any] = self._origin.redact(self.model_dump(mode="json", exclude={"deliver"}))
        return settings

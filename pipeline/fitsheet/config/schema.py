"""The whole config."""

from fitsheet.config.data import Data
from fitsheet.config.execution import Execution
from fitsheet.config.model import Checks, Column, Model, Predict
from fitsheet.config.report import Report
from fitsheet.config.schedule import History
from fitsheet.config.section import OneOrMore, Section


class Config(Section):
    title: str | None = None
    """The report's title. The default names y and x."""
    data: Data
    columns: dict[str, Column] = {}  # noqa: RUF012 - pydantic copies defaults
    """Labels and units, by column name."""
    model: Model
    predict: Predict = Predict()
    checks: Checks = Checks()
    report: Report = Report()
    fail_on: OneOrMore[str] = ()
    """Exit with status 3, after publishing, if the run holds any of these."""
    history: History = History()
    execution: Execution = Execution()

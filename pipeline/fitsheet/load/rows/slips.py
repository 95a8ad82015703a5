"""Refuses values that would be fitted although they are not data: undeclared codes, and far-off dates."""

import polars as pl

from fitsheet.config import Config
from fitsheet.errors import DataError
from fitsheet.load.cells.dates import to_moments
from fitsheet.load.intake import Intake
from fitsheet.load.remarks import counted
from fitsheet.load.rows.sentinels import Sentinels
from fitsheet.load.rows.timeline import Timeline


class Slips:
    """Watches the usable rows, so a value that `where` or `exclude` removes is no fault."""

    def __init__(self, measures: dict[str, str], intake: Intake, config: Config) -> None:
        """`measures` are the config's names, by column."""
        self._columns = {name: column for column, name in measures.items()}
        self._intake, self._config = intake, config
        self._sentinels: dict[str, Sentinels] = {}
        self._timelines: dict[str, Timeline] = {}

    def add(self, rows: pl.DataFrame) -> None:
        for name, column in self._columns.items():
            is_date = self._intake.reader.kind(column) != "number"
            if is_date or name == self._config.model.time:
                self._timelines.setdefault(name, Timeline(is_date)).add(rows[column], rows["row"])
            if not is_date:
                self._sentinels.setdefault(name, Sentinels()).add(rows[column], rows["row"])

    def check(self, only_late: bool = False) -> None:
        """To be called once the reading of each column stands."""
        for name, sentinels in () if only_late else self._sentinels.items():
            others = f"{sentinels.low:.7g} to {sentinels.high:.7g}"
            for code, row, count in sentinels.found():
                found = f"{code} in {counted(count, 'row')}"
                self._refuse(name, row, code, found, others, "If that is a code for a missing value, leave it out")
        for name, timeline in self._timelines.items():
            strays, first, last = timeline.strays()
            others = " to ".join(_shown(time, timeline.is_date) for time in (first, last))
            for time, row in strays.filter((pl.col("time") > last) | (not only_late)).rows():
                shown = _shown(time, timeline.is_date)
                self._refuse(name, row, shown, shown, others, "Correct it if it is mistyped, or leave it out")

    def _refuse(self, name: str, row: int, value: str, found: str, others: str, fix: str) -> None:
        if value not in self._config.data.genuine:
            raise DataError(
                f"{self._intake.numbering.place(row)}: {name} is {found}, far from its other values, which run from "
                f"{others}. {fix} with data.missing: [{value}]. If it is right, say so with data.genuine: [{value}]."
            )


def _shown(time: float, is_date: bool) -> str:
    return str(to_moments(pl.Series([time])).dt.date().item()) if is_date else f"{time:.0f}"

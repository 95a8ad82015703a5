"""Refuses values that would be fitted although they are not data: undeclared codes, and far-off dates."""

import polars as pl

from fitsheet.config import Config
from fitsheet.errors import DataError
from fitsheet.load.cells.dates import to_moments
from fitsheet.load.intake import Intake
from fitsheet.load.rows.sentinels import Sentinels
from fitsheet.load.rows.stray_times import Timeline


class Slips:
    """Watches the usable rows, so a value that `where` or `exclude` removes is no fault."""

    def __init__(self, measures: dict[str, str], intake: Intake, config: Config, only_late: bool = False) -> None:
        """`measures` are the config's names, by column. `only_late` is for the rows before a window is cut."""
        self._columns = {name: column for column, name in measures.items()}
        self._intake, self._config, self._only_late = intake, config, only_late
        self._sentinels: dict[str, Sentinels] = {}
        self._timelines: dict[str, Timeline] = {}

    def add(self, rows: pl.DataFrame) -> None:
        for name, column in self._columns.items():
            is_date = self._intake.reader.kind(column) != "number"
            if is_date or name == self._config.model.time:
                self._timelines.setdefault(name, Timeline(is_date, self._only_late)).add(rows[column], rows["row"])
            if not (is_date or self._only_late):
                self._sentinels.setdefault(name, Sentinels()).add(rows[column], rows["row"])

    def check(self) -> None:
        """To be called once the reading of each column stands."""
        genuine, place = self._config.data.genuine, self._intake.numbering.place
        for name, sentinels in self._sentinels.items():
            sentinels.check(name, genuine, place)
        for name, timeline in self._timelines.items():
            strays, first, last = timeline.strays()
            for time, row in strays.rows():
                shown, start, end = (_shown(each, timeline.is_date) for each in (time, first, last))
                if shown not in genuine:
                    raise DataError(
                        f"{place(row)}: {name} is {shown}, far from its other values, which run from {start} to {end}. "
                        f"Correct it, or leave it out with data.missing: [{shown}]. If it is right, say so with "
                        f"data.genuine: [{shown}]."
                    )


def _shown(time: float, is_date: bool) -> str:
    return str(to_moments(pl.Series([time])).dt.date().item()) if is_date else f"{time:.0f}"

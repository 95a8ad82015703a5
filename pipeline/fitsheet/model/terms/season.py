"""A pattern that repeats each year, week or day."""

from dataclasses import dataclass
from functools import cached_property

from fitsheet.config.model import Season
from fitsheet.model.term import Coefficient, Points, Term
from fitsheet.model.variable import Variable
from fitsheet.stats.algebra import Floats
from fitsheet.stats.calendar import YEARLY_WAVES, season_columns
from fitsheet.stats.timetable import to_mid_month

_LEVELS: dict[Season, list[str]] = {
    "quarter": [f"Q{number}" for number in range(1, 5)],
    "month": ["Jan", "Feb", "Mar", "Apr", "May", "Jun", "Jul", "Aug", "Sep", "Oct", "Nov", "Dec"],
    "week": [f"{wave}{number}" for number in range(1, YEARLY_WAVES + 1) for wave in ("sin", "cos")],
    "weekday": ["Mon", "Tue", "Wed", "Thu", "Fri", "Sat", "Sun"],
    "hour": [f"{hour:02}" for hour in range(24)],
}


@dataclass(frozen=True)
class Seasonal(Term):
    time: Variable
    season: Season

    is_smooth = False

    @property
    def variable(self) -> Variable:
        return self.time

    @cached_property
    def coefficients(self) -> tuple[Coefficient, ...]:
        return tuple(Coefficient(f"{self.season}[{level}]", "season") for level in _LEVELS[self.season])

    @property
    def has_every_level(self) -> bool:
        return self.season != "week"

    def origin(self, rows: Points, mask: Floats) -> Floats:
        """A retail month may start in the calendar month before its own."""
        return -to_mid_month(rows[self.time.column], mask > 0)

    def columns(self, at: Points, origin: Floats) -> Floats:
        return season_columns(at[self.time.column] - origin[:, None], self.season)

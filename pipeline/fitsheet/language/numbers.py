"""Numbers and dates as a reader of one locale expects them."""

import math
from datetime import datetime, timedelta

from babel import Locale
from babel.dates import format_date, format_skeleton
from babel.numbers import get_decimal_symbol, get_group_symbol

from fitsheet.days import MILLISECONDS_PER_DAY
from fitsheet.language.grammar import plural

UNDEFINED = "–"
_EPOCH = datetime(1970, 1, 1)
_SUPERSCRIPTS = str.maketrans("-0123456789", "⁻⁰¹²³⁴⁵⁶⁷⁸⁹")
# A locale's own marks suit a page that is read from the right, and would scramble a date on ours.
_NO_DIRECTION = str.maketrans("", "", "\N{RIGHT-TO-LEFT MARK}\N{ARABIC LETTER MARK}")
_PLAIN_EXPONENTS = range(-5, 13)


def to_datetime(days: float) -> datetime:
    """Days since 1970, to the millisecond."""
    return _EPOCH + timedelta(milliseconds=round(days * MILLISECONDS_PER_DAY))


def _starts_or_ends_quarter(moment: datetime) -> bool:
    """Other quarterly dates, as of a year that starts in February, belong to no one calendar quarter."""
    return any(day.day == 1 and day.month % 3 == 1 for day in (moment, moment + timedelta(days=1)))


_ROUNDING = 1e-12  # Processors differ in the last digits of a fit, and reports should not.


class Numbers:
    """Babel gives the symbols; Python sets the digits, as a run may format a million numbers."""

    def __init__(self, locale: str) -> None:
        self.locale = Locale.parse(locale)
        self.decimal_mark, self.thousands_mark = get_decimal_symbol(self.locale), get_group_symbol(self.locale)
        symbols = {".": self.decimal_mark, ",": self.thousands_mark, "-": "−"}
        self._symbols = str.maketrans(symbols)
        self._dates: dict[tuple[float, str | None], str] = {}

    def fixed(self, value: float | None, decimals: int = 0) -> str:
        if value is None or not math.isfinite(value):
            return UNDEFINED
        return f"{value:z,.{decimals}f}".translate(self._symbols)

    def number(self, value: float | None, digits: int = 3) -> str:
        """At least `digits` significant digits, and every digit before the decimal mark."""
        if value is None or not math.isfinite(value) or value == 0:
            return self.fixed(value)
        value = float(value)  # NumPy's own floats are several times slower to round and to format.
        mantissa, _, power = f"{value:.{digits - 1}e}".partition("e")
        exponent = int(power)
        if exponent not in _PLAIN_EXPONENTS:
            return f"{mantissa.translate(self._symbols)}\xa0×\xa010{str(exponent).translate(_SUPERSCRIPTS)}"
        is_whole = math.isclose(value, round(value), rel_tol=_ROUNDING)
        return self.fixed(value, 0 if is_whole else max(0, digits - 1 - exponent))

    def percent(self, share: float | None, decimals: int = 0) -> str:
        return UNDEFINED if share is None else f"{self.fixed(100 * share, decimals)}%"

    def count(self, count: int, noun: str, many: str = "") -> str:
        return f"{self.fixed(count)} {plural(count, noun, many)}"

    def date(self, days: float, step: str | None = None) -> str:
        """A date, as coarse as the series' `time_step` allows."""
        if (days, step) not in self._dates:  # Babel is slow, and many groups name the same periods.
            self._dates[days, step] = self._date(days, step)
        return self._dates[days, step]

    def day(self, moment: datetime) -> str:
        return self.date((moment.date() - _EPOCH.date()).days)

    def _date(self, days: float, step: str | None) -> str:
        moment = to_datetime(days)
        if step == "quarter" and _starts_or_ends_quarter(moment):
            return format_skeleton("yQQQ", moment, locale=self.locale).translate(_NO_DIRECTION)
        if step in ("month", "quarter"):
            return format_skeleton("yMMM", moment, locale=self.locale).translate(_NO_DIRECTION)
        if step and step.endswith(("year", "years")):
            return str(moment.year)
        day = format_date(moment, "medium", locale=self.locale).translate(_NO_DIRECTION)
        if days == int(days):
            return day
        if moment.microsecond:
            return f"{day} {moment.time().isoformat('milliseconds')}"
        return f"{day} {moment.time().isoformat('seconds' if moment.second else 'minutes')}"

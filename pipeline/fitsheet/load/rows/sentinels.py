"""Finds a code for a missing value, such as -999, that the config does not declare."""

import re
from collections.abc import Callable, Container
from dataclasses import dataclass, field

import polars as pl

from fitsheet.errors import DataError
from fitsheet.load.cells.numerals import LARGEST_EXACT
from fitsheet.load.remarks import counted

_CODES = (
    r"9{2,}(?:\.9+|\.25)?|9+[78]|7{3,}|8{3,}",  # Surveys, weather records and well logs.
    r"3276[78]|65535|214748364[78]",  # The ends of 16- and 32-bit integers.
    r"1e\+[23]\d|9\.96921e\+36|3\.40\d*e\+38",  # What NetCDF and GIS formats fill with.
)
_CODE = re.compile(rf"-?(?:{'|'.join(_CODES)})|-9(?:\.9+)?|-1")
# How far outside the others a code lies at least, in their ranges. A cap is never negative, and 99 is often real.
_FAR_NEGATIVE, _FAR_LONG, _FAR_SHORT = 0.25, 0.5, 3
_FAR_OF_ITSELF = 1 / 3  # 999 is not far from pressures of 1005 to 1009.
_LEAST_GAP_TO_SIGN = 5  # -1 beside 0, 1 or 2 is a count or a temperature like any other.
_SAMPLE = 1_000


@dataclass
class _Suspect:
    first_row: int
    rows: int = 0


@dataclass
class Sentinels:
    """One column's. A code is a well-known value that lies far from all the others. A cap or a pile of zeros is not."""

    low: float = float("inf")
    high: float = -float("inf")
    """The ends of the other values."""
    _others: set[float] = field(default_factory=set)
    _suspects: dict[float, _Suspect] = field(default_factory=dict)

    def add(self, values: pl.Series, rows: pl.Series) -> None:
        """Only the ends are looked at, so that clean data cost little."""
        while not values.is_empty():
            ends = [float(end) for end in (values.min(), values.max())]  # type: ignore[arg-type]
            code = next((end for end in ends if _CODE.fullmatch(_typed(end))), None)
            if code is None:
                self.low, self.high = min(self.low, ends[0]), max(self.high, ends[1])
                if len(self._others) < _SAMPLE:
                    self._others.update([*ends, *values.gather_every(1 + len(values) // _SAMPLE)])
                return
            is_code = values == code
            self._suspects.setdefault(code, _Suspect(rows.filter(is_code)[0])).rows += int(is_code.sum())
            values, rows = values.filter(~is_code), rows.filter(~is_code)

    def check(self, name: str, genuine: Container[str], place: Callable[[int], str], setting: str = "data") -> None:
        """Refuse the first code that is not said to be genuine."""
        for value, suspect in self._suspects.items():
            code = _typed(value)
            if code not in genuine and self._is_far(value, suspect.rows):
                raise DataError(
                    f"{place(suspect.first_row)}: {name} is {code} in {counted(suspect.rows, 'row')}, far from its "
                    f"other values, which run from {self.low:.7g} to {self.high:.7g}. If that stands for a missing "
                    f"value, set {setting}.missing: [{code}]. If it is right, say so with data.genuine: [{code}]."
                )

    def _is_far(self, code: float, rows: int) -> bool:
        gap = max(self.low - code, code - self.high)
        is_long = abs(code) > 99 if code < 0 else code > 100
        if len(self._others) < 2 or (rows == 1 and not (is_long and code < 0)):
            return False
        if code < 0 <= self.low and gap >= _LEAST_GAP_TO_SIGN:
            return True
        if code > 0 and sum(_typed(other).endswith("9") for other in self._others) > len(self._others) / 2:
            return False  # A list of prices.
        ranges: float = _FAR_SHORT
        if is_long:
            ranges = _FAR_NEGATIVE if code < 0 else _FAR_LONG
        return gap > abs(code) * _FAR_OF_ITSELF and gap > ranges * (self.high - self.low)


def _typed(value: float) -> str:
    """Without the digits that single precision adds."""
    return f"{value:.0f}" if value.is_integer() and abs(value) < LARGEST_EXACT else f"{value:.7g}"

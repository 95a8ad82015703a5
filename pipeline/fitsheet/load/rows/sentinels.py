"""Finds a code for a missing value, such as -999, that the config does not declare."""

import re
from collections.abc import Callable, Container
from dataclasses import dataclass, field

import polars as pl

from fitsheet.errors import DataError
from fitsheet.load.remarks import counted

# Nines and their neighbours, as in surveys and weather records; the ends of 16- and 32-bit integers.
_CODE = re.compile(r"-?(?:9{2,}(?:\.9+|\.25)?|9+[78]|7{3,}|8{3,}|3276[78]|65535|214748364[78])|-9(?:\.9+)?|-1")
_FILL_VALUE = 1e20  # NetCDF and GIS formats fill with this and more.
_LONG_CODE, _SHORT_CODE = 900, -99  # 999 and -99.9 are long.
_SHORT_CODE_SPANS = 3  # 99 and -9 are often real, so they must lie further out.
_LEAST_GAP_TO_SIGN = 5  # -1 beside 0, 1 or 2 is a count or a temperature like any other.
_FEWEST_OTHERS = 4  # Fewer values are levels, such as -1 and 1, and have no range to lie outside.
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
            code = next((end for end in ends if _is_code(end)), None)
            if code is None:
                self.low, self.high = min(self.low, ends[0]), max(self.high, ends[1])
                if len(self._others) < _SAMPLE:
                    self._others.update([*ends, *values.gather_every(1 + len(values) // _SAMPLE)])
                return
            is_code = values == code
            if abs(code) >= _FILL_VALUE and is_code.sum() == 1:  # Merely large.
                self.low, self.high = min(self.low, ends[0]), max(self.high, ends[1])
                return
            self._suspects.setdefault(code, _Suspect(rows.filter(is_code)[0])).rows += int(is_code.sum())
            values, rows = values.filter(~is_code), rows.filter(~is_code)

    def check(self, name: str, genuine: Container[str], place: Callable[[int], str], setting: str = "data") -> None:
        """Refuse the first code that is not said to be genuine."""
        for value, suspect in self._suspects.items():
            code = _typed(value)
            if code not in genuine and len(self._others) >= _FEWEST_OTHERS and self._is_far(value, suspect.rows):
                raise DataError(
                    f"{place(suspect.first_row)}: {name} is {code} in {counted(suspect.rows, 'row')}, far from its "
                    f"other values, which run from {self.low:.7g} to {self.high:.7g}. If that stands for a missing "
                    f"value, set {setting}.missing: [{code}]. If it is right, say so with data.genuine: [{code}]."
                )

    def _is_far(self, code: float, rows: int) -> bool:
        gap = max(self.low - code, code - self.high)
        is_long = abs(code) > _LONG_CODE or (code < _SHORT_CODE)
        if rows == 1 and not (is_long and code < 0):
            return False
        if code < 0 <= self.low and gap >= _LEAST_GAP_TO_SIGN:
            return True
        if code > 0 and sum(_typed(other).endswith("9") for other in self._others) > len(self._others) / 2:
            return False  # A list of prices.
        return gap > abs(code) / 2 and gap > (self.high - self.low) * (1 if is_long else _SHORT_CODE_SPANS)


def _is_code(value: float) -> bool:
    return abs(value) >= _FILL_VALUE or bool(_CODE.fullmatch(_typed(value)))


def _typed(value: float) -> str:
    """Without the digits that single precision adds."""
    return f"{value:.0f}" if value.is_integer() and abs(value) < _FILL_VALUE else f"{value:.7g}"

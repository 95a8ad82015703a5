"""Chooses among the readings of a time column by the series that each would give."""

import math
import re
from collections.abc import Sequence

import polars as pl

from fitsheet.load.cells.dates import ORDERS
from fitsheet.load.cells.misfits import MisfitError
from fitsheet.load.cells.numerals import DECIMALS
from fitsheet.load.cells.periods import YEAR_STYLES
from fitsheet.load.cells.reading import Reading
from fitsheet.load.cells.styles import DURATIONS, parse

_NAMED = {"weeks": r"(?i)week|wk|woche|\bkw|sem(?:ain|an)", "quarters": r"(?i)quart|qtr|trimest"}
_MONTH_AND_NUMBER = r"^\p{L}{3,}\.?[-/][0-9]{2}$"
_EVEN = 3.5  # The longest step over the shortest. Working days give 3.
_UNEVEN = 10
_FEWEST_DATES = 6
_SHORTEST_MONTH = 28
_LONGEST_BREAK = 26  # Weeks. Months that are read as weeks leave 39 or more.


def choose_series(readings: Sequence[Reading]) -> None:
    """For all the files of a column: is `2010-11` a month, a fiscal year or a week? Day and month order comes later."""
    parsed = [reading for reading in readings if reading.styles and reading.styles[0] not in DECIMALS]
    fitting = [set(reading.styles or ()) for reading in parsed]
    shared = set.intersection(*fitting) if parsed else set()
    verdicts: dict[tuple[str, ...], tuple[str, str | None]] = {}
    for reading in parsed:
        assert reading.styles
        styles = tuple(style for style in reading.styles if style in shared or not shared)
        if styles not in verdicts:
            style = _likeliest(styles, reading)
            verdicts[styles] = style, _fault(style, reading)
        style, fault = verdicts[styles]
        reading.choose([order for order in reading.styles if order in ORDERS] if style in ORDERS else [style])
        if fault and not reading.want.may_be_text:
            raise MisfitError(fault)
        # SQL gets such labels as they are typed, and its result is read again.
        if reading.want.may_be_text and (fault or style in (*YEAR_STYLES, *_NAMED, DURATIONS)):
            cells = reading.evidence.cells
            if not cells.is_empty():
                reading.is_stale = True
                reading.choose(["point"] if cells.str.contains(r"^[0-9]+(?:\.[0-9])?$").all() else [])


def _likeliest(styles: Sequence[str], reading: Reading) -> str:
    cells = reading.evidence.cells
    if "span" in styles and len(cells) > 1:  # As months, they would be thirteen apart.
        return "span"
    for style, name in _NAMED.items():
        if style in styles and re.search(name, reading.want.name):
            return style
    is_padded = cells.str.contains("0[1-4]$").all()
    if "quarters" in styles and not is_padded and _unevenness(cells, styles[0]) > _EVEN:
        return "quarters"
    return styles[0]


def _fault(style: str, reading: Reading) -> str | None:
    cells, setting = reading.evidence.cells, f"{reading.setting}.date_format"
    if style == "weeks" and not re.search(_NAMED[style], reading.want.name):
        steps = _steps(cells, style) / 7
        if not steps.is_empty() and (steps.min() != 1 or (steps > _LONGEST_BREAK).any()):
            cell = max(reading.ruled_out.values(), key=lambda cell: cell.line, default=None)
            subject = reading.at(cell) if cell else f"{reading.table.name}: {reading.want.name} is {cells[-1]!r}"
            return (
                f"{subject}, so the column holds neither months nor a weekly series. "
                f'Correct it, or set {setting}, such as "%G%V" for weeks.'
            )
    if style in ORDERS and len(cells) > 1 and cells.str.contains(_MONTH_AND_NUMBER).all():
        as_days = cells + "-2024"  # A leap year, so that every day exists.
        is_close = not parse(as_days, style).null_count() and (_steps(as_days, style) < _SHORTEST_MONTH).any()
        if is_close and _unevenness(as_days, style) <= max(_EVEN, _unevenness(cells, style)):
            pattern = "%b/%y" if "/" in cells[0] else "%b-%y"
            return (
                f"{reading.table.name}: {reading.want.name} is {cells[0]!r}, {cells[1]!r} and so on, perhaps days "
                f'with no year. If they are, add the year in data.query; if they are years, set {setting}: "{pattern}".'
            )
    return None


def only_even_style(reading: Reading) -> set[str]:
    """The style that gives a regular series where every other gives a ragged one, if there is one."""
    cells = reading.evidence.cells
    if reading.want.role != "time" or not reading.is_date or len(cells) < _FEWEST_DATES:
        return set()
    unevenness = {style: _unevenness(cells, style) for style in reading.styles or ()}
    plausible = {style for style, ratio in unevenness.items() if ratio < _UNEVEN}
    return {style for style in plausible if len(plausible) == 1 and unevenness[style] <= _EVEN}


def _steps(cells: pl.Series, style: str) -> pl.Series:
    return parse(cells, style).drop_nulls().floor().unique().sort().diff().drop_nulls()


def _unevenness(cells: pl.Series, style: str) -> float:
    steps = _steps(cells, style).to_list()
    return float(max(steps) / min(steps)) if steps else math.nan

"""Settles the columns that two styles read differently, or says which setting would."""

import re
from collections.abc import Sequence

import polars as pl

from fitsheet.errors import DataError
from fitsheet.load.cells.dates import ORDERS, to_moments
from fitsheet.load.cells.reading import Reading
from fitsheet.load.cells.series import only_even_style
from fitsheet.load.cells.styles import WORDS, parse


def proven_styles(readings: Sequence[Reading]) -> set[str]:
    """The styles of the columns that allow only one."""
    return {reading.styles[0] for reading in readings if reading.styles and len(reading.styles) == 1}


def settle(reading: Reading, in_table: set[str], in_source: set[str]) -> DataError | None:
    """Choose the style, from what is proven of the table's other columns and of the other files; else the refusal."""
    _drop_unlikely_year_first(reading)
    if not reading.doubts:
        return None
    assert reading.styles
    usual = {reading.table.usual_decimal}
    if reading.marks & {"$", "£"} and "," in next(iter(reading.doubts.values())).text:
        usual = {"point"}
    for evidence in (in_table, reading.shown_beside or set(), usual, in_source, only_even_style(reading)):
        if len(agreeing := [style for style in reading.styles if style in evidence]) == 1:
            reading.choose(agreeing)
            return None
    return _refusal(reading)


def _drop_unlikely_year_first(reading: Reading) -> None:
    """15/01/24 is not 2015, unless reading the year last scatters the dates over many more years."""
    if "ymd" in reading.doubts and reading.styles:
        year_last, year_first = (
            reading.spans[style][1] - reading.spans[style][0] for style in (reading.styles[0], "ymd")
        )
        if year_last <= year_first * (0.5 if "-" in reading.doubts["ymd"].text else 2):
            reading.choose(reading.styles[:-1])


def _refusal(reading: Reading) -> DataError:
    assert reading.styles
    rival, cell = next(iter(reading.doubts.items()))
    choices = []
    for style in (reading.styles[0], rival):
        value = parse(pl.Series([cell.text]), style)
        if reading.is_date:
            setting = f'{reading.setting}.date_format: "{_pattern(cell.text, style)}"'
            choices.append(f"{to_moments(value).dt.to_string('%-d %B %Y').item()} ({setting})")
        else:
            choices.append(f"{value.item():.15g} ({reading.setting}.decimal: {style})")
    return DataError(
        f"{reading.table.place(cell.line)}: {reading.want.name} is {cell.text!r}, which could be "
        f"{' or '.join(choices)}. No other cell shows which, so add one of these settings to the config."
    )


def _pattern(text: str, order: str) -> str:
    date = re.search(r"(\d+)(\D+)(\d+)(\D+)(\d+)(.*)", text)
    assert date
    codes = [f"%{'Y' if part == 'y' and len(date[5]) == 4 else part}" for part in order]
    clock = date[6]
    has_half = bool(re.search(r"(?i)[ap]m$", clock))
    for code in ("%I" if has_half else "%H", "%M", "%S"):
        clock = re.sub(r"\d+", code, clock, count=1)
    return f"{codes[0]}{date[2]}{codes[1]}{date[4]}{codes[2]}{re.sub('(?i)[ap]m$', '%p', clock)}"


def described(readings: Sequence[Reading], kind: str) -> str:
    """How one column was understood, over all its files: "number, decimal comma, in €"."""
    narrowed = {r.styles[0] for r in readings if r.styles and not r.ruled_out.keys().isdisjoint(ORDERS)}
    styles = sorted(proven_styles(readings) | narrowed)
    marks = sorted({mark for reading in readings for mark in reading.marks})
    words = [WORDS.get(style, f"written as {style}") for style in styles if style != "point" or len(styles) > 1]
    words += ["percentages, with 12% as 12" if mark == "%" else f"in {mark}" for mark in marks]
    if any(reading.has_footnotes for reading in readings):
        words.append("without the footnote marks after its numbers")
    clocks = [clock for reading in readings if (clock := reading.evidence.clock.described())]
    words += clocks[-1:]
    return ", ".join([kind, *words])

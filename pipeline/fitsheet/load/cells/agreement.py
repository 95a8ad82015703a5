"""Decides what a column means once, over all the files that hold it."""

import re
from collections.abc import Mapping, Sequence

from fitsheet.errors import DataError
from fitsheet.load.cells.labels import column_key
from fitsheet.load.cells.numerals import SYMBOL_OF
from fitsheet.load.cells.reading import Reading

_SCALED = r"(?i)000|thousand|million|billion|\b(?:k|mn?|bn|mio|mrd|tsd)\b"


def make_alike(readings: Sequence[Reading]) -> None:
    """A column is of one kind in all files."""
    by_kind = {reading.kind: reading for reading in readings if reading.kind}
    if len(by_kind) > 1 and not readings[0].want.may_be_text:
        kinds = " but ".join(f"{kind} in {reading.table.name}" for kind, reading in by_kind.items())
        raise DataError(f"{readings[0].want.name} holds {kinds}; write it alike in all files")
    if len(by_kind) > 1 or "text" in by_kind:
        for reading in readings:
            reading.is_stale |= reading.styles is None
            reading.choose([])


def check_scales(readings: Sequence[Reading], units: Mapping[str, Mapping[str, str]]) -> None:
    """A column is in one unit in all files. `units` has the cells of each table's units row, by column name."""
    name, setting = readings[0].want.name, readings[0].setting
    fix = f"Write it alike in all files, or name each under {setting}.sources and convert it in {setting}.query."
    stated: dict[str, tuple[str, Reading]] = {}
    for reading in readings:
        cells = units.get(reading.table.name, {})
        unit = next((cell for column, cell in cells.items() if column_key(column) == column_key(name)), "")
        if "%" in reading.marks:
            unit = "%"
        if reading.kind == "numbers" and (unit or reading.first_bare):
            spelling = re.sub(r"(?i)per ?cent(age)?", "%", unit)
            for code, symbol in SYMBOL_OF.items():
                spelling = spelling.replace(code, symbol)
            stated.setdefault(re.sub(r"[\s()\[\]'’.,]", "", spelling).casefold(), (unit, reading))
    # Later exports often lack the units row, which matters only where it gives a scale.
    if not any(re.search(_SCALED, unit) or "%" in reading.marks for unit, reading in stated.values()):
        stated.pop("", None)
    if len(stated) > 1:
        forms = [_stated(unit, reading) for unit, reading in list(stated.values())[:2]]
        raise DataError(f"{name} is {' but '.join(forms)}, so the files may be on different scales. {fix}")


def _stated(unit: str, reading: Reading) -> str:
    if not unit:
        assert reading.first_bare
        return f"a plain number ({reading.first_bare.text}) in {reading.table.name}"
    return f"in {'percent (%)' if unit == '%' else repr(unit)} in {reading.table.name}"


def stands(readings: Sequence[Reading]) -> bool:
    """Whether the values given out stand. Once their style does, dates get their century and their clock."""
    want, evidence = readings[0].want, readings[0].evidence
    if any(reading.is_stale for reading in readings):
        evidence.forget_years()
        return False
    if evidence.clock.may_hide_local_dates() and not want.is_unused:
        raise DataError(
            f"{want.name} holds times in UTC that look like the midnights of another time zone, where they may fall on "
            "another day or month. Set data.timezone to that zone, such as Europe/London, or else to UTC."
        )
    return all([evidence.settle_century(), evidence.clock.settle()])

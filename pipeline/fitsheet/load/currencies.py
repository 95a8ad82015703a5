"""Refuses a group whose amounts are in several currencies."""

import re

import polars as pl

from fitsheet.errors import DataError
from fitsheet.load.cells.labels import as_text
from fitsheet.load.cells.numerals import SYMBOL_OF, unit_marks
from fitsheet.load.intake import open_intake
from fitsheet.load.request import ColumnRequest
from fitsheet.load.rows.observations import observe
from fitsheet.load.workplace import Workplace

_AS_TYPED = "as_typed"
_MAY_CONVERT = r"(?i)\b(?:where|having|qualify|limit|case|if|join)\b|[\w)\"](?<!select)\s*[*/]"
_FIX = "Convert the amounts, or keep them apart with model.by or data.where."


class _FirstRows:
    """A sink that keeps only where each group first has each mark."""

    def __init__(self) -> None:
        self.clear()

    def clear(self) -> None:
        self.rows = pl.DataFrame(schema={"group_id": pl.UInt32, "row": pl.Int64, "mark": pl.String})

    def append(self, chunk: pl.DataFrame) -> None:
        marks = unit_marks(as_text(chunk[_AS_TYPED])).list.first().replace(SYMBOL_OF)
        both = pl.concat([self.rows, chunk.select("group_id", "row", mark=marks).drop_nulls()])
        self.rows = both.unique(["group_id", "mark"], keep="first", maintain_order=True)


def check_one_currency_per_group(name: str, frame: object, work: Workplace) -> None:
    """For a column that has shown several. It reads the input again, so that other inputs pay nothing for this."""
    query = work.config.data.query
    if query and not work.config.model.by and not re.search(_MAY_CONVERT, query):
        raise DataError(f"{name} mixes several currencies, and data.query neither converts nor parts them. {_FIX}")
    intake, firsts = open_intake(frame, work, [ColumnRequest(_AS_TYPED, name, "label")]), _FirstRows()
    groups = observe(intake, firsts, work).groups
    for group_id in firsts.rows.filter(pl.col("group_id").is_duplicated())["group_id"].head(1):
        mixed = firsts.rows.filter(group_id=group_id)
        label = groups.labels()[0].filter(group_id=group_id)["label"].item()
        within = f" within {label!r}" if groups.by else ""
        raise DataError(
            f"{intake.numbering.place(mixed['row'][1])}: {name} mixes {' and '.join(mixed['mark'])}{within}. {_FIX}"
        )

"""Refuses a group whose amounts are in several currencies, and keeps such groups from being summed."""

import re
from collections.abc import Callable

import polars as pl

from fitsheet.config.model import ColumnSettings
from fitsheet.errors import DataError
from fitsheet.load.cells.labels import as_text
from fitsheet.load.cells.numerals import CURRENCY_WORDS, SYMBOL_OF, unit_marks
from fitsheet.load.intake import Intake, open_intake
from fitsheet.load.request import ColumnRequest
from fitsheet.load.rows.observations import observe
from fitsheet.load.workplace import Workplace

_AS_TYPED = "as_typed"
_MAY_CONVERT = r"(?i)\b(?:where|having|qualify|limit|case|if|join)\b|[\w)\"](?<!select)\s*[*/]"
_NAMES_A_CURRENCY = rf"(?i)\s*(?:{CURRENCY_WORDS})[ _]?(?:code|name)?\s*"
_FIX = "Convert the amounts, or keep them apart with model.by or data.where."


class _FirstRows:
    """A sink that keeps only where each group first has each mark."""

    def __init__(self, mark_of: Callable[[pl.Series], pl.Series]) -> None:
        self._mark_of = mark_of
        self.clear()

    def clear(self) -> None:
        self.rows = pl.DataFrame(schema={"group_id": pl.UInt32, "row": pl.Int64, "mark": pl.String})

    def append(self, chunk: pl.DataFrame) -> None:
        marks = self._mark_of(as_text(chunk[_AS_TYPED]))
        both = pl.concat([self.rows, chunk.select("group_id", "row", mark=marks).drop_nulls()])
        self.rows = both.unique(["group_id", "mark"], keep="first", maintain_order=True)


def _sign(amounts: pl.Series) -> pl.Series:
    return unit_marks(amounts).list.first().replace(SYMBOL_OF)


def _code(names: pl.Series) -> pl.Series:
    return names.str.strip_chars().str.to_uppercase().replace("", None)


def currencies_to_sum(intake: Intake, has_several_signs: bool, frame: object, work: Workplace) -> list[str]:
    """Those that a total of all groups would add up, by y's signs or a currency column, unless y's unit is stated."""
    config, y = work.config, work.config.model.response
    is_summed = config.predict.totals or config.predict.scenarios or config.model.intervention
    if not (is_summed and config.model.by) or config.columns.get(y, ColumnSettings()).unit:
        return []
    columns = [name for name in intake.numbering.shared_names if re.fullmatch(_NAMES_A_CURRENCY, name)]
    if not (has_several_signs or columns):
        return []
    name, firsts = (y, _FirstRows(_sign)) if has_several_signs else (columns[0], _FirstRows(_code))
    observe(open_intake(frame, work, [ColumnRequest(_AS_TYPED, name, "label")]), firsts, work)
    return firsts.rows["mark"].unique().sort().to_list()


def check_one_currency_per_group(name: str, frame: object, work: Workplace) -> None:
    """For a column that has shown several. It reads the input again, so that other inputs pay nothing for this."""
    query = work.config.data.query
    if query and not work.config.model.by and not re.search(_MAY_CONVERT, query):
        raise DataError(f"{name} mixes several currencies, and data.query neither converts nor parts them. {_FIX}")
    intake, firsts = open_intake(frame, work, [ColumnRequest(_AS_TYPED, name, "label")]), _FirstRows(_sign)
    groups = observe(intake, firsts, work).groups
    for group_id in firsts.rows.filter(pl.col("group_id").is_duplicated())["group_id"].head(1):
        mixed = firsts.rows.filter(group_id=group_id)
        label = groups.labels()[0].filter(group_id=group_id)["label"].item()
        within = f" within {label!r}" if groups.by else ""
        raise DataError(
            f"{intake.numbering.place(mixed['row'][1])}: {name} mixes {' and '.join(mixed['mark'])}{within}. {_FIX}"
        )

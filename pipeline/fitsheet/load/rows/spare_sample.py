"""Keeps a sample of the usable rows with their spare columns, which go no further.

The pilot's own sample is drawn once the groups' sizes are known, by when these columns would have had to be stored.
"""

import re
from collections.abc import Collection
from functools import partial

import numpy as np
import polars as pl

from fitsheet.config import Config
from fitsheet.load.cells.labels import as_text, is_numeral
from fitsheet.load.cells.wordy import holds_labels
from fitsheet.load.request import ColumnRequest
from fitsheet.load.rows.categories import LevelCoder
from fitsheet.load.spare_columns import SPARE
from fitsheet.stats.algebra import GOLDEN_RATIO, Floats, Ints
from fitsheet.tables.spare import SpareLabel, SpareSample

MOST_ROWS_TRIED, _MOST_CELLS = 100_000, 2_000_000
_SAMPLE_SHARE_OF_ROOM = 0.5  # Once the figures cannot be exact, more rows would add little to them.
_LONG_GROUP = 1_000  # Longer groups are thinned before any group is passed over.
_STRETCH = 32  # Rows are taken in stretches, since those of one unit often stand together.
# The sample is cut at fixed rows, so that the size of the chunks has no say in it.
_ROWS_PER_ROUND, _CELLS_PER_ROUND = 500_000, 5_000_000
_MOST_MISSING = 0.1  # Using the column would drop these rows.
_FEWEST_ROWS_PER_LEVEL = 1.5
_LONGEST_LABEL = 200
_LAST_WORD = r"(?:^|[\W_]|(?-i:(?<=[a-z])(?=[A-Z])))(?i:{})$"
_NAMES_A_CODE = _LAST_WORD.format("id|code|key|no|nr|number")
_NAMES_A_THING = _LAST_WORD.format(
    "(?:subject|patient|person|firm|company|store|shop|branch|plant|site|school|teacher|city|state|county|country"
    r"|district|region|species|sex|gender)(?:[\W_]?(?:name|id|code))?"
)
_NAMES_A_GRADE = _LAST_WORD.format("grade|band|tier|rating|rank|level|bucket|bracket|decile|percentile|outcome|result")
_NAMES_AN_AMOUNT = _LAST_WORD.format("age|years|days|count|total|size|score|price|amount|quantity|qty|income|weight")
_NAMES_A_PERIOD = _LAST_WORD.format("year|yr|quarter|qtr|month|week|weekday|day|hour|date|period|season")


class SpareSampler:
    """All the rows of a small input. Of a large one, stretches of the long groups, and then only some groups."""

    def __init__(self, config: Config) -> None:
        self._config = config
        self._held: list[pl.DataFrame] = []
        self._round = 0
        self._share_of_groups = 1.0
        self._shares = np.zeros(0)
        """Of each group's rows."""

    def add(self, rows: pl.DataFrame) -> pl.DataFrame:
        """The rows without their spare columns."""
        if not (spare := _spare(rows)):
            return rows
        rounds = rows["row"].to_numpy() // min(_ROWS_PER_ROUND, _CELLS_PER_ROUND // len(spare))
        starts = [0, *(np.flatnonzero(np.diff(rounds)) + 1).tolist()]
        for start, stop in zip(starts, [*starts[1:], rows.height], strict=True):
            if rounds[start] > self._round and self._held:
                self._cut()
            self._round = int(rounds[start])
            self._held.append(self._drawn(rows[start:stop]))
        return rows.drop(spare)

    def sample(self, shared_names: Collection[str]) -> SpareSample:
        """Only the columns that every table has could be used."""
        if not self._held:
            return SpareSample()
        rows, names = self._cut(), {name.strip() for name in shared_names}
        shared = (rows[column] for column in _spare(rows) if column.removeprefix(SPARE) in names)
        labels = tuple(filter(None, map(self._label, shared)))
        return SpareSample(rows.drop(_spare(rows)), labels) if labels else SpareSample()

    def _drawn(self, rows: pl.DataFrame) -> pl.DataFrame:
        ids = rows["group_id"].to_numpy()
        new = np.arange(len(self._shares), int(ids.max(initial=0)) + 1)
        self._shares = np.append(self._shares, _lots(new) < self._share_of_groups)
        if self._shares.min(initial=1) == 1:
            return rows
        drawn = rows.filter(_lots(rows["row"].to_numpy() // _STRETCH) < self._shares[ids])
        # A filtered text still holds on to its whole chunk.
        return drawn.with_columns(pl.col(pl.String) + "")

    def _cut(self) -> pl.DataFrame:
        rows = pl.concat(self._held)
        room = min(MOST_ROWS_TRIED, _MOST_CELLS // len(_spare(rows)))
        if rows.height > room or self._shares.min() < 1:
            ids, lots = rows["group_id"].to_numpy(), _lots(rows["row"].to_numpy() // _STRETCH)
            while len(ids) > room * _SAMPLE_SHARE_OF_ROOM:
                self._halve(np.bincount(ids, minlength=len(self._shares)))
                is_kept = lots < self._shares[ids]
                ids, lots = ids[is_kept], lots[is_kept]
            rows = self._drawn(rows)
        self._held = [rows]
        return rows

    def _halve(self, counts: Ints) -> None:
        if counts.max() > _LONG_GROUP:
            self._shares[counts > max(_LONG_GROUP, counts.max() / 2)] /= 2
        else:
            self._share_of_groups /= 2
            self._shares[_lots(np.arange(len(counts))) >= self._share_of_groups] = 0

    def _label(self, cells: pl.Series) -> SpareLabel | None:
        """None for a column that could not be a category."""
        name, text = cells.name.removeprefix(SPARE), as_text(cells)
        if self._config.model.time and re.search(_NAMES_A_PERIOD, name):  # The checks of a series speak for these.
            return None
        distinct = text.drop_nulls().unique(maintain_order=True)
        if not 1 < len(distinct) <= len(text) / _FEWEST_ROWS_PER_LEVEL:
            return None
        codes = LevelCoder(name, self._config).codes(text)
        if codes.null_count() > _MOST_MISSING * len(codes) or (distinct.str.len_chars() > _LONGEST_LABEL).any():
            return None
        is_thing = bool(re.search(_NAMES_A_THING, name))
        may_be_amount = _numbers(distinct).count() > len(distinct) / 2
        may_be_amount &= not is_thing and not re.search(_NAMES_A_CODE, name)
        if may_be_amount and re.search(_NAMES_AN_AMOUNT, name):
            return None
        return SpareLabel(
            name,
            codes.fill_null(-1).cast(pl.Int64).to_numpy(),
            numbers=_numbers(text).to_numpy() if may_be_amount else None,
            is_named_a_thing=is_thing,
            is_named_a_grade=bool(re.search(_NAMES_A_GRADE, name)),
            needs_listing=partial(_needs_listing, name, text, self._config),
        )


def _needs_listing(name: str, text: pl.Series, config: Config) -> bool:
    is_worded = holds_labels(text, ColumnRequest(name, name, "measure"), config.data)
    return not is_worded or bool(is_numeral(text.unique()).any())


def _spare(rows: pl.DataFrame) -> list[str]:
    return [column for column in rows.columns if column.startswith(SPARE)]


def _numbers(text: pl.Series) -> pl.Series:
    return text.str.strip_chars().cast(pl.Float64, strict=False)


def _lots(numbers: Ints) -> Floats:
    """From 0 to 1."""
    spread = numbers * GOLDEN_RATIO
    return np.asarray(spread - np.floor(spread))

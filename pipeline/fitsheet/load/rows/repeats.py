"""Finds keys that come twice, in bounded memory."""

from collections.abc import Callable, Iterator
from functools import cached_property

import polars as pl

from fitsheet.execution.spool import Spool, scan, split
from fitsheet.load.remarks import counted
from fitsheet.load.workplace import Workplace
from fitsheet.tables.dataset import Note

_BYTES_PER_ROW = 200  # While the repeats are sought.
_HELD_SHARE_OF_MEMORY = 0.08  # A key and its row number take 16 of those bytes.


class KeyedRows:
    """Rows with a hash in `key`. They are all added before any is asked for."""

    def __init__(self, work: Workplace) -> None:
        self._memory = work.memory
        self._spool = Spool(work.scratch, int(work.memory * _HELD_SHARE_OF_MEMORY))
        self.height = 0

    def add(self, rows: pl.DataFrame) -> None:
        self._spool.append(rows)
        self.height += rows.height

    @cached_property
    def rows(self) -> pl.LazyFrame:
        return scan(self._spool.kept)

    def parts(self) -> Iterator[pl.DataFrame]:
        """All the rows, in parts that fit in memory and each hold every row of their keys."""
        if folder := self._spool.spill_folder:
            part_count = self.height * _BYTES_PER_ROW // self._memory + 1
            for part in split(self.rows, pl.col("key") % part_count, folder).values():
                yield scan(part).collect()
        elif self.height:
            yield self.rows.collect()


class Repeats:
    """Ids that a group has twice."""

    def __init__(self, work: Workplace) -> None:
        self._model = work.config.model
        self._keys = KeyedRows(work)

    def add(self, rows: pl.DataFrame) -> None:
        named = rows.filter(pl.col("row_label").is_not_null())
        self._keys.add(named.select("row", key=pl.struct("group_id", "row_label").hash()))

    def notes(self, place: Callable[[int], str]) -> list[Note]:
        count, first = 0, []
        for part in self._keys.parts():
            repeated = part.filter(~pl.col("key").is_first_distinct())["row"]
            count += len(repeated)
            first += repeated.head(1).to_list()
        if not count:
            return []
        model = self._model
        text = (
            f"{model.id} repeats an earlier value{' of its group' if model.by else ''} in {counted(count, 'row')}, "
            f"first at {place(min(first))}. All were used. If they are duplicates, remove them with SELECT DISTINCT in "
            "`data.query`; if not, choose another `model.id`."
        )
        return [Note(text, True, gist="some records may have been counted twice")]

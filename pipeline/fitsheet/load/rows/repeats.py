"""Finds ids that a group has twice, in bounded memory."""

from collections.abc import Callable

import polars as pl

from fitsheet.execution.spool import Spool, scan, split
from fitsheet.load.remarks import counted
from fitsheet.load.workplace import Workplace
from fitsheet.tables.dataset import Note

_BYTES_PER_ROW = 200  # While the repeats are sought.
_HELD_SHARE_OF_MEMORY = 0.08  # A key and its row number take 16 of those bytes.


class Repeats:
    def __init__(self, work: Workplace) -> None:
        self._work = work
        self._keys = Spool(work.scratch, int(work.memory * _HELD_SHARE_OF_MEMORY))
        self._rows = 0

    def add(self, rows: pl.DataFrame) -> None:
        named = rows.filter(pl.col("row_label").is_not_null())
        self._keys.append(named.select("row", key=pl.struct("group_id", "row_label").hash()))
        self._rows += named.height

    def notes(self, place: Callable[[int], str]) -> list[Note]:
        if not self._rows:
            return []
        parts = [self._keys.kept]
        if folder := self._keys.spill_folder:
            part_count = self._rows * _BYTES_PER_ROW // self._work.memory + 1
            parts = [*split(scan(self._keys.kept), pl.col("key") % part_count, folder).values()]
        count, first = 0, []
        for part in parts:
            repeated = scan(part).collect().filter(~pl.col("key").is_first_distinct())["row"]
            count += len(repeated)
            first += repeated.head(1).to_list()
        if not count:
            return []
        model = self._work.config.model
        text = (
            f"{model.id} repeats an earlier value{' of its group' if model.by else ''} in {counted(count, 'row')}, "
            f"first at {place(min(first))}. All were used. If they are duplicates, remove them with SELECT DISTINCT in "
            "`data.query`; if not, choose another `model.id`."
        )
        return [Note(text, True)]

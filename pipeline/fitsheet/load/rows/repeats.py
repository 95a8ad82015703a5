"""Finds ids that a group has twice, in bounded memory."""

from collections.abc import Callable

import polars as pl

from fitsheet.load.remarks import counted
from fitsheet.load.workplace import Workplace
from fitsheet.tables.dataset import Note

_BYTES_PER_ROW = 200


class Repeats:
    def __init__(self, work: Workplace) -> None:
        self._work = work
        self._parts: list[pl.LazyFrame] = []
        self._rows = 0

    def add(self, rows: pl.DataFrame) -> None:
        keys = rows.filter(pl.col("row_label").is_not_null()).select(
            "row", key=pl.struct("group_id", "row_label").hash()
        )
        self._rows += keys.height
        if self._rows * _BYTES_PER_ROW < self._work.memory:
            self._parts.append(keys.lazy())
        else:
            keys.write_ipc(path := self._work.new_path(".arrow"))
            self._parts.append(pl.scan_ipc(path, glob=False))

    def notes(self, place: Callable[[int], str]) -> list[Note]:
        if not self._parts:
            return []
        passes = self._rows * _BYTES_PER_ROW // self._work.memory + 1
        count, first = 0, []
        for remainder in range(passes):
            keys = pl.concat(part.filter(pl.col("key") % passes == remainder).collect() for part in self._parts)
            repeated = keys.filter(~pl.col("key").is_first_distinct())["row"]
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

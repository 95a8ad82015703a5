"""The one way that a table too long for memory waits on disk: Parquet files under the scratch folder."""

from collections.abc import Iterator
from pathlib import Path
from uuid import uuid4

import polars as pl

Kept = pl.DataFrame | list[Path]
"""A table, held or in files. In files it is small enough to send to any worker."""

_BYTES_PER_TEXT = 16  # Polars' estimate counts a text's characters but not its view.
ROWS_BUFFERED_PER_PART = 16_384
"""What `split` holds of each part before it writes."""


def keep(frame: pl.DataFrame, folder: Path | None) -> Kept:
    """The frame itself without a folder."""
    return frame if folder is None else [_write(frame, folder)]


def scan(kept: Kept) -> pl.LazyFrame:
    if isinstance(kept, pl.DataFrame):
        return kept.lazy()
    return pl.scan_parquet(kept, glob=False, hive_partitioning=False)


def split(rows: pl.LazyFrame, part: pl.Expr, folder: Path) -> dict[int, list[Path]]:
    """The files of each part that has rows, by its number. It is one pass, and each part keeps its order."""
    folder = folder / uuid4().hex
    folder.mkdir(parents=True)
    rows.with_columns(part=part).sink_parquet(
        pl.PartitionBy(folder, key="part", include_key=False),
        compression="uncompressed",
        statistics=False,
        row_group_size=ROWS_BUFFERED_PER_PART,
    )
    return {int(each.name.removeprefix("part=")): sorted(each.iterdir()) for each in folder.iterdir()}


class Spool:
    """Chunks in the order they came: all in memory below `limit` bytes, and else each in a file in `folder`."""

    def __init__(self, folder: Path, limit: int = 0) -> None:
        self.folder = folder
        self.files: list[Path] = []
        self._limit = limit
        self._held: list[pl.DataFrame] = []
        self._bytes = 0

    @property
    def spill_folder(self) -> Path | None:
        """Where other tables of this length belong; None if they fit in memory."""
        return self.folder if self.files else None

    @property
    def kept(self) -> Kept:
        """All the chunks as one table. There must be at least one."""
        return list(self.files) or pl.concat(self._held)

    def append(self, chunk: pl.DataFrame) -> None:
        self._held.append(chunk)
        self._bytes += int(chunk.estimated_size()) + _BYTES_PER_TEXT * chunk.dtypes.count(pl.String()) * chunk.height
        if self.files or self._bytes >= self._limit:
            self.spill()

    def spill(self) -> None:
        self.files += [_write(chunk, self.folder) for chunk in self._held]
        self._held = []

    def drain(self) -> Iterator[pl.DataFrame]:
        """Each chunk once, which then takes no more room."""
        while self._held:
            yield self._held.pop(0)
        while self.files:
            chunk = scan(self.files[:1]).collect()
            self.files.pop(0).unlink()
            yield chunk

    def clear(self) -> None:
        for path in self.files:
            path.unlink()
        self.files, self._held, self._bytes = [], [], 0


def _write(frame: pl.DataFrame, folder: Path) -> Path:
    """Names are unique, so a task that is run again cannot spoil a file."""
    path = folder / f"{uuid4().hex}.parquet"
    folder.mkdir(parents=True, exist_ok=True)
    frame.write_parquet(path, compression="uncompressed", statistics=False)
    return path

"""The runs kept in an output folder, and their order."""

import math
from dataclasses import dataclass
from datetime import datetime
from pathlib import Path

from fitsheet.errors import UnreadableRunError
from fitsheet.publish.record import Record, read_record

RUNS, LATEST = "runs", "latest"


@dataclass(frozen=True)
class StoredRun:
    folder: Path
    record: Record


@dataclass(frozen=True)
class History:
    runs: tuple[StoredRun, ...]
    """The readable runs, oldest first. A backfill stands where its data end, not where it was made."""
    unreadable: dict[Path, str]
    """Why each of the other folders cannot be read."""
    latest: Path | None
    """Where `latest` leads, readable or not."""

    def run_in(self, folder: Path | None) -> StoredRun | None:
        return next((run for run in self.runs if run.folder == folder), None)

    def precedes_latest(self, as_of: float | None, data_end: float | None) -> bool:
        """Whether a new run is a backfill: made as of a date that `latest` has already passed."""
        newest = self.run_in(self.latest) or (self.runs[-1] if self.runs else None)
        return newest is not None and _passed(newest.record, as_of, data_end)

    def up_to(self, as_of: float | None, data_end: float | None) -> tuple[StoredRun, ...]:
        """The runs that a backfill follows, oldest first."""
        return tuple(run for run in self.runs if not _passed(run.record, as_of, data_end))


def _passed(record: Record, as_of: float | None, data_end: float | None) -> bool:
    if as_of is None:
        return False
    if record.as_of is not None:
        return record.as_of > as_of
    return record.data_end is not None and data_end is not None and record.data_end > data_end


def _place(run: StoredRun) -> tuple[float, datetime]:
    return (-math.inf if run.record.data_end is None else run.record.data_end, run.record.created)


def read_history(output: Path) -> History:
    """Needs no lock: a folder appears under runs/ only when it is complete."""
    link = output / LATEST
    latest = output / link.readlink() if link.is_symlink() else link if link.is_dir() else None
    folders = {path for path in (output / RUNS).glob("*") if path.is_dir()} | ({latest} if latest else set())
    runs, unreadable = [], {}
    for folder in sorted(folders):
        try:
            runs.append(StoredRun(folder, read_record(folder)))
        except UnreadableRunError as error:
            unreadable[folder] = str(error)
    return History(tuple(sorted(runs, key=_place)), unreadable, latest)

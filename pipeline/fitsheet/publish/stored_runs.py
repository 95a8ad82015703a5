"""The runs kept in an output folder, and their order."""

import math
from dataclasses import dataclass
from datetime import datetime
from pathlib import Path

from fitsheet.errors import UnreadableRunError
from fitsheet.publish.checksums import checksum
from fitsheet.publish.record import Period, Record, read_record

RUNS, LATEST = "runs", "latest"


@dataclass(frozen=True)
class StoredRun:
    folder: Path
    record: Record

    def of_response(self, name: str) -> "StoredRun":
        return StoredRun(self.folder, self.record.of_response(name))

    def is_as_written(self, path: Path) -> bool:
        """By its size and, if one was recorded, its checksum."""
        name = path.relative_to(self.folder).as_posix()
        if path.stat().st_size != self.record.files.get(name):
            return False
        return name not in self.record.checksums or checksum(path) == self.record.checksums[name]


@dataclass(frozen=True)
class StoredRuns:
    runs: tuple[StoredRun, ...]
    """The readable runs, oldest first."""
    unreadable: dict[Path, str]
    """Why each of the other folders cannot be read."""
    latest: Path | None
    """Where `latest` leads, readable or not."""

    def run_in(self, folder: Path | None) -> StoredRun | None:
        return next((run for run in self.runs if run.folder == folder), None)

    def precedes_latest(self, period: Period) -> bool:
        """Whether a new run is a backfill: made as of a date that `latest` has already passed."""
        newest = self.run_in(self.latest) or (self.runs[-1] if self.runs else None)
        return newest is not None and newest.record.period.has_passed(period)

    def up_to(self, period: Period) -> tuple[StoredRun, ...]:
        """The runs that a backfill follows, oldest first."""
        return tuple(run for run in self.runs if not run.record.period.has_passed(period))


def _in_order(runs: list[StoredRun]) -> tuple[StoredRun, ...]:
    """As they were made, but with each backfill just before the first run that has passed its date."""
    regular = sorted((run.record for run in runs if not run.record.is_backfill), key=lambda record: record.created)

    def place(run: StoredRun) -> tuple[datetime, float, datetime]:
        record = run.record
        if not record.is_backfill:
            return record.created, math.inf, record.created
        follower = next((other for other in regular if other.period.has_passed(record.period)), record)
        return follower.created, record.period.as_of or 0, record.created

    return tuple(sorted(runs, key=place))


def read_history(output: Path) -> StoredRuns:
    """Needs no lock: a folder appears under runs/ only when it is complete."""
    link = output / LATEST
    latest = link if link.is_dir() else None
    if link.is_symlink():
        latest = output / link.readlink()
    folders = {path for path in (output / RUNS).glob("*") if path.is_dir()} | ({latest} if latest else set())
    runs, unreadable = [], {}
    for folder in sorted(folders):
        try:
            runs.append(StoredRun(folder, read_record(folder)))
        except UnreadableRunError as error:
            unreadable[folder] = str(error)
    return StoredRuns(_in_order(runs), unreadable, latest)

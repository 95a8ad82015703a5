"""Moves a finished run into the output folder so that no failure can leave `latest` incomplete.

latest -> runs/<id>   a link, replaced in one step
runs/<id>/            complete runs, never changed
.fitsheet/            the lock, and the work of the run in progress
"""

import filecmp
import os
import shutil
from collections.abc import Iterator
from contextlib import AbstractContextManager, contextmanager, suppress
from dataclasses import dataclass, field
from datetime import datetime
from pathlib import Path
from typing import IO

from filelock import FileLock, Timeout

from fitsheet.errors import BusyError, ConfigError, SystemFaultError, UnreadableRunError
from fitsheet.publish.checksums import Checksum, checksum, written_through
from fitsheet.publish.ownership import may_prune
from fitsheet.publish.record import RECORD_FILE, Record, read_record
from fitsheet.publish.stored_runs import LATEST, RUNS, StoredRun, read_history

_PRIVATE = ".fitsheet"
_ELSEWHERE = "Move it away, or choose another folder with --output."


@dataclass(frozen=True)
class OutputFolder:
    """An output folder whose lock is held."""

    path: Path
    _streamed: dict[str, Checksum] = field(default_factory=dict)

    @property
    def work(self) -> Path:
        return self.path / _PRIVATE / "work"

    @property
    def draft(self) -> Path:
        """Where the run's files are written."""
        return self.work / "draft"

    @property
    def scratch(self) -> Path:
        return self.work / "scratch"

    def new_id(self, created: datetime) -> str:
        """Past every other of the same second. A pruned run's name is not free: its readers were sent that run."""
        stamp = f"{created:%Y-%m-%dT%H%M%SZ}"
        endings = [path.name.removeprefix(stamp).removeprefix("-") for path in (self.path / RUNS).glob(f"{stamp}*")]
        if not endings:
            return stamp
        return f"{stamp}-{max(int(ending) if ending.isdecimal() else 1 for ending in endings) + 1}"

    def write(self, name: str, content: bytes) -> None:
        path = self.draft / name
        path.parent.mkdir(exist_ok=True)
        path.write_bytes(content)

    def stream(self, name: str) -> AbstractContextManager[IO[bytes]]:
        """For a file that is too large to hand over whole."""
        self._streamed[name] = Checksum()
        return written_through(self.draft / name, self._streamed[name])

    def seal(self) -> dict[str, int]:
        """Put the draft's files on disk, and give their sizes by name."""
        paths = sorted(self.draft.rglob("*"))
        for path in paths:
            _sync(path)
        return {path.relative_to(self.draft).as_posix(): path.stat().st_size for path in paths if path.is_file()}

    def publish(self, record: Record) -> StoredRun:
        """Keep the sealed draft. All that needs disk space comes first, so a full disk publishes nothing."""
        tables = sorted([*self.draft.glob("*.parquet"), *self.draft.glob("*.json")])
        checksums = {path.name: str(self._streamed.get(path.name) or checksum(path)) for path in tables}
        record = record.model_copy(update={"checksums": checksums})
        self.write(RECORD_FILE, record.model_dump_json(indent=2).encode() + b"\n")
        _sync(self.draft / RECORD_FILE)
        _sync(self.draft)
        link = self._link_to(record.run_id)
        folder = self._keep(self.draft, record.run_id)
        if not record.is_backfill:
            self._set_latest(link)
        return StoredRun(folder, record)

    def prune(self, keep: int, newest: StoredRun) -> list[str]:
        """Delete what was made before the last `keep` runs. Gives what failed.

        Backfills do not count towards `keep` and delete nothing, so a batch of them lasts as long as the next run.
        """
        if newest.record.is_backfill:
            return []
        others = [
            run
            for run in read_history(self.path).runs
            if run.folder.name == run.record.run_id and not run.folder.is_symlink()
            if run.folder != newest.folder and may_prune(run.record, newest.record)
        ]
        # The new run comes last even if the clock was put back.
        ours = [*sorted(others, key=lambda run: run.record.created), newest]
        counted = [place for place, run in enumerate(ours) if not run.record.is_backfill]
        if len(counted) < keep:
            return []
        troubles = []
        for run in ours[: counted[-keep]]:
            try:
                self._delete(run)
            except OSError as error:
                troubles.append(f"The old run in {run.folder} could not be deleted: {error.strerror}.")
        return troubles

    def _delete(self, run: StoredRun) -> None:
        record_file = run.folder / RECORD_FILE
        present = [path for path in run.folder.rglob("*") if path.is_symlink() or not path.is_dir()]
        written = [path for path in present if not path.is_symlink() and run.is_as_written(path)]
        if len(written) + 1 == len(present):
            run.folder.rename(self.work / run.folder.name)  # In one step, so a kill leaves no half of a run.
            return
        for path in [*written, record_file]:
            path.unlink()

    def _link_to(self, run_id: str) -> Path:
        link = self.work / LATEST
        link.symlink_to(Path(RUNS, run_id), target_is_directory=True)
        return link

    def _keep(self, source: Path, run_id: str) -> Path:
        (self.path / RUNS).mkdir(exist_ok=True)
        folder = source.rename(self.path / RUNS / run_id)
        _sync(folder.parent)
        return folder

    def _set_latest(self, link: Path) -> None:
        link.replace(self.path / LATEST)
        _sync(self.path)

    def prepare(self) -> None:
        """Clear what a dead run left, and fail now on anything that would stop us publishing."""
        if self.work.exists():
            shutil.rmtree(self.work)
        for folder in (self.draft, self.scratch):
            folder.mkdir(parents=True)
        try:
            self._link_to("probe").unlink()
        except PermissionError as error:
            raise SystemFaultError(
                f"{self.path} cannot hold a symbolic link, which `latest` must be to change in one step. "
                "Write to a local or NFS disk with --output, and copy the report from there."
            ) from error
        runs, latest = self.path / RUNS, self.path / LATEST
        if os.path.lexists(runs) and not runs.is_dir():
            raise ConfigError(f"{runs} is not a folder, and fitsheet keeps its runs there. {_ELSEWHERE}")
        if latest.is_symlink():
            if latest.readlink().parent != Path(RUNS):
                self._relink(latest)
        elif latest.exists():
            self._adopt(latest)

    def _relink(self, latest: Path) -> None:
        """Accept a link that was pointed at one of our runs by its full path, as in a rollback by hand."""
        target = latest.resolve()
        if target.parent != (self.path / RUNS).resolve():
            raise ConfigError(f"{latest} is a link that fitsheet did not make, so it is left alone. {_ELSEWHERE}")
        self._set_latest(self._link_to(target.name))

    def _adopt(self, latest: Path) -> None:
        """Zip files and cloud copies turn the link into a folder. Keep that run, and make the link again."""
        try:
            record = read_record(latest)
        except UnreadableRunError as error:
            raise ConfigError(
                f"{latest} is not a run that this fitsheet can read, so it is left alone. {_ELSEWHERE}"
            ) from error
        twin = self.path / RUNS / Path(record.run_id).name
        is_copy = twin.is_dir() and _same_files(latest, twin)
        run_id = twin.name if is_copy or not os.path.lexists(twin) else self.new_id(record.created)
        link = self._link_to(run_id)
        if is_copy:
            latest.rename(self.work / "copy")
        else:
            self._keep(latest, run_id)
        self._set_latest(link)


def _same_files(one: Path, other: Path) -> bool:
    names = [path.relative_to(one) for path in one.rglob("*") if not path.is_dir()]
    return len(filecmp.cmpfiles(one, other, names, shallow=False)[0]) == len(names)


def _sync(path: Path) -> None:
    descriptor = os.open(path, os.O_RDONLY)
    try:
        os.fsync(descriptor)
    finally:
        os.close(descriptor)


@contextmanager
def hold(output: Path) -> Iterator[OutputFolder]:
    """Lock the folder for one run. The kernel frees the lock when its process dies."""
    try:
        (output / _PRIVATE).mkdir(parents=True, exist_ok=True)
    except (NotADirectoryError, FileExistsError) as error:
        raise ConfigError(f"{output} cannot be the output folder, as a file is in the way. {_ELSEWHERE}") from error
    lock = FileLock(output / _PRIVATE / "lock", blocking=False)
    try:
        lock.acquire()
    except Timeout:
        raise BusyError(
            f"Another run is writing to {output}, or sending from it. Try again when it has finished, "
            "or choose another --output."
        ) from None
    folder = OutputFolder(output)
    try:
        folder.prepare()
        yield folder
    finally:
        with suppress(OSError):  # The next run clears what is left.
            shutil.rmtree(folder.work)
        lock.release()

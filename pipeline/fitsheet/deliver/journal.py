"""The record of deliveries. It lies beside the runs, which never change, and is written under their lock.

Each line is an `Entry`, and the last for a reader and a run says how that message stands.
"""

import os
from collections.abc import Container, Iterable
from datetime import date
from pathlib import Path
from typing import Literal

from pydantic import AwareDatetime, BaseModel, ValidationError

from fitsheet.errors import SystemFaultError

JOURNAL_FILE = "deliveries.jsonl"  # Not hidden, as CI artifacts leave hidden files out.

State = Literal["owed", "sending", "sent", "unsure"]
"""`sending` is written just before the step that cannot be taken back. Found later, it means a kill at that step."""


class News(BaseModel):
    run_id: str
    day: date
    lines: tuple[str, ...]


class Entry(BaseModel):
    time: AwareDatetime
    run_id: str
    state: State
    group: str | None
    listed_at: str
    """Where the config or the recipients file names the reader."""
    reader: str
    """A hash of the address and the group."""
    fingerprint: str
    run_created: AwareDatetime
    news: tuple[News, ...] = ()
    """What the reader has missed, until it is sent. It outlives the run, which may be pruned."""


class Journal:
    def __init__(self, output: Path) -> None:
        self._path = output / JOURNAL_FILE
        self._readers: dict[str, dict[str, Entry]] = {}
        self._groups: dict[str, None] = {}
        content = self._path.read_bytes() if self._path.exists() else b""
        *lines, _torn_by_a_kill = content.split(b"\n")
        for number, line in enumerate(lines, 1):
            try:
                self._note(Entry.model_validate_json(line))
            except ValidationError:
                raise SystemFaultError(
                    f"{self._path}, line {number}, is damaged, so it is not known who has had the report. "
                    "Delete that line; its reader may then get the report again."
                ) from None

    @property
    def groups(self) -> list[str]:
        """Every `split_by` value that has had a reader."""
        return list(self._groups)

    def of(self, reader: str) -> list[Entry]:
        """One for each run, oldest first."""
        return list(self._readers.get(reader, {}).values())

    def add(self, entries: Iterable[Entry]) -> None:
        """They are on disk when this returns. Call `rewrite` first, which mends a torn last line."""
        entries = list(entries)
        _write(self._path, "ab", entries)
        for entry in entries:
            self._note(entry)

    def rewrite(self, kept_runs: Container[str]) -> None:
        """With one line for each message of the kept runs, and each reader's last and last sent."""
        kept = []
        for reader in self._readers:
            entries = self.of(reader)
            sent = [entry for entry in entries if entry.state == "sent"]
            kept += [entry for entry in entries if entry.run_id in kept_runs or entry in (entries[-1], *sent[-1:])]
        draft = self._path.with_name(f".{JOURNAL_FILE}")
        _write(draft, "wb", kept)
        draft.replace(self._path)
        folder = os.open(self._path.parent, os.O_RDONLY)
        try:
            os.fsync(folder)
        finally:
            os.close(folder)

    def _note(self, entry: Entry) -> None:
        runs = self._readers.setdefault(entry.reader, {})
        runs.pop(entry.run_id, None)
        runs[entry.run_id] = entry
        if entry.group is not None:
            self._groups[entry.group] = None


def _write(path: Path, mode: str, entries: Iterable[Entry]) -> None:
    with path.open(mode) as file:
        file.writelines(entry.model_dump_json(exclude_defaults=True).encode() + b"\n" for entry in entries)
        file.flush()
        os.fsync(file.fileno())

"""Whose an output folder is. Each run records its config's place, so the claim travels with any copy of the runs."""

import os
import subprocess
from pathlib import Path
from typing import Any

from fitsheet.config import Config
from fitsheet.config.model import response_names
from fitsheet.errors import ConfigError
from fitsheet.publish.record import Owner, Record
from fitsheet.publish.stored_runs import StoredRuns, read_history

_INPUT_KEYS = ("path", "database", "query", "where")
_GIT_SECONDS = 20


def owner_of(config: Config, output: Path, record: Record) -> Owner | None:
    """For the new run. None for settings that come from no file."""
    if config.origin.file is None:
        return None
    file, last = _located(config.origin.file), _last_claim(read_history(output))
    lineage = record.run_id
    if last and last.owner and (config.history.take_over or _is_surely_same(file, output, record, last)):
        lineage = last.owner.lineage
    return Owner(from_output=os.path.relpath(file, output.resolve()), from_start=os.path.relpath(file), lineage=lineage)


def require_own_folder(config: Config, output: Path, history: StoredRuns) -> None:
    """Refuse a folder whose runs another config made. One in which no run names its config is anybody's."""
    last = _last_claim(history)
    if last is None or config.history.take_over or _may_follow(config, output, history, last):
        return
    raise ConfigError(
        f"{output} holds the runs of another config, {_config_of(last, output)}, so it is left alone. Choose another "
        "folder with --output. If this config is to carry on from those runs, pass --set history.take_over=true once."
    )


def other_owner(file: Path, output: Path, history: StoredRuns) -> Path | None:
    """The config that made the folder's runs, if it is still there and is not this one."""
    last = _last_claim(history)
    if last is None:
        return None
    ours, theirs = _located(file), _config_of(last, output)
    return theirs if theirs.exists() and ours != theirs and not _are_clones(ours, theirs) else None


def may_prune(record: Record, newest: Record) -> bool:
    """Where either names no config, the folder may have been shared, so they must be about the same thing."""
    if record.owner and newest.owner:
        return record.owner.lineage == newest.owner.lineage
    return _subject(record.config) == _subject(newest.config)


def _may_follow(config: Config, output: Path, history: StoredRuns, last: Record) -> bool:
    has_same_subject = _subject(config.redacted()) == _subject(last.config)
    if config.origin.file is None:
        return has_same_subject
    ours, theirs = _located(config.origin.file), _config_of(last, output)
    if theirs.exists():
        return other_owner(ours, output, history) is None
    assert last.owner
    is_called_alike = os.path.relpath(ours) == last.owner.from_start
    if theirs.parent.exists():  # It was renamed, or the output folder moved. Else the same paths lead to other data.
        return has_same_subject and (ours.parent == theirs.parent or is_called_alike)
    return has_same_subject or is_called_alike  # The checkout may have moved.


def _is_surely_same(file: Path, output: Path, record: Record, last: Record) -> bool:
    """For a config that may follow. One that has moved looks just like the neighbour of one that was deleted."""
    fingerprints = [[each.fingerprint for each in run.inputs] for run in (record, last)]
    has_same_files = any(fingerprints[0]) and fingerprints[0] == fingerprints[1]
    theirs = _config_of(last, output)
    return theirs.exists() or theirs.parent == file.parent or has_same_files


def _last_claim(history: StoredRuns) -> Record | None:
    claims = [run.record for run in history.runs if run.record.owner]
    return max(claims, key=lambda record: record.created, default=None)


def _config_of(record: Record, output: Path) -> Path:
    assert record.owner
    return _located(output.resolve() / record.owner.from_output)


def _located(file: Path) -> Path:
    """Links to one file from two folders are two configs, as their relative paths lead to different data."""
    return file.parent.resolve() / file.name


def _subject(settings: dict[str, Any]) -> list[object]:
    """The input and y. A stored config may be of any release, so only keys that all have are read."""
    data = settings.get("data", {})
    sources = {name: [one.get(key) for key in _INPUT_KEYS] for name, one in data.get("sources", {}).items()}
    return [sorted(response_names(settings["model"])), sources, *(data.get(key) for key in _INPUT_KEYS)]


def _are_clones(one: Path, other: Path) -> bool:
    """Whether they are the same file of two checkouts of one repository. A shallow clone lacks the first commit."""

    def agree(*question: str) -> bool:
        answer = _git(one.parent, *question)
        return bool(answer) and answer == _git(other.parent, *question)

    if one.name != other.name or not agree("rev-parse", "--is-inside-work-tree", "--show-prefix"):
        return False
    return agree("rev-list", "--max-parents=0", "HEAD") or agree("config", "--get", "remote.origin.url")


def _git(folder: Path, *arguments: str) -> bytes:
    """Empty if git is missing or has no answer."""
    try:
        return subprocess.check_output(["git", *arguments], cwd=folder, stderr=subprocess.DEVNULL, timeout=_GIT_SECONDS)
    except (OSError, subprocess.SubprocessError):
        return b""

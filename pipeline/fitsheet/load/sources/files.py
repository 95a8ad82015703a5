"""Finds the files that a `path` names."""

import hashlib
import os
import re
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, field
from fnmatch import fnmatchcase
from pathlib import Path
from urllib.parse import unquote

from fitsheet.config.problems import did_you_mean
from fitsheet.errors import DataError
from fitsheet.load.sources.selection import (
    LOG_FOLDERS,
    Selection,
    check_no_table_log,
    chosen_names,
    is_glob,
    is_hidden,
    listing_root,
    wildcard_parts,
)
from fitsheet.tables.dataset import InputFile

_HASHED_WHOLE = 32 << 20
_SAMPLES, _SAMPLE_SIZE = 256, 64 << 10


@dataclass
class File:
    path: Path
    """Where it lies on this machine."""
    name: str
    """As the config spells it, without secrets."""
    modified: float | None
    passed_over: tuple[str, ...] = ()
    """What else its folder or glob held."""
    _found_as: tuple[int, ...] | None = field(init=False)

    def __post_init__(self) -> None:
        self._found_as = _version(self.path)

    @property
    def partitions(self) -> dict[str, str | None]:
        """The values in hive-style folder names, such as `region=North`."""
        pairs = (
            unquote(folder).partition("=") for folder in self.name.split("/")[:-1] if re.match(r"[\w% ]+=", folder)
        )
        return {key: None if value == "__HIVE_DEFAULT_PARTITION__" else value for key, _, value in pairs}

    def described(self) -> InputFile:
        """A large file's fingerprint covers its size and evenly spaced samples, so that it costs no second read."""
        size = self.path.stat().st_size
        with self.path.open("rb") as file:
            if size <= _HASHED_WHOLE:
                return InputFile(self.name, size, self.modified, f"sha256:{hashlib.sha256(file.read()).hexdigest()}")
            digest = hashlib.sha256(str(size).encode())
            for sample in range(_SAMPLES + 1):
                file.seek((size - _SAMPLE_SIZE) * sample // _SAMPLES)
                digest.update(file.read(_SAMPLE_SIZE))
        return InputFile(self.name, size, self.modified, f"sampled-sha256:{digest.hexdigest()}")

    @contextmanager
    def unchanged(self) -> Iterator[None]:
        """Refuses a file that is no longer as it was found, as that also explains any failure to read it."""
        try:
            yield
        except Exception:
            self.check_version()
            raise
        self.check_version()

    def check_version(self) -> None:
        if _version(self.path) != self._found_as:
            raise DataError(f"{self.name} changed while it was being read. Run again once it has been written.")


def _version(path: Path) -> tuple[int, ...] | None:
    try:
        status = path.stat()
    except FileNotFoundError:
        return None
    return status.st_ino, status.st_size, status.st_mtime_ns, status.st_ctime_ns


def local_files(typed: str, folder: Path, place: str) -> Iterator[File]:
    """A name that exists is taken as it is, whatever brackets it holds; only otherwise is it a glob."""
    pattern = os.path.expanduser(typed)  # noqa: PTH111 - Path's raises for an unknown user
    try:
        if not (folder / pattern).exists() and (folder / pattern.replace("\\", "/")).exists():
            pattern = pattern.replace("\\", "/")
        path = folder / pattern
        if path.is_dir():
            selection = _listed(f"{pattern.rstrip('/')}/", folder, place)
        elif path.exists():
            selection = Selection([pattern], ())
        elif is_glob(pattern):
            selection = _listed(pattern, folder, place)
        else:
            beside = [file.name for file in path.parent.glob("*")]
            raise DataError(
                f"{place}: there is no file {path}{did_you_mean(path.name, beside) or '.'} "
                "Paths are relative to the config file."
            )
        names = [name for name in selection.taken if (folder / name).is_file()]
        if not names:
            raise DataError(f"{place}: no data file matches {path}. Paths are relative to the config file.")
        for name in names:
            (folder / name).open("rb").close()
            yield File(folder / name, name, (folder / name).stat().st_mtime, selection.passed_over)
    except (OSError, ValueError) as error:
        raise DataError(f"{place}: cannot read {typed}: {error}") from None


def _listed(pattern: str, folder: Path, place: str) -> Selection:
    root = listing_root(pattern)
    if not (folder / root).is_dir():
        return Selection([], ())
    selection = chosen_names(pattern, _names_under(folder / root, root, wildcard_parts(pattern)), place)
    if any(name.endswith(".parquet") for name in selection.taken):  # It may be one partition of a table.
        logs = [parent / name for parent in (folder / root).resolve().parents for name in LOG_FOLDERS]
        check_no_table_log([path.as_posix() for log in logs if log.is_dir() for path in (log, *log.glob("*"))], place)
    return selection


def _names_under(path: Path, prefix: str, parts: Sequence[str], above: tuple[Path, ...] = ()) -> Iterator[str]:
    """As an object store would list them. A folder that can hold no match is named, but not entered."""
    above = (*above, path.resolve())
    for entry in path.iterdir():
        if not entry.is_dir():
            yield prefix + entry.name
            continue
        yield f"{prefix}{entry.name}/"
        level = len(above) - 1
        may_match = "**" in parts[: level + 1] or (level < len(parts) - 1 and fnmatchcase(entry.name, parts[level]))
        is_open = not is_hidden(entry.name, parts) and entry.name != "lost+found" and entry.resolve() not in above
        if may_match and is_open:
            yield from _names_under(entry, f"{prefix}{entry.name}/", parts, above)

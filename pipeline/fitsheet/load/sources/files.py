"""Finds the files that a `path` names."""

import glob
import hashlib
import os
import re
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path
from urllib.parse import unquote

from fitsheet.config.problems import did_you_mean
from fitsheet.errors import DataError
from fitsheet.tables.dataset import InputFile

_DATA_FILE = re.compile(r"(?i)\.(csv|tsv|txt|parquet|pq|jsonl?|ndjson|xls[xmb]?|ods)(\.(gz|bz2|xz|zst|zip))?$")
_HASHED_WHOLE = 32 << 20
_SAMPLES, _SAMPLE_SIZE = 256, 64 << 10


@dataclass(frozen=True)
class File:
    path: Path
    """Where it lies on this machine."""
    name: str
    """As the config spells it, without secrets."""
    modified: float | None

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


def is_data_name(relative: str) -> bool:
    """Whether a file in a folder is data, and not such as `_SUCCESS` or a writer's unfinished `_temporary/` part."""
    parts = relative.split("/")
    return bool(_DATA_FILE.search(relative)) and not any(p.startswith((".", "_", "~$")) and "=" not in p for p in parts)


def local_files(typed: str, folder: Path, place: str) -> Iterator[File]:
    """A name that exists is taken as it is, whatever brackets it holds; only otherwise is it a glob."""
    pattern = os.path.expanduser(typed)  # noqa: PTH111 - Path's raises for an unknown user
    try:
        if not (folder / pattern).exists() and (folder / pattern.replace("\\", "/")).exists():
            pattern = pattern.replace("\\", "/")
        path = folder / pattern
        if path.is_dir():
            inside = (found.relative_to(path).as_posix() for found in path.rglob("*"))
            names = [f"{pattern.rstrip('/')}/{name}" for name in inside if is_data_name(name)]
        elif path.exists():
            names = [pattern]
        elif "*" in pattern or "?" in pattern:
            matches = glob.glob(pattern, root_dir=folder, recursive=True)  # noqa: PTH207 - may be absolute
            names = [name for name in matches if not re.match(r"~\$|_SUCCESS|_\w*metadata", Path(name).name)]
        else:
            beside = [file.name for file in path.parent.glob("*")]
            raise DataError(
                f"{place}: there is no file {path}{did_you_mean(path.name, beside) or '.'} "
                "Paths are relative to the config file."
            )
        names = sorted((name for name in names if (folder / name).is_file()), key=natural_key)
        if not names:
            raise DataError(f"{place}: no data file matches {path}. Paths are relative to the config file.")
        for name in names:
            (folder / name).open("rb").close()
            yield File(folder / name, name, (folder / name).stat().st_mtime)
    except (OSError, ValueError) as error:
        raise DataError(f"{place}: cannot read {typed}: {error}") from None


def natural_key(name: str) -> str:
    return re.sub(r"\d+", lambda digits: digits[0].zfill(20), name)

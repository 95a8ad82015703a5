"""Which of the names under a folder or a glob are data. One rule serves disks and object stores."""

import re
from collections.abc import Iterable, Sequence
from fnmatch import fnmatchcase
from typing import NamedTuple

from fitsheet.errors import DataError

_TABLE_LOGS = {
    "Delta": r"_delta_log(?:/.*)?",
    "Hudi": r"\.hoodie(?:/.*)?",
    "Iceberg": r"metadata/[^/]*\.metadata\.json(?:\.gz)?",
    "Paimon": r"snapshot/snapshot-\d+",
}
LOG_FOLDERS = ("_delta_log", ".hoodie", "metadata", "snapshot")
_OUR_OUTPUT = r"\.fitsheet(?:/.*)?|runs/[^/]+/run\.json"
_HIDDEN = (".", "_", "~$")
# Any other file is read, and refused by name if it is no table: skipping it could lose rows.
_NOT_DATA = re.compile(
    r"(?i)^(?:_.*|(?:read_?me|licen[cs]e|changelog|makefile|manifest)(?:\.txt)?|thumbs\.db|desktop\.ini)$"
    r"|\.(?:md|rst|pdf|docx?|pptx?|odt|rtf|html?|png|jpe?g|gif|svg|ya?ml|toml|ini|py|ipynb|r|rmd|sql|sh|bat|log)$"
    r"|(?:\.(?:crc|md5|sha\d*|lock|done|bak|old|orig|te?mp|part|partial|filepart|crdownload|inprogress|_copying_)|~)$"
)


class Selection(NamedTuple):
    taken: list[str]
    passed_over: tuple[str, ...]
    """Documents, backups and unfinished copies."""


def is_glob(pattern: str) -> bool:
    return "*" in pattern or "?" in pattern


def listing_root(pattern: str) -> str:
    """The folder that holds every match: empty, or ending in a slash."""
    fixed = re.split(r"[*?[]", pattern)[0] if is_glob(pattern) else pattern
    return fixed[: fixed.rfind("/") + 1]


def wildcard_parts(pattern: str) -> list[str]:
    """What names below `listing_root` must match, folder by folder."""
    return (pattern.removeprefix(listing_root(pattern)) or "**").split("/")


def chosen_names(pattern: str, names: Iterable[str], place: str) -> Selection:
    """The data files for a glob, or for a folder that ends in a slash, given every name under its `listing_root`."""
    root, parts = listing_root(pattern), wildcard_parts(pattern)
    names = sorted(names, key=natural_key)
    asks_for_output = not {"runs", "latest"}.isdisjoint(pattern.split("/"))
    outputs = () if asks_for_output else _folders_with(_OUR_OUTPUT, names)
    # Where the reports go into the data's own folder, only the runs are ours.
    ours = tuple(folder for folder in outputs if folder != root)
    ours += tuple(f"{folder}{part}/" for folder in outputs for part in ("runs", "latest"))
    taken, passed_over = [], []
    for name in names:
        *folders, file = inside = name.removeprefix(root).split("/")
        if not file or name.startswith(ours) or not _matches(inside, parts):
            continue
        if any(is_hidden(folder, parts) for folder in folders) or (is_hidden(file, parts) and file[0] != "_"):
            continue
        if parts[-1].endswith("*") and _NOT_DATA.search(file):
            passed_over.append(name)
        else:
            taken.append(name)
    check_no_table_log(names, place, taken)
    return Selection(taken, tuple(passed_over))


def is_hidden(name: str, parts: Sequence[str]) -> bool:
    """Such as `.git` or a writer's `_temporary`, unless it is a partition or the pattern asks for it."""
    is_asked_for = any(part.startswith(_HIDDEN) and fnmatchcase(name, part) for part in parts)
    return name.startswith(_HIDDEN) and "=" not in name and not is_asked_for


def check_no_table_log(names: Sequence[str], place: str, taken: Sequence[str] | None = None) -> None:
    """Refuses a table format's folder, or only one that holds a `taken` file."""
    for kind, log in _TABLE_LOGS.items():
        for folder in _folders_with(log, names):
            if taken is None or any(name.startswith(folder) for name in taken):
                raise DataError(
                    f"{place}: {folder or './'} is a table in {kind} format, whose files also hold deleted and "
                    "superseded rows. Export its current rows as Parquet, or pass them to the Python API as a frame."
                )


def natural_key(name: str) -> str:
    return re.sub(r"\d+", lambda digits: digits[0].zfill(20), name)


def _folders_with(marker: str, names: Sequence[str]) -> list[str]:
    found = map(re.compile(f"(|.*?/)(?:{marker})").fullmatch, names)
    return sorted({match[1] for match in found if match})


def _matches(inside: Sequence[str], parts: Sequence[str]) -> bool:
    if not inside or not parts:
        return not inside and not parts
    if parts[0] == "**":
        return len(parts) == 1 or _matches(inside, parts[1:]) or _matches(inside[1:], parts)
    return fnmatchcase(inside[0], parts[0]) and _matches(inside[1:], parts[1:])

"""Names for `split_by` reports' files, and for anchors."""

import hashlib
import re
import unicodedata

_UNSAFE = re.compile(r"[^\w-]+")
_WINDOWS_DEVICES = re.compile(r"con|prn|aux|nul|(com|lpt)\d", re.IGNORECASE)
_MOST_BYTES = 100


def report_stem(split_value: str | None, taken: set[str]) -> str:
    """A report's path in the run's folder, without its suffix."""
    return "report" if split_value is None else f"split/{file_stem(split_value, taken)}"


def file_stem(value: str, taken: set[str]) -> str:
    """A name that is safe on any system and unique even where case is ignored. It is added to `taken`.

    Spaces become underscores. A value altered in any other way gains a hash of itself, so that from run to run a
    name never passes from one value to another and a report never reaches the wrong reader.
    """
    stem = _UNSAFE.sub("_", unicodedata.normalize("NFC", value)).strip("_-")
    stem = stem.encode()[:_MOST_BYTES].decode(errors="ignore")
    if not stem or stem.replace("_", " ") != value or _WINDOWS_DEVICES.fullmatch(stem) or stem.casefold() in taken:
        stem = f"{stem or 'blank'}+{hashlib.sha256(value.encode()).hexdigest()[:10]}"
    taken.add(stem.casefold())
    return stem


def anchor_name(*values: str | None) -> str:
    """It depends on these values alone, so a link holds from run to run, whatever else comes or goes."""
    return ".".join(file_stem(value or "", set()) for value in values)

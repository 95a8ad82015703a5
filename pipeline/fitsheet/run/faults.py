"""Tells a fault of the machine from a bug of ours."""

import errno
import os
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from fitsheet.errors import FitsheetError, SystemFaultError

_NO_ROOM = tuple(map(os.strerror, (errno.ENOSPC, errno.EDQUOT, errno.EFBIG)))
_FAILED_FOOTER = "Invalid thrift: transport error"  # All that Polars says when a Parquet file's end does not fit.
_PROBE_BYTES = 1 << 20


@contextmanager
def explained_faults(output: Path, work: Path | None = None) -> Iterator[None]:
    """`work` is the folder of the run's unfinished files. Give it where they have not yet been cleared away."""
    try:
        yield
    except FitsheetError:
        raise
    except BaseException as error:
        is_panic = type(error).__name__ == "PanicException"  # Rust's, which no `except Exception` would catch.
        if not (is_panic or isinstance(error, Exception)):
            raise
        if cause := _cause(error, output, work):
            raise SystemFaultError(f"{cause} Earlier runs are unharmed.") from error
        if is_panic:
            raise RuntimeError(str(error)) from error
        raise


def _cause(error: BaseException, output: Path, work: Path | None) -> str | None:
    if isinstance(error, MemoryError):
        return "The machine ran out of memory. Set `execution.memory` to what this run may use."
    # Libraries wrap the system's error in their own, and keep its text at best. So the disk itself is asked too.
    evidence = f"{error} {_refusal_to_write(work) if work else ''}"
    no_room = next((text for text in _NO_ROOM if text in evidence), None)
    if no_room or _FAILED_FOOTER in evidence:
        return f"{no_room or _NO_ROOM[0]} while writing to {output}. Free some space, or set `history.keep`."
    if isinstance(error, OSError):
        return f"The system refused a step of the run: {error}."
    return None


def _refusal_to_write(work: Path) -> str:
    """Why the largest unfinished file cannot grow, be it a full disk, a quota or a limit on size. Empty if it can."""
    try:
        files = [path for path in work.rglob("*") if path.is_file() and not path.is_symlink()]
        largest = max(files, key=lambda path: path.stat().st_size, default=work / "probe")
        with largest.open("ab") as file:
            file.write(os.urandom(_PROBE_BYTES))
    except OSError as error:
        return str(error)
    return ""

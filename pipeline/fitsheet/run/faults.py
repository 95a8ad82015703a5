"""Tells a fault of the machine from a bug of ours."""

import errno
import os
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from fitsheet.errors import SystemFaultError

_NO_ROOM = (errno.ENOSPC, errno.EDQUOT, errno.EFBIG)


@contextmanager
def explained_faults(output: Path) -> Iterator[None]:
    try:
        yield
    except Exception as error:
        # Polars and DuckDB wrap the system's error in their own, and keep only its text.
        no_room = next((text for text in map(os.strerror, _NO_ROOM) if text in str(error)), None)
        if no_room:
            cause = f"{no_room} while writing to {output}. Free some space, or set `history.keep`."
        elif isinstance(error, MemoryError):
            cause = "The machine ran out of memory. Set `execution.memory` to what this run may use."
        elif isinstance(error, OSError):
            cause = f"The system refused a step of the run: {error}."
        else:
            raise
        raise SystemFaultError(f"{cause} Earlier runs are unharmed.") from error

"""Checksums of a run's files: of one that is whole, and of a large one as it is written."""

import os
import threading
from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import IO

import xxhash

_PIECE = 1 << 18  # Stays in the processor's cache between the read and the hash.
_FLUSH_SECONDS = 0.05


class Checksum:
    """XXH3, which finds damage at the speed of memory. It is no defence against forgery."""

    def __init__(self) -> None:
        self._digest = xxhash.xxh3_64()
        self.size = 0

    def catch_up(self, file: IO[bytes]) -> None:
        """Takes in what the file has gained."""
        while piece := os.pread(file.fileno(), _PIECE, self.size):
            self._digest.update(piece)
            self.size += len(piece)

    def __str__(self) -> str:
        return f"xxh3:{self._digest.hexdigest()}"


def checksum(path: Path) -> str:
    found = Checksum()
    with path.open("rb") as file:
        found.catch_up(file)
    return str(found)


@contextmanager
def written_through(path: Path, written: Checksum) -> Iterator[IO[bytes]]:
    """A file to append to, which goes to disk and leaves the system's cache meanwhile.

    Nothing then waits for all of it at the end, and the same few pages of memory serve throughout.
    """
    finished = threading.Event()

    def flush() -> None:
        while not finished.wait(_FLUSH_SECONDS):
            written.catch_up(file)
            os.fsync(file.fileno())
            with suppress(AttributeError, OSError):  # It is only a hint, and macOS takes none.
                os.posix_fadvise(file.fileno(), 0, written.size, os.POSIX_FADV_DONTNEED)

    with path.open("w+b", buffering=0) as file:
        with ThreadPoolExecutor(1) as thread:
            flushing = thread.submit(flush)
            try:
                yield file
            finally:
                finished.set()
            flushing.result()
        written.catch_up(file)

"""Keeps freed memory from going back to the system too soon. Of the C libraries, only glibc is told."""

import ctypes
import math
import os
import platform
from collections.abc import Callable
from typing import TypeVar

Argument = TypeVar("Argument")
Outcome = TypeVar("Outcome")

_GLIBC = ctypes.CDLL(None) if platform.libc_ver()[0] == "glibc" else None
_M_TRIM_THRESHOLD, _M_MMAP_THRESHOLD, _M_ARENA_MAX = -1, -3, -8  # See mallopt(3).
_FREED_BYTES_KEPT, _LARGEST_BLOCK_KEPT = 2**27, 2**25
_SLOTS_IN_256_KB = 2**18 // ctypes.sizeof(ctypes.c_void_p)


def keep_freed_memory() -> None:
    """Handing each batch's arrays back to the system, only to ask for them again, costs a tenth of a large run."""
    if _GLIBC:
        _GLIBC.mallopt(_M_TRIM_THRESHOLD, _FREED_BYTES_KEPT)
        _GLIBC.mallopt(_M_MMAP_THRESHOLD, _LARGEST_BLOCK_KEPT)
        # What one thread frees then serves the next. NumPy allocates under the interpreter lock, so none waits longer.
        _GLIBC.mallopt(_M_ARENA_MAX, 1)
    # The same for Polars' jemalloc, which reads this as it loads. Its own choice is four arenas for each core.
    os.environ.setdefault("_RJEM_MALLOC_CONF", f"narenas:{math.ceil((os.cpu_count() or 1) / 2)}")


def release_freed_memory() -> None:
    """Polars has an allocator of its own, so it cannot use what the fits left: half a gigabyte at a million groups."""
    if _GLIBC:
        _GLIBC.malloc_trim(0)


def with_roomy_stack(function: Callable[[Argument], Outcome], argument: Argument) -> Outcome:
    """CPython maps 16 kB of stack whenever calls outgrow the last piece, and unmaps it when they return.

    WeasyPrint's recursion does that 200 times a page. A frame just over 256 kB gets a piece twice as large, whose
    other half then serves all the calls below it.
    """
    return function(argument)


with_roomy_stack.__code__ = with_roomy_stack.__code__.replace(co_stacksize=_SLOTS_IN_256_KB)

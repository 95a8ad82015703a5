"""What the C library does with the memory that NumPy frees. Only glibc is told; others keep their ways."""

import ctypes
import platform

_GLIBC = ctypes.CDLL(None) if platform.libc_ver()[0] == "glibc" else None
_M_TRIM_THRESHOLD, _M_MMAP_THRESHOLD = -1, -3  # See mallopt(3).
_FREED_BYTES_KEPT, _LARGEST_BLOCK_KEPT = 2**27, 2**25


def keep_freed_memory() -> None:
    """Handing each batch's arrays back to the system, only to ask for them again, costs a tenth of a large run."""
    if _GLIBC:
        _GLIBC.mallopt(_M_TRIM_THRESHOLD, _FREED_BYTES_KEPT)
        _GLIBC.mallopt(_M_MMAP_THRESHOLD, _LARGEST_BLOCK_KEPT)


def release_freed_memory() -> None:
    """Polars has an allocator of its own, so it cannot use what the fits left: half a gigabyte at a million groups."""
    if _GLIBC:
        _GLIBC.malloc_trim(0)

"""Settings of the whole process. The command may make them, as the Python API may not."""

import atexit
import gc
import os
import sys

from fitsheet.execution.allocator import keep_freed_memory

_OBJECTS_BETWEEN_COLLECTIONS = 500_000
_SECONDS_BETWEEN_THREADS = 0.0003


def tune_process() -> None:
    # Our tasks already fill the cores, and starting BLAS's threads takes time.
    os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")
    # Nearly all our objects come from imports and live to the end, so searching them for garbage only costs time.
    gc.set_threshold(_OBJECTS_BETWEEN_COLLECTIONS)
    atexit.register(gc.freeze)
    # A thread that is back from NumPy or Polars would otherwise wait 5 ms for one that is wording findings.
    sys.setswitchinterval(_SECONDS_BETWEEN_THREADS)
    keep_freed_memory()

"""Decides how much of the machine a run uses, and starts its workers. Importing this is cheap, so they start early."""

import os
import sys
from collections.abc import Callable, Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack, contextmanager
from dataclasses import dataclass
from pathlib import Path

from fitsheet.config import Config
from fitsheet.execution.allowance import available_cores, available_memory
from fitsheet.execution.cluster import cluster
from fitsheet.execution.pool import pool
from fitsheet.execution.processes import ProcessExecutor
from fitsheet.execution.workers import Inline, Workers

PROCESS_BYTES = 300_000_000
"""What one of our processes takes, with its libraries loaded, before it holds any data."""
_DEFAULT_SHARE_OF_MEMORY = 0.75
_BYTES_PER_THREAD = 400_000_000
_BYTES_PER_RENDERER = 500_000_000


@dataclass(frozen=True)
class Machine:
    memory: int
    """Bytes for this process: the run's allowance, less what waiting render processes take."""
    threads: int
    scratch: Path
    analysis_workers: Workers
    render_workers: Workers
    draws: bool
    """The run writes a format that has charts."""


@contextmanager
def execution(config: Config, scratch: Path, warm_up: Callable[[], object] | None = None) -> Iterator[Machine]:
    """Enter it before importing anything heavy: render processes warm up while the data load.

    `scratch` is the caller's to make and remove. A cluster's workers must see it under the same path.
    Each render process starts with `warm_up`; without it, none is started.
    """
    settings, formats = config.execution, config.report.formats
    memory = settings.memory or int(available_memory() * _DEFAULT_SHARE_OF_MEMORY)
    cores = settings.workers or available_cores()
    draws = warm_up is not None and not {"html", "pdf"}.isdisjoint(formats)
    renderers = min(cores, memory // _BYTES_PER_RENDERER - 1) if draws and not settings.scheduler else 0
    scratch = scratch.resolve()
    if settings.workers and "polars" not in sys.modules:  # Polars sizes its threads once, as it is imported.
        os.environ.setdefault("POLARS_MAX_THREADS", str(min(settings.workers, available_cores())))
    with ExitStack() as stack:
        render_workers: Workers = Inline()
        if warm_up and renderers > 1:
            processes = ProcessExecutor(renderers, warm_up, scratch)
            render_workers = stack.enter_context(pool(processes, renderers))
            memory -= processes.started * PROCESS_BYTES
        threads = max(1, min(cores, memory // _BYTES_PER_THREAD))
        if settings.scheduler:
            analysis_workers = render_workers = stack.enter_context(
                cluster(settings.scheduler, scratch, settings.workers)
            )
        else:
            analysis_workers = stack.enter_context(pool(ThreadPoolExecutor(threads), threads))
        yield Machine(memory, threads, scratch, analysis_workers, render_workers, draws)

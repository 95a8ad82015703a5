"""Decides how much of the machine a run uses, and starts its workers. Importing this is cheap, so they start early."""

import math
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
from fitsheet.execution.workers import Inline, Renderers, WarmUps, Workers

PROCESS_BYTES = 300_000_000
"""What one of our processes takes, with its libraries loaded, before it holds any data."""
_DEFAULT_SHARE_OF_MEMORY = 0.75
_BYTES_PER_THREAD = 400_000_000
_BYTES_PER_RENDERER = 500_000_000  # For a typesetter and its share of a drawer.
_MOST_STARTED_EARLY = 4  # So a small report on a large machine stays small.


@dataclass(frozen=True)
class Machine:
    memory: int
    """Bytes for this process: the run's allowance, less what waiting render processes take."""
    threads: int
    scratch: Path
    analysis_workers: Workers
    renderers: Renderers
    draws: bool
    """The run writes a format that has charts."""
    start_drawer: Callable[[], None]
    """For when this process has loaded its libraries. Until then a drawer might have taken its core."""


@contextmanager
def execution(config: Config, scratch: Path, warm_ups: WarmUps | None = None) -> Iterator[Machine]:
    """Enter it before importing anything heavy: render processes warm up while the data load.

    `scratch` is the caller's to make and remove. A cluster's workers must see it under the same path.
    Without `warm_ups`, no render process is started.
    """
    settings, formats = config.execution, config.report.formats
    memory = settings.memory or int(available_memory() * _DEFAULT_SHARE_OF_MEMORY)
    cores = settings.workers or available_cores()
    draws = warm_ups is not None and not {"html", "pdf"}.isdisjoint(formats)
    count = min(cores, memory // _BYTES_PER_RENDERER - 1) if draws and not settings.scheduler else 0
    scratch = scratch.resolve()
    if settings.workers and "polars" not in sys.modules:  # Polars sizes its threads once, as it is imported.
        os.environ.setdefault("POLARS_MAX_THREADS", str(min(settings.workers, available_cores())))
    with ExitStack() as stack:
        renderers, start_drawer = Renderers(Inline(), Inline()), lambda: None
        if warm_ups and count > 1:
            may_need_only_one = warm_ups.typesetter is None and not config.report.split_by
            early = 1 if may_need_only_one else min(count, _MOST_STARTED_EARLY)
            renderers, start_drawer = _render_processes(warm_ups, count, early, scratch, stack)
            memory -= early * PROCESS_BYTES
        threads = max(1, min(cores, memory // _BYTES_PER_THREAD))
        if settings.scheduler:
            analysis_workers = stack.enter_context(cluster(settings.scheduler, scratch, settings.workers))
            renderers = Renderers(analysis_workers, analysis_workers)
        else:
            analysis_workers = stack.enter_context(pool(ThreadPoolExecutor(threads), threads))
        yield Machine(memory, threads, scratch, analysis_workers, renderers, draws, start_drawer)


def _render_processes(
    warm_ups: WarmUps, count: int, early: int, scratch: Path, stack: ExitStack
) -> tuple[Renderers, Callable[[], None]]:
    """`early` of them, in all, start before the data are read. Also gives `Machine.start_drawer`."""

    def start(warm_up: Callable[[], object], most: int, at_once: int) -> tuple[Workers, Callable[[], None]]:
        processes = ProcessExecutor(most, warm_up, scratch, at_once)
        return stack.enter_context(pool(processes, most)), processes.start_first

    if warm_ups.typesetter is None:
        drawers, start_drawer = start(warm_ups.drawer, count, early)
        return Renderers(Inline(), drawers), start_drawer
    typesetters, _ = start(warm_ups.typesetter, count, early - 1)
    # A page takes about twice as long to set as its charts take to draw.
    drawers, start_drawer = start(warm_ups.drawer, math.ceil(count / 2), 0)
    return Renderers(typesetters, drawers), start_drawer

"""Measures a command: wall time, and the CPU time and peak memory of all its processes together."""

import resource
import subprocess
import tempfile
import threading
import time
from collections.abc import Sequence
from contextlib import suppress
from pathlib import Path
from typing import NamedTuple

import psutil

Command = Sequence[str | Path]
_SAMPLE_SECONDS = 0.05


class Cost(NamedTuple):
    seconds: float
    cpu_seconds: float
    peak_bytes: int
    """The largest sum of resident sets. Shared libraries count once for each process, so it errs high."""


def measure(command: Command, folder: Path) -> Cost:
    peak, finished = 0, threading.Event()

    def sample(process: psutil.Process) -> None:
        nonlocal peak
        while not finished.wait(_SAMPLE_SECONDS):
            with suppress(psutil.NoSuchProcess):
                peak = max(peak, sum(one.memory_info().rss for one in [process, *process.children(recursive=True)]))

    with tempfile.TemporaryFile("w+") as log:
        cpu_before, start = _children_cpu(), time.perf_counter()
        child = subprocess.Popen(command, cwd=folder, stdout=log, stderr=log)
        threading.Thread(target=sample, args=(psutil.Process(child.pid),), daemon=True).start()
        status = child.wait()
        seconds = time.perf_counter() - start
        finished.set()
        if status:
            log.seek(0)
            raise SystemExit(f"{' '.join(map(str, command))} ended with status {status}:\n{log.read()[-2000:]}")
    return Cost(seconds, _children_cpu() - cpu_before, peak)


def _children_cpu() -> float:
    usage = resource.getrusage(resource.RUSAGE_CHILDREN)
    return usage.ru_utime + usage.ru_stime

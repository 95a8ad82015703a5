"""How a run tells its caller where it is."""

import logging
import threading
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager


class Progress:
    """Ignores everything. Override what you want to show."""

    def begin(self, stage: str) -> None:
        """A stage starts: `load`, `fit`, `compare`, `render` or `publish`."""

    def advance(self, done: int, total: int) -> None:
        """The current stage has done this much of its work."""

    def end(self, stage: str, seconds: float) -> None:
        """A stage has succeeded."""


@contextmanager
def logged_warnings() -> Iterator[list[str]]:
    """Collects what our stages log in this thread: troubles that do not stop a run, such as a missing font."""
    messages: list[str] = []
    thread, logger = threading.get_ident(), logging.getLogger("fitsheet")

    class Collector(logging.Handler):
        def emit(self, record: logging.LogRecord) -> None:
            if record.thread == thread and record.getMessage() not in messages:
                messages.append(record.getMessage())

    logger.addHandler(handler := Collector(logging.WARNING))
    try:
        yield messages
    finally:
        logger.removeHandler(handler)


class Stopwatch:
    """Times the stages, and reports them as they go."""

    def __init__(self, progress: Progress) -> None:
        self._progress = progress
        self._started: dict[str, float] = {}

    @contextmanager
    def stage(self, name: str) -> Iterator[Callable[[int, int], None]]:
        self._started[name] = time.perf_counter()
        self._progress.begin(name)
        yield self._progress.advance
        self._progress.end(name, self.timings()[name])

    def timings(self) -> dict[str, float]:
        """Seconds by stage, the current one up to now."""
        starts = list(self._started.values())
        ends = [*starts[1:], time.perf_counter()]
        return {name: round(end - start, 3) for name, start, end in zip(self._started, starts, ends, strict=True)}

"""`Workers` over any executor, so that threads, processes and a cluster share one code path."""

from collections import deque
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import Executor, Future
from contextlib import contextmanager
from dataclasses import dataclass
from functools import partial
from typing import Any

from fitsheet.workers import Outcome, Task, Workers

Wait = Callable[[Future[Any]], Any]
_QUEUED_PER_WORKER = 6  # Enough that no worker waits for a slow neighbour, and few enough to bound memory.


@dataclass(frozen=True)
class Pool:
    executor: Executor
    count: int
    wait: Wait = Future.result

    def map(self, function: Callable[[Task], Outcome], tasks: Iterable[Task]) -> Iterator[Outcome]:
        pending: deque[Future[Outcome]] = deque()
        try:
            for task in tasks:
                # Bound first, or Dask would take the task apart in search of its own futures.
                pending.append(self.executor.submit(partial(function, task)))
                if len(pending) > self.count * _QUEUED_PER_WORKER:
                    yield self.wait(pending.popleft())
            while pending:
                yield self.wait(pending.popleft())
        finally:
            for future in pending:
                future.cancel()


@contextmanager
def pool(executor: Executor, count: int) -> Iterator[Workers]:
    """Leaving it does not wait for running tasks, so that an interrupted run stops at once."""
    try:
        yield Pool(executor, count)
    finally:
        executor.shutdown(wait=False, cancel_futures=True)

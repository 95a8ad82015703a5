"""`Workers` over any source of futures, so that threads, processes and a cluster share one code path."""

from collections import deque
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import Executor, Future
from contextlib import contextmanager
from dataclasses import dataclass
from functools import partial
from itertools import islice
from typing import Any

from fitsheet.execution.workers import Outcome, Task, Workers

_QUEUED_PER_WORKER = 6  # Enough that no worker waits for a slow neighbour, and few enough to bound memory.


@dataclass(frozen=True)
class Pool:
    submit: Callable[[Callable[[], Any]], Any]
    """Starts a call and returns its future, of the standard library's kind or Dask's."""
    count: int
    wait: Callable[[Any], Any] = Future.result

    def map(self, function: Callable[[Task], Outcome], tasks: Iterable[Task]) -> Iterator[Outcome]:
        """The first tasks start at once, before any outcome is asked for."""
        # Bound first, or Dask would take the task apart in search of its own futures.
        futures = (self.submit(partial(function, task)) for task in tasks)
        outcomes = self._outcomes(futures)
        next(outcomes)
        return outcomes

    def _outcomes(self, futures: Iterator[Any]) -> Iterator[Any]:
        """It opens with a None, once the first tasks are under way."""
        pending: deque[Any] = deque()
        try:
            pending.extend(islice(futures, self.count + 1))
            yield None
            for future in futures:
                pending.append(future)
                # The next task may be long in coming, so a finished outcome does not wait for it.
                while len(pending) > self.count * _QUEUED_PER_WORKER or (pending and pending[0].done()):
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
        yield Pool(executor.submit, count)
    finally:
        executor.shutdown(wait=False, cancel_futures=True)

"""An executor whose workers are fresh interpreters.

`multiprocessing` cannot serve here. Its spawned workers run the user's script again unless it has a main guard, its
forked ones can deadlock in Polars' threads, and a daemonic process, such as an orchestrator's worker, may have neither.
"""

import os
import pickle
import signal
import subprocess
import sys
import threading
import time
import traceback
from collections.abc import Callable
from concurrent.futures import Future, ThreadPoolExecutor
from contextlib import suppress
from functools import partial
from pathlib import Path
from typing import Any, ParamSpec, TypeVar

from fitsheet.errors import SystemFaultError

Arguments = ParamSpec("Arguments")
Outcome = TypeVar("Outcome")

_STARTED_EARLY = 4  # The others start when there is work for them, so a small report on a large machine stays small.
_PARENT_POLL_SECONDS = 0.2
_ONE_THREAD_EACH = dict.fromkeys(["POLARS_MAX_THREADS", "OPENBLAS_NUM_THREADS", "OMP_NUM_THREADS"], "1")


class ProcessExecutor(ThreadPoolExecutor):
    """Each thread hands its task to a process and waits. `prepare` is each process's first task.

    Workers are killed, not asked to stop, so their temporary files go under `scratch`.
    """

    def __init__(self, count: int, prepare: Callable[[], object], scratch: Path) -> None:
        super().__init__(count)
        self._start = partial(_Process, prepare, scratch)
        self._guard = threading.Lock()
        self._is_closed = False
        self._processes = [self._start() for _ in range(min(count, _STARTED_EARLY))]
        self._idle = list(self._processes)

    @property
    def started(self) -> int:
        return len(self._processes)

    def submit(
        self, function: Callable[Arguments, Outcome], /, *args: Arguments.args, **kwargs: Arguments.kwargs
    ) -> Future[Outcome]:
        return super().submit(self._run, partial(function, *args, **kwargs))

    def shutdown(self, wait: bool = True, *, cancel_futures: bool = False) -> None:
        super().shutdown(wait, cancel_futures=cancel_futures)
        with self._guard:
            self._is_closed = True
        for process in self._processes:
            process.kill()
        super().shutdown()  # Prompt, since the threads' pipes have just ended.
        for process in self._processes:
            process.close()

    def _run(self, call: Callable[[], Outcome]) -> Outcome:
        with self._guard:
            if self._is_closed:
                raise SystemFaultError("The run was stopped.")
            if not self._idle:
                self._processes.append(self._start())
                self._idle.append(self._processes[-1])
            process = self._idle.pop()
        try:
            return process.run(call)
        finally:
            self._idle.append(process)


class _Process:
    def __init__(self, prepare: Callable[[], object], scratch: Path) -> None:
        paths = {"PYTHONPATH": os.pathsep.join(filter(None, sys.path)), "TMPDIR": str(scratch)}
        # Its own session keeps a terminal's Ctrl-C away: the parent decides when its workers stop.
        self._child = subprocess.Popen(
            [sys.executable, "-P", "-c", f"from {__name__} import serve; serve({os.getpid()})"],
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            env={**os.environ, **_ONE_THREAD_EACH, **paths},
            start_new_session=True,
        )
        assert self._child.stdin and self._child.stdout
        self._requests, self._replies = self._child.stdin, self._child.stdout
        self._send(prepare)
        self._is_preparing = True

    def run(self, call: Callable[[], Outcome]) -> Outcome:
        if self._is_preparing:
            self._is_preparing = False
            self._receive()
        self._send(call)
        outcome: Outcome = self._receive()
        return outcome

    def kill(self) -> None:
        self._child.kill()

    def close(self) -> None:
        self._child.wait()
        self._replies.close()
        with suppress(BrokenPipeError):
            self._requests.close()

    def _send(self, call: Callable[[], object]) -> None:
        message = pickle.dumps(call, pickle.HIGHEST_PROTOCOL)
        with suppress(BrokenPipeError):  # The missing reply tells of the death.
            pickle.dump(message, self._requests)
            self._requests.flush()

    def _receive(self) -> Any:
        try:
            message = pickle.load(self._replies)
        except (EOFError, pickle.UnpicklingError):
            status = self._child.wait()
            cause = f"signal {-status}, {signal.strsignal(-status)}" if status < 0 else f"exit status {status}"
            raise SystemFaultError(
                f"A worker process died ({cause}). If the machine ran out of memory, set `execution.memory` to what"
                " is free, or lower `execution.workers`."
            ) from None
        outcome, error = pickle.loads(message)
        if error:
            raise error
        return outcome


def serve(parent: int) -> None:
    """A worker's whole life: answer each request on stdin until it ends."""
    threading.Thread(target=_die_with, args=(parent,), daemon=True).start()
    replies = os.fdopen(os.dup(1), "wb")
    os.dup2(2, 1)  # What a library prints must not pass for a reply.
    with suppress(EOFError, pickle.UnpicklingError, BrokenPipeError):
        while True:
            pickle.dump(_answer(pickle.load(sys.stdin.buffer)), replies)
            replies.flush()
    os._exit(0)


def _answer(request: bytes) -> bytes:
    try:
        return pickle.dumps((pickle.loads(request)(), None), pickle.HIGHEST_PROTOCOL)
    except Exception as error:
        trace = f"In a worker process:\n{traceback.format_exc()}"
        error.add_note(trace)
        try:
            reply = pickle.dumps((None, error))
            pickle.loads(reply)
        except Exception:  # Not every library's errors survive pickling.
            return pickle.dumps((None, RuntimeError(trace)))
        return reply


def _die_with(parent: int) -> None:
    """A parent that is killed outright cannot stop us, and a busy worker would not notice its pipe close."""
    while os.getppid() == parent:
        time.sleep(_PARENT_POLL_SECONDS)
    os._exit(1)

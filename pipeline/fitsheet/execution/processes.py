"""An executor whose workers are fresh interpreters.

`multiprocessing` cannot serve here. Its spawned workers run the user's script again unless it has a main guard, its
forked ones can deadlock in Polars' threads, and a daemonic process, such as an orchestrator's worker, may have neither.
"""

import gc
import os
import pickle
import signal
import subprocess
import sys
import threading
import time
import traceback
from collections.abc import Callable
from concurrent.futures import Executor, Future
from contextlib import suppress
from functools import partial
from pathlib import Path
from queue import SimpleQueue
from typing import Any, ParamSpec, TypeVar

from fitsheet.errors import SystemFaultError
from fitsheet.execution.allocator import with_roomy_stack

Arguments = ParamSpec("Arguments")
Outcome = TypeVar("Outcome")

_TASKS_WORTH_A_START = 3  # Up to this many waiting tasks are done before a new process would be ready.
_PARENT_POLL_SECONDS = 0.2
_ONE_THREAD_EACH = dict.fromkeys(["POLARS_MAX_THREADS", "OPENBLAS_NUM_THREADS", "OMP_NUM_THREADS"], "1")
# Workers need no programs. With none to find, cffi does not run gcc and ld for each name that Pango might go by.
_NO_PROGRAMS = {"PATH": os.devnull}


class ProcessExecutor(Executor):
    """A thread for each process hands it the oldest task and waits. `prepare` is each process's first task.

    `early` of them start at once, and the others when tasks queue up. Workers are killed, not asked to stop, so
    their temporary files go under `scratch`.
    """

    def __init__(self, count: int, prepare: Callable[[], object], scratch: Path, early: int = 1) -> None:
        self._count, self._prepare, self._scratch = count, prepare, scratch
        self._waiting: SimpleQueue[tuple[Future[Any], Callable[[], Any]] | None] = SimpleQueue()
        self._feeders: dict[_Process, threading.Thread] = {}
        self._is_closed = False
        try:
            for _ in range(early):
                self._start()
        except BaseException:
            self.shutdown()
            raise

    def submit(
        self, function: Callable[Arguments, Outcome], /, *args: Arguments.args, **kwargs: Arguments.kwargs
    ) -> Future[Outcome]:
        if self._is_closed:
            raise SystemFaultError("The run was stopped.")
        future: Future[Outcome] = Future()
        self._waiting.put((future, partial(function, *args, **kwargs)))
        self.start_first()
        if len(self._feeders) < self._count and self._waiting.qsize() > _TASKS_WORTH_A_START:
            self._start()
        return future

    def start_first(self) -> None:
        """Starts a process, unless one has been started."""
        if not self._feeders:
            self._start()

    def shutdown(self, wait: bool = True, *, cancel_futures: bool = False) -> None:
        """Every task that has not ended fails."""
        self._is_closed = True
        for process in self._feeders:
            self._waiting.put(None)
            process.kill()
        for process, feeder in self._feeders.items():
            feeder.join()  # Prompt, since its pipes have just ended.
            process.close()

    def _start(self) -> None:
        process = _Process(self._prepare, self._scratch)
        feeder = threading.Thread(target=self._feed, args=(process,), daemon=True)
        feeder.start()
        self._feeders[process] = feeder

    def _feed(self, process: "_Process") -> None:
        for future, call in iter(self._waiting.get, None):
            if future.set_running_or_notify_cancel():
                try:
                    future.set_result(process.run(call))
                except Exception as error:
                    future.set_exception(error)


class _Process:
    def __init__(self, prepare: Callable[[], object], scratch: Path) -> None:
        paths = {"PYTHONPATH": os.pathsep.join(filter(None, sys.path)), "TMPDIR": str(scratch)}
        # Its own process group keeps a terminal's Ctrl-C away: the parent decides when its workers stop.
        self._child = subprocess.Popen(
            [sys.executable, "-P", "-c", f"from {__name__} import serve; serve({os.getpid()})"],
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            env={**os.environ, **_ONE_THREAD_EACH, **_NO_PROGRAMS, **paths},
            process_group=0,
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
    signal.signal(signal.SIGTTOU, signal.SIG_IGN)  # Under `stty tostop`, a library's warning would stop us for good.
    replies = os.fdopen(os.dup(1), "wb")
    os.dup2(2, 1)  # What a library prints must not pass for a reply.

    def answer_next() -> None:
        pickle.dump(with_roomy_stack(_answer, pickle.load(sys.stdin.buffer)), replies)
        replies.flush()

    gc.disable()  # Garbage is collected between tasks, when no reply is waiting on it.
    with suppress(EOFError, pickle.UnpicklingError, BrokenPipeError):
        answer_next()
        gc.freeze()  # The first task loaded the libraries, whose objects all live to the end.
        while True:
            answer_next()
            gc.collect()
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

"""Workers on a Dask distributed cluster."""

import logging
import time
import warnings
from collections.abc import Iterator
from concurrent.futures import CancelledError
from contextlib import ExitStack, contextmanager
from functools import partial
from importlib.metadata import version
from pathlib import Path
from typing import Any

from fitsheet.errors import ConfigError, SetupError, SystemFaultError
from fitsheet.execution.pool import Pool
from fitsheet.execution.workers import Workers

CONNECT_SECONDS = 3.0
WORKERLESS_SECONDS = 60.0
"""How long a cluster may be without any worker: long enough for one to start, or to start again."""
_POLL_SECONDS = 1.0


@contextmanager
def cluster(address: str, scratch: Path, most: int | None) -> Iterator[Workers]:
    """Dask runs a dead worker's tasks again elsewhere. `most` limits the tasks that run at once."""
    with _quietly(), _connect(address) as client:
        try:
            client.wait_for_workers(1, timeout=WORKERLESS_SECONDS)
        except TimeoutError:
            raise _no_workers(address) from None
        _check_workers(client, scratch)
        threads = sum(client.nthreads().values())
        from distributed.comm.core import CommClosedError

        submit = partial(client.submit, pure=False)
        try:
            yield Pool(submit, min(threads, most or threads), partial(_wait, client, address))
        except Exception as error:
            # Dask tells of a lost scheduler by many kinds of error, depending on the call that met it.
            if client.status == "running" and not isinstance(error, CancelledError | CommClosedError):
                raise
            raise SystemFaultError(f"The Dask scheduler at {address} went away during the run. See its log.") from error


@contextmanager
def _quietly() -> Iterator[None]:
    """Dask's client logs tracebacks for the faults that we explain, and warns when a page's data travel with it."""
    loggers = [logging.getLogger(f"distributed.{name}") for name in ("client", "batched")]
    with warnings.catch_warnings(), ExitStack() as restore:
        warnings.filterwarnings("ignore", "Sending large graph")
        for logger in loggers:
            restore.callback(setattr, logger, "disabled", logger.disabled)
            logger.disabled = True
        yield


def _connect(address: str) -> Any:
    try:
        from distributed import Client
    except ImportError:
        raise SetupError(
            "`execution.scheduler` needs the dask extra. Install it with: pip install distributed"
        ) from None
    try:
        return Client(address, timeout=CONNECT_SECONDS, set_as_default=False)  # type: ignore[no-untyped-call]
    except ValueError as error:
        raise ConfigError(
            f"execution.scheduler: {address!r} is not an address like tcp://host:8786 ({error})"
        ) from None
    except OSError:
        raise SystemFaultError(
            f"No Dask scheduler answered at {address} within {CONNECT_SECONDS:g} s. Start one with `dask scheduler`,"
            " correct `execution.scheduler`, or remove it to run on this machine."
        ) from None


def _check_workers(client: Any, scratch: Path) -> None:
    def describe() -> tuple[str | None, bool]:  # Nested, so that it is sent whole and runs without fitsheet.
        from importlib.metadata import distributions

        return next((found.version for found in distributions(name="fitsheet")), None), scratch.is_dir()

    for worker, (installed, sees_scratch) in client.run(describe).items():
        if installed != version("fitsheet"):
            raise SetupError(
                f"The Dask worker {worker} has {f'fitsheet {installed}' if installed else 'no fitsheet'}."
                f" Install fitsheet {version('fitsheet')} on every worker."
            )
        if not sees_scratch:
            raise SetupError(
                f"The Dask worker {worker} cannot see {scratch}. Put the output folder on storage that every worker"
                " mounts under the same path."
            )


def _wait(client: Any, address: str, future: Any) -> Any:
    """The task's outcome. Dask itself would wait for ever on a cluster that has lost all its workers."""
    from distributed import KilledWorker

    last_seen = time.monotonic()
    while not future.done():
        try:
            future.exception(_POLL_SECONDS)  # A time limit on `result` would also cut its transfer short.
        except TimeoutError:
            if client.nthreads():
                last_seen = time.monotonic()
            elif time.monotonic() - last_seen > WORKERLESS_SECONDS:
                raise _no_workers(address) from None
    try:
        return future.result()
    except KilledWorker:
        raise SystemFaultError(
            "Every Dask worker that tried one of the tasks died. See their logs; they may need more memory."
        ) from None


def _no_workers(address: str) -> SystemFaultError:
    return SystemFaultError(
        f"The Dask scheduler at {address} has had no worker for {WORKERLESS_SECONDS:g} s."
        f" Start some with `dask worker {address}`."
    )

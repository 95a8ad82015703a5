"""Workers on a Dask distributed cluster."""

import time
import warnings
from collections.abc import Iterator
from concurrent.futures import CancelledError, Future, wait
from contextlib import contextmanager
from importlib.metadata import version
from pathlib import Path
from typing import Any

from fitsheet.errors import ConfigError, SetupError, SystemFaultError
from fitsheet.pools.pool import Pool
from fitsheet.workers import Workers

CONNECT_SECONDS = 3.0
WORKERLESS_SECONDS = 60.0
"""How long a cluster may be without any worker: long enough for one to start, or to start again."""
_POLL_SECONDS = 1.0


@contextmanager
def cluster(address: str, scratch: Path, most: int | None) -> Iterator[Workers]:
    """Dask runs a dead worker's tasks again elsewhere. `most` limits the tasks that run at once."""
    with _connect(address) as client, warnings.catch_warnings():
        warnings.filterwarnings("ignore", "Sending large graph")  # A page's data have to travel with its task.
        try:
            client.wait_for_workers(1, timeout=WORKERLESS_SECONDS)
        except TimeoutError:
            raise _no_workers(address) from None
        _check_workers(client, scratch)
        threads = sum(client.nthreads().values())
        yield Pool(client.get_executor(pure=False), min(threads, most or threads), _Watch(client, address))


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


class _Watch:
    """Waits for a task, but not for ever on a cluster that has lost its workers or its scheduler."""

    def __init__(self, client: Any, address: str) -> None:
        self._client, self._address = client, address

    def __call__(self, future: Future[Any]) -> Any:
        from distributed import KilledWorker

        last_seen = time.monotonic()
        while not wait([future], _POLL_SECONDS).done:
            if self._has_workers():
                last_seen = time.monotonic()
            elif time.monotonic() - last_seen > WORKERLESS_SECONDS:
                raise _no_workers(self._address)
        try:
            return future.result()
        except KilledWorker:
            raise SystemFaultError(
                "Every Dask worker that tried one of the tasks died. See their logs; they may need more memory."
            ) from None
        except CancelledError:
            raise self._lost() from None

    def _has_workers(self) -> bool:
        if self._client.status != "running":
            raise self._lost()
        try:
            return bool(self._client.nthreads())
        except OSError:
            raise self._lost() from None

    def _lost(self) -> SystemFaultError:
        return SystemFaultError(f"The Dask scheduler at {self._address} went away during the run. See its log.")


def _no_workers(address: str) -> SystemFaultError:
    return SystemFaultError(
        f"The Dask scheduler at {address} has had no worker for {WORKERLESS_SECONDS:g} s."
        f" Start some with `dask worker {address}`."
    )

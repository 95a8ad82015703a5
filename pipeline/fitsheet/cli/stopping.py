"""Stops a run promptly on Ctrl-C, SIGTERM or a closed terminal."""

import os
import signal
import threading
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass

_SIGNALS = (signal.SIGINT, signal.SIGTERM, signal.SIGHUP)
_SECONDS_TO_TIDY = 2
_SIGNAL_STATUS = 128


@dataclass
class Stop:
    asked: int | None = None

    def raise_if_asked(self) -> None:
        """For libraries that turn an interruption into an error of their own."""
        if self.asked:
            raise KeyboardInterrupt

    def handle(self, number: int, _frame: object) -> None:
        if self.asked is None:  # A second signal must not break off the tidying.
            self.asked = number
            raise KeyboardInterrupt


@contextmanager
def stop_on_signals(announce: Callable[[str, int], None]) -> Iterator[Stop]:
    """Unwind, announce the signal's name and the exit status, and exit. Only the main thread can take signals."""
    stop = Stop()
    if threading.current_thread() is not threading.main_thread():
        yield stop
        return
    reading, writing = os.pipe()
    os.set_blocking(writing, False)
    threading.Thread(target=_watch, args=(reading,), daemon=True).start()
    wakeup = signal.set_wakeup_fd(writing)
    heeded = [number for number in _SIGNALS if signal.getsignal(number) != signal.SIG_IGN]
    handlers = {number: signal.signal(number, stop.handle) for number in heeded}
    try:
        yield stop
        stop.raise_if_asked()
    except BaseException:
        if stop.asked is None:
            raise
        announce(signal.Signals(stop.asked).name, _SIGNAL_STATUS + stop.asked)
        raise SystemExit(_SIGNAL_STATUS + stop.asked) from None
    finally:
        if stop.asked is None:
            for number, handler in handlers.items():
                signal.signal(number, handler)
        signal.set_wakeup_fd(wakeup)
        os.close(writing)


def _watch(pipe: int) -> None:
    """Python runs no handler while a library computes, and waits for busy threads at exit. Publishing survives a
    kill at any moment and workers die with us, so after a short grace we simply leave."""
    with open(pipe, "rb", buffering=0) as signals:
        while number := signals.read(1):
            if number[0] in _SIGNALS:
                time.sleep(_SECONDS_TO_TIDY)
                os._exit(_SIGNAL_STATUS + number[0])

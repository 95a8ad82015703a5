"""Takes messages through one channel, tries again where that may help, and records every step."""

from collections import deque
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from time import sleep
from typing import Protocol

from fitsheet.deliver.journal import Journal
from fitsheet.deliver.owed import Message
from fitsheet.deliver.setbacks import (
    DeferredError,
    RefusedError,
    SetbackError,
    ThrottledError,
    UnconfirmedError,
    UnreachableError,
    UnusableError,
)

# Seconds between rounds, counted from the last that sent anything. In all they outlast a limit by the minute.
WAITS = (0, 1, 2, 4, 8, 16, 32)
_WAITS_FOR_A_DEAD_SERVER = 4
_LONGEST_WAIT = 120


class Channel(Protocol):
    def send(self, message: Message, commit: Callable[[], None]) -> str | None:
        """Calls `commit` just before the step that cannot be taken back. Gives what had to be left out, if anything."""

    def draft(self, message: Message) -> tuple[str, bytes]:
        """The suffix and content of a file that shows what would be sent."""

    def close(self) -> None:
        """Hang up. The next `send` connects again."""


@dataclass
class Dispatch:
    journal: Journal
    on_step: Callable[[], None]
    sent: list[Message] = field(default_factory=list)
    unsent: list[tuple[Message, str]] = field(default_factory=list)
    """For a reason of their own."""
    stranded: list[tuple[Message, str]] = field(default_factory=list)
    """Unsent, for a fault of the server."""
    unsure: list[tuple[Message, str]] = field(default_factory=list)
    incomplete: list[tuple[Message, str]] = field(default_factory=list)

    def through(self, channel: Channel, messages: Sequence[Message]) -> None:
        waiting: list[tuple[Message, SetbackError]] = []
        idle_rounds = 0
        while messages:
            sent_before = len(self.sent)
            try:
                waiting = self._round(channel, deque(messages))
            finally:
                channel.close()
            if len(self.sent) > sent_before:
                idle_rounds = 0
            seconds = _wait(waiting[-1][1], idle_rounds) if waiting else None
            if seconds is None:
                break
            sleep(seconds)
            idle_rounds += 1
            messages = [message for message, _ in waiting]
        for message, setback in waiting:
            troubles = self.unsent if isinstance(setback, DeferredError) else self.stranded
            troubles.append((message, str(setback)))

    def _round(self, channel: Channel, queue: deque[Message]) -> list[tuple[Message, SetbackError]]:
        """Gives what is left. A message that stopped the round comes last, so that it cannot block the others."""
        deferred: list[tuple[Message, SetbackError]] = []
        while queue:
            message = queue.popleft()
            try:
                self._send(channel, message)
            except DeferredError as setback:
                deferred.append((message, setback))
            except (UnreachableError, ThrottledError, UnusableError) as setback:
                return [*deferred, *((other, setback) for other in (*queue, message))]
            except RefusedError as setback:
                self.unsent.append((message, str(setback)))
            except UnconfirmedError as setback:
                self.unsure.append((message, str(setback)))
            self.on_step()
        return deferred

    def _send(self, channel: Channel, message: Message) -> None:
        is_committed = False

        def commit() -> None:
            nonlocal is_committed
            self.journal.add([message.entry("sending")])
            is_committed = True

        try:
            left_out = channel.send(message, commit)
        except SetbackError as setback:
            if is_committed:
                self.journal.add([message.entry("unsure" if isinstance(setback, UnconfirmedError) else "owed")])
            raise
        self.sent.append(message)
        self.journal.add([message.entry("sent")])
        if left_out:
            self.incomplete.append((message, left_out))


def _wait(setback: SetbackError, idle_rounds: int) -> float | None:
    """None when it is time to give up."""
    patience = _WAITS_FOR_A_DEAD_SERVER if isinstance(setback, UnreachableError) else len(WAITS)
    if isinstance(setback, UnusableError) or idle_rounds >= patience:
        return None
    asked = setback.seconds if isinstance(setback, ThrottledError) else 0
    return max(asked, WAITS[idle_rounds]) if asked <= _LONGEST_WAIT else None

"""What a stage needs to know of the threads, processes or cluster that run its tasks."""

from collections.abc import Callable, Iterable, Iterator
from typing import NamedTuple, Protocol, TypeVar

Task = TypeVar("Task")
Outcome = TypeVar("Outcome")


class Workers(Protocol):
    @property
    def count(self) -> int:
        """How many tasks run at once."""

    def map(self, function: Callable[[Task], Outcome], tasks: Iterable[Task]) -> Iterator[Outcome]:
        """Outcomes in task order. Tasks are drawn as workers come free; all of it must pickle."""


class Inline:
    """Runs each task in the calling thread."""

    count = 1

    def map(self, function: Callable[[Task], Outcome], tasks: Iterable[Task]) -> Iterator[Outcome]:
        return map(function, tasks)


class Renderers(NamedTuple):
    """Kept apart, so that WeasyPrint and Vega each load in as few processes as may be. Drawers make briefs whole."""

    typesetters: Workers
    drawers: Workers


class WarmUps(NamedTuple):
    """What a new process of each kind does first."""

    typesetter: Callable[[], object] | None
    """None if no task is for a typesetter."""
    drawer: Callable[[], object]

"""What a stage needs to know of the threads, processes or cluster that run its tasks."""

from collections.abc import Callable, Iterable, Iterator
from typing import Protocol, TypeVar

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

"""What a render worker runs. Nothing here imports the data stack."""

from typing import Protocol, TypeVar

from fitsheet.render.collector import collector_paused

Outcome_co = TypeVar("Outcome_co", covariant=True)


class Task(Protocol[Outcome_co]):
    def run(self) -> Outcome_co: ...


def run_task(task: Task[Outcome_co]) -> Outcome_co:
    with collector_paused():
        return task.run()

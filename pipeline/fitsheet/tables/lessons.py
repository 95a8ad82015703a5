"""What is learnt before the main fit, from a sample of all the groups and from the previous run."""

from dataclasses import dataclass


@dataclass(frozen=True)
class Lessons:
    """The same for every task, so no result depends on how the groups are divided. The defaults are to know nothing."""

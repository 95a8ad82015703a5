"""What the checks take from the other groups and from the previous run."""

from typing import NamedTuple


class Tail(NamedTuple):
    """One side of the errors, in typical errors: from `start` on, it is Student's t."""

    start: float
    scale: float
    df: float
    trust: float
    """From 0, where the errors may as well be normal, to 1."""


class Tails(NamedTuple):
    below: Tail
    above: Tail


class LastVerdicts(NamedTuple):
    """A signed byte for each `group_id`, as they travel with every task. It is -1 for a group that had no verdict."""

    verdicts: bytes
    """0 for sound, 1 for caution and 2 for unreliable."""
    reasons: bytes
    """A place in `checks`."""
    checks: tuple[str, ...]

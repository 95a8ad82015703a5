"""`fail_on`: what a published run holds that somebody asked to be told of."""

from collections import Counter
from collections.abc import Sequence

from fitsheet.config.schedule import Gate
from fitsheet.publish.record import Counts

_HIDDEN_BY_AN_UNFINISHED_PERIOD = ("off_forecast", "new_outlier")  # It may be a real collapse.


def gates_after_upgrade(gates: Sequence[Gate], before: Counts) -> tuple[Gate, ...]:
    """On the same data, a verdict that only the new methods give must not fail a schedule."""
    tripped = tripped_gates(gates, before, compared=True)
    return tuple(gate for gate in gates if gate in tripped or gate not in ("unreliable", "skipped_group"))


def tripped_gates(gates: Sequence[Gate], counts: Counts, *, compared: bool) -> dict[str, str]:
    """Why each gate tripped. One that could not be checked trips too: silence would read as "no change"."""
    states = {
        "unreliable": (counts.verdicts["unreliable"], "group", "groups"),
        "skipped_group": (counts.verdicts["skipped"], "group", "groups"),
        "extrapolation": (counts.extrapolations, "prediction", "predictions"),
    }
    changes = Counter(counts.changes)
    for kind in _HIDDEN_BY_AN_UNFINISHED_PERIOD:
        changes[kind] += changes["unfinished_period"]
    tripped: dict[str, str] = {}
    for gate in gates:
        count, one, many = states.get(gate, (changes[gate], "change", "changes"))
        if count:
            tripped[gate] = f"{count:,} {one if count == 1 else many}"
        elif gate not in states and not compared:
            tripped[gate] = "not checked, as the previous run could not be read"
    return tripped

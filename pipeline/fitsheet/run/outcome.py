"""What a published run tells its caller."""

from dataclasses import dataclass
from pathlib import Path

from fitsheet.deliver.receipt import Receipt
from fitsheet.publish.record import Record

GATE_TRIPPED = 3


@dataclass(frozen=True)
class Outcome:
    folder: Path
    """The run's own folder, under runs/."""
    record: Record
    """What run.json holds: counts, warnings, the gates that tripped and the files."""
    summary: tuple[str, ...]
    """What was found and what changed, in a few sentences."""

    warnings: tuple[str, ...]
    """Those of the record, and any trouble after it was written."""
    delivery: Receipt | None = None
    """None if nothing was to be sent: without `deliver`, or for a backfill."""

    @property
    def is_latest(self) -> bool:
        """False for a backfill."""
        return not self.record.is_backfill

    @property
    def exit_status(self) -> int:
        if self.delivery and self.delivery.failures:
            return self.delivery.exit_status
        return GATE_TRIPPED if self.record.gates_tripped else 0

"""What came of a delivery."""

from dataclasses import dataclass

DELIVERY_FAILED = 5


@dataclass(frozen=True)
class Receipt:
    sent: int = 0
    """Messages; in a dry run, those written to files."""
    summary: tuple[str, ...] = ()
    warnings: tuple[str, ...] = ()
    failures: tuple[str, ...] = ()

    @property
    def exit_status(self) -> int:
        return DELIVERY_FAILED if self.failures else 0

"""What a run prints: a progress bar on a terminal, plain lines elsewhere, or JSON."""

import json
import os
import sys
import traceback
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from datetime import UTC, datetime
from pathlib import Path
from typing import TYPE_CHECKING

import click

from fitsheet.errors import FitsheetError
from fitsheet.run.progress import Progress

if TYPE_CHECKING:
    from fitsheet.deliver.receipt import Receipt
    from fitsheet.run.outcome import Outcome

_BUG = 1
_STAGES = {
    "load": "Reading the data",
    "fit": "Fitting and checking",
    "compare": "Looking for changes",
    "render": "Drawing the report",
    "publish": "Writing the files",
    "deliver": "Sending the report",
}
# Labels come from the data, and must not be able to steer a terminal.
_CONTROLS = {
    code: "\N{REPLACEMENT CHARACTER}" for code in (*range(0x20), *range(0x7F, 0xA0)) if chr(code) not in "\n\t"
}


def say(text: str, *, err: bool = False) -> None:
    try:
        click.echo(text.translate(_CONTROLS), err=err)
    except OSError:  # A closed pipe or a full log disk must cost neither the report nor its exit status.
        os.dup2(os.open(os.devnull, os.O_WRONLY), (sys.stderr if err else sys.stdout).fileno())


class Log(Progress):
    """Plain lines: progress and results on stdout, whatever needs attention on stderr."""

    def __init__(self, config: Path, *, quiet: bool, named: bool) -> None:
        self.config, self.quiet = config, quiet
        self.prefix = f"{config}: " if named else ""
        self.conceal: Callable[[str], str] = str
        """Hides the config's secrets, which a library's error may quote."""

    def emit(self, level: str, event: str, message: str, **details: object) -> None:
        if level != "info":
            say(f"{self.prefix}{level.capitalize()}: {message}", err=True)
        elif not self.quiet:
            say("\n".join(self.prefix + line for line in message.splitlines()))

    def close(self) -> None:
        """Give the terminal back."""

    def end(self, stage: str, seconds: float) -> None:
        self.emit("info", "stage", f"{_STAGES[stage]}: {seconds:.1f} s", stage=stage, seconds=seconds)

    def published(self, outcome: "Outcome", output: Path) -> None:
        self.close()
        record = outcome.record
        for warning in outcome.warnings:
            self.emit("warning", "warning", warning)
        folder = output / "latest" if outcome.is_latest else output / "runs" / record.run_id
        lines = [*outcome.summary]
        if not outcome.is_latest:
            lines.append(f"This is a backfill, so {output / 'latest'} still holds the later run.")
        lines += [f"Report: {folder / name}" for name in record.files if name.startswith("report.")]
        if splits := sum(name.startswith("split/") for name in record.files):
            lines.append(f"Split reports: {folder / 'split'} ({splits:,} files)")
        lines.append(f"Tables: {folder}")
        details = record.model_dump(mode="json", include={"run_id", "counts", "gates_tripped"})
        details |= {"folder": str(outcome.folder), "is_latest": outcome.is_latest, "exit_status": outcome.exit_status}
        self.emit("info", "published", "\n".join(lines), **details)
        for gate, why in record.gates_tripped.items():
            self.emit("warning", "gate", f"The run was published, and `fail_on: {gate}` tripped: {why}.", gate=gate)
        if outcome.delivery:
            self.delivered(outcome.delivery)

    def delivered(self, receipt: "Receipt") -> None:
        for warning in receipt.warnings:
            self.emit("warning", "warning", warning)
        for line in receipt.summary:
            self.emit("info", "delivered", line, sent=receipt.sent)
        for failure in receipt.failures:
            self.emit("error", "undelivered", failure, exit_status=receipt.exit_status)

    def failed(self, error: Exception) -> int:
        """Gives the exit status."""
        self.close()
        if isinstance(error, FitsheetError):
            message, status = str(error), error.exit_status
        else:
            status = _BUG
            message = "This is a bug in fitsheet.\n" + "".join(traceback.format_exception(error)).rstrip()
        self.emit("error", "failed", self.conceal(message), exit_status=status)
        return status

    def stopped(self, signal_name: str, status: int) -> None:
        self.close()
        self.emit("error", "stopped", f"Stopped by {signal_name}. Earlier runs are unharmed.", exit_status=status)


class _JsonLog(Log):
    """Every event on stderr, where log collectors look."""

    def emit(self, level: str, event: str, message: str, **details: object) -> None:
        if level != "info" or not self.quiet:
            time = datetime.now(UTC).isoformat(timespec="milliseconds")
            entry = {"time": time, "level": level, "event": event, "config": str(self.config), "message": message}
            say(json.dumps(entry | details), err=True)


class _TerminalLog(Log):
    def __init__(self, config: Path, *, named: bool) -> None:
        from rich import progress
        from rich.console import Console

        super().__init__(config, quiet=False, named=named)
        columns = progress.TextColumn("{task.description}", markup=False), progress.BarColumn()
        clocks = progress.TaskProgressColumn(), progress.TimeElapsedColumn()
        self._bars = progress.Progress(*columns, *clocks, console=Console(stderr=True), transient=True)

    def begin(self, stage: str) -> None:
        self._task = self._bars.add_task(self.prefix + _STAGES[stage], total=None)
        self._bars.start()

    def advance(self, done: int, total: int) -> None:
        self._bars.update(self._task, completed=done, total=total)

    def end(self, stage: str, seconds: float) -> None:
        self.advance(1, 1)

    def close(self) -> None:
        if self._bars.live.is_started:
            self._bars.stop()


@contextmanager
def open_log(config: Path, log_format: str, *, quiet: bool, named: bool) -> Iterator[Log]:
    """With `named`, each line says which config it is about."""
    if log_format == "json":
        log: Log = _JsonLog(config, quiet=quiet, named=named)
    elif sys.stderr.isatty() and not quiet:
        log = _TerminalLog(config, named=named)
    else:
        log = Log(config, quiet=quiet, named=named)
    try:
        yield log
    finally:
        log.close()

"""Failures that we can explain. Anything else is a bug of ours and keeps its traceback."""

from collections.abc import Iterator, Sequence
from contextlib import contextmanager


class FitsheetError(Exception):
    """A failure whose message says where, what and how to fix it."""

    exit_status = 2


class ConfigError(FitsheetError):
    """The config or the command line is wrong."""


class DataError(FitsheetError):
    """The data cannot be read as they are, or no group can be fitted."""


class SetupError(FitsheetError):
    """Something that this run needs is not installed. The message names the command that installs it."""


class SystemFaultError(FitsheetError):
    """The machine or a service failed: a full disk, a dead worker, an unreachable scheduler."""

    exit_status = 1


class BusyError(FitsheetError):
    """Another run holds the output folder."""

    exit_status = 4


class UnreadableRunError(FitsheetError):
    """A stored run is damaged, or newer than this release. The message completes "The run ..."."""


@contextmanager
def naming_response(name: str, all_responses: Sequence[str]) -> Iterator[None]:
    """Where a run has several y, a fault of the data says which one met it."""
    try:
        yield
    except DataError as error:
        if len(all_responses) == 1:
            raise
        raise DataError(f"With {name} as y: {error}") from error

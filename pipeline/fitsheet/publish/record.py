"""run.json: the part of a stored run that every later release must be able to read."""

import json
from pathlib import Path
from typing import Any, Literal

from pydantic import AwareDatetime, BaseModel, field_validator

from fitsheet.config.form import changed_settings
from fitsheet.config.model import input_names, narrowed, response_names
from fitsheet.errors import UnreadableRunError

FORMAT_OF_ONE_RESPONSE, FORMAT_VERSION = 1, 2
"""Only a run of several y needs the later format, so 0.1.0 can still read the others."""
RECORD_FILE = "run.json"


class Input(BaseModel):
    name: str
    size: int | None
    modified: AwareDatetime | None
    fingerprint: str | None


class Owner(BaseModel):
    """Where the run's config was. Both paths are relative, so that they hold when a checkout moves."""

    from_output: str
    from_start: str
    """From the folder in which the run was started."""
    lineage: str
    """The id of the first run that is known to be of the same config."""


class Period(BaseModel):
    """How far a run's data reach: in days since 1970, or in the time column's own numbers."""

    time_column: str | None
    data_end: float | None
    as_of: float | None

    def has_passed(self, other: "Period") -> bool:
        if other.as_of is None or self.data_end is None or self.time_column != other.time_column:
            return False
        is_later_view = self.as_of is not None and self.as_of > other.as_of and self.data_end == other.data_end
        return self.data_end > other.as_of or is_later_view


class Counts(BaseModel):
    rows_read: int
    rows_usable: int
    rows_dropped: dict[str, int]
    groups: int
    verdicts: dict[str, int]
    """Groups by verdict, with `skipped`."""
    outliers: int
    """Those that the config does not acknowledge."""
    extrapolations: int
    changes: dict[str, int]


class ResponseRecord(BaseModel):
    """The keys of a `Record` whose values differ between its responses."""

    period: Period
    baselines: dict[str, str]
    counts: Counts
    form: dict[str, Any] = {}


class _Roles(BaseModel):
    y: str | list[str]
    x: list[str]
    by: list[str]


class Record(BaseModel):
    """Readers ignore keys that they do not know, so only a change of meaning needs a new `format_version`."""

    format_version: int
    run_id: str
    created: AwareDatetime
    previous_run: str | None
    is_backfill: bool
    period: Period
    versions: dict[str, str]
    config: dict[str, Any]
    """Resolved, without secrets. It is never read back as a `Config`, whose schema may have moved on."""
    column_kinds: dict[str, str]
    baselines: dict[str, str] = {}
    """Of each x that is a category."""
    form: dict[str, Any] = {}
    """What `form: auto` added to the config's `model`."""
    inputs: tuple[Input, ...]
    counts: Counts
    """With several y, the sums of their counts."""
    responses: dict[str, ResponseRecord] = {}
    """By the name of y, where there are several."""
    warnings: tuple[str, ...]
    gates_tripped: dict[str, str]
    timings: dict[str, float]
    """Seconds by stage."""
    files: dict[str, int]
    """The size of every other file that the run wrote. Pruning deletes nothing else."""
    checksums: dict[str, str] = {}
    """Of each table and of the summaries, by file name. Runs of 0.1.0 have none."""
    owner: Owner | None = None
    """None for a run of 0.1.0, or of settings that came from no file."""

    def names(self, role: Literal["by", "x"]) -> list[str]:
        """The user's columns that lead the stored tables."""
        settings = self.config["model"]
        return list(settings["by"] if role == "by" else input_names(settings))

    def of_response(self, name: str) -> "Record":
        """As if the run had this y alone, and its config had named the form that was fitted.

        A y that it lacks gets the first one's record, and so a changed model.
        """
        own, model = self, self.config["model"]
        if self.responses:
            name = name if name in self.responses else next(iter(self.responses))
            own, model = self.model_copy(update=dict(self.responses[name])), model | narrowed(model, name)
        return own.model_copy(update={"config": self.config | {"model": model | changed_settings(model, own.form)}})

    @property
    def all_responses(self) -> tuple[str, ...]:
        return tuple(self.responses) or response_names(self.config["model"])

    @field_validator("config")
    @classmethod
    def _names_its_columns(cls, config: dict[str, Any]) -> dict[str, Any]:
        _Roles.model_validate(config.get("model"))
        return config


def read_record(folder: Path) -> Record:
    try:
        stored = json.loads((folder / RECORD_FILE).read_bytes())
        version = stored.get("format_version") if isinstance(stored, dict) else None
        if isinstance(version, int) and version > FORMAT_VERSION:
            raise UnreadableRunError(
                f"was written by a newer fitsheet (format {version}; this one reads up to {FORMAT_VERSION}). "
                "Upgrade fitsheet to read it."
            )
        return Record.model_validate(stored)
    except OSError as error:
        raise UnreadableRunError(f"is damaged: its {RECORD_FILE} cannot be opened ({error.strerror}).") from error
    except ValueError as error:
        raise UnreadableRunError(f"is damaged: its {RECORD_FILE} is not as fitsheet wrote it.") from error

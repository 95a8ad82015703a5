"""Where the data are and how to read them."""

import re
from contextlib import suppress
from typing import Literal, Self

from pydantic import Field, PositiveInt, SecretStr, field_validator, model_validator

from fitsheet.config.section import OneOrMore, Section

WINDOW = re.compile(r"(?:(?:the )?last )?([1-9]\d{0,5}) ?(?:(hour|day|week|month|quarter|year)s?)?", re.IGNORECASE)
_FILE_KEYS = ("overlap", "sheet", "table", "encoding")


class S3(Section):
    """A key that is left out is taken from the usual `AWS_` environment variable."""

    endpoint: str | None = None
    """The address of an S3-compatible store."""
    region: str | None = None
    """The bucket's region."""
    access_key_id: SecretStr | None = None
    """The access key. Without one, requests are anonymous."""
    secret_access_key: SecretStr | None = None
    """Its secret."""
    session_token: SecretStr | None = None
    """The token of temporary credentials."""


class Source(Section):
    """One table: files, or the result of a query on a database."""

    path: OneOrMore[str] = Field(default=(), repr=False)
    """A file, a folder, a glob, or an `https://` or `s3://` address."""
    database: str | None = Field(default=None, repr=False)
    """A DuckDB or SQLite file, or a `postgresql://` address, to run `query` on."""
    query: str | None = None
    """A full SELECT: over the table `data` and any `sources`, or in the `database`."""
    sheet: str | None = None
    """The worksheet, where several hold the columns."""
    table: PositiveInt | Literal["all"] | None = None
    """Which table to use, counting from 1, where a file has several below one another."""
    overlap: Literal["last", "keep"] | None = None
    """Where files have the same times or ids: `last` takes the later file's rows, and `keep` uses all rows."""
    encoding: str | None = None
    """The text encoding, where it is not UTF-8, UTF-16 or cp1252."""
    decimal: Literal["point", "comma"] | None = None
    """The decimal mark, where the file is ambiguous."""
    date_format: str | None = None
    """The date format, such as `%m/%d/%Y`, where the file is ambiguous; `excel` for serial numbers."""
    missing: OneOrMore[str] = ()
    """More spellings of a missing number or date, such as `-999`."""
    s3: S3 = S3()

    @field_validator("encoding")
    @classmethod
    def _is_text_encoding(cls, name: str | None) -> str | None:
        try:
            "a".encode(name or "utf-8")
        except (LookupError, UnicodeError):
            raise ValueError(f"{name!r} is not a text encoding; use a name such as cp1250 or shift_jis") from None
        return name

    @field_validator("date_format")
    @classmethod
    def _has_year(cls, pattern: str | None) -> str | None:
        if pattern not in (None, "excel") and not re.search("%[YyGFDs+]", pattern or ""):
            raise ValueError(f'{pattern!r} has no year; write it with % codes, such as "%d/%m/%Y", or as excel')
        return pattern

    @model_validator(mode="after")
    def _keys_agree(self) -> Self:
        if problems := self._conflicts():
            raise ValueError("\n".join(problems))
        return self

    def _conflicts(self) -> list[str]:
        if not self.database:
            return []
        for_files = [key for key in ("path", "sources", *_FILE_KEYS) if getattr(self, key, None)]
        problems = [f"`{key}` does not go with `database`; keep one, or name each under `sources`" for key in for_files]
        return problems if self.query else [*problems, "`database` needs `query`, such as SELECT * FROM sales"]


class Data(Source):
    sources: dict[str, Source] = {}  # noqa: RUF012 - pydantic copies defaults
    """More tables for `query`, by name. Each has its own `path` or `database`, and its own reading settings."""
    where: str | None = None
    """An SQL condition that rows must meet. It applies after `query`."""
    window: str | None = None
    """Use only the latest stretch of time, such as `36 months`; a bare number where time is a number."""
    as_of: str | None = None
    """Use only rows up to this date, such as `2024-06-30`."""
    timezone: str | None = None
    """The zone to which times with an offset or a zone are converted, such as `Europe/London`."""
    genuine: OneOrMore[str] = ()
    """Values that are right, although they look like a missing-value code or a mistyped date."""
    labels: Literal["merge", "exact"] = "merge"
    """`merge` makes one group of names that differ only in case or spacing; `exact` keeps them apart."""

    @field_validator("timezone")
    @classmethod
    def _is_zone(cls, name: str | None) -> str | None:
        if name is None:
            return None
        import polars as pl  # It converts the times, and brings its own list of zones.

        with suppress(pl.exceptions.ComputeError):
            if pl.Series([0], dtype=pl.Datetime).dt.replace_time_zone(name).dtype == pl.Datetime("us", name):
                return name
        raise ValueError(f"{name!r} is not a time zone; use a name such as Europe/London, America/New_York or UTC")

    @field_validator("window")
    @classmethod
    def _is_stretch(cls, window: str | None) -> str | None:
        if window is not None and not WINDOW.fullmatch(window):
            raise ValueError(f"{window!r} is not a count of hours, days, weeks, months, quarters or years: 36 months")
        return window

    def _conflicts(self) -> list[str]:
        problems = super()._conflicts()
        if self.sources and not self.query:
            problems.append("`sources` needs `query`, to say how they are joined")
        for name, source in self.sources.items():
            if not (source.path or source.database):
                problems.append(f"`sources.{name}` needs `path` or `database`")
            if name.lower() == "data" and self.path:
                problems.append(f"`sources.{name}` has the name of the table that `path` gives; rename it")
        return problems

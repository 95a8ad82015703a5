"""Rows that the config singles out."""

from pydantic import Field

from fitsheet.config.section import OneOrMore, Section


class Pick(Section):
    rows: OneOrMore[dict[str, str]] = Field(min_length=1)
    """Values of the `by`, `time` and `id` columns that pick the rows."""


class Exclusion(Pick):
    reason: str = Field(min_length=1)
    """Why they are left out. The report shows it."""


class Acknowledgement(Pick):
    note: str = Field(min_length=1)
    """What is known of them. The report shows it."""

"""Rows that the config singles out."""

from pydantic import Field

from fitsheet.config.section import OneOrMore, Section


class Pick(Section):
    rows: OneOrMore[dict[str, str]] = Field(min_length=1)
    """Values of the `by`, `time` and `id` columns, such as `{city: Waco, month: 2015-06}`, or a list of such."""


class Exclusion(Pick):
    reason: str = Field(min_length=1)
    """Why the rows are left out. The ledger shows it."""


class Acknowledgement(Pick):
    note: str = Field(min_length=1)
    """What is known of the rows. The report shows it in place of asking for attention."""

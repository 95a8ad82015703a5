"""What the report holds and how it looks."""

from typing import Literal

from pydantic import NonNegativeInt

from fitsheet.config.section import OneOrMore, Section


class Report(Section):
    formats: OneOrMore[Literal["html", "pdf", "xlsx"]] = ("html", "pdf")
    """The files to write. `[]` writes the tables only."""
    group_pages: NonNegativeInt | Literal["all"] = 100
    """The most groups that get a page. Beyond it, those that most need attention get them."""
    split_by: str | None = None
    """One of the `by` columns. Each of its values gets one more report."""
    locale: str = "en_US"
    """How numbers and dates are written."""

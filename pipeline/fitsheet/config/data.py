"""Where the data are and how to read them."""

from typing import Literal

from fitsheet.config.section import OneOrMore, Section


class Data(Section):
    path: OneOrMore[str] = ()
    """A file, a glob or a list of them."""
    database: str | None = None
    """A database to run `query` on."""
    query: str | None = None
    """A full SELECT over the table `data`."""
    where: str | None = None
    """An SQL condition that rows must meet."""
    sheet: str | None = None
    """The worksheet, where several hold the columns."""
    encoding: str | None = None
    """The text encoding, where it is not UTF-8, UTF-16 or cp1252."""
    decimal: Literal["point", "comma"] | None = None
    """The decimal mark, where the file is ambiguous."""
    date_format: str | None = None
    """The date format, such as `%m/%d/%Y`, where the file is ambiguous."""
    window: str | None = None
    """Use only the latest stretch of time, such as `36 months`."""
    as_of: str | None = None
    """Use only rows up to this date."""

"""Reads `deliver.mail.recipients`, and finds the group that each of its rows names."""

import re
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path

import polars as pl

from fitsheet.config import Config
from fitsheet.config.data import Source
from fitsheet.config.mailboxes import mail_addresses
from fitsheet.config.problems import did_you_mean
from fitsheet.errors import ConfigError
from fitsheet.load.cells.labels import as_text, clean, column_key, identity
from fitsheet.load.remarks import MOST_EXAMPLES, Remarks, counted
from fitsheet.load.request import ColumnRequest, Request, locate
from fitsheet.load.sources.files import local_files
from fitsheet.load.sources.opening import open_file
from fitsheet.load.sources.source_table import LINE
from fitsheet.load.workplace import workplace

MOST_ROWS = 100_000
_EMAIL = "email"
_BETWEEN_GROUPS = (r"[;|\n]", r"[;|\n,]")  # A comma comes last, as it may be part of a name.
_MEMORY = 200_000_000


@dataclass(frozen=True)
class Listing:
    """A row of the file."""

    groups: str
    """One or several, as typed."""
    addresses: tuple[str, ...]
    place: str


def read_mailing_list(config: Config, scratch: Path) -> list[Listing]:
    """The rows that have an address. Bad addresses are reported together."""
    listings, problems = [], []
    for place, groups, cell in _rows(config, scratch):
        try:
            addresses = mail_addresses(cell)
        except ValueError as error:
            problems.append(f"{place}: {error}")
            continue
        if addresses and not groups.strip():
            problems.append(f"{place}: {config.report.split_by} is empty; name it in each row, and merge no cells")
        elif addresses:
            listings.append(Listing(groups, tuple(addresses), place))
    _refuse(problems, len(problems))
    return listings


def _rows(config: Config, scratch: Path) -> Iterator[tuple[str, str, str]]:
    """Each row's place, groups and addresses. No row is taken for a note or a total, as one among data may be."""
    mail = config.deliver and config.deliver.mail
    if not (mail and mail.recipients and config.report.split_by):
        return
    place = config.origin.place("deliver", "mail", "recipients")
    wants = tuple(ColumnRequest(name, name, "label", place) for name in (config.report.split_by, _EMAIL))
    count = 0
    with workplace(config, scratch, _MEMORY, threads=1) as work:
        for file in local_files(mail.recipients, config.origin.folder, place):
            table = open_file(file, Source(encoding=config.data.encoding), "data", work, Request(wants), Remarks())
            positions = list(locate(wants, table.names, table.name).values())
            for chunk in table.chunks(sorted(set(positions))):
                if (count := count + chunk.height) > MOST_ROWS:
                    raise ConfigError(f"{place}: {table.name} has over {MOST_ROWS:,} rows. Is it the data file?")
                columns = (as_text(chunk[str(position)]).fill_null("") for position in positions)
                for line, groups, cell in zip(chunk[LINE], *columns, strict=True):
                    if column_key(cell) != _EMAIL:  # Else it is the header again.
                        yield table.place(line), groups, cell


def match_groups(config: Config, listings: Sequence[Listing], values: Iterable[str]) -> list[list[str] | None]:
    """For each listing, the `values` that it names; None if it names any other. Spellings merge as in the data."""
    values = list(values)
    readings = [_readings(listing.groups) for listing in listings]
    names = list({*values, *(name for own in readings for reading in own for name in reading)})
    cleaned = clean(pl.lit(pl.Series(names, dtype=pl.String)))
    identities = pl.select(identity(cleaned, config.data.labels == "merge")).to_series()
    identity_of = dict(zip(names, identities, strict=True))
    value_of = {identity_of[value]: value for value in reversed(values)}

    def matched(own: list[list[str]]) -> list[str] | None:
        for reading in own:
            if reading and all(identity_of[name] in value_of for name in reading):
                return [value_of[identity_of[name]] for name in reading]
        return None

    return [matched(own) for own in readings]


def _readings(cell: str) -> list[list[str]]:
    """As one name, and then as several."""
    lists = ([name for name in re.split(between, cell) if name.strip()] for between in _BETWEEN_GROUPS)
    return [[cell], *lists]


def refuse_unknown(config: Config, unknown: Sequence[Listing], values: Sequence[str]) -> None:
    problems = []
    for listing in unknown[:MOST_EXAMPLES]:
        typed = listing.groups.strip()
        hint = did_you_mean(typed, values) or "; correct or remove the row"
        problems.append(
            f"{listing.place}: neither the data nor a kept run has {config.report.split_by} {typed!r}{hint}"
        )
    _refuse(problems, len(unknown))


def _refuse(problems: list[str], count: int) -> None:
    more = [f"and {counted(count - MOST_EXAMPLES, 'more row')}"] if count > MOST_EXAMPLES else []
    if problems:
        raise ConfigError("\n".join([*problems[:MOST_EXAMPLES], *more]))

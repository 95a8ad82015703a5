"""Decides who is owed a message about a run, and what it says."""

import hashlib
import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from datetime import UTC, datetime
from pathlib import Path
from typing import Literal

from fitsheet.deliver.journal import Entry, Journal, News, State
from fitsheet.deliver.synopses import RERUN, Synopses, Synopsis

_MOST_NEWS_CARRIED = 3
_ATTACHED_FIRST = ("pdf", "html", "xlsx")
_CONTROLS = re.compile("[\x00-\x1f\x7f-\x9f\u2028-\u202e]+")

Standing = Literal["owed", "sent", "unchanged", "unconfirmed", "no news"]


@dataclass(frozen=True)
class Reader:
    channel: Literal["mail", "webhook"]
    address: str = field(repr=False)
    group: str | None
    listed_at: str

    @property
    def key(self) -> str:
        address = self.address.lower() if self.channel == "mail" else self.address
        return hashlib.sha256(repr((address, self.group)).encode()).hexdigest()[:24]

    def __str__(self) -> str:
        """For a failure that is this reader's own. A webhook's address is a secret."""
        if self.channel == "webhook":
            return "the webhook"
        return self.address if self.group is None else f"{self.address} (for {self.group}; {self.listed_at})"


@dataclass(frozen=True)
class Issue:
    """A published run, as far as its readers are concerned."""

    run_id: str
    created: datetime
    folder: Path
    files: dict[str, int]
    """The sizes that it recorded."""
    synopses: Synopses


@dataclass(frozen=True)
class Message:
    reader: Reader
    issue: Issue
    missed: tuple[News, ...]
    """Of earlier runs, which never reached this reader."""

    @property
    def synopsis(self) -> Synopsis:
        return self.issue.synopses.of(self.reader.group)

    @property
    def title(self) -> str:
        return _one_line(self.synopsis.title)

    @property
    def lines(self) -> list[str]:
        lines = list(self.synopsis.lines)
        for news in reversed(self.missed):
            if more := [line for line in news.lines if line not in lines]:
                lines += [f"The report of {news.day.day} {news.day:%B %Y} may not have reached you. It said:", *more]
        return ["\n- ".join(map(_one_line, line.split("\n- "))) for line in lines if line.strip()]

    @property
    def attachment(self) -> str | None:
        """Its path in the run's folder."""
        names = [f"{self.synopsis.stem}.{suffix}" for suffix in _ATTACHED_FIRST] if self.synopsis.stem else []
        return next((name for name in names if name in self.issue.files), None)

    def entry(self, state: State) -> Entry:
        news = self.missed
        if self.synopsis.has_news:
            news = (*news, News(run_id=self.issue.run_id, day=self.issue.created.date(), lines=self.synopsis.news))
        return Entry(
            time=datetime.now(UTC),
            run_id=self.issue.run_id,
            state=state,
            group=self.reader.group,
            listed_at=self.reader.listed_at,
            reader=self.reader.key,
            fingerprint=self.synopsis.fingerprint,
            run_created=self.issue.created,
            news=() if state == "sent" else news[-_MOST_NEWS_CARRIED:],
        )


@dataclass(frozen=True)
class Account:
    """How one reader stands with the run."""

    message: Message
    standing: Standing
    last: Entry | None


def accounts(issue: Issue, readers: Sequence[Reader], journal: Journal, *, only_news: bool) -> Iterator[Account]:
    """One for each address and group, however often they are listed."""
    distinct: dict[str, Reader] = {}
    for reader in readers:
        distinct.setdefault(reader.key, reader)
    for key, reader in distinct.items():
        entries = journal.of(key)
        last = entries[-1] if entries else None
        missed = tuple(news for news in last.news if news.run_id != issue.run_id) if last else ()
        message = Message(reader, issue, missed)
        yield Account(message, _standing(message, entries, only_news=only_news), last)


def _standing(message: Message, entries: Sequence[Entry], *, only_news: bool) -> Standing:
    issue, synopsis = message.issue, message.synopsis
    handed_over = [entry for entry in entries if entry.state != "owed"]
    for entry in handed_over:
        if entry.run_id == issue.run_id:
            return "sent" if entry.state == "sent" else "unconfirmed"
    if handed_over and (last := handed_over[-1]).fingerprint == synopsis.fingerprint:
        if abs(issue.created - last.run_created) < RERUN:
            return "unchanged" if last.state == "sent" else "unconfirmed"
        if only_news and last.state == "sent":  # The same news again is no news.
            return "unchanged"
    if only_news and not synopsis.has_news and not message.missed:
        return "no news"
    return "owed"


def _one_line(text: str) -> str:
    return _CONTROLS.sub(" ", text).strip()

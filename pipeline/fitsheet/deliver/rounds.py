"""Delivers what a run still owes its readers, or writes it to files, and says what came of it."""

import re
from collections import Counter
from collections.abc import Callable, Container, Iterator, Sequence
from contextlib import suppress
from pathlib import Path

from fitsheet.config.delivery import Deliver
from fitsheet.deliver.dispatch import Channel, Dispatch
from fitsheet.deliver.journal import Journal
from fitsheet.deliver.owed import Account, Message
from fitsheet.deliver.receipt import Receipt
from fitsheet.deliver.setbacks import RefusedError
from fitsheet.language.grammar import listed, plural

_DRAFT_NAME = re.compile(r"\d+-.*\.(?:eml|json)")
_MOST_REASONS = 20
_KILLED = "fitsheet was stopped just as the server took it"
_NOT_SENT = {
    "sent": "already sent",
    "no news": "held back for lack of news",
    "unchanged": "the same as their readers last had, which `fitsheet send --unchanged` would repeat",
    "unconfirmed": "unconfirmed, which `fitsheet send --unconfirmed` would send again",
}


def deliver(
    settings: Deliver,
    accounts: Sequence[Account],
    journal: Journal,
    kept_runs: Container[str],
    progress: Callable[[int, int], None],
) -> Receipt:
    owed = _owed(accounts)
    unconfirmed = (one for one in accounts if one.standing == "unconfirmed")
    interrupted = [one for one in unconfirmed if one.last and one.last.state == "sending"]
    journal.rewrite(kept_runs)
    journal.add(message.entry("owed") for message in owed)
    dispatch = Dispatch(journal, lambda: progress(len(dispatch.sent), len(owed)))
    dispatch.unsure += [(one.message, _KILLED) for one in interrupted]
    for channel, messages in _by_channel(settings, owed):
        dispatch.through(channel, messages)
    journal.add(one.last.model_copy(update={"state": "unsure"}) for one in interrupted if one.last)
    failures = [
        *_by_reason("Not sent to {}: {}.", dispatch.stranded, _counted),
        *_by_reason("Not sent to {}: {}.", dispatch.unsent),
        *_by_reason("Sent to {} without the report: {}. A lower `report.group_pages` shrinks it.", dispatch.incomplete),
        *_by_reason("Perhaps not sent to {}: {}. `fitsheet send --unconfirmed` sends it again.", dispatch.unsure),
    ]
    if count := len(dispatch.stranded) + len(dispatch.unsent):
        failures.append(f"The run is published, and `fitsheet send` sends the {_messages(count)} still owed.")
    summary = _tally(f"Sent {_messages(len(dispatch.sent))}", accounts)
    return Receipt(len(dispatch.sent), (summary,), tuple(_overtaken(accounts)), tuple(failures))


def write_drafts(settings: Deliver, accounts: Sequence[Account], folder: Path) -> Receipt:
    """They replace those of the last dry run."""
    folder.mkdir(exist_ok=True)
    for path in folder.iterdir():
        if _DRAFT_NAME.fullmatch(path.name):
            path.unlink()
    count, unsent = 0, []
    for channel, messages in _by_channel(settings, _owed(accounts)):
        for message in messages:
            try:
                suffix, content = channel.draft(message)
            except RefusedError as setback:
                unsent.append((message, str(setback)))
                continue
            count += 1
            (folder / f"{count:03}-{Path(message.synopsis.stem or 'no-data').name}.{suffix}").write_bytes(content)
    with suppress(OSError):  # It goes only if it is empty.
        folder.rmdir()
    summary = _tally(f"Sent nothing, and wrote {_messages(count)} to {folder}", accounts)
    return Receipt(count, (summary,), failures=tuple(_by_reason("Cannot be sent to {}: {}.", unsent)))


def _owed(accounts: Sequence[Account]) -> list[Message]:
    return [account.message for account in accounts if account.standing == "owed"]


def _by_channel(settings: Deliver, messages: Sequence[Message]) -> Iterator[tuple[Channel, list[Message]]]:
    """The webhook comes first, so that a slow mail server cannot hold it up."""
    if settings.webhook:
        from fitsheet.deliver.webhook import WebhookChannel

        yield WebhookChannel(), [message for message in messages if message.reader.channel == "webhook"]
    if settings.mail:
        from fitsheet.deliver.smtp import MailChannel

        yield MailChannel(settings.mail), [message for message in messages if message.reader.channel == "mail"]


def _named(messages: Sequence[Message]) -> str:
    return listed(str(message.reader) for message in messages)


def _counted(messages: Sequence[Message]) -> str:
    """Where the fault is the server's, so that a log does not become a mailing list."""
    if messages[0].reader.channel == "webhook":
        return "the webhook"
    return f"{len(messages):,} {plural(len(messages), 'reader')}"


def _by_reason(
    sentence: str, troubles: Sequence[tuple[Message, str]], who: Callable[[Sequence[Message]], str] = _named
) -> Iterator[str]:
    grouped: dict[str, list[Message]] = {}
    for message, reason in troubles:
        grouped.setdefault(reason, []).append(message)
    for reason, messages in list(grouped.items())[:_MOST_REASONS]:
        yield sentence.format(who(messages), reason)
    if len(grouped) > _MOST_REASONS:
        yield sentence.format("others", f"{len(grouped) - _MOST_REASONS:,} more reasons")


def _overtaken(accounts: Sequence[Account]) -> Iterator[str]:
    late = Counter(
        one.last.run_id
        for one in accounts
        if one.standing == "owed" and one.last and one.last.state == "owed"
        if one.last.run_id != one.message.issue.run_id
    )
    for run_id, count in late.items():
        yield f"The run {run_id} still owed {_messages(count)}. This run's replace them, and repeat any news in them."


def _tally(opening: str, accounts: Sequence[Account]) -> str:
    counts = Counter[str](account.standing for account in accounts)
    others = (f"{counts[standing]:,} {words}" for standing, words in _NOT_SENT.items() if counts[standing])
    return "; ".join([opening, *others]) + "."


def _messages(count: int) -> str:
    return f"{count:,} {plural(count, 'message')}"

"""Writes a message as the JSON that a webhook takes, so that no label becomes a mention, a link or a style."""

import html
import re
from typing import Any
from urllib.parse import urlsplit

from fitsheet.deliver.owed import Message

_SLACK_HOSTS = ("hooks.slack.com", "hooks.slack-gov.com")
_TEAMS_DOMAINS = (".api.powerplatform.com", ".logic.azure.com", ".webhook.office.com")
# Slack takes 50 blocks of 3,000 characters, where each & counts five. Teams takes 28 kB, where each " counts two.
_MOST_LINES, _LONGEST_LINE, _MOST_BYTES = 30, 600, 10_000
_CUT = "The report has the rest."


def payload(message: Message) -> dict[str, Any]:
    url = urlsplit(message.reader.address)
    title, *lines = _fitting([message.title, *message.lines])
    if url.hostname in _SLACK_HOSTS and url.path.startswith("/services/"):  # Its workflows take plain JSON.
        return _for_slack(title, lines)
    if (url.hostname or "").endswith(_TEAMS_DOMAINS):
        return _for_teams(title, lines)
    return {
        "text": "\n\n".join(_without_markup(line) for line in (title, *lines)),
        "title": message.title,
        "lines": message.lines,
        "has_news": message.synopsis.has_news or bool(message.missed),
        "run_id": message.issue.run_id,
    }


def _for_slack(title: str, lines: list[str]) -> dict[str, Any]:
    """https://docs.slack.dev/reference/block-kit/composition-objects/text-object; `text` is for notifications."""
    texts = ({"type": "plain_text", "text": _escaped(line), "emoji": False} for line in (title, *lines))
    blocks = [{"type": "section", "text": text} for text in texts]
    return {"text": _escaped(title), "mrkdwn": False, "blocks": blocks, "unfurl_links": False, "unfurl_media": False}


def _for_teams(title: str, lines: list[str]) -> dict[str, Any]:
    """A TextBlock reads Markdown, and a RichTextBlock does not.

    https://learn.microsoft.com/adaptive-cards/authoring-cards/text-features
    """

    def block(text: str, **style: str) -> dict[str, Any]:
        inert = _joined(r"(?<=\{)(?=\{)", text)  # Else {{DATE(...)}} is a function.
        return {"type": "RichTextBlock", "inlines": [{"type": "TextRun", "text": inert, **style}]}

    card = {"type": "AdaptiveCard", "version": "1.2", "body": [block(title, weight="Bolder"), *map(block, lines)]}
    attachment = {"contentType": "application/vnd.microsoft.card.adaptive", "contentUrl": None, "content": card}
    return {"type": "message", "attachments": [attachment]}


def _escaped(text: str) -> str:
    """Slack's three control characters, and no others."""
    return html.escape(text, quote=False)


def _without_markup(text: str) -> str:
    """For the chats that take Slack's `text`, and also read @names and [links](...)."""
    return _joined(r"(?<=@)|(?<=\])(?=\()", _escaped(text))


def _joined(places: str, text: str) -> str:
    return re.sub(places, "\N{WORD JOINER}", text)


def _fitting(lines: list[str]) -> list[str]:
    kept: list[str] = []
    room = _MOST_BYTES
    for line in lines:
        short = line if len(line) <= _LONGEST_LINE else line[: _LONGEST_LINE - 1] + "…"
        room -= len(short.encode())
        if room < 0 or len(kept) == _MOST_LINES:
            return [*kept, _CUT]
        kept.append(short)
    return kept

"""Writes a message as a mail to one reader."""

import mimetypes
import re
from datetime import UTC, datetime
from email import policy
from email.headerregistry import Address
from email.message import EmailMessage
from pathlib import PurePosixPath

from fitsheet.config.mailboxes import mail_addresses
from fitsheet.deliver.owed import Message
from fitsheet.deliver.setbacks import RefusedError

_POLICY = policy.SMTP.clone(cte_type="7bit")  # Which every server takes.
_LONGEST_SUBJECT = 250  # Outlook cuts at 255.
_ATTACHED = "The report is attached."
_TOO_LARGE = "The report could not be attached, as it is too large for mail. Please ask the sender for it."


def letter(message: Message, sender: str, *, attach: bool = True) -> bytes:
    """Its Message-ID is the same each time, by which many mail programs drop a repeat."""
    (address,) = mail_addresses(sender)
    name = re.sub(r"\s+", " ", sender.rpartition("<")[0]).strip('" ')
    mail = EmailMessage(_POLICY)
    mail["From"] = Address(_as_text(name), addr_spec=address)
    mail["To"] = message.reader.address
    mail["Subject"] = _as_text(message.title[:_LONGEST_SUBJECT])
    mail["Date"] = datetime.now(UTC)
    mail["Message-ID"] = f"<{message.issue.run_id}.{message.reader.key}@{address.rpartition('@')[2]}>"
    mail["Auto-Submitted"] = "auto-generated"  # RFC 3834: no out-of-office replies.
    lines = message.lines
    if message.attachment:
        lines.append(_ATTACHED if attach else _TOO_LARGE)
    mail.set_content("\n\n".join(lines), cte="quoted-printable")
    if attach and message.attachment:
        file = PurePosixPath(message.attachment)
        kind, _, subkind = (mimetypes.guess_type(file)[0] or "application/octet-stream").partition("/")
        dated = f"{file.stem}_{message.issue.created:%Y-%m-%d}{file.suffix}"  # Saved, it must not replace the last.
        mail.add_attachment(_content(message, message.attachment), kind, subkind, filename=dated)
    return mail.as_bytes()


def _content(message: Message, name: str) -> bytes:
    path = message.issue.folder / name
    try:
        content = path.read_bytes()
    except OSError as error:
        raise RefusedError(f"{path} cannot be read ({error.strerror}); run the config again") from None
    if len(content) != message.issue.files[name]:
        raise RefusedError(f"{path} is not as the run wrote it; run the config again")
    return content


def _as_text(text: str) -> str:
    """In a header, `=?` opens an encoded word, which may hide a line break. An unseen word joiner disarms it."""
    return text.replace("=?", "=\N{WORD JOINER}?")

"""Hands mails to the server, over one connection for as long as it lasts."""

import re
import smtplib
import socket
import ssl
from base64 import b64encode
from collections.abc import Callable
from contextlib import suppress

from fitsheet.config.delivery import Mail, is_loopback, mail_server
from fitsheet.config.mailboxes import mail_addresses
from fitsheet.deliver.letters import letter
from fitsheet.deliver.owed import Message
from fitsheet.deliver.setbacks import (
    DeferredError,
    RefusedError,
    SetbackError,
    ThrottledError,
    UnconfirmedError,
    UnreachableError,
    UnusableError,
)

LARGEST_MAIL = 25_000_000  # Gmail's limit. A relay may take more, and bounce it where no run can see.
_TIMEOUT = 60
_TIMEOUT_FOR_VERDICT = 600  # RFC 5321, 4.5.3.2.6: to give up sooner causes repeats.
_TIMEOUT_TO_QUIT = 2
_BASE64_GROWTH = 4 / 3
_GO_AHEAD, _CLOSING, _TOO_MUCH = 354, 421, 552
_LONGEST_REPLY = 200


class _TooLargeError(RefusedError):
    pass


class MailChannel:
    def __init__(self, settings: Mail) -> None:
        self._server = mail_server(settings.server.get_secret_value())
        self._sender = settings.sender
        (self._return_path,) = mail_addresses(settings.sender)
        self._connection: smtplib.SMTP | None = None

    def send(self, message: Message, commit: Callable[[], None]) -> str | None:
        """A report that is too large is left out, so that its reader still has the summary."""
        try:
            self._transfer(self._whole_letter(message), message.reader.address, commit)
        except _TooLargeError as refusal:
            if not message.attachment:
                raise
            self._transfer(letter(message, self._sender, attach=False), message.reader.address, commit)
            return str(refusal)
        return None

    def draft(self, message: Message) -> tuple[str, bytes]:
        try:
            return "eml", self._whole_letter(message)
        except _TooLargeError:
            return "eml", letter(message, self._sender, attach=False)

    def close(self) -> None:
        connection, self._connection = self._connection, None
        if connection and connection.sock:
            with suppress(OSError):
                connection.sock.settimeout(_TIMEOUT_TO_QUIT)
                connection.quit()
            connection.close()

    def _whole_letter(self, message: Message) -> bytes:
        if message.attachment and message.issue.files[message.attachment] * _BASE64_GROWTH > LARGEST_MAIL:
            raise _TooLargeError(f"the mail would be over {LARGEST_MAIL // 10**6} MB")
        return letter(message, self._sender)

    def _transfer(self, content: bytes, address: str, commit: Callable[[], None]) -> None:
        """Step by step, as `sendmail` does not tell a connection lost before the mail's end from one lost after."""
        try:
            connection = self._ready()
            self._announce(connection, len(content), address)
            connection.send(re.sub(rb"(?m)^\.", b"..", content))
        except OSError as error:
            raise self._setback(error) from None
        try:
            commit()
        except BaseException:
            connection.close()  # Without its closing dot, the server drops the mail.
            raise
        try:
            connection.send(b".\r\n")
        except OSError as error:
            raise self._setback(error) from None
        try:
            _allow(connection, _TIMEOUT_FOR_VERDICT)
            code, text = connection.getreply()
            _allow(connection, _TIMEOUT)
        except OSError:
            code, text = -1, b""
        if code < 0:
            self.close()
            raise UnconfirmedError("the mail server took it, and hung up without a word")
        _require_success(code, text, ThrottledError, RefusedError)

    def _announce(self, connection: smtplib.SMTP, size: int, address: str) -> None:
        options = [f"SIZE={size}"] if connection.has_extn("size") else []
        _require_success(*connection.mail(self._return_path, options), ThrottledError, UnusableError)
        code, text = connection.rcpt(address)
        _require_success(code, text, ThrottledError if code == _CLOSING else DeferredError, RefusedError)
        code, text = connection.docmd("DATA")
        if code != _GO_AHEAD:
            _require_success(code, text, ThrottledError, RefusedError)
            raise UnusableError(_answer(code, text))

    def _ready(self) -> smtplib.SMTP:
        """A connection with no mail under way. Some servers hang up after each mail or refusal."""
        if self._connection:
            with suppress(OSError):
                if self._connection.rset()[0] // 100 == 2:
                    return self._connection
            self.close()
        return self._connect()

    def _connect(self) -> smtplib.SMTP:
        server, context = self._server, ssl.create_default_context()
        our_name = self._return_path.rpartition("@")[2]  # The default would ask DNS, and tell this machine's name.
        connection: smtplib.SMTP
        if server.opens_with_tls:
            connection = smtplib.SMTP_SSL(server.host, server.port, our_name, timeout=_TIMEOUT, context=context)
        else:
            connection = smtplib.SMTP(server.host, server.port, our_name, timeout=_TIMEOUT)
        self._connection = connection
        assert connection.sock
        connection.sock.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)  # Else each closing dot waits 40 ms.
        connection.ehlo_or_helo_if_needed()
        if not server.opens_with_tls:
            if connection.has_extn("starttls"):
                connection.starttls(context=context)
                connection.ehlo_or_helo_if_needed()
            elif not is_loopback(server.host):
                raise UnusableError("the mail server offers no TLS; try its port 587, or smtps://")
        if server.user:
            _log_in(connection, server.user, server.password)
        return connection

    def _setback(self, error: OSError) -> SetbackError:
        """All of smtplib's errors are kinds of `OSError`."""
        name = f"the mail server {self._server.host}:{self._server.port}"
        if isinstance(error, ssl.SSLCertVerificationError):
            fix = "for an authority of your own, set SSL_CERT_FILE"
            return UnusableError(f"{name} has a certificate that is not trusted ({error.verify_message}); {fix}")
        if isinstance(error, smtplib.SMTPResponseException):
            if error.smtp_code // 100 == 4:
                return ThrottledError(f"{name} answered {error.smtp_code}")
            if isinstance(error, smtplib.SMTPAuthenticationError):  # Its reply may quote the login.
                return UnusableError(f"{name} refused the login ({error.smtp_code}); check the user and the password")
            return UnusableError(f"{name} refused the connection ({error.smtp_code})")
        if isinstance(error, smtplib.SMTPException) and not isinstance(error, smtplib.SMTPServerDisconnected):
            return UnusableError(f"{name} offers no login by password; leave the login out, or try its port 587")
        return UnreachableError(f"{name} cannot be reached ({error.strerror or error})")


def _log_in(connection: smtplib.SMTP, user: str, password: str) -> None:
    if (user + password).isascii():
        connection.login(user, password)
        return
    # smtplib knows only ASCII. By RFC 4616, PLAIN is in UTF-8.
    code, text = connection.docmd("AUTH PLAIN", b64encode(f"\0{user}\0{password}".encode()).decode())
    if code // 100 != 2:
        raise smtplib.SMTPAuthenticationError(code, text)


def _allow(connection: smtplib.SMTP, seconds: float) -> None:
    if connection.sock:
        connection.sock.settimeout(seconds)


def _require_success(code: int, text: bytes, passing: type[SetbackError], lasting: type[SetbackError]) -> None:
    """By RFC 5321, a reply of 2xx accepts, one of 4xx is a passing fault and one of 5xx a lasting one."""
    if code // 100 == 2:
        return
    if code // 100 == 4:
        raise passing(_answer(code, text))
    is_mailbox_full = text.startswith(b"5.2.2")  # RFC 3463
    if text.startswith(b"5.3.4") or (code == _TOO_MUCH and not is_mailbox_full):
        raise _TooLargeError(_answer(code, text))
    raise lasting(_answer(code, text))


def _answer(code: int, text: bytes) -> str:
    words = " ".join(text.decode(errors="replace").split())
    return f"the mail server answered {code} {words[:_LONGEST_REPLY]}".rstrip(". ")

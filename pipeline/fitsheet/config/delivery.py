"""Where a published run is sent."""

import re
from dataclasses import dataclass, field
from ipaddress import ip_address
from typing import Literal, Self
from urllib.parse import unquote, urlsplit

from pydantic import Field, SecretStr, field_validator, model_validator

from fitsheet.config.addresses import parse_address
from fitsheet.config.mailboxes import mail_addresses
from fitsheet.config.section import OneOrMore, Section

_RELAY_PORT, _SUBMISSION_PORT, _TLS_PORT = 25, 587, 465  # RFC 8314
_SERVER_FORM = "write it as smtp://user:${SMTP_PASSWORD}@mail.example.com:587, or with smtps://"


@dataclass(frozen=True)
class MailServer:
    host: str
    port: int
    opens_with_tls: bool
    user: str = field(repr=False)
    password: str = field(repr=False)


def mail_server(text: str) -> MailServer:
    """Its errors quote nothing of the text, which holds a password."""
    address = parse_address(text.strip())
    if address is None or address.scheme.lower() not in ("smtp", "smtps") or address.path.strip("/"):
        raise ValueError(f"this is not a mail server's address; {_SERVER_FORM}")
    if address.parameters:
        raise ValueError(f"it takes no parameters, and TLS needs none; {_SERVER_FORM}")
    host, port = _host_and_port(f"//{address.host}")
    user, password = unquote(address.user), unquote(address.password)
    if bool(user) != bool(password):
        raise ValueError(f"a login needs both a user and a password; {_SERVER_FORM}")
    if address.scheme.lower() == "smtps" or port == _TLS_PORT:
        return MailServer(host, port or _TLS_PORT, True, user, password)
    return MailServer(host, port or (_SUBMISSION_PORT if user else _RELAY_PORT), False, user, password)


def is_loopback(host: str) -> bool:
    """By its spelling alone: a name that leads to this machine today may not tomorrow."""
    try:
        return ip_address(host).is_loopback
    except ValueError:
        return host == "localhost"


def _host_and_port(url: str) -> tuple[str, int | None]:
    try:
        parts = urlsplit(url)
        if parts.hostname and re.fullmatch(r"[\w.:-]+", parts.hostname.encode("idna").decode()):
            return parts.hostname, parts.port
    except ValueError:
        pass  # Its message quotes the address.
    raise ValueError("its host or port is not valid")


class Mail(Section):
    server: SecretStr
    """Such as `smtp://user:${SMTP_PASSWORD}@mail.example.com:587`, or `smtps://`."""
    sender: str = Field(alias="from", repr=False)
    """The sender, such as `reports@example.com` or `Sales reports <reports@example.com>`."""
    to: OneOrMore[str] = Field(default=(), repr=False)
    """The addresses that get the whole report."""
    recipients: str | None = None
    """A table with the `report.split_by` column and `email`. Each address gets that report only."""

    @field_validator("server")
    @classmethod
    def _is_server(cls, server: SecretStr) -> SecretStr:
        mail_server(server.get_secret_value())
        return server

    @field_validator("sender")
    @classmethod
    def _is_one_address(cls, sender: str) -> str:
        if len(mail_addresses(sender)) != 1:
            raise ValueError("expected one address, such as reports@example.com")
        return sender

    @field_validator("to")
    @classmethod
    def _bare_addresses(cls, typed: tuple[str, ...]) -> tuple[str, ...]:
        return tuple(address for text in typed for address in mail_addresses(text))

    @model_validator(mode="after")
    def _has_readers(self) -> Self:
        if not (self.to or self.recipients):
            raise ValueError("needs `to` or `recipients`, to say who gets the mail")
        return self


class Deliver(Section):
    """Who is told of each run. See [Delivery](delivery.md)."""

    mail: Mail | None = None
    webhook: SecretStr | None = None
    """The `https://` address of a Slack, Teams or other webhook, best given as `${NAME}`."""
    when: Literal["always", "news"] = "always"
    """`news` sends a report only if it has news of its own."""

    @field_validator("webhook")
    @classmethod
    def _is_safe_to_post_to(cls, webhook: SecretStr) -> SecretStr:
        url = webhook.get_secret_value().strip()
        # Libraries disagree on which host follows a backslash or a space.
        if not re.fullmatch(r"(?i)https?://[^\s\\]+", url):
            raise ValueError("expected the webhook's address, which starts with https://")
        host, _ = _host_and_port(url)
        if not url.lower().startswith("https:") and not is_loopback(host):
            raise ValueError("needs https://, as http:// would show the summary and the webhook's key to the network")
        return SecretStr(url)

    @model_validator(mode="after")
    def _has_a_channel(self) -> Self:
        if not (self.mail or self.webhook):
            raise ValueError("needs `mail` or `webhook`")
        return self

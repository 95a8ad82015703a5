"""A real SMTP server on loopback, which keeps what it is sent and misbehaves on request."""

import email
import email.policy
import ssl
from contextlib import ExitStack
from dataclasses import dataclass, field

import pytest

from serving import PASSWORD, free_port


@dataclass
class Inbox:
    port: int
    mails: list = field(default_factory=list)
    """Each has `envelope`, `raw` and `is_encrypted` too."""
    logins: list = field(default_factory=list)
    script: object = None
    """Takes the command, the address and the server. It may give a reply, in place of the usual one."""

    def settings(self, login="", scheme="smtp", **more):
        return {"server": f"{scheme}://{login}127.0.0.1:{self.port}", "from": "reports@example.com"} | more

    @property
    def readers(self):
        return sorted(address for mail in self.mails for address in mail.envelope)

    def to(self, address):
        return [mail for mail in self.mails if mail.envelope == [address]]

    def _scripted(self, command, address, server):
        return self.script and self.script(command, address, server)

    async def handle_RCPT(self, server, session, envelope, address, options):
        envelope.rcpt_tos.append(address)
        return self._scripted("RCPT", address, server) or "250 OK"

    async def handle_DATA(self, server, session, envelope):
        if refusal := self._scripted("DATA", envelope.rcpt_tos[0], server):
            return refusal
        mail = email.message_from_bytes(envelope.content, policy=email.policy.default)
        mail.envelope, mail.raw = envelope.rcpt_tos, envelope.content
        mail.is_encrypted = bool(server.transport.get_extra_info("ssl_object"))
        self.mails.append(mail)
        return self._scripted("KEPT", envelope.rcpt_tos[0], server) or "250 OK"

    def authenticate(self, server, session, envelope, mechanism, login):
        from aiosmtpd.smtp import AuthResult

        self.logins.append((login.login.decode(), login.password.decode()))
        return AuthResult(success=PASSWORD in login.password.decode(), handled=False)


def body(mail):
    return mail.get_body().get_content()


@pytest.fixture
def waits(monkeypatch):
    """The seconds that delivery would have waited."""
    seconds = []
    monkeypatch.setattr("fitsheet.deliver.dispatch.sleep", seconds.append)
    return seconds


@pytest.fixture
def mail_server(waits):
    """`mail_server(**options)` starts one, and gives its `Inbox`."""
    from aiosmtpd.controller import Controller

    with ExitStack() as servers:

        def start(port=None, **options):
            inbox = Inbox(port or free_port())
            options = {"server_hostname": "localhost", "authenticator": inbox.authenticate} | options
            controller = Controller(inbox, "127.0.0.1", inbox.port, ready_timeout=30, **options)
            controller.start()
            servers.callback(controller.stop)
            return inbox

        yield start


@pytest.fixture
def inbox(mail_server):
    return mail_server()


@pytest.fixture
def certify(tmp_path, monkeypatch):
    """`certify(name, is_trusted)` gives a server's TLS context, from an authority that is made here."""
    import trustme

    def context_for(name="127.0.0.1", is_trusted=True):
        authority, context = trustme.CA(), ssl.create_default_context(ssl.Purpose.CLIENT_AUTH)
        authority.issue_cert(name).configure_cert(context)
        (authority if is_trusted else trustme.CA()).cert_pem.write_to_path(tmp_path / "authority.pem")
        monkeypatch.setenv("SSL_CERT_FILE", str(tmp_path / "authority.pem"))
        return context

    return context_for

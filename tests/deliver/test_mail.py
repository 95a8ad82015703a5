"""Mail, against a real server."""

from collections import Counter

import pytest

from mailing import body
from serving import PASSWORD, free_port

ANN, BOB, CY = TEAM = ["ann@example.com", "bob@example.com", "cy@example.com"]
LOGIN = f"reports%40example.com:{PASSWORD}@"


def test_each_reader_gets_one_mail_that_names_no_other(office, inbox):
    office.publish(lines=(".", ".NET sales rose.", "Tromsø\nfell.\n- It\x1bwill rise."), pdf=bytes(range(256)))
    sender = {"from": "Sales, Nørd <reports@example.com>"}
    receipt = office.send(mail=inbox.settings(to=[*TEAM, "ANN@example.com"], **sender))
    assert (receipt.sent, receipt.failures, inbox.readers) == (3, (), TEAM)
    (mail,) = inbox.to(ANN)
    assert (mail["To"], mail["Subject"], mail["From"].addresses[0].display_name) == (ANN, "Sales", "Sales, Nørd")
    told = [".", ".NET sales rose.", "Tromsø fell.\r\n- It will rise.", "The report is attached."]
    assert body(mail).strip().split("\r\n\r\n") == told
    (pdf,) = mail.iter_attachments()
    assert (pdf.get_content_type(), pdf.get_content()) == ("application/pdf", bytes(range(256)))
    assert pdf.get_filename() == "report_2026-03-01.pdf"
    assert b"bob" not in mail.raw and mail.raw.isascii()


@pytest.mark.parametrize(
    "label", ["A\r\nBcc: eve@example.com", "=?utf-8?q?A=0D=0ABcc:_eve@example.com?=", "A\u2028Bcc: " + "é" * 900]
)
def test_a_label_stays_text_in_the_subject(office, inbox, label):
    office.publish(title=label)
    office.send(mail=inbox.settings(to=ANN))
    (mail,) = inbox.mails
    assert (mail.envelope, mail["Bcc"]) == ([ANN], None)
    assert mail["Subject"].replace("\u2060", "") == " ".join(label.split())[:250]


def test_one_refused_reader_stops_no_other_and_stays_owed(office, inbox, waits):
    inbox.script = lambda command, address, _: address == BOB and "550 5.1.1 No such user"
    receipt = office.send(mail=inbox.settings(to=TEAM))
    assert (receipt.exit_status, inbox.readers, waits) == (5, [ANN, CY], [])
    assert BOB in receipt.failures[0] and "No such user" in receipt.failures[0]
    inbox.script = None
    assert office.send(mail=inbox.settings(to=TEAM)).summary == ("Sent 1 message; 2 already sent.",)
    assert (office.send(mail=inbox.settings(to=TEAM)).sent, inbox.readers) == (0, TEAM)


@pytest.mark.parametrize("step", ["RCPT", "DATA"])
@pytest.mark.parametrize("reply", ["451 4.7.1 Try later", "421 4.4.2 Too many messages"])
def test_a_passing_fault_is_tried_again(office, inbox, step, reply):
    tries = Counter()

    def script(command, address, server):
        tries[command, address] += 1
        return command == step and tries[command, address] < 3 and reply

    inbox.script = script
    assert (office.send(mail=inbox.settings(to=TEAM)).failures, inbox.readers) == ((), TEAM)


def test_a_limit_by_the_minute_is_waited_out(office, inbox, waits):
    inbox.script = lambda command, *_: command == "DATA" and len(inbox.mails) > sum(waits) // 60 and "421 Slow down"
    assert (office.send(mail=inbox.settings(to=TEAM)).failures, inbox.readers) == ((), TEAM)


def test_a_reader_at_whom_the_server_always_hangs_up_blocks_no_other(office, inbox):
    inbox.script = lambda command, address, server: address == ANN and server.transport.abort()
    receipt = office.send(mail=inbox.settings(to=TEAM))
    assert (receipt.exit_status, inbox.readers) == (5, [BOB, CY])
    inbox.script = None
    assert (office.send(mail=inbox.settings(to=TEAM)).sent, inbox.readers) == (1, TEAM)


def test_a_mail_that_was_not_acknowledged_is_not_repeated(office, inbox):
    inbox.script = lambda command, address, server: (command, address) == ("KEPT", ANN) and server.transport.abort()
    (failure,) = office.send(mail=inbox.settings(to=TEAM)).failures
    assert failure.startswith(f"Perhaps not sent to {ANN}")
    again = office.send(mail=inbox.settings(to=TEAM))
    assert (again.exit_status, inbox.readers) == (0, TEAM)
    assert "1 unconfirmed" in again.summary[0]


def test_a_server_that_is_down_is_one_failure_that_lists_no_address(office, mail_server, waits):
    port = free_port()
    settings = {"server": f"smtp://127.0.0.1:{port}", "from": "reports@example.com", "to": TEAM}
    failure, advice = office.send(mail=settings).failures
    assert "3 readers" in failure and "refused" in failure and "@" not in failure
    assert "3 messages still owed" in advice and 0 < sum(waits) < 10
    inbox = mail_server(port)
    assert (office.send(mail=settings).failures, inbox.readers) == ((), TEAM)


@pytest.mark.parametrize("limit", ["the server's", "ours"])
def test_a_report_that_is_too_large_is_left_out_and_both_sides_are_told(office, mail_server, monkeypatch, limit):
    inbox = mail_server(data_size_limit=5000 if limit == "the server's" else None)
    if limit == "ours":
        monkeypatch.setattr("fitsheet.deliver.smtp.LARGEST_MAIL", 5000)
    office.publish(pdf=bytes(4000))
    (failure,) = office.send(mail=inbox.settings(to=ANN)).failures
    (mail,) = inbox.mails
    assert "without the report" in failure and not list(mail.iter_attachments())
    assert "Sales rose." in body(mail) and "too large" in body(mail)


def test_a_report_that_was_changed_since_the_run_is_not_sent(office, inbox):
    (office.output / "report.pdf").write_bytes(b"another group's report")
    assert "not as the run wrote it" in office.send(mail=inbox.settings(to=ANN)).failures[0]
    assert not inbox.mails


@pytest.mark.filterwarnings("ignore:Session.login_data")
@pytest.mark.parametrize("scheme", ["smtp", "smtps"])
def test_the_login_and_the_mail_go_over_tls(office, mail_server, certify, scheme):
    options = {"tls_context": certify()} if scheme == "smtp" else {"ssl_context": certify(), "auth_require_tls": False}
    inbox = mail_server(**options)
    assert office.send(mail=inbox.settings(LOGIN, scheme, to=ANN)).failures == ()
    assert (inbox.logins, inbox.mails[0].is_encrypted) == ([("reports@example.com", PASSWORD)], True)
    for wrong in ("wrong-one", "wrong-øne"):
        failure = office.send(mail=inbox.settings(f"reports:{wrong}@", scheme, to=BOB)).failures[0]
        assert "refused the login" in failure and wrong not in failure
    assert office.send(mail=inbox.settings(f"zoë:{PASSWORD}£@", scheme, to=BOB)).failures == ()
    assert inbox.logins[-1] == ("zoë", f"{PASSWORD}£")


@pytest.mark.parametrize("certificate", [{"is_trusted": False}, {"name": "other.example.com"}])
def test_a_bad_certificate_gets_neither_login_nor_mail(office, mail_server, certify, waits, certificate):
    inbox = mail_server(tls_context=certify(**certificate))
    assert "not trusted" in office.send(mail=inbox.settings(LOGIN, to=ANN)).failures[0]
    assert (inbox.logins, inbox.mails, waits) == ([], [], [])


def test_a_server_elsewhere_must_offer_tls(office, mail_server, monkeypatch):
    monkeypatch.setattr("fitsheet.deliver.smtp.is_loopback", lambda host: False)
    inbox = mail_server(auth_require_tls=False)
    assert "offers no TLS" in office.send(mail=inbox.settings(LOGIN, to=ANN)).failures[0]
    assert (inbox.logins, inbox.mails) == ([], [])

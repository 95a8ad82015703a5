"""`deliver` is checked as the config is read. Nothing here connects to anything."""

import pickle

import pytest

from fitsheet.config import make_config
from fitsheet.config.delivery import is_loopback, mail_server
from fitsheet.config.mailboxes import mail_addresses
from fitsheet.errors import ConfigError

MAIL = {"server": "smtp://localhost", "from": "reports@example.com", "to": "ann@example.com"}


def config(**deliver):
    return make_config({"model": {"y": "y", "x": "x"}, "deliver": deliver})


@pytest.mark.parametrize(
    "typed",
    [
        " ann@example.com\xa0; o'neil@EXAMPLE.com;",
        "ann@example.com\nmailto:o'neil@example.com",
        "ann@example.com, O'Neil, Bo <o'neil@example.com>",
        '"Lee; Ann (ann@example.org)" <ann@example.com>; <o\'neil@example.com>',
    ],
)
def test_addresses_are_read_as_they_are_pasted(typed):
    assert mail_addresses(typed) == ["ann@example.com", "o'neil@example.com"]


@pytest.mark.parametrize(
    "typed",
    ["ann", "ann@example", "ann@example,com", "ann lee@example.com", "a@@example.com", "a.@example.com", "#N/A"],
)
def test_a_bad_address_is_refused(typed):
    with pytest.raises(ConfigError, match=r"deliver\.mail\.to: .* is not a mail address"):
        config(mail=MAIL | {"to": typed})


@pytest.mark.parametrize(
    ("deliver", "complaint"),
    [
        ({"webhook": "http://chat.example.com/open-sesame"}, "needs https://"),
        ({"webhook": "http://localhost@chat.example.com/open-sesame"}, "needs https://"),
        ({"webhook": "http://chat.example.com\\@localhost/open-sesame"}, "starts with https://"),
        ({"webhook": "chat.example.com/open-sesame"}, "starts with https://"),
        ({"webhook": ""}, "starts with https://"),
        ({"webhook": "https://chat.example.com:open-sesame/"}, "port is not valid"),
        ({"mail": MAIL | {"server": "ann:open-sesame@mail.example.com"}}, "smtp://user"),
        ({"mail": MAIL | {"server": "smtp://ann:open-sesame"}}, "port is not valid"),
        ({"mail": "smtp://ann:open-sesame@mail.example.com"}, "expected a block"),
        ({"mail": MAIL | {"recipients": "managers.csv"}}, "needs `report.split_by`"),
        ({"mail": MAIL | {"to": []}}, "needs `to` or `recipients`"),
        ({"mail": MAIL | {"form": "x"}}, "did you mean 'from'"),
        ({"when": "news"}, "needs `mail` or `webhook`"),
    ],
)
def test_a_bad_setting_is_explained_without_its_secret(deliver, complaint):
    with pytest.raises(ConfigError, match=complaint) as raised:
        config(**deliver)
    assert "sesame" not in str(raised.value)


def test_only_loopback_by_its_spelling_may_go_without_tls():
    hosts = ["localhost", "127.0.0.1", "::1", "localhost.example.com", "127.0.0.1.example.com", "192.0.2.1"]
    assert list(filter(is_loopback, hosts)) == hosts[:3]


def test_a_password_may_hold_any_sign_and_is_in_nothing_that_a_run_sees(monkeypatch):
    monkeypatch.setenv("LOGIN", "open-sesame/@:#?%41é")
    monkeypatch.setenv("CHAT", "https://chat.example.com/sesame-seed")
    made = config(mail=MAIL | {"server": "smtp://me@example.com:${LOGIN}@mail.example.com"}, webhook="${CHAT}")
    server = mail_server(made.deliver.mail.server.get_secret_value())
    assert (server.user, server.password, server.port) == ("me@example.com", "open-sesame/@:#?%41é", 587)
    shown = repr([made, made.redacted(), pickle.dumps(made.for_each_response()), server])
    assert "sesame" not in shown and "@example.com" not in shown
    assert made.origin.conceal_all(f"{server.password} at https://chat.example.com/sesame-seed") == "*** at ***"

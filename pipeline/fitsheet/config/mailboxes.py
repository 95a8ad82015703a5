"""Mail addresses as people type and paste them."""

import re

_NAMED = re.compile(r'(?:^|(?<=[;,\n]))(?:"[^"]*"|[^<>;@\n"])*<([^<>]*)>')  # Lee, Ann <ann@example.com>
_ATOM = r"[\w!#$%&'*+/=?^`{|}~-]+"
_LABEL = r"[a-z0-9](?:[a-z0-9-]*[a-z0-9])?"
_ADDRESS = re.compile(rf"{_ATOM}(?:\.{_ATOM})*@(?:(?:{_LABEL}\.)+{_LABEL}|localhost)", re.ASCII)
_LONGEST_ADDRESS = 254  # RFC 5321, 4.5.3.1.3
_LONGEST_LIST = 10_000


def mail_addresses(text: str) -> list[str]:
    """The bare addresses in a list of any separators, with or without names. A `ValueError` quotes a bad one."""
    if len(text) > _LONGEST_LIST:
        raise ValueError(f"is over {_LONGEST_LIST:,} characters long; list the addresses one by one")
    bare = _NAMED.sub(r" \1 ", text)
    return [_checked(word.removeprefix("mailto:")) for word in re.findall("[^\\s;,\u200b\ufeff]+", bare)]


def _checked(typed: str) -> str:
    import idna

    mailbox, _, domain = typed.rpartition("@")
    try:
        address = f"{mailbox}@{idna.encode(domain, uts46=True).decode()}"
    except UnicodeError:
        address = ""
    # Mail programs decode what follows `=?`, and so would read another address.
    if not _ADDRESS.fullmatch(address) or "=?" in address or len(address) > _LONGEST_ADDRESS:
        shown = "a server's address" if "://" in typed else repr(typed[:60])
        raise ValueError(f"{shown} is not a mail address; write one such as ann@example.com")
    return address

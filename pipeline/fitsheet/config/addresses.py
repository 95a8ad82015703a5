"""Takes an address apart as people type it, which is with any character in the password."""

import re
from dataclasses import dataclass
from urllib.parse import quote

_WEB = ("http", "https")
_HOSTS = r"(?:\[[^\]]*\]|[^:/?#@\[\]]*)(?::\d+)?"
_PLAIN_START = re.compile(rf"{_HOSTS}(?:,{_HOSTS})*(?:/|$)")
_PARAMETERS = re.compile(r"\?(?=[^=&/@]+=)")


@dataclass(frozen=True)
class Address:
    scheme: str
    user: str
    password: str
    host: str
    """With any port."""
    path: str
    parameters: str
    """With the leading `?`."""

    @property
    def is_web(self) -> bool:
        return self.scheme.lower() in _WEB

    @property
    def has_unclear_login(self) -> bool:
        """In `ann:a@b/c@d` and `ann:12/c@d`, the host may be `d` or not. A wrong guess gives the password away."""
        may_be_login = "@" in self.path and re.fullmatch(r"(?!localhost:)[\w-]+:\d+", self.host)
        return bool(may_be_login or re.search("@.*/", self.password))


def parse_address(text: str) -> Address | None:
    """None for text that is no address."""
    scheme, is_address, rest = text.partition("://")
    if not is_address:
        return None
    login = _login(rest, is_web=scheme.lower() in _WEB)
    if login is not None:
        rest = rest[len(login) + 1 :]
    user, _, password = (login or "").partition(":")
    place, mark, parameters = rest.partition("?")
    host, slash, path = place.partition("/")
    return Address(scheme, user, password, host, slash + path, mark + parameters)


def _login(rest: str, *, is_web: bool) -> str | None:
    """What stands before the @ that ends the login. A path and parameters may hold an @ too."""
    start = _PARAMETERS.split(rest, maxsplit=1)[0]
    if _PLAIN_START.match(start) or "@" not in rest:
        return None
    if "@" not in start:
        return rest.rpartition("@")[0]
    authority = start.partition("/")[0]
    has_password = ":" in authority.partition("@")[0]
    names_a_file = re.fullmatch(r"[^@]*@.*/[^/]*@[^/]*\.\w+", start)  # As in ann:secret@host/sales@2024.csv.
    return (start if has_password and not (is_web and names_a_file) else authority).rpartition("@")[0]


def escaped(part: str) -> str:
    """Percent-encoded for use in a login, leaving alone what is so already."""
    return quote(re.sub("%(?![0-9A-Fa-f]{2})", "%25", part), safe="%")

"""Where a config's values came from, and which of them are secret."""

import re
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any
from urllib.parse import quote, unquote

Key = tuple[str | int, ...]
HIDDEN = "***"
_PASSWORD_IN_ADDRESS = re.compile(r"(?<=://)[^/:@\s]*:(?!\d+(?:/|$))(.+)@")
_SECRET_PARAMETER = re.compile(r"[?&\s][\w-]*(?:pass|pwd|secret|token|key|sig|credential|auth)[\w-]*=([^&\s]+)", re.I)
_SECRET_NAME = re.compile(r"pass|pwd|secret|token|key|credential", re.IGNORECASE)
_LOCATING_KEYS = {"path", "database", "scheduler", "endpoint"}
_SHORTEST_SECRET = 4  # Hiding a shorter text wherever it occurs would garble messages, and so give it away.


def key_name(key: Key) -> str:
    return "".join(f"[{part}]" if isinstance(part, int) else f".{part}" for part in key).lstrip(".")


def without_secrets(address: str) -> str:
    """An address with no user, password or parameters. Any other text is returned as it is."""
    scheme, is_address, rest = address.partition("://")
    if not is_address:
        return address
    if password := _PASSWORD_IN_ADDRESS.search(address):
        rest = address[password.end() :]
    return f"{scheme}://{re.sub('^[^/]*@', '', rest).partition('?')[0]}"


@dataclass
class Origin:
    folder: Path = field(default_factory=Path.cwd)
    """What relative paths are relative to."""
    places: dict[Key, str] = field(default_factory=dict, compare=False)
    secrets: set[str] = field(default_factory=set, compare=False, repr=False)

    def place(self, *key: str | int) -> str:
        """Such as "sales.yaml:12: model.y", with the line of the nearest key that was typed."""
        typed = next((key[:end] for end in range(len(key), -1, -1) if key[:end] in self.places), ())
        return ": ".join(filter(None, [self.places.get(typed), key_name(key)]))

    def learn(self, name: str, value: str) -> None:
        """Remember what is secret in the value of a key or an environment variable."""
        found = [value] if _SECRET_NAME.search(name) else []
        if "://" in value or name == "database":
            found += _PASSWORD_IN_ADDRESS.findall(value) + _SECRET_PARAMETER.findall(f" {value}")
        spellings = {spelling for text in found for spelling in (text, unquote(text), quote(text, safe=""))}
        self.secrets |= {spelling for spelling in spellings if len(spelling) >= _SHORTEST_SECRET}

    def conceal(self, text: str) -> str:
        for secret in sorted(self.secrets, key=len, reverse=True):
            text = text.replace(secret, HIDDEN)
        return text

    def redact(self, value: Any, name: str = "") -> Any:
        """Plain settings with every secret taken out."""
        if isinstance(value, dict):
            return {key: value[key] if key == "model" else self.redact(value[key], key) for key in value}
        if isinstance(value, list):
            return [self.redact(item, name) for item in value]
        if isinstance(value, str):
            return self.conceal(without_secrets(value) if name in _LOCATING_KEYS else value)
        return value

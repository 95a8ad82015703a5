"""Where a config's values came from, and which of them are secret."""

import re
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any
from urllib.parse import quote, unquote

from fitsheet.config.addresses import parse_address

Key = tuple[str | int, ...]
HIDDEN = "***"
_SECRET_PARAMETER = re.compile(r"[?&\s][\w-]*(?:pass|pwd|secret|token|key|sig|credential|auth)[\w-]*=([^&\s]+)", re.I)
_SECRET_NAME = re.compile(r"pass|pwd|secret|token|key|credential|webhook", re.IGNORECASE)
# Long, and switching between letters and digits as no name does: the key in a share link.
_RANDOM_TEXT = re.compile(r"(?=[\w-]{16})[\w-]*?(?:[A-Za-z]+[0-9]+-?){3}", re.ASCII)
_LOCATING_KEYS = {"path", "database", "scheduler", "endpoint"}
_SHORTEST_SECRET = 4  # Hiding a shorter text wherever it occurs would garble messages, and so give it away.


def key_name(key: Key) -> str:
    return "".join(f"[{part}]" if isinstance(part, int) else f".{part}" for part in key).lstrip(".")


def without_secrets(text: str) -> str:
    """An address with no user, password or parameters. Any other text is returned as it is."""
    address = parse_address(text)
    return text if address is None else f"{address.scheme}://{address.host}{address.path}"


@dataclass
class Origin:
    folder: Path = field(default_factory=Path.cwd)
    """What relative paths are relative to."""
    places: dict[Key, str] = field(default_factory=dict, compare=False)
    file: Path | None = field(default=None, compare=False)
    """The config's own file, if it has one."""
    secrets: set[str] = field(default_factory=set, compare=False, repr=False)
    private_parts: set[str] = field(default_factory=set, compare=False, repr=False)
    """What the environment put into addresses. Unlike `secrets`, it is hidden only in the path of a web address."""
    of_delivery: "Origin | None" = field(default=None, compare=False, repr=False)
    """What was learnt from `deliver`. It is kept apart, as the analysis and its workers must not have it."""

    def place(self, *key: str | int) -> str:
        """Such as "sales.yaml:12: model.y", with the line of the nearest key that was typed."""
        typed = next((key[:end] for end in range(len(key), -1, -1) if key[:end] in self.places), ())
        return ": ".join(filter(None, [self.places.get(typed), key_name(key)]))

    def learn(self, name: str, value: str) -> None:
        """Remember what is secret in the value of a key or an environment variable."""
        found = [value] if _SECRET_NAME.search(name) else []
        if address := parse_address(value):
            found.append(address.password)
        if address or name == "database":
            found += _SECRET_PARAMETER.findall(f" {value}")
        spellings = {spelling for text in found for spelling in (text, unquote(text), quote(text, safe=""))}
        self.secrets |= {spelling for spelling in spellings if len(spelling) >= _SHORTEST_SECRET}

    def learn_part_of_address(self, value: str) -> None:
        """Remember a variable's value, whatever its name. Of a whole address, the file's name may still be shown."""
        if address := parse_address(value):
            value = re.sub(r"/[^/]+\.\w+$", "", address.path)
        self.private_parts |= {part for part in re.split("[/?]", value) if len(part) >= _SHORTEST_SECRET}

    def public_name(self, text: str) -> str:
        """A path or an address as it may be shown."""
        address = parse_address(text)
        if address is None or not address.is_web:
            return self.conceal(without_secrets(text))
        parts = self.conceal(re.split("[#;]", address.path)[0]).split("/")
        path = "/".join(HIDDEN if self._is_private(part) else part for part in parts)
        return self.conceal(f"{address.scheme}://{address.host}") + path

    def _is_private(self, part: str) -> bool:
        is_column = re.match(r"\w+=\w", part)  # As in `region=North`, whose value is data.
        if is_column and not _SECRET_NAME.search(part.partition("=")[0]):
            return False
        return bool(is_column or _RANDOM_TEXT.search(part)) or any(text in part for text in self.private_parts)

    def conceal(self, text: str) -> str:
        for secret in sorted(self.secrets, key=len, reverse=True):
            text = text.replace(secret, HIDDEN)
        return text

    def conceal_all(self, text: str) -> str:
        """For a message that may quote `deliver` too."""
        return self.conceal(self.of_delivery.conceal(text) if self.of_delivery else text)

    def redact(self, value: Any, name: str = "") -> Any:
        """Plain settings with every secret taken out."""
        if isinstance(value, dict):
            return {key: value[key] if key == "model" else self.redact(value[key], key) for key in value}
        if isinstance(value, list):
            return [self.redact(item, name) for item in value]
        if isinstance(value, str):
            return self.public_name(value) if name in _LOCATING_KEYS else self.conceal(value)
        return value

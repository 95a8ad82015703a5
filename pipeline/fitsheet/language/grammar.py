"""The one way to join a list, to form a plural and to close a sentence."""

import re
from collections.abc import Iterable

_SECOND_STOP = re.compile(r"(?<=[^\W\d]\.)\.(?!\S)")


def listed(names: Iterable[str], most: int = 6, joint: str = "and", total: int | None = None) -> str:
    """Such as "a, b and c", or "a, b, c and 4 more". `total` counts the items, if `names` are only the first."""
    items = list(names)
    total = len(items) if total is None else total
    if total > min(most, len(items)):
        items = items[: most - 1]
        items.append(f"{total - len(items):,} more")
    *others, last = items
    return f"{', '.join(others)} {joint} {last}" if others else last


def plural(count: float, one: str, many: str = "") -> str:
    """The form of a word or phrase that agrees with the count. `many` is needed where adding s will not do."""
    return one if count == 1 else many or f"{one}s"


def with_article(noun: str) -> str:
    """For our own nouns, whose first letter gives their sound."""
    return f"{'an' if noun[0] in 'aeiou' else 'a'} {noun}"


def capitalised(text: str) -> str:
    """Unlike `str.capitalize`, it leaves the case of users' labels alone."""
    return text[:1].upper() + text[1:]


def sentence(clause: str) -> str:
    return f"{capitalised(clause)}."


def with_single_stops(text: str) -> str:
    """A sentence that ends in a name such as "Acme Inc." needs no second full stop. It is for finished text."""
    return _SECOND_STOP.sub("", text) if ".." in text else text

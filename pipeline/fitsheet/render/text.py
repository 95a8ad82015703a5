"""Users' text made safe to show, and measured."""

import re
import unicodedata
from collections.abc import Sequence
from functools import cache, lru_cache
from os.path import commonprefix
from typing import TYPE_CHECKING

from fitsheet.render import theme

if TYPE_CHECKING:
    from PIL.ImageFont import FreeTypeFont

_BREAKS = re.compile("[\t\n\r\u2028\u2029]+")
_UNPRINTABLE = re.compile("[\x00-\x1f\x7f-\x9f\u202a-\u202e\u2066-\u2069\ud800-\udfff\ufffe\uffff]")
# Figures and signs that follow Hebrew or Arabic would be set from the right too, so a mark ends each such phrase.
# A phrase runs on over what users type between words, and stops at what only we write, such as "=", "−" and "×".
_LETTER = "[\u0590-\u08ff\ufb1d-\ufdff\ufe70-\ufefc]"
_BETWEEN = r"""[-0-9 .,:;!?'"%/()]"""
_FROM_THE_RIGHT = re.compile(f"({_LETTER}(?:{_BETWEEN}*+{_LETTER})*+)\N{LEFT-TO-RIGHT MARK}?")
_ALL_FROM_THE_RIGHT = re.compile(f"{_LETTER}(?:{_BETWEEN}|{_LETTER})*+")
_SIGN_BEFORE_SYMBOL = re.compile("(?<=[−+])(?=[$£-¥\u20a0-\u20cf\u0e3f])")
_EM = 1000
_MOST_CHARACTERS_PER_EM = 5  # The font's narrowest letters take a fifth of an em.


def printable(text: str) -> str:
    r"""One line that reads in order, with control characters spelled out as `\x1b`: they abort Vega."""
    if text.isprintable() and text.isascii():
        return text
    text = _UNPRINTABLE.sub(lambda found: ascii(found[0])[1:-1], _BREAKS.sub(" ", text))
    if not _FROM_THE_RIGHT.search(text) or _ALL_FROM_THE_RIGHT.fullmatch(text):
        return text
    return _FROM_THE_RIGHT.sub("\\1\N{LEFT-TO-RIGHT MARK}", text)


class Verbatim(str):
    """An address, which the templates escape but do not make `printable`: a mark of direction would break it."""


def unbroken(text: str) -> str:
    """No line may end between a sign and the currency after it."""
    return _SIGN_BEFORE_SYMBOL.sub("\N{WORD JOINER}", text)


def width(text: str, size: float) -> float:
    """The pixels that the text takes in the report's font."""
    return _ems(text) * size


def shorten(text: str, size: float, room: float) -> str:
    """Printable text that fits. The middle goes, as labels often differ only at the end."""
    text = printable(text)
    kept, short = min(len(text), int(room / size * _MOST_CHARACTERS_PER_EM)), text
    while kept > 1 and width(short, size) > room:
        kept -= 1
        tail = kept // 3
        short = f"{text[: kept - tail].rstrip()}…{text[len(text) - tail :].lstrip()}"
    return short


def shorten_all(texts: Sequence[str], size: float, room: float) -> list[str]:
    """Texts that would come out alike lose the opening words that they share instead."""
    short = [shorten(text, size, room) for text in texts]
    twins: dict[str, set[str]] = {}
    for text, own in zip(texts, short, strict=True):
        twins.setdefault(own, set()).add(text)
    for place, text in enumerate(texts):
        if len(alike := twins[short[place]]) > 1:
            shared = commonprefix(list(alike))  # noqa: RUF071 - of texts, not of paths
            short[place] = shorten("…" + text[shared.rfind(" ") + 1 or max(0, len(shared) - 3) :], size, room)
    return short


@lru_cache(maxsize=8192)
def _ems(text: str) -> float:
    return sum(map(_advance, text))


@cache
def _advance(character: str) -> float:
    if unicodedata.category(character) == "Cf":
        return 0
    return 1.0 if unicodedata.east_asian_width(character) in "WF" else _font().getlength(character) / _EM


@cache
def _font() -> "FreeTypeFont":
    from PIL import ImageFont

    return ImageFont.truetype(theme.FONTS / f"{theme.FACES[0][2]}.ttf", _EM, layout_engine=ImageFont.Layout.BASIC)

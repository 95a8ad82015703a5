"""Validation failures in words that a user can act on."""

import difflib
import re
from collections.abc import Iterable, Iterator
from typing import Any, get_args

from pydantic import BaseModel, ValidationError

from fitsheet.config.origin import Key, key_name
from fitsheet.config.schema import Config

_EXPECTED = {
    "model_type": "expected a block of `key: value` lines",
    "dict_type": "expected `key: value` pairs",
    "string_type": "expected a single piece of text; put quotes around one that starts with [ or { or holds a colon",
    "bool_parsing": "expected true or false",
    "too_short": "expected at least one value",
}


def did_you_mean(word: str, choices: Iterable[str]) -> str:
    """Such as "; did you mean 'sales'?", or nothing."""
    by_lower = {choice.lower(): choice for choice in choices}
    close = difflib.get_close_matches(word.lower(), by_lower, n=1)
    return f"; did you mean {by_lower[close[0]]!r}?" if close else ""


def problems(failure: ValidationError, settings: dict[str, Any]) -> Iterator[tuple[Key, str]]:
    """The key and the message of each problem."""
    said: dict[Key, list[str]] = {}
    for error in failure.errors():
        key, kind, found = _typed_key(error["loc"], settings), error["type"], error["input"]
        if kind == "value_error":
            for line in str(error["ctx"]["error"]).splitlines():
                about = re.match(r"`([\w.]+)", line)  # A rule that spans keys opens with the one to change.
                parts = about[1].split(".") if about else []
                yield (*key, *(int(part) if part.isdigit() else part for part in parts)), line
        elif kind == "extra_forbidden":
            yield key, _unknown_key(key)
        elif kind == "missing":
            yield (*_typed_key(error["loc"][:-1], settings), error["loc"][-1]), _missing_key(error["loc"], found)
        elif kind == "too_long":
            yield key, f"has {error['ctx']['actual_length']:,} values; the limit is {error['ctx']['max_length']:,}"
        elif kind != "too_short" or not found:
            text = _EXPECTED.get(kind) or error["msg"].replace("Input should be", "expected").partition(", unable")[0]
            if kind == "literal_error" and isinstance(found, str):
                text += did_you_mean(found, re.findall("'(.*?)'", text))
            shown = f"found {found[:60]!r}, " if isinstance(found, str) and kind != "model_type" else ""
            texts = said.setdefault(key, [])
            texts.append(f"or {text.removeprefix('expected ')}" if texts else shown + text)
    yield from ((key, ", ".join(texts)) for key, texts in said.items())


def _missing_key(location: Key, section: Any) -> str:
    if location == ("model", "x") and (time := section.get("time")):
        return f"this key is required; to go by time alone, set `x: {time}`"
    return "this key is required"


def _typed_key(location: Key, settings: Any) -> Key:
    """Leaves out what pydantic adds: the branch of a union, and the index of a single value taken as a list."""
    key = []
    for part in location:
        in_list = isinstance(settings, list) and isinstance(part, int)
        if in_list or (isinstance(settings, dict) and part in settings):
            settings = settings[part]
            key.append(part)
    return tuple(key)


def _unknown_key(key: Key) -> str:
    *parents, name = key
    known = sorted(_keys(Config), key=len)
    shape = [part for part in parents if isinstance(part, str)]
    beside = [k[-1] for k in known if len(k) == len(shape) + 1 and all(map(_fits, k, shape))]
    if suggestion := did_you_mean(str(name), beside):
        return f"unknown key{suggestion}"
    if elsewhere := [k for k in known if name in (k[-1], key_name(k)) and "*" not in k]:
        return f"unknown key here; it belongs at {' > '.join(elsewhere[0])}, so check the indentation"
    return f"unknown key; the keys here are {', '.join(beside)}"


def _fits(known: str, typed: str) -> bool:
    return known in ("*", typed)


def _keys(annotation: Any, prefix: tuple[str, ...] = ()) -> Iterator[tuple[str, ...]]:
    if isinstance(annotation, type) and issubclass(annotation, BaseModel):
        for name, field in annotation.model_fields.items():
            yield (*prefix, field.alias or name)
            yield from _keys(field.annotation, (*prefix, name))
    else:
        is_mapping = getattr(annotation, "__origin__", None) is dict
        for argument in get_args(annotation):
            yield from _keys(argument, (*prefix, "*") if is_mapping else prefix)

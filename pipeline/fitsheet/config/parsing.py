"""Makes a `Config` from a file or from settings, and reports all its problems together."""

import os
import re
import shlex
from collections.abc import Mapping, Sequence
from datetime import date
from pathlib import Path
from typing import Any
from urllib.parse import quote

from pydantic import ValidationError

from fitsheet.config.addresses import escaped
from fitsheet.config.encoding import encoding_of
from fitsheet.config.origin import Key, Origin
from fitsheet.config.problems import problems
from fitsheet.config.schema import Config
from fitsheet.config.yaml_tree import YamlTree
from fitsheet.errors import ConfigError

LARGEST_CONFIG = 500_000
_MOST_PROBLEMS_SHOWN = 30
_DATA_SUFFIXES = (".csv", ".tsv", ".xlsx", ".xlsm", ".xls", ".ods", ".parquet")
_VARIABLE = re.compile(r"\$(\$?)\{([A-Za-z_]\w*)\}")


def read_config(path: str | os.PathLike[str], overrides: Sequence[str] = ()) -> Config:
    """The config in a YAML file, with each `key.path=value` of `overrides` applied."""
    path = Path(path)
    if path.suffix.lower() in _DATA_SUFFIXES:
        raise ConfigError(f"{path} is data, not a config. `fitsheet init {shlex.quote(str(path))}` writes one for it.")
    document = YamlTree(_text(path), str(path))
    settings = document.value
    if not isinstance(settings, dict):
        found = "is empty" if settings is None else "is not a config"
        raise ConfigError(f"{path} {found}: expected the keys `data` and `model`. `fitsheet init DATA` writes one.")
    places = {(): str(path)} | {key: f"{path}:{line}" for key, line in document.lines.items()}
    origin = Origin(path.absolute().parent, places, path.absolute())
    for override in overrides:
        _override(settings, override, origin)
    found_already = document.repeats
    data = settings.get("data") or {}
    if isinstance(data, dict) and not any(data.get(key) for key in ("path", "database", "sources")):
        found_already.append(f"{origin.place('data')}: needs `path`, or `database` with `query`")
    return _validate(settings, origin, found_already)


def make_config(settings: Mapping[str, Any], folder: Path | None = None) -> Config:
    """The config for plain settings, with paths relative to `folder`. `data` may be left out for a frame in memory."""
    return _validate(settings, Origin((folder or Path()).absolute()), [])


def _text(path: Path) -> str:
    try:
        with path.open("rb") as file:
            content = file.read(LARGEST_CONFIG + 1)
    except OSError as error:
        meant = f"{path}.yaml"
        hint = f"Did you mean {meant}?" if os.path.isfile(meant) else "`fitsheet init DATA` writes a config."  # noqa: PTH113 - it never raises
        raise ConfigError(f"{path}: {error.strerror}. {hint}") from None
    if len(content) > LARGEST_CONFIG:
        raise ConfigError(f"{path} is over {LARGEST_CONFIG // 1000} kB, too large for a config. Is it a data file?")
    try:
        return content.decode(encoding_of(content))
    except UnicodeError:
        raise ConfigError(f"{path} is not YAML text in UTF-8, UTF-16 or cp1252; save it as UTF-8") from None


def _override(settings: dict[str, Any], override: str, origin: Origin) -> None:
    dotted, has_value, text = override.partition("=")
    names = dotted.strip().replace("[", ".").replace("]", "").split(".")
    if not has_value or not all(names):
        raise ConfigError("--set needs key.path=value, such as --set model.y=sales")
    # Only lists, blocks, wholly quoted text and null are YAML, so that SQL and titles need no second layer of quotes.
    is_yaml = re.fullmatch(r"""\[.*\]|\{.*\}|"[^"]*"|'[^']*'|null|~|""", text.strip(), re.DOTALL)
    value = YamlTree(text, f"--set {dotted}").value if is_yaml else text.strip()
    holder: Any = settings
    key: Key = ()
    for name in names:
        if key:
            if not isinstance(holder[key[-1]], dict | list):
                holder[key[-1]] = {}
            holder = holder[key[-1]]
        if isinstance(holder, dict):
            holder.setdefault(name, None)
            key = (*key, name)
        elif name.isdecimal() and int(name) < len(holder):
            key = (*key, int(name))
        else:
            raise ConfigError(f"--set {dotted}: the list has no item {name!r}; count from 0, or set the whole list")
        origin.places.setdefault(key, "--set")
    holder[key[-1]] = value
    origin.places = {typed: at for typed, at in origin.places.items() if typed[: len(key)] != key} | {key: "--set"}


def _validate(settings: Mapping[str, Any], origin: Origin, messages: list[str]) -> Config:
    unset: dict[Key, str] = {}
    origin.of_delivery = Origin(origin.folder)
    expanded = {
        str(name): _expand(section, (str(name),), origin.of_delivery if name == "deliver" else origin, unset)
        for name, section in settings.items()
    }
    found = [(key, f"the environment variable {name} is not set") for key, name in unset.items()]
    try:
        config = Config.model_validate(expanded, context={"folder": origin.folder, "origin": origin})
    except ValidationError as failure:
        found += [problem for problem in problems(failure, expanded) if problem[0] not in unset]
        found += _among_sound_sections(expanded, {key[0] for key, _ in found if key}, origin)
    messages = [*messages, *(f"{origin.place(*key)}: {text}" for key, text in dict.fromkeys(found))]
    if (more := len(messages) - _MOST_PROBLEMS_SHOWN) > 0:
        messages[_MOST_PROBLEMS_SHOWN:] = [f"and {more:,} more problems"]
    if messages:
        raise ConfigError(origin.conceal_all("\n".join(messages)))
    return config


def _among_sound_sections(settings: dict[str, Any], faulty: set[str | int], origin: Origin) -> list[tuple[Key, str]]:
    """pydantic tries the rules between sections only once every section is valid."""
    sound = {name: section for name, section in settings.items() if name not in faulty}
    try:
        if "model" in sound:
            Config.model_validate(sound, context={"folder": origin.folder})
    except ValidationError as failure:
        return list(problems(failure, sound))
    return []


def _expand(value: Any, key: Key, origin: Origin, unset: dict[Key, str]) -> Any:
    """The settings with `${NAME}` filled in."""

    def variable(match: re.Match[str]) -> str:
        if match[1]:
            return match[0][1:]
        if match[2] not in os.environ:
            unset[key] = match[2]
            return match[0]
        text = os.environ[match[2]]
        origin.learn(match[2], text)
        if _stands_in_login(match):
            return quote(text, safe="") if key[0] == "deliver" else escaped(text)
        origin.learn_part_of_address(text)
        return text

    if isinstance(value, Mapping):
        return {str(name): _expand(item, (*key, str(name)), origin, unset) for name, item in value.items()}
    if isinstance(value, list | tuple):
        return [_expand(item, (*key, index), origin, unset) for index, item in enumerate(value)]
    if isinstance(value, date | os.PathLike):
        return str(value)
    if isinstance(value, str):
        value = _VARIABLE.sub(variable, value)
        if key[0] in ("data", "predict", "execution", "deliver") and "at" not in key:
            origin.learn(next(part for part in reversed(key) if isinstance(part, str)), value)
    return value


def _stands_in_login(variable: re.Match[str]) -> bool:
    """As the password in `postgresql://ann:${NAME}@host`, where none of its characters may end the login."""
    before, after = variable.string[: variable.start()], variable.string[variable.end() :]
    return bool(re.fullmatch(r"[\w+]+://[^/?:]*:[^/?@]*", before) and re.match("[^/?]*@", after))

"""YAML as plain dicts, lists and the text typed, with the line of every key."""

import re
from typing import Any

from ruamel.yaml import YAML
from ruamel.yaml.composer import MaxDepthExceededError
from ruamel.yaml.error import MarkedYAMLError, YAMLError
from ruamel.yaml.nodes import MappingNode, Node, SequenceNode

from fitsheet.config.origin import Key, key_name
from fitsheet.errors import ConfigError

DEEPEST_NESTING = 20
MOST_VALUES = 20_000
_NULLS = ("", "~", "null", "Null", "NULL")
_TOO_DEEP = f"nested more than {DEEPEST_NESTING} levels deep; no setting needs that"
_HINTS = {
    r"'\t'": "YAML is indented with spaces, not tabs",
    "'`'": "remove the ``` lines that came with a pasted block",
    "escape": "put a Windows path in single quotes, or write it with forward slashes",
    "<block mapping start>": "line this key up with the others of its block; uncommenting may leave a space over",
    "": "check the indentation, and put quotes around a value that holds any of : # % * { [ @",
}


class YamlTree:
    """`value` is the content. `lines` has each key's line, and `repeats` a message for each key given twice."""

    def __init__(self, text: str, name: str) -> None:
        self.name = name
        self.lines: dict[Key, int] = {}
        self.repeats: list[str] = []
        self._count = 0
        self._check_count(text.count(",") + text.count("\n"))  # Before parsing, which is slow.
        # Text copied from a web page may be indented with no-break spaces.
        root = self._compose(re.sub(r"(?m)(?:^|(?<=[:-]))[ \xa0]+", lambda gap: " " * len(gap[0]), text))
        self.value = None if root is None else self._plain(root, ())

    def _check_count(self, values: int) -> None:
        if values > MOST_VALUES:
            raise ConfigError(f"{self.name}: more than {MOST_VALUES:,} values or lines; put long lists in a data file")

    def _compose(self, text: str) -> Node | None:
        yaml = YAML(typ="base", pure=True)
        yaml.max_depth = DEEPEST_NESTING
        try:
            root: Node | None = yaml.compose(text)
        except MarkedYAMLError as error:
            # The library's own message quotes the line, which may hold a password.
            problem = " ".join(filter(None, [error.context, error.problem]))
            hint = next(hint for sign, hint in _HINTS.items() if sign in problem)
            cause = _TOO_DEEP if isinstance(error, MaxDepthExceededError) else f"not valid YAML ({problem}); {hint}"
            mark = error.context_mark if "scanning" in problem and error.context_mark else error.problem_mark
            raise ConfigError(f"{self.name}:{mark.line + 1}: {cause}") from None
        except (YAMLError, ValueError, AssertionError) as error:
            raise ConfigError(f"{self.name}: not YAML text: {str(error).splitlines()[0]}") from None
        return root

    def _plain(self, node: Node, key: Key) -> Any:
        self._count += 1  # An alias repeats its whole value, so a short text can hold very many.
        self._check_count(self._count)
        if len(key) > DEEPEST_NESTING:
            raise ConfigError(f"{self.name}:{node.start_mark.line + 1}: {_TOO_DEEP}")
        if isinstance(node, MappingNode):
            return self._mapping(node, key)
        if isinstance(node, SequenceNode):
            self.lines |= {(*key, index): item.start_mark.line + 1 for index, item in enumerate(node.value)}
            return [self._plain(item, (*key, index)) for index, item in enumerate(node.value)]
        return None if node.value in _NULLS and not getattr(node, "style", None) else _whole(node.value)

    def _mapping(self, node: MappingNode, key: Key) -> dict[str, Any]:
        values: dict[str, Any] = {}
        for name_node, value_node in node.value:
            line = name_node.start_mark.line + 1
            if not isinstance(name_node.value, str):
                raise ConfigError(f"{self.name}:{line}: a key must be plain text; put quotes around it")
            name = _whole(name_node.value)
            inner = (*key, name)
            if name in values:
                first = self.lines[inner]
                self.repeats.append(f"{self.name}:{line}: {key_name(inner)}: already given on line {first}; keep one")
            self.lines[inner] = line
            values[name] = self._plain(value_node, inner)
        merged = values.pop("<<") if isinstance(values.get("<<"), dict) else {}
        return merged | values


def _whole(text: str) -> str:
    """Joins the surrogate pairs in which JSON writes an emoji."""
    return text.encode("utf-16", "surrogatepass").decode("utf-16", "replace")

"""Another form of the configured model, as the settings that would make it."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any, NamedTuple

from fitsheet.config.model import ModelSettings

SHAPES = ("log", "degree", "bend")
KEYS = (*SHAPES, "trend", "season", "lags", "carryover")


class Edit(NamedTuple):
    key: str
    """Of `model` in the config."""
    name: str = ""
    """The column, where the key lists some."""
    value: Any = None


@dataclass(frozen=True)
class Form:
    """With no edits it is the configured model."""

    edits: frozenset[Edit] = frozenset()

    @classmethod
    def of_additions(cls, additions: Mapping[str, Any]) -> "Form":
        edits: list[Edit] = []
        for key, value in additions.items():
            if key == "log":
                edits += [Edit(key, name) for name in value]
            elif isinstance(value, dict):
                edits += [Edit(key, name, each) for name, each in value.items()]
            else:
                edits.append(Edit(key, value=value))
        return cls(frozenset(edits))

    def plus(self, *edits: Edit) -> "Form":
        """They take the place of any for the same key and column."""
        replaced = {(edit.key, edit.name) for edit in edits}
        kept = (edit for edit in self.edits if (edit.key, edit.name) not in replaced)
        return Form(frozenset([*kept, *edits]))

    @property
    def added_terms(self) -> int:
        return sum(edit.key != "log" for edit in self.edits)

    def sets(self, *keys: str, column: str | None = None) -> bool:
        return any(edit.key in keys and column in (None, edit.name) for edit in self.edits)

    def in_order(self, configured: ModelSettings) -> list[Edit]:
        columns = ("", *configured.responses, *configured.inputs)
        return sorted(self.edits, key=lambda edit: (KEYS.index(edit.key), columns.index(edit.name)))

    def additions(self, configured: ModelSettings) -> dict[str, Any]:
        """The edits alone, shaped like settings. A run stores these."""
        additions: dict[str, Any] = {}
        for key, name, value in self.in_order(configured):
            if key == "log":
                additions.setdefault(key, []).append(name)
            elif name:
                additions.setdefault(key, {})[name] = value
            else:
                additions[key] = value
        return additions

    def settings(self, configured: ModelSettings) -> dict[str, Any]:
        return changed_settings(dict(configured), self.additions(configured))


def changed_settings(configured: Mapping[str, Any], additions: Mapping[str, Any]) -> dict[str, Any]:
    """The whole new value of each key that is added to."""
    settings = dict(additions)
    for key, added in additions.items():
        if key == "log":
            settings[key] = tuple(dict.fromkeys([*configured[key], *added]))
        elif isinstance(added, dict):
            settings[key] = configured[key] | added
    return settings

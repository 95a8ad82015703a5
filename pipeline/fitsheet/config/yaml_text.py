"""Settings as a user would type them."""

import json
import re
from collections.abc import Mapping


def config_lines(settings: Mapping[str, object]) -> list[str]:
    return [f"{key}: {flow(value)}" for key, value in settings.items()]


def flow(value: object) -> str:
    """YAML in flow style, with quotes wherever text could be taken for anything else."""
    if isinstance(value, dict):
        return "{" + ", ".join(f"{flow(key)}: {flow(item)}" for key, item in value.items()) + "}"
    if isinstance(value, list | tuple):
        return f"[{', '.join(map(flow, value))}]"
    text = json.dumps(value) if isinstance(value, bool) else str(value)
    if re.fullmatch(r"-?\w(?:[\w ./-]*\w)?", text) and text.lower() != "null":
        return text
    if '"' in text and "`" not in text and text.isprintable():
        return "'" + text.replace("'", "''") + "'"
    # In our sentences a backtick would end the line.
    return json.dumps(text, ensure_ascii=not text.isprintable()).replace("`", r"\x60")

"""The JSON Schema that gives editors completion."""

from typing import Any

from fitsheet.config.schema import Config

_VARIABLE = {"type": "string", "pattern": r"\$\{\w+\}"}


def json_schema() -> dict[str, Any]:
    """The schema of a config as people type it, which is looser than the validated `Config`."""
    schema = Config.model_json_schema()
    for section in [schema, *schema["$defs"].values()]:
        for field in section.get("properties", {}).values():
            _loosen(field)
    return {"$schema": "https://json-schema.org/draft/2020-12/schema", **schema, "title": "fitsheet config"}


def _loosen(field: dict[str, Any]) -> None:
    inner = [field.get("items"), field.get("additionalProperties"), *field.get("anyOf", [])]
    for part in inner:
        if isinstance(part, dict):
            _loosen(part)
    kind = field.get("type")
    if kind == "array":
        field["anyOf"] = [field["items"], {key: field.pop(key) for key in ("type", "items")}]
    elif kind == "string" and "enum" not in field:
        field["type"] = ["string", "number", "boolean"]  # An editor reads `2010` as a number; we read the text typed.
    elif kind in ("integer", "number", "boolean"):
        field["anyOf"] = [{"type": field.pop("type")}, _VARIABLE]

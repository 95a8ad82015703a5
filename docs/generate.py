"""Writes the reference pages from the definitions in the code.  Usage: generate.py [--check]"""

import json
import re
import sys
from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from pathlib import Path
from types import NoneType, UnionType
from typing import Annotated, Any, Literal, Union, get_args, get_origin

import polars as pl
from pydantic import BaseModel, ByteSize
from pydantic.fields import FieldInfo

from fitsheet.checks import CHECKS
from fitsheet.config import Config
from fitsheet.config.model import CheckSettings
from fitsheet.config.picks import Pick
from fitsheet.config.section import key_meanings
from fitsheet.tables import schemas
from fitsheet.tables.alternatives import ALTERNATIVES
from fitsheet.tables.differences import NEW_ROWS
from fitsheet.tables.exports import RESPONSE, TIME_COLUMNS, own_columns

DOCS = Path(__file__).resolve().parent
_BLOCK = re.compile(r"(?<=<!-- generated -->\n).*?(?=<!-- /generated -->)", re.DOTALL)
_EXPORTED = (schemas.GROUPS, schemas.COEFFICIENTS, schemas.ROWS, schemas.PREDICTIONS, schemas.TOTALS, schemas.FINDINGS)
_TYPE_WORDS = {int: "integer", float: "number", ByteSize: "size", Path: "path"}
_COLUMN_WORDS = {pl.Float64: "", pl.Int64: "integer", pl.String: "text", pl.Boolean: "boolean"}
_PLURALS = {"map": "maps", "integer": "integers"}
_LONGEST_KIND = 32  # Characters. A longer one would stretch the column of keys.
_LOWER_END, _UPPER_END = ", lower end.", ", upper end."


def config_reference() -> Iterator[str]:
    yield from _section(Config, "")


def table_reference() -> Iterator[str]:
    """A column that means the same in several tables is explained in the first."""
    explained_in: dict[tuple[str, str], str] = {}
    for table in (*_EXPORTED, ALTERNATIVES, schemas.CHANGES, NEW_ROWS):
        opening = f"One row per {table.grain}."
        if table is ALTERNATIVES:
            opening += " It has no `by` columns."
        elif table.has_x:
            opening += " Your x columns follow the `by` columns."
        rows, shared = [], defaultdict(list)
        for names, kind, meaning in _columns(table):
            first = explained_in.setdefault((names, meaning), table.name)
            if first == table.name:
                rows.append((_with_kind(names, kind), meaning))
            else:
                shared[first].append(names)
        yield f"## `{table.name}`"
        yield " ".join([opening, *(f"As in `{other}`: {', '.join(names)}." for other, names in shared.items())])
        yield _table(("Column", "Meaning"), rows)


def _columns(table: schemas.TableSchema) -> list[tuple[str, str, str]]:
    """The names, type and meaning of each entry. The two ends of an interval share one."""
    entries: list[tuple[str, str, str]] = []
    for name, (dtype, meaning) in own_columns(table).items():
        kind = "time" if name in TIME_COLUMNS else _COLUMN_WORDS[dtype.base_type()]
        if meaning.endswith(_UPPER_END) and entries[-1][2].endswith(_LOWER_END):
            entries[-1] = (f"{entries[-1][0]}, `{name}`", kind, meaning.removesuffix(_UPPER_END) + ".")
        elif name != RESPONSE:
            entries.append((f"`{name}`", kind, meaning))
    return entries


def check_reference() -> Iterator[str]:
    return (f"### {check.title.title} (`{check.name}`)\n\n{check.method(CheckSettings())}" for check in CHECKS)


PAGES = {"config.md": config_reference, "tables.md": table_reference, "methods.md": check_reference}


def stale_pages() -> dict[Path, str]:
    """The right text of each page that lacks it."""
    stale = {}
    for name, reference in PAGES.items():
        text = (DOCS / name).read_text(encoding="utf-8")
        before, after = _BLOCK.split(text)
        if (fresh := before + "\n" + "\n\n".join(reference()) + "\n\n" + after) != text:
            stale[DOCS / name] = fresh
    return stale


def _section(model: type[BaseModel], path: str, seen: dict[type, str] | None = None) -> Iterator[str]:
    seen = {} if seen is None else seen
    yield f"## `{path}`" if path else "## Top level"
    if wider := next((other for other in seen if issubclass(other, model)), None):
        keys = ", ".join(f"`{key}`" for key in model.model_fields)
        yield f"One more table for `query`. These keys are as in `{seen[wider]}`: {keys}."
        return
    seen[model] = path
    if model.__doc__:
        yield " ".join(model.__doc__.split())
    rows, below = [], []
    for key, field in model.model_fields.items():
        name = field.alias or key
        inner = next(_models(field.annotation), None)
        if inner and issubclass(inner, Pick):
            rows.append(_row(name, model, key))
            rows += [_row(f"{name}[].{part}", inner, part) for part in inner.model_fields]
        elif inner:
            any_name = ".NAME" if get_origin(field.annotation) is dict else ""
            below.append((inner, f"{path}.{name}{any_name}".lstrip(".")))
        else:
            rows.append(_row(name, model, key))
    yield _table(("Key", "Default", "Meaning"), rows)
    for inner, inner_path in below:
        yield from _section(inner, inner_path, seen)


def _row(name: str, model: type[BaseModel], key: str) -> tuple[str, str, str]:
    """The kind of value is given only where the default or the meaning does not show it."""
    field = model.model_fields[key]
    kind, meaning = _words(field.annotation), key_meanings(model).get(key, "")
    choices = get_args(field.annotation) if get_origin(field.annotation) is Literal else ()
    is_explained = bool(choices) and all(f"`{choice}`" in meaning for choice in choices)
    if is_explained or kind == "text" or (field.annotation in (bool, int, float) and not field.is_required()):
        kind = ""
    elif len(kind) > _LONGEST_KIND:
        kind, choice = ("list", kind.removeprefix("list of ")) if kind.startswith("list of ") else ("", kind)
        meaning += f" Choices: {choice}."
    return _with_kind(f"`{name}`", kind), _default(field), meaning


def _with_kind(name: str, kind: str) -> str:
    return f"{name} ({kind})" if kind else name


def _models(annotation: Any) -> Iterator[type[BaseModel]]:
    if isinstance(annotation, type) and issubclass(annotation, BaseModel):
        yield annotation
    for argument in get_args(annotation):
        yield from _models(argument)


def _words(annotation: Any) -> str:
    origin, arguments = get_origin(annotation), get_args(annotation)
    if origin is Annotated:
        return _words(arguments[0])
    if origin is Literal:
        return ", ".join(f"`{value}`" for value in arguments)
    if origin in (Union, UnionType):
        return " or ".join(_words(one) for one in arguments if one is not NoneType)
    if origin in (tuple, dict):
        holder, item = ("list", _words(arguments[0])) if origin is tuple else ("map", _words(arguments[1]))
        return holder if item == "text" else f"{holder} of {_PLURALS.get(item, item)}"
    return _TYPE_WORDS.get(annotation, "text")


def _default(field: FieldInfo) -> str:
    if field.is_required():
        return "required"
    if field.default in (None, (), {}) or isinstance(field.default, BaseModel):
        return ""
    return "`" + json.dumps(field.default).replace('"', "") + "`"


def _table(header: Sequence[str], rows: Iterable[Sequence[str]]) -> str:
    lines = [header, ["---"] * len(header), *rows]
    return "\n".join(
        "| " + " | ".join(" ".join(cell.split()).replace("|", r"\|") for cell in line) + " |" for line in lines
    )


if __name__ == "__main__":
    for page, text in stale_pages().items():
        if "--check" in sys.argv:
            sys.exit(f"docs/{page.name} is stale. Run: make docs")
        page.write_text(text, encoding="utf-8")
        print(f"Wrote docs/{page.name}")

"""What every section of the config shares."""

import ast
import inspect
from itertools import pairwise
from pathlib import Path
from typing import Annotated, Any, TypeVar

from pydantic import AfterValidator, BaseModel, BeforeValidator, ConfigDict, ValidationInfo, model_validator

Item = TypeVar("Item")


def key_meanings(section: type[BaseModel]) -> dict[str, str]:
    """Each field's docstring. Pydantic's `use_attribute_docstrings` would parse our source on every run."""
    meanings = {}
    for owner in reversed([one for one in section.__mro__ if issubclass(one, Section)]):
        (definition,) = ast.parse(inspect.getsource(owner)).body
        assert isinstance(definition, ast.ClassDef)
        for field, after in pairwise(definition.body):
            match field, after:
                case ast.AnnAssign(target=ast.Name(name)), ast.Expr(ast.Constant(str(text))):
                    meanings[name] = inspect.cleandoc(text)
    return meanings


def _described(schema: dict[str, Any], section: type[BaseModel]) -> None:
    for name, meaning in key_meanings(section).items():
        if field := section.model_fields.get(name):
            schema["properties"][field.alias or name]["description"] = meaning


class Section(BaseModel):
    """A block of keys. Each field's docstring is its entry in the config reference and the JSON Schema."""

    model_config = ConfigDict(
        defer_build=True,
        extra="forbid",
        frozen=True,
        coerce_numbers_to_str=True,
        json_schema_extra=_described,
        allow_inf_nan=False,
    )

    @model_validator(mode="before")
    @classmethod
    def _without_blank_keys(cls, given: object) -> object:
        """A key with no value is as if left out. An unknown one stays an error: `{label: Sales, net}` makes one."""
        if not isinstance(given, dict):
            return given
        return {key: value for key, value in given.items() if value is not None or key not in cls.model_fields}


def _listed(value: object) -> object:
    return value if isinstance(value, list | tuple) else [value]


def _beside_config(path: Path, info: ValidationInfo) -> Path:
    folder: Path = (info.context or {}).get("folder", Path.cwd())
    return folder / path.expanduser()


OneOrMore = Annotated[tuple[Item, ...], BeforeValidator(_listed)]
ConfigPath = Annotated[Path, AfterValidator(_beside_config)]

"""What every section of the config shares."""

from pathlib import Path
from typing import Annotated, TypeVar

from pydantic import AfterValidator, BaseModel, BeforeValidator, ConfigDict, ValidationInfo

Item = TypeVar("Item")


class Section(BaseModel):
    """A block of keys. Each field's docstring is its entry in the config reference and the JSON Schema."""

    model_config = ConfigDict(
        extra="forbid", frozen=True, coerce_numbers_to_str=True, use_attribute_docstrings=True, allow_inf_nan=False
    )


def _listed(value: object) -> object:
    return value if isinstance(value, list | tuple) else [value]


def _beside_config(path: Path, info: ValidationInfo) -> Path:
    folder: Path = (info.context or {}).get("folder", Path.cwd())
    return folder / path.expanduser()


OneOrMore = Annotated[tuple[Item, ...], BeforeValidator(_listed)]
ConfigPath = Annotated[Path, AfterValidator(_beside_config)]

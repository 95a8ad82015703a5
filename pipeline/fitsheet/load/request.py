"""The columns that a run needs, and how they are found among a table's."""

import re
from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Literal

from fitsheet.config import Config
from fitsheet.config.problems import did_you_mean
from fitsheet.errors import DataError
from fitsheet.load.cells.labels import column_key
from fitsheet.tables.dataset import CARRIED, by_column
from fitsheet.tables.schemas import SHOWN, x_column

MOST_COLUMNS = 5_000
SQL_PREFIX = "sql:"
_MOST_NAMES_SHOWN = 30

Role = Literal["label", "number", "measure", "time", "any", "key"]
"""A `measure` is a number or a date. For SQL, `any` is whatever fits, and a `key` is `any` that must keep its text."""


@dataclass(frozen=True)
class ColumnRequest:
    output: str
    name: str
    role: Role
    place: str = ""
    """Where the config names it."""
    is_optional: bool = False
    may_be_text: bool = False
    """SQL sees it first, and may filter or mend the cells that do not fit."""
    position: int | None = None
    """Where it is, in a table of our own making."""
    may_be_category: bool = False
    needs_numbers: bool = False
    """The model calculates with it, so a flag counts as 0 or 1."""

    @property
    def is_unused(self) -> bool:
        """SQL is offered it, and does not name it."""
        return self.is_optional and self.may_be_text


@dataclass(frozen=True)
class Request:
    columns: tuple[ColumnRequest, ...] = ()
    words: tuple[str, ...] = ()
    """Names that the table may have, such as those in SQL. The columns that they match are read too."""
    takes_all: bool = False
    mentions_totals: bool = False
    """The SQL speaks of totals, so it decides which to keep."""
    carries_others: bool = False
    """The other named columns are read too, as labels."""
    spare_beside: tuple[str, ...] | None = None
    """If given, the columns other than these are read too, where they could be labels."""

    @property
    def required(self) -> list[str]:
        return [want.name for want in self.columns if not want.is_optional]


def model_columns(config: Config) -> tuple[ColumnRequest, ...]:
    model, place = config.model, config.origin.place
    wants = [ColumnRequest("y_value", model.response, "number", place("model", "y"))]
    wants += [_input_column(config, name, x_column(index)) for index, name in enumerate(model.inputs)]
    if model.time:
        wants.append(ColumnRequest("time_value", model.time, "time", place("model", "time")))
    wants += [
        ColumnRequest(by_column(index), name, "label", place("model", "by")) for index, name in enumerate(model.by)
    ]
    if model.id:
        wants.append(ColumnRequest("row_label", model.id, "label", place("model", "id")))
    wants += [ColumnRequest(output, name, "label", place("report", "show")) for output, name in shown_columns(config)]
    return tuple(wants)


def shown_columns(config: Config) -> list[tuple[str, str]]:
    """Our name for each column of `report.show`, and the user's."""
    return [(f"{SHOWN}_{index}", name) for index, name in enumerate(config.report.show)]


def _input_column(config: Config, name: str, output: str) -> ColumnRequest:
    model = config.model
    keys = {"x": model.x, "controls": model.controls, "weights": [model.weights], "cluster": [model.cluster]}
    key = next(key for key, names in keys.items() if name in names)
    want = ColumnRequest(output, name, "measure", config.origin.place("model", key))
    if name == model.time:
        return replace(want, role="time")
    if name == model.weights:
        return replace(want, role="number")
    if key == "cluster" or name in (*model.categories, *model.baseline):
        return replace(want, role="label")
    is_shaped = name in (*model.lags, *model.carryover, *model.bend)
    return replace(want, may_be_category=True, needs_numbers=is_shaped or not model.intercept)


def positions(name: str, names: Sequence[str]) -> list[int]:
    """The columns with exactly this name or else, those that differ from it only in case and spacing."""
    exact = [index for index, other in enumerate(names) if other.strip() == name.strip()]
    key = column_key(name)
    return exact or [index for index, other in enumerate(names) if column_key(other) == key]


def locate(wants: Sequence[ColumnRequest], names: Sequence[str], table: str) -> dict[ColumnRequest, int]:
    """Each wanted column's position. All that are absent or doubled are reported together."""
    found, problems = {}, []
    named = [name.strip() for name in names if name.strip()]
    for want in wants:
        matches = positions(want.name, names) if want.position is None else [want.position]
        place = f"{want.place}: " if want.place else ""
        if len(matches) == 1:
            found[want] = matches[0]
        elif matches:
            numbers = " and ".join(str(index + 1) for index in matches)
            problems.append(f"{place}columns {numbers} of {table} are both named {want.name!r}; rename one")
        elif not want.is_optional:
            problems.append(f"{place}{table} has no column {want.name!r}{_hint(want.name, named)}")
    if problems:
        shown = ", ".join(repr(name[:60]) for name in named[:_MOST_NAMES_SHOWN])
        more = f" and {len(named) - _MOST_NAMES_SHOWN:,} more" if len(named) > _MOST_NAMES_SHOWN else ""
        raise DataError("\n".join([*problems, f"Its columns are {shown}{more}."]))
    return found


def _hint(absent: str, names: Sequence[str]) -> str:
    parts = [part.strip() for part in re.split("[,+]", absent)]
    if all(positions(part, names) for part in parts):
        return f"; several columns are written as a list, [{', '.join(parts)}]"
    if (logged := re.fullmatch(r"(?i)(?:log|ln)\((.+)\)", absent)) and positions(logged[1], names):
        return f"; name {logged[1]!r} here, and list it under model.log"
    longer = [name for name in names if column_key(name).startswith(column_key(absent))]
    return did_you_mean(absent, names) or (f"; did you mean {longer[0]!r}?" if longer else "")


def located(wanted: Request, names: Sequence[str], table: str) -> dict[ColumnRequest, int]:
    """The wanted columns and those that SQL may use. The latter go by `SQL_PREFIX` and the name that SQL calls them."""
    found = locate(wanted.columns, names, table)
    if wanted.carries_others:
        others = {name.strip(): place for place, name in enumerate(names) if place not in found.values()}
        return found | {
            ColumnRequest(CARRIED + name, name, "label", is_optional=True): place
            for name, place in others.items()
            if name
        }
    roles: dict[int, Role] = dict.fromkeys(found.values(), "any")
    roles |= {position: "key" for want, position in found.items() if want.role == "label"}
    roles |= {position: "any" for want, position in found.items() if want.role in ("number", "measure")}
    roles |= {position: "time" for want, position in found.items() if want.role == "time"}
    spelled = {position: word for word in wanted.words for position in positions(word, names)}
    words = {word.lower() for word in wanted.words}
    columns = {} if wanted.takes_all else found
    first_named: dict[str, int] = {}
    for position in range(len(names)) if wanted.takes_all else sorted(spelled):
        name = " ".join(names[position].split()) or f"unnamed_{position + 1}"
        name = name if name.lower() in words else spelled.get(position, name)
        if (first := first_named.setdefault(name.lower(), position)) != position:
            if not {first, position}.isdisjoint([*spelled, *roles]):
                raise DataError(
                    f"Columns {first + 1} and {position + 1} of {table} are both {name!r} to SQL; rename one"
                )
            name = f"{name}_{position + 1}"
        is_unused = position not in spelled and position not in roles
        want = ColumnRequest(
            SQL_PREFIX + name, name, roles.get(position, "any"), is_optional=is_unused, may_be_text=True
        )
        columns[want] = position
    return columns


def check_width(count: int, table: str) -> None:
    if count > MOST_COLUMNS:
        raise DataError(f"{table} has {count:,} columns; the limit is {MOST_COLUMNS:,}. Export those that you need.")

"""Whether two runs asked the same question."""

from collections.abc import Mapping
from typing import Any, TypeVar

import polars as pl

from fitsheet.config.model import input_names
from fitsheet.model import Variable
from fitsheet.tables.dataset import Dataset, Study, by_column
from fitsheet.tables.differences import Snapshot
from fitsheet.tables.schemas import x_column

Frame = TypeVar("Frame", pl.DataFrame, pl.LazyFrame)
Stored = Mapping[str, Any]

_ROW_CHOICES = ("query", "where", "window")


def model_edits(stored: Stored, column_kinds: Mapping[str, str], study: Study) -> list[dict[str, str]]:
    """subject, was and now of each. The order of `x` or `by`, `id`, and how a form was chosen are no edits."""
    edits = []
    for name in ("model", "checks"):
        section = getattr(study.config, name)
        for key, now in section.model_dump(mode="json", exclude={"id", "form"}).items():
            # A key that an older release lacked was, in effect, at its default.
            was = stored.get(name, {}).get(key, type(section).model_fields[key].default)
            if _unordered(was) != _unordered(now):
                edit = {"subject": f"`{name}.{key}`", "was": _shown(was), "now": _shown(now)}
                if key == "baseline" and study.config.report.split_by:  # Every split report is told of the edit.
                    edit |= {"was": "one level", "now": "another"}
                edits.append(edit)
    for name, kind in study.kinds.items():
        if column_kinds.get(name, kind) != kind and {column_kinds[name], kind} != {"date", "timestamp"}:
            edits.append({"subject": name, "was": f"a {column_kinds[name]}", "now": f"a {kind}"})
    return edits


def moved_baselines(stored: Mapping[str, str], study: Study) -> list[str]:
    """The x that are now measured from another level, as when two are about as common."""
    return [name for name, level in study.baselines.items() if stored.get(name, level) != level]


def edits_since(previous: Snapshot, study: Study) -> list[dict[str, str]]:
    """A y that has joined others is told as that, and not as having taken the place of one."""
    was, now = previous.all_responses, study.config.all_responses
    if study.config.model.response not in was and len(was) + len(now) > 2:
        return [{"subject": "`model.y`", "was": _shown(was), "now": _shown(now)}]
    return model_edits(previous.config, previous.column_kinds, study)


def has_same_input(previous: Snapshot, dataset: Dataset) -> bool:
    """The same files, read and fitted under the same settings. A frame or a sampled file leaves no proof of it."""
    fingerprints = tuple(file.fingerprint for file in dataset.ledger.inputs)
    covers_every_byte = all(fingerprint and fingerprint.startswith("sha256:") for fingerprint in fingerprints)
    if not (fingerprints and covers_every_byte and fingerprints == previous.fingerprints):
        return False
    was, now = previous.config, dataset.study.config.redacted()
    has_same_data = all(now["data"].get(key) == value for key, value in was["data"].items())
    return has_same_data and was["exclude"] == now["exclude"] and not model_edits(was, {}, dataset.study)


def _unordered(value: object) -> object:
    return sorted(value, key=str) if isinstance(value, list | tuple) else value


def _shown(value: object) -> str:
    if isinstance(value, dict):
        value = [f"{name}: {item}" for name, item in value.items()]
    if isinstance(value, list | tuple):
        return ", ".join(map(str, value)) or "none"
    return str(value).lower() if value is None or isinstance(value, bool) else str(value)


def has_same_groups(stored: Stored, study: Study) -> bool:
    return sorted(stored["model"]["by"]) == sorted(study.config.model.by)


def row_choices_changed(stored: Stored, study: Study) -> tuple[str, ...]:
    now = study.config.redacted()["data"]
    return tuple(key for key in _ROW_CHOICES if stored.get("data", {}).get(key) != now.get(key))


def _codes(category: Variable) -> pl.Expr:
    """A stored level as this run's code. One that is gone gets a negative code of its own."""
    level, codes = pl.col(category.column), {name: float(code) for code, name in enumerate(category.levels.names)}
    return level.replace_strict(codes, default=-1.0 - level.hash() % 2**31, return_dtype=pl.Float64)


def with_group_ids(frame: Frame, stored: Stored, study: Study, labels: pl.DataFrame) -> Frame:
    """A stored table with its by and x columns in this run's order, and this run's `group_id`, null if it is gone."""
    model, present = study.config.model, frame.collect_schema()
    names = {by_column(place): by_column(model.by.index(name)) for place, name in enumerate(stored["model"]["by"])}
    if x_column(0) in present:
        names |= {
            x_column(place): x_column(model.inputs.index(name))
            for place, name in enumerate(input_names(stored["model"]))
        }
    lazy, by = frame.lazy().rename(names), study.by_columns
    if x_column(0) in present:
        lazy = lazy.with_columns(_codes(variable) for variable in study.model.inputs if variable.is_category)
    if by:
        ids = labels.lazy().select("group_id", *by)
        order: Any = "left" if isinstance(frame, pl.DataFrame) else "none"
        lazy = lazy.join(ids, on=by, how="left", nulls_equal=True, maintain_order=order)
    else:
        lazy = lazy.with_columns(group_id=pl.lit(0, pl.UInt32))
    return lazy.collect() if isinstance(frame, pl.DataFrame) else lazy

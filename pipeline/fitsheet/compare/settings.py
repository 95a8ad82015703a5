"""Whether two runs asked the same question."""

from collections.abc import Mapping
from typing import Any, TypeVar

import polars as pl

from fitsheet.config.model import CheckSettings, ModelSettings
from fitsheet.tables.dataset import Study, by_column
from fitsheet.tables.schemas import x_column

Frame = TypeVar("Frame", pl.DataFrame, pl.LazyFrame)
Stored = Mapping[str, Any]

_ROW_CHOICES = ("query", "where", "window")


def _settings_changed(stored: Stored, study: Study) -> list[str]:
    changed = []
    sections: dict[str, ModelSettings | CheckSettings] = {"model": study.config.model, "checks": study.config.checks}
    for name, section in sections.items():
        for key, now in section.model_dump(mode="json", exclude={"id"}).items():
            # A key that an older release lacked was, in effect, at its default.
            was = stored.get(name, {}).get(key, type(section).model_fields[key].default)
            if _unordered(was) != _unordered(now):
                changed.append(f"`{name}.{key}` from {_shown(was)} to {_shown(now)}")
    return changed


def _unordered(value: object) -> object:
    return sorted(value, key=str) if isinstance(value, list | tuple) else value


def _shown(value: object) -> str:
    if isinstance(value, list | tuple):
        return ", ".join(map(str, value)) or "none"
    return str(value).lower() if value is None or isinstance(value, bool) else str(value)


def model_change(stored: Stored, column_kinds: Mapping[str, str], study: Study) -> str | None:
    """The change in words. The order of `x` or `by`, and the `id` column, are not part of the model."""
    changed = _settings_changed(stored, study) + [
        f"{name} from a {column_kinds[name]} to a {kind}"
        for name, kind in study.kinds.items()
        if name in column_kinds and (column_kinds[name] == "number") != (kind == "number")
    ]
    if not changed:
        return None
    return f"The model changed: {'; '.join(changed)}. Slopes, verdicts and outliers start afresh with this run."


def fits_same_model(stored: Stored, column_kinds: Mapping[str, str], study: Study) -> bool:
    return model_change(stored, column_kinds, study) is None


def has_same_groups(stored: Stored, study: Study) -> bool:
    return sorted(stored["model"]["by"]) == sorted(study.config.model.by)


def row_choice_notes(stored: Stored, study: Study) -> tuple[str, ...]:
    now = study.config.redacted()["data"]
    keys = [f"`data.{key}`" for key in _ROW_CHOICES if stored.get("data", {}).get(key) != now.get(key)]
    return (f"The config chooses other rows than last time: {' and '.join(keys)} changed.",) if keys else ()


def with_group_ids(frame: Frame, stored: Stored, study: Study, labels: pl.DataFrame) -> Frame:
    """A stored table with its by and x columns in this run's order, and this run's `group_id`, null if it is gone."""
    model, present = study.config.model, frame.collect_schema()
    names = {by_column(place): by_column(model.by.index(name)) for place, name in enumerate(stored["model"]["by"])}
    if x_column(0) in present:
        names |= {x_column(place): x_column(model.x.index(name)) for place, name in enumerate(stored["model"]["x"])}
    lazy, by = frame.lazy().rename(names), by_columns(study)
    if by:
        ids = labels.lazy().select("group_id", *by)
        order: Any = "left" if isinstance(frame, pl.DataFrame) else "none"
        lazy = lazy.join(ids, on=by, how="left", nulls_equal=True, maintain_order=order)
    else:
        lazy = lazy.with_columns(group_id=pl.lit(0, pl.UInt32))
    return lazy.collect() if isinstance(frame, pl.DataFrame) else lazy


def by_columns(study: Study) -> list[str]:
    return [by_column(index) for index in range(len(study.config.model.by))]

"""The points to predict at, from `predict.at` and `predict.path`."""

from dataclasses import replace

import polars as pl

from fitsheet.config.data import Source
from fitsheet.config.model import ModelSettings
from fitsheet.errors import ConfigError, DataError
from fitsheet.load.cells.labels import clean
from fitsheet.load.locating import source_reader
from fitsheet.load.reader import Reader
from fitsheet.load.remarks import counted, some
from fitsheet.load.request import ColumnRequest, Request, model_columns, shown_columns
from fitsheet.load.rows.grouping import Groups
from fitsheet.load.rows.observations import Observations
from fitsheet.load.rows.values import Values
from fitsheet.load.workplace import Workplace
from fitsheet.tables.dataset import CARRIED, OF_NO_GROUP, PLAN_KEY, Note, Study
from fitsheet.tables.schemas import POINTS

MOST_POINTS = 20_000_000
_CARRIED = pl.selectors.starts_with(CARRIED)
_UNSURE_PERCENT = (
    "has a % sign, but the data hold plain numbers, where 40% may be 40 or 0.4. "
    "Write it as the data do; `fitsheet check` without `predict` shows their range."
)


def points(
    study: Study, labels: pl.DataFrame, rows: Observations, work: Workplace
) -> tuple[pl.DataFrame, pl.DataFrame, list[Note]]:
    """`POINTS`, `Dataset.plan_labels`, and notes."""
    config, values = study.config, rows.values
    of_rows_alone = ("y_value", "row_label", *dict(shown_columns(work.config)))
    wants = [want for want in model_columns(work.config) if want.output not in of_rows_alone]
    wants = [want for want in wants if want.name != config.model.cluster or _is_needed(want, config.model)]
    measures = [want for want in wants if want.output in (*rows.measures, *rows.categories)]
    parts = [labels.select("group_id", point_source=pl.lit("")).clear()]
    notes: list[Note] = []
    if config.predict.at:
        if (count := labels.height * len(config.predict.at)) > MOST_POINTS:
            place = config.origin.place("predict", "at")
            raise ConfigError(
                f"{place}: {count:,} predictions are over the limit of {MOST_POINTS:,}; give fewer points"
            )
        typed = pl.DataFrame([_typed_values(want, study, rows) for want in measures])
        parts.append(
            labels.select("group_id")
            .join(typed, how="cross", maintain_order="left_right")
            .with_columns(point_source=pl.lit("at"))
        )
    if config.predict.path:
        reader = _plan_reader(config.predict.path, wants, values, work)
        plan = reader.read(lambda chunks: pl.concat(chunks, how="diagonal"))
        plan = plan.with_columns(one.typed(plan[output]) for output, one in rows.categories.items() if output in plan)
        for want in measures:
            _check_plan(plan, want, study, reader)
            has_sign = any("%" in reading.marks for reading in reader.readings(want.output))
            if has_sign and want.name not in study.percentages:
                raise DataError(f"{want.place}: the planned {want.name} {_UNSURE_PERCENT}")
        matched, notes = _with_group_ids(plan, labels, rows.groups)
        parts.append(
            matched.select(
                "group_id", _CARRIED, *(w.output for w in measures if w.output in plan), point_source=pl.lit("path")
            )
        )
        notes = reader.notes() + notes
    everything = pl.concat(parts, how="diagonal").sort("group_id", maintain_order=True)
    numbered = everything.with_columns(point_number=pl.int_range(1, pl.len() + 1).over("group_id"))
    plan_labels = numbered.filter(point_source="path").select(*PLAN_KEY, _CARRIED)
    return POINTS.conform(numbered.drop(_CARRIED), len(config.model.inputs)), plan_labels, notes


def _is_needed(want: ColumnRequest, model: ModelSettings) -> bool:
    return want.name in (*model.x, *model.controls, *model.by)


def _typed_values(want: ColumnRequest, study: Study, rows: Observations) -> pl.Series:
    config = study.config
    given = {index: point[want.name] for index, point in enumerate(config.predict.at) if want.name in point}
    places = [config.origin.place("predict", "at", index, want.name) for index in given]
    if category := rows.categories.get(want.output):
        numbers = category.typed(pl.Series(list(given.values()), dtype=pl.String))
        for index in numbers.is_null().arg_true().head(1):
            raise ConfigError(f"{places[index]}: is missing; name a level of {want.name}")
    else:
        numbers = _typed_numbers(want.name, list(given.values()), places, study, rows.values)
    column = pl.repeat(None, len(config.predict.at), dtype=pl.Float64, eager=True)
    return (column.scatter(list(given), numbers) if given else column).alias(want.output)


def _typed_numbers(name: str, texts: list[str], places: list[str], study: Study, values: Values) -> pl.Series:
    for place, text in zip(places, texts, strict=True):
        if name not in study.percentages and ("%" in text or "％" in text):
            raise ConfigError(f"{place}: {text!r} {_UNSURE_PERCENT}")
    numbers = values.read(texts, study.kinds[name] != "number", places)
    if why := _why_positive(name, study.config.model):
        for index in (numbers <= 0).arg_true().head(1):
            raise ConfigError(f"{places[index]}: {why}")
    return numbers


def _why_positive(name: str, model: ModelSettings) -> str | None:
    if name in model.log:
        return "must be positive, as the model takes its logarithm"
    return "must be positive, as it is a weight" if name == model.weights else None


def _plan_reader(path: str, wants: list[ColumnRequest], values: Values, work: Workplace) -> Reader:
    data, model = work.config.data, work.config.model
    source = Source(
        path=(path,), encoding=data.encoding, date_format=data.date_format, missing=data.missing, s3=data.s3
    )
    place = work.config.origin.place("predict", "path")
    columns = (
        replace(want, place=place, is_optional=not _is_needed(want, model), may_be_category=False) for want in wants
    )
    reader = source_reader(source, ("data",), Request(tuple(columns), carries_others=True), work, ("predict", "path"))
    reader.known_styles, reader.looks_ahead = values.styles, True
    return reader


def _check_plan(plan: pl.DataFrame, want: ColumnRequest, study: Study, reader: Reader) -> None:
    if want.output not in plan:
        return
    model, value = study.config.model, pl.col(want.output)
    is_number = study.kinds[want.name] == "number"
    faults = {"is not finite": ~value.is_finite()}
    if _is_needed(want, model):
        faults["is missing"] = value.is_null()
    if why := _why_positive(want.name, model):
        faults[why] = value <= 0
    if want.role != "label" and is_number != (reader.kind(want.output) == "number"):
        faults[f"must be {'a number' if is_number else 'a date'}, as in the data"] = value.is_not_null()
    for fault, is_faulty in faults.items():
        for row in plan.filter(is_faulty)["row"].head(1):
            raise DataError(f"{reader.place(row)}: the planned {want.name} {fault}")


def _with_group_ids(plan: pl.DataFrame, labels: pl.DataFrame, groups: Groups) -> tuple[pl.DataFrame, list[Note]]:
    if not groups.by:
        return plan.with_columns(group_id=pl.lit(0, pl.UInt32)), []
    plan = plan.with_columns(clean(pl.col(column)).alias(column) for column in groups.by)
    plan = plan.with_columns(*groups.identities(), label=pl.concat_str(groups.by, separator=" / ", ignore_nulls=True))
    plan = plan.join(labels.select("group_id", *groups.identities()), groups.by, "left", maintain_order="left")
    unknown = plan.filter(pl.col("group_id").is_null())["label"]
    if unknown.is_empty():
        return plan, []
    names = unknown.unique(maintain_order=True)
    text = (
        f"No prediction was made for {counted(len(unknown), 'row')} of `predict.path`, as the data have no such group"
    )
    text += f": {some(map(repr, names), len(names))}."
    return plan.drop_nulls("group_id"), [Note(text, True, OF_NO_GROUP, "part of the plan has no past figures to go on")]

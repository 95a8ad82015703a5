"""The points to predict at, from `predict.at` and `predict.path`."""

from dataclasses import replace

import polars as pl

from fitsheet.config.data import Source
from fitsheet.errors import ConfigError, DataError
from fitsheet.load.cells.labels import clean
from fitsheet.load.locating import source_reader
from fitsheet.load.reader import Reader
from fitsheet.load.remarks import counted, some
from fitsheet.load.request import ColumnRequest, Request, model_columns
from fitsheet.load.rows.grouping import Groups
from fitsheet.load.rows.values import Values
from fitsheet.load.workplace import Workplace
from fitsheet.tables.dataset import OF_NO_GROUP, Note, Study
from fitsheet.tables.schemas import POINTS

MOST_POINTS = 20_000_000
_UNSURE_PERCENT = (
    "has a % sign, but the data hold plain numbers, where 40% may be 40 or 0.4. "
    "Write it as the data do; `fitsheet check` without `predict` shows their range."
)


def points(
    study: Study, labels: pl.DataFrame, groups: Groups, values: Values, work: Workplace
) -> tuple[pl.DataFrame, list[Note]]:
    config = study.config
    wants = [want for want in model_columns(config) if want.output not in ("y_value", "row_label")]
    measures = [want for want in wants if want.role != "label"]
    parts = [labels.select("group_id", point_source=pl.lit("")).clear()]
    notes: list[Note] = []
    if config.predict.at:
        if (count := labels.height * len(config.predict.at)) > MOST_POINTS:
            place = config.origin.place("predict", "at")
            raise ConfigError(
                f"{place}: {count:,} predictions are over the limit of {MOST_POINTS:,}; give fewer points"
            )
        typed = pl.DataFrame([_typed_values(want, study, values) for want in measures])
        parts.append(
            labels.select("group_id")
            .join(typed, how="cross", maintain_order="left_right")
            .with_columns(point_source=pl.lit("at"))
        )
    if config.predict.path:
        reader = _plan_reader(config.predict.path, wants, values, work)
        plan = reader.read(lambda chunks: pl.concat(chunks))
        for want in measures:
            _check_plan(plan, want, study, reader)
            has_sign = any("%" in reading.marks for reading in reader.readings(want.output))
            if has_sign and want.name not in study.percentages:
                raise DataError(f"{want.place}: the planned {want.name} {_UNSURE_PERCENT}")
        matched, notes = _with_group_ids(plan, labels, groups)
        parts.append(
            matched.select("group_id", *(w.output for w in measures if w.output in plan), point_source=pl.lit("path"))
        )
        notes = reader.notes() + notes
    everything = pl.concat(parts, how="diagonal").sort("group_id", maintain_order=True)
    numbered = everything.with_columns(point_number=pl.int_range(1, pl.len() + 1).over("group_id"))
    return POINTS.conform(numbered, len(config.model.x)), notes


def _typed_values(want: ColumnRequest, study: Study, values: Values) -> pl.Series:
    config = study.config
    given = {index: point[want.name] for index, point in enumerate(config.predict.at) if want.name in point}
    places = [config.origin.place("predict", "at", index, want.name) for index in given]
    for place, text in zip(places, given.values(), strict=True):
        if want.name not in study.percentages and ("%" in text or "％" in text):
            raise ConfigError(f"{place}: {text!r} {_UNSURE_PERCENT}")
    numbers = values.read(list(given.values()), study.kinds[want.name] != "number", places)
    for index in (numbers <= 0).arg_true().head(1) if want.name in config.model.log else ():
        raise ConfigError(f"{places[index]}: must be positive, as the model takes its logarithm")
    column = pl.repeat(None, len(config.predict.at), dtype=pl.Float64, eager=True)
    return (column.scatter(list(given), numbers) if given else column).alias(want.output)


def _plan_reader(path: str, wants: list[ColumnRequest], values: Values, work: Workplace) -> Reader:
    data, model = work.config.data, work.config.model
    source = Source(
        path=(path,), encoding=data.encoding, date_format=data.date_format, missing=data.missing, s3=data.s3
    )
    place = work.config.origin.place("predict", "path")
    columns = (
        replace(want, place=place, is_optional=want.role == "time" and want.name not in model.x) for want in wants
    )
    reader = source_reader(source, ("data",), Request(tuple(columns)), work, ("predict", "path"))
    reader.known_styles, reader.looks_ahead = values.styles, True
    return reader


def _check_plan(plan: pl.DataFrame, want: ColumnRequest, study: Study, reader: Reader) -> None:
    if want.output not in plan:
        return
    model, value = study.config.model, pl.col(want.output)
    is_number = study.kinds[want.name] == "number"
    faults = {"is not finite": ~value.is_finite()}
    if want.name in model.x:
        faults["is missing"] = value.is_null()
    if want.name in model.log:
        faults["must be positive, as the model takes its logarithm"] = value <= 0
    if is_number != (reader.kind(want.output) == "number"):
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
    return plan.drop_nulls("group_id"), [Note(f"{text}: {some(map(repr, names), len(names))}.", True, OF_NO_GROUP)]

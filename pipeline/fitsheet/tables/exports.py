"""Our tables as users get them: under their own column names, with dates as dates."""

import math
from collections.abc import Callable, Mapping, Sequence
from dataclasses import replace
from typing import TypeVar

import polars as pl

from fitsheet.days import MICROSECONDS_PER_DAY
from fitsheet.tables.alternatives import ALTERNATIVES, alternatives_table
from fitsheet.tables.analysis import Analysis
from fitsheet.tables.dataset import CARRIED, PLAN_KEY, ColumnKind, Dataset, by_column
from fitsheet.tables.schemas import (
    COEFFICIENTS,
    FINDINGS,
    GROUPS,
    PREDICTIONS,
    ROWS,
    SHOWN,
    TEXT,
    TOTALS,
    WORD,
    TableSchema,
    x_column,
)

Frame = TypeVar("Frame", pl.DataFrame, pl.LazyFrame)

CLASH_PREFIX = "data_"
RESPONSE = "response"
_CODED = pl.Categorical(pl.Categories("exports", "fitsheet"))
TIME_COLUMNS = frozenset({"time_value", "time_min", "time_max", "shift_time", "unfinished_time"})
SOURCE_COLUMNS = {
    "source_file": (pl.String(), "The file that the row came from. Null for a query, a database or a frame."),
    "source_line": (pl.Int64(), "Its line in that file, or its row in the worksheet."),
}


def own_columns(table: TableSchema) -> dict[str, tuple[pl.DataType, str]]:
    """The exported columns that follow the user's: each one's type and meaning."""
    columns = {**table.columns, **SOURCE_COLUMNS} if table is ROWS else dict(table.columns)
    columns.pop(SHOWN, None)
    columns |= {name: (TEXT, meaning) for name, (dtype, meaning) in columns.items() if dtype == WORD}
    return {**columns, RESPONSE: (pl.String(), "The name of y.")}


def user_names(table: TableSchema, by: Sequence[str], x: Sequence[str]) -> dict[str, str]:
    """The exported name of `by_0`, ... and `x_0`, .... Ours keep their names: a clashing one gains `data_`."""
    names = {} if table is ALTERNATIVES else {by_column(index): name for index, name in enumerate(by)}
    if table.has_x:
        names |= {x_column(index): name for index, name in enumerate(x)}
    ours = own_columns(table)
    for inner, name in names.items():
        if name in ours:
            while name in ours or name in names.values():
                name = CLASH_PREFIX + name
            names[inner] = name
    return names


def export(table: TableSchema, frame: Frame, dataset: Dataset, *, coded: bool = False) -> Frame:
    """The `by` columns, the x columns if the table has them, then `own_columns`. Row order is kept.

    A frame that brings its own `by_0`, `by_1`, ... keeps them; otherwise they are looked up by `group_id`.
    With `coded`, text that repeats stays as codes, which is quicker for a writer that can store them as text.
    """
    convert = converter(table, dataset, coded=coded)
    if isinstance(frame, pl.DataFrame):
        return convert(frame)
    schema = convert(pl.DataFrame(schema=frame.collect_schema())).schema
    return frame.map_batches(convert, schema=schema, streamable=True, slice_pushdown=True)


def exported_tables(analysis: Analysis) -> dict[str, pl.LazyFrame]:
    """By table name. `rows` may be larger than memory: sink it, or collect it with the streaming engine."""
    frames = [(table, frame.lazy()) for table, frame in tables_in_memory(analysis)] + [(ROWS, analysis.rows)]
    return {table.name: export(table, frame, analysis.dataset) for table, frame in frames}


def tables_in_memory(analysis: Analysis) -> list[tuple[TableSchema, pl.DataFrame]]:
    """All those to export but `ROWS`."""
    results = analysis.results
    return [
        (GROUPS, results.groups),
        (COEFFICIENTS, results.coefficients),
        (PREDICTIONS, results.predictions),
        (TOTALS, results.totals),
        (FINDINGS, results.findings),
        (ALTERNATIVES, alternatives_table(analysis.dataset.study.lessons)),
    ]


def stacked(tables: Sequence[Mapping[str, pl.LazyFrame]]) -> dict[str, pl.LazyFrame]:
    """Each table of every response, one response after the other."""
    return {name: pl.concat(own[name] for own in tables) for name in tables[0]}


def restore(table: TableSchema, frame: Frame, by_count: int, x_count: int) -> Frame:
    """A stored table under our names again: `by_0`, ..., `x_0`, ..., and dates as days. It has no `group_id`."""
    schema: pl.Schema = frame.collect_schema()
    inner: list[str] = [by_column(index) for index in range(by_count)]
    inner += [x_column(index) for index in range(x_count if table.has_x else 0)]
    names = [*inner, *schema.names()[len(inner) :]]
    return frame.select(
        _as_days(pl.nth(place), dtype).alias(name)
        for place, (name, dtype) in enumerate(zip(names, schema.dtypes(), strict=True))
    )


def converter(table: TableSchema, dataset: Dataset, *, coded: bool = False) -> Callable[[pl.DataFrame], pl.DataFrame]:
    """`export` for many frames, with what they share worked out once."""
    model, kinds = dataset.study.config.model, dataset.study.kinds
    names = user_names(table, model.by, model.inputs)
    by = [by_column(index) for index in range(len(model.by))]
    labels = dataset.labels.select("group_id", *by).sort("group_id")
    ledger, repeated = dataset.ledger, _CODED if coded else TEXT
    if coded and table in (ROWS, FINDINGS):  # Elsewhere a label stands too seldom to repay its coding.
        labels = labels.cast(dict.fromkeys(by, _CODED))
        ledger = replace(ledger, origins=ledger.origins.cast({pl.String: _CODED}))
    # A subset's ids have holes, so a label's place is not always its id.
    places = pl.repeat(None, labels["group_id"][-1] + 1, dtype=pl.UInt32, eager=True)
    places.scatter(labels["group_id"], pl.int_range(labels.height, dtype=pl.UInt32, eager=True))

    kind_of: dict[str, ColumnKind] = {x_column(index): kinds[name] for index, name in enumerate(model.inputs)}
    kind_of |= dict.fromkeys(TIME_COLUMNS, kinds[model.time] if model.time else "number")
    levels = {one.column: pl.Series(one.levels.names) for one in dataset.study.model.inputs if one.is_category}
    exported = names | {name: name for name in own_columns(table)}
    carried = dataset.plan_labels.columns[len(PLAN_KEY) :] if table is PREDICTIONS else []
    shown = {
        CARRIED + name: pl.col(SHOWN).list.get(place)
        for place, name in enumerate(dataset.study.config.report.show)
        if table is ROWS and name not in (*model.by, *model.inputs)
    }
    for inner in (*carried, *shown):
        name = inner.removeprefix(CARRIED)
        while name in (*exported, *exported.values(), "group_id"):
            name = CLASH_PREFIX + name
        exported[inner] = name

    def convert(frame: pl.DataFrame) -> pl.DataFrame:
        if by and by[0] not in frame.columns:
            frame = frame.hstack(labels.drop("group_id")[places.gather(frame["group_id"])])
        frame = ledger.locate(frame) if table is ROWS else frame
        frame = frame.with_columns(pl.lit(model.response, repeated).alias(RESPONSE), **shown)
        if carried:
            frame = dataset.with_plan_labels(frame)
        if table.has_x:
            frame = frame.with_columns(texts.gather(frame[x].cast(pl.UInt32)).alias(x) for x, texts in levels.items())
        if not coded:
            frame = frame.cast({WORD: TEXT})
        return pl.DataFrame(
            {name: _as_kind(frame[inner], kind_of.get(inner, "number")) for inner, name in exported.items()}
        )

    return convert


def _as_kind(values: pl.Series, kind: ColumnKind) -> pl.Series:
    # A finite sum proves every value finite, in a quarter of the time that asking each one takes.
    if values.dtype.is_float() and not math.isfinite(values.sum()):
        values = values.set(~values.is_finite().fill_null(True), None)
    if kind == "date":
        return values.round().cast(pl.Int32).cast(pl.Date)
    if kind == "timestamp":
        return (values * MICROSECONDS_PER_DAY).round().cast(pl.Int64).cast(pl.Datetime("us"))
    return values


def _as_days(column: pl.Expr, dtype: pl.DataType) -> pl.Expr:
    if dtype == pl.Date:
        return column.to_physical().cast(pl.Float64)
    return column.dt.epoch("us") / MICROSECONDS_PER_DAY if dtype == pl.Datetime else column

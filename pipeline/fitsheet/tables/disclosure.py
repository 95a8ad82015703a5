"""What of the input may be shown: no secret to anyone, and nothing of other groups in a split report."""

from collections.abc import Callable, Container, Sequence
from dataclasses import replace

import polars as pl

from fitsheet.config.model import Predict
from fitsheet.model import Levels, Variable
from fitsheet.tables.dataset import Ledger, Note, Study

_UNNAMED_LEVEL = "a level of other groups"
_WITHHELD = Note(
    "The whole report has a warning about the input. It is left out here, as it may concern other groups.",
    True,
    gist="",
)


def concealed_ledger(ledger: Ledger, conceal: Callable[[str], str]) -> Ledger:
    """Any text may quote a path, and a path may hold a secret."""

    def concealed(texts: pl.Series) -> pl.Series:
        return texts.replace({text: conceal(text) for text in texts.unique().drop_nulls()})

    return replace(
        ledger,
        inputs=tuple(replace(file, name=conceal(file.name)) for file in ledger.inputs),
        notes=tuple(replace(note, text=conceal(note.text)) for note in ledger.notes),
        dropped=ledger.dropped.with_columns(concealed(ledger.dropped["reason"])),
        origins=ledger.origins.with_columns(concealed(ledger.origins["source_file"])),
    )


def own_study(study: Study, rows: pl.LazyFrame, points: pl.DataFrame) -> Study:
    """Without the settings that find and pick rows, which may name any group. A custom template can read them.

    A category keeps only the levels of these `rows` and of the plan among these `points`: the others may be other
    groups' staff or customers.
    """
    config = study.config
    data = config.data.model_copy(update={"path": (), "database": None, "query": None, "where": None, "sources": {}})
    levels = {one.name: _own_levels(one, rows, points) for one in study.model.inputs if one.is_category}
    baseline = {
        name: level for name, level in config.model.baseline.items() if levels[name].baseline in levels[name].order
    }
    model = config.model.model_copy(update={"baseline": baseline})
    predict = _without_levels(config.predict, levels)
    settings = {"data": data, "model": model, "predict": predict, "exclude": (), "acknowledge": ()}
    settings["report"] = config.report.model_copy(update={"headline": None})
    lessons = replace(
        study.lessons, last_verdicts=None, pooling=None, lost_zeros={}, spare=study.lessons.spare.without_groups()
    )
    if choice := lessons.form:
        configured = choice.configured.model_copy(update={"baseline": baseline})
        lessons = replace(lessons, form=replace(choice, configured=configured, tried=()))
    return replace(study, config=config.model_copy(update=settings), levels=levels, lessons=lessons)


def _without_levels(predict: Predict, categories: Container[str]) -> Predict:
    """Its points and scenarios are for all groups alike, so they may name any group's level."""

    def amounts(values: dict[str, str]) -> dict[str, str]:
        return {name: value for name, value in values.items() if name not in categories}

    scenarios = {name: amounts(changes) for name, changes in predict.scenarios.items()}
    return predict.model_copy(update={"at": tuple(map(amounts, predict.at)), "scenarios": scenarios})


def _own_levels(category: Variable, rows: pl.LazyFrame, points: pl.DataFrame) -> Levels:
    """The codes stay as they are, since the tables hold them."""
    levels, codes = category.levels, pl.col(category.column).drop_nulls().unique().cast(pl.Int64)
    used = set(rows.select(codes).collect(engine="streaming").to_series())
    planned = points.filter(point_source="path").select(codes).to_series()
    of_no_group = set(points.select(codes).to_series()).difference(levels.order)  # As when `predict.at` has a slip.
    named = used.union(planned, of_no_group)
    names = tuple(name if code in named else _UNNAMED_LEVEL for code, name in enumerate(levels.names))
    return Levels(names, tuple(code for code in levels.order if code in used), levels.baseline)


def own_ledger(ledger: Ledger, group_ids: Sequence[int], rows: pl.LazyFrame, rows_usable: int) -> Ledger:
    """Only what is known to be these groups' own. `rows` are theirs, and `rows_usable` counts every group's."""
    ids = set(group_ids)
    notes = [note for note in ledger.notes if note.group_ids is not None and ids.issuperset(note.group_ids)]
    if any(note.needs_attention and note.group_ids is None for note in ledger.notes):
        notes.append(_WITHHELD)
    dropped = ledger.dropped.filter(pl.col("group_id").is_in(ids))
    origins = ledger.origins
    if origins["source_file"].n_unique() > 1:
        left_out = dropped.select(row=pl.col("first_rows").explode()).drop_nulls()
        own_rows = pl.concat([rows.select("row").collect(), left_out])
        origins = _naming_only_own_files(ledger, own_rows, rows_usable + int(ledger.dropped["rows"].sum()))
    figures = ledger.unusable_figures.filter(pl.col("group_id").is_in(ids))
    return replace(ledger, inputs=(), notes=tuple(notes), dropped=dropped, origins=origins, unusable_figures=figures)


def _naming_only_own_files(ledger: Ledger, own_rows: pl.DataFrame, rows_read: int) -> pl.DataFrame:
    """The origins, with a number for a name wherever a file has other rows too: it may be named after them."""
    file, first = pl.col("source_file"), pl.col("first_row")
    own_counts = ledger.locate(own_rows).group_by("source_file").agg(own=pl.len())
    length = first.shift(-1, fill_value=rows_read + 1) - first
    is_own = pl.col("own") == pl.col("length").sum().over("source_file")
    neutral = pl.format("input file {}", first.min().over("source_file").rank("dense"))
    stretches = ledger.origins.join(own_counts, on="source_file", how="left", maintain_order="left")
    stretches = stretches.with_columns(length=length)
    return stretches.with_columns(source_file=pl.when(is_own).then(file).otherwise(neutral)).drop("own", "length")

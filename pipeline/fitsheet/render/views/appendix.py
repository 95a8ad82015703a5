"""Where every row went, what the report was made from, and one fit worked by hand."""

from dataclasses import dataclass
from pathlib import PurePath

import polars as pl

from fitsheet.language.report.answers import REFIT
from fitsheet.language.report.selections import and_more
from fitsheet.language.report.worked_example import worked_introduction, worked_steps
from fitsheet.render.views.context import ReportContext
from fitsheet.render.views.table import Table, TableCell, TableColumn
from fitsheet.tables.dataset import InputFile
from fitsheet.tables.schemas import GROUPS

_MOST_REASONS, _MOST_SKIPPED, _MOST_NOTES, _MOST_READINGS = 20, 25, 20, 12
_ROWS_NAMED, _MOST_INPUTS = 5, 5
_LONGEST_REASON, _FINGERPRINT_SHOWN = 400, 24  # Characters.
_WORKED_DIGITS, _SURE_DIGITS = 6, 12


@dataclass(frozen=True)
class DataAccount:
    introduction: str
    tables: list[Table]
    notes: list[str]


@dataclass(frozen=True)
class Calculation:
    introduction: str
    table: Table


def data_account(context: ReportContext) -> DataAccount:
    ledger, words = context.dataset.ledger, context.words
    notes = [note.text for note in ledger.notes if note.needs_attention]
    if context.input.split_value is None:  # How files were read may name files that hold other values.
        notes += [note.text for note in ledger.notes if not note.needs_attention]
    if more := and_more(words, len(notes) - _MOST_NOTES, "note", "run.json"):
        notes[_MOST_NOTES:] = [more]
    used = int(context.fitted["n"].sum())
    if ledger.dropped.is_empty() and used == context.dataset.labels["n"].sum():
        introduction, tables = f"All the {words.numbers.fixed(used)} rows that were read are used in a fit.", []
    else:
        introduction = "Every row that was read is either used in a fit or counted here with its reason."
        tables = [_ledger(context)]
    if context.fitted_count < context.groups.height:
        tables.append(_skipped(context))
    if names := list(ledger.readings)[:_MOST_READINGS]:
        columns = [TableColumn("Columns", names), TableColumn("Read as", [ledger.readings[name] for name in names])]
        more = and_more(words, len(ledger.readings) - len(names), "column", "the output of `fitsheet check`")
        tables.append(Table("Columns", columns, more))
    return DataAccount(introduction, tables, notes)


def provenance(context: ReportContext) -> Table:
    """A `split_by` report leaves out the SQL and the file names, which may name other values."""
    created, config = context.input.created, context.study.config
    facts = [("Made", f"{context.words.day(created)}, {created:%H:%M %Z}".strip())]
    if context.input.split_value is None:
        inputs, data = context.dataset.ledger.inputs, config.redacted()["data"]
        facts += [("Input", _described(file, context)) for file in inputs[:_MOST_INPUTS]]
        if more := and_more(context.words, len(inputs) - _MOST_INPUTS, "file", "run.json"):
            facts.append(("Input", more))
        facts += [(key.capitalize(), data[key]) for key in ("query", "where") if data.get(key)]
    for section, written in config.model_dump(include={"model", "checks"}, exclude_defaults=True).items():
        facts.append((section.capitalize(), "; ".join(f"{key}: {_as_written(one)}" for key, one in written.items())))
    return Table.of_facts("Provenance", [*facts, *context.input.provenance])


def calculation(context: ReportContext) -> Calculation:
    """For the soundest of the groups that the overview draws."""
    words = context.words
    group = context.at_a_glance.drop_nulls("residual_df").sort("attention_rank").row(-1, named=True)
    sums, (x,) = context.results.sums(group["group_id"]), context.model.x
    origin = 0.0
    if x.is_date and context.model.has_intercept:
        origin = float(context.featured[group["group_id"]].rows[x.column].min())
    steps = worked_steps(words, group, sums._replace(x_mean=sums.x_mean - origin))
    names, formulas, values = zip(*steps, strict=True)
    rounded = [value and float(f"{value:.{_SURE_DIGITS}g}") for value in values]  # Or 8 would read 8.00000.
    results = TableColumn("Result", [words.numbers.number(value, _WORKED_DIGITS) for value in rounded], "number")
    columns = [TableColumn("Step", names), TableColumn("Formula", formulas), results]
    is_refit = REFIT in context.results.coefficients.filter(group_id=group["group_id"])["interval_method"]
    return Calculation(worked_introduction(words, group, origin, is_refit=is_refit), Table("Calculation", columns))


def _as_written(value: object) -> str:
    if isinstance(value, dict):
        return ", ".join(f"{name} = {setting}" for name, setting in value.items())
    return ", ".join(value) if isinstance(value, tuple) else str(value)


def _described(file: InputFile, context: ReportContext) -> str:
    """By its name alone: readers have no use for the folders of the machine that made the report."""
    text = file.name if "://" in file.name else PurePath(file.name).name
    if file.size is not None:
        text += f", {context.words.numbers.count(file.size, 'byte')}"
    return f"{text}, fingerprint {file.fingerprint[:_FINGERPRINT_SHOWN]}" if file.fingerprint else text


def _ledger(context: ReportContext) -> Table:
    reasons = (
        context.dataset.ledger.dropped.group_by("reason")
        .agg(pl.col("rows").sum(), first=pl.col("first_rows").explode().drop_nulls().sort().head(_ROWS_NAMED))
        .sort("rows", "reason", descending=[True, False])
    )
    used, usable = int(context.fitted["n"].sum()), int(context.dataset.labels["n"].sum())
    set_aside = int(context.fitted["rows_set_aside"].sum())
    rows = [(TableCell("Read", "sign"), usable + int(reasons["rows"].sum()), "")]
    for reason, count, first in reasons.head(_MOST_REASONS).iter_rows():
        numbers = ", ".join(map(str, first)) + (", …" if count > len(first) > 0 else "")
        rows.append((TableCell(f"Left out: {reason}"[:_LONGEST_REASON]), count, numbers))
    if others := int(reasons["rows"][_MOST_REASONS:].sum()):
        rows.append((TableCell("Left out for other reasons, given in run.json"), others, ""))
    if set_aside:
        why = "they lack their lags" if context.model.intervention is None else "they are outside the baseline"
        rows.append((TableCell(f"Set aside, as {why}"), set_aside, ""))
    if unfitted := usable - used - set_aside:
        rows.append((TableCell("In groups that could not be fitted"), unfitted, ""))
    rows.append((TableCell("Used in a fit", "sign"), used, ""))
    names, counts, examples = zip(*rows, strict=True)
    counted = TableColumn("Count", list(map(context.words.numbers.fixed, counts)), "number")
    numbered = TableColumn("Row numbers" if any(examples) else "", examples)
    return Table("Rows", [TableColumn("Rows", names), counted, numbered])


def _skipped(context: ReportContext) -> Table:
    skipped = context.groups.filter(status="skipped")

    def table(most: int) -> Table:
        shown = skipped.head(most)
        named = shown["group_id", "label"].iter_rows()
        names = [TableCell(label, screen_link=context.screen_anchor(key)) for key, label in named]
        columns = [
            TableColumn("Groups not fitted", names),
            TableColumn("Rows", list(map(context.words.numbers.fixed, shown["n"])), "number"),
            TableColumn("Reason", shown["reason"].to_list()),
        ]
        return Table("Groups not fitted", columns)

    return context.cut_list(table, _MOST_SKIPPED, skipped.height, "groups", GROUPS)

"""Where every row went, and one fit worked by hand."""

from dataclasses import dataclass
from pathlib import PurePath

import polars as pl

from fitsheet.render.group_data import Group
from fitsheet.render.views.context import ReportContext
from fitsheet.render.views.table import Cell, Column, Table
from fitsheet.tables.dataset import InputFile

_MOST_REASONS, _MOST_SKIPPED, _MOST_NOTES, _MOST_READINGS = 20, 25, 20, 12
_ROWS_NAMED, _MOST_INPUTS = 5, 5


@dataclass(frozen=True)
class DataAccount:
    tables: list[Table]
    notes: list[str]


@dataclass(frozen=True)
class Calculation:
    introduction: str
    table: Table


def data_account(source: ReportContext) -> DataAccount:
    ledger, words = source.dataset.ledger, source.words
    notes = [note.text for note in ledger.notes if note.needs_attention]
    if source.edition.split_value is None:  # How files were read may name files that hold other values.
        notes += [note.text for note in ledger.notes if not note.needs_attention]
    if len(notes) > _MOST_NOTES:
        notes[_MOST_NOTES:] = [f"And {words.numbers.count(len(notes) - _MOST_NOTES, 'more note')}, in run.json."]
    tables = [_ledger(source), *_skipped(source)]
    if names := list(ledger.readings)[:_MOST_READINGS]:
        columns = [Column("Columns", names), Column("Read as", [ledger.readings[name] for name in names])]
        left_out = len(ledger.readings) - len(names)
        tables.append(Table("Columns", columns, f"`fitsheet check` shows the other {left_out}." * (left_out > 0)))
    return DataAccount(tables, notes)


def provenance(source: ReportContext) -> Table:
    """A `split_by` report leaves out the SQL and the file names, which may name other values."""
    edition, model, count = source.edition, source.config.model, source.words.numbers.count
    rows = [("Made", f"{source.words.day(edition.created)}, {edition.created:%H:%M %Z}".strip())]
    if edition.split_value is None:
        inputs, data = source.dataset.ledger.inputs, source.config.redacted()["data"]
        rows += [("Input", _described(file, source)) for file in inputs[:_MOST_INPUTS]]
        if len(inputs) > _MOST_INPUTS:
            rows.append(("Input", f"And {count(len(inputs) - _MOST_INPUTS, 'more file')}, listed in run.json."))
        rows += [(key.capitalize(), data[key]) for key in ("query", "where") if data.get(key)]
    settings = model.model_dump(exclude_defaults=True).items()
    shown = (f"{key}: {', '.join(value) if isinstance(value, tuple) else value}" for key, value in settings)
    names, values = zip(*rows, ("Model", "; ".join(shown)), *edition.provenance, strict=True)
    return Table("Provenance", [Column("Item", [Cell(name, "sign") for name in names]), Column("Value", values)])


def can_be_worked(source: ReportContext) -> bool:
    return source.fitted_count > 0 and not source.words.has_other_terms and source.words.settings.degree == 1


def calculation(source: ReportContext) -> Calculation:
    """For the soundest of the groups at hand. Every figure is worked from the sums, not copied from the fit."""
    words, model = source.words, source.words.settings
    group = max(source.featured.values(), key=lambda group: group.facts["attention_rank"])
    x, y = (f"log({words.label(c)})" if c in model.log else words.label(c) for c in (model.x[0], model.y))
    x += " in days since 1970" * (words.study.kinds[model.x[0]] != "number")
    subject = f" for {group.facts['label']}" if model.by else ""
    names, formulas, values = zip(*_steps(group, has_intercept=model.intercept), strict=True)
    figures = [words.numbers.number(value, 6) for value in values]
    columns = [Column("Step", names), Column("Formula", formulas), Column("Result", figures, "number")]
    text = f"The least-squares line{subject}, step by step. Here x is {x} and y is {y}."
    return Calculation(text, Table("Calculation", columns))


def _described(file: InputFile, source: ReportContext) -> str:
    """By its name alone: readers have no use for the folders of the machine that made the report."""
    parts = [file.name if "://" in file.name else PurePath(file.name).name]
    parts += [source.words.numbers.count(file.size, "byte")] if file.size is not None else []
    parts += [f"fingerprint {file.fingerprint[:24]}"] if file.fingerprint else []
    return ", ".join(parts)


def _steps(group: Group, *, has_intercept: bool) -> list[tuple[str, str, float | None]]:
    sums, n = group.sums, group.facts["n"]
    dx, dy, spent = ("(x − mean x)", "(y − mean y)", 2) if has_intercept else ("x", "y", 1)
    slope = sums.sxy / sums.sxx
    variance = sums.sse / (n - spent) if n > spent else None
    means = [("Mean of x", "Σx / n", sums.x_mean), ("Mean of y", "Σy / n", sums.y_mean)]
    intercept = [("Intercept", "mean y − slope × mean x", sums.y_mean - slope * sums.x_mean)]
    return [
        ("Rows", "n", n),
        *means * has_intercept,
        ("Sxy", f"Σ {dx} {dy}", sums.sxy),
        ("Sxx", f"Σ {dx}²", sums.sxx),
        ("Syy", f"Σ {dy}²", sums.syy),
        ("Slope", "Sxy / Sxx", slope),
        *intercept * has_intercept,
        ("Squared errors, SSE", "Σ (y − fitted y)²", sums.sse),
        ("Error variance", f"SSE / (n − {spent})", variance),
        ("Typical error", "√(error variance)", None if variance is None else variance**0.5),
        ("R²", "1 − SSE / Syy", 1 - sums.sse / sums.syy if group.facts["r_squared"] is not None else None),
    ]


def _ledger(source: ReportContext) -> Table:
    fixed = source.words.numbers.fixed
    reasons = (
        source.dataset.ledger.dropped.group_by("reason")
        .agg(pl.col("rows").sum(), first=pl.col("first_rows").explode().drop_nulls().sort().head(_ROWS_NAMED))
        .sort("rows", "reason", descending=[True, False])
    )
    used, usable = int(source.fitted["n"].sum()), int(source.groups["n"].sum())
    rows = [(Cell("Read", "sign"), usable + int(reasons["rows"].sum()), "")]
    for reason, count, first in reasons.head(_MOST_REASONS).iter_rows():
        examples = ", ".join(map(str, first)) + (", …" if count > len(first) > 0 else "")
        rows.append((Cell(f"Left out: {reason}"[:400]), count, examples))
    if others := int(reasons["rows"][_MOST_REASONS:].sum()):
        rows.append((Cell("Left out for other reasons, given in run.json"), others, ""))
    if usable > used:
        rows.append((Cell("In groups that could not be fitted"), usable - used, ""))
    rows.append((Cell("Used in a fit", "sign"), used, ""))
    names, counts, examples_of = zip(*rows, strict=True)
    columns = [Column("Rows", names), Column("Count", [fixed(count) for count in counts], "number")]
    return Table("Rows", [*columns, Column("Row numbers" * any(examples_of), examples_of)])


def _skipped(source: ReportContext) -> list[Table]:
    skipped, fixed = source.groups.filter(status="skipped"), source.words.numbers.fixed
    if skipped.is_empty():
        return []
    shown = skipped.head(_MOST_SKIPPED)
    columns = [
        Column("Groups not fitted", shown["label"].to_list()),
        Column("Rows", [fixed(count) for count in shown["n"]], "number"),
        Column("Reason", shown["reason"].to_list()),
    ]
    left_out = skipped.height - shown.height
    return [Table("Groups not fitted", columns, f"And {fixed(left_out)} more, in groups.parquet." * (left_out > 0))]

"""`fitsheet check`."""

import tempfile
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import TYPE_CHECKING, Any

import click

from fitsheet.cli.options import as_of_option, default_output, load_config, set_option

if TYPE_CHECKING:
    import polars as pl

    from fitsheet.run.readers import Readership
    from fitsheet.tables.dataset import Dataset

_MOST_GROUPS_SHOWN = 30


class _Ends:
    """Keeps, of the usable rows, only the least and greatest value of each measure."""

    def __init__(self) -> None:
        self.of: dict[str, tuple[float, float]] = {}

    def append(self, chunk: "pl.DataFrame") -> None:
        for column in chunk.iter_columns():
            if column.dtype.is_float() and column.count():
                ends: list[Any] = [column.min(), column.max(), *self.of.get(column.name, ())]
                self.of[column.name] = (min(ends), max(ends))

    def clear(self) -> None:
        self.of.clear()


@click.command()
@click.argument("path", metavar="CONFIG")
@click.option("--output", "-o", type=click.Path(path_type=Path), metavar="DIR", help="As given to `fitsheet run`.")
@set_option
@as_of_option
def check(path: str, output: Path | None, overrides: tuple[str, ...], as_of: str | None) -> None:
    """Validate a config, its data and its recipients, and write or send nothing.

    Shows how each column was understood, the groups, and every row that is left out.
    """
    from fitsheet.execution.machine import execution
    from fitsheet.load import load_each
    from fitsheet.render import preflight
    from fitsheet.run.readers import MailingList

    config = load_config(path, overrides, as_of)
    sinks = [_Ends() for _ in config.model.responses]
    # Reading is local, so a cluster need not be up.
    local = config.model_copy(update={"execution": config.execution.model_copy(update={"scheduler": None})})
    with (
        tempfile.TemporaryDirectory(prefix="fitsheet-") as scratch,
        execution(local, Path(scratch)) as limits,
    ):
        mailing_list = config.deliver and MailingList(config, output or default_output(Path(path)), Path(scratch))
        datasets = load_each(config, sinks, scratch=Path(scratch), memory=limits.memory, threads=limits.threads)
    for dataset, ends in zip(datasets, sinks, strict=True):
        if len(datasets) > 1:
            click.echo(f"With {dataset.study.config.model.response} as y\n")
        for section in (_columns(dataset, ends), _groups(dataset), _ledger(dataset)):
            click.echo("\n".join([*section, ""]))
    if mailing_list:
        click.echo("\n".join([*_delivery(mailing_list.for_data(datasets)), ""]))
    preflight(config)
    click.echo(f"{path} and its data are valid.")


def _columns(dataset: "Dataset", ends: _Ends) -> Iterator[str]:
    from fitsheet.language import Wording

    model, readings, words = dataset.study.config.model, dict(dataset.ledger.readings), Wording(dataset.study)
    for variable in {variable.name: variable for variable in words.model.measures}.values():
        if variable.is_category:
            levels = variable.levels
            readings[variable.name] += (
                f" of {len(levels.order):,} levels, the baseline {levels.names[levels.baseline]!r}"
            )
        else:
            first, last = (words.value(variable, end) for end in ends.of[variable.column])
            readings[variable.name] += f", from {first} to {last}"
    roles = {"y": model.responses, "x": model.x, "control": model.controls, "by": model.by, "time": [model.time]}
    roles |= {"id": [model.id], "weights": [model.weights], "cluster": [model.cluster]}
    yield "Columns"
    yield from _aligned([(role, name, readings[name]) for role, names in roles.items() for name in names if name])


def _groups(dataset: "Dataset") -> Iterator[str]:
    labels = dataset.labels
    sizes = " to ".join(f"{n:,}" for n in dict.fromkeys(labels["n"].sort().gather([0, -1])))
    yield f"Groups: {labels.height:,}, with {sizes} usable rows"
    yield from _aligned([(label, f"{n:,}") for label, n in labels.select("label", "n").head(_MOST_GROUPS_SHOWN).rows()])
    if labels.height > _MOST_GROUPS_SHOWN:
        yield f"  and {labels.height - _MOST_GROUPS_SHOWN:,} more"


def _ledger(dataset: "Dataset") -> Iterator[str]:
    import polars as pl

    from fitsheet.load.remarks import MOST_EXAMPLES, some

    ledger, usable = dataset.ledger, int(dataset.labels["n"].sum())
    first_rows = pl.col("first_rows").list.explode(empty_as_null=False).sort().head(MOST_EXAMPLES)
    reasons = ledger.dropped.group_by("reason").agg(pl.sum("rows"), first_rows).sort("rows", "reason", descending=True)
    yield f"Rows: {usable + reasons['rows'].sum():,} read, {usable:,} usable"
    for reason, count, rows in reasons.rows():
        located = ledger.locate(pl.DataFrame({"row": rows})).select("row", "source_file", "source_line").rows()
        places = (f"{file}:{line}" if file else f"row {row}" for row, file, line in located)
        yield f"  {count:,} left out: {reason} ({some(places, count)})"
    if dataset.points.height:
        yield f"Points to predict at: {dataset.points.height:,}"
    yield "\nNotes"
    for note in ledger.notes:
        yield f"  {'Attention: ' if note.needs_attention else ''}{note.text}"


def _delivery(readership: "Readership") -> Iterator[str]:
    whole = sum(reader.group is None for reader in readership.readers)
    yield f"Deliveries: {whole:,} of the whole report, {len(readership.readers) - whole:,} of split reports"
    yield from (f"  Attention: {warning}" for warning in readership.warnings)


def _aligned(rows: Sequence[tuple[str, ...]]) -> Iterator[str]:
    widths = [max(map(len, column)) for column in zip(*rows, strict=True)]
    for row in rows:
        yield "  " + "  ".join(cell.ljust(width) for cell, width in zip(row, widths, strict=True)).rstrip()

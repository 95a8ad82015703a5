"""`fitsheet history`."""

from pathlib import Path
from typing import TYPE_CHECKING

import click

from fitsheet.cli.options import default_output, find_config
from fitsheet.errors import ConfigError

if TYPE_CHECKING:
    from fitsheet.publish.stored_runs import StoredRun

_HEADINGS = ("Run", "Data to", "Rows", "Groups", "Unreliable", "Outliers", "Changes", "")


@click.command()
@click.argument("source", metavar="[CONFIG|DIR]", required=False, type=click.Path(path_type=Path))
@click.option("--output", "-o", type=click.Path(path_type=Path), metavar="DIR", help="As given to `fitsheet run`.")
@click.option("--json", "as_json", is_flag=True, help="Print each run's run.json on one line.")
def history(source: Path | None, output: Path | None, as_json: bool) -> None:
    """List the runs kept for a config, or in an output folder, oldest first."""
    import json

    from fitsheet.cli.logs import say
    from fitsheet.publish.ownership import other_owner
    from fitsheet.publish.stored_runs import read_history

    if output is None:
        if source is None:
            raise click.UsageError("Name a config or an output folder, as in `fitsheet history sales.yaml`.")
        output = source if source.is_dir() or not find_config(source).exists() else default_output(source)
    found = read_history(output)
    if source and find_config(source).is_file() and (other := other_owner(find_config(source), output, found)):
        raise ConfigError(f"The runs in {output} are those of {other}. Name the folder that --output gave.")
    if not found.runs and not found.unreadable:
        raise ConfigError(f"There are no runs in {output}. Name the config, or the folder that --output gave.")
    if as_json:
        for run in found.runs:
            place = {"folder": str(run.folder), "is_latest": run.folder == found.latest}
            say(json.dumps(place | run.record.model_dump(mode="json")))
    elif found.runs:
        rows = [_HEADINGS, *(_row(run, is_latest=run.folder == found.latest) for run in found.runs)]
        widths = [max(map(len, column)) for column in zip(*rows, strict=True)]
        for name, *figures, remarks in rows:
            say("  ".join([name.ljust(widths[0]), *map(str.rjust, figures, widths[1:]), remarks]).rstrip())
    for folder, problem in found.unreadable.items():
        say(f"Warning: The run in {folder} {problem}", err=True)


def _row(run: "StoredRun", *, is_latest: bool) -> tuple[str, ...]:
    record, counts = run.record, run.record.counts
    figures = (counts.rows_usable, counts.groups, counts.verdicts.get("unreliable", 0), counts.outliers)
    changes = f"{sum(counts.changes.values()):,}" if record.previous_run else "-"
    remarks = [
        "latest" if is_latest else "",
        f"as of {record.config['data']['as_of']}" if record.period.as_of is not None else "",
        f"tripped {', '.join(record.gates_tripped)}" if record.gates_tripped else "",
    ]
    return (run.folder.name, _data_end(run), *(f"{n:,}" for n in figures), changes, "; ".join(filter(None, remarks)))


def _data_end(run: "StoredRun") -> str:
    from datetime import date, timedelta

    end = run.record.period.data_end
    if end is None:
        return "-"
    if run.record.column_kinds.get(run.record.period.time_column or "") == "number":
        return f"{end:.10g}"
    return str(date(1970, 1, 1) + timedelta(days=end))

"""`fitsheet init`."""

import os
import shlex
from collections.abc import Mapping
from pathlib import Path

import click

from fitsheet.errors import ConfigError
from fitsheet.resources import bundled

_EXAMPLE = ("sales.yaml", "data/ames.csv", "data/CREDITS.md")


@click.command()
@click.argument("data", required=False)
@click.option("--y", metavar="COLUMN", help="The column to explain.")
@click.option("--x", metavar="COLUMN", multiple=True, help="A column that explains it. May be repeated.")
@click.option("--control", metavar="COLUMN", multiple=True, help="A column to hold fixed. May be repeated.")
@click.option("--by", metavar="COLUMN", multiple=True, help="Fit one regression for each value. May be repeated.")
@click.option("--time", metavar="COLUMN", help="The column that makes the data a time series.")
@click.option(
    "--set", "settings", multiple=True, metavar="data.KEY=VALUE", help="How to read DATA, such as data.sheet=Weekly."
)
def init(
    data: str | None,
    y: str | None,
    x: tuple[str, ...],
    control: tuple[str, ...],
    by: tuple[str, ...],
    time: str | None,
    settings: tuple[str, ...],
) -> None:
    """Write a starter config for DATA, or copy the sales example.

    DATA is a file, a folder, a quoted glob or an address. Files go in the current folder, and none is overwritten.
    """
    if data is None:
        if y or x or control or by or time or settings:
            raise click.UsageError("These options describe DATA; name the data file too.")
        name = _EXAMPLE[0]
        _write_new({file: (bundled("configs") / file).read_bytes() for file in _EXAMPLE})
        click.echo(f"Wrote {', '.join(_EXAMPLE)}.")
    else:
        from fitsheet.cli.starter import starter

        chosen = {"y": [y] if y else [], "x": x, "controls": control, "by": by, "time": [time] if time else []}
        name, text, remarks = starter(data, settings, chosen)
        _write_new({name: text.encode()})
        click.echo("\n".join([f"Wrote {name}.", *remarks]))
    click.echo(f"Next: fitsheet run {shlex.quote(name)}")


def _write_new(files: Mapping[str, bytes]) -> None:
    """The first is the config. One of the others may be there already, if it is the same."""
    config, *others = files
    same = [name for name in others if Path(name).is_file() and Path(name).read_bytes() == files[name]]
    if taken := [name for name in files if name not in same and os.path.lexists(name)]:
        raise ConfigError(
            f"{taken[0]} exists already, and nothing was written. Edit it, or move it away to start again."
        )
    try:
        for name in (*(name for name in others if name not in same), config):
            Path(name).parent.mkdir(exist_ok=True)
            with Path(name).open("xb") as file:
                file.write(files[name])
    except (PermissionError, FileExistsError) as error:
        raise ConfigError(f"Cannot write {error.filename}: {error.strerror}. Use another folder.") from None

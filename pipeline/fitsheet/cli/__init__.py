"""The `fitsheet` command. Each command imports what it needs as it runs, so that --help is quick."""

import atexit
import gc
import io
import os
import sys

import click

from fitsheet.cli.check import check
from fitsheet.cli.history import history
from fitsheet.cli.init import init
from fitsheet.cli.run import run
from fitsheet.cli.send import send
from fitsheet.errors import FitsheetError, SetupError

_OBJECTS_BETWEEN_COLLECTIONS = 500_000
_SECONDS_BETWEEN_THREADS = 0.0003
_NOT_ON_WINDOWS = "fitsheet needs Linux or macOS, so on Windows run it inside WSL, which `wsl --install` sets up."


class _Commands(click.Group):
    def invoke(self, ctx: click.Context) -> object:
        try:
            if sys.platform == "win32":
                raise SetupError(_NOT_ON_WINDOWS)
            return super().invoke(ctx)
        except FitsheetError as error:
            click.echo(f"Error: {error}", err=True)
            ctx.exit(error.exit_status)


@click.group(cls=_Commands, context_settings={"help_option_names": ["-h", "--help"]})
@click.version_option(package_name="fitsheet", prog_name="fitsheet", message="%(prog)s %(version)s")
def commands() -> None:
    """Regression reports for analysts. Start with `fitsheet init`, then `fitsheet run sales.yaml`."""


@commands.command()
def schema() -> None:
    """Print the config's JSON Schema, for an editor's completion."""
    import json

    from fitsheet.config import json_schema

    click.echo(json.dumps(json_schema(), indent=2))


@commands.command()
@click.argument("shell", type=click.Choice(["bash", "zsh", "fish"]))
def completion(shell: str) -> None:
    """Print the script that completes commands in a shell.

    \b
    Add to ~/.bashrc:  eval "$(fitsheet completion bash)"
    """
    from click.shell_completion import shell_complete

    shell_complete(commands, {}, "fitsheet", "_FITSHEET_COMPLETE", f"{shell}_source")


for command in (init, check, run, send, history):
    commands.add_command(command)


def main() -> None:
    # Our tasks already fill the cores, and starting BLAS's threads takes time.
    os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")
    if isinstance(sys.stdout, io.TextIOWrapper):
        sys.stdout.reconfigure(errors="replace")  # A label that the locale lacks must not fail a finished run.
    # Nearly all our objects come from imports and live to the end, so searching them for garbage only costs time.
    gc.set_threshold(_OBJECTS_BETWEEN_COLLECTIONS)
    atexit.register(gc.freeze)
    # A thread that is back from NumPy or Polars would otherwise wait 5 ms for one that is wording findings.
    sys.setswitchinterval(_SECONDS_BETWEEN_THREADS)
    commands(prog_name="fitsheet")

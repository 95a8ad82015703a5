"""The `fitsheet` command. Each command imports what it needs as it runs, so that --help is quick."""

import io
import sys

import click

from fitsheet.cli.check import check
from fitsheet.cli.history import history
from fitsheet.cli.init import init
from fitsheet.cli.run import run
from fitsheet.cli.send import send
from fitsheet.cli.tuning import tune_process
from fitsheet.errors import FitsheetError, SetupError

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
    tune_process()
    if isinstance(sys.stdout, io.TextIOWrapper):
        sys.stdout.reconfigure(errors="replace")  # A label that the locale lacks must not fail a finished run.
    commands(prog_name="fitsheet")

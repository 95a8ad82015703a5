"""`fitsheet run`."""

from collections import Counter
from pathlib import Path

import click

from fitsheet.cli.options import as_of_option, default_output, load_config, log_format_option, quiet_option, set_option

_WORST_FIRST = (1, 2, 4, 5, 3, 0)


@click.command()
@click.argument("configs", metavar="CONFIG...", nargs=-1, required=True, type=click.Path(path_type=Path))
@click.option(
    "--output",
    "-o",
    type=click.Path(file_okay=False, path_type=Path),
    metavar="DIR",
    help="Where runs are kept; with several configs, a folder for each inside it.  [default: reports/<config name>]",
)
@set_option
@as_of_option
@click.option("--no-send", is_flag=True, help="Leave delivery to `fitsheet send`.")
@quiet_option
@log_format_option
def run(
    configs: tuple[Path, ...],
    output: Path | None,
    overrides: tuple[str, ...],
    as_of: str | None,
    no_send: bool,
    quiet: bool,
    log_format: str,
) -> None:
    """Fit each config's model, publish its report in DIR/latest, and deliver it.

    \b
    Exit status (with several configs, the first of these that any of them gave):
      1  a fault of the system, or a bug
      2  bad usage, config or data
      4  another run holds the output folder
      5  published, and a delivery failed
      3  published, and a fail_on gate tripped
      0  published
    """
    from fitsheet.cli.logs import open_log
    from fitsheet.cli.stopping import stop_on_signals

    statuses = []
    for path, folder in _with_folders(configs, output):
        with (
            open_log(path, log_format, quiet=quiet, named=len(configs) > 1) as log,
            stop_on_signals(log.stopped) as stop,
        ):
            try:
                config = load_config(path, overrides, as_of)
                log.conceal = config.origin.conceal_all
                from fitsheet.run.stages import run_config

                outcome = run_config(config, folder, progress=log, send=not no_send)
            except Exception as error:  # Not even a bug may stop the other configs.
                stop.raise_if_asked()
                statuses.append(log.failed(error))
            else:
                statuses.append(outcome.exit_status)
                log.published(outcome, folder)
    raise SystemExit(min(statuses, key=_WORST_FIRST.index))


def _with_folders(configs: tuple[Path, ...], output: Path | None) -> list[tuple[Path, Path]]:
    stem, uses = Counter(path.stem for path in configs).most_common(1)[0]
    if uses > 1:
        raise click.UsageError(
            f"{uses} configs are named {stem!r}, so they would share one output folder. "
            "Rename one, or run them apart with --output."
        )
    if output is None:
        return [(path, default_output(path)) for path in configs]
    return [(path, output / path.stem if len(configs) > 1 else output) for path in configs]

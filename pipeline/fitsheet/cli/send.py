"""`fitsheet send`."""

from pathlib import Path

import click

from fitsheet.cli.options import default_output, load_config, log_format_option, quiet_option, set_option


@click.command()
@click.argument("path", metavar="CONFIG", type=click.Path(path_type=Path))
@click.option("--output", "-o", type=click.Path(path_type=Path), metavar="DIR", help="As given to `fitsheet run`.")
@set_option
@click.option("--dry-run", is_flag=True, help="Write the messages to DIR/dry-run, and send nothing.")
@click.option("--unconfirmed", is_flag=True, help="Also send those that may have arrived already.")
@click.option("--unchanged", is_flag=True, help="Also send those that readers had from an earlier run.")
@quiet_option
@log_format_option
def send(
    path: Path,
    output: Path | None,
    overrides: tuple[str, ...],
    dry_run: bool,
    unconfirmed: bool,
    unchanged: bool,
    quiet: bool,
    log_format: str,
) -> None:
    """Deliver what the latest run has not delivered yet.

    It exits with 5 if a delivery failed, and with 4 if a run or another `send` holds the folder.
    """
    from fitsheet.cli.logs import open_log
    from fitsheet.cli.stopping import stop_on_signals

    repeat = [name for name, is_asked in {"unconfirmed": unconfirmed, "unchanged": unchanged}.items() if is_asked]
    with open_log(path, log_format, quiet=quiet, named=False) as log, stop_on_signals(log.stopped) as stop:
        try:
            config = load_config(path, overrides)
            log.conceal = config.origin.conceal_all
            from fitsheet.run.sending import send_latest

            receipt = send_latest(config, output or default_output(path), dry_run=dry_run, repeat=repeat)
        except Exception as error:
            stop.raise_if_asked()
            status = log.failed(error)
        else:
            status = receipt.exit_status
            log.delivered(receipt)
    raise SystemExit(status)

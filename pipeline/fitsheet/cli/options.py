"""What several commands share."""

from collections.abc import Sequence
from pathlib import Path
from typing import TYPE_CHECKING

import click

if TYPE_CHECKING:
    from fitsheet.config import Config

set_option = click.option(
    "--set", "overrides", multiple=True, metavar="KEY.PATH=VALUE", help="Override a config key. May be repeated."
)
as_of_option = click.option("--as-of", metavar="DATE", help="Use only the rows up to this date, as for a backfill.")
quiet_option = click.option("--quiet", "-q", is_flag=True, help="Print only warnings, tripped gates and errors.")
log_format_option = click.option(
    "--log-format", type=click.Choice(["text", "json"]), default="text", help="`json` prints one object a line."
)


def find_config(path: str | Path) -> Path:
    """The path as given, or else under configs/."""
    given = Path(path)
    beneath = "configs" / given
    return beneath if not given.exists() and beneath.exists() else given


def load_config(path: str | Path, overrides: Sequence[str] = (), as_of: str | None = None) -> "Config":
    from fitsheet.config import read_config

    return read_config(find_config(path), [*overrides, *([] if as_of is None else [f"data.as_of={as_of}"])])


def default_output(config: Path) -> Path:
    return Path("reports", config.stem)

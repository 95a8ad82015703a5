"""Settings for runs that nobody watches."""

from pydantic import PositiveInt

from fitsheet.config.section import Section


class History(Section):
    keep: PositiveInt | None = None
    """How many runs to keep. Nothing is deleted unless this is set."""

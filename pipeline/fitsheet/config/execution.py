"""How much of the machine, or which cluster, a run may use."""

from pydantic import ByteSize, PositiveInt

from fitsheet.config.section import Section


class Execution(Section):
    workers: PositiveInt | None = None
    """Tasks to run at once. The default is the cores that the container allows."""
    memory: ByteSize | None = None
    """The memory for all processes together, such as `4GB`. The default follows the container's limit."""
    scheduler: str | None = None
    """The address of a Dask scheduler."""

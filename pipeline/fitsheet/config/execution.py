"""How much of the machine, or which cluster, a run may use."""

from pydantic import ByteSize, PositiveInt, field_validator

from fitsheet.config.section import Section

_LEAST_BYTES = 1_000_000


class Execution(Section):
    workers: PositiveInt | None = None
    """Tasks of a kind to run at once. The default is the cores that the container allows, or a cluster's threads."""
    memory: ByteSize | None = None
    """The memory for all processes together, such as `4GB`. The default is 75% of the container's or the machine's."""
    scheduler: str | None = None
    """The address of a Dask scheduler, such as `tcp://127.0.0.1:8786`. Its workers must share the output folder."""

    @field_validator("memory")
    @classmethod
    def _has_unit(cls, memory: ByteSize | None) -> ByteSize | None:
        if memory is not None and memory < _LEAST_BYTES:
            raise ValueError(f"{int(memory):,} bytes is too little; give a size with its unit, such as 4GB")
        return memory

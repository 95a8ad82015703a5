"""What one load may use."""

import tempfile
import uuid
from collections.abc import Callable, Generator, Hashable, Iterable, Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack, contextmanager
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any, TypeVar

from fitsheet.config import Config
from fitsheet.errors import FitsheetError

Item = TypeVar("Item")
_PIECE_SIZES = (1 << 20, 8 << 20)
_MEMORY_PER_BYTE_OF_PIECE = 200


@dataclass(frozen=True)
class Workplace:
    config: Config
    scratch: Path
    """Removed, with all in it, when the load ends."""
    memory: int
    threads: int
    closing: ExitStack
    """Closes connections when the load ends."""
    opened: dict[Hashable, Any] = field(default_factory=dict)

    def once(self, key: Hashable, open_source: Callable[[], Item]) -> Item:
        """Every response gets the source that the first one opened, and so the same data."""
        if key not in self.opened:
            self.opened[key] = open_source()
        source: Item = self.opened[key]
        return source

    @property
    def piece_size(self) -> int:
        """The bytes of text to parse at once."""
        return max(_PIECE_SIZES[0], min(_PIECE_SIZES[1], self.memory // _MEMORY_PER_BYTE_OF_PIECE))

    def new_path(self, suffix: str = "") -> Path:
        return self.scratch / f"{uuid.uuid4().hex}{suffix}"

    def ahead(self, items: Iterable[Item]) -> Generator[Item]:
        """The items, with the next one made on another thread meanwhile. Polars frees the interpreter lock."""
        if self.threads == 1:
            yield from items
            return
        iterator = iter(items)
        with ThreadPoolExecutor(1) as thread:
            coming = thread.submit(lambda: next(iterator, None))
            while (item := coming.result()) is not None:
                coming = thread.submit(lambda: next(iterator, None))
                yield item


@contextmanager
def workplace(config: Config, scratch: Path, memory: int, threads: int) -> Iterator[Workplace]:
    """Also takes the secrets out of any failure, as drivers and SQL engines quote what they were given."""
    try:
        with tempfile.TemporaryDirectory(prefix="load-", dir=scratch) as folder, ExitStack() as closing:
            yield Workplace(config, Path(folder).absolute(), memory, threads, closing)
    except FitsheetError as error:
        raise type(error)(config.origin.conceal(str(error))) from None

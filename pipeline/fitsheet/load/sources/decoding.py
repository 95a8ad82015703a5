"""The text of a file, in pieces, whatever its compression, encoding and line ends."""

import codecs
import io
import os
import re
import zipfile
from collections.abc import Generator, Iterator
from contextlib import ExitStack
from pathlib import Path
from typing import IO

from xopen import xopen

from fitsheet.config.encoding import encoding_of, is_ascii
from fitsheet.errors import DataError
from fitsheet.load.sources.source_table import damaged

LONGEST_LINE = 2_000_000
_CONTROLS = re.compile("[\x01-\x08\x0e-\x1a\x1c-\x1f]")
# Joined files repeat their byte-order mark, fixed-width exports pad with NUL, and old ones end with Ctrl-Z.
_PADDING = ("\ufeff", "\0", "\x1a")
_SAMPLE = 4096
_BINARY_SHARE = 0.05  # A tenth of random bytes are control characters.


class Text:
    """`encoding` is chosen at the first byte that is not ASCII, however late it comes."""

    def __init__(self, path: Path, name: str, encoding: str | None, setting: str, piece_size: int) -> None:
        self.path, self.name, self.encoding = path, name, encoding
        self._setting, self._piece_size = setting, piece_size

    def pieces(self) -> Generator[bytes]:
        """UTF-8, with every line ended by a line feed."""
        decoder = io.IncrementalNewlineDecoder(codecs.getincrementaldecoder(self.encoding or "ascii")(), translate=True)
        is_plain = True
        for index, piece in enumerate(self._bytes()):
            if not self.encoding and not is_ascii(piece):
                self.encoding = encoding_of(piece)
                decoder = io.IncrementalNewlineDecoder(codecs.getincrementaldecoder(self.encoding)(), translate=True)
            is_plain = is_plain and not self.encoding and not any(mark in piece for mark in b"\r\0\x1a")
            if is_plain:
                if index == 0:
                    self._check_is_text(piece[:_SAMPLE].decode())
                yield piece  # Plain ASCII is spared two copies.
                continue
            try:
                text = decoder.decode(piece, final=not piece)
            except UnicodeError as error:
                self._check_is_text(piece.replace(b"\0", b"").decode("latin-1"))
                raise self._undecodable(piece, getattr(error, "start", 0)) from None
            if index == 0:
                self._check_is_text(text)
            for mark in _PADDING:
                text = text.replace(mark, "")
            yield text.encode()

    def _bytes(self) -> Iterator[bytes]:
        """Ends with an empty piece."""
        try:
            with ExitStack() as stack:
                file = stack.enter_context(xopen(self._packed(stack), "rb", threads=0))
                while piece := file.read(self._piece_size):
                    yield piece + file.readline(LONGEST_LINE)
        except (DataError, MemoryError):
            raise
        except Exception as error:  # Each decompressor has an error class of its own.
            raise damaged(self.name, error) from None
        yield b""

    def _packed(self, stack: ExitStack) -> IO[bytes]:
        """The file, or a zip's one member. It is opened with no name, so that only its content tells its kind."""
        file = stack.enter_context(open(os.open(self.path, os.O_RDONLY), "rb"))  # noqa: SIM115, PTH123
        if not file.peek().startswith(b"PK\3\4"):
            return file
        archive = stack.enter_context(zipfile.ZipFile(file))
        members = [m for m in archive.infolist() if not m.is_dir() and not m.filename.startswith(("__", "."))]
        if len(members) != 1 or members[0].flag_bits & 1:
            raise DataError(f"{self.name} holds several files or needs a password; unpack it and name the data file")
        return stack.enter_context(archive.open(members[0]))

    def _check_is_text(self, text: str) -> None:
        if len(_CONTROLS.findall(text[:_SAMPLE])) > max(2, len(text[:_SAMPLE]) * _BINARY_SHARE):
            raise DataError(
                f"{self.name} is a binary file, not CSV, JSON, Parquet or a workbook; export it as one of them"
            )

    def _undecodable(self, piece: bytes, start: int) -> DataError:
        near = piece[max(0, start - 20) : start + 20].decode(self.encoding or "utf-8", "replace")
        return DataError(
            f"{self.name} is not {self.encoding} text near {near!r}. Save it as UTF-8, or set {self._setting}.encoding "
            "to its code page, such as cp1250 or shift_jis."
        )

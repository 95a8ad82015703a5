"""The text of a file, in pieces, whatever its compression, encoding and line ends."""

import bz2
import codecs
import gzip
import lzma
import re
import sys
import zipfile
import zlib
from collections.abc import Generator, Iterator
from contextlib import ExitStack
from pathlib import Path
from typing import IO, cast

from fitsheet.config.encoding import encoding_of
from fitsheet.errors import DataError

if sys.version_info >= (3, 14):
    from compression import zstd
else:
    from backports import zstd

LONGEST_LINE = 2_000_000
_CONTROLS = re.compile(b"[\x00-\x08\x0e-\x1a\x1c-\x1f]")
# Fixed-width exports pad with NUL, and old ones end with Ctrl-Z.
_REPLACED = ((b"\r\n", b"\n"), (b"\r", b"\n"), (b"\0", b""), (b"\x1a", b""))
_SAMPLE = 4096


class Text:
    """`encoding` is chosen at the first byte that is not ASCII, however late it comes."""

    def __init__(self, path: Path, name: str, encoding: str | None, setting: str, piece_size: int) -> None:
        self.path, self.name, self.encoding = path, name, encoding
        self._setting, self._piece_size = setting, piece_size

    def pieces(self) -> Generator[bytes]:
        """UTF-8, with every line ended by a line feed."""
        decoder, held = None, b""
        for index, piece in enumerate(self._bytes()):
            if not self.encoding and (not piece.isascii() or b"\0" in piece[:_SAMPLE]):
                self.encoding = encoding_of(piece)
            text = piece
            if self.encoding:
                decoder = decoder or codecs.getincrementaldecoder(self.encoding)()
                try:
                    # Joined files repeat their byte-order mark.
                    text = decoder.decode(piece, final=not piece).replace("\ufeff", "").encode()
                except UnicodeError as error:
                    raise self._undecodable(piece, error) from None
            if index == 0 and len(_CONTROLS.findall(text[:_SAMPLE])) > max(2, len(text[:_SAMPLE]) / 4):
                raise self._binary()
            text, held = held + text, b""
            if piece and text.endswith(b"\r"):
                text, held = text[:-1], b"\r"
            for old, new in _REPLACED:
                text = text.replace(old, new) if old[0] in text else text
            yield text

    def _bytes(self) -> Iterator[bytes]:
        """Ends with an empty piece."""
        try:
            with ExitStack() as stack:
                file = self._unpacked(stack.enter_context(self.path.open("rb")), stack)
                while piece := file.read(self._piece_size):
                    yield piece + file.readline(LONGEST_LINE)
        except (EOFError, OSError, zlib.error, lzma.LZMAError, zstd.ZstdError, zipfile.BadZipFile) as error:
            raise DataError(f"{self.name} is cut short or damaged ({error}); copy or export it again") from None
        yield b""

    def _unpacked(self, file: IO[bytes], stack: ExitStack) -> IO[bytes]:
        start = file.read(10)
        file.seek(0)
        if start.startswith(b"PK\3\4"):
            archive = stack.enter_context(zipfile.ZipFile(file))
            members = [m for m in archive.infolist() if not m.is_dir() and not m.filename.startswith(("__", "."))]
            if len(members) != 1 or members[0].flag_bits & 1:
                raise DataError(
                    f"{self.name} holds several files or needs a password; unpack it and name the data file"
                )
            return stack.enter_context(archive.open(members[0]))
        openers = {b"\x1f\x8b": gzip, rb"BZh\d1AY": bz2, b"\xfd7zXZ": lzma, b"\\(\xb5/\xfd": zstd}
        module = next((module for magic, module in openers.items() if re.match(magic, start)), None)
        return cast(IO[bytes], stack.enter_context(module.open(file))) if module else file

    def _undecodable(self, piece: bytes, error: UnicodeError) -> DataError:
        if len(_CONTROLS.findall(piece[:_SAMPLE].replace(b"\0", b""))) > 2:
            return self._binary()
        start = getattr(error, "start", 0)
        near = piece[max(0, start - 20) : start + 20].decode(self.encoding or "utf-8", "replace")
        return DataError(
            f"{self.name} is not {self.encoding} text near {near!r}. Save it as UTF-8, or set {self._setting}.encoding "
            "to its code page, such as cp1250 or shift_jis."
        )

    def _binary(self) -> DataError:
        return DataError(
            f"{self.name} is a binary file, not CSV, JSON, Parquet or a workbook; export it as one of them"
        )

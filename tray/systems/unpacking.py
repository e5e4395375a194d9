"""Opens a large data file, which may be compressed, and stops at a limit."""

import bz2
import gzip
import io
import lzma
import zlib
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any, BinaryIO

from tray.base.errors import UnreadableError
from tray.i18n.problem import Problem
from tray.systems.installation import unreadable_file

MAX_UNPACKED = 512 * 2**20


class UnpackedStream(io.RawIOBase):
    """A stream of unpacked bytes that raises UnreadableError on any damage, or past its limit."""

    def __init__(self, stream: io.BufferedIOBase, damage: tuple[type[Exception], ...]) -> None:
        self._stream = stream
        self._damage = damage
        self._size = 0
        self.limit = MAX_UNPACKED

    def readable(self) -> bool:
        return True

    def readinto(self, buffer: Any) -> int:
        try:
            count = self._stream.readinto(buffer)
        except self._damage as error:
            raise UnreadableError(Problem("advisories-damaged")) from error
        self._size += count
        if self._size > self.limit:
            raise UnreadableError(Problem("advisories-too-large", limit=self.limit))
        return count


class _Zlib(io.BufferedIOBase):
    """Reads bare zlib data as a file. The standard library has such a class only for gzip."""

    def __init__(self, file: io.BufferedReader) -> None:
        self._file = file
        self._inflater = zlib.decompressobj()

    def read(self, size: int | None = -1) -> bytes:
        while not self._inflater.eof:
            packed = self._inflater.unconsumed_tail or self._file.read(2**16)
            if data := self._inflater.decompress(packed, max(size or 0, 0)):
                return data
            if not (packed or self._inflater.eof):
                raise EOFError
        return b""


def _zlib(file: io.BufferedReader) -> UnpackedStream:
    return UnpackedStream(_Zlib(file), (OSError, EOFError, zlib.error))


def _zstd(file: io.BufferedReader) -> UnpackedStream:
    from tray.systems import zstandard  # a large library that few files need

    return UnpackedStream(zstandard.open_frames(file), zstandard.DAMAGE)


def _gzip(file: io.BufferedReader) -> UnpackedStream:
    return UnpackedStream(gzip.GzipFile(fileobj=file), (OSError, EOFError, zlib.error))


def _xz(file: io.BufferedReader) -> UnpackedStream:
    return UnpackedStream(lzma.LZMAFile(file), (OSError, EOFError, lzma.LZMAError))


_OPENERS: dict[bytes, Callable[[io.BufferedReader], UnpackedStream]] = {
    b"\x1f\x8b": _gzip,
    **dict.fromkeys((b"x\x01", b"x^", b"x\x9c", b"x\xda"), _zlib),
    b"BZh": lambda file: UnpackedStream(bz2.BZ2File(file), (OSError, EOFError)),
    b"\xfd7zXZ": _xz,
    b"\x28\xb5\x2f\xfd": _zstd,
    b"\0ZCK1": _zstd,
    b"": lambda file: UnpackedStream(file, (OSError,)),
}


@contextmanager
def unpacked(path: Path, limit: int | None = None, *, is_plain: bool = False) -> Iterator[BinaryIO]:
    """Opens a data file for reading, and decompresses it unless `is_plain` is set.

    The format is told from the first bytes, since a mirror may name the file anything.
    """
    try:
        with path.open("rb") as file:
            start = file.peek(8)
            if not start:
                raise UnreadableError(Problem("advisories-empty"))
            magic = b"" if is_plain else next(filter(start.startswith, _OPENERS))
            stream = _OPENERS[magic](file)
            stream.limit = limit or MAX_UNPACKED
            yield io.BufferedReader(stream, 2**16)
    except OSError as error:
        raise UnreadableError(unreadable_file(error)) from error

"""Reads a large data file within limits: unpacks it, and gives XML one record at a time."""

import bz2
import gzip
import io
import lzma
import zlib
from collections.abc import Callable, Container, Iterator
from contextlib import contextmanager
from functools import lru_cache
from pathlib import Path
from typing import Any, BinaryIO, cast
from xml.etree.ElementTree import Element, ParseError, XMLPullParser

from tray.base.errors import UnreadableError
from tray.i18n.problem import Problem
from tray.systems.installation import unreadable_file

MAX_RECORD = 16 * 2**20
_CHUNK = 2**16


@lru_cache(maxsize=256)
def local_name(tag: str) -> str:
    return tag.rpartition("}")[2]


def records(path: Path, root: str, names: Container[str]) -> Iterator[tuple[str, Element]]:
    """The elements with these names, in any namespace. Each is emptied when the next is asked for.

    Raises UnreadableError, at the latest after the last, unless the file is one whole `root`.
    """
    with unpacked(path) as file:
        yield from _records(file, root, names)


def _records(file: BinaryIO, root: str, names: Container[str]) -> Iterator[tuple[str, Element]]:
    parser: XMLPullParser[Element] = XMLPullParser()
    name, pending = "", 0
    chunk = file.read(_CHUNK).lstrip()
    if root.encode() not in chunk.replace(b"\0", b""):
        raise UnreadableError(Problem("advisories-foreign"))
    if b"<!ENTITY" in chunk:  # no publisher declares any, and they can expand past every limit
        raise UnreadableError(Problem("advisories-foreign"))
    try:
        while True:
            parser.feed(chunk)
            if not chunk:
                parser.close()
            pending += len(chunk)
            for _, element in cast(Iterator[tuple[str, Element]], parser.read_events()):
                if (name := local_name(element.tag)) in names:
                    yield name, element
                    element.clear()
                    pending = 0
            if pending > MAX_RECORD:
                raise UnreadableError(Problem("advisory-too-large", limit=MAX_RECORD))
            if not chunk:
                break
            chunk = file.read(_CHUNK)
    except (ParseError, ValueError, LookupError) as error:
        raise UnreadableError(Problem("advisories-damaged")) from error
    if name != root:
        raise UnreadableError(Problem("advisories-foreign"))


MAX_UNPACKED = 512 * 2**20


class Unpacked(io.RawIOBase):
    """Counts the unpacked bytes, and turns every kind of damage into UnreadableError."""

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
    """The standard library has a file class for gzip, and none for bare zlib."""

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


def _zlib(file: io.BufferedReader) -> Unpacked:
    return Unpacked(_Zlib(file), (OSError, EOFError, zlib.error))


def _zstd(file: io.BufferedReader) -> Unpacked:
    from tray.systems import zstandard  # a large library that few files need

    return Unpacked(zstandard.open_frames(file), zstandard.DAMAGE)


def _gzip(file: io.BufferedReader) -> Unpacked:
    return Unpacked(gzip.GzipFile(fileobj=file), (OSError, EOFError, zlib.error))


def _xz(file: io.BufferedReader) -> Unpacked:
    return Unpacked(lzma.LZMAFile(file), (OSError, EOFError, lzma.LZMAError))


_OPENERS: dict[bytes, Callable[[io.BufferedReader], Unpacked]] = {
    b"\x1f\x8b": _gzip,
    **dict.fromkeys((b"x\x01", b"x^", b"x\x9c", b"x\xda"), _zlib),
    b"BZh": lambda file: Unpacked(bz2.BZ2File(file), (OSError, EOFError)),
    b"\xfd7zXZ": _xz,
    b"\x28\xb5\x2f\xfd": _zstd,
    b"\0ZCK1": _zstd,
    b"": lambda file: Unpacked(file, (OSError,)),
}


@contextmanager
def unpacked(path: Path, limit: int | None = None, *, is_plain: bool = False) -> Iterator[BinaryIO]:
    """Goes by the first bytes, since a mirror may name the file anything, unless it `is_plain`."""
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

"""Collects a body under a size limit, in memory or in a file, inflating it on the way."""

import errno
import io
import threading
import zlib
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from typing import BinaryIO, Protocol

from tray.i18n.problem import Problem

_PIECE = 256 * 1024  # the most that is inflated at once, so that a file's body is never in memory
_GZIP_MAGIC = b"\x1f\x8b"
_GZIP_OR_ZLIB = zlib.MAX_WBITS | 32
_RAW_DEFLATE = -zlib.MAX_WBITS


class BodyTooLargeError(Exception):
    pass


class CutShortError(Exception):
    """The compressed data stops before its end."""


class DamagedError(Exception):
    """The compressed data can't be inflated."""


class WriteError(Exception):
    """The body could not be written to its file."""

    def __init__(self, problem: Problem) -> None:
        self.problem = problem


@contextmanager
def _writing() -> Iterator[None]:
    """Keeps a failure to write from being taken for one of the connection or the source file."""
    try:
        yield
    except OSError as error:
        if error.errno in (errno.ENOSPC, errno.EDQUOT):
            raise WriteError(Problem("download-disk-full")) from error
        detail = error.strerror or type(error).__name__
        raise WriteError(Problem("download-unwritable", detail=detail)) from error


def empty(file: BinaryIO) -> None:
    with _writing():
        file.seek(0)
        file.truncate()


class _Stage(Protocol):
    def add(self, chunk: bytes) -> None: ...
    def finish(self) -> None: ...


class Body:
    """Collects a body chunk by chunk, in memory or in the file `into`, up to `limit` bytes.

    One thread may `add` while another calls `close`; after that nothing is written.
    """

    def __init__(self, limit: int, into: BinaryIO | None = None, *, unpack: bool = False) -> None:
        self._limit = limit
        self._memory = io.BytesIO()
        self._output = _Output(self._memory if into is None else into, limit)
        self._first: _Stage = self._output
        if unpack:
            self._first = _Inflater(self._first, limit, _gzip_if_marked)

    @property
    def size(self) -> int:
        return self._output.size

    @property
    def data(self) -> bytes:
        """The bytes collected, which are empty if the body went to a file."""
        return self._memory.getvalue()

    def decode_as(self, content_encoding: str) -> None:
        if format_of := _CODINGS.get(content_encoding.strip().lower()):
            self._first = _Inflater(self._first, self._limit, format_of)

    def add(self, chunk: bytes) -> None:
        self._first.add(chunk)

    def finish(self) -> None:
        self._first.finish()

    def close(self) -> None:
        self._output.close()


class _Output:
    def __init__(self, file: BinaryIO, limit: int) -> None:
        self.size = 0
        self._file: BinaryIO | None = file
        self._limit = limit
        self._lock = threading.Lock()

    def add(self, chunk: bytes) -> None:
        self.size += len(chunk)
        if self.size > self._limit:
            raise BodyTooLargeError
        with self._lock, _writing():
            while chunk and self._file is not None:  # an unbuffered file may take only a part
                chunk = chunk[self._file.write(chunk) :]

    def finish(self) -> None:
        with self._lock, _writing():
            if self._file is not None:
                self._file.flush()

    def close(self) -> None:
        with self._lock:
            self._file = None


class _Inflater:
    """Decompresses gzip or deflate data. urllib3's decoder would silently accept a cut stream.

    `format_of` gets a stream's first two bytes, and gives zlib's `wbits`, or None for plain data.
    """

    def __init__(self, then: _Stage, limit: int, format_of: Callable[[bytes], int | None]) -> None:
        self._then = then
        self._room = limit
        self._format_of = format_of
        self._start = b""  # the start of a stream, until there are two bytes to judge it by
        self._stream: zlib._Decompress | None = None
        self._is_plain = False
        self._in_padding = False

    def add(self, chunk: bytes) -> None:
        chunk, self._start = self._start + chunk, b""
        while chunk and not self._in_padding:
            if self._is_plain:
                self._then.add(chunk)
                return
            if self._stream and not self._stream.eof:
                chunk = self._inflate(self._stream, chunk)
            elif len(chunk) < len(_GZIP_MAGIC):
                self._start = chunk
                return
            else:
                self._begin(chunk[:2])

    def finish(self) -> None:
        if self._stream:
            if not self._stream.eof or self._start == _GZIP_MAGIC[:1]:
                raise CutShortError
        elif self._start:
            if self._format_of(self._start) is not None:
                raise CutShortError
            self._then.add(self._start)
        self._then.finish()

    def _begin(self, start: bytes) -> None:
        if self._stream and start != _GZIP_MAGIC:  # only another gzip member may follow a stream
            self._in_padding = True
        elif (wbits := self._format_of(start)) is None:
            self._is_plain = True
        else:
            self._stream = zlib.decompressobj(wbits)

    def _inflate(self, stream: "zlib._Decompress", chunk: bytes) -> bytes:
        """Passes the inflated chunk to the next stage, and returns any bytes after the stream."""
        while not stream.eof:
            try:
                piece = stream.decompress(chunk, min(_PIECE, self._room + 1))
            except zlib.error:
                raise DamagedError from None
            if not piece:
                break
            self._then.add(piece)
            self._room -= len(piece)
            if self._room < 0:  # the next stage may be inflating all of this to nothing
                raise BodyTooLargeError
            chunk = stream.unconsumed_tail
        return stream.unused_data


def _gzip_if_marked(start: bytes) -> int | None:
    return _GZIP_OR_ZLIB if start == _GZIP_MAGIC else None


def _gzip(start: bytes) -> int:
    return _GZIP_OR_ZLIB


def _deflate(start: bytes) -> int:
    """Returns zlib's `wbits` for a body in the deflate coding.

    The coding should have a zlib header (RFC 1950), but some servers leave it out.
    """
    has_zlib_header = start[0] & 0x0F == zlib.DEFLATED and int.from_bytes(start) % 31 == 0
    return _GZIP_OR_ZLIB if has_zlib_header or start == _GZIP_MAGIC else _RAW_DEFLATE


_CODINGS = {"gzip": _gzip, "x-gzip": _gzip, "deflate": _deflate}

"""Collects a body under a size limit, inflating it on the way."""

import zlib

_GZIP_OR_ZLIB = zlib.MAX_WBITS | 32
_GZIP_MAGIC = b"\x1f"


class BodyTooLargeError(Exception):
    pass


class Body:
    """Inflates by itself because urllib3 accepts a cut gzip stream silently."""

    def __init__(self, limit: int) -> None:
        self.data = bytearray()
        self._limit = limit
        self._inflater: zlib._Decompress | None = None

    @property
    def complete(self) -> bool:
        return self._inflater is None or self._inflater.eof

    def add(self, chunk: bytes) -> None:
        self.data += chunk
        if len(self.data) > self._limit:
            raise BodyTooLargeError

    def add_compressed(self, chunk: bytes) -> None:
        while chunk:
            if self._inflater is None or (self._inflater.eof and chunk.startswith(_GZIP_MAGIC)):
                self._inflater = zlib.decompressobj(_GZIP_OR_ZLIB)
            elif self._inflater.eof:
                return  # padding after the last member
            self.add(self._inflater.decompress(chunk, self._limit + 1 - len(self.data)))
            chunk = self._inflater.unused_data

"""Decompresses Zstandard data, bare or in the zchunk container that Fedora's repositories use."""

import io
import sys

from tray.base.errors import UnreadableError
from tray.i18n.problem import Problem

if sys.version_info >= (3, 14):
    from compression import zstd
else:
    try:
        import backports.zstd as zstd
    except ImportError:  # Debian 13 has only its forerunner
        import pyzstd as zstd  # type: ignore[import-not-found, no-redef]

DAMAGE = (OSError, EOFError, zstd.ZstdError)
_ZCHUNK = b"\0ZCK1"
_CHECKSUM_SIZES = (20, 32, 64, 16)  # by type: SHA-1, SHA-256, SHA-512, and that cut to 128 bits
_HAS_STREAMS, _HAS_OPTIONS, _HAS_PLAIN_CHECKSUMS = 1, 2, 4
_STORED = 0
_LARGEST_DICTIONARY = 2**24


def open_frames(file: io.BufferedReader) -> io.BufferedIOBase:
    if not file.peek(8).startswith(_ZCHUNK):
        return zstd.ZstdFile(file)
    try:
        return _open_zchunk(file)
    except (*DAMAGE, IndexError, ValueError, OverflowError) as error:
        raise UnreadableError(Problem("advisories-damaged")) from error


def _open_zchunk(file: io.BufferedReader) -> io.BufferedIOBase:
    """Skips a zchunk file's header, and returns a stream of the decompressed content.

    After the header come an optional dictionary and the chunks, each one a plain Zstandard frame.
    """
    file.seek(len(_ZCHUNK))
    checksum_size, header_size = _CHECKSUM_SIZES[_number(file)], _number(file)
    data_start = file.tell() + checksum_size + header_size
    file.seek(2 * checksum_size, io.SEEK_CUR)  # of the header, and of the data
    flags, compression = _number(file), _number(file)
    for _ in range(_number(file) if flags & _HAS_OPTIONS else 0):
        _number(file)  # the option's id
        file.seek(_number(file), io.SEEK_CUR)
    _index_size, checksum_type, _chunks = _number(file), _number(file), _number(file)
    if flags & _HAS_STREAMS:
        _number(file)
    checksums = 2 if flags & _HAS_PLAIN_CHECKSUMS else 1
    file.seek(checksums * _CHECKSUM_SIZES[checksum_type], io.SEEK_CUR)
    dictionary_size = min(_number(file), _LARGEST_DICTIONARY)
    file.seek(data_start)
    packed = file.read(dictionary_size)
    if compression == _STORED:
        return file
    if not packed:
        return zstd.ZstdFile(file)
    dictionary = zstd.ZstdDecompressor().decompress(packed, _LARGEST_DICTIONARY)
    return zstd.ZstdFile(file, zstd_dict=zstd.ZstdDict(dictionary, is_raw=True))


def _number(file: io.BufferedReader) -> int:
    """Reads a zchunk integer: seven bits to a byte, lowest first. The top bit marks the end."""
    number = 0
    for shift in range(0, 64, 7):
        byte = file.read(1)[0]
        number |= (byte & 0x7F) << shift
        if byte & 0x80:
            return number
    raise ValueError("the number does not end")

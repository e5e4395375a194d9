"""Reads a large XML file within limits, one record at a time."""

from collections.abc import Container, Iterator
from functools import lru_cache
from pathlib import Path
from typing import BinaryIO, cast
from xml.etree.ElementTree import Element, ParseError, XMLPullParser

from tray.base.errors import UnreadableError
from tray.i18n.problem import Problem
from tray.systems.unpacking import unpacked

MAX_RECORD = 16 * 2**20
_CHUNK = 2**16


@lru_cache(maxsize=256)
def local_name(tag: str) -> str:
    return tag.rpartition("}")[2]


def records(path: Path, root: str, names: Container[str]) -> Iterator[tuple[str, Element]]:
    """Yields the name and element of each XML element with one of these names, in any namespace.

    Each element is emptied when the next is asked for. Raises UnreadableError, at the latest after
    the last element, unless the file is one whole `root` element.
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

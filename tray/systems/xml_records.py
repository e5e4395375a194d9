"""Reads a large XML file within limits, one record at a time."""

from collections.abc import Container, Iterator
from contextlib import suppress
from functools import lru_cache
from pathlib import Path
from typing import BinaryIO, NoReturn, cast
from xml.etree.ElementTree import Element, ParseError, XMLPullParser
from xml.parsers import expat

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
    pending = 0
    chunk = file.read(_CHUNK).lstrip()
    try:
        _check_start(chunk, root)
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


def _check_start(start: bytes, root: str) -> None:
    """Raises UnreadableError unless the `root` element opens here, with no entity before it.

    No publisher declares an entity, and one can expand past every limit.
    """

    def refuse(*_declaration: object) -> NoReturn:
        raise UnreadableError(Problem("advisories-foreign"))

    parser, names = expat.ParserCreate(), list[str]()
    parser.EntityDeclHandler = refuse
    parser.StartElementHandler = lambda name, _attributes: names.append(name.rpartition(":")[2])
    with suppress(expat.ExpatError):  # damage further on is reported when it is reached
        parser.Parse(start)
    if names[:1] != [root]:
        refuse()

"""Tells the formats apart by their content."""

import re

from tray.errors import UnreadableError
from tray.formats.genres import with_genre
from tray.formats.jsonfeed import parse_json_feed
from tray.model import Document
from tray.problem import Problem

# Skips a byte order mark, white space, and the zero bytes of UTF-16 and UTF-32.
_FIRST_CHARACTER = re.compile(rb"[\s\0\xef\xbb\xbf\xfe\xff]*(.?)", re.DOTALL)


def parse_feed(body: bytes, url: str) -> Document:
    """Raises UnreadableError. `url` resolves relative links.

    The Content-Type is not consulted: servers label feeds wrongly, both format and charset.
    """
    start = _FIRST_CHARACTER.match(body)
    if not start or not start[1]:
        raise UnreadableError(Problem("answer-empty"))
    if start[1] in b"{[":
        return with_genre(parse_json_feed(body, url))
    from tray.formats.xmlfeed import parse_xml_feed  # w3lib takes 3 MiB

    return with_genre(parse_xml_feed(body, url))

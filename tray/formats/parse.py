"""Tells the formats apart by their content."""

import re

from tray.errors import UnreadableError
from tray.model import Document

# Skips a byte order mark, white space, and the zero bytes of UTF-16 and UTF-32.
_FIRST_CHARACTER = re.compile(rb"[\s\0\xef\xbb\xbf\xfe\xff]*(.?)", re.DOTALL)


def parse_feed(body: bytes, url: str, content_type: str | None = None) -> Document:
    """Raises UnreadableError. `url` resolves relative links; `content_type` gives a charset."""
    start = _FIRST_CHARACTER.match(body)
    if not start or not start[1]:
        raise UnreadableError("the answer is empty, not a feed")
    if start[1] in b"{[":
        from tray.formats.jsonfeed import parse_json_feed

        return parse_json_feed(body, url)
    from tray.formats.xmlfeed import parse_xml_feed  # feedparser loads only for those who need it

    return parse_xml_feed(body, url, content_type)

"""Finds the feeds that a web page links to."""

import re
from contextlib import suppress
from urllib.parse import urljoin

from tray.errors import UnreadableError
from tray.formats.html import TAG, decode_entities
from tray.text import one_line

_FEED_TYPE = re.compile(r"application/(?:(?:atom|rss|rdf)\+xml|feed\+json)", re.IGNORECASE)
_ATTRIBUTE = re.compile(r"""\s([\w-]++)\s*+=\s*+(?:"([^"]*)"|'([^']*)'|([^\s>]+))""")


class WebPageError(UnreadableError):
    def __init__(self, feeds: list[str]) -> None:
        super().__init__("a web page, not a feed: a sign-in portal?")
        self.feeds = feeds


def linked_feeds(html: str, url: str) -> list[str]:
    feeds = []
    for tag in TAG.finditer(re.sub(r"(?s)<!--.*?(?:-->|\Z)", "", html)):
        name = tag["name"].lower()
        if name not in ("link", "base"):
            continue
        attributes = {key.lower(): "".join(value) for key, *value in _ATTRIBUTE.findall(tag[0])}
        href = one_line(decode_entities(attributes.get("href", "")), 4096)
        is_alternate = "alternate" in attributes.get("rel", "").lower().split()
        with suppress(ValueError):
            if name == "base":
                url = urljoin(url, href)
            elif href and is_alternate and _FEED_TYPE.match(attributes.get("type", "")):
                feeds.append(urljoin(url, href))
    return feeds

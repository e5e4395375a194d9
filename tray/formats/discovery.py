"""Finds the feeds that a web page links to."""

import re
from collections.abc import Iterator
from enum import IntEnum

from tray.base.errors import UnreadableError
from tray.formats.html import TAG, attributes_of
from tray.formats.notice_builder import absolute
from tray.i18n.problem import Problem

MOST_FEEDS = 10

_MOST_CANDIDATES = 200  # of each kind; only these are resolved, which is the costly part
_COMMENT = re.compile(r"<!--.*?(?:-->|\Z)", re.DOTALL)
_FEED_TYPE = re.compile(
    r"(?:application/(?:(?:atom|rss|rdf)\+xml|feed\+json)|(?:application|text)/xml)\s*+(?:;|$)"
)
_FEED_ADDRESS = re.compile(
    r"^feed:|[?&](?:feed|format|type)=(?:rss|atom)"
    r"|(?:\.(?:rss|atom|rdf)|(?:^|/)(?:feed|rss2?|atom)(?:\.php|\.json)?/?"
    r"|(?:feed|rss2?|atom|(?:^|/)index)\.xml|(?:^|/)(?:feeds?|rss|atom)/[\w-]++\.xml)(?:[?#]|$)"
)
_FEED_WORDS = re.compile(r"\s*+(?:rss|atom)(?: feed)?\s*+</a", re.IGNORECASE)
_COMMENTS = re.compile(r"\bcomments\b|\bcomment feed|comments[-_]")
_SCHEMES = ("https:", "http:", "feed:", "file:", "/")


class WebPageError(UnreadableError):
    """The document is a web page, and not a feed.

    `feeds` are the addresses to try in its place, the likeliest first.
    """

    def __init__(self, feeds: list[str]) -> None:
        super().__init__(Problem("web-page"))
        self.feeds = feeds

    def __reduce__(self) -> tuple[type, tuple[list[str]]]:
        """Makes the error picklable, since a large page is parsed in a child process."""
        return WebPageError, (self.feeds,)


class _Kind(IntEnum):
    ADVERTISED = 1
    ADVERTISED_COMMENTS = 2
    LINKED = 3
    LINKED_COMMENTS = 4
    BASE = 5


def linked_feeds(html: str, url: str) -> list[str]:
    """Returns the addresses of the feeds that a page links to, the likeliest first.

    Advertised feeds come before links that only look like a feed. Within each kind, feeds of
    comments come last.
    """
    links: dict[_Kind, dict[str, None]] = {kind: {} for kind in _Kind}
    for kind, href in _links(_COMMENT.sub("", html)):
        if len(links[kind]) < _MOST_CANDIDATES:
            links[kind][href] = None
    base = absolute(next(iter(links.pop(_Kind.BASE)), ""), url) or url
    addresses = (absolute(href, base) for hrefs in links.values() for href in hrefs)
    usable = (a for a in addresses if a and (a.lower().startswith(_SCHEMES) or ":" not in a))
    return list(dict.fromkeys(usable))[:MOST_FEEDS]


def _links(html: str) -> Iterator[tuple[_Kind, str]]:
    for tag in TAG.finditer(html):
        name = tag["name"].lower()
        attributes = attributes_of(tag[0]) if name in ("a", "link", "base") else {}
        if not (href := attributes.get("href", "").strip()):
            continue
        relations = attributes.get("rel", "").lower().split()
        has_feed_type = _FEED_TYPE.match(attributes.get("type", "").strip().lower())
        is_comments = _COMMENTS.search(f"{href} {attributes.get('title', '')}".lower())
        if name == "base":
            yield _Kind.BASE, href
        elif name == "link":
            if "feed" in relations or ("alternate" in relations and has_feed_type):
                yield _Kind.ADVERTISED_COMMENTS if is_comments else _Kind.ADVERTISED, href
        elif not href.startswith("#") and (
            has_feed_type
            or _FEED_ADDRESS.search(href.lower())
            or _FEED_WORDS.match(html, tag.end())
        ):
            yield _Kind.LINKED_COMMENTS if is_comments else _Kind.LINKED, href

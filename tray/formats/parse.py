"""Tells the formats apart by their content, and a status page or releases from any other feed."""

import re
from dataclasses import replace

from tray.base.errors import UnreadableError
from tray.formats.incidents import with_incident
from tray.formats.jsonfeed import parse_json_feed
from tray.formats.titles import release_tag
from tray.i18n.problem import Problem
from tray.model.notices import Document, FeedGenre, Notice

# Skips a byte order mark, white space, and the zero bytes of UTF-16 and UTF-32.
_FIRST_CHARACTER = re.compile(rb"[\s\0\xef\xbb\xbf\xfe\xff]*(.?)", re.DOTALL)


def parse_feed(body: bytes, url: str, content_type: str | None = None) -> Document:
    """Reads a feed of any format, or raises UnreadableError. `url` resolves relative links.

    Servers label formats wrongly, so of the `content_type` only the charset is ever used.
    """
    start = _FIRST_CHARACTER.match(body)
    if not start or not start[1]:
        raise UnreadableError(Problem("answer-empty"))
    if start[1] in b"{[":
        return with_genre(parse_json_feed(body, url))
    from tray.formats.xmlfeed import parse_xml_feed  # w3lib takes 3 MiB

    return with_genre(parse_xml_feed(body, url, content_type))


# These serve for a page that lists no incident, or words none in a way that we know.
_STATUS_TITLE = re.compile(
    r"(?i)\b(?:status(?: page| feed)?|(?:incident|notice) history|service health(?: updates)?)$"
    r"|^status updates \|"
)
_RELEASES_TITLE = re.compile(r"(?:Release notes from|Tags from|Releases for|PyPI recent updates) ")
_ONLY_A_VERSION = re.compile(r"(?i)(?:\S+ ){0,3}\S*?v?\d+\.\d+\S*(?: (?:is )?(?:released|out))?")
_SHARE_OF_RELEASES = 0.8
_SAMPLE = 50


def with_genre(document: Document) -> Document:
    """Returns the document marked as a status page or a feed of releases, if it is either.

    Each entry of a status page also gets its incident.
    """
    notices = tuple(with_incident(notice, document.title) for notice in document.notices)
    sample, genre = notices[:_SAMPLE], document.genre
    if _STATUS_TITLE.search(document.title) or any(notice.incident for notice in notices):
        genre = FeedGenre.STATUS
    elif _RELEASES_TITLE.match(document.title) or (
        sample and sum(map(_is_release, sample)) >= _SHARE_OF_RELEASES * len(sample)
    ):
        genre = FeedGenre.RELEASES
    return replace(document, notices=notices, genre=genre)


def _is_release(notice: Notice) -> bool:
    return bool(release_tag(notice.url) or _ONLY_A_VERSION.fullmatch(notice.title))

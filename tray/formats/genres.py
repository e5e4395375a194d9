"""Tells a status page, and a feed of releases, from any other feed."""

import re
from dataclasses import replace

from tray.formats.incidents import with_incident
from tray.formats.titles import release_tag
from tray.model import Document, Genre, Notice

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
    """Also gives each entry of a status page its incident."""
    notices = tuple(with_incident(notice, document.title) for notice in document.notices)
    sample, genre = notices[:_SAMPLE], document.genre
    if _STATUS_TITLE.search(document.title) or any(notice.incident for notice in notices):
        genre = Genre.STATUS
    elif _RELEASES_TITLE.match(document.title) or (
        sample and sum(map(_is_release, sample)) >= _SHARE_OF_RELEASES * len(sample)
    ):
        genre = Genre.RELEASES
    return replace(document, notices=notices, genre=genre)


def _is_release(notice: Notice) -> bool:
    return bool(release_tag(notice.url) or _ONLY_A_VERSION.fullmatch(notice.title))

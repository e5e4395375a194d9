"""Tells whether a fingerprint that release 0.1.0 stored could be its misreading of an entry.

That release could garble the encoding, take a title or link from a nested element, miss a date, and
join a guid to the feed's base address.
"""

import re

from tray.formats.fingerprints import Fingerprint

_NOT_ASCII = re.compile(r"[^\0-\x7f]+")
# A garbled feed was read as Windows-1252 or Latin-2, which have nothing outside these ranges.
_NEVER_GARBLE = re.compile(r"[^\0-\u02ff\u2013-\u2122]")


def ascii_outline(text: str) -> str:
    """Returns a guid or link with "?" for each run of non-ASCII, which encodings disagree on."""
    return _NOT_ASCII.sub("?", text)


def could_be_misreading(entry: Fingerprint, stored: Fingerprint) -> bool:
    """Returns whether `stored` could be a misreading of `entry`.

    It is false when they contradict each other, since missing a notice is worse than repeating one.
    """
    same_guid = _survives(entry.guid, stored.guid) or _was_joined_to_base(entry.guid, stored.guid)
    same_link = _survives(entry.link, stored.link)
    same_wording = _equal(entry.title, stored.title) or _equal(entry.words, stored.words)
    if entry.guid and stored.guid and not same_guid:
        return False
    if entry.date and stored.date and entry.date != stored.date:
        return same_guid and (_equal(entry.link, stored.link) or (same_link and same_wording))
    if entry.link and stored.link and not same_link:
        return same_guid + same_wording + _equal(entry.date, stored.date) >= 2
    return True


def _equal(now: str, stored: str) -> bool:
    return bool(now) and now == stored


def _survives(now: str, stored: str) -> bool:
    """Returns whether two values are the same, apart from a garbled encoding, and not empty."""
    if now == stored:
        return bool(now)
    return ascii_outline(now) == ascii_outline(stored) and not _NEVER_GARBLE.search(stored)


def _was_joined_to_base(now: str, stored: str) -> bool:
    return bool(now) and stored.startswith("//") and stored.endswith("/" + now.lstrip("./"))

"""What an entry is recognised by.

Fingerprints are stored with users' data: changing how one is computed needs a migration.
"""

import hashlib
import re
from typing import NamedTuple

from tray.formats.html import BULLET
from tray.model.notices import Notice

_SCHEME = re.compile(r"^https?:", re.IGNORECASE)
_PATH_SESSION = re.compile(r";jsessionid=[^/]*+", re.IGNORECASE)
_NOISE = re.compile(
    r"(?:(?:utm|mtm|pk|piwik|hsa)_\w++|wt[_.]z?mc(?:_id)?|at_(?:medium|campaign)|xtor"
    r"|fbclid|gclid|dclid|gbraid|wbraid|msclkid|yclid|twclid|igshid|mc_[ce]id|mkt_tok"
    r"|_hsenc|_hsmi|_ga|_gl|phpsessid|jsessionid|aspsessionid\w*+|cfid|cftoken|oscsid|zenid)(?:=|$)"
    # These names also serve to number stories and talks, so the value must look like a session's.
    r"|(?:sid|sessid|session|session_?id)=(?=[a-z]*+[0-9])(?=[0-9]*+[a-z])[0-9a-z]{24,}+$"
    r"|s=[0-9a-f]{32}$",
    re.IGNORECASE,
)


def stable_address(text: str) -> str:
    """Returns an address without http: or https:, session ids and tracking parameters.

    Text that is not an address is left as it is.
    """
    if scheme := _SCHEME.match(text):
        text = text[scheme.end() :]
    if not text.startswith("//") or not ("=" in text or "?" in text):
        return text
    rest, _, fragment = text.partition("#")
    path, _, query = rest.partition("?")
    query = "&".join(part for part in query.split("&") if part and not _NOISE.match(part))
    fragment = "" if _NOISE.match(fragment) else fragment
    return _PATH_SESSION.sub("", path) + (query and f"?{query}") + (fragment and f"#{fragment}")


class Fingerprint(NamedTuple):
    """The parts of an entry that it is recognised by in a later check.

    `title` and `words` are digests of its title and text. Any part may be empty.
    """

    guid: str
    link: str
    title: str
    words: str
    date: str

    @property
    def label(self) -> str:
        return self.title or self.words


class StoredFingerprint(NamedTuple):
    """A stored entry, as the matching sees it.

    It is `listed` if it was in the feed when the feed last had any entries. It `is_inexact` if
    release 0.1.0, which read some entries differently, made its fingerprint.
    """

    fingerprint: Fingerprint
    listed: bool
    is_inexact: bool = False


def fingerprint_of(notice: Notice, *, by_guid: bool = False) -> Fingerprint:
    """Returns a notice's fingerprint. With `by_guid` the id is trusted, and so is kept exactly."""
    return Fingerprint(
        notice.guid if by_guid else stable_address(notice.guid),
        stable_address(_SCHEME.sub("", notice.url or "")),
        _digest_words(notice.title) if notice.titled else "",
        _digest_words(notice.text),
        notice.published.isoformat() if notice.published else "",
    )


def upgraded(fingerprint: Fingerprint, *, by_guid: bool = False) -> Fingerprint:
    """Converts the guid and link that release 0.1.0 stored to the form `fingerprint_of` gives."""
    guid = fingerprint.guid if by_guid else stable_address(fingerprint.guid)
    return fingerprint._replace(guid=guid, link=stable_address(fingerprint.link))


def digest(text: str) -> str:
    return hashlib.sha256(text.encode()).hexdigest()[:16]


def _digest_words(text: str) -> str:
    """Returns a digest of the text that ignores spacing, and the bullets that stand for lists."""
    words = text.replace(" ", "").replace("\n", "")
    if not words.isprintable():  # other kinds of space
        words = "".join(words.split())
    words = words.replace(BULLET, "")
    return digest(words) if words else ""

"""What the title of an entry or of a feed says. The tray loads this at start: keep it light."""

import re
from urllib.parse import unquote

_VERSION = r"(?<![\d.])\d++(?:\.\d++)++|\bv\d++(?:\.\d++)*+"
_STAGE = r"(?:alpha|beta|rc|release[ -]candidate|preview|pre-?release)"
# A number with no dot counts as a version only in front of a stage, as in "18 Beta 1" or "19rc1".
_MAJOR_ALONE = rf"(?<![\d.])\d++(?=[-_~ ]?\(?{_STAGE})"
_PRERELEASE_SUFFIX = (
    rf"[-._~]?(?:{_STAGE}|pre|dev|nightly|canary|snapshot)(?![a-z])"  # 2.0.0-rc.1
    r"|(?:[ab]|[-.]m|-next\.)\d++(?![a-z])"  # 3.14.0a2, but not 1.1.1a
    # As a separate word it needs a number or the end: "Beta feedback fixes" is about a beta.
    rf"| \(?{_STAGE}(?:[ .-]?\d|\)|\s*+$|:| (?:is |now |released|available))"
)
# "Beta v1.2.9", "Nightly build", "Foo nightly-2026-12-01", but not "Nightly backups are quicker".
_PRERELEASE_PREFIX = (
    rf"(?:[\w.-]+ )?[\[(]?(?:{_STAGE}|nightly|canary|snapshot|dev(?:elopment)? build)[\])]?"
    r"(?: (?:build|release|version))?(?:\s*+$|[-:/ (]*+v?\d)"
)
_BOILERPLATE = (
    r"Release notes from (.+)",  # GitHub
    r"Tags from (.+)",
    r"Recent Commits to (.+)",
    r"(.+) - (?:Incident|Notice) History",  # Statuspage, Instatus
    r"Status updates \| (.+)",  # Better Stack
    r"Releases for (.+)",  # Gitea, Forgejo
    r"Tags for (.+)",
    r'Feed of "(.+)"',
    r"PyPI recent updates for (.+)",
    r"(.+): Recent news updates",  # Arch Linux
    r"(.+) - Latest (?:topics|posts)",  # Discourse
    r"(.+?) (?:[-–—|»:] )?(?:(?:RSS|Atom)(?: feed)?)",
    r"(.+) [-–—|»] Feed",  # WordPress
)
_ADVISORY = (
    r"\s*+(?:\[security\]\s*+)?\[?(?:"
    r"(?P<issuer>DSA|DLA|USN)[- ](?P<number>\d{1,6}+)(?:-(?P<revision>\d{1,3}+))?"
    r"|(?:GLSA[- :]{1,2})?(?P<glsa>20\d\d(?:0\d|1[0-2])-\d{2,3}+)"
    r")(?![\w-])"
)


def is_prerelease(title: str, url: str | None = None) -> bool:
    """Returns whether an entry is a prerelease, by its title or by the tag in its address."""
    return any(map(_names_prerelease, (title, release_tag(url))))


def release_tag(url: str | None) -> str:
    """Returns the tag in the address of a release on GitHub, GitLab or Forgejo, or else ""."""
    found = re.search(r"/(?:releases/tag|-/tags|-/releases)/([^?#]+)", url or "")
    return unquote(found[1]) if found else ""


def _names_prerelease(name: str) -> bool:
    """Returns whether a title or tag names a prerelease.

    The first version in it decides: "2.0.0, the same as 2.0.0-rc.2" is a release.
    """
    if re.match(_PRERELEASE_PREFIX, name, re.IGNORECASE):
        return True
    version = re.search(f"{_VERSION}|{_MAJOR_ALONE}", name, re.IGNORECASE)
    return bool(version and re.match(_PRERELEASE_SUFFIX, name[version.end() :], re.IGNORECASE))


def short_title(feed_title: str) -> str:
    """Returns a feed's title without the words that its host puts in the title of every feed."""
    title = " ".join(feed_title.split())
    for pattern in _BOILERPLATE:
        if found := re.fullmatch(pattern, title, re.IGNORECASE):
            return found[1]
    return title


def advisory_key(title_or_id: str) -> str | None:
    """Returns the id of the Debian, Ubuntu or Gentoo advisory that the text starts with, or None.

    The id has one spelling, although Debian's feed leaves out the "-1" of a first revision, and
    Portage leaves out "GLSA".
    """
    found = re.match(_ADVISORY, title_or_id, re.IGNORECASE | re.ASCII)
    if not found:
        return None
    if found["glsa"]:
        return f"GLSA-{found['glsa']}"
    return f"{found['issuer'].upper()}-{int(found['number'])}-{int(found['revision'] or 1)}"

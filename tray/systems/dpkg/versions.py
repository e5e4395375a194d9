"""Orders versions as dpkg does, and tells whether an installed version lacks a fix.

A descendant that rebuilds a package adds its own mark to the version, which can sort anywhere:
Raspberry Pi's 2.36-9+rpt2+deb12u3 is above the fixed 2.36-9+deb12u7, and Mint's 119.0~linuxmint1
is below 119.0-1.
"""

import re
from functools import lru_cache
from typing import NamedTuple

_MARK = re.compile(
    r"(?:[+~]|(?<=\d))(?:rpt|rpi|raspbian|devuan|linuxmint|mint|lmde|pop|elementary|mx|pve|pmx)\d"
    r".*?(?=[+~]deb\d|$)"
    r"|\+(?!deb|nmu|b\d|dfsg|ds\d)[a-z]+\d+(?=[+~]deb\d+u\d+$)"
)
# Ubuntu's 1ubuntu2.fips.7 is built from 1ubuntu2.7, yet sorts above 1ubuntu2.15.
_FIPS = re.compile(r"(?i)\.fips(?=\.\d)|[+~.]fips[\d.]*")
_RELEASE_MARK = re.compile(r"(deb|bpo)(\d+)")
_NEW_UPSTREAM = re.compile(r"0.*|1(?:~.*)?")  # a revision that patches nothing
_UPSTREAM = re.compile(r"[0-9a-z.]*(?:~[0-9a-z.]+)?")


class Fix(NamedTuple):
    """Says that `subject` is vulnerable below `version`, or at every version if that is None.

    A subject is a source package on Debian, and a binary one on Ubuntu. `pro_service` is the part
    of Ubuntu Pro that has the fix. If `only` is set, the fix concerns only that installed version.
    """

    subject: str
    version: str | None
    pro_service: str = ""
    only: str = ""


@lru_cache(maxsize=4096)  # the packages of one source all ask the same question
def compare(one: str, other: str) -> int:
    """Compares two versions: negative if `one` is older, zero if equal, positive if newer.

    Raises ValueError if they can't be ordered.
    """
    from univers.debian import compare_versions  # a heavy library that few trays need

    return 0 if one == other else int(compare_versions(one, other))  # type: ignore[no-untyped-call]


def release_mark(version: str) -> tuple[str, int] | None:
    """Returns the Debian release that a version is marked with, such as ("deb", 12), or None.

    The last mark counts: +deb13u1~deb12u1 was rebuilt for Debian 12.
    """
    marks = _RELEASE_MARK.findall(version)
    return (marks[-1][0], int(marks[-1][1])) if marks else None


def needs_pro(version: str | None) -> bool:
    return bool(re.search(r"(?<![a-z])esm(?![a-z])", version or ""))


def is_rebuild(version: str) -> bool:
    return bool(_MARK.search(version))


def original(version: str) -> str:
    """Returns the version that a derivative's rebuild was made from."""
    return _MARK.sub("", version)


@lru_cache(maxsize=8192)
def lacks(installed: str, fixed: str | None) -> bool:
    """Whether the installed version lacks the fix in `fixed`. It always does if `fixed` is None.

    Raises ValueError if a version can't be ordered.
    """
    if fixed is None:
        return True
    if _FIPS.search(fixed) and not _FIPS.search(installed):
        return False  # it fixes only the FIPS build
    if not _FIPS.search(fixed):
        installed = _FIPS.sub("", installed)
    if not is_rebuild(installed) or is_rebuild(fixed):
        return compare(installed, fixed) < 0
    # A descendant may raise the epoch, to win over Debian's package.
    installed, fixed = (version.split(":", 1)[-1] for version in (original(installed), fixed))
    if "-" in installed or "-" not in fixed:
        return compare(installed, fixed) < 0
    # It was packaged afresh, and shares only the upstream version with Debian's.
    upstream, _, revision = fixed.rpartition("-")
    order = compare(*(_UPSTREAM.findall(version)[0] for version in (installed, upstream)))
    return order < 0 or (order == 0 and not _NEW_UPSTREAM.fullmatch(revision))

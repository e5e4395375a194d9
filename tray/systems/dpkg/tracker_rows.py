"""Decides, with no I/O, what one row of Debian's per-release file means for an installed version.

A row's other versions mix the fixes of every release with the later versions of those releases.
debsecan takes only the listed ones as fixed, so to it a newer version is vulnerable again. Here,
any version at or above a fix is fixed too, but only if that fix is this release's own.
"""

import re
from collections.abc import Collection, Iterable
from functools import cmp_to_key, lru_cache
from typing import NamedTuple

from tray.systems.dpkg.versions import compare, lacks, original, release_mark

_UNDETERMINED, _NEVER_AFFECTED = "undetermined", "0"
_SERIES = re.compile(r"\d*(?:\.\d+)?")
_KERNEL = re.compile(r"linux(?:-[\d.]+)?")


class TrackerRow(NamedTuple):
    """What Debian's per-release file says about one flaw in one package.

    `unstable` is the version that fixed it in unstable, and `others` lists other fixed versions.
    """

    package: str
    is_fixed_here: bool
    unstable: str
    others: str


class VersionVerdict(NamedTuple):
    """Says whether a version is vulnerable, and which version fixes it if that is known."""

    is_vulnerable: bool
    fixed: str | None = None


_SAFE = VersionVerdict(False)


@lru_cache(maxsize=4096)  # the rows of one package repeat the same few lists
def judged(
    installed: str, row: TrackerRow, release: str, offered: frozenset[str]
) -> VersionVerdict:
    """Returns whether the installed version has the row's flaw, and which version fixes it.

    `offered` are the versions that apt has for this release. Raises ValueError if a version can't
    be ordered.
    """
    unstable = [row.unstable] if row.unstable not in ("", _UNDETERMINED) else []
    if unstable and not lacks(installed, row.unstable):
        return _SAFE
    words = row.others.split()
    listed = [each for each in words if each not in (_UNDETERMINED, _NEVER_AFFECTED)]
    is_listed = installed in listed or original(installed) in listed
    own = [each for each in listed if _is_own(each, installed, row.package, release)]
    if not all(lacks(installed, each) for each in own):
        return _SAFE
    if own:
        # Two releases may have begun with the same version, and only the other be unaffected.
        is_safe = is_listed and _NEVER_AFFECTED not in words
        return (
            _SAFE if is_safe else VersionVerdict(True, _lowest(own) if row.is_fixed_here else None)
        )
    if is_listed:
        return _SAFE
    if not row.is_fixed_here or _UNDETERMINED in words:
        return VersionVerdict(True)
    return _by_unmarked(installed, [v for v in listed if not release_mark(v)], unstable, offered)


def judged_when_rolling(
    installed: str, row: TrackerRow, release: str, offered: frozenset[str], *, is_unstable: bool
) -> VersionVerdict:
    """Judges the installed version on testing or unstable, where `is_fixed_here` says nothing.

    Testing has a fix only once apt offers it, since the fix may stay in unstable for months.
    """
    if not judged(installed, row._replace(is_fixed_here=False), release, offered).is_vulnerable:
        return _SAFE
    unstable = [row.unstable] if row.unstable not in ("", _UNDETERMINED) else []
    own = [each for each in row.others.split() if release_mark(each) and each in offered]
    fixes = [v for v in unstable if is_unstable or any(not lacks(each, v) for each in offered)]
    return VersionVerdict(True, _lowest(fixes + [each for each in own if lacks(installed, each)]))


def _is_own(version: str, installed: str, package: str, release: str) -> bool:
    """Whether a fixed version belongs to this release, going by a mark such as deb12.

    The kernel's versions have no mark and go by their series, since no two releases share one.
    """
    if mark := release_mark(version):
        return (mark[0], str(mark[1])) == ("deb", release)
    return bool(_KERNEL.fullmatch(package)) and _series(version) == _series(installed)


def _by_unmarked(
    installed: str, listed: list[str], unstable: list[str], offered: Collection[str]
) -> VersionVerdict:
    """Judges a row where this release has a fix, but no mark such as deb12 shows which version."""
    above = [each for each in listed if lacks(installed, each)]
    within_reach = [v for v in above + unstable if any(not lacks(each, v) for each in offered)]
    if within_reach:
        return VersionVerdict(True, _lowest(within_reach))
    alike = [each for each in listed if _series(each) == _series(installed)]
    alike_above = [each for each in alike if each in above]
    # With nothing newer in apt's lists, the versions above are those of later releases.
    if len(alike_above) < len(alike) and (offered or not alike_above):
        return _SAFE
    return VersionVerdict(True, _lowest(alike_above or above + unstable))


def _lowest(versions: Iterable[str]) -> str | None:
    return min(versions, key=cmp_to_key(compare), default=None)


@lru_cache(maxsize=4096)
def _series(version: str) -> str:
    """Returns the major and minor numbers, without the epoch, which a rebuild may have raised."""
    return str(_SERIES.findall(version.split(":", 1)[-1])[0])

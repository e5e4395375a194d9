"""The file that Debian's security tracker makes for one release, and that debsecan reads.

After `VERSION 1` come three sections, with an empty line between them:

    CVE-2023-1393,,A flaw was found in X.Org Server ...           a flaw; its place is its index
    xorg-server,31415,S ?F,2:21.1.7-2,2:1.20.11-1+deb11u6         a package that has that flaw
    xorg-server,xserver-common xvfb                               a source and its binaries

A package's row has four flags (Source or Binary, urgency, Remote, Fixed in this release), the
version that fixed it in unstable, and other versions that are fixed, of any release.
"""

import io
import re
from collections.abc import Callable, Collection, Generator, Iterable, Iterator
from contextlib import closing
from datetime import UTC, datetime
from functools import cmp_to_key, lru_cache, partial
from itertools import chain, takewhile
from pathlib import Path
from typing import NamedTuple

from tray.errors import UnreadableError
from tray.findings import Advisory, CveFact
from tray.problem import Problem
from tray.systems.dpkg.fixes import Fix, lacks, original
from tray.systems.dpkg.versions import compare
from tray.systems.interface import Entry, Survey
from tray.systems.unpacking import unpacked
from tray.text import one_line

KIND = "tracker"
BINARY = "binary "  # begins a subject that is a binary package
MAX_LINE = 2**20
_PIECE = 2**18
_FLAW = re.compile(r"(?m)^(?:CVE-(\d{4})-|[A-Z]+-)[\w-]+,[^,\n]*,", re.ASCII)
_ROW = re.compile(r"(?m)^([^\s,]+),(\d{1,9}),([SB])([ LMH])([R? ])([F ]),([^\s,]*),(.*)", re.ASCII)
_BINARIES = re.compile(r"(?m)^[^\s,]+,[^,\n]*$")
_EMPTY_LINE = re.compile(r"\n(?=\n)")
_FLAWS, _ROWS, _SOURCES = range(3)
_SERIES = re.compile(r"\d*(?:\.\d+)?")
_OF_A_RELEASE = re.compile(r"(?:deb|bpo)\d")
_URGENCIES = {" ": "", "L": "low", "M": "medium", "H": "high"}
_ENOUGH_TO_DATE = 1000  # flaws; among fewer, the latest year says little
_ORDER = cmp_to_key(compare)


class _Hit(NamedTuple):
    """`fixes` is None if a version in its row can't be ordered."""

    flaw: int
    urgency: str
    is_remote: bool
    fixes: list[Fix] | None


def is_tracker_file(path: Path) -> bool:
    with unpacked(path) as file:
        return file.read(64).removeprefix(b"\xef\xbb\xbf").startswith(b"VERSION ")


def read_tracker_file(
    path: Path, release: str, survey: Survey, versions_of: Callable[[str], Collection[str]]
) -> Iterator[Entry[Fix]]:
    """`release` is its number. `versions_of` gives a subject's installed versions.

    The flaws come first, and few are needed. So they are read again once the rows are known.
    """
    years, hits, sections = set[str](), list[_Hit](), set[int]()
    for section, lines in _pieces(path):
        found = (_FLAW, _ROW, _BINARIES)[min(section, _SOURCES)].findall(lines)
        if len(found) != lines.count("\n") + bool(lines) or (lines and section > _SOURCES):
            raise UnreadableError(Problem("advisories-foreign"))
        if section == _FLAWS:
            years.update(found)
            survey.entries += len(found)
        elif section == _ROWS:
            hits += _hits(found, release, survey.entries, versions_of)
        sections.add(section)
    if _SOURCES not in sections:
        raise UnreadableError(Problem("advisories-damaged"))
    survey.kinds, survey.is_undated = {KIND}, True
    survey.newest = _latest_day(years if survey.entries >= _ENOUGH_TO_DATE else (), survey.now)
    flaws = _flaws_numbered(path, {hit.flaw for hit in hits})
    for flaw, urgency, is_remote, fixes in hits:
        name, _flags, description = flaws[flaw].split(",", 2)
        rated = partial(Advisory, "", "", None, "", "", _URGENCIES[urgency], (name,))
        facts = partial(_facts, name, description, is_remote)
        yield Entry("" if fixes else name, fixes, rated, facts=facts)


def _pieces(path: Path) -> Generator[tuple[int, str], None, None]:
    """Whole lines, many at a time, with the number of their section."""
    with unpacked(path) as file, io.TextIOWrapper(file, "utf-8-sig", errors="replace") as text:
        if text.readline(_PIECE).strip() != "VERSION 1":
            raise UnreadableError(Problem("advisories-foreign"))
        section = _FLAWS
        while piece := text.read(_PIECE):
            piece += (rest := text.readline(MAX_LINE))
            if len(rest) == MAX_LINE:
                raise UnreadableError(Problem("advisory-too-large", limit=MAX_LINE))
            for position, lines in enumerate(_EMPTY_LINE.split(f"\n{piece}")):
                section += bool(position)
                yield section, lines.strip("\n")


def _flaws_numbered(path: Path, numbers: Collection[int]) -> dict[int, str]:
    with closing(_pieces(path)) as pieces:
        first = takewhile(lambda piece: piece[0] == _FLAWS, pieces)
        lines = chain.from_iterable(lines.split("\n") for _, lines in first if lines)
        return {number: line for number, line in enumerate(lines) if number in numbers}


def _latest_day(years: Iterable[str], now: datetime) -> datetime:
    """The file has no date, but it can't be newer than the year of its newest CVE."""
    last = max(
        (int(year) for year in years if year and 0 < int(year) <= now.year), default=now.year
    )
    return min(datetime(last, 12, 31, tzinfo=UTC), now)


def _hits(
    rows: list[tuple[str, ...]],
    release: str,
    flaws: int,
    versions_of: Callable[[str], Collection[str]],
) -> Iterator[_Hit]:
    for package, flaw, kind, urgency, reach, is_fixed, unstable, others in rows:
        if int(flaw) >= flaws:
            raise UnreadableError(Problem("advisories-foreign"))
        subject, fixes = BINARY + package if kind == "B" else package, []
        try:
            for installed in versions_of(subject):
                if unstable and not lacks(installed, unstable):
                    continue
                is_safe, own = _judged(installed, others, release)
                if not is_safe:
                    fixed = own or unstable or _lowest_above(installed, others)
                    fixes.append(Fix(subject, fixed if is_fixed == "F" else None, only=installed))
        except ValueError:
            yield _Hit(int(flaw), urgency, reach == "R", None)
        else:
            if fixes:
                yield _Hit(int(flaw), urgency, reach == "R", fixes)


@lru_cache(maxsize=4096)  # the rows of one package repeat the same few lists
def _judged(installed: str, others: str, release: str) -> tuple[bool, str | None]:
    """Whether it is fixed, and else this release's lowest version that is.

    debsecan takes only the listed versions as fixed, so to it a newer one is vulnerable again.
    Here, any at or above a listed version of this release is fixed too.
    """
    listed, base = others.split(), original(installed)
    if base in listed or installed in listed:
        return True, None
    series, mark = _series(base), f"deb{release}u"
    own = [
        version
        for version in listed
        if mark in version or (not _OF_A_RELEASE.search(version) and _series(version) == series)
    ]
    if not all(lacks(installed, version) for version in own):
        return True, None
    return False, min(own, key=_ORDER, default=None)


def _lowest_above(installed: str, others: str) -> str | None:
    return min(
        (each for each in others.split() if lacks(installed, each)), key=_ORDER, default=None
    )


def _series(version: str) -> str:
    """The major and minor numbers, without the epoch, which a rebuild may have raised."""
    return str(_SERIES.findall(version.split(":", 1)[-1])[0])


def _facts(name: str, description: str, is_remote: bool) -> Iterator[CveFact]:
    if description or is_remote:
        yield CveFact(name, one_line(description), is_remote=is_remote)

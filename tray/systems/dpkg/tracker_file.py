"""Reads the file that Debian's security tracker makes for one release, and that debsecan uses.

After `VERSION 1` come three sections, with an empty line between them:

    CVE-2023-1393,,A flaw was found in X.Org Server ...           a flaw; its place is its index
    xorg-server,31415,S ?F,2:21.1.7-2,2:1.20.11-1+deb11u6         a package that has that flaw
    xorg-server,xserver-common xvfb                               a source and its binaries

A package's row has four flags (Source or Binary, urgency, Remote, Fixed in this release), the
version that fixed it in unstable, and other versions that are fixed, of any release. Each flag may
be a space. A version may be `undetermined`, or `0` for a release that was never affected.
"""

import io
import re
from collections.abc import Callable, Collection, Generator, Iterable, Iterator, Sequence
from contextlib import closing
from datetime import UTC, datetime
from functools import cache, partial
from itertools import chain, groupby, takewhile
from operator import itemgetter
from pathlib import Path
from typing import NamedTuple, Protocol

from tray.base.errors import UnreadableError
from tray.base.text import one_line
from tray.i18n.problem import Problem
from tray.model.findings import NO_ADVISORY, CveFact
from tray.systems.dpkg.tracker_rows import TrackerRow, VersionVerdict
from tray.systems.dpkg.versions import Fix
from tray.systems.interface import (
    AdvisoryEntry,
    AdvisoryMention,
    DataFileStats,
    FileFormat,
    NamedPackage,
    Record,
)
from tray.systems.unpacking import unpacked

KIND = "tracker"
BINARY = "binary "  # begins a subject that is a binary package
MAX_LINE = 2**20
_PIECE = 2**18
_FLAW = re.compile(r"([A-Z]+-[\w-]+),[^,]*,(.*)", re.ASCII)
_ROW = re.compile(r"(\d{1,9}),([^,])([^,])([^,])([^,]),([^\s,]*),(.*)", re.ASCII)
_PACKAGE = re.compile(r"(?m)^([^\s,]+),?(.*)")
_EMPTY_LINE = re.compile(r"\n(?=\n)")
_FLAWS, _ROWS, _SOURCES = range(3)
_URGENCIES = {"L": "low", "M": "medium", "H": "high"}
_ENOUGH_TO_DATE = 1000  # flaws; among fewer, the latest year says little


class _Hit(NamedTuple):
    """A row about an installed package. `fixes` is None if the row can't be understood."""

    package: str
    flaw: int = -1
    urgency: str = ""
    is_remote: bool = False
    fixes: list[Fix] | None = None


class InstalledVersions(Protocol):
    """Tells the file's reader which versions are installed and offered, and judges each row."""

    def versions_of(self, subject: str) -> Collection[str]: ...

    def offered_versions(self, subject: str) -> frozenset[str]: ...

    def judge(self, version: str, row: TrackerRow, offered: frozenset[str]) -> VersionVerdict: ...


def is_tracker_file(path: Path) -> bool:
    with unpacked(path) as file:
        return file.read(64).removeprefix(b"\xef\xbb\xbf").startswith(b"VERSION ")


def read_tracker_file(
    path: Path, stats: DataFileStats, installed: InstalledVersions
) -> Iterator[Record[Fix]]:
    """Yields what the file says about the installed packages.

    The file lists the flaws first, and few of their descriptions are needed. So that section is
    read again once the rows are known.
    """
    names, hits, sections = list[str](), list[_Hit](), set[int]()
    offered = cache(installed.offered_versions)  # a package may have thousands of rows
    for section, lines in _pieces(path):
        if section == _FLAWS and lines:
            names += [line.partition(",")[0] for line in lines.split("\n")]
        elif section == _ROWS:
            for package, group in groupby(_PACKAGE.findall(lines), key=itemgetter(0)):
                rows = [rest for _package, rest in group]
                yield _mention(package, rows, names)
                if installed.versions_of(package) or installed.versions_of(BINARY + package):
                    for rest in rows:
                        hits += _hits(package, rest, installed, offered)
        sections.add(section)
    years = {name[4:8] for name in names if name.startswith("CVE-") and name[4:8].isdecimal()}
    if _SOURCES not in sections:
        raise UnreadableError(Problem("advisories-damaged"))
    if names and not years:
        raise UnreadableError(Problem("advisories-foreign"))
    stats.format = FileFormat(is_undated=True, has_end_mark=False, is_daily=True)
    stats.entries, stats.kinds = len(names), {KIND}
    stats.newest = _latest_day(years if stats.entries >= _ENOUGH_TO_DATE else (), stats.now)
    flaws = _flaws_numbered(path, {hit.flaw for hit in hits})
    for package, number, urgency, is_remote, fixes in hits:
        flaw = _FLAW.fullmatch(flaws.get(number, ""))
        name, description = flaw.groups() if flaw else (one_line(package, 80), "")
        rated = partial(NO_ADVISORY._replace, rating=_URGENCIES.get(urgency, ""), cves=(name,))
        facts = partial(_facts, name, description, is_remote)
        yield (
            AdvisoryEntry("", fixes, rated, facts=facts)
            if flaw and fixes
            else AdvisoryEntry(name, None, rated)
        )


def _mention(package: str, rows: Iterable[str], flaws: Sequence[str]) -> AdvisoryMention:
    """Returns the record that links a package to the flaws in its rows.

    The file mixes the fixes of all releases, so no fixed version is given.
    """
    numbers = (row[:10].partition(",")[0] for row in rows)
    known = [flaws[n] for n in map(int, filter(str.isdecimal, numbers)) if n < len(flaws)]
    source = re.sub(r"^linux-[\d.]+$", "linux", package)
    return AdvisoryMention(known, [NamedPackage(source, is_source=True)])


def _pieces(path: Path) -> Generator[tuple[int, str], None, None]:
    """Yields the file in blocks of whole lines, each with the number of its section."""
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
    """Returns the latest day on which the file can have been made.

    The file has no date, but it can't be newer than the year of its newest CVE.
    """
    last = max(
        (int(year) for year in years if year and 0 < int(year) <= now.year), default=now.year
    )
    return min(datetime(last, 12, 31, tzinfo=UTC), now)


def _hits(
    package: str,
    rest: str,
    installed: InstalledVersions,
    offered: Callable[[str], frozenset[str]],
) -> Iterator[_Hit]:
    if not (fields := _ROW.fullmatch(rest)):
        yield _Hit(package)
        return
    flaw, kind, urgency, reach, is_fixed, unstable, others = fields.groups()
    # The kind is a space where the tracker does not know the package.
    is_binary = kind == "B" or (kind != "S" and not installed.versions_of(package))
    subject, fixes = BINARY + package if is_binary else package, []
    row = TrackerRow(package, is_fixed == "F", unstable, others)
    try:
        for version in installed.versions_of(subject):
            answer = installed.judge(version, row, offered(subject))
            if answer.is_vulnerable:
                fixes.append(Fix(subject, answer.fixed, only=version))
    except ValueError:
        yield _Hit(package, int(flaw))
    else:
        if fixes:
            yield _Hit(package, int(flaw), urgency, reach == "R", fixes)


def _facts(name: str, description: str, is_remote: bool) -> Iterator[CveFact]:
    if description or is_remote:
        yield CveFact(name, one_line(description), is_remote=is_remote)

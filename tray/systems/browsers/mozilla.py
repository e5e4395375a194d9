"""Matches Mozilla's advisories against the installed builds of Firefox and Thunderbird."""

import re
from collections import Counter
from collections.abc import Iterator, Sequence
from datetime import datetime, timedelta
from functools import partial
from pathlib import Path
from typing import Any, NamedTuple

from tray.i18n.problem import Problem
from tray.model.findings import Advisory, CveFact, Finding, Obstacle
from tray.model.inventory import UncheckedPackage, WaitingUpgrade
from tray.model.plans import CHECK_AGAIN
from tray.systems.becoming_root import cure
from tray.systems.browsers.matcher import Browser, BrowserMatcher
from tray.systems.browsers.mozilla_archive import FixedIn, MozillaAdvisory, read_archive
from tray.systems.browsers.names import is_mozillas, program_of
from tray.systems.fields import described
from tray.systems.interface import (
    AdvisoryEntry,
    Caveat,
    CoverageNote,
    DataFileStats,
    FileFormat,
    NamedPackage,
    PackageManager,
    ReadInstalled,
    Record,
    ScanSummary,
    VulnerablePackage,
)

FRESH_FOR = timedelta(days=60)
# A living ESR line can go without an advisory for one scheduled release, if no flaw applies.
_MOST_MISSED_RELEASES = 1
_ESR_LONGEST_SILENCE = timedelta(days=45)
_RELEASE = re.compile(
    r"(?:\d+:)?(\d{1,4}(?:\.\d{1,4}){1,2}+)(?![~_]?(?:(?:a|b|rc)\d|beta|alpha)|\d)"
)
_PREVIEW = re.compile("(?i)beta|nightly|dev|trunk|next|daily")
_IMPACTS = ("low", "moderate", "high", "critical")


class _Build(NamedTuple):
    program: str
    numbers: tuple[int, ...]
    is_esr: bool

    def is_on_line_of(self, fix: FixedIn) -> bool:
        is_same_kind = (fix.product.lower(), fix.is_esr) == (self.program, self.is_esr)
        return is_same_kind and (not self.is_esr or _numbers(fix.version)[0] == self.numbers[0])


class _Release(NamedTuple):
    program: str
    line: int
    minor: int
    is_esr: bool
    day: datetime


class MozillaMatcher(BrowserMatcher[FixedIn]):
    def __init__(self, managers: Sequence[PackageManager[Any]], read: ReadInstalled) -> None:
        super().__init__(is_mozillas, managers, read)
        self._managers, self._root = {manager.id: manager for manager in managers}, read.root
        self._builds = [(each, build) for each in self.browsers if (build := _build_of(each))]
        self._releases: dict[Path, list[_Release]] = {}

    def records(self, path: Path, stats: DataFileStats) -> Iterator[Record[FixedIn]]:
        advisories, extract = read_archive(path)
        yield from filter(None, [extract])
        stats.format = FileFormat(is_daily=True)
        for advisory in advisories:
            stats.count(advisory.announced, "MFSA")
        self._releases[path] = [
            _Release(
                fix.product.lower(),
                _numbers(fix.version)[0],
                _numbers(fix.version)[1],
                fix.is_esr,
                day,
            )
            for each in advisories
            if (day := each.announced) and stats.is_past(day)
            for fix in each.fixed_in or ()
        ]
        # An old advisory that is unreadable is ignored: many later ones affect the same builds.
        recent = f"MFSA-{(stats.newest or stats.now).year - 1}"
        for advisory in advisories:
            yield AdvisoryEntry(
                advisory.id,
                advisory.fixed_in if advisory.id > recent else advisory.fixed_in or [],
                partial(_described, advisory),
                [flaw.cve for flaw in advisory.flaws if flaw.cve],
                facts=partial(_facts, advisory),
                ratings=[(flaw.cve, flaw.impact) for flaw in advisory.flaws],
            )

    def exposures(self, fix: FixedIn) -> list[VulnerablePackage]:
        return [
            _exposure(browser, fix.version)
            for browser, build in self._builds
            if build.is_on_line_of(fix) and build.numbers < _numbers(fix.version)
        ]

    def recheck(self, finding: Finding) -> list[VulnerablePackage] | None:
        same = self.same_as(finding)
        builds = [(browser, build) for browser, build in self._builds if browser in same]
        if not (same and finding.fixed and len(builds) == len(same)):
            return None
        fixed = _numbers(finding.fixed)
        return [_exposure(each, finding.fixed) for each, build in builds if build.numbers < fixed]

    def subjects(self, fix: FixedIn) -> list[NamedPackage]:
        """Returns the program that the fix names.

        The fixed version is given only if every installed build of the program is on the fix's
        release line: the regular one, or the same ESR.
        """
        builds = [build for _, build in self._builds if build.program == fix.product.lower()]
        is_of_all = all(build.is_on_line_of(fix) for build in builds)
        return [NamedPackage(fix.product.lower(), fix.version if is_of_all else None)]

    def caveats(self, scan: ScanSummary) -> Iterator[Caveat]:
        yield from self.without_repository()
        for browser in self.browsers:
            yield from self._unchecked(browser, scan)
            yield from self._waiting(browser, scan)
        if self.browsers:
            names = ", ".join(each.title for each in self.browsers)
            yield CoverageNote(Problem("covers-mozilla", names=names))

    def _unchecked(self, browser: Browser, scan: ScanSummary) -> Iterator[UncheckedPackage]:
        package, build = browser.package, _build_of(browser)
        newest = max(filter(None, (stats.newest for stats in scan.files.values())), default=None)
        if build is None:
            problem = Problem("not-a-release", package=package.title, version=package.version)
            yield package.unchecked(problem)
        elif not newest:
            yield package.unchecked(
                Problem("mozilla-missing", package=package.title), cure=CHECK_AGAIN
            )
        else:
            releases = [each for path in scan.files for each in self._releases[path]]
            if build.is_esr and _has_ended(build, releases):
                line = str(build.numbers[0])
                yield package.unchecked(Problem("esr-ended", package=package.title, line=line))
            old = Problem("mozilla-old", package=package.title, day=newest.date().isoformat())
            yield package.unchecked(old, newest + FRESH_FOR, CHECK_AGAIN)

    def _waiting(self, browser: Browser, scan: ScanSummary) -> Iterator[WaitingUpgrade]:
        """Yields the browser's waiting update, if no finding explains it.

        The package manager is asked as well as the advisories, since those may come late.
        """
        package, update = browser
        within_reach = (f for f in scan.findings if not f.obstacle or f.obstacle != update.beyond)
        found = ((finding.manager, finding.package) for finding in within_reach)
        if update.is_waiting and (package.manager, package.name) not in found:
            targets = filter(None, [browser.exposure(None).target])
            steps = self._managers[package.manager].upgrade_steps([*targets], only=True)
            remedy = None if update.obstacle is Obstacle.HELD else update.remedy
            version = update.version or f"after {package.version}"
            yield WaitingUpgrade(
                package.manager,
                package.name,
                package.source,
                version,
                cure(self._root, *steps) if steps else remedy,
                is_routine=update.is_routine,
            )


def _exposure(browser: Browser, fixed: str) -> VulnerablePackage:
    offered = _RELEASE.match(browser.update.version or "") if browser.update.beyond else None
    return browser.exposure(
        fixed, is_offered=not offered or _numbers(offered[1]) >= _numbers(fixed)
    )


def _has_ended(build: _Build, releases: Sequence[_Release]) -> bool:
    """Whether the build's ESR line has ended, because later lines get fixes and it does not."""
    line, own = build.numbers[0], [each for each in releases if each.program == build.program]
    later = [each for each in own if each.is_esr and each.line > line]
    last = max((each.day for each in own if each.is_esr and each.line == line), default=None)
    if not last:  # a new line gets its first advisory with the next regular release
        return bool(later) or any(each.line > line + _MOST_MISSED_RELEASES for each in own)
    if not later:
        return False
    shared = {(each.line, each.minor) for each in later if each.day <= last}
    missed = {(each.line, each.minor) for each in later} - shared
    most_missed = max(Counter(line for line, _minor in missed).values(), default=0)
    silence = max(each.day for each in later) - last
    return most_missed > _MOST_MISSED_RELEASES or silence > _ESR_LONGEST_SILENCE


def _build_of(browser: Browser) -> _Build | None:
    """Parses the browser's version. Returns None for a beta, a nightly or an unreadable one."""
    name, version = browser.package.name, browser.package.version
    if not (found := _RELEASE.match(version)) or _PREVIEW.search(name):
        return None
    numbers = _numbers(found[1])
    is_esr = "esr" in version or "-esr" in name or numbers[1] > 0
    return _Build(program_of(name), numbers, is_esr)


def _numbers(version: str) -> tuple[int, ...]:
    return (*map(int, version.split(".")), 0, 0)[:3]


def _described(advisory: MozillaAdvisory) -> Advisory:
    impacts = {flaw.impact for flaw in advisory.flaws}
    return described(
        advisory.id,
        title=advisory.title,
        url=f"https://www.mozilla.org/security/advisories/mfsa{advisory.id.removeprefix('MFSA-')}/",
        text=", ".join(flaw.cve for flaw in advisory.flaws if flaw.cve),
        cves=tuple(flaw.cve for flaw in advisory.flaws if flaw.cve),
        published=advisory.announced,
        rating=next((each for each in reversed(_IMPACTS) if each in impacts), ""),
    )


def _facts(advisory: MozillaAdvisory) -> list[CveFact]:
    return [CveFact(flaw.cve, flaw.title) for flaw in advisory.flaws if flaw.cve]

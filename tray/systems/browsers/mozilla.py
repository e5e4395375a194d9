"""Mozilla as a publisher, for Firefox and Thunderbird as a Snap, a Flatpak, or its own package."""

import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from datetime import datetime, timedelta
from functools import partial
from pathlib import Path
from typing import Any, NamedTuple

from tray.i18n.problem import Problem
from tray.model.findings import Advisory, CoverageGaps, CveFact, Finding, Unjudged
from tray.systems.browsers.matcher import Browser, BrowserMatcher
from tray.systems.browsers.mozilla_archive import FixedIn, MozillaAdvisory, read_archive
from tray.systems.fields import described
from tray.systems.interface import (
    DataFileStats,
    Download,
    Entry,
    Exposure,
    Inventories,
    Mention,
    PackageManager,
    ScanSummary,
)

MOZILLA = "mozilla"
ARCHIVE_URL = "https://github.com/mozilla/foundation-security-advisories/archive/HEAD.tar.gz"
FRESH_FOR = timedelta(days=60)
# Every ESR line gets a release in each cycle of four to six weeks.
_ESR_LONGEST_SILENCE = timedelta(days=45)
_PACKAGES = {
    "Firefox": "firefox firefox-esr firefox-beta firefox-nightly firefox-devedition"
    " org.mozilla.firefox",
    "Thunderbird": "thunderbird thunderbird-esr thunderbird-beta org.mozilla.Thunderbird"
    " org.mozilla.thunderbird org.mozilla.thunderbird_esr",
}
_PRODUCTS = {name: product for product, names in _PACKAGES.items() for name in names.split()}
_RELEASE = re.compile(r"(?:\d+:)?(\d{1,4}(?:\.\d{1,4}){1,2}+)(?!~?(?:a|b|rc)\d|~?beta|\d)")
_IMPACTS = ("low", "moderate", "high", "critical")


@dataclass(frozen=True)
class Mozilla:
    managers: Sequence[PackageManager[Any]]
    id = MOZILLA
    kind = None

    def release(self) -> None:
        return None

    def data(self) -> list[Download]:
        return [Download(ARCHIVE_URL, on_demand=True)]

    def matcher(self, inventories: Inventories) -> "MozillaMatcher":
        return MozillaMatcher(_PRODUCTS, self.managers, inventories)


class _Build(NamedTuple):
    numbers: tuple[int, ...]
    is_esr: bool

    def is_on_line_of(self, fix: FixedIn) -> bool:
        return fix.is_esr == self.is_esr and (
            not self.is_esr or _numbers(fix.version)[0] == self.numbers[0]
        )


class MozillaMatcher(BrowserMatcher[FixedIn]):
    def entries(self, path: Path, stats: DataFileStats) -> Iterator[Entry[FixedIn]]:
        advisories = read_archive(path, stats)
        stats.is_daily = True
        for advisory in advisories:
            stats.count(advisory.announced, "MFSA")
            for fix in (each for each in advisory.fixed_in or () if each.is_esr):
                stats.name(f"{fix.product} {_numbers(fix.version)[0]}", advisory.announced)
        # A program that an older advisory could concern is hit by many later ones.
        recent = f"MFSA-{(stats.newest or stats.now).year - 1}"
        for advisory in advisories:
            fixes = advisory.fixed_in if advisory.id > recent else advisory.fixed_in or []
            describe, facts = partial(_described, advisory), partial(_facts, advisory)
            ratings = [(flaw.cve, flaw.impact) for flaw in advisory.flaws]
            yield Entry(advisory.id, fixes, describe, facts=facts, ratings=ratings)

    def exposures(self, fix: FixedIn) -> list[Exposure]:
        return [
            browser.exposure(fix.version)
            for browser, build in self._on_line_of(fix)
            if build.numbers < _numbers(fix.version)
        ]

    def recheck(self, finding: Finding) -> list[Exposure]:
        builds = ((each, _build_of(each)) for each in self.same_as(finding))
        fixed = _numbers(finding.fixed or "0")
        return [
            each.exposure(finding.fixed)
            for each, build in builds
            if build and build.numbers < fixed
        ]

    def subjects(self, fix: FixedIn) -> list[Mention]:
        """A program on another line is named too, so that it is never taken for not installed."""
        own = [browser for browser, _build in self._on_line_of(fix)]
        packages = [(b.package, b in own) for b in self.browsers if b.product == fix.product]
        found = [
            Mention(
                p.manager, p.name, fix.product.lower(), p.version, fix.version if is_own else None
            )
            for p, is_own in packages
        ]
        return found or [Mention("", fix.product.lower(), fix.product.lower(), None, fix.version)]

    def gaps(self, scan: ScanSummary) -> CoverageGaps:
        if not self.browsers:
            return CoverageGaps()
        unjudged = (gap for browser in self.browsers for gap in _gaps_of(browser, scan.files))
        note = Problem("covers-mozilla", names=", ".join(each.title for each in self.browsers))
        return CoverageGaps(
            unjudged=(*self.without_repository(), *unjudged), notes=(note,), wanted=(MOZILLA,)
        )

    def _on_line_of(self, fix: FixedIn) -> Iterator[tuple[Browser, _Build]]:
        for browser in (each for each in self.browsers if each.product == fix.product):
            if (build := _build_of(browser)) and build.is_on_line_of(fix):
                yield browser, build


def find_mozilla(managers: Sequence[PackageManager[Any]]) -> Mozilla:
    return Mozilla(managers)


def _gaps_of(browser: Browser, files: Sequence[DataFileStats]) -> Iterator[Unjudged]:
    title, build = browser.title, _build_of(browser)
    if build is None:
        problem = Problem("not-a-release", package=title, version=browser.package.version)
        yield browser.unjudged(problem)
    elif not (files and (newest := files[0].newest)):
        yield browser.unjudged(Problem("mozilla-missing", package=title))
    else:
        if build.is_esr and _has_ended(browser.product, build.numbers[0], files[0].last_named):
            yield browser.unjudged(Problem("esr-ended", package=title, line=str(build.numbers[0])))
        old = Problem("mozilla-old", package=title, day=newest.date().isoformat())
        yield browser.unjudged(old, since=newest + FRESH_FOR)


def _has_ended(product: str, line: int, last_named: dict[str, datetime]) -> bool:
    """Whether a later line has gone on getting fixes without it."""
    lines = {int(n.split()[1]): day for n, day in last_named.items() if n.startswith(product)}
    later = max((day for other, day in lines.items() if other > line), default=None)
    return bool(later and (line not in lines or later - lines[line] > _ESR_LONGEST_SILENCE))


def _build_of(browser: Browser) -> _Build | None:
    """None for a beta, a nightly, or a version that can't be read."""
    name, version = browser.package.name, browser.package.version
    if not (found := _RELEASE.match(version)) or re.search("beta|nightly|devedition", name):
        return None
    numbers = _numbers(found[1])
    return _Build(numbers, "esr" in version or name.endswith("-esr") or numbers[1] > 0)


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

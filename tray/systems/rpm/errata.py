"""An rpm distribution as a publisher: the `updateinfo` files in its package manager's cache.

Fedora lists only each package's latest update, so a bugfix takes the place of a security update.
An update is trusted only if we have watched its package without a break since it was up to date.
"""

import os
from collections.abc import Iterable, Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass
from datetime import datetime, timedelta
from pathlib import Path

from tray.base.text import one_line
from tray.i18n.problem import Problem
from tray.model.findings import Finding, Obstacle
from tray.model.inventory import Doubt, WaitingUpgrade
from tray.model.notices import SourceKind
from tray.model.plans import Cure, StepPhase
from tray.systems.becoming_root import cure
from tray.systems.fields import parse_day
from tray.systems.interface import (
    BuildOrigin,
    Caveat,
    DataFile,
    DataFileStats,
    InstalledPackage,
    Matcher,
    NamedPackage,
    Publisher,
    ReadInstalled,
    Record,
    Release,
    ScanSummary,
    VulnerablePackage,
)
from tray.systems.rpm import RPM
from tray.systems.rpm.caches import is_repository
from tray.systems.rpm.families import RequiredRepository, major_release, step
from tray.systems.rpm.fixes import Build, RpmFix, compare
from tray.systems.rpm.installed import ERRATA, InstalledRpms
from tray.systems.rpm.manager import Rpm
from tray.systems.rpm.settings import settings_of
from tray.systems.rpm.updateinfo import read_updateinfo

LONGEST_GAP = timedelta(days=7)


def waiting_updates(
    updates: Iterable[VulnerablePackage],
    scan: ScanSummary,
    lists_from: datetime | None,
    upgrade: Cure,
) -> Iterator[WaitingUpgrade]:
    """Yields the waiting non-security updates, marking as suspect any that may hide a fix.

    `lists_from` is the date of the cache that this scan has read.
    """
    waiting, updaters = (
        (scan.earlier.coverage.waiting, scan.earlier.updaters) if scan.earlier else ((), ())
    )
    before = {each.package: each for each in waiting if each.manager == RPM}
    since = next((each.lists_from for each in updaters if each.manager == RPM), None)
    # With no new cache, an update can only appear because an old package was installed.
    was_watched = bool(since and lists_from and timedelta() < lists_from - since <= LONGEST_GAP)
    with_findings = {finding.package for finding in scan.findings}
    for name, update in sorted(_latest(updates).items()):
        version, known = update.fixed or "", before.get(name)
        if known and known.version == version:
            suspect = known.suspect
        else:
            still_lacks = known and known.suspect and compare(update.installed, known.version) < 0
            suspect = bool(still_lacks) or not was_watched
        installs = None if update.obstacle else upgrade
        yield WaitingUpgrade(
            update.manager, name, update.source, version, installs, name in with_findings, suspect
        )


def _latest(updates: Iterable[VulnerablePackage]) -> dict[str, VulnerablePackage]:
    """Returns the newest update of each package, except those that only need a restart.

    An update of several packages goes on listing a build that a later update has replaced.
    """
    latest: dict[str, VulnerablePackage] = {}
    for update in (each for each in updates if each.obstacle is not Obstacle.NEEDS_RESTART):
        other = latest.setdefault(update.package, update)
        if compare(update.fixed or "", other.fixed or "") > 0:
            latest[update.package] = update
    return latest


@dataclass(frozen=True)
class Errata(Publisher):
    """The publisher for an rpm distribution's advisories, read from cached `updateinfo` files."""

    managers: tuple[Rpm]

    id = ERRATA
    mirror_key = "urls"
    kind = SourceKind.ADVISORIES

    def release(self) -> Release:
        installation, family = self.managers[0].installation, self.managers[0].family
        name, major = installation.name, major_release(installation)
        known = family.ends.get(installation.version) or family.ends.get(major)
        if end := parse_day(installation.os_release.get("SUPPORT_END")) or parse_day(known):
            return Release(name, RPM, end)
        has_ended = major.isdecimal() and int(major) < family.oldest
        return Release(
            name,
            RPM,
            doubt=Problem("release-ended" if has_ended else "release-unknown", system=name),
        )

    def data(self) -> list[DataFile]:
        return self.managers[0].errata_files()

    def matcher(self, read: ReadInstalled) -> "ErrataMatcher":
        return ErrataMatcher(self.managers[0], read(self.managers[0]), self.data())


class ErrataMatcher(Matcher[RpmFix]):
    """Matches the fixes in `updateinfo` files against the installed packages."""

    def __init__(self, rpm: Rpm, installed: InstalledRpms, files: Sequence[DataFile]) -> None:
        self._rpm, self._installed, self._files = rpm, installed, files
        self._settings = settings_of(rpm.installation.root)
        self._own = [file.origin for file in files if file.required_for_clear]
        self._other_updates: list[VulnerablePackage] = []

    def records(self, path: Path, stats: DataFileStats) -> Iterator[Record[RpmFix]]:
        repository = next((file.origin for file in self._files if file.path == path), "")
        may_hide_fixes = self._rpm.family.lists_only_latest and repository in ("", *self._own)
        note_other, release = (
            self._note if may_hide_fixes else None,
            major_release(self._rpm.installation),
        )
        return read_updateinfo(path, stats, repository, release, note_other)

    def speaks_for(self, package: InstalledPackage) -> bool:
        return package.manager == RPM and package.builder is BuildOrigin.DISTRIBUTION

    def successors(
        self, finding: Finding, named: Sequence[InstalledPackage]
    ) -> Sequence[InstalledPackage]:
        return [
            self._installed.described[b] for b in self._installed.judged_builds(finding.package)
        ]

    def exposures(self, fix: RpmFix) -> list[VulnerablePackage]:
        return self._installed.exposures(fix, self._own)

    def recheck(self, finding: Finding) -> list[VulnerablePackage]:
        installed = self._installed.builds.get(finding.package, ())
        builds = [Build(finding.fixed or "0", each.architecture, each.stream) for each in installed]
        return self.exposures(RpmFix(finding.package, builds, finding.origin))

    def subjects(self, fix: RpmFix) -> list[NamedPackage]:
        fixed = fix.builds[0].version if len({each.version for each in fix.builds}) == 1 else None
        is_kernel = fix.name in ("kernel", "kernel-default")
        return [NamedPackage("kernel" if is_kernel else fix.name, fixed, is_source=is_kernel)]

    def caveats(self, scan: ScanSummary) -> Iterator[Caveat]:
        yield from (*map(Doubt, self._missing_parts()), *self._duplicates())
        names = [each.package for each in self._other_updates]
        upgrade = cure(self._rpm.installation.root, *self._rpm.upgrade_steps(names, only=False))
        lists_from = self._installed.updater and self._installed.updater.lists_from
        yield from waiting_updates(self._other_updates, scan, lists_from, upgrade)

    def _note(self, update: RpmFix) -> None:
        with suppress(ValueError):
            self._other_updates += self.exposures(update)

    def _missing_parts(self) -> Iterator[Problem]:
        family = self._rpm.family

        def is_among(names: Iterable[str], part: RequiredRepository) -> bool:
            return any(is_repository(name, part.pattern, self._settings) for name in names)

        # A relative may have one repository for everything. With none at all, the verdict says so.
        is_split = family.is_suse or any(is_among(self._own, part) for part in family.parts)
        for part in family.parts if self._own and is_split else ():
            is_needed = any(map(part.supplies, self._installed.rpms))
            is_defined = is_among(self._settings.repositories, part)
            if (is_needed or is_defined) and not is_among(self._own, part):
                yield Problem("repository-missing", repository=part.title)

    def _duplicates(self) -> Iterator[Doubt]:
        if names := self._installed.duplicates(self._settings):
            # dnf 5 can't remove duplicates, but installing the newer build again does that.
            has_dnf5 = os.path.exists(self._rpm.installation.root / "usr/bin/dnf5")
            repair = "dnf reinstall {names}" if has_dnf5 else self._rpm.family.repair
            fix = cure(
                self._rpm.installation.root,
                step(StepPhase.REPAIR, repair.format(names=" ".join(names))),
            )
            problem = Problem(
                "rpm-duplicates", names=one_line(", ".join(names)), command=fix.command
            )
            yield Doubt(problem, cure=fix)

"""An rpm distribution as a publisher: the `updateinfo` files in its package manager's cache.

Fedora lists only each package's latest update, so a bugfix takes the place of a security update.
An update is trusted only if we have watched its package without a break since it was up to date.
"""

import os
import re
from collections.abc import Iterable, Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass
from datetime import datetime, timedelta
from functools import cmp_to_key
from pathlib import Path

from tray.base.text import one_line
from tray.i18n.problem import Problem
from tray.model.findings import DISTRIBUTION, CoverageGaps, Finding, Obstacle, Waiting
from tray.model.notices import SourceKind
from tray.systems.fields import parse_day
from tray.systems.interface import (
    DataFile,
    DataFileStats,
    Entry,
    Exposure,
    Inventories,
    Matcher,
    Mention,
    Release,
    ScanSummary,
)
from tray.systems.rpm.caches import cached_files, is_repository
from tray.systems.rpm.families import Part, major_release
from tray.systems.rpm.fixes import Build, RpmFix, compare
from tray.systems.rpm.inventory import RPM, RpmInventory
from tray.systems.rpm.manager import Rpm
from tray.systems.rpm.settings import settings_of
from tray.systems.rpm.updateinfo import read_updateinfo

LONGEST_GAP = timedelta(days=7)


def waiting_updates(
    updates: Iterable[Exposure],
    scan: ScanSummary,
    lists_from: datetime | None,
    command: str,
) -> Iterator[Waiting]:
    """`lists_from` dates today's cache."""
    earlier = scan.earlier
    before = {each.package: each for each in earlier.waiting} if earlier else {}
    since = earlier.lists_from if earlier else None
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
        installs = "" if update.obstacle else command
        yield Waiting(
            update.manager, name, update.source, version, installs, name in with_findings, suspect
        )


def _latest(updates: Iterable[Exposure]) -> dict[str, Exposure]:
    """An update of several packages goes on listing a build that a later one has replaced."""
    latest: dict[str, Exposure] = {}
    for update in (each for each in updates if each.obstacle is not Obstacle.NEEDS_RESTART):
        other = latest.setdefault(update.package, update)
        if compare(update.fixed or "", other.fixed or "") > 0:
            latest[update.package] = update
    return latest


@dataclass(frozen=True)
class Errata:
    managers: tuple[Rpm]

    id = DISTRIBUTION
    kind = SourceKind.ADVISORIES

    def release(self) -> Release:
        installation, family = self.managers[0].installation, self.managers[0].family
        name, major = installation.name, major_release(installation)
        known = family.ends.get(installation.version) or family.ends.get(major)
        if end := parse_day(installation.os_release.get("SUPPORT_END")) or parse_day(known):
            return Release(name, end)
        has_ended = major.isdecimal() and int(major) < family.oldest
        return Release(
            name, doubt=Problem("release-ended" if has_ended else "release-unknown", system=name)
        )

    def data(self) -> list[DataFile]:
        (rpm,) = self.managers
        root, name = rpm.installation.root, re.escape(rpm.installation.id)
        # A relative names its repositories after itself.
        own = *rpm.family.own, rf"(?:{name}.*[-_])?updates?", rf"{name}(?:linux)?"
        refresh = "rpm-ostree refresh-md" if rpm.is_atomic else rpm.family.refresh
        return cached_files(root, settings_of(root), major_release(rpm.installation), own, refresh)

    def matcher(self, inventories: Inventories) -> "ErrataMatcher":
        return ErrataMatcher(self.managers[0], inventories(self.managers[0]), self.data())


class ErrataMatcher(Matcher[RpmFix]):
    def __init__(self, rpm: Rpm, inventory: RpmInventory, files: Sequence[DataFile]) -> None:
        self._rpm, self._inventory, self._files = rpm, inventory, files
        self._settings = settings_of(rpm.installation.root)
        self._own = [file.origin for file in files if file.required_for_clear]
        self._other_updates: list[Exposure] = []

    def entries(self, path: Path, stats: DataFileStats) -> Iterator[Entry[RpmFix]]:
        repository = next((file.origin for file in self._files if file.path == path), "")
        may_hide_fixes = self._rpm.family.lists_only_latest and repository in ("", *self._own)
        return read_updateinfo(path, stats, repository, self._note if may_hide_fixes else None)

    def exposures(self, fix: RpmFix) -> list[Exposure]:
        return self._inventory.exposures(fix, self._own)

    def recheck(self, finding: Finding) -> list[Exposure]:
        installed = self._inventory.builds.get(finding.package, ())
        builds = [Build(finding.fixed or "0", each.architecture, each.stream) for each in installed]
        return self.exposures(RpmFix(finding.package, builds, finding.origin))

    def subjects(self, fix: RpmFix) -> list[Mention]:
        fixed = max((build.version for build in fix.builds), key=cmp_to_key(compare), default=None)
        builds = self._inventory.builds.get(fix.name, ())
        source = "kernel" if fix.name.startswith("kernel") else fix.name
        found = [Mention(RPM, each.name, each.source, each.version, fixed) for each in builds]
        return found or [Mention(RPM, fix.name, source, None, fixed)]

    def gaps(self, scan: ScanSummary) -> CoverageGaps:
        dates = (file.current for file in self._files if file.required_for_clear)
        lists_from = min(filter(None, dates), default=None)
        names = [each.package for each in self._other_updates]
        command = self._rpm.upgrade_command(names, only=False) or ""
        return CoverageGaps(
            (*self._missing_parts(), *self._duplicates()),
            waiting=tuple(waiting_updates(self._other_updates, scan, lists_from, command)),
            lists_from=lists_from,
        )

    def _note(self, update: RpmFix) -> None:
        with suppress(ValueError):
            self._other_updates += self.exposures(update)

    def _missing_parts(self) -> Iterator[Problem]:
        family = self._rpm.family

        def is_among(names: Iterable[str], part: Part) -> bool:
            return any(is_repository(name, part.pattern, self._settings) for name in names)

        # A relative may have one repository for everything. With none at all, the verdict says so.
        is_split = family.is_suse or any(is_among(self._own, part) for part in family.parts)
        for part in family.parts if self._own and is_split else ():
            is_needed = any(map(part.supplies, self._inventory.packages))
            is_defined = is_among(self._settings.repositories, part)
            if (is_needed or is_defined) and not is_among(self._own, part):
                yield Problem("repository-missing", repository=part.title)

    def _duplicates(self) -> Iterator[Problem]:
        if names := self._inventory.duplicates(self._settings):
            # dnf 5 can't remove duplicates, but installing the newer build again does that.
            has_dnf5 = os.path.exists(self._rpm.installation.root / "usr/bin/dnf5")
            repair = "sudo dnf reinstall {names}" if has_dnf5 else self._rpm.family.repair
            command = repair.format(names=" ".join(names))
            yield Problem("rpm-duplicates", names=one_line(", ".join(names)), command=command)


def find_errata(managers: Iterable[object]) -> Errata | None:
    return next((Errata((each,)) for each in managers if isinstance(each, Rpm)), None)

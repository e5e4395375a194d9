"""Portage as a package manager, and the gentoo repository's advisories as a publisher."""

import os
import re
from collections.abc import Collection, Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass
from datetime import datetime
from functools import lru_cache
from pathlib import Path
from typing import ClassVar

from tray.base.errors import UnreadableError
from tray.base.files import Stamp, joint_stamp, stamp
from tray.i18n.problem import Problem
from tray.model.findings import NO_ADVISORY, Finding
from tray.model.notices import AffectedVersions, SourceKind, VersionRange
from tray.model.plans import Step, StepPhase
from tray.systems.becoming_root import cure
from tray.systems.fields import modified, parse_named_day
from tray.systems.installation import Installation, optional_text, unreadable_file
from tray.systems.interface import (
    AdvisoryEntry,
    BuildOrigin,
    DataFile,
    DataFileStats,
    InstalledPackage,
    Matcher,
    NamedPackage,
    PackageManager,
    Publisher,
    ReadInstalled,
    Record,
    Release,
    VulnerablePackage,
)
from tray.systems.portage import PORTAGE
from tray.systems.portage.glsa import read_advisories
from tray.systems.portage.installed import SYNC, InstalledEbuilds
from tray.systems.portage.layout import (
    PACKAGE_NAME,
    PackageDatabase,
    advisory_folder,
    packages_stamp,
)
from tray.systems.portage.repositories import Repositories
from tray.systems.portage.versions import parse_version

_INJECTED = "var/lib/portage/glsa_injected"
_FILE = re.compile(r"glsa-([\w-]+)\.xml", re.ASCII)
_TARGET = re.compile(rf"{PACKAGE_NAME.pattern}(?::\w[\w+.-]*)?", re.ASCII)


@dataclass(frozen=True)
class Portage(PackageManager[InstalledEbuilds]):
    installation: Installation

    id = PORTAGE
    has_shared_files = True
    # Portage writes a version after a hyphen.
    own_words: ClassVar = {
        "affected-fixed": "portage-fixed-in",
        "affected-unfixed": "portage-affected",
    }

    def stamp(self) -> str:
        """Returns a value that changes whenever a package is merged or unmerged.

        Portage never counts as busy: an emerge takes hours, and the database is whole after each
        package.
        """
        return packages_stamp(self.installation.root)

    def compare(self, one: str, other: str) -> int:
        ours, theirs = parse_version(one), parse_version(other)
        return (ours > theirs) - (ours < theirs)

    def upgrade_steps(self, targets: Sequence[str], *, only: bool) -> list[Step]:
        """Returns the `emerge` step that updates the targets.

        It always names them, since updating the world leaves old slots and orphans alone.
        """
        atoms = list(filter(_TARGET.fullmatch, targets))
        command = "emerge", "--ask", "--oneshot", "--update", *atoms
        return [Step(PORTAGE, StepPhase.UPGRADE, command)] if atoms else []

    def files_of(self, package: str) -> Iterator[str]:
        database = PackageDatabase(self.installation.root)
        with suppress(UnreadableError):  # then no program is named as running its old files
            for each in database.versions_of(package) if PACKAGE_NAME.fullmatch(package) else ():
                yield from database.files_of(package, each.version)

    def owned(self, paths: Collection[str]) -> set[str]:
        """Returns those of the paths that belong to an installed package.

        Only the categories that hold browsers and mail programs are read.
        """
        names = PackageDatabase(self.installation.root).names()
        likely = (name for name in names if name.startswith(("www-", "mail-", "net-")))
        return {path for name in likely for path in self.files_of(name) if path in paths}

    def read(self, now: datetime) -> InstalledEbuilds:
        return InstalledEbuilds(self.installation.root)


@dataclass(frozen=True)
class Gentoo(Publisher):
    """The publisher for the security advisories (GLSAs) in the gentoo repository."""

    managers: tuple[Portage]

    id = "gentoo"
    kind = SourceKind.GLSA

    def release(self) -> Release:
        """Returns Gentoo's release, which is rolling and so has neither a number nor an end."""
        return Release(self.managers[0].installation.os_release.get("NAME", "Gentoo"), PORTAGE)

    def data(self) -> list[DataFile]:
        root = self.managers[0].installation.root
        folder = advisory_folder(Repositories(root))
        if not os.path.isdir(tree := folder.parents[1]):
            raise UnreadableError(Problem("gentoo-tree-missing", folder=str(tree)))
        if not _holds_advisories(folder, stamp(folder)):
            raise UnreadableError(Problem("glsa-none", folder=str(folder)))
        # A sync replaces files by renaming, which changes their folder.
        state = joint_stamp([folder, folder.parent / "timestamp.chk", root / _INJECTED])
        synced = _synced(folder) or modified(folder)
        return [DataFile("gentoo", str(folder), folder, state, synced, refresh=cure(root, SYNC))]

    def matcher(self, read: ReadInstalled) -> "PortageMatcher":
        return PortageMatcher(read(self.managers[0]))


class PortageMatcher(Matcher[AffectedVersions]):
    """Matches the package rules in advisories against the installed ebuilds."""

    def __init__(self, installed: InstalledEbuilds) -> None:
        self._installed = installed

    def records(self, path: Path, stats: DataFileStats) -> Iterator[Record[AffectedVersions]]:
        """Yields the advisories in the GLSA folder, and any warnings about repos.conf.

        An advisory that the user has told Portage to count as fixed matches no package.
        """
        stats.date(_synced(path))
        files = _advisory_files(path)
        injected = files.keys() & optional_text(self._installed.root, _INJECTED).split()
        yield from Repositories(self._installed.root).warnings
        yield from (AdvisoryEntry(name, (), lambda: NO_ADVISORY) for name in sorted(injected))
        yield from read_advisories({n: f for n, f in files.items() if n not in injected}, stats)

    def speaks_for(self, package: InstalledPackage) -> bool:
        return package.manager == PORTAGE and package.builder is BuildOrigin.DISTRIBUTION

    def successors(
        self, finding: Finding, named: Sequence[InstalledPackage]
    ) -> Sequence[InstalledPackage]:
        """Returns the installed builds in the finding's slot, or all `named` if it gives none.

        A build in another slot that was there all along has fixed nothing.
        """
        slot = (finding.target or "").partition(":")[2]
        return self._installed.in_slot(finding.package, slot) if slot else named

    def exposures(self, fix: AffectedVersions) -> list[VulnerablePackage]:
        return self._installed.exposures(fix)

    def recheck(self, finding: Finding) -> list[VulnerablePackage]:
        package, fixed = finding.package, finding.fixed
        bounds = ((">=", finding.installed), ("<", fixed) if fixed else ("=", finding.installed))
        found = self.exposures(AffectedVersions(package, (VersionRange("", bounds),)))
        return [
            each._replace(fixed=fixed, target=finding.target, obstacle=finding.obstacle)
            for each in found
        ]

    def subjects(self, fix: AffectedVersions) -> list[NamedPackage]:
        return [NamedPackage(fix.package)]


class Overlay(Gentoo):
    """An overlay's feed as a publisher. Its advisories are about the overlay's own builds."""

    def matcher(self, read: ReadInstalled) -> PortageMatcher:
        return _OverlayMatcher(read(self.managers[0]))


class _OverlayMatcher(PortageMatcher):
    def speaks_for(self, package: InstalledPackage) -> bool:
        return package.manager == PORTAGE


def _advisory_files(folder: Path) -> dict[str, str]:
    """Returns the path of each advisory in the folder, by id."""
    try:
        found = filter(None, map(_FILE.fullmatch, sorted(os.listdir(folder))))
    except OSError as error:
        raise UnreadableError(unreadable_file(error)) from error
    return {name[1]: f"{folder}/{name[0]}" for name in found}


@lru_cache(maxsize=1)  # the idle tray asks at every tick, and there are thousands
def _holds_advisories(folder: Path, _stamp: Stamp) -> bool:
    return any(folder.glob("glsa-*.xml"))


def _synced(folder: Path) -> datetime | None:
    """Returns the day on which the mirror's copy of the repository was made."""
    marks = (optional_text(each, "timestamp.chk") for each in (folder, folder.parent))
    return max(filter(None, map(parse_named_day, marks)), default=None)

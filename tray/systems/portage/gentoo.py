"""Portage as a package manager, and the gentoo repository's advisories as a publisher."""

import os
import re
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from datetime import datetime
from functools import lru_cache
from pathlib import Path

from tray.base.errors import UnreadableError
from tray.base.files import Stamp, joint_stamp, stamp
from tray.i18n.problem import Problem
from tray.model.findings import DISTRIBUTION, Finding
from tray.model.notices import PackageRule, SourceKind, VersionRange
from tray.systems.fields import modified, parse_named_day
from tray.systems.installation import Installation, optional_text, unreadable_file
from tray.systems.interface import (
    DataFile,
    DataFileStats,
    Entry,
    Exposure,
    Inventories,
    Matcher,
    Mention,
    Release,
)
from tray.systems.portage.glsa import read_advisories
from tray.systems.portage.inventory import PORTAGE, PortageInventory
from tray.systems.portage.layout import (
    PACKAGE_DATABASE,
    PACKAGE_NAME,
    advisory_folder,
    has_advisories,
    has_portage,
    packages_stamp,
)
from tray.systems.portage.repositories import Repositories
from tray.systems.portage.versions import parse_version

_INJECTED = "var/lib/portage/glsa_injected"
_FILE = re.compile(r"glsa-([\w-]+)\.xml", re.ASCII)
_TARGET = re.compile(rf"{PACKAGE_NAME.pattern}(?::\w[\w+.-]*)?", re.ASCII)


@dataclass(frozen=True)
class Portage:
    installation: Installation

    id = PORTAGE

    def stamp(self) -> str:
        return packages_stamp(self.installation.root)

    def is_busy(self) -> bool:
        return False  # an emerge takes hours, and the database is whole after each package

    def compare(self, one: str, other: str) -> int:
        ours, theirs = parse_version(one), parse_version(other)
        return (ours > theirs) - (ours < theirs)

    def upgrade_command(self, targets: Sequence[str], *, only: bool) -> str | None:
        """Always names them, since updating the world leaves old slots and orphans alone."""
        atoms = " ".join(filter(_TARGET.fullmatch, targets))
        return f"sudo emerge --ask --oneshot --update {atoms}" if atoms else None

    def files_of(self, package: str) -> Iterator[str]:
        root = self.installation.root
        if PACKAGE_NAME.fullmatch(package):
            for contents in root.glob(f"{PACKAGE_DATABASE}/{package}-[0-9]*/CONTENTS"):
                yield from re.findall(
                    r"(?m)^obj (.+) \S+ \S+$", optional_text(root, contents.absolute())
                )

    def inventory(self) -> PortageInventory:
        return PortageInventory(self.installation.root)


@dataclass(frozen=True)
class Gentoo:
    managers: tuple[Portage]

    id = DISTRIBUTION
    kind = SourceKind.GLSA

    def release(self) -> Release:
        """It rolls, and so has neither a number nor an end."""
        return Release(self.managers[0].installation.os_release.get("NAME", "Gentoo"))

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
        return [
            DataFile("gentoo", str(folder), folder, state, synced, refresh="sudo emerge --sync")
        ]

    def matcher(self, inventories: Inventories) -> "PortageMatcher":
        return PortageMatcher(inventories(self.managers[0]))


class PortageMatcher(Matcher[PackageRule]):
    drops_advisories = False

    def __init__(self, inventory: PortageInventory) -> None:
        self._inventory = inventory

    def entries(self, path: Path, stats: DataFileStats) -> Iterator[Entry[PackageRule]]:
        stats.date(_synced(path))
        stats.warnings += Repositories(self._inventory.root).warnings
        return read_advisories(self._files(path), stats)

    def exposures(self, fix: PackageRule) -> list[Exposure]:
        return self._inventory.exposures(fix)

    def recheck(self, finding: Finding) -> list[Exposure]:
        package, fixed = finding.package, finding.fixed
        bounds = ((">=", finding.installed), ("<", fixed) if fixed else ("=", finding.installed))
        found = self.exposures(PackageRule(package, (VersionRange("", bounds),)))
        return [
            each._replace(fixed=fixed, target=finding.target, obstacle=finding.obstacle)
            for each in found
        ]

    def subjects(self, fix: PackageRule) -> list[Mention]:
        versions: list[str | None] = [each.version for each in self._inventory.named(fix.package)]
        return [Mention(PORTAGE, fix.package, fix.package, v, None) for v in versions or [None]]

    def _files(self, folder: Path) -> dict[str, str]:
        """By id, less those that the user has told Portage to count as fixed."""
        injected = set(optional_text(self._inventory.root, _INJECTED).split())
        try:
            found = filter(None, map(_FILE.fullmatch, sorted(os.listdir(folder))))
        except OSError as error:
            raise UnreadableError(unreadable_file(error)) from error
        return {name[1]: f"{folder}/{name[0]}" for name in found if name[1] not in injected}


@lru_cache(maxsize=1)  # the idle tray asks at every tick, and there are thousands
def _holds_advisories(folder: Path, _stamp: Stamp) -> bool:
    return any(folder.glob("glsa-*.xml"))


def _synced(folder: Path) -> datetime | None:
    """The day on which the mirror's copy was made."""
    marks = (optional_text(each, "timestamp.chk") for each in (folder, folder.parent))
    return max(filter(None, map(parse_named_day, marks)), default=None)


def find_portage(installation: Installation) -> Portage | None:
    root = installation.root
    return Portage(installation) if has_portage(root) or has_advisories(root) else None


def find_gentoo(managers: Iterable[object]) -> Gentoo | None:
    return next((Gentoo((each,)) for each in managers if isinstance(each, Portage)), None)

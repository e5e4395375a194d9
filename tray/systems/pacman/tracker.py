"""Arch's security tracker as a publisher.

The mirror's lists show what is out of date, and the tracker only adds reasons. It leaves out most
fixes, and its open entries are often long fixed. So only its `Fixed` entries count, and its silence
proves nothing.
"""

import json
import re
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from typing import Any, NamedTuple

from tray.base.errors import UnreadableError
from tray.base.text import cves_in
from tray.i18n.problem import Problem
from tray.model.findings import Advisory, Finding, Obstacle
from tray.model.inventory import WaitingUpgrade
from tray.model.notices import SourceKind
from tray.systems.fields import described
from tray.systems.interface import (
    STILL_OPEN,
    AdvisoryEntry,
    AdvisoryMention,
    BuildOrigin,
    Caveat,
    DataFileStats,
    Download,
    FileFormat,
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
from tray.systems.pacman import PACMAN
from tray.systems.pacman.installed import InstalledWithPacman
from tray.systems.pacman.manager import Pacman
from tray.systems.pacman.upgrades import compare
from tray.systems.unpacking import unpacked

_SITE = "https://security.archlinux.org"
_LARGEST_FILE = 32 * 2**20
_ID = re.compile(r"AVG-\d{1,9}")


class Fix(NamedTuple):
    """A package, and the version of it that fixes a tracker entry."""

    package: str
    version: str


class _Group(NamedTuple):
    """One entry of the tracker: the flaws that one version fixes in some packages."""

    id: str
    status: str
    packages: list[str]
    fixed: str
    cves: tuple[str, ...]
    rating: str
    kind: str


@dataclass(frozen=True)
class Arch(Publisher):
    """The publisher for Arch's security tracker."""

    managers: tuple[Pacman]

    id = "arch"
    kind = SourceKind.ADVISORIES
    mirror_key = "urls"
    is_optional = True

    def release(self) -> Release:
        """Returns the system as a rolling release, named without a version.

        Arch's images carry a date as their version, which says nothing of an installed machine.
        """
        name = self.managers[0].installation.os_release.get("NAME", "Arch Linux")
        return Release(name, PACMAN, is_rolling=True, news="arch-news")

    def data(self) -> list[Download]:
        return [Download(f"{_SITE}/all.json", is_optional=True)]

    def matcher(self, read: ReadInstalled) -> "ArchMatcher":
        return ArchMatcher(read(self.managers[0]))


class ArchMatcher(Matcher[Fix]):
    """Matches the tracker's fixed entries against the installed packages."""

    def __init__(self, installed: InstalledWithPacman) -> None:
        self._installed = installed

    def speaks_for(self, package: InstalledPackage) -> bool:
        """Whether the package is the distribution's build, and not a browser.

        A browser is left to Mozilla's advisories, or to the rule for other browsers.
        """
        is_own = package.manager == PACMAN and package.builder is BuildOrigin.DISTRIBUTION
        return is_own and not package.is_browser

    def records(self, path: Path, stats: DataFileStats) -> Iterator[Record[Fix]]:
        groups = _read_groups(path)
        stats.format = FileFormat(is_undated=True, is_daily=True)
        stats.entries, stats.kinds = len(groups), {"AVG"}
        for group in groups:
            if group.status == "Fixed" and group.fixed:
                fixes = [Fix(name, group.fixed) for name in group.packages]
                yield AdvisoryEntry(group.id, fixes, partial(_described, group), group.cves)
            elif group.status != "Not affected":
                subjects = [NamedPackage(name, STILL_OPEN) for name in group.packages]
                yield AdvisoryMention((group.id, *group.cves), subjects)

    def exposures(self, fix: Fix) -> list[VulnerablePackage]:
        package = self._installed.local.get(fix.package)
        if not package or compare(package.version, fix.version) >= 0:
            return []
        obstacle = self._installed.obstacle(package.name, fix.version)
        target = None if obstacle else package.name
        names = PACMAN, package.name, package.version
        return [VulnerablePackage(*names, fix.version, package.base, target, obstacle)]

    def subjects(self, fix: Fix) -> list[NamedPackage]:
        return [NamedPackage(fix.package, fix.version)]

    def recheck(self, finding: Finding) -> list[VulnerablePackage] | None:
        return self.exposures(Fix(finding.package, finding.fixed)) if finding.fixed else None

    def unadvised(self, known: Iterable[Finding]) -> list[VulnerablePackage]:
        """Returns an empty list, since pacman marks no update as a security fix.

        `caveats` reports the waiting upgrades instead.
        """
        return []

    def caveats(self, scan: ScanSummary) -> Iterator[Caveat]:
        installed = self._installed
        explained = {f.package for f in scan.findings if f.obstacle in (None, Obstacle.HELD)}
        for package in (each for each in installed.packages if not each.is_browser):
            if (offer := installed.offers[package.name]) and offer.is_upgrade:
                new = offer.package
                yield WaitingUpgrade(
                    PACMAN,
                    package.name,
                    package.source,
                    new.version if new.name == package.name else f"{new.name} {new.version}",
                    None if offer.is_held else installed.upgrade,
                    has_finding=package.name in explained,
                    is_routine=True,
                    since=installed.waiting_since(offer),
                )


def _read_groups(path: Path) -> list[_Group]:
    with unpacked(path, _LARGEST_FILE) as file:
        data = file.read()
    try:
        return list(map(_group, json.loads(data)))
    except (LookupError, TypeError, ValueError, RecursionError) as error:
        code = "advisories-damaged" if b'"AVG-' in data else "advisories-foreign"
        raise UnreadableError(Problem(code)) from error


def _group(fields: Any) -> _Group:
    if not (_ID.fullmatch(fields["name"]) and isinstance(fields["packages"], list)):
        raise ValueError("not one of the tracker's entries")
    return _Group(
        fields["name"],
        str(fields["status"]),
        list(map(str, fields["packages"])),
        str(fields["fixed"] or "").strip(),
        tuple(cves_in(" ".join(fields["issues"]))),
        str(fields.get("severity")),
        str(fields.get("type")),
    )


def _described(group: _Group) -> Advisory:
    return described(
        group.id,
        title=f"{', '.join(group.packages)}: {group.kind}",
        url=f"{_SITE}/{group.id}",
        text=", ".join(group.cves),
        cves=group.cves,
        published=None,
        rating=group.rating,
    )

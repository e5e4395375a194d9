"""Finds the package managers under a root, and the publishers that judge their packages."""

from collections.abc import Callable, Collection, Iterable, Sequence
from contextlib import suppress
from dataclasses import dataclass
from datetime import datetime
from pathlib import Path
from typing import Any

from tray.fetch.urls import https_origin
from tray.i18n.problem import Problem
from tray.model.findings import Advisory
from tray.model.notices import SourceKind
from tray.model.plans import Step
from tray.systems import dpkg, flatpak, fwupd, manual, pacman, portage, rpm, snap
from tray.systems.browsers.publishers import BrowserVendors, Mozilla
from tray.systems.cisa import Cisa
from tray.systems.installation import Installation
from tray.systems.interface import Data, Download, PackageManager, Publisher
from tray.systems.portage.layout import has_advisories

Manager = PackageManager[Any]
MANAGERS: list[Callable[[Installation], Manager | None]] = [
    dpkg.find_apt,
    rpm.find_rpm,
    portage.find_portage,
    pacman.find_pacman,
    flatpak.find_flatpak,
    snap.find_snap,
    fwupd.find_fwupd,
]
PUBLISHERS: list[Callable[[Sequence[Manager]], Publisher | None]] = [
    dpkg.find_debian_or_ubuntu,
    rpm.find_errata,
    portage.find_gentoo,
    pacman.find_arch,
    Mozilla,
    BrowserVendors,
    fwupd.find_firmware_makers,
    lambda _managers: Cisa(),
]


# The words for the obstacles that belong to one package manager.
OBSTACLES = {
    **dpkg.OBSTACLES,
    **rpm.OBSTACLES,
    **portage.OBSTACLES,
    **pacman.OBSTACLES,
    **fwupd.OBSTACLES,
    **snap.OBSTACLES,
    **manual.OBSTACLES,
}


def detect(root: Path) -> list[Manager]:
    installation = Installation.at(root)
    found = [manager for find in MANAGERS if (manager := find(installation))]
    return [*found, *filter(None, [manual.find_manual(root, found)])]


def publishers(root: Path) -> list[Publisher]:
    return _publishers_of(detect(root))


def publishers_for(root: Path, kind: SourceKind) -> list[Publisher]:
    """Returns the publishers of one kind of source, with the source's own first if it has one.

    Publishers that have no `kind` join the source that has the advisories. They leave out the
    package managers that another source judges.
    """
    managers = detect(root)
    found = _publishers_of(managers)
    own = [each for each in found if each.kind is kind]
    if kind is not _advisory_source(found, root):
        return own
    elsewhere = [m for each in found if each.kind not in (None, kind) for m in each.managers]
    managers = [each for each in managers if each not in elsewhere]
    return own + [each for each in _publishers_of(managers) if each.kind is None and managers]


def _publishers_of(managers: Sequence[Manager]) -> list[Publisher]:
    return [publisher for find in PUBLISHERS if (publisher := find(managers))]


@dataclass(frozen=True)
class AdvisoriesOffer:
    """Describes what turning `[advisories]` on would do.

    `site` names the hosts that advisories would be fetched from. `mirror` names the hosts for
    package lists, and is None if no lists would be fetched.
    """

    system: str
    site: str | None = None
    unsupported: Problem | None = None
    built_in: bool = False
    replaces_preset: str | None = None
    mirror: str | None = None


def offer(root: Path) -> AdvisoriesOffer:
    for publisher in publishers(root):
        release = publisher.release()
        if release and publisher.kind is SourceKind.ADVISORIES:
            lists = [each for manager in publisher.managers for each in manager.package_lists()]
            site, mirror = _sites(publisher.data()) or None, _sites(lists) if lists else None
            return AdvisoriesOffer(
                release.name, site, replaces_preset=release.preset, mirror=mirror
            )
        if release and has_advisories(root):
            return AdvisoriesOffer(release.name, built_in=True)
    installation = Installation.at(root)
    if not installation.name:
        return AdvisoriesOffer("", unsupported=Problem("system-unknown"))
    name = installation.os_release.get("PRETTY_NAME", installation.name)
    return AdvisoriesOffer(name, unsupported=Problem("system-unsupported", system=name))


def _sites(data: Iterable[Data]) -> str:
    origins = (https_origin(each.url) for each in data if isinstance(each, Download))
    return ", ".join(dict.fromkeys(map(str, filter(None, origins))))


def advisory_source(root: Path) -> SourceKind:
    """Returns the kind of source that has, or would have, this machine's advisories."""
    return _advisory_source(publishers(root), root)


def _advisory_source(found: Iterable[Publisher], root: Path) -> SourceKind:
    has_own = any(each.kind is SourceKind.ADVISORIES for each in found)
    return SourceKind.GLSA if not has_own and has_advisories(root) else SourceKind.ADVISORIES


class PackageManagers:
    """Sends each question to the package manager whose id a finding carries."""

    def __init__(self, root: Path, *more: Manager) -> None:
        self._by_id = {manager.id: manager for manager in (*detect(root), *more)}

    def code_for(self, manager: str, code: str) -> str:
        """Returns the code of a problem as that package manager words it."""
        return self._by_id[manager].own_words.get(code, code) if manager in self._by_id else code

    def stand_in(self, publisher: str, source: str, cves: Sequence[str], has_fix: bool) -> Advisory:
        found = (each for each in _publishers_of([*self._by_id.values()]) if each.id == publisher)
        return (next(found, None) or Publisher).stand_in(source, cves, has_fix=has_fix)

    def upgrade_steps(self, targets: Collection[tuple[str, str]], *, only: bool) -> list[Step]:
        """Returns the steps that upgrade the targets, each given as (manager id, target).

        `only` means the same as in `PackageManager.upgrade_steps`.
        """
        return [
            step
            for name, manager in self._by_id.items()
            if (own := sorted({target for owner, target in targets if owner == name}))
            for step in manager.upgrade_steps(own, only=only)
        ]

    def last_upgrade(self, manager: str) -> datetime | None:
        return self._by_id[manager].last_upgrade() if manager in self._by_id else None

    def has_shared_files(self, manager: str) -> bool:
        return manager in self._by_id and self._by_id[manager].has_shared_files

    def files_of(self, manager: str, package: str) -> Iterable[str]:
        return self._by_id[manager].files_of(package) if manager in self._by_id else ()

    def highest(self, manager: str, versions: Iterable[str | None]) -> str | None:
        """Returns the highest version by that manager's rules, skipping any it can't order."""
        best, *others = [version for version in dict.fromkeys(versions) if version] or [""]
        for version in others:
            with suppress(ValueError, KeyError):
                best = version if self._by_id[manager].compare(version, best) > 0 else best
        return best or None
